import { inWholeLines } from "../../input.ts";
import type { Options } from "../../options.ts";
import { defineCommand, inputNames } from "../define.ts";

const OPTIONS =
  "A|show-all b|number-nonblank e E|show-ends n|number s|squeeze-blank t T|show-tabs u v|show-nonprinting";

/** How much `tee` collects before it adds to its files. */
const BATCH_BYTES = 8 * 2 ** 20;

export function visible(character: string): string {
  const code = character.charCodeAt(0);
  const low = code & 0x7f;
  const shown = low < 32 || low === 127 ? `^${String.fromCharCode(low ^ 64)}` : String.fromCharCode(low);
  return code > 127 ? `M-${shown}` : shown;
}

/** Changes text, one character to a byte. Numbers go on from one file to the next. */
function decorator(options: Options): (text: string) => string {
  const [showsEnds, showsTabs, showsAll] = [
    ["A", "e", "E"],
    ["A", "t", "T"],
    ["A", "e", "t", "v"],
  ].map((keys) => options.has(...keys));
  const [numbering, squeezes] = [options.has("b") ? "b" : options.last("n"), options.has("s")];
  let [number, blanks, isAtStart] = [0, 0, true];
  return (text) =>
    text.replace(/[^\n]*\n|[^\n]+/g, (line) => {
      const isBlank = isAtStart && line === "\n";
      const isNumbered = isAtStart && (numbering === "n" || (numbering === "b" && !isBlank));
      isAtStart = line.endsWith("\n");
      blanks = isBlank ? blanks + 1 : 0;
      if (squeezes && blanks > 1) return "";
      let shown = showsAll ? line.replace(/[^\t\n -~]/g, visible) : line;
      if (showsTabs) shown = shown.replaceAll("\t", "^I");
      if (showsEnds) shown = shown.replace("\r\n", "^M\n").replace("\n", "$$\n");
      return isNumbered ? `${String(++number).padStart(6)}\t${shown}` : shown;
    });
}

export const cat = defineCommand({ options: OPTIONS, operands: "[FILE]..." }, async (call, options) => {
  const decorate = options.given.some(([key]) => key !== "u") && decorator(options);
  await call.each(inputNames(options), async (name) => {
    const pieces = await call.open(name);
    if (!decorate) for await (const piece of pieces) await call.print(piece);
    else
      for await (const lines of inWholeLines(pieces, "\n", name))
        await call.print(Buffer.from(decorate(lines.toString("latin1")), "latin1"));
  });
});

export const tee = defineCommand(
  { options: "a|append i|ignore-interrupts", operands: "[FILE]..." },
  async (call, options) => {
    let [names, append] = [options.operands, options.has("a")];
    let held: Uint8Array[] = [];
    let [heldBytes, batchBytes] = [0, 0];
    /** The files come first, since a reader that leaves ends this command. Batches grow, so that neither waits long. */
    async function pass(): Promise<void> {
      const bytes = Buffer.concat(held);
      const written: string[] = [];
      await call.each(names, (name) => call.write(name, bytes, { append }).then(() => written.push(name)));
      [names, append, held, heldBytes] = [written, true, [], 0];
      batchBytes = Math.min(BATCH_BYTES, 2 * bytes.length);
      await call.print(bytes);
    }
    for await (const piece of call.input) {
      held.push(piece);
      heldBytes += piece.length;
      if (heldBytes >= batchBytes) await pass();
    }
    await pass();
  },
);
