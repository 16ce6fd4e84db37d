import { camelCase, kebabCase } from "../core/text.ts";

export type ValueType = "str" | "int" | "float" | "path";

export interface Option {
  /** Such as `-v`. At least one of `short` and `long` is needed. */
  readonly short?: string;
  /** Such as `--dry-run`, which fills `flags.dryRun`. */
  readonly long?: string;
  /** Default `bool`, which takes no value. A `path` is resolved against the working directory. */
  readonly type?: ValueType | "bool";
  readonly description?: string;
  /** The value's name in usage lines. Default: the spelling in upper case. */
  readonly metavar?: string;
  /** Satisfied by the line, `env` or `default`. */
  readonly required?: boolean;
  /** A variable that fills the option when the line omits it. */
  readonly env?: string;
  /** The last resort. Under `multiple` it becomes a list of one. `--no-NAME` turns off a boolean that defaults to true. */
  readonly default?: string | number | boolean;
  /** On a boolean: help offers `--no-NAME`, and the value is undefined when neither form is given. */
  readonly negatable?: boolean;
  /** It works, but help, completions and MCP leave it out. */
  readonly hidden?: boolean;
  /** Its value is hidden in all output, and in the gate's question and `retry`. */
  readonly secret?: boolean;
  readonly choices?: readonly (string | number)[];
  /** Repeats build a list. Otherwise the last one wins. */
  readonly multiple?: boolean;
  /** On a boolean: `-vvv` gives 3. */
  readonly count?: boolean;
  /** Each use takes two words and adds both to one flat list. `type` governs the second. */
  readonly pair?: boolean;
  /** `-5` supplies the value 5. */
  readonly numericShorthand?: boolean;
  /** Bare gives `true`, `--color=auto` gives the value, and the next word is never taken. */
  readonly valueOptional?: boolean;
  /** Default true. When false, the short form of a `valueOptional` option takes no attached value. */
  readonly shortValue?: boolean;
  /** On a number: an integer beyond 2^53 is taken too, and given as its digits. */
  readonly wide?: boolean;
}

export interface Operand {
  /** The name in usage lines. Default `ARG`. */
  readonly name?: string;
  /** Default `path`, which goes to `inv.paths`. The others go to `inv.texts`. Declare identifiers `str`. */
  readonly type?: ValueType;
  readonly description?: string;
  readonly required?: boolean;
  readonly choices?: readonly (string | number)[];
  /** Fills the slot when the line leaves it out. */
  readonly default?: string | number;
  /** The slot is skipped when any of these options is supplied, like grep's pattern with `-e`. */
  readonly providedBy?: readonly string[];
  /** A path slot becomes text when any of these options is supplied. */
  readonly textWhen?: readonly string[];
  /** On `rest`: from its first word on, everything is collected untouched. */
  readonly remainder?: boolean;
}

/** An instance has exactly the type of its declaration, from which a handler's types are inferred. */
interface Declaring<Shape> {
  readonly prototype: Shape;
  new <const Declared extends Shape>(declaration: Declared): Declared;
}

class Declaration {
  constructor(fields: object) {
    Object.freeze(Object.assign(this, fields));
  }
}

export const Option = class Option extends Declaration {} as Declaring<Option>;
export const Operand = class Operand extends Declaration {} as Declaring<Operand>;

export const spellingOf = (option: Option): string => option.long ?? option.short ?? "";
export const spellingsOf = (option: Option): string[] =>
  [option.short, option.long].filter((each) => each !== undefined);
export const takesValue = (option: Option): boolean => (option.type ?? "bool") !== "bool";
export const isList = (option: Option): boolean => Boolean(option.multiple || option.pair);

/** The most that a count can be when it is given as a number. */
export const MAX_COUNT = 100;

/** Whether leaving a boolean out does not say false, so that `--no-NAME` is needed. */
export const isNegatable = (option: Option): boolean => option.negatable === true || option.default === true;

export const negationOf = ({ long = "" }: Option): string => `--no-${long.slice(2)}`;

/** One use of an option, written so that its value cannot be taken for a flag. */
export function wordsOf(option: Option, value: string | boolean): string[] {
  if (typeof value === "boolean") return [value ? spellingOf(option) : negationOf(option)];
  return option.long ? [`${option.long}=${value}`] : [spellingOf(option), value];
}

/** The option's key in `inv.flags`. */
export const keyOf = (option: Option): string => camelCase(spellingOf(option).replace(/^--?/, ""));

/** Each operand's key in `inv.args`. One that is taken gets a number. */
export function operandKeys(slots: readonly Operand[], taken: readonly string[] = []): string[] {
  const keys = new Set(taken);
  return slots.map((slot) => {
    const base = camelCase(kebabCase(slot.name ?? "")) || "arg";
    let key = base;
    for (let number = 2; keys.has(key); number++) key = `${base}${number}`;
    keys.add(key);
    return key;
  });
}

export function metavarOf(option: Option): string {
  return option.metavar ?? spellingOf(option).replace(/^--?/, "").replaceAll("-", "_").toUpperCase();
}

/** Whether `word` is a valid spelling of a value of this type. */
export function fitsType(type: Option["type"], word: string): boolean {
  if (type === "int") return /^[+-]?\d+$/.test(word) && Number.isSafeInteger(Number(word));
  if (type === "float")
    return /^[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?$/.test(word) && Number.isFinite(Number(word));
  return true;
}

export const isNumeric = (type: Option["type"]): boolean => type === "int" || type === "float";

export function fitsChoices({ type, choices }: Option | Operand, word: string): boolean {
  return (
    choices?.some((choice) => (isNumeric(type) ? Number(choice) === Number(word) : `${choice}` === word)) ??
    true
  );
}
