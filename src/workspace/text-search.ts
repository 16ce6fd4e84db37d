import { relative } from "node:path";
import { setImmediate as giveWay } from "node:timers/promises";
import { createContext, runInContext } from "node:vm";
import { RE2JS } from "re2js";
import { errorCode, messageOf } from "../core/errors.ts";
import { encodingOf, looseText } from "../core/formats/encoding.ts";
import { fileFilter } from "./globs.ts";
import { type SearchHit, type SearchQuery, tookTooLong, type Visitor } from "./workspace.ts";

const MAX_LINE_LENGTH = 500;
const WINDOW_LENGTH = 200;
const MAX_MS_PER_FILE = 10_000;

/** What lies at a query's path. */
export interface Searched {
  isFile: boolean;
  filesBelow(): Promise<string[]> | AsyncIterable<string>;
  read(path: string): Promise<Uint8Array>;
}

/** As with ripgrep, matching takes time in proportion to the text, whatever the pattern. */
function compile({ pattern, ignoreCase, multiline }: SearchQuery): RE2JS {
  const flags = (ignoreCase ? RE2JS.CASE_INSENSITIVE : 0) | (multiline ? RE2JS.MULTILINE | RE2JS.DOTALL : 0);
  try {
    return RE2JS.compile(pattern, flags);
  } catch (error) {
    throw new Error(`The pattern is not a regular expression: ${messageOf(error)}`);
  }
}

function shown(line: string, column: number): string {
  if (line.length <= MAX_LINE_LENGTH) return line;
  const start = Math.max(0, column - WINDOW_LENGTH);
  return `[long line, cut to the text around character ${column + 1}] ${line.slice(start, start + 2 * WINDOW_LENGTH)}`;
}

/** Where the first match starts in each line that has one, by the line's index. */
interface Matches {
  columns: Map<number, number>;
  count: number;
}

function matchesInLines(lines: string[], regex: RE2JS, most: number): Matches {
  const columns = new Map<number, number>();
  for (const [index, line] of lines.entries()) {
    const matcher = regex.matcher(line);
    if (matcher.find()) columns.set(index, matcher.start());
    if (columns.size === most) break;
  }
  return { columns, count: columns.size };
}

function matchesAcross(lines: string[], ending: string, regex: RE2JS, most: number): Matches {
  const matcher = regex.matcher(lines.join("\n") + ending);
  const columns = new Map<number, number>();
  let [count, index, lineStart] = [0, 0, 0];
  function moveTo(offset: number, onLine?: () => void): void {
    while (index < lines.length && offset > lineStart + (lines[index]?.length ?? 0)) {
      lineStart += (lines[index++]?.length ?? 0) + 1;
      onLine?.();
    }
  }
  while (count < most && matcher.find()) {
    moveTo(matcher.start());
    if (index === lines.length) break;
    count++;
    if (!columns.has(index)) columns.set(index, matcher.start() - lineStart);
    moveTo(matcher.end() - 1, () => columns.set(index, 0));
  }
  return { columns, count };
}

function hitsIn(path: string, text: string, regex: RE2JS, query: SearchQuery): SearchHit[] {
  const { want, multiline, before = 0, after = 0 } = query;
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  const most = want === "files" ? 1 : Number.POSITIVE_INFINITY;
  const { columns, count } = multiline
    ? matchesAcross(lines, text.endsWith("\n") ? "\n" : "", regex, most)
    : matchesInLines(lines, regex, most);
  if (want !== "lines") return count ? [{ path, number: count }] : [];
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

/** No timer fires while a file is being matched, and a long pattern in a large one could take minutes. */
function interruptible(): (match: () => SearchHit[]) => SearchHit[] {
  const scope = createContext();
  return (match) => {
    try {
      return runInContext("match()", Object.assign(scope, { match }), { timeout: MAX_MS_PER_FILE });
    } catch (error) {
      throw errorCode(error) === "ERR_SCRIPT_EXECUTION_TIMEOUT" ? tookTooLong() : error;
    }
  };
}

/** Grep in JavaScript, for where ripgrep cannot run. */
export async function searchText(
  { isFile, filesBelow, read }: Searched,
  query: SearchQuery,
  visit: Visitor<SearchHit>,
  signal: AbortSignal,
): Promise<void> {
  const regex = compile(query);
  const isWanted = isFile ? () => true : fileFilter(query);
  const inTime = interruptible();
  for await (const path of isFile ? [query.path] : await filesBelow()) {
    signal.throwIfAborted();
    if (!isWanted(relative(query.path, path))) continue;
    // One file that is too large, or has just gone, should not end a search of many.
    const bytes = await read(path).catch((error) => (isFile ? Promise.reject(error) : undefined));
    const isBinary = bytes?.includes(0) && encodingOf(bytes) === "utf-8";
    if (!bytes?.length || (!isFile && isBinary)) continue;
    const text = looseText(bytes);
    if (cannotMatch(text, query)) continue;
    if (!inTime(() => hitsIn(path, text, regex, query)).every((hit) => visit(hit))) return;
    // Files in memory are read without a pause, in which a timer or a signal could be heard.
    await giveWay();
  }
}
