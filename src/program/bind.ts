import { resolve } from "node:path";
import type { Context } from "../core/context.ts";
import { UsageError } from "../core/errors.ts";
import { isWideInteger } from "../core/formats/wide-integers.ts";
import { REDACTED } from "../core/secrets.ts";
import { asListed } from "../core/text.ts";
import { exclusiveGroups, isOn, suppliedUses } from "./from-env.ts";
import type { ArgValue, FlagValue } from "./infer.ts";
import { type SpecNode, slotsOf } from "./node.ts";
import {
  fitsChoices,
  fitsType,
  isList,
  isNumeric,
  keyOf,
  type Operand,
  type Option,
  operandKeys,
  spellingOf,
  spellingsOf,
  takesValue,
} from "./option.ts";
import { type Mistake, Problem } from "./problem.ts";
import { openSlots, type ParsedCommand, type Use } from "./scan.ts";

export interface Bound {
  flags: Readonly<Record<string, FlagValue>>;
  args: Readonly<Record<string, ArgValue>>;
  texts: readonly string[];
  paths: readonly string[];
}

type BindContext = Pick<Context, "cwd" | "env">;

type Fail = (mistake: Mistake) => never;

/** By convention `-` is standard input, not a file. */
const resolvePath = (folders: string[], word: string) => (word === "-" ? word : resolve(...folders, word));

function convert(option: Option, typed: string, cwd: string, fail: Fail): string | number {
  const word = asListed(typed, option.choices);
  const { type = "str", choices = [] } = option;
  const name = spellingOf(option);
  if (option.secret && word === REDACTED)
    throw new UsageError(
      `${REDACTED} stands for the secret that ${name} was given. Put the real value in its place.`,
    );
  if (option.wide && isWideInteger(word)) return word;
  if (!fitsType(type, word)) fail({ kind: "badNumber", name, type, value: word });
  if (!fitsChoices(option, word)) fail({ kind: "badChoice", name, choices, option, value: word });
  if (isNumeric(type)) return Number(word);
  return type === "path" ? resolvePath([cwd], word) : word;
}

function flagValue(option: Option, supplied: readonly Use[], cwd: string, fail: Fail): FlagValue {
  if (option.count) return supplied.length;
  if (!takesValue(option))
    return supplied.length ? isOn(supplied) : (option.default ?? (option.negatable ? undefined : false));
  const uses = supplied.length || option.default === undefined ? supplied : [[`${option.default}`]];
  const values = uses.flatMap((use): (string | number | true)[] => {
    return typeof use === "boolean"
      ? [true]
      : [...use.slice(0, -1), convert(option, use.at(-1) ?? "", cwd, fail)];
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
  const values = new Map(slotsOf(leaf).map((slot): [Operand, (string | number)[]] => [slot, []]));
  const defaults = slots
    .slice(line.operands.length)
    .flatMap((slot) => (slot.default === undefined ? [] : { word: `${slot.default}`, bases: [] }));
  for (const [index, { word: typed, bases }] of [...line.operands, ...defaults].entries()) {
    const slot = slots[index] ?? repeating ?? {};
    const { type = slot.remainder ? "str" : "path", choices = [] } = slot;
    const word = asListed(typed, choices);
    if (!fitsType(type, word)) fail({ kind: "badNumber", name: nameOf(slot), type, value: word });
    if (!fitsChoices(slot, word)) fail({ kind: "badChoice", name: nameOf(slot), choices, value: word });
    const isPath = type === "path" && !slot.textWhen?.some(isSupplied);
    const value = isPath ? resolvePath([...roots, ...bases], word) : word;
    (isPath ? paths : texts).push(value);
    values.get(slot)?.push(isNumeric(type) ? Number(word) : value);
  }
  const keys = operandKeys(slotsOf(leaf));
  const args = [...values]
    .map(([slot, given], index) => [keys[index], slot === leaf.rest || slot.remainder ? given : given[0]])
    .filter(([, value]) => value !== undefined);
  return {
    args: Object.freeze(Object.fromEntries(args)),
    texts: Object.freeze(texts),
    paths: Object.freeze(paths),
  };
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
  const supplied = new Map(options.map((option) => [option, suppliedUses(option, line, env)]));
  const values = new Map([...supplied].map(([option, uses]) => [option, flagValue(option, uses, cwd, fail)]));
  for (const [option, uses] of supplied) {
    if (option.required && !uses.length && option.default === undefined)
      fail({ kind: "missingOption", option });
  }
  for (const group of exclusiveGroups(line)) {
    const [first, second] = group.filter((option) => isOn(supplied.get(option)));
    if (first && second) fail({ kind: "exclusiveOptions", options: [first, second] });
  }

  const spelled = (spelling?: string) =>
    options.find((option) => spellingsOf(option).includes(spelling ?? ""));
  const isSupplied = (spelling: string) => isOn(supplied.get(spelled(spelling) ?? {}));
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
