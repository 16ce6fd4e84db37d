import { statSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { BoundedOutput } from "../core/bounded-output.ts";
import type { Context } from "../core/context.ts";
import { CLIError } from "../core/errors.ts";
import { bytesAt, realPath } from "../core/files.ts";
import { encodingOf, looseText } from "../core/formats/encoding.ts";
import { runProcess } from "../core/process/run.ts";
import { importUnbundled } from "../core/unbundled.ts";
import { fileFilter, ignoreFlags } from "./globs.ts";
import {
  type IgnoredFiles,
  type SearchHit,
  type SearchQuery,
  tookTooLong,
  type Visitor,
} from "./workspace.ts";

export const TIMEOUT_MS = 60_000;
const MAX_LINE_BYTES = 500;
const WINDOW_BYTES = 200;
const MAX_FILES_BEHIND_LINKS = 5000;

const COMMON = ["--no-config", "--no-require-git", "--no-messages", "--hidden", "--null"];

/** `PATH\0NUMBER:COLUMN:OFFSET:TEXT` for a match, `PATH\0NUMBER-OFFSET-TEXT` for context, `PATH\0COUNT`. */
const HIT =
  /(?:[^\0\n]*: WARNING: stopped searching binary file.*\n)*([^\0]*)\0(\d+)(?::(\d+):(\d+):|(-)\d+-)?([^\n]*)\n/y;
const FILE = /([^\0]*)\0/y;

export type SearchContext = Pick<Context, "cwd" | "signal">;

/** ripgrep's own advice is about flags that Grep does not have. */
function complaintOf(stderr: string): string {
  const complaint = stderr.replace(/^rg: |\n+Consider enabling.*/gs, "").trim();
  return stderr.includes("--multiline") ? `${complaint}. Set multiline to match across lines.` : complaint;
}

/** Every line asks for it, and Node resolves an import anew each time. */
let ripgrepPackage: Promise<typeof import("@vscode/ripgrep")> | undefined;

export async function ripgrepPath(): Promise<string> {
  ripgrepPackage ??= importUnbundled("@vscode/ripgrep");
  return (await ripgrepPackage).rgPath;
}

/** False in the single file, whose stand-in for the package has no path. */
export const isInstalled = async () => Boolean(await ripgrepPath());

/** Runs ripgrep, and stops it as soon as `visit` has had enough records. */
async function ripgrep(
  args: string[],
  record: RegExp,
  visit: Visitor<RegExpExecArray>,
  { cwd, signal }: SearchContext,
) {
  const rgPath = await ripgrepPath();
  const enough = new AbortController();
  const errors = new BoundedOutput(2000);
  const decoder = new StringDecoder();
  let pending = "";
  function onStdout(chunk: Buffer) {
    const text = pending + decoder.write(chunk);
    const pattern = new RegExp(record);
    let consumed = 0;
    for (let match = pattern.exec(text); match && !enough.signal.aborted; match = pattern.exec(text)) {
      consumed = pattern.lastIndex;
      if (!visit(match)) enough.abort();
    }
    pending = enough.signal.aborted ? "" : text.slice(consumed);
  }
  const options = { cwd, env: {}, timeoutMs: TIMEOUT_MS, onStdout, onStderr: errors.add };
  try {
    const end = await runProcess([rgPath, ...COMMON, ...args], {
      ...options,
      signal: AbortSignal.any([signal, enough.signal]),
    });
    if (end.timedOut) throw tookTooLong();
    if (end.exitCode === 2 && errors.text()) throw new CLIError("FAILED", complaintOf(errors.text()));
  } catch (error) {
    if (signal.aborted || !enough.signal.aborted) throw error;
  }
}

/** ripgrep searches UTF-16 as UTF-8, and counts in the bytes of that. None of them comes from more than two. */
function searchedBytesAt(path: string, position: number, length: number): Buffer {
  if (encodingOf(bytesAt(path, 0, 2)) === "utf-8") return bytesAt(path, position, length);
  const opening = looseText(bytesAt(path, 0, 2 * (1 + position + length)));
  return Buffer.from(opening).subarray(position, position + length);
}

function textAround(path: string, lineOffset: number, column: number): string {
  const start = Math.max(0, column - 1 - WINDOW_BYTES);
  const [text = ""] = searchedBytesAt(path, lineOffset + start, 2 * WINDOW_BYTES)
    .toString()
    .split("\n");
  return `[long line, cut to the text around byte ${column}] ${text.replace(/^\ufffd+|\ufffd+$/g, "")}`;
}

/** Each line of a match that spans several is given the column at which the first one's began. */
function continues(
  [, path, number, column]: RegExpExecArray,
  previous: RegExpExecArray | undefined,
): boolean {
  const [, lastPath, lastNumber, lastColumn] = previous ?? [];
  return path === lastPath && column === lastColumn && Number(number) === Number(lastNumber) + 1;
}

function toHit(
  [, path = "", number, column, offset, dash, text = ""]: RegExpExecArray,
  isContinued: boolean,
): SearchHit {
  // A line too long to print is never held in memory: the part that matters is read from the file.
  const omitted =
    column !== undefined && /^\[Omitted long (matching line|line with \d+ match(es)?)\]\r?$/.test(text);
  const shown = omitted
    ? textAround(path, Number(offset), isContinued ? 1 : Number(column))
    : text.replace(/\r$/, "");
  return {
    path,
    number: Number(number),
    text: shown.replaceAll("\0", "\ufffd"),
    isContext: dash !== undefined,
  };
}

/** ripgrep's `--glob` overrides ignore files. A file type does not, and still spares it most of the reading. */
function typeFlags({ globs: [glob = ""] = [], names }: SearchQuery): string[] {
  const name = /^(?!!)(?:[^\s,]*\/)?([\w.*-]+(?:\{[\w,]+\})?)$/.exec(glob)?.[1];
  const wanted = names ?? (name && !name.includes("**") ? [name] : []);
  return wanted.length ? [...wanted.map((each) => `--type-add=wanted:${each}`), "--type=wanted"] : [];
}

export function search(query: SearchQuery, visit: Visitor<SearchHit>, setting: SearchContext): Promise<void> {
  const { pattern, path, ignoreCase, multiline = false, want, before = 0, after = 0 } = query;
  const lines = ["--line-number", "--column", "--byte-offset", "--no-heading", "--no-context-separator"];
  const format = {
    lines: [
      ...lines,
      `--max-columns=${MAX_LINE_BYTES}`,
      `--before-context=${before}`,
      `--after-context=${after}`,
    ],
    files: ["--count", "--max-count=1"],
    counts: ["--count"],
  }[want];
  // A file that was asked for by name is searched whatever it holds.
  const isFile = statSync(path).isFile();
  const filters = [
    ...(isFile ? ["--text"] : typeFlags(query)),
    ...ignoreFlags(query.ignored),
    ...(multiline ? ["--multiline", "--multiline-dotall"] : []),
    ...(ignoreCase ? ["--ignore-case"] : []),
  ];
  const args = ["--with-filename", "--crlf", ...format, ...filters, `--regexp=${pattern}`, "--", path];
  const isWanted = isFile ? () => true : fileFilter(query);
  let previous: RegExpExecArray | undefined;
  function take(record: RegExpExecArray): boolean {
    const isContinued = multiline && continues(record, previous);
    previous = record;
    return !isWanted(relative(path, record[1] ?? "")) || visit(toHit(record, isContinued));
  }
  return ripgrep(args, HIT, take, setting);
}

/** Says whether a file is reached from `top` through a link to a folder. */
function behindLink(top: string): (path: string) => boolean {
  const realTop = realPath(top);
  const known = new Map<string, boolean>();
  return (path) => {
    const folder = dirname(path);
    const isBehind = known.get(folder) ?? realPath(folder) !== join(realTop, relative(top, folder));
    known.set(folder, isBehind);
    return isBehind;
  };
}

/** Lists links to files, but nothing behind a link to a folder. */
export async function listFiles(
  folder: string,
  visit: Visitor<string>,
  setting: SearchContext,
  ignored?: IgnoredFiles,
): Promise<void> {
  const list = (flags: string[], each: Visitor<string>) =>
    ripgrep(
      ["--files", ...flags, ...ignoreFlags(ignored), "--", folder],
      FILE,
      ([, path = ""]) => each(path),
      setting,
    );
  const isBehindLink = behindLink(folder);
  const listed = new Set<string>();
  let strays = 0;
  await list(["--follow"], (path) => {
    if (isBehindLink(path)) return ++strays < MAX_FILES_BEHIND_LINKS;
    listed.add(path);
    return visit(path);
  });
  // ripgrep follows both kinds of link or neither, and a linked folder may be a whole disk.
  if (strays >= MAX_FILES_BEHIND_LINKS) await list([], (path) => listed.has(path) || visit(path));
}
