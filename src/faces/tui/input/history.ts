import { appendJsonLine, readJsonLines, trimJsonLines } from "../../../core/formats/json-lines.ts";

const HISTORY_VERSION = 1;
const MAX_ENTRIES = 1000;

/** A longer prompt is mostly a paste, which its session has. */
const MAX_STORED_LENGTH = 20_000;

const recordOf = (text: string) => ({ version: HISTORY_VERSION, text });

/** What has been typed in a project, oldest first. Several interfaces may add to it at once. */
export class PromptHistory {
  readonly entries: string[];

  constructor(readonly path: string) {
    const texts = readJsonLines(path).flatMap(({ text }) => (typeof text === "string" ? [text] : []));
    this.entries = texts.slice(-MAX_ENTRIES);
    if (texts.length > 2 * MAX_ENTRIES) trimJsonLines(path, MAX_ENTRIES);
  }

  add(text: string): void {
    if (text === this.entries.at(-1)) return;
    this.entries.push(text);
    if (text.length > MAX_STORED_LENGTH) return;
    appendJsonLine(this.path, recordOf(text));
  }

  /** The newest entry before `before` that holds the query, or -1. */
  search(query: string, before: number): number {
    const wanted = query.toLowerCase();
    return this.entries.findLastIndex(
      (entry, index) => index < before && entry.toLowerCase().includes(wanted),
    );
  }
}
