import { messageOf } from "../core/errors.ts";
import { suitingTheModel } from "../models/failover.ts";
import { callsOf, type Message, textOf } from "../models/message.ts";
import { costOf } from "../models/prices.ts";
import type { Agent } from "./agent.ts";
import { topmostOf } from "./agent.ts";
import { askModel, guide, isGuided } from "./reply.ts";

/** After this many failures of one call, the model is told. After the second number, the run stops. */
const REPEATS = { noted: 3, fatal: 6 };

/** How many messages back a repeat is looked for. */
const REPEAT_SPAN = 48;

const LOOKS_ONLY = ["Read", "Glob", "Grep"];

const REASONS = {
  max_turns: "You have used all of your turns",
  max_cost: "The run has reached its limit on cost",
  stuck: "You keep making a call that fails in the same way",
};

export type RunLimit = keyof typeof REASONS;

/** Timings and addresses differ from one failure to the next. */
const withoutNumbers = (text: string) => text.replace(/0x[\da-f]+|\d+(\.\d+)?/g, "0");

/** The most times that a call of the last step has failed in the same way, with nothing changed in between. */
function repeatedFailures(messages: readonly Message[], since: Message | undefined): number {
  const last = messages.at(-1);
  if (last?.role !== "tool" || !last.results.some(({ isError }) => isError)) return 0;
  const counts = new Map<string, number>();
  const recent = messages.slice(-REPEAT_SPAN);
  let most = 0;
  for (const [index, message] of recent.entries()) {
    if (message === since) counts.clear();
    if (message.role !== "tool") continue;
    // One step that makes the same call many times is one try.
    const failed = new Set<string>();
    for (const [position, { name, input }] of callsOf(recent[index - 1]).entries()) {
      const { isError, text = "" } = message.results[position] ?? {};
      if (isError) failed.add(JSON.stringify([name, input, withoutNumbers(text)]));
      else if (!LOOKS_ONLY.includes(name)) counts.clear();
    }
    for (const key of failed) counts.set(key, (counts.get(key) ?? 0) + 1);
    most = Math.max(0, ...[...failed].map((key) => counts.get(key) ?? 0));
  }
  return most;
}

/** What the whole run has cost, with its subagents and side requests. */
function spentUsd(agent: Agent): number {
  const { spending, spentBeforePrompt } = topmostOf(agent).session;
  // A run that has had no prompt of its own goes on from one that parked, whose spending still counts.
  const from = Math.min(agent.limits.costFrom ?? 0, spentBeforePrompt);
  return spending.slice(from).reduce((sum, each) => sum + (costOf(each) ?? 0), 0);
}

/** The limit that keeps the agent from another turn, if one does. A call that keeps failing is first pointed out. */
export function limitMet(agent: Agent, turns: number): RunLimit | undefined {
  const { limits, session } = agent;
  if (turns >= limits.maxTurns) return "max_turns";
  if (limits.maxCostUsd !== undefined && spentUsd(agent) >= limits.maxCostUsd) return "max_cost";
  const repeats = isGuided(agent) ? 0 : repeatedFailures(session.messages, session.userMessages.at(-1));
  if (repeats === REPEATS.noted) {
    const text = `[That call has now failed ${repeats} times in the same way, and will again. Do something different, or say what is in your way.]`;
    session.append({ type: "notice", text });
  }
  return repeats >= REPEATS.fatal ? "stuck" : undefined;
}

/** One last turn, in which no call can be made, so that the work so far is not lost. Empty if it fails. */
export async function lastReport(agent: Agent, limit: RunLimit, signal: AbortSignal): Promise<string> {
  const { session, limits } = agent;
  if (isGuided(agent)) return suitingTheModel(async () => (await guide()).guidedReport(agent, signal));
  const ask =
    limits.reportRequest ?? "Call nothing more. Report what you found and did, and what is left to do.";
  session.append({ type: "notice", text: `[${REASONS[limit]}, so this reply is your last. ${ask}]` });
  try {
    const { message, usage } = await suitingTheModel(() => askModel(agent, signal, { forbidsCalls: true }));
    const content = message.content.filter((part) => part.type !== "call");
    const report = session.append({ type: "message", message: { ...message, content } }).message;
    agent.emit({ type: "turn", usage });
    return textOf(report);
  } catch (error) {
    signal.throwIfAborted();
    agent.emit({ type: "warning", message: `The agent could not give a last report: ${messageOf(error)}` });
    return "";
  }
}
