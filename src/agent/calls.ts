import { setMaxListeners } from "node:events";
import { boundText } from "../core/bounded-output.ts";
import { CLIError, messageOf } from "../core/errors.ts";
import { type Action, describeAction, filesOf } from "../gate/action.ts";
import { type Allowed, allow } from "../gate/policy.ts";
import type { ToolCall } from "../models/message.ts";
import type { Agent, Plan, ToolContext, ToolOutput } from "./agent.ts";
import { redaction, toolContext } from "./context.ts";
import { afterCall, beforeCall } from "./hooks/call-events.ts";
import type { HookReply, ToolUse } from "./hooks/events.ts";
import { contextNote, feedbackOf, halts, objectionOf } from "./hooks/replies.ts";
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

const INPUT_CHANGED = "[One of the user's hooks changed this call's input.]";

interface Planned {
  /** The model's own, unless a hook has changed its input. */
  call: ToolCall;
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
  const guard = await redaction();
  const input = await checkInput(await guard.inputAsWritten(call, context), tool);
  const plan = await tool.plan(input, context);
  for (const { path, managed } of filesOf(plan.action))
    if (!managed) await agent.workspace.followLinks?.(path);
  // The call may print a secret file and then remove it.
  await guard.learnSecrets(agent, plan.action);
  const uses = plan.uses ?? [{ tool_name: plan.action.tool, tool_input: plan.input ?? input }];
  if (runsAlone(plan.action))
    for (const use of uses) await guard.checkMarkers(use.tool_input, plan.action, context);
  return { call, plan, uses };
}

/** Every result comes through here, on its way to the journal, the model, the faces and the hooks. */
async function redacted(text: string, context: ToolContext, ran?: Action) {
  // Secrets go first, since a cut through one would leave a part that no longer matches.
  const clean = await (await redaction()).redactOutput(text, context.caller.agent, ran);
  return { text: boundText(clean, context.maxResultBytes + NOTE_BYTES), hadSecret: clean !== text };
}

function record(output: ToolOutput, hadSecret: boolean, { caller: { agent, call } }: ToolContext): void {
  const { result } = agent.session.append({
    type: "result",
    result: { callId: call.id, ...output, isError: output.isError || undefined },
    ...(hadSecret && { redacted: true }),
  });
  agent.emit({ type: "result", call, result });
}

async function recordFailure(error: unknown, context: ToolContext): Promise<void> {
  const { text, hadSecret } = await redacted(messageOf(error), context);
  record({ text, isError: true }, hadSecret, context);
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
    return { text: messageOf(error), isError: true };
  }
}

/** Starts watching for the errors that an action causes, or that earlier ones did. A guided model is never shown them. */
async function watchForErrors(action: Action, { caller: { agent }, signal }: ToolContext) {
  const isEdit = filesOf(action).some(({ effect }) => effect === "write");
  if (isGuided(agent) || (!isEdit && agent.languageServers.servers.size === 0)) return undefined;
  return (await languageCode()).watchEdits(action, agent, signal);
}

/** Runs a call, and gives its output as the hooks leave it. `before` is what they said of the call. */
async function perform({ plan, uses }: Planned, decision: Allowed, before: HookReply, context: ToolContext) {
  const { action } = plan;
  const newErrors = await watchForErrors(action, context);
  const startedAt = Date.now();
  const output = await outputOf(plan, decision, context);
  const duration = Date.now() - startedAt;
  const whole = [output.text, ...((await newErrors?.(output.isError ?? false)) ?? [])].join("\n\n");
  const own = await redacted(whole, context, action);
  // The call has run, so its result is kept even if its hooks are interrupted.
  const after = await afterCall({ action, uses }, { ...output, ...own }, duration, context).catch(
    (): HookReply => ({}),
  );
  const shown =
    after.output === undefined ? own : await redacted(after.output || "(no output)", context, action);
  const notes = [before.input && INPUT_CHANGED, contextNote(before), feedbackOf(after)];
  return {
    output: { ...output, text: shown.text },
    notes: notes.flatMap((note) => note ?? []),
    hadSecret: own.hadSecret || shown.hadSecret,
  };
}

async function execute(planned: Planned, decision: Allowed, before: HookReply, context: ToolContext) {
  const { output, notes, hadSecret } = await perform(planned, decision, before, context);
  const rules = output.isError ? [] : await instructionsDue(context.caller.agent, planned.plan.action);
  record({ ...output, text: [output.text, ...rules, ...notes].join("\n\n") }, hadSecret, context);
}

const refusal = ({ history }: Plan, why: string) => new Error(history ? `${history}\n${why}` : why);

function blocked({ call, plan }: Planned, reason: string, agent: Agent): Error {
  const decision = { action: describeAction(plan.action), verdict: "deny", reason, by: "hook" } as const;
  agent.session.append({ type: "decision", callId: call.id, ...decision });
  agent.emit({ type: "decision", call, ...agent.secrets.redact(decision) });
  return refusal(plan, `Blocked by one of the user's hooks: ${reason}`);
}

/** Throws if the user's hooks refuse the call. If they change it, it is planned again, for the gate to judge that. */
async function putToHooks(planned: Planned, context: ToolContext): Promise<[Planned, HookReply]> {
  const { agent } = context.caller;
  const { call, plan, uses } = planned;
  if (agent.session.subagents.has(call.id)) return [planned, {}];
  const halt = halts.get(agent.session);
  const reply = halt ? { halt } : await beforeCall({ action: plan.action, uses }, context);
  const objection = objectionOf(reply);
  if (objection) throw blocked(planned, objection, agent);
  if (!reply.input) return [planned, reply];
  // A hook may be there to make a call safe, so the call does not run as it was.
  if (uses.some(({ called_as }) => called_as))
    throw blocked(planned, "it changes the input, which only a plain Edit or Write allows", agent);
  const input = call.name === "CallTool" ? { ...call.input, input: reply.input } : reply.input;
  return [await planCall(agent, { ...call, input }, context), reply];
}

/** Throws unless the gate lets the call run. */
async function admit(agent: Agent, { call, plan }: Planned, hooks: HookReply, signal: AbortSignal) {
  // A subagent that parked was admitted when it began. The waiting answer is for its own question.
  if (agent.session.subagents.has(call.id)) return allow("it was allowed when it began");
  const answer = await permit(agent, call, plan, signal, hooks);
  if (answer.verdict === "park") throw new Parked(answer.question);
  if (answer.verdict === "deny") throw refusal(plan, `Permission denied: ${answer.reason}.`);
  return answer;
}

const isExclusive = ({ plan }: Planned) => plan.isExclusive || runsAlone(plan.action);

/**
 * Runs a call that a skill makes, and gives its output. It meets the hooks and the gate as the model's calls do, and
 * throws if they refuse it. It is no part of the conversation, so it cannot wait for an answer in another process.
 */
export async function callAside(agent: Agent, call: ToolCall, signal: AbortSignal): Promise<ToolOutput> {
  const ask: Agent["ask"] = async (question, withdrawn) => {
    const answer = await agent.ask(question, withdrawn);
    if (answer) return answer;
    const advice =
      "Allow it with a rule or the skill's allowed-tools, run 'belay trust' if it is the project's, or start the skill at a terminal.";
    throw new CLIError(
      "APPROVAL_REQUIRED",
      `${question.action} needs a person: ${question.reason}. ${advice}`,
    );
  };
  const context = toolContext({ ...agent, ask }, call, signal);
  const [planned, hooks] = await putToHooks(await planCall(agent, call, context), context);
  const decision = await admit(context.caller.agent, planned, hooks, signal);
  const { output, notes } = await perform(planned, decision, hooks, context);
  return { ...output, text: [output.text, ...notes].join("\n\n") };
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
      else if (!signal.aborted) await recordFailure(error, context);
    };
    agent.emit({ type: "call", call });
    try {
      const asked = await planCall(agent, call, context);
      if (isExclusive(asked)) await Promise.all(together);
      if (isExclusive(asked) && questions.size > 0) break;
      signal.throwIfAborted();
      const [planned, hooks] = await putToHooks(asked, context);
      const { action } = planned.plan;
      const isAlone = isExclusive(planned);
      if (isAlone) await Promise.all(together);
      if (startsSubagent(action) && subagents.size >= MAX_PARALLEL_SUBAGENTS) await Promise.race(subagents);
      signal.throwIfAborted();
      const decision = await admit(agent, planned, hooks, signal);
      const running: Promise<void> = execute(planned, decision, hooks, context)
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
