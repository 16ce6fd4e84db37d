import type { Globals } from "./invocation.ts";
import { findChild, isGroup, type SpecNode, slotsOf } from "./node.ts";
import {
  fitsType,
  isNegatable,
  isNumeric,
  keyOf,
  negationOf,
  type Operand,
  type Option,
  spellingsOf,
  takesValue,
} from "./option.ts";
import { type Mistake, Problem } from "./problem.ts";
import { givesWay, globalOptionsOf, PAGE_OPTIONS, type Program } from "./program.ts";

/** One use of an option: `true` when bare, `false` for `--no-NAME`, else its one or two words. */
export type Use = boolean | string[];

/** A command's words, sorted into verbs, options and operands. No value has been checked yet. */
export interface ParsedCommand {
  readonly argv: readonly string[];
  readonly path: readonly SpecNode[];
  /** `argv` without its verbs. */
  readonly args: readonly string[];
  readonly verbPositions: ReadonlySet<number>;
  readonly uses: ReadonlyMap<Option, readonly Use[]>;
  /** Each with the `operandBase` values that came before it. */
  readonly operands: readonly { word: string; position: number; bases: string[] }[];
  readonly globals: Globals;
  /** The last position in `argv` at which a flag could be added. */
  readonly optionsEnd: number;
  /** The first mistake. Scanning goes on past it, because a later `--json` decides how it is reported. */
  readonly problem?: Problem;
}

/** The operand slots that remain, given which options were supplied. */
export function openSlots(leaf: SpecNode, isSupplied: (spelling: string) => boolean): Operand[] {
  return slotsOf(leaf).filter((slot) => !slot.providedBy?.some(isSupplied));
}

class Scanner {
  readonly path: SpecNode[];
  readonly uses = new Map<Option, Use[]>();
  readonly operands: { word: string; position: number; bases: string[] }[] = [];
  readonly verbPositions = new Set<number>();
  readonly globalOptions: readonly Option[];
  problem: Problem | undefined;
  optionsEnd: number;
  #node: SpecNode;
  #position = 0;
  #optionsEnded = false;
  #atFirstWord = true;

  constructor(
    readonly program: Program,
    readonly argv: readonly string[],
  ) {
    this.#node = program.spec;
    this.path = [program.spec];
    this.globalOptions = globalOptionsOf(program);
    this.optionsEnd = argv.length;
    this.#optionsEnded = program.verbatim ?? false;
  }

  run(): void {
    for (let word = this.#next(); word !== undefined; word = this.#next()) this.#read(word);
    if (this.path.length === 1 && this.program.defaultLeaf) this.#descend(this.program.defaultLeaf);
    if (isGroup(this.#node)) this.#fail({ kind: "missingVerb" });
  }

  #next(): string | undefined {
    return this.argv[this.#position++];
  }

  #read(word: string): void {
    const atFirstWord = this.#atFirstWord;
    this.#atFirstWord = false;
    if (this.#optionsEnded) this.#readPlain(word);
    else if (word === "--") this.#endOptions();
    else if (this.#node.ignoreTokens?.includes(word)) return;
    else if (word.startsWith("--")) this.#readLong(word);
    else if (word.startsWith("-") && word !== "-") this.#readCluster(word);
    else if (atFirstWord && this.#node.oldOptionStyle) this.#readOldStyle(word);
    else this.#readPlain(word);
  }

  #fail(mistake: Mistake): void {
    this.problem ??= new Problem(mistake, [...this.path]);
  }

  #endOptions(): void {
    if (!this.#optionsEnded) this.optionsEnd = this.#position - 1;
    this.#optionsEnded = true;
  }

  #descend(child: SpecNode): void {
    this.path.push(child);
    this.#node = child;
    this.#atFirstWord = true;
  }

  #readPlain(word: string): void {
    if (isGroup(this.#node)) return this.#readVerb(word);
    const base = this.#node.operandBase && this.#declared(this.#node.operandBase);
    const bases = (base && this.uses.get(base)?.flat().map(String)) || [];
    if (this.#nextSlot()?.remainder) this.#endOptions();
    this.operands.push({ word, position: this.#position - 1, bases });
  }

  #readVerb(word: string): void {
    const children = [
      ...this.#node.subcommands,
      ...(this.path.length === 1 ? (this.program.builtins ?? []) : []),
    ];
    const child = findChild(children, word);
    if (!child && word === "help") return this.#use(this.globalOptions[0] as Option, word);
    const { defaultLeaf, isDefaultOperand } = this.program;
    if (!child && this.path.length === 1 && defaultLeaf && isDefaultOperand?.(word)) {
      this.#descend(defaultLeaf);
      return this.#readPlain(word);
    }
    if (!child) {
      const known = children.flatMap(({ name, hidden }) => (hidden ? [] : name));
      return this.#fail({ kind: "unknownVerb", word, known });
    }
    this.verbPositions.add(this.#position - 1);
    this.#descend(child);
  }

  #nextSlot(): Operand | undefined {
    const isSupplied = (spelling: string) =>
      [...this.uses.keys()].some((each) => spellingsOf(each).includes(spelling));
    return openSlots(this.#node, isSupplied)[this.operands.length] ?? this.#node.rest;
  }

  /** A group's options are also accepted after its verb, since no descendant may reuse their spellings. */
  #inScope(): Option[] {
    return this.path.flatMap((node) => node.options);
  }

  #declared(spelling: string): Option | undefined {
    return this.#inScope().find((option) => option.short === spelling || option.long === spelling);
  }

  /** A declared spelling hides a global one. */
  #exact(spelling: string): Option | undefined {
    const declared = this.#declared(spelling);
    if (declared || (givesWay(spelling) && this.#expansions(spelling).length)) return declared;
    const globals = this.#node.paged ? [...this.globalOptions, ...PAGE_OPTIONS] : this.globalOptions;
    return globals.find((option) => spellingsOf(option).includes(spelling));
  }

  /** The options that a spelling abbreviates. Global flags never expand, so consent cannot be abbreviated. */
  #expansions(spelling: string): Option[] {
    if (this.#hasTextRest() || spelling === "--") return [];
    return this.#inScope().filter(({ long, hidden }) => !hidden && long?.startsWith(spelling));
  }

  /** The boolean that `--no-NAME` turns off. Where dashed words may be operands, only one that needs it. */
  #negated(spelling: string): Option | undefined {
    return this.#inScope().find(
      (option) =>
        option.long &&
        negationOf(option) === spelling &&
        !takesValue(option) &&
        !option.count &&
        (isNegatable(option) || !(this.#hasTextRest() || this.#expansions(spelling).length)),
    );
  }

  #hasTextRest(): boolean {
    return this.#node.rest?.type === "str" || this.#nextSlot()?.remainder === true;
  }

  /** A dashed word that names no option here. */
  #readUnknown(word: string, spelling: string): void {
    const { builtins = [], defaultLeaf } = this.program;
    const atRoot = this.path.length === 1 && this.operands.length === 0;
    // A program that is a single leaf has no verbs, so its built-in ones are spelled like options.
    const isBare = !this.#node.options.some((option) => this.uses.has(option));
    const builtin = atRoot && isBare && findChild(builtins, word.slice(2));
    if (builtin && !isGroup(this.#node)) {
      this.#descend(builtin);
    } else if (atRoot && defaultLeaf) {
      this.#descend(defaultLeaf);
      this.#read(word);
    } else if (this.#hasTextRest() || (isNumeric(this.#nextSlot()?.type) && fitsType("float", word))) {
      this.#readPlain(word);
    } else {
      this.#fail({ kind: "unknownOption", spelling });
    }
  }

  #readLong(word: string): void {
    const equals = word.indexOf("=");
    const spelling = equals < 0 ? word : word.slice(0, equals);
    const exact = this.#exact(spelling);
    const negated = exact ? undefined : this.#negated(spelling);
    if (negated && equals >= 0)
      return this.#fail({ kind: "unexpectedValue", spelling, value: word.slice(equals + 1) });
    if (negated) return this.#record(negated, false);
    const [option, ...others] = exact ? [exact] : this.#expansions(spelling);
    if (!option) return this.#readUnknown(word, spelling);
    if (others.length) {
      const candidates = [option, ...others].map(({ long }) => long ?? "");
      return this.#fail({ kind: "ambiguousOption", spelling, candidates });
    }
    const value = equals < 0 ? undefined : word.slice(equals + 1);
    const long = option.long ?? spelling;
    if (value !== undefined && !takesValue(option))
      this.#fail({ kind: "unexpectedValue", spelling: long, value });
    else if (value !== undefined && option.pair) this.#fail({ kind: "pairWithEquals", spelling: long });
    else this.#use(option, long, value);
  }

  #readCluster(word: string): void {
    const shorthand = /^-\d+$/.test(word) && this.#inScope().find((option) => option.numericShorthand);
    if (shorthand) return this.#use(shorthand, word, word.slice(1));
    // Nothing takes effect until every letter is known, because the whole word may turn out to be an operand.
    const found: [Option, string, string?][] = [];
    for (let index = 1; index < word.length; index++) {
      const spelling = `-${word[index]}`;
      const option = this.#exact(spelling);
      if (!option) return this.#readUnknown(word, spelling);
      const attaches = takesValue(option) && !(option.valueOptional && option.shortValue === false);
      found.push([option, spelling, (attaches && word.slice(index + 1)) || undefined]);
      if (attaches) break;
    }
    for (const use of found) this.#use(...use);
  }

  #readOldStyle(word: string): void {
    for (const letter of word) {
      const option = this.#declared(`-${letter}`);
      if (option) this.#use(option, `-${letter}`);
      else this.#fail({ kind: "unknownOption", spelling: `-${letter}` });
    }
  }

  /** An optional value may stand apart from its option where it cannot be taken for an operand. */
  #isValueNext(): boolean {
    const { defaultLeaf, isDefaultOperand } = this.program;
    const word = this.argv[this.#position] ?? "-";
    return this.#node === defaultLeaf && !word.startsWith("-") && isDefaultOperand?.(word) === false;
  }

  #use(option: Option, spelling: string, attached?: string): void {
    let use: Use = true;
    if (takesValue(option) && (!option.valueOptional || attached !== undefined || this.#isValueNext())) {
      const words = [attached ?? this.#next(), ...(option.pair ? [this.#next()] : [])];
      if (!words.every((word) => word !== undefined))
        return this.#fail({ kind: "missingValue", spelling, option });
      use = words;
    }
    this.#record(option, use);
  }

  #record(option: Option, use: Use): void {
    const uses = this.uses.get(option) ?? [];
    uses.push(use);
    this.uses.set(option, uses);
  }
}

/** Sorts the words after a program's head. It never throws, and no word goes unaccounted for. */
export function scan(program: Program, argv: readonly string[]): ParsedCommand {
  const scanner = new Scanner(program, argv);
  scanner.run();
  const { path, verbPositions, uses, operands, optionsEnd, problem, globalOptions } = scanner;
  const lastValue = (option?: Option) => option && (uses.get(option)?.at(-1) as string[] | undefined)?.[0];
  const values = [...globalOptions, ...(path.at(-1)?.paged ? PAGE_OPTIONS : [])].map((option) => [
    keyOf(option),
    takesValue(option) ? lastValue(option) : uses.has(option),
  ]);
  const globals = Object.fromEntries(values);
  globals.json ||=
    globals.jsonl ||
    (program.impliesJson?.((long) => lastValue([...uses.keys()].find((option) => option.long === long))) ??
      false);
  const args = argv.filter((_word, position) => !verbPositions.has(position));
  return { argv, path, args, verbPositions, uses, operands, optionsEnd, problem, globals };
}

/** The same line with more flags. `leading` ones go before its operands. */
export function withFlags(line: ParsedCommand, flags: string[], leading: string[] = []): string[] {
  const { argv, optionsEnd, verbPositions, operands } = line;
  const operandsStart = Math.min(operands[0]?.position ?? optionsEnd, optionsEnd);
  // A verb may follow `--`, but its options are known only after it.
  const lateVerbs = argv.filter((_word, position) => position >= optionsEnd && verbPositions.has(position));
  const rest = argv.filter((_word, position) => position >= optionsEnd && !verbPositions.has(position));
  const middle = argv.slice(operandsStart, optionsEnd);
  return [...argv.slice(0, operandsStart), ...lateVerbs, ...leading, ...middle, ...flags, ...rest];
}
