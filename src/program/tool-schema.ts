import { UsageError } from "../core/errors.ts";
import { type JsonObject, own } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { camelCase, kebabCase } from "../core/text.ts";
import { variableUses } from "./from-env.ts";
import { type SpecNode, slotsOf } from "./node.ts";
import {
  isList,
  keyOf,
  MAX_COUNT,
  type Operand,
  type Option,
  spellingOf,
  spellingsOf,
  takesValue,
  wordsOf,
} from "./option.ts";
import type { LeafTool } from "./program.ts";

const JSON_TYPES = { bool: "boolean", str: "string", path: "string", int: "integer", float: "number" };

function optionSchema(option: Option): JsonObject {
  const { type = "bool", description } = option;
  if (option.count) return { type: "integer", minimum: 0, maximum: MAX_COUNT, description };
  const isNumber = type === "int" || type === "float";
  const choices = option.choices?.map((choice) => (isNumber ? Number(choice) : String(choice)));
  const scalar = { type: JSON_TYPES[type], enum: choices };
  if (option.pair)
    return {
      type: "array",
      items: { type: "string" },
      description: `${description ?? ""} (name, value, …)`.trim(),
    };
  if (option.multiple) return { type: "array", items: scalar, description };
  if (option.valueOptional) return { anyOf: [scalar, { type: "boolean" }], description };
  return { ...scalar, description, default: option.default };
}

function optionWords(option: Option, value: unknown): string[] {
  const spelling = spellingOf(option);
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
  if (!hasVariable && option.default === undefined) return words;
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
  return slots.flatMap(({ slot, key }) => {
    const words = [own(input, key) ?? []].flat().map(String);
    const provider = supplied.find((option) =>
      spellingsOf(option).some((spelling) => slot.providedBy?.includes(spelling)),
    );
    if (provider && words.length) throw new UsageError(`Give ${key} or ${keyOf(provider)}, not both.`);
    if (gap && words.length) throw new UsageError(`${key} needs ${gap} as well.`);
    if (!provider && words.length === 0) gap ??= key;
    return words;
  });
}

function operandKeys(slots: readonly Operand[], taken: string[]): string[] {
  const keys = new Set(taken);
  return slots.map((slot) => {
    const base = camelCase(kebabCase(slot.name ?? "")) || "arg";
    let key = base;
    for (let number = 2; keys.has(key); number++) key = `${base}${number}`;
    keys.add(key);
    return key;
  });
}

/** `path` leads from the root to a leaf. A `verbatim` program would take `--` for one more operand. */
export function leafTool(path: readonly SpecNode[], verbatim = false): LeafTool {
  const leaf = path.at(-1) as SpecNode;
  const options = path.flatMap((node) => node.options);
  const keys = operandKeys(slotsOf(leaf), options.map(keyOf));
  const slots = slotsOf(leaf).map((slot, index) => ({ slot, key: keys[index] ?? "" }));

  const slotProperties = slots.map(({ slot, key }) => {
    const scalar = { type: JSON_TYPES[slot.type ?? "path"] };
    const repeats = slot === leaf.rest || slot.remainder;
    return [key, { ...(repeats ? { type: "array", items: scalar } : scalar), description: slot.description }];
  });
  const properties = [...slotProperties, ...options.map((option) => [keyOf(option), optionSchema(option)])];
  const required = [
    ...slots.filter(({ slot }) => slot.required && !slot.providedBy).map(({ key }) => key),
    ...options.filter((option) => option.required && !option.env && option.default === undefined).map(keyOf),
  ];
  const schema = {
    type: "object",
    properties: Object.fromEntries(properties),
    required,
    additionalProperties: false,
  };
  // Leaving out an optional operand must not move a later one into its slot.
  const dependentRequired = slots
    .map(({ key }, index) => {
      return [
        key,
        slots
          .slice(0, index)
          .flatMap((earlier) => (earlier.slot.required || earlier.slot.providedBy ? [] : [earlier.key])),
      ];
    })
    .filter(([, earlier]) => earlier?.length);
  return {
    schema: JSON.parse(
      JSON.stringify({
        ...schema,
        dependentRequired: dependentRequired.length ? Object.fromEntries(dependentRequired) : undefined,
      }),
    ),
    toArgv(input, env) {
      const wordsFor = (option: Option) => checkedWords(option, own(input, keyOf(option)), env);
      const supplied = options.filter(
        (option) => wordsFor(option).length || variableUses(option, env).length,
      );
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
