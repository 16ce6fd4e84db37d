// Runs a parsed sed script over lines.

import { FileError, MAX_FILE_BYTES, MAX_FILE_SIZE } from "../../../resources/resource.ts";
import { toBytes } from "../../bytes.ts";
import { type Call, CommandError, type Print, PrintBuffer } from "../../call.ts";
import { splitLines } from "../../input.ts";
import type { Options } from "../../options.ts";
import type { Match, Pattern } from "../../patterns/pattern.ts";
import type { Lines } from "./lines.ts";
import type { Address, Instruction, ReplacementPart, Substitution } from "./script.ts";

const STEPS_PER_PAUSE = 4096;
const LISTED: Record<string, string> = {
  "\\": "\\\\",
  "\x07": "\\a",
  "\b": "\\b",
  "\f": "\\f",
  "\n": "\\n",
  "\r": "\\r",
  "\t": "\\t",
  "\v": "\\v",
};

function expand(parts: ReplacementPart[], text: string, { start, end, groups }: Match): string {
  let result = "";
  let [lasting, once] = ["E", ""];
  for (const part of parts) {
    if (typeof part === "object") {
      if (/[ul]/.test(part.letterCase)) once = part.letterCase;
      else lasting = part.letterCase;
      continue;
    }
    let piece = typeof part === "string" ? part : part === 0 ? text.slice(start, end) : (groups[part] ?? "");
    if (lasting !== "E") piece = lasting === "U" ? piece.toUpperCase() : piece.toLowerCase();
    if (once && piece)
      [piece, once] = [
        piece.replace(/^./u, (first) => (once === "u" ? first.toUpperCase() : first.toLowerCase())),
        "",
      ];
    result += piece;
  }
  return result;
}

/** What `l` prints. */
function listing(text: string, width: number): string {
  const octal = (character: string) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const rows = [""];
  for (const character of toBytes(text).toString("latin1")) {
    const shown = LISTED[character] ?? (/[ -~]/.test(character) ? character : octal(character));
    if (width > 1 && (rows.at(-1)?.length ?? 0) + shown.length > width - 1) rows.push("");
    rows[rows.length - 1] += shown;
  }
  return `${rows.join("\\\n")}$\n`;
}

/** How an instruction ends a cycle: with the usual print, without it, or to start again on what is left. */
type Ending = "print" | "drop" | "again";

export class Editor {
  /** Set by `q` and `Q`. */
  quitStatus: number | undefined;
  readonly separator: string;
  readonly #isQuiet: boolean;
  readonly #looksAhead: boolean;
  /** By the name that `w` gave. */
  readonly #written = new Map<string, PrintBuffer>();
  /** Those of them whose last line has no separator yet. */
  readonly #unendedFiles = new Set<string>();
  /** The lines that `R` has not used, last first. */
  readonly #unread = new Map<string, string[]>();
  /** Each range that is open, with its last line's number if that is known. */
  readonly #open = new Map<Instruction, number | undefined>();
  /** Each range that has been open in this input. */
  readonly #started = new Set<Instruction>();
  #lines!: Lines;
  #output!: PrintBuffer;
  #space = "";
  #hold = "";
  #isHoldEnded = true;
  #appended: Instruction[] = [];
  #lastPattern: Pattern | undefined;
  #hasReplaced = false;
  /** The last line printed had no separator, which it gets if more follows. */
  #owesSeparator = false;
  #steps = 0;

  constructor(
    readonly call: Call,
    readonly options: Options,
    readonly program: Instruction[],
  ) {
    this.separator = options.has("z") ? "\0" : "\n";
    this.#isQuiet = options.has("n");
    this.#looksAhead = program.some(({ from, to }) => from?.kind === "last" || to?.kind === "last");
  }

  async openFiles(): Promise<void> {
    for (const { name, argument: file } of this.program) {
      if (!"wWs".includes(name) || !file || this.#written.has(file)) continue;
      if (file === "/dev/stdout" && !this.options.has("i")) continue;
      await this.call.write(file, "");
      this.#written.set(file, new PrintBuffer((data) => this.call.write(file, data, { append: true })));
    }
  }

  async edit(lines: Lines, print: Print): Promise<void> {
    [this.#lines, this.#output] = [lines, new PrintBuffer(print)];
    if (this.options.has("i")) this.#owesSeparator = false;
    this.#open.clear();
    this.#started.clear();
    this.#unread.clear();
    this.#hold = "";
    for (const each of this.program)
      if (each.from?.kind === "line" && each.from.number === 0) {
        this.#open.set(each, undefined);
        this.#started.add(each);
      }
    try {
      for (let ending: Ending = "print"; this.quitStatus === undefined; ) {
        if (ending !== "again") {
          if (!lines.isReady && !(await this.#load())) break;
          [this.#space, this.#hasReplaced] = [lines.take(), false];
        }
        if (this.#looksAhead && !lines.isReady) await this.#load();
        ending = await this.#cycle();
        if (ending === "print" && !this.#isQuiet) this.#printLine(this.#space);
        if (ending === "print" && this.quitStatus !== undefined) this.#printText("");
        if (this.#appended.length) await this.#printAppended();
      }
      await this.#flush();
      // GNU's goes back in a file to where it quit, and with `-u` never reads ahead.
      if (this.call.input.isFile || this.options.has("u"))
        this.call.input.unread(toBytes(lines.untakenInput(this.separator)));
    } finally {
      await lines.blocks.return(undefined);
    }
  }

  async #flush(): Promise<void> {
    for (const buffer of [...this.#written.values(), this.#output]) await buffer.flush();
  }

  async #load(): Promise<boolean> {
    if (this.#lines.isReady) return true;
    await this.#flush();
    return this.#lines.load();
  }

  #printText(text: string): void {
    this.#output.add(this.#owesSeparator ? this.separator + text : text);
    this.#owesSeparator = false;
  }

  #printLine(text: string): void {
    this.#printText(this.#lines.isEnded ? text + this.separator : text);
    this.#owesSeparator = !this.#lines.isEnded;
  }

  /** To `r` and `R`, a missing file is an empty one. */
  async #contentOf(name: string): Promise<string> {
    try {
      return this.call.decode(await this.call.read(name));
    } catch (thrown) {
      if (thrown instanceof FileError && thrown.code === "ENOENT") return "";
      throw thrown;
    }
  }

  async #printAppended(): Promise<void> {
    for (const { name, argument } of this.#appended.splice(0)) {
      if (name === "R" && !this.#unread.has(argument))
        this.#unread.set(
          argument,
          splitLines(await this.#contentOf(argument))
            .map((line) => `${line}\n`)
            .reverse(),
        );
      const text =
        name === "a"
          ? argument
          : name === "r"
            ? await this.#contentOf(argument)
            : this.#unread.get(argument)?.pop();
      if (text || name === "a") this.#printText(text ?? "");
    }
  }

  #use(pattern: Pattern | undefined): Pattern {
    this.#lastPattern = pattern ?? this.#lastPattern;
    if (!this.#lastPattern) throw new CommandError("no previous regular expression");
    return this.#lastPattern;
  }

  #fits(address: Address): boolean {
    const { number, isReady } = this.#lines;
    if (address.kind === "pattern") return this.#use(address.pattern).test(this.#space);
    if (address.kind === "last") return !isReady;
    if (address.kind === "step")
      return number >= address.number && (number - address.number) % address.step === 0;
    return number === address.number;
  }

  #endOf(to: Address): number | undefined {
    const { number } = this.#lines;
    if (to.kind === "line") return to.number;
    if (to.kind === "after") return number + to.number;
    if (to.kind === "multiple") return to.number ? number + to.number - (number % to.number) : number;
    return to.kind === "last" && this.#fits(to) ? number : undefined;
  }

  #selects(instruction: Instruction): boolean {
    const { from, to } = instruction;
    if (!from || !to) return !from || this.#fits(from);
    const { number } = this.#lines;
    if (this.#open.has(instruction)) {
      const end = this.#open.get(instruction);
      if (end === undefined ? this.#fits(to) : number >= end) this.#open.delete(instruction);
      return to.kind !== "line" || number <= to.number;
    }
    // The first line of a numbered range may have been skipped by `n` or `d`.
    const isLate =
      from.kind === "line" &&
      number > from.number &&
      !this.#started.has(instruction) &&
      (to.kind !== "line" || number <= to.number);
    if (!isLate && !this.#fits(from)) return false;
    this.#started.add(instruction);
    const end = this.#endOf(to);
    if (end === undefined || end > number) this.#open.set(instruction, end);
    return true;
  }

  /** `/dev/stdout` has no buffer of its own, unless `-i` sends the usual output elsewhere. */
  #write(file: string, text: string): void {
    const buffer = this.#written.get(file);
    if (!buffer) return void this.#printLine(text);
    const owed = this.#unendedFiles.delete(file) ? this.separator : "";
    buffer.add(owed + text + (this.#lines.isEnded ? this.separator : ""));
    if (!this.#lines.isEnded) this.#unendedFiles.add(file);
  }

  /** Whether it replaced anything. */
  #substitute({ pattern, replacement, nth, isGlobal }: Substitution): boolean {
    const text = this.#space;
    let [result, from, count] = ["", 0, 0];
    for (const match of this.#use(pattern).findAll(text)) {
      if (++count < nth) continue;
      result += text.slice(from, match.start) + expand(replacement, text, match);
      from = match.end;
      if (!isGlobal) break;
    }
    if (count < nth) return false;
    [this.#space, this.#hasReplaced] = [result + text.slice(from), true];
    return true;
  }

  /** What a shell prints for a command, or by default for the pattern space, which it then replaces. */
  async #execute(command: string): Promise<void> {
    const { status, printed } = await this.call.capture(["sh", "-c", command || this.#space]);
    // The edit must not go on as if a command that was refused had printed nothing.
    if (status === 126 || status === 127) throw new CommandError("a command of `e' could not be run", status);
    const text = this.call.decode(printed);
    if (command) this.#printText(text);
    else this.#space = text.replace(/\n$/, "");
  }

  /** Moves text between the two spaces. Whether it ends in a separator goes with it. */
  #exchange(name: string): void {
    const [space, hold, isEnded, isHoldEnded] = [
      this.#space,
      this.#hold,
      this.#lines.isEnded,
      this.#isHoldEnded,
    ];
    if (!"hH".includes(name))
      [this.#space, this.#lines.isEnded] = [(name === "G" ? space + this.separator : "") + hold, isHoldEnded];
    if (!"gG".includes(name))
      [this.#hold, this.#isHoldEnded] = [(name === "H" ? hold + this.separator : "") + space, isEnded];
  }

  /** Carries out an instruction that neither waits nor jumps. */
  #apply(instruction: Instruction): Ending | undefined {
    const { name, argument, mapping } = instruction;
    const [space, separator] = [this.#space, this.separator];
    const firstLine = () => space.split(separator, 1)[0] ?? "";
    if (mapping) this.#space = Array.from(space, (character) => mapping.get(character) ?? character).join("");
    else if (name === "p" || (name === "P" && !space.includes(separator))) this.#printLine(space);
    else if (name === "P") this.#printText(firstLine() + separator);
    else if (name === "=") this.#printText(this.#lines.number + separator);
    else if (name === "F") this.#printText(this.#lines.name + separator);
    else if (name === "l") this.#printText(listing(space, Number(argument || (this.options.get("l") ?? 70))));
    else if (name === "i" || (name === "c" && (instruction.isNegated || !this.#open.has(instruction))))
      this.#printText(argument.replace(/\n$/, separator));
    else if ("arR".includes(name)) this.#appended.push(instruction);
    else if ("wW".includes(name)) this.#write(argument, name === "w" ? space : firstLine());
    else if ("gGhHx".includes(name)) this.#exchange(name);
    else if (name === "z") this.#space = "";
    else if ("qQ".includes(name)) this.quitStatus = Number(argument);
    else if (name === "D" && space.includes(separator)) {
      this.#space = space.slice(space.indexOf(separator) + 1);
      return "again";
    }
    return name === "q" ? "print" : "cdDQ".includes(name) ? "drop" : undefined;
  }

  /** `n` and `N`. False at the end of the input. */
  async #advance(appends: boolean): Promise<boolean> {
    if (!(await this.#load())) return false;
    if (!appends && !this.#isQuiet) this.#printLine(this.#space);
    await this.#printAppended();
    this.#space = (appends ? this.#space + this.separator : "") + this.#lines.take();
    if (this.#looksAhead) await this.#load();
    return true;
  }

  async #pause(): Promise<void> {
    if (this.#output.isFull) await this.#flush();
    await this.call.line.pace(this.call.signal);
  }

  async #cycle(): Promise<Ending> {
    for (let at = 0, instruction = this.program[0]; instruction; instruction = this.program[at]) {
      const { name, target, argument, substitution } = instruction;
      at++;
      if (++this.#steps % STEPS_PER_PAUSE === 0 || this.#space.length > 2 ** 16) await this.#pause();
      if (Math.max(this.#space.length, this.#hold.length) > MAX_FILE_BYTES)
        throw new CommandError(`its pattern or hold space is over ${MAX_FILE_SIZE}`, 4);
      if (this.#selects(instruction) === instruction.isNegated) {
        if (name === "{") at = target;
      } else if (substitution) {
        if (!this.#substitute(substitution)) continue;
        if (substitution.runs) await this.#execute("");
        if (substitution.prints) this.#printLine(this.#space);
        if (argument) this.#write(argument, this.#space);
      } else if (name === "r" && instruction.prepends) this.#printText(await this.#contentOf(argument));
      else if (name === "e") await this.#execute(argument);
      else if (name === "b") at = target;
      else if (name === "t" || name === "T") {
        if (this.#hasReplaced === (name === "t")) at = target;
        this.#hasReplaced = false;
      } else if (name === "n" || name === "N") {
        if (!(await this.#advance(name === "N"))) break;
      } else {
        const ending = this.#apply(instruction);
        if (ending) return ending;
      }
    }
    return "print";
  }
}
