// What `config set` and `accounts select` keep for a standalone program. Its secrets are in the credential store.

import { join } from "node:path";
import { UsageError } from "../../core/errors.ts";
import { belayFolders } from "../../core/folders.ts";
import { isObject, own } from "../../core/formats/json.ts";
import { damagedError, readRecord } from "../../core/formats/records.ts";
import type { Env } from "../../core/host.ts";
import { constantCase } from "../../core/text.ts";
import { type ConfigField, configFields } from "../../program/config.ts";
import { leafPaths } from "../../program/node.ts";
import type { ConfigContext } from "../../program/program.ts";
import type { CLISpec } from "../../program/spec.ts";

const VERSION = 1;

/** The account of a program that has not been told of others. */
export const FIRST_ACCOUNT = "default";

export interface StoredConfig {
  version: typeof VERSION;
  selected?: string;
  /** For each account, its fields' values as they were typed. */
  accounts: Record<string, Record<string, string>>;
}

export const configFile = (spec: CLISpec, env: Env): string =>
  join(belayFolders(env).data, "program-config", `${encodeURIComponent(spec.name)}.json`);

export function readStored(spec: CLISpec, env: Env): StoredConfig {
  const path = configFile(spec, env);
  const stored = readRecord<StoredConfig>(path, VERSION) ?? { version: VERSION, accounts: {} };
  if (!isObject(stored.accounts) || !Object.values(stored.accounts).every(isObject)) throw damagedError(path);
  return stored;
}

export const fieldsOf = ({ configModel }: CLISpec): ConfigField[] =>
  configModel ? configFields(configModel) : [];

export const fieldName = ({ path }: ConfigField): string => path.join(".");

/** `PAGER_BASE_URL` for the field `baseUrl` of the program `pager`. */
export function variableOf(spec: CLISpec, { path }: Pick<ConfigField, "path">): string {
  return [spec.name, ...path].map(constantCase).join("_");
}

/** The account that `PAGER_ACCOUNT` names, unless the program has its own use for that variable. */
function accountFromVariable(spec: CLISpec, env: Env): string | undefined {
  const variable = variableOf(spec, { path: ["account"] });
  const name = own(env, variable);
  if (!name || fieldsOf(spec).some((field) => variableOf(spec, field) === variable)) return undefined;
  const options = leafPaths(spec).flatMap((path) => path.flatMap((node) => node.options));
  return options.some((option) => option.env === variable) ? undefined : name;
}

export interface AccountInUse {
  name: string;
  /** The caller asked for it. Variables may be another account's, so they fill none of its fields. */
  isNamed: boolean;
  values: Record<string, string>;
}

export function accountInUse(spec: CLISpec, { env, account }: Omit<ConfigContext, "secrets">): AccountInUse {
  const named = account ?? accountFromVariable(spec, env);
  if (named !== undefined && !/^\w[\w.@+-]{0,63}$/.test(named))
    throw new UsageError(
      "An account's name is one word of up to 64 letters, digits, '_', '.', '@', '+' and '-'.",
    );
  const { selected = FIRST_ACCOUNT, accounts } = readStored(spec, env);
  const name = named ?? selected;
  return { name, isNamed: named !== undefined, values: own(accounts, name) ?? {} };
}

/** The value that a field's variable gives to this account. */
export const fromVariable = (
  spec: CLISpec,
  field: ConfigField,
  { isNamed }: AccountInUse,
  env: Env,
): string | undefined => (!isNamed && own(env, variableOf(spec, field))) || undefined;
