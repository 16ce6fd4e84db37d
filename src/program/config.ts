import { configError } from "../core/errors.ts";
import { isObject, own } from "../core/formats/json.ts";
import type { Secrets } from "../core/secrets.ts";
import { camelCase, didYouMean } from "../core/text.ts";
import { truthOf } from "./from-env.ts";
import type { ConfigModel, UnknownConfig } from "./infer.ts";
import type { SpecNode } from "./node.ts";
import { fitsType } from "./option.ts";

/** The parts of a zod 4 schema that are read here. Zod publishes them for libraries. */
interface Schema {
  _zod: { def: Definition; optin?: string };
  description?: string;
  safeParse(value: unknown): {
    data?: unknown;
    error?: { issues: { path: PropertyKey[]; message: string }[] };
  };
  clone(definition: Definition): Schema;
}

interface Definition {
  type: string;
  secret?: boolean;
  /** Of a secret, whose copy loses the metadata. */
  description?: string;
  defaultValue?: unknown;
  shape?: Record<string, Schema>;
  catchall?: Schema;
  innerType?: Schema;
  in?: Schema;
  element?: Schema;
  valueType?: Schema;
  options?: Schema[];
}

/** Marks a config field as secret: it is hidden in all output, and can be kept in the keychain. */
export function secret<Field extends { _zod: object }>(field: Field): Field {
  const schema = field as unknown as Schema;
  // Zod carries a definition through later calls such as .min(), which it does not do for metadata.
  const definition = Object.defineProperties(
    {},
    Object.getOwnPropertyDescriptors(schema._zod.def),
  ) as Definition;
  const { description } = schema;
  return schema.clone(Object.assign(definition, { secret: true, description })) as unknown as Field;
}

/** The definition inside `.optional()`, `.default()` and the like. */
function unwrap(schema: Schema): Definition {
  const { def } = schema._zod;
  const inner = def.innerType ?? def.in;
  if (!inner) return def;
  const definition = unwrap(inner);
  return def.secret ? { ...definition, secret: true } : definition;
}

export interface ConfigField {
  path: string[];
  /** Zod's name for it, such as `string` or `number`. */
  type: string;
  required: boolean;
  secret: boolean;
  description?: string;
  /** Absent for a secret. */
  default?: unknown;
}

/** A schema, and those inside it by `.optional()` and the like. */
function layersOf(schema: Schema): Schema[] {
  const inner = schema._zod.def.innerType ?? schema._zod.def.in;
  return inner ? [schema, ...layersOf(inner)] : [schema];
}

function fieldsOf(schema: Schema, parent: Omit<ConfigField, "type">): ConfigField[] {
  const { type, shape, secret = parent.secret } = unwrap(schema);
  const field = {
    path: parent.path,
    type,
    secret,
    required: parent.required && schema._zod.optin === undefined,
  };
  if (!shape) {
    const layers = layersOf(schema);
    const fallback = secret ? undefined : layers.find(({ _zod }) => _zod.def.type === "default");
    const description = layers.map((layer) => layer.description ?? layer._zod.def.description).find(Boolean);
    return [{ ...field, description, default: fallback?._zod.def.defaultValue }];
  }
  return Object.entries(shape).flatMap(([key, child]) =>
    fieldsOf(child, { ...field, path: [...field.path, key] }),
  );
}

/** Every field of a model, with nested objects flattened. */
export function configFields(model: ConfigModel): ConfigField[] {
  return fieldsOf(model as unknown as Schema, { path: [], required: true, secret: false });
}

function collectSecrets(
  schema: Schema | undefined,
  value: unknown,
  secrets: Secrets,
  inherited = false,
): void {
  const definition = schema && unwrap(schema);
  const hidden = inherited || definition?.secret === true;
  if (hidden && typeof value === "string") secrets.add(value);
  for (const option of definition?.options ?? []) collectSecrets(option, value, secrets, hidden);
  if (typeof value !== "object" || value === null) return;
  for (const [key, item] of Object.entries(value)) {
    const child =
      own(definition?.shape, key) ?? definition?.element ?? definition?.valueType ?? definition?.catchall;
    collectSecrets(child, item, secrets, hidden);
  }
}

/** A variable gives only text. Text that is not what the field wants stays text, for the model to refuse in its own words. */
function fromText(schema: Schema, text: string): unknown {
  const { type, options } = unwrap(schema);
  const word = text.trim();
  const number = fitsType(/^[+-]?\d+$/.test(word) ? "int" : "float", word) ? Number(word) : undefined;
  const isScalar = type === "number" || type === "boolean" || type === "bigint";
  // `${PORT:-}` leaves the field to its default.
  if (isScalar && word === "") return undefined;
  if (type === "number") return number ?? text;
  if (type === "boolean") return truthOf(word) ?? text;
  if (type === "bigint") return /^[+-]?\d+$/.test(word) ? BigInt(word) : text;
  if (!options && type !== "literal" && type !== "enum") return text;
  const fits = (value: unknown) => value !== undefined && !schema.safeParse(value).error;
  return [text, number, truthOf(word)].find(fits) ?? text;
}

/** Maps snake_case keys to their fields, and refuses the keys that zod would silently drop. */
function normalise(schema: Schema, value: unknown, where: string, prefix = ""): unknown {
  if (typeof value === "string") return fromText(schema, value);
  const { shape, catchall, element, valueType } = unwrap(schema);
  if (valueType && isObject(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        key,
        typeof item === "string" ? fromText(valueType, item) : item,
      ]),
    );
  if (element && Array.isArray(value)) return value.map((item) => normalise(element, item, where, prefix));
  if (!shape || !isObject(value)) return value;
  const fields = new Map<string, unknown>();
  for (const [key, item] of Object.entries(value)) {
    const name = !own(shape, key) && own(shape, camelCase(key)) ? camelCase(key) : key;
    const field = own(shape, name);
    if (fields.has(name))
      throw configError(where, `config "${prefix}${name}" is given twice. Keep one spelling.`);
    if (!field && (!catchall || catchall._zod.def.type === "never")) {
      const known = Object.keys(shape);
      throw configError(
        where,
        `unknown config key "${prefix}${key}".${didYouMean(key, known) || ` Use: ${known.join(", ")}.`}`,
      );
    }
    fields.set(name, field ? normalise(field, item, where, `${prefix}${name}.`) : item);
  }
  return Object.fromEntries(fields);
}

/** What is wrong with one field of a config that may lack the others. */
export function fieldProblem(spec: SpecNode, { path }: ConfigField, given: object): string | undefined {
  const schema = spec.configModel as unknown as Schema;
  const { issues = [] } = schema.safeParse(normalise(schema, given, spec.name)).error ?? {};
  return issues.find((issue) => path.every((key, index) => issue.path[index] === key))?.message;
}

/** Checks one install's config against its tree, and notes its secrets. `where` names the install in errors. */
export function validateConfig(
  spec: SpecNode,
  given: unknown,
  where: string,
  secrets: Secrets,
): UnknownConfig {
  const schema = spec.configModel as unknown as Schema | undefined;
  if (!schema) {
    if (given === undefined || given === null || (isObject(given) && Object.keys(given).length === 0))
      return null;
    throw configError(where, `'${spec.name}' has no configModel, so it takes no config. Remove the config.`);
  }
  // A secret that is a number is still text here.
  collectSecrets(schema, given, secrets);
  const input = normalise(schema, given ?? {}, where);
  collectSecrets(schema, input, secrets);
  const { data, error } = schema.safeParse(input);
  if (error) {
    const problems = error.issues.map(({ path, message }) => `config "${path.join(".")}": ${message}`);
    throw configError(where, secrets.redactText(problems.join("; ")));
  }
  collectSecrets(schema, data, secrets);
  return Object.freeze(data as UnknownConfig);
}
