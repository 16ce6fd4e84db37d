// Shows a large text file, such as a log, by its size, its first lines and its last.

import { setImmediate as nextTurn } from "node:timers/promises";
import { newHash } from "../../../core/digest.ts";
import type { TextEncoding } from "../../../core/formats/encoding.ts";
import { MIB } from "../../../core/limits.ts";
import { plural } from "../../../core/text.ts";
import type { FileStat } from "../../../workspace/workspace.ts";
import type { ToolContext } from "../../agent.ts";
import { MAX_EDIT_BYTES, noteSeen } from "../freshness.ts";
import { countLineEnds, LINE_FEED, MAX_LINE_LENGTH, Page } from "./page.ts";

const FIRST_LINES = 30;
const LAST_LINES = 120;
const MAX_END_BYTES = 24_000;

/** Counting the lines of a larger file would take seconds. */
const MAX_COUNTED_BYTES = 256 * MIB;

const CHUNKS_PER_TURN = 256;

/** A file's pieces, with pauses in which an interruption can arrive. */
export async function* chunksOf(path: string, { workspace, signal }: ToolContext): AsyncGenerator<Buffer> {
  let count = 0;
  for await (const chunk of workspace.read(path)) {
    if (++count % CHUNKS_PER_TURN === 0) await nextTurn(undefined, { signal });
    yield chunk;
  }
}

/** Goes through the first `size` bytes, since a log may be growing. */
async function survey(path: string, size: number, context: ToolContext) {
  const hash = size <= MAX_EDIT_BYTES ? newHash() : undefined;
  let lineEnds = 0;
  let left = size;
  let isOpen = false;
  for await (const whole of chunksOf(path, context)) {
    const chunk = whole.subarray(0, left);
    hash?.update(chunk);
    lineEnds += countLineEnds(chunk);
    isOpen = chunk.at(-1) !== LINE_FEED;
    left -= chunk.length;
    if (left === 0) break;
  }
  return { lines: lineEnds + Number(isOpen), hash: hash?.digest("hex") };
}

async function textBetween(
  path: string,
  start: number,
  end: number,
  encoding: TextEncoding,
  context: ToolContext,
) {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of context.workspace.read(path, start)) {
    chunks.push(chunk);
    length += chunk.length;
    if (length >= end - start) break;
  }
  return new TextDecoder(encoding).decode(Buffer.concat(chunks).subarray(0, end - start));
}

/** The last lines of `end`, which starts within a line. They are numbered if the file's lines have been counted. */
function lastLines(end: string, total: number | undefined, size: number): string {
  const [partial = "", ...whole] = end.replace(/\r?\n$/, "").split(/\r?\n/);
  if (whole.length === 0) {
    const shown = partial.slice(-MAX_LINE_LENGTH).toWellFormed();
    return `[The end of its last line:]\n[… ${size - Buffer.byteLength(shown)} bytes omitted …]\n${shown}`;
  }
  const lines = whole.slice(-LAST_LINES);
  const numbered = lines.map((line, index) =>
    total ? `${total - lines.length + index + 1}\t${line}` : line,
  );
  return [`[Its last ${plural(lines.length, "line")}:]`, ...numbered].join("\n");
}

/** `start` is the text that the file begins with. */
export async function readEnds(
  path: string,
  stat: FileStat,
  start: { text: string; encoding: TextEncoding },
  context: ToolContext,
): Promise<string> {
  const { size } = stat;
  const room = Math.min(MAX_END_BYTES, Math.floor(context.maxResultBytes / 3));
  const head = new Page(1, FIRST_LINES, room / 2);
  head.add(start.text);
  const opening = head.lines.length
    ? head.lines
    : [`1\t${start.text.slice(0, MAX_LINE_LENGTH).toWellFormed()} [line cut: it goes on]`];

  const { lines, hash } = size <= MAX_COUNTED_BYTES ? await survey(path, size, context) : {};
  const total = start.encoding === "utf-8" ? lines : undefined;
  if (hash)
    noteSeen(path, stat, { hash, shown: { callId: context.caller.call.id, spans: head.spans } }, context);
  // In UTF-16, characters start at even offsets.
  const end = await textBetween(path, 2 * Math.ceil((size - room) / 2), size, start.encoding, context);
  const measure = `${(size / MIB).toFixed(1)} MiB${total ? ` in ${plural(total, "line")}` : ""}`;
  return [
    `[This file has ${measure}, so only its ends are shown. Find lines with Grep, and Read around them with offset and limit.]`,
    ...opening,
    lastLines(end, total, size),
  ].join("\n");
}
