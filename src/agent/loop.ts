import {
  type AssistantMessage,
  callsOf,
  textOf,
  typedText,
  type UserMessage,
  withNotes,
} from "../models/message.ts";
import type { JournalEntry } from "../sessions/entry.ts";
import type { Agent } from "./agent.ts";
import { runCalls } from "./calls.ts";
import { compact } from "./compaction/compact.ts";
import { redaction } from "./context.ts";
import type { HookReply, StopFields } from "./hooks/events.ts";
import { contextNote, halts, hooksOf, objectionOf, untilHooksAgree } from "./hooks/replies.ts";
import { afterBatch, afterFailure, beforePrompt } from "./hooks/turn-events.ts";
import { languageCode } from "./language/tool.ts";
import { lastReport, limitMet } from "./limits.ts";
import type { Outcome, Stop } from "./outcome.ts";
import { isGuided, nextReply } from "./reply.ts";
import {
  awaitServers,
  namesServerPrompt,
  passOnCorrection,
  passOnServerNews,
  withServerPrompt,
} from "./servers.ts";
import { onSkillModel, type PromptEntries, withSkill } from "./skill-prompt.ts";
import { beginTurn, passOnNews, settle } from "./subagent/background.ts";
import { checkFinish } from "./until.ts";

/** A model that is cut off this often in a row is going round in circles. */
const MAX_CUT_OFFS = 8;

const CUT_OFF_NOTE =
  "[Your reply was cut off at the output limit. Go on from exactly where it stopped, and repeat nothing.]";

const STEERING_NOTE =
  "[The user sent this while you were working. Heed it now, and go on with whatever is still wanted.]";

/** A message that the user has sent during the turn. Until `onTaken` it stays theirs, so no interruption loses it. */
export interface Steer {
  message: UserMessage;
  onTaken(): void;
}

/** Gives the oldest that has not been taken, if there is one. */
export type Steering = (signal: AbortSignal) => Promise<Steer | undefined>;

/** Whether a reply that was cut off can carry on. A limit that the user set is meant to end it. */
async function makeWayForMore(agent: Agent, stop: Stop, signal: AbortSignal): Promise<boolean> {
  if (stop === "context_limit") return compact(agent, signal);
  return stop === "max_tokens" && agent.limits.maxTokens === undefined;
}

/** Hands the model the errors that a language server found too late for any result. False if there are none. */
async function passOnErrors(agent: Agent, signal: AbortSignal): Promise<boolean> {
  if (agent.languageServers.servers.size === 0) return false;
  const errors = await (await languageCode()).lateErrors(agent, signal);
  if (!errors) return false;
  agent.session.append({ type: "notice", text: await (await redaction()).redactOutput(errors, agent) });
  return true;
}

/** No call is planned before the work that the first request did not wait for is done. */
async function awaitLateStarts(agent: Agent, signal: AbortSignal): Promise<void> {
  const [text] = await Promise.all([
    !agent.parent && agent.overview?.describeRest(signal),
    agent.workspace.ready?.(signal),
    awaitServers(agent, signal),
  ]);
  if (text) agent.session.append({ type: "notice", text, waits: true });
}

/** "retry" once late errors, tools that the model did not know of, or a failure of the user's check, have been handed to the model. */
async function finishOf(
  agent: Agent,
  turns: number,
  signal: AbortSignal,
): Promise<"passed" | "retry" | "failed"> {
  await awaitServers(agent, signal);
  if (turns < agent.limits.maxTurns) {
    if (await passOnErrors(agent, signal)) return "retry";
    if (passOnCorrection(agent)) return "retry";
  }
  if (!agent.until || agent.parent) return "passed";
  return checkFinish(agent, agent.until, signal);
}

/** Journals a reply, and gives it as it is stored. */
async function recordReply(agent: Agent, message: AssistantMessage): Promise<AssistantMessage> {
  if (callsOf(message).length > 0) return (await redaction()).recordCalls(message, agent);
  return agent.session.append({ type: "message", message }).message;
}

/** A guided model works to one request at a time, so it hears the next only once it has finished. */
async function passOnSteering(agent: Agent, steering: Steering, signal: AbortSignal): Promise<void> {
  const isWorking = agent.session.messages.at(-1)?.role !== "assistant";
  if (isWorking && isGuided(agent)) return;
  for (;;) {
    signal.throwIfAborted();
    const steer = await steering(signal);
    if (!steer) return;
    const objection = await submit(
      agent,
      withNotes(steer.message, [isWorking && STEERING_NOTE]),
      signal,
      isWorking,
    );
    steer.onTaken();
    if (objection) agent.emit({ type: "warning", message: `A hook blocked the message: ${objection}` });
  }
}

async function takeTurns(
  agent: Agent,
  taken: number,
  signal: AbortSignal,
  steering?: Steering,
): Promise<Outcome> {
  const { session } = agent;
  let message = "";
  let turns = taken;
  let cutOffs = 0;
  const stopped = (stop: Stop, explanation?: string): Outcome => ({
    status: "stopped",
    stop,
    message,
    turns,
    explanation,
  });
  for (;;) {
    if (session.openCalls().length) {
      await awaitLateStarts(agent, signal);
      const question = await runCalls(agent, signal);
      if (question) return { status: "parked", question, turns };
      await afterBatch(agent, signal);
      if (halts.has(session)) return stopped("hook", halts.get(session));
    }
    if (steering && cutOffs === 0 && turns < agent.limits.maxTurns)
      await passOnSteering(agent, steering, signal);
    await passOnNews(agent, signal);
    if (session.messages.at(-1)?.role === "assistant") {
      const finish = await finishOf(agent, turns, signal);
      if (finish !== "retry") return stopped(finish === "passed" ? "end_turn" : "check_failed");
    }
    agent.jobs.passOnNews();
    await passOnServerNews(agent, signal);
    const limit = limitMet(agent, turns);
    if (limit) message = (await lastReport(agent, limit, signal)) || message;
    if (limit) return stopped(limit);

    const reply = await nextReply(await onSkillModel(agent), signal);
    if (!reply) return stopped("context_limit");
    turns++;
    message = (cutOffs ? message : "") + textOf(await recordReply(agent, reply.message));
    agent.emit({ type: "turn", usage: reply.usage });

    // After a call that the output limit cut off, the model is told so and gets another turn.
    if (reply.stop === "end_turn" || (reply.stop === "max_tokens" && session.openCalls().length > 0)) {
      cutOffs = 0;
      continue;
    }
    if (++cutOffs > MAX_CUT_OFFS || !(await makeWayForMore(agent, reply.stop, signal)))
      return stopped(reply.stop, reply.explanation);
    session.append({ type: "notice", text: CUT_OFF_NOTE });
  }
}

/** Where no later turn will come, a background subagent ends first, and its question parks the run. */
async function afterBackground(agent: Agent, outcome: Outcome, signal: AbortSignal): Promise<Outcome> {
  const question = agent.awaitsBackground && (await settle(agent, signal));
  if (!question || agent.session.openCalls().length > 0) return outcome;
  return { status: "parked", question, turns: outcome.turns };
}

/** Only the user starts a skill with `/NAME`. A subagent's prompt is the agent's own word. */
async function entriesOf(agent: Agent, prompt: UserMessage, signal: AbortSignal): Promise<PromptEntries> {
  if (agent.parent || !typedText(prompt).trimStart().startsWith("/"))
    return { entries: [{ type: "message", message: prompt }] };
  if (namesServerPrompt(typedText(prompt)))
    return { entries: [{ type: "message", message: await withServerPrompt(agent, prompt, signal) }] };
  return withSkill(agent, prompt);
}

/** A subagent has its parent's word for the project, and a guided model's questions say what each needs. */
async function withOverview(
  entries: JournalEntry[],
  agent: Agent,
  signal: AbortSignal,
): Promise<JournalEntry[]> {
  const isWanted = !agent.parent && agent.session.userMessages.length === 0 && !isGuided(agent);
  const overview = isWanted && (await agent.overview?.describe(signal));
  if (!overview) return entries;
  // The list of sessions knows a whole line by the message with which it ends.
  return entries.map((entry) =>
    entry.type === "message" ? { type: "message", overview, message: entry.message } : entry,
  );
}

/**
 * Journals a prompt, or resolves to the reason for which a hook blocks it. One that `steers` adds to the request under
 * way, and does not replace it.
 */
async function submit(
  agent: Agent,
  prompt: UserMessage,
  signal: AbortSignal,
  steers = false,
): Promise<string | undefined> {
  // Text that was piped or pasted may hold a secret by accident. A typed line does not wait for this.
  if (textOf(prompt).trim().includes("\n")) await (await redaction()).learnSecrets(agent);
  // A subagent's prompt is not the user's, and its start is an event of its own.
  const reply = agent.parent ? {} : await beforePrompt(agent, prompt, signal);
  if (objectionOf(reply)) return objectionOf(reply);
  const { entries, complete } = await entriesOf(agent, withNotes(prompt, [contextNote(reply)]), signal);
  for (const entry of await withOverview(entries, agent, signal))
    agent.session.append(
      steers && entry.type === "message" ? { type: "message", steers, message: entry.message } : entry,
    );
  await complete?.(signal);
  return undefined;
}

/**
 * The agent loop: run the open calls, ask the model, and repeat until it calls nothing.
 * Without a prompt it continues a parked turn, or takes up the reports of background subagents.
 * All of its state is in the session, so it can stop anywhere. `fireStop` runs the hooks at a subagent's end.
 */
export async function runLoop(
  agent: Agent,
  prompt: UserMessage | undefined,
  signal: AbortSignal,
  steering?: Steering,
  fireStop?: (ending: StopFields) => Promise<HookReply>,
): Promise<Outcome> {
  halts.delete(agent.session);
  const explanation = prompt && (await submit(agent, prompt, signal));
  if (explanation) return { status: "stopped", stop: "hook", message: "", turns: 0, explanation };
  const work = async (taken: number) =>
    afterBackground(agent, await takeTurns(agent, taken, signal, steering), signal);
  async function finishTurn(): Promise<Outcome> {
    beginTurn(agent);
    try {
      return await untilHooksAgree(agent, work, async ({ stop, message }, stop_hook_active) => {
        const ending = { stop_reason: stop, stop_hook_active, last_assistant_message: message };
        if (agent.parent) return fireStop?.(ending) ?? {};
        return hooksOf(agent)("Stop", { ...ending, response_text: message }, signal);
      });
    } catch (error) {
      if (!agent.parent) await afterFailure(agent, error, signal);
      throw error;
    }
  }
  return agent.checkpoints?.during(finishTurn, signal) ?? finishTurn();
}
