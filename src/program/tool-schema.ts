import { UsageError } from "../core/errors.ts";
import { type JsonObject, own } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { exclusiveGroups, isOn, variableUses } from "./from-env.ts";
import { type SpecNode, slotsOf } from "./node.ts";
import {
  isList,
  isNegatable,
  isNumeric,
  keyOf,
  MAX_COUNT,
  type Operand,
  type Option,
  operandKeys,
  spellingOf,
  spellingsOf,
  takesValue,
  wordsOf,
} from "./option.ts";
import { type LeafTool, PAGE_OPTIONS } from "./program.ts";

const JSON_TYPES = { bool: "boolean", str: "string", path: "string", int: "integer", float: "number" };

const FIELDS: Option = {
  long: "--fields",
  type: "str",
  description: "return only these fields, as in id,owner.name",
};

/** A declared choice or default, which may be written as text or as a number, as the value that it stands for. */
function typed(type: Option["type"], value: Option["default"]): Option["default"] {
  if (value === undefined || typeof value === "boolean") return value;
  return isNumeric(type) ? Number(value) : String(value);
}

function optionSchema(option: Option): JsonObject {
  const { type = "bool", description } = option;
  if (option.count) return { type: "integer", minimum: 0, maximum: MAX_COUNT, description };
  const choices = option.choices?.map((choice) => typed(type, choice));
  const scalar = { type: JSON_TYPES[type], enum: choices };
  if (option.pair)
    return {
      type: "array",
      items: { type: "string" },
      description: `${description ?? ""} (name, value, …)`.trim(),
    };
  if (option.multiple) return { type: "array", items: scalar, description };
  if (option.valueOptional) return { anyOf: [scalar, { type: "boolean" }], description };
  if (option.secret) return { ...scalar, description, writeOnly: true };
  return { ...scalar, description, default: typed(type, option.default) };
}

function optionWords(option: Option, value: unknown): string[] {
  const spelling = spellingOf(option);
  if (value === false && isNegatable(option)) return wordsOf(option, false);
  // Leaving a flag out means false, unless false is one of its values.
  if (value === undefined || (value === false && !option.choices?.includes("false"))) return [];
  if (!takesValue(option)) return Array<string>(Number(value)).fill(spelling);
  const values = isList(option) ? (value as unknown[]) : [value];
  if (option.pair && values.length % 2)
    throw new UsageError(`${keyOf(option)} needs a value after each name, so an even number of items.`);
  if (option.pair) return values.flatMap((item, index) => (index % 2 ? [`${item}`] : [spelling, `${item}`]));
  return values.flatMap((item) => wordsOf(option, item === true || `${item}`));
}

/** A line says false, zero or an empty list by leaving the option out, which lets its fallback in. */
function checkedWords(option: Option, value: unknown, env: Env): string[] {
  const words = optionWords(option, value);
  if (value === undefined || words.length) return words;
  const hasVariable = variableUses(option, env).length > 0;
  if (!hasVariable && (option.default === undefined || option.default === false)) return words;
  const cause = hasVariable ? `${option.env} is set for this server` : `it defaults to '${option.default}'`;
  throw new UsageError(`${keyOf(option)} cannot be ${JSON.stringify(value)}, because ${cause}.`);
}

/** Operands are known only by their order, so each must land in the slot that it was given for. */
function operandWords(
  slots: { slot: Operand; key: string }[],
  input: JsonObject,
  supplied: Option[],
): string[] {
  let gap: string | undefined;
  return slots.flatMap(({ slot, key }, index) => {
    const isFollowed = slots.slice(index + 1).some((later) => own(input, later.key) !== undefined);
    const given = own(input, key);
    const provider = supplied.find((option) =>
      spellingsOf(option).some((spelling) => slot.providedBy?.includes(spelling)),
    );
    const words = [given ?? (isFollowed && !provider ? slot.default : undefined) ?? []].flat().map(String);
    if (provider && words.length) throw new UsageError(`Give ${key} or ${keyOf(provider)}, not both.`);
    if (gap && words.length) throw new UsageError(`${key} needs ${gap} as well.`);
    if (!provider && words.length === 0) gap ??= key;
    return words;
  });
}

/** The global flags that a client may give, where no option of the program's has their name or could be taken for it. */
function sharedOptions(leaf: SpecNode, declared: Option[], taken: string[]): Option[] {
  return [...(leaf.paged ? PAGE_OPTIONS : []), FIELDS].filter(
    (shared) =>
      !taken.includes(keyOf(shared)) && !declared.some(({ long }) => long?.startsWith(spellingOf(shared))),
  );
}

function slotSchema(slot: Operand, repeats: boolean): JsonObject {
  const { type = "path", description, choices } = slot;
  const scalar = { type: JSON_TYPES[type], enum: choices?.map((choice) => typed(type, choice)) };
  if (repeats) return { type: "array", items: scalar, description };
  return { ...scalar, description, default: typed(type, slot.default) };
}

/** The optional operands before each one. Leaving one of those out must not move a later one into its slot. */
function dependenciesOf(slots: { slot: Operand; key: string }[]): Record<string, string[]> | undefined {
  const dependencies: [string, string[]][] = [];
  const optional: string[] = [];
  for (const { slot, key } of slots) {
    if (optional.length) dependencies.push([key, [...optional]]);
    if (!slot.required && !slot.providedBy && slot.default === undefined) optional.push(key);
  }
  return dependencies.length ? Object.fromEntries(dependencies) : undefined;
}

/** `path` leads from the root to a leaf. A `verbatim` program would take `--` for one more operand. */
export function leafTool(path: readonly SpecNode[], verbatim = false): LeafTool {
  const leaf = path.at(-1) as SpecNode;
  const declared = path.flatMap((node) => node.options);
  const keys = operandKeys([...slotsOf(leaf), { name: "stdin" }], declared.map(keyOf));
  const stdinKey = leaf.stdin && keys.at(-1);
  const options = [
    ...declared.filter(({ hidden, required }) => !hidden || required),
    ...(verbatim ? [] : sharedOptions(leaf, declared, [...keys, ...declared.map(keyOf)])),
  ];
  const slots = slotsOf(leaf).map((slot, index) => ({ slot, key: keys[index] ?? "" }));

  const groups = exclusiveGroups({ path });
  function described(option: Option): Option {
    const rivals = groups.flatMap((group) =>
      group.includes(option) ? group.filter((each) => each !== option) : [],
    );
    const note = `(not with ${rivals.map(keyOf).join(" or ")})`;
    return rivals.length ? { ...option, description: `${option.description ?? ""} ${note}`.trim() } : option;
  }
  const properties = [
    ...slots.map(({ slot, key }) => [key, slotSchema(slot, slot === leaf.rest || slot.remainder === true)]),
    ...(stdinKey
      ? [[stdinKey, { type: "string", description: "the text that the command reads as its input" }]]
      : []),
    ...options.map((option) => [keyOf(option), optionSchema(described(option))]),
  ];
  const required = [
    ...slots.filter(({ slot }) => slot.required && !slot.providedBy).map(({ key }) => key),
    ...(leaf.stdin === "required" ? [stdinKey] : []),
    ...options.filter((option) => option.required && !option.env && option.default === undefined).map(keyOf),
  ];
  const schema = {
    type: "object",
    properties: Object.fromEntries(properties),
    required,
    additionalProperties: false,
    dependentRequired: dependenciesOf(slots),
  };
  return {
    schema: JSON.parse(JSON.stringify(schema)),
    stdinKey,
    toArgv(input, env) {
      const wordsFor = (option: Option) => checkedWords(option, own(input, keyOf(option)), env);
      const supplied = options.filter((option) => wordsFor(option).length || isOn(variableUses(option, env)));
      const operands = operandWords(slots, input, supplied);
      const ambiguous = (word: string) =>
        word.startsWith("-") || leaf.ignoreTokens?.includes(word) || leaf.oldOptionStyle;
      return [
        ...path.slice(1).map(({ name }) => name),
        ...options.flatMap(wordsFor),
        ...(!verbatim && operands.some(ambiguous) ? ["--"] : []),
        ...operands,
      ];
    },
  };
}
