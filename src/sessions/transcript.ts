import type { AssistantMessage, ToolResult, UserMessage } from "../models/message.ts";
import type { JournalEntry } from "./entry.ts";
import type { StoredSession } from "./places.ts";
import { titleOf } from "./summaries.ts";

const TRANSCRIPT_VERSION = 1;

export interface TranscriptMessage {
  /** From 1. It is what a fork is cut at. */
  number: number;
  role: "user" | "assistant";
  model?: string;
  content: (UserMessage | AssistantMessage)["content"][number][];
  /** Of the calls in `content`. One that has not finished has none. */
  results?: ToolResult[];
  /** What Belay told the model after this message: of a rewind, or a background subagent's report. */
  notes?: string[];
  /** Present if the conversation was compacted after this message. */
  summary?: string;
}

/** Everything that was said, compacted or not. It is also the JSON export, so a change is a change of format. */
export interface Transcript {
  version: typeof TRANSCRIPT_VERSION;
  id: string;
  title: string;
  createdAt?: string;
  updatedAt: string;
  cwd?: string;
  forkedFrom?: string;
  messages: TranscriptMessage[];
}

/** Seals and signatures mean something only to the provider that made them. */
function readable(part: TranscriptMessage["content"][number]): TranscriptMessage["content"] {
  if (part.type === "call") return [{ type: "call", id: part.id, name: part.name, input: part.input }];
  if (part.type !== "reasoning") return [part];
  return part.text ? [{ type: "reasoning", text: part.text }] : [];
}

function messagesOf(entries: JournalEntry[]): TranscriptMessage[] {
  const messages: TranscriptMessage[] = [];
  for (const entry of entries) {
    const last = messages.at(-1);
    if (entry.type === "result" && last) last.results = [...(last.results ?? []), entry.result];
    if (entry.type === "notice" && last) last.notes = [...(last.notes ?? []), entry.text];
    if ((entry.type === "rewound" || entry.type === "moved") && last)
      last.notes = [...(last.notes ?? []), entry.note];
    if (entry.type === "compacted" && last) last.summary = entry.summary;
    if (entry.type !== "message") continue;
    const { message } = entry;
    messages.push({
      number: messages.length + 1,
      role: message.role,
      model: message.role === "assistant" ? message.origin.model : undefined,
      content: message.content.flatMap(readable),
    });
  }
  return messages;
}

export function transcriptOf({ id, updatedAt }: StoredSession, entries: JournalEntry[]): Transcript {
  const header = entries.find((entry) => entry.type === "session");
  const titles = entries.flatMap((entry) =>
    entry.type === "message" && entry.message.role === "user" ? titleOf(entry.message) : [],
  );
  return {
    version: TRANSCRIPT_VERSION,
    id,
    title: entries.findLast((entry) => entry.type === "title")?.title ?? titles.find(Boolean) ?? "",
    createdAt: header?.createdAt,
    updatedAt: updatedAt.toISOString(),
    cwd: header?.cwd,
    forkedFrom: header?.forkedFrom,
    messages: messagesOf(entries),
  };
}
