import { relative } from "node:path";
import { RE2JS } from "re2js";
import { messageOf } from "../core/errors.ts";
import { encodingOf, looseText } from "../core/formats/encoding.ts";
import { fileFilter } from "./globs.ts";
import type { SearchHit, SearchQuery, Visitor } from "./workspace.ts";

const MAX_LINE_LENGTH = 500;
const WINDOW_LENGTH = 200;

/** What lies at a query's path. */
export interface Searched {
  isFile: boolean;
  filesBelow(): Promise<string[]> | AsyncIterable<string>;
  read(path: string): Promise<Uint8Array>;
}

/** As with ripgrep, matching takes linear time, so no pattern can hold up the process. */
function compile({ pattern, ignoreCase }: SearchQuery): RE2JS {
  try {
    return RE2JS.compile(pattern, ignoreCase ? RE2JS.CASE_INSENSITIVE : 0);
  } catch (error) {
    throw new Error(`The pattern is not a regular expression: ${messageOf(error)}`);
  }
}

function shown(line: string, column: number): string {
  if (line.length <= MAX_LINE_LENGTH) return line;
  const start = Math.max(0, column - WINDOW_LENGTH);
  return `[long line, cut to the text around character ${column + 1}] ${line.slice(start, start + 2 * WINDOW_LENGTH)}`;
}

function hitsIn(path: string, text: string, regex: RE2JS, { want, before = 0, after = 0 }: SearchQuery) {
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const columns = new Map<number, number>();
  for (const [index, line] of lines.entries()) {
    const matcher = regex.matcher(line);
    if (matcher.find()) columns.set(index, matcher.start());
  }
  if (want !== "lines") return columns.size ? [{ path, number: columns.size }] : [];
  const hits: SearchHit[] = [];
  let next = 0;
  for (const match of columns.keys()) {
    const last = Math.min(match + after, lines.length - 1);
    for (next = Math.max(next, match - before); next <= last; next++) {
      const column = columns.get(next);
      const isContext = column === undefined;
      hits.push({ path, number: next + 1, text: shown(lines[next] ?? "", column ?? 0), isContext });
    }
  }
  return hits;
}

/** Most patterns are plain words, and then most files need no line matched. */
const cannotMatch = (text: string, { pattern, ignoreCase }: SearchQuery) =>
  !ignoreCase && /^[\w ]+$/.test(pattern) && !text.includes(pattern);

/** Grep in JavaScript, for where ripgrep cannot run. */
export async function searchText(
  { isFile, filesBelow, read }: Searched,
  query: SearchQuery,
  visit: Visitor<SearchHit>,
  signal: AbortSignal,
): Promise<void> {
  const regex = compile(query);
  const isWanted = query.glob && !isFile ? fileFilter(query.glob) : () => true;
  for await (const path of isFile ? [query.path] : await filesBelow()) {
    signal.throwIfAborted();
    if (!isWanted(relative(query.path, path))) continue;
    // One file that is too large, or has just gone, should not end a search of many.
    const bytes = await read(path).catch((error) => (isFile ? Promise.reject(error) : undefined));
    const isBinary = bytes?.includes(0) && encodingOf(bytes) === "utf-8";
    if (!bytes?.length || (!isFile && isBinary)) continue;
    const text = looseText(bytes);
    if (cannotMatch(text, query)) continue;
    if (!hitsIn(path, text, regex, query).every((hit) => visit(hit))) return;
  }
}
