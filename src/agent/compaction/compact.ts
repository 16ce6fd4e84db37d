import { messageOf } from "../../core/errors.ts";
import { userMessage } from "../../models/message.ts";
import type { Session } from "../../sessions/session.ts";
import type { Agent } from "../agent.ts";
import type { CompactionTrigger } from "../hooks/events.ts";
import { contextNote, hooksOf, objectionOf, startOf } from "../hooks/replies.ts";
import { instructionsGiven } from "../instructions/due.ts";
import { checklistNote } from "../tools/checklist.ts";
import { estimateTokens, fixedTokens, requestTokens, thresholdTokens } from "./size.ts";
import { summarise } from "./summary.ts";

/** The newest messages stay as they are, within each of these. One tool result of the largest size fits. */
const KEEP = { tokens: 30_000, shareOfThreshold: 0.35, shareOfHistory: 0.6 };

const MAX_PROMPT_SHARE = 0.95;

const SKILLS_SHARE_OF_THRESHOLD = 0.2;

/** In a tiny window the threshold is never far away, and a summary for each turn would be all that got done. */
const MIN_REPLIES_BETWEEN = 3;
const MIN_SHARE_FREED = 0.2;

/** The session's `replyCount` when a summary was last asked for, whatever came of it. */
const lastAttempts = new WeakMap<Session, number>();

/** Where the kept messages begin: at a reply, so that no result loses its call. */
function cutOf(agent: Agent): number {
  const { messages } = agent.session;
  let room = Math.min(
    KEEP.tokens,
    thresholdTokens(agent) * KEEP.shareOfThreshold,
    estimateTokens(messages) * KEEP.shareOfHistory,
  );
  // A reply whose calls are still open stays, since its results so far are in no message yet.
  let cut = messages.length - (agent.session.openCalls().length ? 1 : 0);
  // At least two messages go, since one comes in their place.
  for (let index = messages.length - 1; index >= 2; index--) {
    room -= estimateTokens(messages.slice(index, index + 1));
    if (room < 0) break;
    if (messages[index]?.role === "assistant") cut = index;
  }
  return cut;
}

/** Whether the waiting prompt is too long by itself, or is so nearly everything that a summary would free no room. */
function isHopeless({ session: { unanswered, messages }, model }: Agent): boolean {
  if (!unanswered) return false;
  const tokens = estimateTokens([unanswered]);
  return tokens > Math.min(model.contextTokens(), estimateTokens(messages) * MAX_PROMPT_SHARE);
}

/** Skills arrive in results, which a summary would paraphrase. The latest are kept word for word, while they leave the window room to work in. */
function activeSkills(agent: Agent): string[] {
  let room = thresholdTokens(agent) * SKILLS_SHARE_OF_THRESHOLD;
  const kept = [...agent.session.skills].reverse().map(([id, text]) => {
    const tokens = estimateTokens([userMessage(text)]);
    if (tokens > room) return `[The skill '${id}' was loaded. Load it again if you still need it.]`;
    room -= tokens;
    return text;
  });
  return kept.reverse();
}

/**
 * Replaces the earlier messages with a summary, written to the user's `instructions` if there are any.
 * False, with nothing changed, if there is too little to summarise, or after a warning if a hook or a failure stopped it.
 */
export async function compact(
  agent: Agent,
  signal: AbortSignal,
  trigger: CompactionTrigger = "auto",
  instructions?: string,
): Promise<boolean> {
  const { session } = agent;
  const count = session.messages.length;
  const cut = cutOf(agent);
  if (cut < 2) return false;
  // A prompt with no reply yet follows the summary word for word, so it is not paid for twice.
  const earlier = session.messages.slice(0, cut).filter((message) => message !== session.unanswered);
  lastAttempts.set(session, session.replyCount);
  const tokens = requestTokens(agent);
  const before = { message_count: count, input_tokens: tokens, threshold: thresholdTokens(agent) };
  const fire = hooksOf(agent);
  const asked = { trigger, custom_instructions: instructions ?? null };
  const objection = objectionOf(await fire("PreCompact", { ...before, ...asked }, signal));
  if (objection) {
    agent.emit({
      type: "warning",
      message: `A hook keeps the conversation from being summarised: ${objection}`,
    });
    return false;
  }
  agent.emit({ type: "compacting", tokens });

  let written: string;
  try {
    written = await summarise(agent, earlier, signal, instructions);
  } catch (error) {
    signal.throwIfAborted();
    const message = `The conversation could not be summarised, and is kept whole: ${messageOf(error)}`;
    agent.emit({ type: "warning", message });
    return false;
  }
  const restart = agent.parent ? {} : await fire("SessionStart", startOf(agent, "compact"), signal);
  const notes = [...(await instructionsGiven(agent)), ...activeSkills(agent), contextNote(restart) ?? []];
  const summary = [written, ...notes, checklistNote(session.checklist)].flat().join("\n\n");
  // Compacting closes any open calls, and their results make one more message.
  const kept = count - cut + (session.openCalls().length ? 1 : 0);
  session.append({ type: "compacted", summary, kept });
  agent.emit({ type: "compacted", replaced: cut });
  const after = { original_count: count, summary_length: summary.length, trigger, compact_summary: written };
  await fire("PostCompact", after, signal);
  return true;
}

/**
 * Compacts after an overflow. Where that cannot help, a prompt that has had no reply is taken out of the
 * conversation, since every later request would carry it.
 */
export async function makeRoom(agent: Agent, signal: AbortSignal): Promise<boolean> {
  const { unanswered } = agent.session;
  if (!isHopeless(agent) && (await compact(agent, signal))) return true;
  if (!unanswered) return false;
  agent.session.append({ type: "withdrawn" });
  agent.emit({
    type: "warning",
    message: "The prompt does not fit the model, and was taken out of the conversation.",
  });
  return false;
}

/** Compacts ahead of need, unless that was just tried, or what must stay is what fills the window. */
export async function compactIfWorthwhile(agent: Agent, signal: AbortSignal): Promise<void> {
  const { session } = agent;
  if (
    isHopeless(agent) ||
    session.replyCount - (lastAttempts.get(session) ?? -Infinity) < MIN_REPLIES_BETWEEN
  )
    return;
  const staying = new Set([...session.currentRequest(), ...session.messages.slice(cutOf(agent))]);
  const freed = requestTokens(agent) - fixedTokens(agent) - estimateTokens([...staying]);
  if (freed >= thresholdTokens(agent) * MIN_SHARE_FREED) await compact(agent, signal);
}
