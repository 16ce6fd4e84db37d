import { clearedMessages } from "../../sessions/clearing.ts";
import type { Agent } from "../agent.ts";
import { estimateTokens, requestTokens, thresholdTokens } from "./size.ts";

/** The newest messages keep their results, within each of these. */
const KEEP = { tokens: 40_000, shareOfThreshold: 0.3 };

/** Each clearing spoils the provider's cache, so one is made only if it leaves this much room. */
const MAX_SHARE_LEFT = 0.6;

/** Takes the old results out of a conversation that is nearly full, if that alone makes much room. */
export function clearOldResults(agent: Agent): boolean {
  const { session } = agent;
  const { messages } = session;
  let room = Math.min(KEEP.tokens, thresholdTokens(agent) * KEEP.shareOfThreshold);
  // The model has not yet seen the results of its last reply.
  let cut = messages.findLastIndex(({ role }) => role === "assistant");
  room -= estimateTokens(messages.slice(cut));
  for (; cut > 0; cut--) {
    room -= estimateTokens(messages.slice(cut - 1, cut));
    if (room < 0) break;
  }
  const old = messages.slice(0, Math.max(cut, 0));
  const freed = estimateTokens(old) - estimateTokens(clearedMessages(old));
  if (requestTokens(agent) - freed > thresholdTokens(agent) * MAX_SHARE_LEFT) return false;
  session.append({ type: "cleared", kept: messages.length - cut });
  agent.emit({ type: "progress", message: "Cleared old tool results, to make room." });
  return true;
}
