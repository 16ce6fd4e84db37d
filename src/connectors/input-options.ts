import { UsageError } from "../core/errors.ts";
import { asList, asObject, isObject, type JsonObject, own, parseJson } from "../core/formats/json.ts";
import { schemaProblems } from "../core/formats/json-schema.ts";
import {
  mapWideIntegers,
  markedInteger,
  markWideIntegers,
  rounded,
  withDigits,
} from "../core/formats/wide-integers.ts";
import { checkNesting } from "../core/limits.ts";
import { kebabCase, oneLine } from "../core/text.ts";
import type { FlagValue } from "../program/infer.ts";
import { fitsChoices, fitsType, keyOf, type Option } from "../program/option.ts";
import { KEPT_OPTIONS } from "../program/program.ts";

type Flags = Readonly<Record<string, FlagValue>>;

/** A JSON Schema object as a leaf's options, and the ways between a line and an input. */
export interface InputOptions {
  /** One for each property, then `--input`. None is required, since `--input` can stand in for any. */
  options: Option[];
  /** Lays the options over `--input`. Throws a `UsageError` unless the result fits the schema. */
  toInput(flags: Flags): JsonObject;
  /** The words from which `toInput` gives this input back. Its values stay values: none can become a flag. */
  toArgv(input: JsonObject): string[];
}

/** How one property is typed on a command line. */
interface Form {
  option: Option;
  /** The value that the parsed flag stands for. */
  read(flag: FlagValue, spelling: string): unknown;
  /** One word for each use of the option, or undefined if the option cannot say this value. */
  write(value: unknown): string[] | undefined;
}

const WHOLE_INPUT: Option = {
  long: "--input",
  type: "str",
  metavar: "JSON",
  description: "the whole input as one JSON object; other options override its fields",
};

/** The last two are global only in Belay's own command line, which `belay run` passes through. */
const RESERVED: Option[] = [WHOLE_INPUT, ...KEPT_OPTIONS, { long: "--trust" }, { long: "--session-id" }];

const SCALAR_TYPES = { string: "str", integer: "int", number: "float" } as const;

/** The schemas that a value may fit, other than null. Generators wrap even plain types in these ways. */
function alternatives(schema: unknown, root: JsonObject, depth = 0): JsonObject[] {
  if (!isObject(schema) || depth > 4) return [{}];
  const [, table = "", name = ""] = /^#\/(\$defs|definitions)\/(.+)$/.exec(`${schema.$ref}`) ?? [];
  const definitions = own(root, table);
  if (isObject(definitions)) return alternatives(own(definitions, name), root, depth + 1);
  const branches = schema.type === undefined && (schema.anyOf ?? schema.oneOf);
  if (Array.isArray(branches)) return branches.flatMap((branch) => alternatives(branch, root, depth + 1));
  const isTextEnum = Array.isArray(schema.enum) && schema.enum.every((item) => typeof item === "string");
  const types = [schema.type ?? (isTextEnum ? "string" : undefined)].flat();
  return types.filter((type) => type !== "null").map((type) => ({ ...schema, type }));
}

function scalarForm([schema, ...others]: JsonObject[], wide: boolean): Form | undefined {
  const type = own(SCALAR_TYPES, `${schema?.type}`);
  if (!schema || !type || others.length) return undefined;
  const fits = (value: unknown): value is string | number =>
    typeof value === (type === "str" ? "string" : "number") && fitsType(type, `${value}`);
  const choices = Array.isArray(schema.enum) ? schema.enum.filter(fits) : [];
  const takesWide = wide && type !== "str" && choices.length === 0;
  const option = { type, choices: choices.length ? choices : undefined, ...(takesWide && { wide }) };
  return {
    option,
    read: (flag) => (takesWide && typeof flag === "string" ? markedInteger(flag) : flag),
    write: (value) => (fits(value) && fitsChoices(option, `${value}`) ? [`${value}`] : undefined),
  };
}

function listForm(item: Form): Form {
  return {
    option: { ...item.option, multiple: true },
    read: (flag, spelling) => [flag].flat().map((each) => item.read(each, spelling)),
    write(value) {
      if (!Array.isArray(value) || value.length === 0) return undefined;
      const words = value.map((each) => item.write(each)?.[0]);
      return words.every((word) => word !== undefined) ? words : undefined;
    },
  };
}

/** `--force` is true and `--force=false` is false. Left out, it is neither, and the tool's default holds. */
const BOOLEAN_FORM: Form = {
  option: { type: "str", valueOptional: true, choices: ["true", "false"], metavar: "BOOL" },
  read: (flag) => flag !== "false",
  write: (value) => (typeof value === "boolean" ? [`${value}`] : undefined),
};

/** Like `parseJson`, but it marks or refuses an integer that it would round: that would be another record's id. */
function parseFlag(flag: FlagValue, spelling: string, wide: boolean): unknown {
  const value = checkNesting(parseJson(wide ? markWideIntegers(`${flag}`) : `${flag}`), spelling);
  if (value === undefined || wide) return value;
  mapWideIntegers(`${flag}`, (digits) => {
    throw new UsageError(
      `${spelling}: ${digits} is beyond 2^53, and would be rounded. If the tool takes text there, write "${digits}".`,
    );
  });
  return value;
}

function jsonForm(allowsText: boolean, wide: boolean): Form {
  return {
    option: { type: "str", metavar: "JSON" },
    read(flag, spelling) {
      const value = parseFlag(flag, spelling, wide);
      if (value !== undefined) return value;
      if (allowsText) return flag;
      throw new UsageError(`${spelling} takes JSON, such as '{"name": "value"}' or '[1, 2]'.`);
    },
    write: (value) => [withDigits(JSON.stringify(value))],
  };
}

function formOf(property: unknown, root: JsonObject, wide: boolean): Form {
  const schemas = alternatives(property, root);
  const only = schemas.length === 1 ? schemas[0] : undefined;
  if (only?.type === "boolean") return BOOLEAN_FORM;
  const item =
    only?.type === "array" && !only.prefixItems && scalarForm(alternatives(only.items, root), wide);
  if (item) return listForm(item);
  return (
    scalarForm(schemas, wide) ??
    jsonForm(
      schemas.some(({ type = "string" }) => type === "string"),
      wide,
    )
  );
}

/** Two options clash when they fill the same key, which is looser than having the same spelling. */
function freeSpelling(name: string, takenKeys: Set<string>): string {
  const word = kebabCase(name) || "value";
  const isReserved = RESERVED.some((option) => keyOf(option) === keyOf({ long: word }));
  const base = isReserved ? `--arg-${word}` : `--${word}`;
  let long = base;
  for (let number = 2; takenKeys.has(keyOf({ long })); number++) long = `${base}-${number}`;
  takenKeys.add(keyOf({ long }));
  return long;
}

function helpOf(property: unknown, isRequired: boolean): string | undefined {
  const { description, title, default: fallback } = isObject(property) ? property : ({} as JsonObject);
  const summary = description ?? title;
  const parts = [
    typeof summary === "string" && oneLine(summary),
    isRequired && "(required)",
    fallback !== undefined && fallback !== null && `(default: ${JSON.stringify(fallback)})`,
  ];
  return parts.filter(Boolean).join(" ") || undefined;
}

function wholeInput(flag: FlagValue, wide: boolean): JsonObject {
  const input = flag === undefined ? {} : parseFlag(flag, "--input", wide);
  if (!isObject(input)) throw new UsageError(`--input takes one JSON object, such as '{"name": "value"}'.`);
  return input;
}

/** With `wide`, an input may hold marked integers, which are written with all their digits. */
export function inputOptions(schema: JsonObject, { wide = false } = {}): InputOptions {
  const required = asList(schema.required);
  const takenKeys = new Set<string>();
  const fields = Object.entries(asObject(schema.properties)).map(([name, property]) => {
    const form = formOf(property, schema, wide);
    const description = helpOf(property, required.includes(name));
    return { ...form, name, option: { ...form.option, long: freeSpelling(name, takenKeys), description } };
  });

  function check(input: JsonObject): void {
    const missing = fields.filter(({ name }) => required.includes(name) && !Object.hasOwn(input, name));
    if (missing.length)
      throw new UsageError(`Missing ${missing.map(({ option }) => option.long).join(", ")}. See --help.`);
    // The validator would find an inherited `constructor`, and take it for a field.
    const problems = schemaProblems(schema, Object.assign(Object.create(null), rounded(input)));
    if (problems.length) throw new UsageError(`Invalid input: ${problems.join(" ")}`);
  }

  return {
    options: [...fields.map(({ option }) => option), WHOLE_INPUT],
    toInput(flags) {
      const given = fields.flatMap(({ name, option, read }) => {
        const flag = own(flags, keyOf(option));
        const isAbsent = flag === undefined || (Array.isArray(flag) && flag.length === 0);
        return isAbsent ? [] : [[name, read(flag, option.long)]];
      });
      const input = { ...wholeInput(flags.input, wide), ...Object.fromEntries(given) };
      check(input);
      return input;
    },
    toArgv(input) {
      // A number this large has been rounded already, and must not pass for exact.
      if (wide) parseFlag(JSON.stringify(input), "The input", false);
      const argv: string[] = [];
      const unsaid: [string, unknown][] = [];
      for (const [name, value] of Object.entries(input)) {
        if (value === undefined) continue;
        const field = fields.find((each) => each.name === name);
        const words = field?.write(value);
        if (field && words) argv.push(...words.map((word) => `${field.option.long}=${word}`));
        else unsaid.push([name, value]);
      }
      return unsaid.length
        ? [...argv, `--input=${withDigits(JSON.stringify(Object.fromEntries(unsaid)))}`]
        : argv;
    },
  };
}
