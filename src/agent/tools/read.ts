import { newHash } from "../../core/digest.ts";
import { cut, plural } from "../../core/text.ts";
import { checkImageSize, imageTypeOf, toImage } from "../../models/images/image.ts";
import type { AgentWorkspace, FileStat } from "../../workspace/workspace.ts";
import type { ToolContext, ToolOutput } from "../agent.ts";
import { MAX_EDIT_BYTES, noteSeen } from "./freshness.ts";

const DEFAULT_LINES = 2000;
const MAX_LINE_LENGTH = 2000;

/** Collects a range of numbered lines from text that arrives in pieces, in fixed memory. */
class Page {
  readonly lines: string[] = [];
  /** The number of the line being read. */
  number = 1;
  isFull = false;
  #start = "";
  #length = 0;

  constructor(
    readonly first: number,
    readonly limit: number,
    private room: number,
  ) {}

  add(text: string): void {
    for (const [index, piece] of text.split("\n").entries()) {
      if (index > 0) this.#endLine();
      if (this.#length <= MAX_LINE_LENGTH) this.#start += piece.slice(0, MAX_LINE_LENGTH + 1);
      this.#length += piece.length;
    }
  }

  /** Returns the number of lines seen. */
  end(): number {
    if (this.#length > 0) this.#endLine();
    return this.number - 1;
  }

  #endLine(): void {
    if (this.number >= this.first && !this.isFull) this.#keep();
    this.number++;
    this.#start = "";
    this.#length = 0;
  }

  #keep(): void {
    const shown = cut(this.#start.replace(/\r$/, ""), MAX_LINE_LENGTH);
    const missing = this.#length - shown.length;
    const note =
      missing > 1 ? ` [line cut: ${missing} more characters. Use Grep to see the text around a match]` : "";
    const line = `${this.number}\t${shown}${note}`;
    this.room -= Buffer.byteLength(line) + 1;
    if (this.room >= 0 || this.lines.length === 0) this.lines.push(line);
    this.isFull = this.room <= 0 || this.lines.length >= this.limit;
  }
}

export async function statFile(path: string, workspace: AgentWorkspace): Promise<FileStat | undefined> {
  const stat = await workspace.stat(path);
  if (stat?.kind === "directory") throw new Error(`${path} is a directory. Use Glob to list it.`);
  if (stat?.kind === "other") throw new Error(`${path} is not a regular file.`);
  return stat;
}

export async function readWhole(path: string, workspace: AgentWorkspace): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of workspace.read(path)) chunks.push(chunk);
  return Buffer.concat(chunks);
}

async function readImage(path: string, stat: FileStat, { workspace }: ToolContext): Promise<ToolOutput> {
  checkImageSize(path, stat.size);
  return { text: `The image ${path}.`, images: [toImage(path, await readWhole(path, workspace))] };
}

function describePage({ lines, first }: Page, total: number | undefined): string {
  if (total === 0) return "(the file is empty)";
  if (lines.length === 0) return `(the file has only ${plural(total ?? 0, "line")})`;
  const last = first + lines.length - 1;
  const more = `[Lines ${first} to ${last}${total ? ` of ${total}` : ""}. For more, Read with offset ${last + 1}.]`;
  return [...lines, ...(last === total ? [] : [more])].join("\n");
}

export async function readFile(
  path: string,
  range: { offset?: number; limit?: number },
  context: ToolContext,
) {
  const stat = await statFile(path, context.workspace);
  if (!stat) throw new Error(`${path} does not exist.`);
  const page = new Page(range.offset || 1, range.limit || DEFAULT_LINES, context.maxResultBytes);
  const decoder = new TextDecoder();
  const hash = newHash();
  let atStart = true;
  for await (const chunk of context.workspace.read(path)) {
    if (atStart && imageTypeOf(chunk)) return readImage(path, stat, context);
    if (atStart && chunk.includes(0))
      throw new Error(`${path} is binary or UTF-16, not UTF-8 text. Use Bash to inspect it.`);
    atStart = false;
    page.add(decoder.decode(chunk, { stream: true }));
    hash.update(chunk);
    if (page.isFull && stat.size > MAX_EDIT_BYTES) return describePage(page, undefined);
  }
  page.add(decoder.decode());
  const total = page.end();
  noteSeen(path, hash.digest("hex"), stat, context);
  return describePage(page, total);
}
