import { isObject, type JsonObject, own, stringsIn } from "../../core/formats/json.ts";
import { REDACTED, type Secrets } from "../../core/secrets.ts";
import { camelCase } from "../../core/text.ts";
import type { Resource } from "../resources/resource.ts";
import type { ShellState } from "../virtual/sessions.ts";

/** The parts of a zod 4 schema that can lead to a secret. */
interface Schema {
  _zod: { def: Definition };
}

type Wrapping = "innerType" | "in" | "out" | "left" | "right";
type Holding = "element" | "keyType" | "valueType" | "catchall" | "rest";

interface Definition extends Partial<Record<Wrapping | Holding, Schema | null>> {
  secret?: boolean;
  shape?: Record<string, Schema>;
  options?: Schema[];
  items?: Schema[];
  getter?(): Schema;
}

type Schemas = readonly (Schema | null | undefined)[];

/** Every definition that may describe one value. In a union, a field that any branch calls secret is one. */
function definitionsOf(schemas: Schemas, found = new Set<Definition>()): Definition[] {
  for (const schema of schemas) {
    const def = schema?._zod.def;
    if (!def || found.has(def)) continue;
    found.add(def);
    const { innerType, out, left, right, options = [] } = def;
    definitionsOf([innerType, def.in, out, left, right, def.getter?.(), ...options], found);
  }
  return [...found];
}

function schemasAt({ shape, items, element, valueType, catchall, rest }: Definition, key: string): Schemas {
  const field = own(shape, key) ?? own(shape, camelCase(key)) ?? items?.[Number(key)];
  return [field ?? element ?? valueType ?? catchall ?? rest];
}

const isPlain = (value: unknown): value is JsonObject =>
  isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));

function hide(value: unknown, schemas: Schemas, secrets: Secrets, above: readonly unknown[]): unknown {
  if (value === undefined || value === null) return value;
  if (above.includes(value)) return REDACTED;
  const definitions = definitionsOf(schemas);
  const keys = definitionsOf(definitions.map(({ keyType }) => keyType));
  if (definitions.some(({ secret }) => secret)) {
    for (const text of stringsIn(hide(value, [], secrets, above))) secrets.add(text);
    return REDACTED;
  }
  if (keys.some(({ secret }) => secret)) return REDACTED;
  const inner = (item: unknown, key: string) =>
    hide(
      item,
      definitions.flatMap((each) => schemasAt(each, key)),
      secrets,
      [...above, value],
    );
  if (Array.isArray(value)) return value.map((item, index) => inner(item, String(index)));
  if (isPlain(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item, key)]));
  // JSON would turn a function, a date or a client into something else, so it too must be given again.
  return typeof value === "string" || typeof value === "boolean" || Number.isFinite(value) ? value : REDACTED;
}

/** A config as JSON, without the fields that its model marks as secret. `secrets` learns their values. */
export function storableConfig(config: unknown, model: unknown, secrets: Secrets): JsonObject | null {
  const hidden = hide(config, [model as Schema | undefined], secrets, []);
  if (hidden !== REDACTED) return isObject(hidden) ? hidden : null;
  return Object.fromEntries(Object.keys(config as object).map((key) => [key, REDACTED]));
}

/** A JSON value without the known secrets, in its keys either. */
export function withoutSecrets<Value>(value: Value, secrets: Secrets): Value {
  if (Array.isArray(value)) return value.map((item) => withoutSecrets(item, secrets)) as Value;
  if (!isObject(value)) return secrets.redact(value);
  const entries = Object.entries(value).map((entry) => withoutSecrets(entry, secrets));
  return Object.fromEntries(entries) as Value;
}

export const holdsSecret = (text: string, secrets: Secrets): boolean => secrets.redactText(text) !== text;

export function storableMountConfig(
  { config, secretKeys = [] }: Resource,
  secrets: Secrets,
): JsonObject | null {
  if (!config) return null;
  const hidden = secretKeys.filter((key) => own(config, key) !== undefined).map((key) => [key, REDACTED]);
  return withoutSecrets(
    storableConfig({ ...config, ...Object.fromEntries(hidden) }, undefined, secrets),
    secrets,
  );
}

/** `<REDACTED>` in a function's source would be read as two redirections, and might not parse. */
const STAND_IN = "left_out() { echo 'This function held a secret, so it was not kept.' >&2; return 1; }";

export function storableShell(state: ShellState, secrets: Secrets): ShellState {
  const { variables, arrays, functions } = state;
  const sources = Object.entries(functions).map(([name, source]) => [
    name,
    holdsSecret(source, secrets) ? STAND_IN : source,
  ]);
  return {
    ...secrets.redact(state),
    variables: withoutSecrets(variables, secrets),
    arrays: withoutSecrets(arrays, secrets),
    functions: withoutSecrets(Object.fromEntries(sources), secrets),
  };
}

/** The dotted names of the fields that must be given again. */
export function redactedFields(value: unknown, name = ""): string[] {
  if (typeof value === "string") return value.includes(REDACTED) ? [name] : [];
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) => {
    const field = name ? `${name}.${key}` : key;
    return key.includes(REDACTED) ? [field] : redactedFields(item, field);
  });
}
