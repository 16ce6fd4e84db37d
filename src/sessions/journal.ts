import { appendFileSync, closeSync, mkdirSync, openSync } from "node:fs";
import { basename, dirname } from "node:path";
import { CLIError } from "../core/errors.ts";
import { readText } from "../core/files.ts";
import { isObject, parseJson } from "../core/json.ts";
import { tryLock } from "../core/lock.ts";
import { checkVersion } from "../core/records.ts";
import { type Entry, isIntact, JOURNAL_VERSION } from "./entry.ts";

export interface JournalContent {
  entries: Entry[];
  /** The numbers of the lines that could not be read. */
  damagedLines: number[];
  endsMidLine: boolean;
}

/** Every intact entry. A missing file is an empty journal. */
export function readJournal(path: string): JournalContent {
  const text = readText(path) ?? "";
  const entries: Entry[] = [];
  const damagedLines: number[] = [];
  // Only LF ends a line: JSON leaves U+2028 and U+2029 unescaped.
  for (const [index, line] of text.split("\n").entries()) {
    const value = parseJson(line);
    if (isObject(value) && value.type === "session") checkVersion(path, value.version, JOURNAL_VERSION);
    if (isObject(value) && isIntact(value)) entries.push(value as Entry);
    else if (line.trim()) damagedLines.push(index + 1);
  }
  return { entries, damagedLines, endsMidLine: text !== "" && !text.endsWith("\n") };
}

/** An append-only file of entries, held by one process at a time. */
export class Journal {
  readonly content: JournalContent;
  readonly #unlock: () => void;
  #descriptor: number | undefined;

  constructor(readonly path: string) {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    const unlock = tryLock(`${path}.lock`);
    if (!unlock) {
      throw new CLIError(
        "SESSION_BUSY",
        `Session ${basename(path, ".jsonl")} is in use by another process. Wait for it to end.`,
      );
    }
    this.#unlock = unlock;
    try {
      this.content = readJournal(path);
    } catch (error) {
      unlock();
      throw error;
    }
  }

  /** Synchronous, so that an entry is on its way to disk before anything that depends on it happens. */
  append(entry: Entry): void {
    const start = this.#descriptor === undefined && this.content.endsMidLine ? "\n" : "";
    this.#descriptor ??= openSync(this.path, "a", 0o600);
    appendFileSync(this.#descriptor, `${start}${JSON.stringify(entry)}\n`);
  }

  close(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
    this.#unlock();
  }
}
