import { readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { CLIError, UsageError } from "../core/errors.ts";
import { ifExists } from "../core/files.ts";
import { projectDataFolder } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import type { Secrets } from "../core/secrets.ts";
import { typedText } from "../models/message.ts";
import { Conversation } from "./conversation.ts";
import { JOURNAL_VERSION, type JournalEntry } from "./entry.ts";
import { Journal } from "./journal.ts";

const EXTENSION = ".jsonl";

export const sessionsFolder = ({ root, env }: { root: string; env: Env }): string =>
  join(projectDataFolder(root, env), "sessions");

/** Names a session or an approval. It must differ from others, not be hard to guess. */
export const randomId = (length: number): string =>
  Array.from({ length }, () => Math.floor(Math.random() * 36).toString(36)).join("");

/** The first entry of the journal at `path`. */
export function headerOf(
  path: string,
  createdAt: string,
  cwd: string,
): Extract<JournalEntry, { type: "session" }> {
  return { type: "session", version: JOURNAL_VERSION, id: basename(path, EXTENSION), createdAt, cwd };
}

/** Holds the journals of a session's subagents. */
export const agentsFolder = (path: string): string =>
  join(dirname(path), `${basename(path, EXTENSION)}.agents`);

const promptIn = (entry: JournalEntry) =>
  entry.type === "message" && entry.message.role === "user" ? typedText(entry.message) : undefined;

/** A journal, and the conversation that follows from it. */
export class Session extends Conversation {
  readonly id: string;
  readonly createdAt: string;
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
    this.id = basename(path, EXTENSION);
    this.createdAt = stored?.createdAt ?? new Date().toISOString();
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
    const entry = this.secrets.redact(given);
    if (promptIn(entry) !== promptIn(given)) Object.assign(entry, { redacted: true });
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
    const path = join(agentsFolder(this.path), `${agentId}${EXTENSION}`);
    return new Session(path, cwd, this.secrets);
  }

  close(): void {
    this.#journal.close();
  }
}

export interface StoredSession {
  id: string;
  path: string;
  updatedAt: Date;
  bytes: number;
}

/** Newest first. */
export function listSessions(folder: string): StoredSession[] {
  const names = ifExists(() => readdirSync(folder))?.filter((name) => name.endsWith(EXTENSION)) ?? [];
  const sessions = names.flatMap((name) => {
    const path = join(folder, name);
    // Another process may have deleted it since the folder was read.
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? { id: basename(name, EXTENSION), path, updatedAt: stats.mtime, bytes: stats.size } : [];
  });
  return sessions.sort((a, b) => b.updatedAt.getTime() - a.updatedAt.getTime());
}

function checkId(id: string): string {
  if (/^[A-Za-z0-9_-]{1,128}$/.test(id)) return id;
  throw new UsageError(`'${id}' is not a session id. Use 1 to 128 letters, digits, '-' and '_'.`);
}

/** The session that has this id, or the only one whose id starts with it. Without an id, the latest. */
export function findSession(folder: string, id?: string): StoredSession {
  const prefix = id === undefined ? "" : checkId(id);
  const matches = listSessions(folder).filter((session) => session.id.startsWith(prefix));
  const found = matches.find((session) => session.id === id) ?? matches[0];
  if (!found) {
    const extras = id ? { retry: "belay sessions list" } : {};
    throw new CLIError("NOT_FOUND", `This project has no session ${id ? `'${id}'` : "yet"}.`, extras);
  }
  if (id !== undefined && found.id !== id && matches.length > 1) {
    throw new UsageError(
      `'${id}' starts several sessions' ids: ${matches.map((session) => session.id).join(", ")}.`,
    );
  }
  return found;
}

/** The journal that the flags name. An id alone starts a session or continues it; `resume` needs one that exists. */
export function sessionPath(folder: string, { id, resume }: { id?: string; resume?: boolean }): string {
  return resume ? findSession(folder, id).path : join(folder, `${checkId(id ?? randomId(16))}${EXTENSION}`);
}
