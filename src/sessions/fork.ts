import { UsageError } from "../core/errors.ts";
import { plural } from "../core/text.ts";
import { Conversation } from "./conversation.ts";
import type { JournalEntry } from "./entry.ts";

const LEFT_BEHIND =
  "No result: this session was forked before the call finished. The original may have run it. Check before repeating it.";

/** What was said and seen, and where that left the shell. Costs, questions and subagents stay with the session that they happened in. */
const INHERITED = new Set<JournalEntry["type"]>([
  "message",
  "result",
  "decision",
  "seen",
  "instructed",
  "compacted",
  "withdrawn",
  "rewound",
  "moved",
  "notice",
  "memory",
  "mode",
  "shell",
  "checklist",
]);

/** The entries as far as a message, and its results. */
export function upTo(entries: JournalEntry[], last: number): JournalEntry[] {
  const starts = entries.flatMap(({ type }, index) => (type === "message" ? index : []));
  if (last >= 1 && last <= starts.length) return entries.slice(0, starts[last]);
  throw new UsageError(`There is no message ${last}: the session has ${plural(starts.length, "message")}.`);
}

/** The entries from before the user's message of that number, from 1. One that was withdrawn has no number. */
export function untilPrompt(entries: JournalEntry[], number: number): JournalEntry[] {
  const conversation = new Conversation();
  for (const entry of entries) conversation.apply(entry);
  const prompt = conversation.userMessages[number - 1];
  const end = entries.findIndex((entry) => entry.type === "message" && entry.message === prompt);
  if (end < 0) throw new UsageError(`The session has no prompt ${number}.`);
  return entries.slice(0, end);
}

/** The model was promised these reports, and would wait for them. */
function unreported({ background }: Conversation): JournalEntry[] {
  const ids = [...background.values()]
    .filter(({ status, report }) => status === "running" || status === "parked" || report !== undefined)
    .map(({ id }) => id);
  const text = `[This session is a fork. These background subagents stay with the original, and will not report here: ${ids.join(", ")}.]`;
  return ids.length ? [{ type: "notice", text }] : [];
}

/** A fork's entries, without a header. It has those that are `taken` from the start, and leaves no call open. */
export function forkEntries(entries: JournalEntry[], taken: JournalEntry[]): JournalEntry[] {
  const inherited = taken.filter(({ type }) => INHERITED.has(type));
  const conversation = new Conversation();
  for (const entry of taken) conversation.apply(entry);
  const closing = conversation.openCalls().map(
    ({ id }): JournalEntry => ({
      type: "result",
      result: { callId: id, text: LEFT_BEHIND, isError: true },
    }),
  );
  // A variable stays hidden from the shell, wherever the fork is cut.
  const hidden = entries.filter(({ type }) => type === "private");
  return [...hidden, ...inherited, ...closing, ...unreported(conversation)];
}
