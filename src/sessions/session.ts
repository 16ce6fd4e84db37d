import { basename, dirname, join } from "node:path";
import type { Secrets } from "../core/secrets.ts";
import { typedText } from "../models/message.ts";
import { Conversation } from "./conversation.ts";
import { JOURNAL_VERSION, type JournalEntry } from "./entry.ts";
import { Journal } from "./journal.ts";

export const JOURNAL_EXTENSION = ".jsonl";

/** Names a session or an approval. It must differ from others, not be hard to guess. */
export const randomId = (length: number): string =>
  Array.from({ length }, () => Math.floor(Math.random() * 36).toString(36)).join("");

/** The first entry of the journal at `path`. */
export function headerOf(
  path: string,
  createdAt: string,
  cwd: string,
): Extract<JournalEntry, { type: "session" }> {
  return { type: "session", version: JOURNAL_VERSION, id: basename(path, JOURNAL_EXTENSION), createdAt, cwd };
}

/** Holds the journals of a session's subagents. */
export const agentsFolder = (path: string): string =>
  join(dirname(path), `${basename(path, JOURNAL_EXTENSION)}.agents`);

const promptIn = (entry: JournalEntry) =>
  entry.type === "message" && entry.message.role === "user" ? typedText(entry.message) : undefined;

/** A journal, and the conversation that follows from it. */
export class Session extends Conversation {
  readonly id: string;
  readonly createdAt: string;
  /** The folder of its first run. Undefined if this is that run. */
  readonly startedIn: string | undefined;
  readonly #journal: Journal;
  readonly secrets: Secrets;
  #header: JournalEntry | undefined;
  readonly #waiting: JournalEntry[] = [];

  constructor(path: string, cwd: string, secrets: Secrets) {
    super();
    this.#journal = new Journal(path);
    this.secrets = secrets;
    const { entries } = this.#journal.content;
    for (const entry of entries) this.apply(entry);
    const stored = entries.find((entry) => entry.type === "session");
    this.id = basename(path, JOURNAL_EXTENSION);
    this.createdAt = stored?.createdAt ?? new Date().toISOString();
    this.startedIn = stored?.cwd;
    if (!stored) this.#header = headerOf(path, this.createdAt, cwd);
  }

  get path(): string {
    return this.#journal.path;
  }

  get damagedLines(): number[] {
    return this.#journal.content.damagedLines;
  }

  /** Everything that is stored or sent to a model passes through here, so this is where secrets are hidden. */
  append<Given extends JournalEntry>(given: Given): Given {
    // A run that fails before it starts leaves no session for --resume to find.
    if (this.#header) this.#journal.append(this.#header);
    this.#header = undefined;
    for (const waiting of this.#waiting.splice(0)) this.append(waiting);
    const clean = this.secrets.redact(given);
    // A summary knows a message's line by its ends, so the type comes first and the message last.
    const entry =
      promptIn(clean) === promptIn(given)
        ? clean
        : Object.assign({ type: clean.type, redacted: true }, clean);
    this.#journal.append(entry);
    this.apply(entry);
    return entry;
  }

  /** For an entry that is not worth a session by itself. It is written with the next one. */
  appendLater(entry: JournalEntry): void {
    this.#waiting.push(entry);
  }

  /** A subagent's journal. It lies in a folder of this session's, where `listSessions` does not look. */
  openChild(agentId: string, cwd: string): Session {
    const path = join(agentsFolder(this.path), `${agentId}${JOURNAL_EXTENSION}`);
    return new Session(path, cwd, this.secrets);
  }

  close(): void {
    this.#journal.close();
  }
}
