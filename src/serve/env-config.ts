import { CLIError, configError } from "../core/errors.ts";
import { isObject, type JsonObject, own, parseJson } from "../core/formats/json.ts";
import { constantCase } from "../core/text.ts";
import { type ConfigField, configFields, validateConfig } from "../program/config.ts";
import type { UnknownConfig } from "../program/infer.ts";
import type { ConfigContext } from "../program/program.ts";
import type { CLISpec } from "../program/spec.ts";

const JSON_TYPES = new Set(["number", "int", "boolean", "array", "record", "tuple"]);

/** `PAGER_BASE_URL` for the field `baseUrl` of the program `pager`. */
export function variableOf(spec: CLISpec, { path }: ConfigField): string {
  return [spec.name, ...path].map(constantCase).join("_");
}

export const fieldName = ({ path }: ConfigField): string => path.join(".");

/** Text that is not what the field wants stays text, for the model to refuse in its own words. */
function toValue(text: string, { type }: ConfigField): unknown {
  if (type === "boolean" && /^[01]$/.test(text)) return text === "1";
  return JSON_TYPES.has(type) ? (parseJson(text) ?? text) : text;
}

function setAt(target: JsonObject, [key = "", ...below]: string[], value: unknown): void {
  if (below.length === 0) {
    target[key] = value;
    return;
  }
  const child = own(target, key);
  target[key] = isObject(child) ? child : {};
  setAt(target[key] as JsonObject, below, value);
}

/** The values that `login` stored for these fields, by field name. */
async function storedValues(
  spec: CLISpec,
  fields: ConfigField[],
  context: ConfigContext,
  loginLine?: () => string,
) {
  const names = fields.filter(({ secret }) => secret).map(fieldName);
  if (!loginLine || names.length === 0) return {};
  return (await import("./login-stored.ts")).storedSecrets(spec, names, context, loginLine);
}

/**
 * The config of a standalone program: one variable for each field, then what `login` stored for a secret one.
 * `loginLine` gives the command that signs in, if the program has one.
 */
export async function configFromEnv(
  spec: CLISpec,
  context: ConfigContext,
  loginLine?: () => string,
): Promise<UnknownConfig> {
  if (!spec.configModel) return null;
  const fields = configFields(spec.configModel);
  const variable = (field: ConfigField) => own(context.env, variableOf(spec, field));
  const unset = fields.filter((field) => !variable(field));
  const stored = await storedValues(spec, unset, context, loginLine);

  const given: JsonObject = {};
  const missing: ConfigField[] = [];
  for (const field of fields) {
    const text = variable(field) || own(stored, fieldName(field));
    if (text) setAt(given, field.path, toValue(text, field));
    else if (field.required) missing.push(field);
  }
  const where = `${constantCase(spec.name)}_* variables${Object.keys(stored).length ? " and stored secrets" : ""}`;
  if (missing.length === 0) return validateConfig(spec, given, where, context.secrets);
  const problem = `Set ${missing.map((field) => variableOf(spec, field)).join(" and ")}.`;
  if (!missing.some((field) => field.secret)) throw configError("not configured", problem);
  throw new CLIError("UNAUTHENTICATED", `Not signed in. ${problem}`, { retry: loginLine?.() });
}
