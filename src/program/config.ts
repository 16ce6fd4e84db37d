import { configError } from "../core/errors.ts";
import { isObject, own } from "../core/formats/json.ts";
import type { Secrets } from "../core/secrets.ts";
import { camelCase, didYouMean } from "../core/text.ts";
import type { ConfigModel, UnknownConfig } from "./infer.ts";
import type { SpecNode } from "./node.ts";

/** The parts of a zod 4 schema that are read here. Zod publishes them for libraries. */
interface Schema {
  _zod: { def: Definition; optin?: string };
  safeParse(value: unknown): {
    data?: unknown;
    error?: { issues: { path: PropertyKey[]; message: string }[] };
  };
  clone(definition: Definition): Schema;
}

interface Definition {
  type: string;
  secret?: boolean;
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
  return schema.clone(Object.assign(definition, { secret: true })) as unknown as Field;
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
}

function fieldsOf(schema: Schema, parent: Omit<ConfigField, "type">): ConfigField[] {
  const { type, shape, secret = parent.secret } = unwrap(schema);
  const field = {
    path: parent.path,
    type,
    secret,
    required: parent.required && schema._zod.optin === undefined,
  };
  if (!shape) return [field];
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

/** Maps snake_case keys to their fields, and refuses the keys that zod would silently drop. */
function normalise(schema: Schema, value: unknown, where: string, prefix = ""): unknown {
  const { shape, catchall, element } = unwrap(schema);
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
