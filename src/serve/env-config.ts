import { CLIError, configError } from "../core/errors.ts";
import { isObject, type JsonObject, own, parseJson } from "../core/json.ts";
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

/** The config of a standalone program, from one variable for each field. */
export async function configFromEnv(spec: CLISpec, { env, secrets }: ConfigContext): Promise<UnknownConfig> {
  if (!spec.configModel) return null;
  const given: JsonObject = {};
  const missing: ConfigField[] = [];
  for (const field of configFields(spec.configModel)) {
    const text = own(env, variableOf(spec, field));
    if (text) setAt(given, field.path, toValue(text, field));
    else if (field.required) missing.push(field);
  }
  if (missing.length === 0)
    return validateConfig(spec, given, `${constantCase(spec.name)}_* variables`, secrets);
  const problem = `Set ${missing.map((field) => variableOf(spec, field)).join(" and ")}.`;
  if (!missing.some((field) => field.secret)) throw configError("not configured", problem);
  throw new CLIError("UNAUTHENTICATED", `Not signed in. ${problem}`);
}
