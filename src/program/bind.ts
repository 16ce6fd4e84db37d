import { resolve } from "node:path";
import type { Context } from "../core/context.ts";
import { isWideInteger } from "../core/formats/wide-integers.ts";
import { asListed } from "../core/text.ts";
import { variableUses } from "./from-env.ts";
import type { FlagValue } from "./infer.ts";
import type { SpecNode } from "./node.ts";
import {
  fitsChoices,
  fitsType,
  isList,
  isNumeric,
  keyOf,
  type Operand,
  type Option,
  spellingOf,
  spellingsOf,
  takesValue,
} from "./option.ts";
import { type Mistake, Problem } from "./problem.ts";
import { openSlots, type ParsedCommand, type Use } from "./scan.ts";

export interface Bound {
  flags: Readonly<Record<string, FlagValue>>;
  texts: readonly string[];
  paths: readonly string[];
}

type BindContext = Pick<Context, "cwd" | "env">;

type Fail = (mistake: Mistake) => never;

/** By convention `-` is standard input, not a file. */
const resolvePath = (folders: string[], word: string) => (word === "-" ? word : resolve(...folders, word));

function convert(option: Option, typed: string, cwd: string, fail: Fail): string | number {
  const word = asListed(typed, option.choices);
  const { type = "str" } = option;
  if (option.wide && isWideInteger(word)) return word;
  if (!fitsType(type, word)) fail({ kind: "badNumber", name: spellingOf(option), type, value: word });
  if (!fitsChoices(option, word)) fail({ kind: "badChoice", option, value: word });
  if (isNumeric(type)) return Number(word);
  return type === "path" ? resolvePath([cwd], word) : word;
}

function flagValue(option: Option, supplied: readonly Use[], cwd: string, fail: Fail): FlagValue {
  if (!takesValue(option)) return option.count ? supplied.length : supplied.length > 0;
  const uses = supplied.length || option.default === undefined ? supplied : [[`${option.default}`]];
  const values = uses.flatMap((use): (string | number | true)[] => {
    return use === true ? [true] : [...use.slice(0, -1), convert(option, use.at(-1) ?? "", cwd, fail)];
  });
  return isList(option) ? values : values.at(-1);
}

function bindOperands(
  line: ParsedCommand,
  leaf: SpecNode,
  isSupplied: (spelling: string) => boolean,
  roots: Roots,
  fail: Fail,
) {
  const slots = openSlots(leaf, isSupplied);
  const repeating = slots.findLast((slot) => slot === leaf.rest || slot.remainder);
  const nameOf = (slot: Operand) => slot.name ?? "ARG";
  const missing = slots.slice(line.operands.length).filter((slot) => slot.required);
  const surplus = repeating ? [] : line.operands.slice(slots.length);
  if (missing.length) fail({ kind: "missingOperands", names: missing.map(nameOf) });
  if (surplus.length) fail({ kind: "surplusOperands", words: surplus.map(({ word }) => word) });

  const texts: string[] = [];
  const paths: string[] = [];
  for (const [index, { word, bases }] of line.operands.entries()) {
    const slot = slots[index] ?? repeating ?? {};
    const { type = slot.remainder ? "str" : "path" } = slot;
    if (!fitsType(type, word)) fail({ kind: "badNumber", name: nameOf(slot), type, value: word });
    if (type === "path" && !slot.textWhen?.some(isSupplied))
      paths.push(resolvePath([...roots, ...bases], word));
    else texts.push(word);
  }
  return { texts: Object.freeze(texts), paths: Object.freeze(paths) };
}

/** The folders against which a path operand resolves, outermost first. */
type Roots = string[];

/** Fills in the environment and defaults, and checks every value. Throws a `Problem`. */
export function bind(line: ParsedCommand, { env, cwd }: BindContext): Bound {
  if (line.problem) throw line.problem;
  const fail: Fail = (mistake) => {
    throw new Problem(mistake, line.path);
  };
  const leaf = line.path.at(-1) as SpecNode;
  const options = line.path.flatMap((node) => node.options);
  // A default does not count as supplied.
  const supplied = new Map(
    options.map((option) => [option, line.uses.get(option) ?? variableUses(option, env)]),
  );
  const values = new Map([...supplied].map(([option, uses]) => [option, flagValue(option, uses, cwd, fail)]));
  for (const [option, uses] of supplied) {
    if (option.required && !uses.length && option.default === undefined)
      fail({ kind: "missingOption", option });
  }

  const spelled = (spelling?: string) =>
    options.find((option) => spellingsOf(option).includes(spelling ?? ""));
  const isSupplied = (spelling: string) => Boolean(supplied.get(spelled(spelling) ?? {})?.length);
  // A base from the environment or a default has no place in the line, so it holds for every operand.
  const base = spelled(leaf.operandBase);
  const untypedBase = base && !line.uses.has(base) ? values.get(base) : undefined;
  const roots = typeof untypedBase === "string" ? [cwd, untypedBase] : [cwd];
  // Each typed base starts from the one before it, for the flag as for the operands.
  const typedBases = base && line.uses.get(base)?.flat().map(String);
  if (base && typedBases) values.set(base, resolve(cwd, ...typedBases));

  const entries = [...values].filter(([, value]) => value !== undefined);
  const flags = Object.freeze(Object.fromEntries(entries.map(([option, value]) => [keyOf(option), value])));
  return { flags, ...bindOperands(line, leaf, isSupplied, roots, fail) };
}
