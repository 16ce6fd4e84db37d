import { CLIError } from "../core/errors.ts";
import { didYouMean } from "../core/text.ts";
import { isGroup, type Limit, type SpecNode, slotsOf } from "./node.ts";
import {
  fitsChoices,
  fitsType,
  isList,
  isNegatable,
  isNumeric,
  keyOf,
  negationOf,
  type Operand,
  type Option,
  spellingOf,
  spellingsOf,
  takesValue,
} from "./option.ts";

const names = (list: string) => list.split(" ");

const NODE_FIELDS = names(
  "name aliases description epilog write destructive production fn subcommands options positional rest limit " +
    "audit personOnly served resolve preview effect ignoreTokens oldOptionStyle operandBase version usageStyle docs serves script runtime configModel " +
    "client hidden stdin paged output exclusive",
);
const OPTION_FIELDS = names(
  "short long type description metavar required env default choices multiple count pair numericShorthand " +
    "valueOptional shortValue wide negatable hidden secret",
);
const OPERAND_FIELDS = names("name type description required providedBy textWhen remainder choices default");
const LIMIT_NUMBERS = ["maxLines", "maxBytes", "timeoutSeconds"] as const;
const VALUE_TYPES = names("str int float path");
const LEAF_FIELDS = ["audit", "personOnly", "served", "stdin", "paged", "output"] as const;
const ROOT_FIELDS = ["configModel", "client", "script", "serves"] as const;

/** If a program could take these for its own, a caller could not tell data from consent. */
const RESERVED_FLAGS = ["--approve", "--confirm-production"];

/** Each check yields its problems, with the fix. */
type Problems = Generator<string>;

/** A mistyped `destructive` would leave a command ungated, so no unknown field passes. */
function* unknownFields(what: string, value: object, known: readonly string[]): Problems {
  for (const field of Object.keys(value)) {
    if (!known.includes(field)) yield `${what} has no field '${field}'.${didYouMean(field, known)}`;
  }
}

function* oneOf(what: string, value: string | undefined, known: string[]): Problems {
  if (value !== undefined && !known.includes(value))
    yield `${what} is '${value}'. Use one of: ${known.join(", ")}.`;
}

function* repeats(values: readonly string[]): Generator<string> {
  const seen = new Set<string>();
  for (const value of values) {
    if (seen.has(value)) yield value;
    seen.add(value);
  }
}

function* checkKind(node: SpecNode): Problems {
  const kinds = [(node.fn ?? node.resolve) !== undefined, isGroup(node), node.script !== undefined].filter(
    Boolean,
  );
  if (kinds.length !== 1) yield "give it exactly one of fn, subcommands and script.";
  if (node.fn !== undefined && typeof node.fn !== "function") yield "fn must be a function.";
  if (node.resolve !== undefined && (node.fn || node.production || typeof node.resolve !== "function"))
    yield "resolve must be a function, in place of fn and production.";
  if (node.preview !== undefined && !(node.fn && typeof node.preview === "function"))
    yield "preview must be a function, beside fn.";
  if (node.script !== undefined && node.configModel)
    yield "a script takes no configModel. Remove one of the two.";
  if (node.runtime !== undefined && node.script === undefined) yield "runtime needs a script.";
  if (node.configModel && node.configModel._zod?.def.type !== "object")
    yield "configModel must be a zod object.";
  if (node.client !== undefined && typeof node.client?.open !== "function")
    yield "client must be { open, close }, with a function for open.";
  if (node.output !== undefined && typeof node.output !== "object")
    yield "output must be a zod schema or a JSON Schema.";
  if (node.paged && (node.write || !node.fn)) yield "paged belongs on a leaf that only reads, and has fn.";
  if (!isGroup(node)) return;
  if (slotsOf(node).length) yield "a group takes no operands. Move them to its leaves.";
  if (node.write || node.production) yield "write, destructive and production belong on its leaves.";
  for (const field of LEAF_FIELDS) if (node[field] !== undefined) yield `${field} belongs on its leaves.`;
}

function* checkChildren({ subcommands }: SpecNode): Problems {
  if (!subcommands.every((child) => Object.isFrozen(child)))
    yield "every subcommand must be a new CLISpec({…}).";
  for (const word of repeats(subcommands.flatMap((child) => [child.name, ...child.aliases]))) {
    yield `two subcommands answer to '${word}'. Rename one.`;
  }
  for (const child of subcommands) {
    const dashed = [child.name, ...child.aliases].find((word) => word.startsWith("-"));
    if (dashed) yield `the subcommand '${dashed}' would be read as an option. Drop the dash.`;
    for (const field of ROOT_FIELDS) {
      if (child[field] !== undefined) yield `'${child.name}' has ${field}, which belongs on the root.`;
    }
  }
}

function* checkValues(option: Option, name: string): Problems {
  if (!takesValue(option)) {
    for (const field of [
      "choices",
      "multiple",
      "pair",
      "valueOptional",
      "numericShorthand",
      "secret",
    ] as const)
      if (option[field]) yield `${name} is a boolean, so ${field} needs a type.`;
    if (option.default !== undefined && (option.count || typeof option.default !== "boolean"))
      yield `${name} is a boolean, so default needs a type, or must be true or false.`;
    if (isNegatable(option) && (!option.long || option.count))
      yield `${name} needs a long spelling and no count, so that --no-NAME can turn it off.`;
    return;
  }
  if (option.negatable) yield `${name} takes a value, so it cannot be negatable.`;
  if (option.count) yield `${name} takes a value, so it cannot count.`;
  if (option.valueOptional && (!option.long || option.pair))
    yield `${name}: valueOptional needs long, and no pair.`;
  yield* checkChoices(option, name);
}

function* checkChoices(option: Option | Operand, name: string): Problems {
  const { type = "path", choices } = option;
  if (choices?.length === 0) yield `${name} has an empty list of choices.`;
  for (const choice of choices ?? []) {
    if (!fitsType(type, `${choice}`)) yield `${name}: the choice '${choice}' is not a valid ${type}.`;
  }
  if (option.default === undefined) return;
  const word = `${option.default}`;
  const rightKind =
    typeof option.default === "string" || (typeof option.default === "number" && isNumeric(type));
  if (!rightKind || !fitsType(type, word)) yield `${name}: the default '${word}' is not a valid ${type}.`;
  if (!fitsChoices(option, word)) yield `${name}: the default '${word}' is not among its choices.`;
}

function* checkOption(option: Option): Problems {
  const { short, long } = option;
  const name = `option ${spellingOf(option)}`;
  yield* unknownFields(name, option, OPTION_FIELDS);
  if (!short && !long) yield "an option needs a spelling: short, long or both.";
  if (short && !/^-[^\s=-]$/.test(short)) yield `${name}: short must be a dash and one character, like -v.`;
  if (long && !/^--[^\s=-][^\s=]*$/.test(long))
    yield `${name}: long must be two dashes and a word, like --all.`;
  if (long && RESERVED_FLAGS.includes(long)) yield `${name} is reserved for consent. Choose another name.`;
  yield* oneOf(`${name}: type`, option.type, ["bool", ...VALUE_TYPES]);
  yield* checkValues(option, name);
}

/** Two options clash by spelling, or by filling the same key. */
const identitiesOf = (option: Option) => [
  ...spellingsOf(option),
  ...(isNegatable(option) ? [negationOf(option)] : []),
  `the key ${keyOf(option)}`,
];

function* checkDescendants(node: SpecNode, taken: Set<string>): Problems {
  for (const child of node.subcommands) {
    const clash = child.options.flatMap(identitiesOf).find((identity) => taken.has(identity));
    if (clash) yield `both it and '${child.name}' declare ${clash}. Keep one.`;
    yield* checkDescendants(child, taken);
  }
}

function* checkOptions(node: SpecNode): Problems {
  for (const option of node.options) yield* checkOption(option);
  const identities = node.options.flatMap(identitiesOf);
  for (const identity of repeats(identities)) yield `${identity} is declared twice.`;
  if (identities.length) yield* checkDescendants(node, new Set(identities));
  if (node.operandBase === undefined) return;
  const base = node.options.find((option) => spellingsOf(option).includes(node.operandBase ?? ""));
  if (base?.type !== "path" || isList(base) || base.valueOptional) {
    yield `operandBase '${node.operandBase}' must be the spelling of one of its single-value path options.`;
  }
}

function* checkOperand(operand: Operand, earlier: readonly Operand[], isLast: boolean): Problems {
  const name = `operand ${operand.name ?? "ARG"}`;
  yield* unknownFields(name, operand, OPERAND_FIELDS);
  yield* oneOf(`${name}: type`, operand.type, VALUE_TYPES);
  if (operand.remainder && !isLast) yield `${name}: only the last slot can be a remainder.`;
  yield* checkChoices(operand, name);
  if (operand.choices && (operand.type ?? "path") === "path")
    yield `${name} has choices, so give it the type str.`;
  if (operand.default === undefined) return;
  if (operand.required) yield `${name} has a default, so it cannot be required.`;
  if (earlier.some((slot) => !slot.required && slot.default === undefined))
    yield `${name} has a default, so each operand before it must have one too, or be required.`;
}

function* checkNode(node: SpecNode): Problems {
  yield* unknownFields("a node", node, NODE_FIELDS);
  for (const word of [node.name, ...node.aliases]) {
    if (typeof word !== "string" || !/^\S+$/.test(word))
      yield `a name or alias must be one word, not '${word}'.`;
  }
  yield* checkKind(node);
  yield* checkChildren(node);
  yield* checkOptions(node);
  const slots = slotsOf(node);
  for (const [index, slot] of slots.entries())
    yield* checkOperand(slot, slots.slice(0, index), index === slots.length - 1);
  yield* oneOf("usageStyle", node.usageStyle, ["argparse", "git", "clap"]);
  yield* oneOf("stdin", node.stdin, ["required", "optional"]);
  if (node.exclusive && !node.exclusive.every((group) => Array.isArray(group) && group.length > 1))
    yield 'exclusive must be lists of two spellings or more, like [["--open", "--closed"]].';
  if (node.limit) yield* checkLimit(node.limit);
}

export function* checkLimit(limit: Limit): Problems {
  yield* unknownFields("limit", limit, [...LIMIT_NUMBERS, "onExceed"]);
  yield* oneOf("limit.onExceed", limit.onExceed, ["truncate", "error"]);
  for (const field of LIMIT_NUMBERS) {
    if (!((limit[field] ?? 1) > 0)) yield `limit.${field} must be a number above zero.`;
  }
}

function* checkInTree(node: SpecNode, options: readonly Option[]): Problems {
  const isUnknown = (spelling: string) => !options.some((option) => spellingsOf(option).includes(spelling));
  for (const { name = "ARG", providedBy = [], textWhen = [] } of slotsOf(node))
    for (const spelling of [...providedBy, ...textWhen].filter(isUnknown))
      yield `operand ${name} depends on '${spelling}', which is not one of its options' spellings.`;
  for (const spelling of node.exclusive?.flat().filter(isUnknown) ?? [])
    yield `exclusive names '${spelling}', which is not one of its options' spellings.`;
  if (node.paged && options.some(({ long }) => long?.startsWith("--cursor")))
    yield "paged gives it --cursor, as inv.cursor. Remove your own option.";
}

/** Checks what only a whole tree shows: a leaf may name an option of any group above it. */
export function validateRoot(node: SpecNode, inherited: readonly Option[] = []): void {
  const options = [...inherited, ...node.options];
  for (const child of node.subcommands) validateRoot(child, options);
  const [problem] = checkInTree(node, options);
  if (problem) throw new CLIError("INVALID_CONFIG", `Command '${node.name}': ${problem}`);
}

/** Throws at the first problem. Children have been validated already, when they were constructed. */
export function validateNode(node: SpecNode): void {
  const [problem] = checkNode(node);
  if (problem) throw new CLIError("INVALID_CONFIG", `Command '${node.name}': ${problem}`);
}
