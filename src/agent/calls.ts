import { boundText } from "../core/bounded-output.ts";
import { messageOf } from "../core/errors.ts";
import type { Action } from "../gate/action.ts";
import type { ToolCall } from "../models/message.ts";
import type { Agent, Question } from "./agent.ts";
import { toolContext } from "./context.ts";
import { checkInput } from "./input.ts";
import { permit } from "./permit.ts";
import type { Plan, ToolContext, ToolOutput } from "./tool.ts";

/** Tools bound their own text. This leaves room for the notes that they add about it. */
const NOTE_BYTES = 1000;

function onlyReads(action: Action): boolean {
  if (action.kind === "shell") return action.parts.every((part) => part.effect === "read");
  return action.kind === "lookup" || action.effect === "read";
}

async function planCall(agent: Agent, call: ToolCall, context: ToolContext): Promise<Plan> {
  if (call.fault) throw new Error(call.fault);
  const tool = agent.tools.find(({ name }) => name === call.name);
  if (!tool)
    throw new Error(
      `There is no tool '${call.name}'. Use one of: ${agent.tools.map(({ name }) => name).join(", ")}.`,
    );
  return tool.plan(await checkInput(call.input, tool), context);
}

/** Instructions that the project scopes to this path, each the first time that it applies. */
function rulesFor({ scopedRules, session }: Agent, action: Action): string[] {
  const due = scopedRules.filter(
    (rule) => action.kind === "file" && rule.covers(action.path) && !session.instructed.has(rule.path),
  );
  for (const { path } of due) session.append({ type: "instructed", path });
  return due.map(({ text }) => text);
}

function record(agent: Agent, call: ToolCall, output: ToolOutput): void {
  const { result } = agent.session.append({
    type: "result",
    result: { callId: call.id, ...output, isError: output.isError || undefined },
  });
  agent.emit({ type: "result", call, result });
}

/** A call that fails is a result like any other. One that is interrupted has none. */
function recordFailure(
  agent: Agent,
  call: ToolCall,
  error: unknown,
  { signal, maxResultBytes }: ToolContext,
): void {
  if (!signal.aborted)
    record(agent, call, { text: boundText(messageOf(error), maxResultBytes), isError: true });
}

async function execute(agent: Agent, call: ToolCall, plan: Plan, context: ToolContext): Promise<void> {
  try {
    const returned = await plan.run();
    const output = typeof returned === "string" ? { text: returned } : returned;
    // Secrets go first, since a cut through one would leave a part that no longer matches.
    const text = boundText(agent.secrets.redactText(output.text), context.maxResultBytes + NOTE_BYTES);
    record(agent, call, { ...output, text: [text, ...rulesFor(agent, plan.action)].join("\n\n") });
  } catch (error) {
    recordFailure(agent, call, error, context);
  }
}

/**
 * Runs the calls that have no result yet. Neighbouring reads run together; anything else runs alone, in order.
 * Stops at a question that nobody can answer, and returns it.
 */
export async function runCalls(agent: Agent, signal: AbortSignal): Promise<Question | undefined> {
  const context = toolContext(agent, signal);
  const reads: Promise<void>[] = [];
  let question: Question | undefined;
  for (const call of agent.session.openCalls()) {
    if (question || signal.aborted) break;
    agent.emit({ type: "call", call });
    try {
      const plan = await planCall(agent, call, context);
      if (!onlyReads(plan.action)) await Promise.all(reads);
      const answer = await permit(agent, call, plan, signal);
      if (answer.verdict === "park") question = answer.question;
      else if (answer.verdict === "deny") throw new Error(`Permission denied: ${answer.reason}.`);
      else if (onlyReads(plan.action)) reads.push(execute(agent, call, plan, context));
      else await execute(agent, call, plan, context);
    } catch (error) {
      recordFailure(agent, call, error, context);
    }
  }
  await Promise.all(reads);
  signal.throwIfAborted();
  return question;
}
