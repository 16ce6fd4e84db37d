import { FileError } from "../../../resources/resource.ts";
import { type Call, isStandardInput } from "../../call.ts";
import { inWholeLines, splitLines } from "../../input.ts";

/** The exit status when a file cannot be read. */
export const MISSING_INPUT = 2;

interface Block {
  name: string;
  lines: string[];
  /** Whether its last line has a separator. */
  isEnded: boolean;
}

/** The lines of some files, one after another. Unless `isStrict`, a file that cannot be read is reported and passed over. */
export class Lines {
  number = 0;
  name = "-";
  isEnded = true;
  #block: Block = { name: "", lines: [], isEnded: true };
  #index = 0;
  readonly blocks: AsyncGenerator<Block>;

  constructor(call: Call, names: string[], separator: string, isStrict = false) {
    this.blocks = (async function* () {
      for (const name of names) {
        try {
          const pieces = isStandardInput(name) ? call.input.cutAfter(separator) : await call.open(name);
          for await (const bytes of inWholeLines(pieces, separator, name))
            yield {
              name,
              lines: splitLines(call.decode(bytes), separator),
              isEnded: bytes.at(-1) === separator.charCodeAt(0),
            };
        } catch (thrown) {
          if (isStrict) throw thrown;
          if (thrown instanceof FileError) call.status ||= MISSING_INPUT;
          await call.report(thrown, `can't read ${name}`);
        }
      }
    })();
  }

  /** Whether a line can be taken without waiting. After `load`, whether there is one at all. */
  get isReady(): boolean {
    return this.#index < this.#block.lines.length;
  }

  async load(): Promise<boolean> {
    const next = this.isReady ? undefined : await this.blocks.next();
    if (next && !next.done) [this.#block, this.#index] = [next.value, 0];
    return this.isReady;
  }

  /** What has been read of standard input, and not taken. */
  untakenInput(separator: string): string {
    const { name, lines, isEnded } = this.#block;
    if (!isStandardInput(name) || !this.isReady) return "";
    return lines.slice(this.#index).join(separator) + (isEnded ? separator : "");
  }

  take(): string {
    const { name, lines, isEnded } = this.#block;
    const line = lines[this.#index++] ?? "";
    [this.number, this.name, this.isEnded] = [this.number + 1, name, isEnded || this.isReady];
    return line;
  }
}
