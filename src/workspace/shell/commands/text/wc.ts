import stringWidth from "string-width";
import type { Pieces } from "../../../../program/doors.ts";
import { FileError } from "../../../resources/resource.ts";
import { asBuffer, toText } from "../../bytes.ts";
import { type Call, isStandardInput, isStream } from "../../call.ts";
import { inWholeLines } from "../../input.ts";
import { defineCommand, inputNames } from "../define.ts";

const OPTIONS = "l|lines w|words m|chars c|bytes L|max-line-length files0-from=";
const COUNTS = ["l", "w", "m", "c", "L"] as const;

/** The width of each column when an input has no size to go by. */
const STREAM_WIDTH = 7;

type Counts = Record<(typeof COUNTS)[number], number>;

const noCounts = (): Counts => ({ l: 0, w: 0, m: 0, c: 0, L: 0 });

function widthOf(line: string): number {
  const [first = "", ...rest] = line.split("\t");
  return rest.reduce((width, part) => width + 8 - (width % 8) + stringWidth(part), stringWidth(first));
}

async function count(pieces: Pieces, wanted: readonly string[], name: string, call: Call): Promise<Counts> {
  const counts = noCounts();
  const looksAtBytes = wanted.includes("w") || wanted.includes("m");
  let isInWord = false;
  for await (const piece of wanted.includes("L") ? inWholeLines(pieces, "\n", name) : pieces) {
    const bytes = asBuffer(piece);
    counts.c += bytes.length;
    for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) counts.l++;
    if (wanted.includes("L"))
      for (const line of toText(bytes).split(/[\n\r]/)) counts.L = Math.max(counts.L, widthOf(line));
    for (let at = 0; looksAtBytes && at < bytes.length; at++) {
      const byte = bytes[at] ?? 0;
      if ((byte & 0xc0) !== 0x80) counts.m++;
      if (byte === 32 || (byte >= 9 && byte <= 13)) isInWord = false;
      else if (!isInWord && byte > 32) [isInWord, counts.w] = [true, counts.w + 1];
    }
  }
  return call.isBytewise ? { ...counts, m: counts.c } : counts;
}

export const wc = defineCommand({ options: OPTIONS, operands: "[FILE]..." }, async (call, options) => {
  const list = options.get("files0-from");
  const names = list === undefined ? inputNames(options) : await call.readLines(list, "\0");
  const chosen = COUNTS.filter((key) => options.has(key));
  const wanted: (keyof Counts)[] = chosen.length ? chosen : ["l", "w", "c"];
  const rows: [Counts, string][] = [];
  let hasStream = false;
  /** Each is reported in its place among the rows, which wait for the width of the total. */
  const failures: { place: number; name: string; thrown: unknown }[] = [];
  async function measure(name: string): Promise<void> {
    const info = isStream(name) ? undefined : await call.describe(name);
    const counts = noCounts();
    hasStream ||= isStandardInput(name) ? !call.input.isFile : info?.kind !== "file";
    if (info?.kind === "directory") rows.push([counts, name]);
    const pieces = await call.open(name);
    const isSized = wanted.join() === "c" && info?.size !== undefined;
    rows.push([isSized ? { ...counts, c: info.size ?? 0 } : await count(pieces, wanted, name, call), name]);
  }
  for (const name of names) {
    const place = rows.length;
    await measure(name).catch((thrown) => {
      if (!(thrown instanceof FileError)) throw thrown;
      failures.push({ place, name, thrown });
    });
  }
  const total = noCounts();
  for (const [counts] of rows)
    for (const key of COUNTS)
      total[key] = key === "L" ? Math.max(total.L, counts.L) : total[key] + counts[key];
  if (names.length > 1) rows.push([total, "total"]);
  const isBare = list === "-" || (names.length === 1 && wanted.length === 1);
  const width = isBare ? 1 : Math.max(String(total.c).length, hasStream ? STREAM_WIDTH : 1);
  const isNamed = options.operands.length > 0 || list !== undefined;
  const shown = rows.map(([counts, name]) => [
    ...wanted.map((key) => String(counts[key]).padStart(width)),
    ...(isNamed ? [name] : []),
  ]);
  const lines = shown.map((row) => `${row.join(" ")}\n`);
  let printed = 0;
  for (const { place, name, thrown } of failures) {
    await call.print(lines.slice(printed, place).join(""));
    await call.report(thrown, name);
    printed = place;
  }
  await call.print(lines.slice(printed).join(""));
});
