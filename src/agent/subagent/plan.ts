import type { Delegation } from "../../sessions/entry.ts";
import type { Plan, ToolContext, ToolOutput } from "../agent.ts";
import { Parked } from "../tool.ts";
import { checkRoom, launch, planStop, planWait } from "./background.ts";
import { depthOf, newAgentId } from "./child.ts";
import { runSubagent } from "./run.ts";
import { resolveTask, type SubagentTask } from "./task.ts";
import { checkWorktree } from "./worktree.ts";

const MAX_DEPTH = 3;

interface Input extends Delegation {
  run_in_background?: boolean;
  wait?: string;
  stop?: string;
}

async function runInForeground(task: SubagentTask, { caller, signal }: ToolContext): Promise<ToolOutput> {
  const { agent, call } = caller;
  const parkedId = agent.session.subagents.get(call.id);
  const id = parkedId ?? newAgentId();
  const { description } = task.input;
  const about = { agentId: id, agentType: task.typeName, callId: call.id, description, background: false };
  agent.session.append({ type: "subagent", callId: call.id, agentId: id });
  agent.emit({ type: "subagent_start", ...about });
  const ending = await runSubagent({ ...task, id, callId: call.id, isResumed: !!parkedId }, agent, signal);
  agent.emit({ type: "subagent_end", ...about, status: ending.status });
  if (ending.status === "parked") throw new Parked(ending.question);
  // One that was stopped has a result too, since only that says where its worktree is.
  return { text: ending.report, isError: ending.status !== "done" };
}

function startInBackground(task: SubagentTask, { caller, signal }: ToolContext): string {
  const { agent, call } = caller;
  const { input, typeName: type } = task;
  const ids = { id: newAgentId(), callId: call.id };
  const startedAt = new Date().toISOString();
  launch(
    agent,
    { ...ids, type, description: input.description, startedAt, status: "running", input },
    (own) => runSubagent({ ...task, ...ids, isResumed: false }, agent, own),
    signal,
  );
  return `Started ${ids.id} in the background. Its report will come in a later message, even if you end your turn.`;
}

export async function planSubagent(given: Input, context: ToolContext): Promise<Plan> {
  const { wait, stop, run_in_background, ...input } = given;
  const { agent } = context.caller;
  if (stop?.trim()) return planStop(stop.trim(), context);
  if (wait?.trim()) return planWait(wait.trim(), context);
  if (depthOf(agent) >= MAX_DEPTH)
    throw new Error(`Subagents go only ${MAX_DEPTH} deep. Do this part yourself.`);
  if (!input.prompt.trim()) throw new Error("The prompt is empty. Say what the subagent should do.");

  const task = await resolveTask(input, agent);
  if (task.input.isolation) await checkWorktree(task, agent, context.signal);
  // A subagent's own children must end before it does, so they run in the foreground.
  const inBackground = run_in_background && !agent.parent;
  if (inBackground) checkRoom(agent);
  const { name, provider } = task.model;
  const model = provider.id === agent.model.provider.id ? name : `${name} at ${provider.name}`;
  return {
    action: { kind: "lookup", tool: "Agent", subagent: task.typeName, inWorktree: !!task.input.isolation },
    preview: async () => `${input.description}, on ${model}:\n${input.prompt}`,
    run: async () => (inBackground ? startInBackground(task, context) : runInForeground(task, context)),
  };
}
