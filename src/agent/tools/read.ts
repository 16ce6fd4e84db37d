import { newHash } from "../../core/digest.ts";
import { encodingName, encodingOf, type TextEncoding } from "../../core/formats/encoding.ts";
import { cut, plural } from "../../core/text.ts";
import { checkImageSize, imageTypeOf, toImage } from "../../models/images/image.ts";
import type { LineSpan } from "../../sessions/entry.ts";
import type { AgentWorkspace, FileStat } from "../../workspace/workspace.ts";
import type { ToolContext, ToolOutput } from "../agent.ts";
import { MAX_EDIT_BYTES, noteSeen } from "./freshness.ts";

const DEFAULT_LINES = 2000;
export const MAX_LINE_LENGTH = 2000;

/** Collects a range of numbered lines from text that arrives in pieces, in fixed memory. */
class Page {
  readonly lines: string[] = [];
  /** The lines that are given uncut. */
  readonly spans: LineSpan[] = [];
  /** The number of the line being read. */
  number = 1;
  isFull = false;
  #start = "";
  #length = 0;
  /** A line that is asked for alone may fill the page. */
  readonly #widest: number;

  constructor(
    readonly first: number,
    readonly limit: number,
    private room: number,
  ) {
    this.#widest = limit === 1 ? Math.max(room, MAX_LINE_LENGTH) : MAX_LINE_LENGTH;
  }

  add(text: string): void {
    for (const [index, piece] of text.split("\n").entries()) {
      if (index > 0) this.#endLine();
      if (this.#length <= this.#widest) this.#start += piece.slice(0, this.#widest + 1);
      this.#length += piece.length;
    }
  }

  /** Returns the number of lines seen. */
  end(): number {
    if (this.#length > 0) this.#endLine();
    const total = this.number - 1;
    const span = this.spans.at(-1);
    if (span?.last === total) span.last = undefined;
    return total;
  }

  #endLine(): void {
    if (this.number >= this.first && !this.isFull) this.#keep();
    this.number++;
    this.#start = "";
    this.#length = 0;
  }

  #keep(): void {
    const isHeldWhole = this.#start.length === this.#length;
    const text = isHeldWhole ? this.#start.replace(/\r$/, "") : this.#start;
    const fits = text.length <= this.#widest && Buffer.byteLength(text) < this.room;
    const shown = isHeldWhole && fits ? text : cut(text, MAX_LINE_LENGTH);
    const missing = (isHeldWhole ? text.length : this.#length) - shown.length;
    const advice = this.limit === 1 ? "Use" : "Read it alone with limit 1, or use";
    const note = ` [line cut: ${plural(missing, "more character")}. ${advice} Grep to see the text around a match]`;
    const line = `${this.number}\t${shown}${missing ? note : ""}`;
    this.room -= Buffer.byteLength(line) + 1;
    const isKept = this.room >= 0 || this.lines.length === 0;
    if (isKept) this.lines.push(line);
    if (isKept && fits && !missing) this.#countAsShown();
    this.isFull = this.room <= 0 || this.lines.length >= this.limit;
  }

  #countAsShown(): void {
    const span = this.spans.at(-1);
    if (span?.last === this.number - 1) span.last = this.number;
    else this.spans.push({ first: this.number, last: this.number });
  }
}

/** Decodes a file that arrives in pieces, and notes whether all of it was valid text. */
class StreamedText {
  isExact = true;
  readonly #loose: InstanceType<typeof TextDecoder>;
  readonly #strict: InstanceType<typeof TextDecoder>;

  constructor(readonly encoding: TextEncoding) {
    this.#loose = new TextDecoder(encoding);
    this.#strict = new TextDecoder(encoding, { fatal: true });
  }

  /** Without a chunk, the file has ended. */
  decode(chunk?: Buffer): string {
    const options = { stream: chunk !== undefined };
    try {
      this.isExact &&= !this.#strict.decode(chunk, options).includes("\0");
    } catch {
      this.isExact = false;
    }
    return this.#loose.decode(chunk, options);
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

function withEncodingNote(shown: string, { isExact, encoding }: StreamedText): string {
  if (isExact) return shown;
  const fault = `This file is not ${encodingName(encoding)} text: it is damaged, or in another encoding.`;
  const limits = "Write will not replace it, and Edit changes at most its ASCII.";
  return `${shown}\n[${fault} \ufffd stands for bytes that could not be read, and the characters beside it may be wrong. ${limits}]`;
}

export async function readFile(
  path: string,
  range: { offset?: number; limit?: number },
  context: ToolContext,
) {
  const stat = await statFile(path, context.workspace);
  if (!stat) throw new Error(`${path} does not exist.`);
  const page = new Page(range.offset || 1, range.limit || DEFAULT_LINES, context.maxResultBytes);
  const hash = newHash();
  let text: StreamedText | undefined;
  for await (const chunk of context.workspace.read(path)) {
    const atStart = !text;
    if (atStart && imageTypeOf(chunk)) return readImage(path, stat, context);
    text ??= new StreamedText(encodingOf(chunk));
    const piece = text.decode(chunk);
    if (atStart && piece.includes("\0"))
      throw new Error(
        `${path} is binary, or in an encoding such as UTF-16 without a byte-order mark. Use Bash to inspect it.`,
      );
    page.add(piece);
    hash.update(chunk);
    if (page.isFull && stat.size > MAX_EDIT_BYTES)
      return withEncodingNote(describePage(page, undefined), text);
  }
  text ??= new StreamedText("utf-8");
  page.add(text.decode());
  const total = page.end();
  const shown = { callId: context.caller.call.id, spans: page.spans };
  noteSeen(path, stat, { hash: hash.digest("hex"), shown }, context);
  return withEncodingNote(describePage(page, total), text);
}
