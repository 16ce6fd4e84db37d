import { shellLine } from "../../../core/text.ts";
import type { Pieces } from "../../../program/doors.ts";
import { toText } from "../bytes.ts";
import { CommandError } from "../call.ts";
import { Input, inWholeLines, splitLines } from "../input.ts";
import type { Options } from "../options.ts";
import { defineCommand, unescapeAll } from "./define.ts";

const OPTIONS = `0|null a|arg-file= d|delimiter= I= i|replace=? n|max-args= L= l|max-lines=? P|max-procs= s|max-chars=
  r|no-run-if-empty t|verbose E= e|eof=? x|exit`;

const QUOTED = /'([^']*)'|"([^"]*)"|\\(.)|['"]/gs;
const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^ \t])+/gs;

const MAX_LENGTH = 128 * 2 ** 10;
const SOME_RUN_FAILED = 123;

/** After these statuses the next run would fare no better. Each is given with that of `xargs`. */
const FINAL_STATUSES: Record<number, number> = { 126: 126, 127: 127, 255: 124 };

function unquote(word: string): string {
  return word.replace(QUOTED, (_, single, double, escaped) => {
    const text = single ?? double ?? escaped;
    if (text === undefined)
      throw new CommandError(`unmatched quote in ${word}. Use -0 or -d to take quotes as text`);
    return text;
  });
}

/** The words of each line that has any. With a delimiter, each item is a line of one word. */
async function* linesOf(pieces: Pieces, options: Options, isWhole: boolean): AsyncGenerator<string[]> {
  const chosen = options.last("0", "d");
  const delimiter = chosen === "d" ? unescapeAll(options.get("d") ?? "") : chosen && "\0";
  if (delimiter !== undefined && Buffer.byteLength(delimiter) !== 1)
    throw new CommandError("the delimiter must be one character");
  const lastWord = options.get("E") || options.get("e");
  /** A line that ends in a blank goes on in the next. */
  let begun: string[] = [];
  for await (const bytes of inWholeLines(pieces, delimiter ?? "\n", "-")) {
    for (const line of splitLines(toText(bytes), delimiter)) {
      if (!delimiter && line.includes("\0"))
        throw new CommandError("the input holds a NUL character. Use -0.");
      const words = delimiter
        ? [line]
        : (isWhole ? [line.trimStart()].filter(Boolean) : (line.match(WORD) ?? [])).map(unquote);
      const end = lastWord && !delimiter ? words.indexOf(lastWord) : -1;
      begun = begun.concat(end < 0 ? words : words.slice(0, end));
      if (!delimiter && !isWhole && end < 0 && options.has("L", "l") && /[^\\][ \t]$/.test(line)) continue;
      if (begun.length) yield begun.splice(0);
      if (end >= 0) return;
    }
  }
  if (begun.length) yield begun;
}

function sizeOf(options: Options, key: string): number {
  const size = options.get(key) === "" ? 1 : (options.count(key) ?? Infinity);
  if (size < 1) throw new CommandError(`invalid number '${size}'`);
  return size;
}

/** The words for each run. */
async function* batchesOf(
  lines: AsyncIterable<string[]>,
  options: Options,
  room: number,
): AsyncGenerator<string[]> {
  const unit = options.last("n", "L", "l") ?? "n";
  const size = sizeOf(options, unit);
  let [batch, count, length]: [string[], number, number] = [[], 0, 0];
  for await (const line of lines) {
    for (const words of unit === "n" ? line.map((word) => [word]) : [line]) {
      const added = Buffer.byteLength(words.join(" ")) + 1;
      if (batch.length && length + added > room) {
        yield batch;
        [batch, count, length] = [[], 0, 0];
      }
      batch.push(...words);
      length += added;
      if (++count < size) continue;
      yield batch;
      [batch, count, length] = [[], 0, 0];
    }
  }
  if (batch.length) yield batch;
}

/** The runs come one after another, whatever `-P` says. */
export const xargs = defineCommand(
  { options: OPTIONS, operands: "[COMMAND [ARG]...]", isOrdered: true },
  async (call, options) => {
    const command = options.operands.length ? options.operands : ["echo"];
    const replacing = options.last("I", "i");
    // A later `-L` or `-n` takes its place, but not `-n1`, which says the same.
    const isOverridden =
      options.last("I", "i", "L", "l", ...(options.get("n") === "1" ? [] : ["n"])) !== replacing;
    const placeholder = replacing && !isOverridden ? options.get(replacing) || "{}" : undefined;
    const lines = linesOf(await call.open(options.get("a") ?? "-"), options, placeholder !== undefined);
    const room = (options.count("s") ?? MAX_LENGTH) - Buffer.byteLength(command.join(" ")) - 1;
    let [status, hasRun] = [0, false];

    /** Resolves to a final status, if there is one. */
    async function run(words: string[]): Promise<number | undefined> {
      if (options.has("t")) await call.launch.printError(`${shellLine(words)}\n`);
      const outcome = await call.run(words, { input: options.has("a") ? call.input : new Input() });
      [status, hasRun] = [outcome ? SOME_RUN_FAILED : status, true];
      return FINAL_STATUSES[outcome];
    }

    for await (const batch of placeholder ? lines : batchesOf(lines, options, room)) {
      const filled = (word: string, index: number) =>
        index ? word.split(placeholder ?? "").join(batch[0]) : word;
      const final = await run(placeholder ? command.map(filled) : command.concat(batch));
      if (final) return final;
    }
    return (hasRun || placeholder || options.has("r") ? undefined : await run(command)) ?? status;
  },
);
