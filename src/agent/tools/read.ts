import { digest, newHash } from "../../core/digest.ts";
import { encodingName, encodingOf, looseText, type TextEncoding } from "../../core/formats/encoding.ts";
import { MIB } from "../../core/limits.ts";
import { plural } from "../../core/text.ts";
import { checkImageSize, imageTypeOf, toImage } from "../../models/images/image.ts";
import type { AgentWorkspace, FileStat } from "../../workspace/workspace.ts";
import type { ToolContext, ToolOutput } from "../agent.ts";
import { MAX_EDIT_BYTES, noteSeen } from "./freshness.ts";
import { hasNotebookName, notebookIn } from "./notebook/format.ts";
import { showNotebook } from "./notebook/view.ts";
import { chunksOf, readEnds } from "./views/ends.ts";
import { Page, type ReadRange } from "./views/page.ts";
import { checkPdfSize, isPdf, showPdf } from "./views/pdf.ts";

const DEFAULT_LINES = 2000;

/** A larger file is shown by its two ends, unless a part of it is asked for. */
const MAX_PAGED_BYTES = 8 * MIB;

/** The same for a log, whose end matters most. */
const MAX_PAGED_LOG_BYTES = MIB / 4;
const LOG_NAME = /[./_](log|out)(\.\d+)?$/i;

const MAX_NOTEBOOK_BYTES = 128 * MIB;

/** How much of a file is looked at to tell what it is. */
const START_BYTES = 65_536;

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

async function readLines(
  path: string,
  stat: FileStat,
  start: Buffer,
  range: ReadRange,
  context: ToolContext,
) {
  const page = new Page(range.offset || 1, range.limit || DEFAULT_LINES, context.maxResultBytes);
  const text = new StreamedText(encodingOf(start));
  const isTracked = stat.size <= MAX_EDIT_BYTES;
  const hash = newHash();
  let hasSkipped = false;
  for await (const chunk of chunksOf(path, context)) {
    if (!isTracked && text.encoding === "utf-8" && page.skip(chunk)) {
      hasSkipped = true;
      continue;
    }
    // What was skipped may have ended within a character.
    page.add(text.decode(hasSkipped ? chunk.subarray(chunk.indexOf("\n")) : chunk));
    hasSkipped = false;
    if (isTracked) hash.update(chunk);
    else if (page.isFull) return withEncodingNote(describePage(page, undefined), text);
  }
  page.add(text.decode());
  const total = page.end();
  const shown = { callId: context.caller.call.id, spans: page.spans };
  if (isTracked) noteSeen(path, stat, { hash: hash.digest("hex"), shown }, context);
  return withEncodingNote(describePage(page, total), text);
}

/** Undefined if the file is not a valid notebook. No line of it counts as seen, since its JSON is not shown. */
async function readNotebook(path: string, stat: FileStat, range: ReadRange, context: ToolContext) {
  if (stat.size > MAX_NOTEBOOK_BYTES) return undefined;
  const bytes = await readWhole(path, context.workspace);
  const notebook = notebookIn(path, bytes);
  if (!notebook) return undefined;
  if (stat.size <= MAX_EDIT_BYTES) noteSeen(path, stat, { hash: digest(bytes) }, context);
  return showNotebook(notebook, range, context.maxResultBytes);
}

async function readText(path: string, stat: FileStat, start: Buffer, range: ReadRange, context: ToolContext) {
  if (looseText(start).includes("\0")) {
    throw new Error(
      `${path} is binary, or in an encoding such as UTF-16 without a byte-order mark. Use Bash to inspect it.`,
    );
  }
  const maxPagedBytes = LOG_NAME.test(path) ? MAX_PAGED_LOG_BYTES : MAX_PAGED_BYTES;
  if (stat.size <= maxPagedBytes || range.offset || range.limit)
    return readLines(path, stat, start, range, context);
  const text = new StreamedText(encodingOf(start));
  return withEncodingNote(
    await readEnds(path, stat, { text: text.decode(start), encoding: text.encoding }, context),
    text,
  );
}

async function firstChunk(path: string, workspace: AgentWorkspace): Promise<Buffer> {
  for await (const chunk of workspace.read(path)) return chunk.subarray(0, START_BYTES);
  return Buffer.alloc(0);
}

export async function readFile(
  path: string,
  range: ReadRange,
  context: ToolContext,
): Promise<ToolOutput | string> {
  const { workspace } = context;
  const stat = await statFile(path, workspace);
  if (!stat) throw new Error(`${path} does not exist.`);
  const start = await firstChunk(path, workspace);
  if (imageTypeOf(start)) return readImage(path, stat, context);
  if (isPdf(path, start)) {
    checkPdfSize(path, stat.size);
    return showPdf(path, await readWhole(path, workspace), range, context);
  }
  if (!hasNotebookName(path)) return readText(path, stat, start, range, context);
  const asText = `[This is not a valid notebook of format 4 and at most ${MAX_NOTEBOOK_BYTES / MIB} MiB, so it is shown as text.]`;
  return (
    (await readNotebook(path, stat, range, context)) ??
    `${await readText(path, stat, start, range, context)}\n${asText}`
  );
}
