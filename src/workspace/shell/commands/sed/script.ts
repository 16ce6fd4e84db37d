// Parses a script for `sed`.

import { escapeByte } from "../../bytes.ts";
import { CommandError } from "../../call.ts";
import { Pattern } from "../../patterns/pattern.ts";
import { type Dialect, fromPosix } from "../../patterns/translate.ts";
import { unescapeOne } from "../define.ts";

export type Address =
  | { kind: "line" | "after" | "multiple"; number: number }
  | { kind: "step"; number: number; step: number }
  | { kind: "last" }
  /** No pattern means the last one used. */
  | { kind: "pattern"; pattern: Pattern | undefined };

/** Text, a group's number, or a change of case such as `U`. */
export type ReplacementPart = string | number | { letterCase: string };

export interface Substitution {
  pattern: Pattern | undefined;
  replacement: ReplacementPart[];
  /** The first match to replace, from 1. */
  nth: number;
  isGlobal: boolean;
  prints: boolean;
  /** The result is a command, whose output takes its place. */
  runs: boolean;
}

export interface Instruction {
  name: string;
  from?: Address;
  to?: Address;
  isNegated: boolean;
  /** Whether it is `0r`, whose file comes before the first line. */
  prepends: boolean;
  /** Its text, label, file or number. */
  argument: string;
  /** Where a branch leads, or what follows a block. */
  target: number;
  substitution?: Substitution;
  mapping?: Map<string, string>;
}

const CODED = String.raw`\\(?:x[0-9a-fA-F]{1,2}|o[0-7]{1,3}|d\d{1,3}|c[A-Za-z]|[afnrtv])`;

/** The character for an escape that `CODED` fits. */
function decoded(token: string): string {
  const radix = { x: 16, o: 8, d: 10 }[token.charAt(1)];
  if (radix) return escapeByte(Number.parseInt(token.slice(2), radix) & 0xff);
  return token[1] === "c" ? String.fromCharCode(token.toUpperCase().charCodeAt(2) ^ 64) : unescapeOne(token);
}

const isCoded = (token: string) => new RegExp(`^${CODED}$`).test(token);
const ESCAPES = new RegExp(String.raw`${CODED}|\\.`, "gsu");
const plainText = (text: string) =>
  text.replace(ESCAPES, (token) => (isCoded(token) ? decoded(token) : token.slice(1)));

function replacementOf(text: string): ReplacementPart[] {
  return (text.match(new RegExp(String.raw`${CODED}|\\.|&|[^\\&]+`, "gsu")) ?? []).map((token) => {
    if (token === "&") return 0;
    if (/^\\\d$/.test(token)) return Number(token[1]);
    return /^\\[ULEul]$/.test(token) ? { letterCase: token.charAt(1) } : plainText(token);
  });
}

class Parser {
  #at = 0;

  constructor(
    readonly script: string,
    readonly dialect: Dialect,
  ) {}

  fail(problem: string): never {
    throw new CommandError(`-e expression #1, char ${this.#at}: ${problem}`);
  }

  /** Consumes what a pattern fits here, and gives its first group or else all of it. */
  take(pattern: RegExp): string | undefined {
    const sticky = new RegExp(pattern, "ysu");
    sticky.lastIndex = this.#at;
    const match = sticky.exec(this.script);
    if (match) this.#at = sticky.lastIndex;
    return match?.[1] ?? match?.[0];
  }

  /** Up to the next `delimiter`, which within brackets is an ordinary character. */
  #delimited(delimiter: string, isPattern: boolean, what: string): string {
    let text = "";
    for (;;) {
      const bracket =
        isPattern && delimiter !== "[" ? this.take(/\[\^?\]?(?:\[:\w+:\]|[^\]\n])*\]/) : undefined;
      const token = bracket ?? this.take(/\\.|[^\n]/) ?? this.fail(`unterminated ${what}`);
      if (token === delimiter) return text;
      text += token === `\\${delimiter}` && delimiter !== "&" ? delimiter : token;
    }
  }

  #compile(text: string, flags: string): Pattern | undefined {
    if (text === "") return undefined;
    const plain = text.replace(ESCAPES, (token) =>
      isCoded(token) ? decoded(token).replace(/[.*[\]^$]/, "\\$&") : token,
    );
    return new Pattern(fromPosix(plain, this.dialect, true), {
      ignoresCase: /i/i.test(flags),
      isMultiline: /m/i.test(flags),
    });
  }

  #address(): Address | undefined {
    const number = this.take(/\d+/);
    const step = number && this.take(/~(\d*)/);
    if (number && Number(step)) return { kind: "step", number: Number(number), step: Number(step) };
    if (number) return { kind: "line", number: Number(number) };
    if (this.take(/\$/)) return { kind: "last" };
    const delimiter = this.take(/\/|\\(.)/);
    if (!delimiter) return undefined;
    const text = this.#delimited(delimiter, true, "address regex");
    return { kind: "pattern", pattern: this.#compile(text, this.take(/[IM]*/) ?? "") };
  }

  #lastAddress(): Address {
    const relative = this.take(/[+~]\d+/);
    if (relative)
      return { kind: relative[0] === "+" ? "after" : "multiple", number: Number(relative.slice(1)) };
    return this.#address() ?? this.fail("unexpected `,'");
  }

  #substitution(instruction: Instruction): void {
    const delimiter = this.take(/[^\n\\]/) ?? this.fail("unterminated `s' command");
    const text = this.#delimited(delimiter, true, "`s' command");
    const replacement = replacementOf(this.#delimited(delimiter, false, "`s' command"));
    const flags = this.take(/[gpeiImM\d \t]*/) ?? "";
    const repeated = /([gp]).*\1/.exec(flags)?.[1];
    if (repeated) this.fail(`multiple \`${repeated}' options to \`s' command`);
    instruction.argument = this.take(/w[ \t]*([^\n]+)/) ?? "";
    if (this.take(/[^;\n}#]/)) this.fail("unknown or unsupported option to `s'");
    const pattern = this.#compile(text, flags);
    const missing = replacement.find((part) => typeof part === "number" && part > (pattern?.groupCount ?? 9));
    if (missing) this.fail(`invalid reference \\${missing} on \`s' command's RHS`);
    const nth =
      Number(/\d+/.exec(flags)?.[0] ?? 1) || this.fail("number option to `s' command may not be zero");
    instruction.substitution = {
      pattern,
      replacement,
      nth,
      isGlobal: flags.includes("g"),
      prints: flags.includes("p"),
      runs: flags.includes("e"),
    };
  }

  #mapping(): Map<string, string> {
    const delimiter = this.take(/[^\n\\]/) ?? this.fail("unterminated `y' command");
    const characters = () => [...plainText(this.#delimited(delimiter, false, "`y' command"))];
    const [from, to] = [characters(), characters()];
    if (from.length !== to.length) this.fail("strings for `y' command are different lengths");
    return new Map(from.map((character, index) => [character, to[index] ?? ""]));
  }

  /** The text of `a`, `i` or `c`, with its line break. */
  #text(): string {
    const hasBackslash = this.take(/[ \t]*(\\?)/) === "\\";
    // The character after that backslash is taken as it is, so a second one does not carry the text on to the next line.
    const first = hasBackslash ? this.take(/./) : "";
    if (first === undefined) return "";
    const text = first.replace("\n", "") + this.take(/(?:\\.|[^\\\n])*/);
    if (this.take(/\\$/)) return `${text}\n`;
    if (text === "" && !hasBackslash) this.fail("expected \\ after `a', `c' or `i'");
    return plainText(`${text}\n`);
  }

  #argument(instruction: Instruction): void {
    const { name } = instruction;
    if (name === "s") this.#substitution(instruction);
    else if (name === "y") instruction.mapping = this.#mapping();
    else if ("aic".includes(name)) instruction.argument = this.#text();
    else if ("rRwW".includes(name))
      instruction.argument = this.take(/[ \t]*([^\n]+)/) ?? this.fail("missing filename in r/R/w/W commands");
    else if (name === "e") instruction.argument = this.take(/[ \t]*([^\n]*)/) ?? "";
    else if (":btT".includes(name))
      instruction.argument = this.take(name === ":" ? /[ \t]*([^;\s]*)/ : /[ \t]*([^;\s}]*)/) ?? "";
    else if ("qQl".includes(name)) instruction.argument = this.take(/[ \t]*(\d*)/) ?? "";
    else if (!"{}=dDgGhHnNpPxzF".includes(name)) this.fail(`unknown or unsupported command: \`${name}'`);
    if (!"{:".includes(name) && this.take(/[ \t]*[^;\s}#]/)) this.fail("extra characters after command");
  }

  next(): Instruction | undefined {
    this.take(/(?:[\s;]+|#[^\n]*)*/);
    if (this.#at >= this.script.length) return undefined;
    const from = this.#address();
    const to = from && this.take(/[ \t]*,[ \t]*/) ? this.#lastAddress() : undefined;
    const isAtZero = from?.kind === "line" && from.number === 0;
    const prepends = isAtZero && !to && this.take(/(?=[ \t]*r)/) !== undefined;
    if (prepends) from.number = 1;
    else if (isAtZero && to?.kind !== "pattern") this.fail("invalid usage of line address 0");
    const isNegated = this.take(/[ \t]*!+/) !== undefined;
    const name = this.take(/[ \t]*([^\n;])/) ?? this.fail("missing command");
    const instruction: Instruction = { name, from, to, isNegated, prepends, argument: "", target: 0 };
    this.#argument(instruction);
    return instruction;
  }
}

export function parseScript(script: string, dialect: Dialect): Instruction[] {
  const parser = new Parser(script, dialect);
  const program: Instruction[] = [];
  const blocks: Instruction[] = [];
  for (let instruction = parser.next(); instruction; instruction = parser.next()) {
    program.push(instruction);
    if (instruction.name === "{") blocks.push(instruction);
    if (instruction.name === "}") (blocks.pop() ?? parser.fail("unexpected `}'")).target = program.length;
  }
  if (blocks.length) parser.fail("unmatched `{'");
  for (const branch of program.filter(({ name }) => "btT".includes(name))) {
    const { argument: label } = branch;
    branch.target = label
      ? program.findIndex(({ name, argument }) => name === ":" && argument === label)
      : program.length;
    if (branch.target < 0) throw new CommandError(`can't find label for jump to \`${label}'`);
  }
  return program;
}
