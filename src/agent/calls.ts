import { setMaxListeners } from "node:events";
import { boundText } from "../core/bounded-output.ts";
import { CLIError, messageOf } from "../core/errors.ts";
import { type Action, describeAction, filesOf } from "../gate/action.ts";
import { type Allowed, allow } from "../gate/policy.ts";
import type { ToolCall, ToolResult } from "../models/message.ts";
import type { Agent, Plan, ToolContext, ToolOutput } from "./agent.ts";
import { redaction, toolContext } from "./context.ts";
import type { ToolUse } from "./hooks/events.ts";
import { checkInput } from "./input.ts";
import { instructionsDue } from "./instructions/due.ts";
import { languageCode } from "./language/tool.ts";
import type { Question } from "./outcome.ts";
import { permit } from "./permit.ts";
import { isGuided } from "./reply.ts";
import { offeredTools, Parked } from "./tool.ts";

/** Tools bound their own text. This leaves room for the notes that they add about it. */
const NOTE_BYTES = 1000;

const MAX_PARALLEL_SUBAGENTS = 4;

interface Planned {
  plan: Plan;
  /** The call as hooks see it: under the name that rules know, with the input that the tool really gets. */
  uses: ToolUse[];
}

const startsSubagent = (action: Action) => action.kind === "lookup" && action.subagent !== undefined;

function runsAlone(action: Action): boolean {
  if (action.kind === "shell") return action.parts.some((part) => part.effect !== "read");
  return action.kind !== "lookup" && action.effect !== "read";
}

/** A subagent's own calls come here in turn, but its worktree is made before any of them. */
function mayChangeFiles(action: Action): boolean {
  return action.kind === "lookup" ? action.inWorktree === true : runsAlone(action);
}

async function planCall(agent: Agent, call: ToolCall, context: ToolContext): Promise<Planned> {
  if (call.fault) throw new Error(call.fault);
  const known = agent.tools.flatMap((tool) => [tool, ...(tool.deferred ?? [])]);
  const tool = known.find(({ name }) => name === call.name);
  if (!tool)
    throw new Error(
      `There is no tool '${call.name}'. Use one of: ${offeredTools(agent)
        .map(({ name }) => name)
        .join(", ")}.`,
    );
  const { inputAsWritten, learnSecrets, checkMarkers } = await redaction();
  const input = await checkInput(await inputAsWritten(call, context), tool);
  const plan = await tool.plan(input, context);
  for (const { path, managed } of filesOf(plan.action))
    if (!managed) await agent.workspace.followLinks?.(path);
  // The call may print a secret file and then remove it.
  await learnSecrets(agent, plan.action);
  const uses = plan.uses ?? [{ tool_name: plan.action.tool, tool_input: plan.input ?? input }];
  if (runsAlone(plan.action))
    for (const use of uses) await checkMarkers(use.tool_input, plan.action, context);
  return { plan, uses };
}

/** Every result comes through here, on its way to the journal, the model, the faces and the hooks. */
async function record(output: ToolOutput, context: ToolContext, ran?: Action): Promise<ToolResult> {
  const { agent, call } = context.caller;
  // Secrets go first, since a cut through one would leave a part that no longer matches.
  const clean = await (await redaction()).redactOutput(output.text, agent, ran);
  const rules = ran && !output.isError ? await instructionsDue(agent, ran) : [];
  const text = [boundText(clean, context.maxResultBytes + NOTE_BYTES), ...rules].join("\n\n");
  const { result } = agent.session.append({
    type: "result",
    result: { callId: call.id, ...output, text, isError: output.isError || undefined },
    ...(clean !== output.text && { redacted: true }),
  });
  agent.emit({ type: "result", call, result });
  return result;
}

const failure = (error: unknown): ToolOutput => ({ text: messageOf(error), isError: true });

async function fireResult(
  agent: Agent,
  use: ToolUse,
  result: ToolResult,
  signal: AbortSignal,
): Promise<void> {
  const { callId, text, isError = false } = result;
  const tool_result = { type: "tool_result", tool_use_id: callId, content: text, is_error: isError } as const;
  await agent.fire?.("PostToolUse", { ...use, tool_result }, signal);
  if (isError) await agent.fire?.("PostToolUseFailure", { ...use, error: text }, signal);
}

async function outputOf(plan: Plan, decision: Allowed, { signal, caller }: ToolContext): Promise<ToolOutput> {
  try {
    const run = () => plan.run(decision);
    const action = plan.awaits ?? plan.action;
    const checkpoints = mayChangeFiles(action) ? caller.agent.checkpoints : undefined;
    const returned = await (checkpoints?.aroundChange(action, caller.agent, signal, run) ?? run());
    return typeof returned === "string" ? { text: returned } : returned;
  } catch (error) {
    if (error instanceof Parked || signal.aborted) throw error;
    return failure(error);
  }
}

/** Starts watching for the errors that an action causes, or that earlier ones did. A guided model is never shown them. */
async function watchForErrors(action: Action, { caller: { agent }, signal }: ToolContext) {
  const isEdit = filesOf(action).some(({ effect }) => effect === "write");
  if (isGuided(agent) || (!isEdit && agent.languageServers.servers.size === 0)) return undefined;
  return (await languageCode()).watchEdits(action, agent, signal);
}

async function execute({ plan, uses }: Planned, decision: Allowed, context: ToolContext) {
  const newErrors = await watchForErrors(plan.action, context);
  const output = await outputOf(plan, decision, context);
  const text = [output.text, ...((await newErrors?.(output.isError ?? false)) ?? [])].join("\n\n");
  const result = await record({ ...output, text }, context, plan.action);
  for (const use of uses) await fireResult(context.caller.agent, use, result, context.signal);
}

const refusal = ({ history }: Plan, why: string) => new Error(history ? `${history}\n${why}` : why);

/** Throws unless the user's hooks, and then the gate, let the call run. A hook can refuse, but never allow. */
async function admit(agent: Agent, call: ToolCall, { plan, uses }: Planned, signal: AbortSignal) {
  // A subagent that parked was admitted when it began. The waiting answer is for its own question.
  if (agent.session.subagents.has(call.id)) return allow("it was allowed when it began");
  let reason: string | undefined;
  for (const use of uses) reason ??= await agent.fire?.("PreToolUse", use, signal);
  if (reason !== undefined) {
    const decision = { action: describeAction(plan.action), verdict: "deny", reason, by: "hook" } as const;
    agent.session.append({ type: "decision", callId: call.id, ...decision });
    agent.emit({ type: "decision", call, ...agent.secrets.redact(decision) });
    throw refusal(plan, `Blocked by one of the user's hooks: ${reason}`);
  }
  const answer = await permit(agent, call, plan, signal);
  if (answer.verdict === "park") throw new Parked(answer.question);
  if (answer.verdict === "deny") throw refusal(plan, `Permission denied: ${answer.reason}.`);
  return answer;
}

/**
 * Runs a call that a skill makes, and gives its output. It meets the hooks and the gate as the model's calls do, and
 * throws if they refuse it. It is no part of the conversation, so it cannot wait for an answer in another process.
 */
export async function callAside(agent: Agent, call: ToolCall, signal: AbortSignal): Promise<ToolOutput> {
  const ask: Agent["ask"] = async (question, withdrawn) => {
    const answer = await agent.ask(question, withdrawn);
    if (answer) return answer;
    const advice = "Allow it with a rule or the skill's allowed-tools, or start the skill at a terminal.";
    throw new CLIError(
      "APPROVAL_REQUIRED",
      `${question.action} needs a person: ${question.reason}. ${advice}`,
    );
  };
  const context = toolContext({ ...agent, ask }, call, signal);
  const planned = await planCall(agent, call, context);
  const { plan, uses } = planned;
  const output = await outputOf(plan, await admit(context.caller.agent, call, planned, signal), context);
  const clean = await (await redaction()).redactOutput(output.text, agent, plan.action);
  const result = { ...output, callId: call.id, text: boundText(clean, context.maxResultBytes + NOTE_BYTES) };
  for (const use of uses) await fireResult(agent, use, result, signal);
  return result;
}

/**
 * Runs the calls that have no result yet. Neighbouring reads and subagents run together; anything else runs alone,
 * in order. Stops at a question that nobody can answer, and returns that of the earliest call, which is also the
 * first to be taken up when the run goes on.
 */
export async function runCalls(agent: Agent, signal: AbortSignal): Promise<Question | undefined> {
  // Each read that is under way listens to it, and Node would warn on stderr past ten.
  setMaxListeners(0, signal);
  const calls = agent.session.openCalls();
  const together: Promise<void>[] = [];
  const subagents = new Set<Promise<void>>();
  const questions = new Map<ToolCall, Question>();
  for (const call of calls) {
    if (signal.aborted) break;
    const context = toolContext(agent, call, signal);
    // A call that fails is a result like any other. One that is parked or interrupted has none.
    const fail = async (error: unknown) => {
      if (error instanceof Parked) questions.set(call, error.question);
      else if (!signal.aborted) await record(failure(error), context);
    };
    agent.emit({ type: "call", call });
    try {
      const planned = await planCall(agent, call, context);
      const { action } = planned.plan;
      const isAlone = planned.plan.isExclusive || runsAlone(action);
      if (isAlone) await Promise.all(together);
      if (isAlone && questions.size > 0) break;
      if (startsSubagent(action) && subagents.size >= MAX_PARALLEL_SUBAGENTS) await Promise.race(subagents);
      signal.throwIfAborted();
      const decision = await admit(agent, call, planned, signal);
      const running: Promise<void> = execute(planned, decision, context)
        .catch(fail)
        .finally(() => subagents.delete(running));
      if (startsSubagent(action)) subagents.add(running);
      if (isAlone) await running;
      else together.push(running);
    } catch (error) {
      await fail(error);
    }
    if (questions.has(call)) break;
  }
  await Promise.all(together);
  signal.throwIfAborted();
  return calls.map((call) => questions.get(call)).find(Boolean);
}
