import {
  appendFileSync,
  closeSync,
  existsSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { CLIError, storageProblem } from "../core/errors.ts";
import { ifExists, makeFolder, readText } from "../core/files.ts";
import { isObject, parseJson } from "../core/formats/json.ts";
import { checkVersion } from "../core/formats/records.ts";
import { isTooDeep, MAX_NESTING, MIB, overLimit } from "../core/limits.ts";
import { describeHolder, tryLock } from "../core/lock.ts";
import { isIntact, JOURNAL_VERSION, type JournalEntry } from "./entry.ts";

export interface JournalContent {
  entries: JournalEntry[];
  /** The numbers of the lines that could not be read. */
  damagedLines: number[];
  /** Of the lines that were written to their end. */
  lineCount: number;
  endsMidLine: boolean;
}

/** A journal is read as one string, and Node's longest is just under 512 MiB. */
const MAX_JOURNAL_BYTES = 500 * MIB;

/** An entry wraps values that may each be nested to the limit. */
const MAX_ENTRY_NESTING = 2 * MAX_NESTING;

function checkSize(path: string): void {
  if ((ifExists(() => statSync(path).size) ?? 0) <= MAX_JOURNAL_BYTES) return;
  throw new CLIError("TOO_LARGE", `${path} ${overLimit(MAX_JOURNAL_BYTES)}. Start a new session.`);
}

/** Every intact entry. A missing file is an empty journal. */
export function readJournal(path: string): JournalContent {
  checkSize(path);
  const text = readText(path) ?? "";
  const entries: JournalEntry[] = [];
  const damagedLines: number[] = [];
  // Only LF ends a line: JSON leaves U+2028 and U+2029 unescaped.
  const lines = text.split("\n");
  for (const [index, line] of lines.entries()) {
    const value = parseJson(line);
    if (isObject(value) && value.type === "session") checkVersion(path, value.version, JOURNAL_VERSION);
    if (isObject(value) && isIntact(value) && !isTooDeep(value, MAX_ENTRY_NESTING))
      entries.push(value as JournalEntry);
    else if (line.trim()) damagedLines.push(index + 1);
  }
  return { entries, damagedLines, lineCount: lines.length - 1, endsMidLine: lines.at(-1) !== "" };
}

export const damageNote = (path: string, lines: number[]): string =>
  `${path}: skipped damaged line ${lines.slice(0, 20).join(", ")}. The rest was loaded.`;

const toLine = (entry: JournalEntry): string => `${JSON.stringify(entry)}\n`;

/** A run cannot go on without its journal, so the error says how to give it one. */
function storing<Result>(path: string, write: () => Result): Result {
  try {
    return write();
  } catch (error) {
    const problem = storageProblem(Object.assign(error as object, { path }));
    if (!problem) throw error;
    const advice =
      "What was saved is kept. Make room there, or set BELAY_HOME to a folder that you can write.";
    throw new CLIError("FAILED", `${problem} ${advice}`);
  }
}

/** Takes the right to change a journal, and returns how to give it up. Reading one needs no lock. */
export function lockJournal(path: string): () => void {
  storing(path, () => makeFolder(dirname(path), 0o700));
  const unlock = storing(path, () => tryLock(`${path}.lock`));
  if (unlock) return unlock;
  const holder = describeHolder(`${path}.lock`);
  const message = `Session ${basename(path, ".jsonl")} is in use by ${holder}. Wait for it to end.`;
  throw new CLIError("SESSION_BUSY", message);
}

/** Stores a whole journal in one step, so that nobody sees half of it. False if the name is taken. */
export function createJournal(path: string, entries: JournalEntry[]): boolean {
  if (existsSync(path)) return false;
  const unlock = lockJournal(path);
  try {
    if (existsSync(path)) return false;
    writeFileSync(`${path}.draft`, entries.map(toLine).join(""), { mode: 0o600 });
    renameSync(`${path}.draft`, path);
    return true;
  } finally {
    rmSync(`${path}.draft`, { force: true });
    unlock();
  }
}

/** An append-only file of entries, held by one process at a time. */
export class Journal {
  readonly content: JournalContent;
  #unlock: (() => void) | undefined;
  #descriptor: number | undefined;
  #endsMidLine: boolean;

  constructor(readonly path: string) {
    this.#unlock = lockJournal(path);
    try {
      this.content = readJournal(path);
    } catch (error) {
      this.close();
      throw error;
    }
    this.#endsMidLine = this.content.endsMidLine;
  }

  /** Synchronous, so that an entry is on its way to disk before anything that depends on it happens. */
  append(entry: JournalEntry): void {
    // Once closed, the file may be another process's. Work that ends late is lost, as it is in a kill.
    if (!this.#unlock) return;
    const start = this.#endsMidLine ? "\n" : "";
    storing(this.path, () => {
      this.#descriptor ??= openSync(this.path, "a", 0o600);
      // A full disk can cut a line short, and the next must not be joined to it.
      this.#endsMidLine = true;
      appendFileSync(this.#descriptor, start + toLine(entry));
      this.#endsMidLine = false;
    });
  }

  /** A second call does nothing, since the lock may be another's by then. */
  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
    this.#unlock?.();
    this.#unlock = undefined;
  }
}
