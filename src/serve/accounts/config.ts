import { CLIError, configError } from "../../core/errors.ts";
import { isObject, type JsonObject, own, parseJson } from "../../core/formats/json.ts";
import { constantCase, shellLine } from "../../core/text.ts";
import { type ConfigField, validateConfig } from "../../program/config.ts";
import type { UnknownConfig } from "../../program/infer.ts";
import { findChild, isGroup } from "../../program/node.ts";
import { type ConfigContext, launcherOf, type Program } from "../../program/program.ts";
import type { CLISpec } from "../../program/spec.ts";
import {
  type AccountInUse,
  accountInUse,
  fieldName,
  fieldsOf,
  fromVariable,
  variableOf,
} from "./stored-config.ts";

const JSON_TYPES = new Set(["array", "record", "tuple"]);

/** Whether the program has a verb of this name. One that is a single leaf spells its built-in verbs as options. */
export function declares(spec: CLISpec, verb: string): boolean {
  if (isGroup(spec)) return findChild(spec.subcommands, verb) !== undefined;
  return spec.options.some(({ long }) => long?.startsWith(`--${verb}`));
}

/** The line that runs a built-in verb for an account. */
export function builtinLine(
  program: Program,
  account: AccountInUse,
  verb: string,
  ...words: string[]
): string {
  const named = account.isNamed ? ["--account", account.name] : [];
  return shellLine([...launcherOf(program), isGroup(program.spec) ? verb : `--${verb}`, ...words, ...named]);
}

/** Sets a field from its text. Text that is not what the field wants stays text, for the model to refuse in its own words. */
export function setField(config: JsonObject, { path, type }: ConfigField, text: string): JsonObject {
  let parent = config;
  for (const key of path.slice(0, -1)) {
    if (!isObject(own(parent, key))) parent[key] = {};
    parent = parent[key] as JsonObject;
  }
  parent[path.at(-1) ?? ""] = JSON_TYPES.has(type) ? (parseJson(text) ?? text) : text;
  return config;
}

/** The secrets that `login` stored for these fields, by field name. */
async function secretsFor(
  program: Program,
  account: AccountInUse,
  fields: ConfigField[],
  context: ConfigContext,
) {
  const names = fields.filter(({ secret }) => secret).map(fieldName);
  if (names.length === 0 || declares(program.spec, "login")) return {};
  const { accountIdOf, storedSecrets } = await import("./stored-secrets.ts");
  return storedSecrets(
    accountIdOf(program.spec, account.name),
    names,
    context,
    builtinLine(program, account, "login"),
  );
}

function missingError(program: Program, account: AccountInUse, missing: ConfigField[]): CLIError {
  const { spec } = program;
  const problem = account.isNamed
    ? `The account '${account.name}' has no ${missing.map(fieldName).join(" or ")}, and variables do not fill a named account.`
    : `Set ${missing.map((field) => variableOf(spec, field)).join(" and ")}.`;
  const plain = missing.find(({ secret }) => !secret);
  const advice =
    plain && !declares(spec, "config")
      ? ` To store one: ${builtinLine(program, account, "config", "set", fieldName(plain), "VALUE")}`
      : "";
  if (!missing.some(({ secret }) => secret)) return configError("not configured", problem + advice);
  const retry = declares(spec, "login") ? undefined : builtinLine(program, account, "login");
  return new CLIError("UNAUTHENTICATED", `Not signed in. ${problem}${advice}`, { retry });
}

/** The config of a standalone program: one variable for each field, then what is stored for the account in use. */
export async function standaloneConfig(program: Program, context: ConfigContext): Promise<UnknownConfig> {
  const { spec } = program;
  if (!spec.configModel) return null;
  const account = accountInUse(spec, context);
  const fields = fieldsOf(spec);
  const variable = (field: ConfigField) => fromVariable(spec, field, account, context.env);
  const unset = fields.filter((field) => !variable(field));
  const secrets = await secretsFor(program, account, unset, context);

  const given: JsonObject = {};
  const missing: ConfigField[] = [];
  for (const field of fields) {
    const text = variable(field) ?? own(field.secret ? secrets : account.values, fieldName(field));
    if (text !== undefined) setField(given, field, text);
    else if (field.required) missing.push(field);
  }
  const hasStored = Object.keys({ ...secrets, ...account.values }).length > 0;
  // With a default for every field, a mistyped name would pass for an account.
  if (account.isNamed && !hasStored && missing.length === 0)
    throw new CLIError("NOT_FOUND", `Nothing is stored for the account '${account.name}'.`);
  if (missing.length) throw missingError(program, account, missing);
  const variables = `${constantCase(spec.name)}_* variables${hasStored ? " and stored config" : ""}`;
  return validateConfig(
    spec,
    given,
    account.isNamed ? `The account '${account.name}'` : variables,
    context.secrets,
  );
}
