import { runLoop } from "../agent/loop.ts";
import type { Answer, Outcome, Question } from "../agent/outcome.ts";
import { PLAN_MODE_NOTE } from "../agent/prompt.ts";
import { untilAborted, withTimeout } from "../core/abort.ts";
import { amend, toCLIError } from "../core/errors.ts";
import type { Terminal } from "../core/host.ts";
import { printable } from "../core/text.ts";
import { type Image, type UserMessage, userMessage, withNotes } from "../models/message.ts";
import type { CLIInvocation, IOResult } from "../program/invocation.ts";
import { openRun } from "../run/open.ts";
import { claim, park } from "../run/park.ts";
import type { Face, Run, RunRequest } from "../run/run.ts";
import type { Approval } from "../sessions/approvals.ts";
import { removeApproval } from "../sessions/approvals.ts";
import type { CheckedAnswer } from "./answer-schema.ts";
import { checkAnswer, schemaInstruction } from "./answer-schema.ts";
import { EventStream } from "./event-stream.ts";
import { describeQuestion, parkedError } from "./question.ts";
import { reportTo } from "./report.ts";
import { resumeLine, toResult } from "./result.ts";
import { timeLimit } from "./time-limit.ts";

export type OneShotInvocation = Pick<
  CLIInvocation,
  "cwd" | "env" | "secrets" | "signal" | "globals" | "terminal" | "progress" | "warn"
>;

/** A run begins with a prompt, or with a person's answer to the question that parked it. */
export type Opening = { prompt: string; images: Image[] } | { approval: Approval; answer: Answer };

async function askAtTerminal(
  question: Question,
  { warn }: OneShotInvocation,
  terminal: Terminal,
  withdrawn: AbortSignal,
): Promise<Answer> {
  withdrawn.throwIfAborted();
  warn(`The agent needs you, because ${question.reason}.`);
  const typed = terminal.ask(`${printable(describeQuestion(question))}\nAllow this? [y/N] `, {
    signal: withdrawn,
  });
  return { allow: /^y(es)?$/i.test((await untilAborted(typed, withdrawn)).trim()) };
}

function askerFor(inv: OneShotInvocation, opening: Opening, signal: AbortSignal): Face["ask"] {
  let stored = "approval" in opening ? opening : undefined;
  function storedAnswer(question: Question): Answer | undefined {
    // Other subagents that were waiting ask again too, in any order.
    if (!stored || (stored.approval.agentId ?? question.agentId) !== question.agentId) return undefined;
    const { approval, answer } = stored;
    stored = undefined;
    const isSameCall = approval.callId === question.call.id;
    // A yes is for exactly what the person saw. A no holds for the call, whatever it has become.
    if (answer.allow ? approval.fingerprint === question.fingerprint : isSameCall) return answer;
    if (isSameCall) inv.warn("What was approved has changed since, so it needs a new answer.");
    return undefined;
  }
  return async (question, withdrawn = signal) => {
    const answer = storedAnswer(question);
    if (answer || !inv.terminal) return answer;
    return askAtTerminal(question, inv, inv.terminal, AbortSignal.any([signal, withdrawn]));
  };
}

async function promptOf(opening: Opening, { agent, options }: Run): Promise<UserMessage | undefined> {
  if (!("prompt" in opening)) return undefined;
  const schema = options.jsonSchema && schemaInstruction(options.jsonSchema);
  // These ride on the message, because a change to the system prompt would spoil the provider's cache.
  const notes = [agent.policy.agent.mode === "plan" && PLAN_MODE_NOTE, schema];
  return withNotes(userMessage(opening.prompt, opening.images), notes);
}

/** Runs the loop. An answer that misses the schema gets one chance to be corrected. */
async function converse(
  run: Run,
  prompt: UserMessage | undefined,
  signal: AbortSignal,
): Promise<Outcome & { answer?: CheckedAnswer }> {
  const { agent, options } = run;
  const first = await runLoop(agent, prompt, signal);
  if (!options.jsonSchema || first.status === "parked") return first;
  const answer = await checkAnswer(first.message, options.jsonSchema);
  const maxTurns = agent.limits.maxTurns - first.turns;
  if (answer.problems.length === 0 || first.stop !== "end_turn" || maxTurns === 0)
    return { ...first, answer };

  const correction = userMessage(
    `That does not fit the schema. ${answer.problems.join(" ")} Send only the corrected JSON.`,
  );
  const second = await runLoop({ ...agent, limits: { ...agent.limits, maxTurns } }, correction, signal);
  if (second.status === "parked") return second;
  return {
    ...second,
    turns: first.turns + second.turns,
    answer: await checkAnswer(second.message, options.jsonSchema),
  };
}

async function drive(run: Run, opening: Opening, json: boolean, signal: AbortSignal): Promise<IOResult> {
  const { session } = run.agent;
  if ("approval" in opening) claim(run, opening.approval, opening.answer.allow);
  else if (session.parkedOn) removeApproval(session.parkedOn, run.project.env);
  const spentBefore = session.spending.length;
  try {
    const outcome = await converse(run, await promptOf(opening, run), signal);
    if (outcome.status === "parked") throw parkedError(park(run, outcome.question), json);
    return toResult(outcome, run, session.spending.slice(spentBefore), json);
  } catch (thrown) {
    const error = toCLIError(thrown);
    const retry = error.retry ?? (error.code === "TIMEOUT" ? resumeLine(run, "--timeout", json) : undefined);
    throw amend(error, { retry, details: { sessionId: session.id } });
  }
}

/** One run from start to end, with its answer on stdout. */
export function runOneShot(
  inv: OneShotInvocation,
  request: RunRequest,
  opening: Opening,
  stream?: EventStream,
): Promise<IOResult> {
  const { timeout = 0, verbose = false } = request.options;
  return withTimeout(timeLimit(timeout, inv.signal), async (signal) => {
    const { cwd, env, secrets, warn } = inv;
    const site = { cwd: "approval" in opening ? opening.approval.cwd : cwd, env, secrets, warn, signal };
    const run = await openRun(site, request, {
      emit: stream ? (event) => stream.emit(event) : reportTo(inv, verbose),
      ask: askerFor(inv, opening, signal),
      terminal: inv.terminal,
      awaitsBackground: true,
    });
    stream?.start(run);
    return drive(run, opening, inv.globals.json, signal).finally(run.close);
  });
}

/** The same, with every event on stdout before the result. */
export function streamOneShot(
  inv: OneShotInvocation & Pick<CLIInvocation, "takeStdio">,
  request: RunRequest,
  opening: Opening,
): Promise<IOResult> {
  const stream = new EventStream(inv);
  return stream.finish(() => runOneShot(inv, request, opening, stream));
}
