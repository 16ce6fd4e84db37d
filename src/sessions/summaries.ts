import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { ProjectCheckout } from "../core/checkouts/checkout.ts";
import { ifExists, readText } from "../core/files.ts";
import { checkoutOf, type ProjectPlace } from "../core/folders.ts";
import { isObject, own, parseJson } from "../core/formats/json.ts";
import { ellipsize, oneLine, printable } from "../core/text.ts";
import { writeRecord } from "../core/write-file.ts";
import { type AssistantMessage, typedText, type UserMessage } from "../models/message.ts";
import { isIntact } from "./entry.ts";
import { newestFirst, otherCheckoutOf, type StoredSession, sessionsFolders, sessionsIn } from "./places.ts";

const CACHE_VERSION = 1;
const TITLE_LENGTH = 60;

/** How the line of a message begins and ends. The header always comes before it. */
const MESSAGE_START = Buffer.from('\n{"type":"message"');
const TITLE_START = Buffer.from('\n{"type":"title"');
const MESSAGE_END = /\}\}\r?$/;

export interface SessionSummary {
  id: string;
  updatedAt: Date;
  /** The name that it was given, or else the start of the first prompt, on one line, and safe to print. */
  title: string;
  /** Prompts and replies. A tool's result belongs to the reply that called it. */
  messages: number;
  /** The one that replied last. */
  model?: string;
  /** The worktree that it last ran in, unless that is this one. */
  checkout?: string;
}

type Facts = Pick<SessionSummary, "title" | "messages" | "model">;

interface Cache {
  version: typeof CACHE_VERSION;
  sessions: Record<string, { stamp: string; facts: Facts }>;
}

/** Found without decoding anything, since a journal can be many megabytes and a summary needs two lines of it. */
function messageLines(bytes: Buffer): Buffer[] {
  const lines: Buffer[] = [];
  for (
    let start = bytes.indexOf(MESSAGE_START);
    start >= 0;
    start = bytes.indexOf(MESSAGE_START, start + 1)
  ) {
    const newline = bytes.indexOf(0x0a, start + 1);
    const end = newline < 0 ? bytes.length : newline;
    if (MESSAGE_END.test(bytes.toString("latin1", end - 3, end))) lines.push(bytes.subarray(start, end));
  }
  return lines;
}

/** The first text that `pick` finds in a message. */
function firstOf(lines: Buffer[], pick: (message: UserMessage | AssistantMessage) => string | false) {
  for (const line of lines) {
    const entry = parseJson(line.toString());
    const found = isObject(entry) && isIntact(entry) && pick(entry.message as UserMessage | AssistantMessage);
    if (found) return found;
  }
  return undefined;
}

export const asTitle = (text: string): string => ellipsize(printable(oneLine(text)), TITLE_LENGTH);

export const titleOf = (prompt: UserMessage): string => asTitle(typedText(prompt));

function givenTitle(bytes: Buffer): string | undefined {
  const start = bytes.lastIndexOf(TITLE_START);
  if (start < 0) return undefined;
  const end = bytes.indexOf(0x0a, start + 1);
  const entry = parseJson(bytes.toString("utf8", start, end < 0 ? bytes.length : end));
  return isObject(entry) && typeof entry.title === "string" ? asTitle(entry.title) : undefined;
}

function readFacts(path: string): Facts {
  const bytes = ifExists(() => readFileSync(path)) ?? Buffer.alloc(0);
  const lines = messageLines(bytes);
  return {
    title:
      givenTitle(bytes) ?? firstOf(lines, (message) => message.role === "user" && titleOf(message)) ?? "",
    messages: lines.length,
    model: firstOf(
      lines.toReversed(),
      (message) => message.role === "assistant" && printable(`${message.origin.model}`),
    ),
  };
}

function readCache(path: string): Cache["sessions"] {
  const cache = parseJson(readText(path) ?? "");
  const isUsable = isObject(cache) && cache.version === CACHE_VERSION && isObject(cache.sessions);
  return isUsable ? (cache.sessions as Cache["sessions"]) : {};
}

function saveCache(path: string, cache: Cache): void {
  try {
    writeRecord(path, cache);
  } catch {
    // On a full or read-only disk, the list is only slower.
  }
}

const stampOf = ({ bytes, updatedAt }: StoredSession) => `${bytes}:${updatedAt.getTime()}`;

/** Only journals that changed since the last call are read, and deleted ones are forgotten. */
function summariesIn(folder: string, here: ProjectCheckout): SessionSummary[] {
  const path = join(folder, "summaries.json");
  const known = readCache(path);
  const found = sessionsIn(folder).map((session) => {
    const stamp = stampOf(session);
    const cached = own(known, session.id);
    return { session, stamp, facts: cached?.stamp === stamp ? cached.facts : readFacts(session.path) };
  });
  const sessions = Object.fromEntries(found.map(({ session, ...kept }) => [session.id, kept]));
  if (JSON.stringify(sessions) !== JSON.stringify(known))
    saveCache(path, { version: CACHE_VERSION, sessions });
  return found.map(({ session: { id, path, updatedAt }, facts }) => {
    const checkout = otherCheckoutOf(path, here);
    return { id, updatedAt, ...facts, ...(checkout && { checkout }) };
  });
}

/** Those of all the project's worktrees, newest first. */
export const summariesOf = (place: ProjectPlace): SessionSummary[] =>
  sessionsFolders(place)
    .flatMap((folder) => summariesIn(folder, checkoutOf(place)))
    .sort(newestFirst);
