import type { SearchHit, SearchQuery } from "../../workspace/workspace.ts";
import type { ToolContext } from "../agent.ts";
import { shownPath } from "./listing.ts";

const DEFAULT_LIMIT = 250;
const MAX_OUTPUT_BYTES = 30_000;
const WANTS = { content: "lines", files_with_matches: "files", count: "counts" } as const;

interface GrepInput {
  pattern: string;
  path: string;
  glob?: string;
  output_mode?: keyof typeof WANTS;
  "-i"?: boolean;
  "-n"?: boolean;
  "-A"?: number;
  "-B"?: number;
  "-C"?: number;
  head_limit?: number;
}

function toQuery(input: GrepInput): SearchQuery {
  const { pattern, path, glob, output_mode = "files_with_matches" } = input;
  const around = { before: input["-B"] ?? input["-C"], after: input["-A"] ?? input["-C"] };
  return { pattern, path, glob, ignoreCase: input["-i"], want: WANTS[output_mode], ...around };
}

function lineOf(
  name: string,
  { number, text, isContext }: SearchHit,
  query: SearchQuery,
  numbered: boolean,
): string {
  if (query.want === "files") return name;
  if (query.want === "counts") return `${name}:${number}`;
  return [name, ...(numbered ? [number] : []), text].join(isContext ? "-" : ":");
}

export async function grep(input: GrepInput, context: ToolContext): Promise<string> {
  const { workspace, signal } = context;
  if (!(await workspace.stat(input.path))) throw new Error(`${input.path} does not exist.`);
  const query = toQuery(input);
  const limit = input.head_limit || DEFAULT_LIMIT;
  // The gate has judged the path that was asked for, but not what lies below it.
  const readable = new Map([[input.path, true]]);
  const found: { name: string; line: string }[] = [];
  let room = Math.min(MAX_OUTPUT_BYTES, context.maxResultBytes);
  let isCut = false;

  function visit(hit: SearchHit): boolean {
    if (!readable.has(hit.path)) readable.set(hit.path, context.mayRead(hit.path));
    if (!readable.get(hit.path)) return true;
    const name = shownPath(hit.path, workspace);
    const line = lineOf(name, hit, query, input["-n"] ?? true);
    room -= Buffer.byteLength(line) + 1;
    isCut = found.length === limit || room < 0;
    if (!isCut) found.push({ name, line });
    return !isCut;
  }
  await workspace.search(query, visit, signal);

  // Files are searched in parallel, so they arrive in any order.
  const lines = found
    .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name))
    .map(({ line }) => line);
  if (lines.some((line) => line.includes("\ufffd")))
    lines.push("[\ufffd may stand for bytes that are not UTF-8 text. Read the file to see whether it does.]");
  if (isCut)
    lines.push(
      `[Cut after ${found.length} results. For more, narrow the pattern or path, or raise head_limit.]`,
    );
  return lines.join("\n") || "No matches.";
}
