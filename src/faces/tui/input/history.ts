import { appendFileSync } from "node:fs";
import { dirname } from "node:path";
import { makeFolder, readText } from "../../../core/files.ts";
import { isObject, parseJson } from "../../../core/json.ts";
import { checkVersion } from "../../../core/records.ts";
import { writeWhole } from "../../../core/write-file.ts";

const HISTORY_VERSION = 1;
const MAX_ENTRIES = 1000;

/** A longer prompt is mostly a paste, which its session has. */
const MAX_STORED_LENGTH = 20_000;

const lineOf = (text: string) => `${JSON.stringify({ version: HISTORY_VERSION, text })}\n`;

/** What has been typed in a project, oldest first. Several interfaces may add to it at once. */
export class History {
  readonly entries: string[];

  constructor(readonly path: string) {
    const records = (readText(path) ?? "").split("\n").map(parseJson).filter(isObject);
    for (const { version = HISTORY_VERSION } of records) checkVersion(path, version, HISTORY_VERSION);
    const texts = records.flatMap(({ text }) => (typeof text === "string" ? [text] : []));
    this.entries = texts.slice(-MAX_ENTRIES);
    if (texts.length > 2 * MAX_ENTRIES) writeWhole(path, this.entries.map(lineOf).join(""));
  }

  add(text: string): void {
    if (text === this.entries.at(-1)) return;
    this.entries.push(text);
    if (text.length > MAX_STORED_LENGTH) return;
    makeFolder(dirname(this.path), 0o700);
    appendFileSync(this.path, lineOf(text), { mode: 0o600 });
  }

  /** The newest entry before `before` that holds the query, or -1. */
  search(query: string, before: number): number {
    const wanted = query.toLowerCase();
    return this.entries.findLastIndex(
      (entry, index) => index < before && entry.toLowerCase().includes(wanted),
    );
  }
}
