import type { Pieces } from "../../../../program/doors.ts";
import { toBytes, toText } from "../../bytes.ts";
import { CommandError } from "../../call.ts";
import { inWholeLines, splitLines } from "../../input.ts";
import type { Options } from "../../options.ts";
import { defineCommand } from "../define.ts";

const OPTIONS = `c|count d|repeated D all-repeated=? group=? u|unique i|ignore-case f|#|skip-fields= s|skip-chars=
  w|check-chars= z|zero-terminated`;

/** The part of a line that is compared. */
function keyMaker(options: Options): (line: string) => string {
  const fields = new RegExp(`^(?:[ \\t]*(?:[^ \\t]+(?![^ \\t])|$)){0,${options.count("f") ?? 0}}`);
  const start = options.count("s") ?? 0;
  const end = start + (options.count("w") ?? Infinity);
  const [skipsFields, ignoresCase] = [options.has("f"), options.has("i")];
  return (line) => {
    const key = (skipsFields ? line.replace(fields, "") : line).slice(start, end);
    return ignoresCase ? key.toLowerCase() : key;
  };
}

/** Where an empty line goes among the runs. */
function spacingOf(options: Options): string {
  const spacing = options.has("group")
    ? options.get("group") || "separate"
    : options.get("all-repeated") || "none";
  if (!/^(none|separate|prepend|append|both)$/.test(spacing))
    throw new CommandError(`invalid argument '${spacing}'`);
  return spacing;
}

async function* withoutRepeats(pieces: Pieces, name: string, options: Options): AsyncGenerator<Uint8Array> {
  const [keyOf, spacing, end] = [keyMaker(options), spacingOf(options), options.has("z") ? "\0" : "\n"];
  const [showsAll, counts] = [options.has("D", "all-repeated", "group"), options.has("c")];
  const [dropsSingle, dropsRepeated] = [options.has("d", "D", "all-repeated"), options.has("u")];
  if (showsAll && (counts || dropsRepeated))
    throw new CommandError("-c and -u cannot be used with whole groups");
  let run: { key: string; text: string; count: number } | undefined;
  let hasShown = false;

  function showRun(): string {
    if (!run || (run.count > 1 ? dropsRepeated : dropsSingle)) return "";
    const isSpaced = hasShown ? spacing !== "none" : spacing === "prepend" || spacing === "both";
    hasShown = true;
    return (isSpaced ? end : "") + (counts ? `${String(run.count).padStart(7)} ` : "") + run.text;
  }

  for await (const bytes of inWholeLines(pieces, end, name)) {
    let shown = "";
    for (const line of splitLines(toText(bytes), end)) {
      const key = keyOf(line);
      if (run?.key === key) {
        run.count++;
        if (showsAll) run.text += line + end;
      } else {
        shown += showRun();
        run = { key, text: line + end, count: 1 };
      }
    }
    if (shown) yield toBytes(shown);
  }
  const last = showRun() + (hasShown && /append|both/.test(spacing) ? end : "");
  if (last) yield toBytes(last);
}

export const uniq = defineCommand(
  { options: OPTIONS, operands: "[INPUT [OUTPUT]]" },
  async (call, options) => {
    const [input = "-", output = "-", extra] = options.operands;
    if (extra !== undefined) throw new CommandError(`extra operand '${extra}'`);
    const pieces = withoutRepeats(await call.open(input), input, options);
    await call.writeStream(output === "-" ? "/dev/stdout" : output, pieces);
  },
);
