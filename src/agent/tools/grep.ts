import { relative } from "node:path";
import type { SearchHit, SearchQuery } from "../../workspace/workspace.ts";
import type { ToolContext } from "../agent.ts";
import { namesOfType } from "./file-types.ts";
import { ignoredNotes } from "./ignored.ts";
import { endsWithin, SEARCH_MS, STOPPED_NOTE, shownPath } from "./listing.ts";
import { missingPath } from "./twins.ts";

const DEFAULT_LIMIT = 250;
const MAX_OUTPUT_BYTES = 30_000;
const WANTS = { content: "lines", files_with_matches: "files", count: "counts" } as const;

const NOT_TEXT_NOTE =
  "[\ufffd may stand for bytes that are not UTF-8 text. Read the file to see whether it does.]";

/** A class, an escape or a line break of a regular expression. */
const PATTERN_PIECE = /\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\.|\n/g;

interface GrepInput {
  pattern: string;
  path: string;
  glob?: string;
  include?: string;
  type?: string;
  multiline?: boolean;
  no_ignore?: boolean;
  output_mode?: keyof typeof WANTS;
  "-i"?: boolean;
  "-n"?: boolean;
  "-A"?: number;
  "-B"?: number;
  "-C"?: number;
  head_limit?: number;
}

/** A line break in the pattern fits CRLF too, since Read shows no difference. */
function patternOf({ pattern, multiline }: GrepInput): string {
  return pattern.replace(PATTERN_PIECE, (piece) => {
    if (piece !== "\n" && piece !== String.raw`\n`) return piece;
    if (!multiline) throw new Error("The pattern holds a line break. Set multiline to match across lines.");
    return String.raw`(?:\r?\n)`;
  });
}

function toQuery(input: GrepInput): SearchQuery {
  const { path, glob, include, type, multiline } = input;
  const [before, after] = [input["-B"] ?? input["-C"], input["-A"] ?? input["-C"]];
  // Whoever asks for the lines around a match wants to see lines.
  const mode = input.output_mode ?? (before || after ? "content" : "files_with_matches");
  return {
    pattern: patternOf(input),
    path,
    globs: [glob, include].flatMap((each) => each || []),
    names: type ? namesOfType(type) : undefined,
    ignoreCase: input["-i"],
    multiline,
    ignored: input.no_ignore ? { except: [] } : undefined,
    want: WANTS[mode],
    before,
    after,
  };
}

/** The hits of one search, by file, as far as they fit in a result. */
class Findings {
  /** Says why no more was taken. */
  cutNote: string | undefined;
  readonly #files = new Map<string, { name: string; lines: string[] }>();
  readonly #limit: number;
  #count = 0;
  #room: number;

  constructor(
    private readonly input: GrepInput,
    private readonly want: SearchQuery["want"],
    private readonly context: ToolContext,
  ) {
    this.#limit = input.head_limit === 0 ? Number.POSITIVE_INFINITY : (input.head_limit ?? DEFAULT_LIMIT);
    this.#room = Math.min(MAX_OUTPUT_BYTES, context.maxResultBytes);
  }

  get paths(): Set<string> {
    return new Set(this.#files.keys());
  }

  /** False once there is no room for more. */
  add(hit: SearchHit): boolean {
    const file = this.#files.get(hit.path) ?? {
      name: shownPath(hit.path, this.context.workspace),
      lines: [],
    };
    const line = this.#lineOf(hit, file.name);
    const heading = this.want === "lines" && file.lines.length === 0 ? `\n${file.name}\n` : "";
    this.#room -= Buffer.byteLength(heading + line) + 1;
    if (this.#room < 0 || this.#count === this.#limit) {
      const otherWay = this.#room < 0 ? "" : ", or raise head_limit";
      this.cutNote = `[Cut after ${this.#count} results. For more, narrow the pattern or path${otherWay}.]`;
      return false;
    }
    this.#count++;
    file.lines.push(line);
    this.#files.set(hit.path, file);
    return true;
  }

  text(): string {
    // Files are searched in parallel, so they arrive in any order.
    const files = [...this.#files.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    if (this.want !== "lines") return files.flatMap(({ lines }) => lines).join("\n");
    return files.map(({ name, lines }) => [name, ...lines].join("\n")).join("\n\n");
  }

  #lineOf({ number, text, isContext }: SearchHit, name: string): string {
    if (this.want === "files") return name;
    if (this.want === "counts") return `${name}:${number}`;
    return `${this.input["-n"] === false ? "" : number}${isContext ? "-" : ":"}${text}`;
  }
}

/** ripgrep's own globs start at the working folder, so a model may repeat `path` in one. */
function globHint({ path, globs = [] }: SearchQuery, cwd: string): string {
  const folder = `${relative(cwd, path)}/`;
  const repeatsPath = folder !== "/" && globs.some((glob) => glob.replace(/^\.\//, "").startsWith(folder));
  return repeatsPath ? ` A glob starts inside path, so leave ${folder} out of it.` : "";
}

export async function grep(input: GrepInput, context: ToolContext): Promise<string> {
  const { workspace, signal } = context;
  const stat = await workspace.stat(input.path);
  if (!stat) throw await missingPath(input.path, context);
  // A pipe or a device may never end.
  if (stat.kind === "other") throw new Error(`${input.path} is not a regular file or a folder.`);
  const query = toQuery(input);
  const findings = new Findings(input, query.want, context);
  // The gate has judged the path that was asked for, but not what lies below it.
  const readable = new Map([[input.path, true]]);
  function visit(hit: SearchHit): boolean {
    if (!readable.has(hit.path)) readable.set(hit.path, context.mayRead(hit.path));
    return !readable.get(hit.path) || findings.add(hit);
  }
  const hasEnded = await endsWithin(SEARCH_MS, signal, (own) => workspace.search(query, visit, own));

  async function closingNotes(): Promise<string[]> {
    if (findings.cutNote) return [findings.cutNote];
    if (!hasEnded) return [STOPPED_NOTE];
    if (query.ignored || stat?.kind === "file") return [];
    return ignoredNotes(
      findings.paths,
      (ignored, each, own) =>
        workspace.search({ ...query, ignored, want: "files" }, ({ path }) => each(path), own),
      context,
    );
  }
  const text = findings.text() || `No matches.${globHint(query, workspace.cwd)}`;
  return [text, ...(text.includes("\ufffd") ? [NOT_TEXT_NOTE] : []), ...(await closingNotes())].join("\n");
}
