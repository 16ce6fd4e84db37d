// Picks the lines worth showing from the middle of a long output.

import { ellipsize } from "../../core/text.ts";

const MAX_SHOWN = 30;
const MAX_LINE_LENGTH = 200;

/** For each rank, so that a flood costs little. */
const MAX_CANDIDATES = 1000;

/** Lines that differ only in their numbers come after all others, beyond this many. */
const MAX_ALIKE = 3;

const anyOf = (...patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join("|"), "gm");

/** How test runners, compilers and build tools say that something failed. */
const VERDICT = anyOf(
  /\b(FAIL(ED|URE|URES)?|FATAL|panicked|Segmentation fault|[1-9]\d* (failed|failing|errors?))\b/,
  /\b(error|fatal|panic|Failure)( ?TS\d+| ?\[\w+\]| [A-Z]+\d+)?:/,
  /^ *(not ok |E {3}|[✗✕✖×●] |npm (ERR!|error)|\d+:\d+ +error |make(\[\d+\])?: \*\*\* )/,
  /\.go:\d+:\d+: |undefined reference to |: command not found$/,
);

/** What a passing run may log too, and the lines that say where a failure was and what was expected. */
const SIGN = anyOf(
  /\b(ERROR|[A-Z]\w*(Error|Exception)(?=:|$)|Traceback)\b/,
  /\b(Error|Fatal)( ?TS\d+| ?\[\w+\]| [A-Z]+\d+)?:/,
  /^ *((Expected|Received)( \w+)?: |(left|right): |--> \S+:\d|assertion .*failed|\w+_test\.go:\d+: )/,
);

/** A test that passed, whatever its name says. */
const PASSED = /^\s*([✓✔√] |ok \d|--- PASS: |PASSED )|::.* PASSED\b| \.\.\. ok$/;

export function countLines(text: string, end = text.length): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0 && at < end; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** `offset` is about where the line starts in the output, in bytes. */
interface FailureLine {
  number: number;
  offset: number;
  text: string;
}

/** The same lines, with repeats moved to the end. */
function variedFirst(lines: FailureLine[]): FailureLine[] {
  const counts = new Map<string, number>();
  const varied: FailureLine[] = [];
  const repeats: FailureLine[] = [];
  for (const line of lines) {
    const shape = line.text.replace(/\d+/g, "0");
    const count = (counts.get(shape) ?? 0) + 1;
    counts.set(shape, count);
    (count > MAX_ALIKE ? repeats : varied).push(line);
  }
  return [...varied, ...repeats];
}

/** The lines that look like failures, after the first `startBytes` of an output, which are shown anyway. */
export class FailureLines {
  readonly #ranks = [VERDICT, SIGN].map((pattern) => ({ pattern, lines: [] as FailureLine[] }));

  constructor(readonly startBytes: number) {}

  /** Takes whole lines, with the number of bytes and of lines that came before them. */
  scan(text: string, bytesBefore: number, linesBefore: number): void {
    for (const { pattern, lines } of this.#ranks) {
      if (lines.length >= MAX_CANDIDATES) continue;
      let [start, end, offset, number] = [0, -1, bytesBefore, linesBefore + 1];
      for (const { index } of text.matchAll(pattern)) {
        if (index <= end) continue;
        const skipped = text.slice(start, text.lastIndexOf("\n", index) + 1);
        start += skipped.length;
        offset += Buffer.byteLength(skipped);
        number += countLines(skipped);
        const lineBreak = text.indexOf("\n", index);
        end = lineBreak < 0 ? text.length : lineBreak;
        const line = text.slice(start, end);
        const isWanted = offset + line.length > this.startBytes && !PASSED.test(line.slice(0, 1000));
        if (isWanted) lines.push({ number, offset, text: line });
        if (lines.length >= MAX_CANDIDATES) break;
      }
    }
  }

  /** A heading and the most telling of the lines that start before `endOffset`, in their order. */
  before(endOffset: number, redact: (text: string) => string): string[] {
    const found = this.#ranks.flatMap(({ lines }) => lines).filter(({ offset }) => offset < endOffset);
    const missed = [...new Map(found.map((line) => [line.number, line])).values()];
    // A secret goes before the cut that might split it.
    const lines = variedFirst(missed)
      .slice(0, MAX_SHOWN)
      .sort((one, other) => one.number - other.number)
      .map(({ number, text }) => `${number}\t${ellipsize(redact(text), MAX_LINE_LENGTH)}`);
    const heading = `[${missed.length > MAX_SHOWN ? "Some of the lines" : "Lines"} in the omitted part that look like failures:]`;
    return lines.length ? [heading, ...lines] : [];
  }
}
