import { CLIError, configError } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { withoutScheme } from "../../core/http/headers.ts";
import { looksSecret, type Secrets } from "../../core/secrets.ts";
import { substitute, variablesIn } from "../../core/variables.ts";
import { DEFINITION_FILE, type HttpDefinition, type ToolDefinition } from "./definition.ts";

/** Every variable that a tool reads. */
export function variablesOf(definition: ToolDefinition): string[] {
  if (definition.type === "cli") return definition.env ?? [];
  const { auth_env, url, headers, healthcheck_url } = definition;
  return [...new Set([...(auth_env ? [auth_env] : []), ...variablesIn([url, headers, healthcheck_url])])];
}

/** The variables that a tool consumes as credentials. */
export function credentialVariables(definition: ToolDefinition): string[] {
  const certain = definition.type === "http" ? [definition.auth_env, ...variablesIn(definition.headers)] : [];
  return variablesOf(definition).filter((name) => certain.includes(name) || looksSecret(name));
}

/** Credentials that were typed into the definition itself. */
function writtenCredentials({ url, healthcheck_url = "", headers = {} }: HttpDefinition): string[] {
  const urls = `${url} ${healthcheck_url}`;
  const parameters = [...urls.matchAll(/[?&]([^=&\s]+)=([^&#\s]+)/g)].map((match) => match.slice(1));
  const passwords = [...urls.matchAll(/:\/\/[^/:@\s]*:([^/@\s]+)@/g)].map(([, password = ""]) => password);
  const named = [...Object.entries(headers), ...parameters]
    .filter(([name = ""]) => looksSecret(name))
    .map(([, value = ""]) => withoutScheme(value));
  return [...named, ...passwords].filter((value) => !/\$[{A-Z]/.test(value));
}

export function addCredentials(definition: ToolDefinition, env: Env, secrets: Secrets): void {
  for (const name of credentialVariables(definition)) secrets.add(own(env, name)?.trim());
  if (definition.type === "http") for (const value of writtenCredentials(definition)) secrets.add(value);
}

/** Fills in `${NAME}`. A token pasted from a file often brings its line ending, which is no part of it. */
export function expand<Value>(value: Value, env: Env): Value {
  const trimmed = Object.fromEntries(variablesIn(value).map((name) => [name, own(env, name)?.trim()]));
  return substitute(value, trimmed, DEFINITION_FILE);
}

/** Throws unless every variable that a call needs is set. */
export function requireVariables(definition: ToolDefinition, env: Env): void {
  const isUnset = (name: string) => !own(env, name)?.trim();
  if (definition.type === "cli") {
    const missing = definition.env?.filter(isUnset).join(" and ");
    if (missing) throw configError(DEFINITION_FILE, `needs ${missing}, not set in the environment.`);
    return;
  }
  const { auth_env, url, headers } = definition;
  if (auth_env && isUnset(auth_env))
    throw new CLIError(
      "UNAUTHENTICATED",
      `${DEFINITION_FILE}: needs ${auth_env}, not set in the environment.`,
    );
  expand([url, headers], env);
}
