import { CLIError } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import type { Provider } from "../../models/providers.ts";
import type { ProviderTable } from "../../models/select.ts";
import type { Credential } from "../../models/wires/wire.ts";
import type { Project } from "../project.ts";
import type { Forced } from "../settings/run-options.ts";
import type { FoundCredential } from "./accounts.ts";
import { serviceOf, storedCredential } from "./accounts.ts";

/** Credentials from the command line. They are never stored. */
export interface Keys {
  apiKey?: string;
  authToken?: string;
  openaiApiKey?: string;
}

const OTHER_SECRET_VARIABLES = ["BRAVE_API_KEY", "BELAY_REGISTRY_TOKEN"];

/** The variables that hold Belay's own keys. The agent's shell gets none of them. */
export function secretVariables({ providers }: ProviderTable): string[] {
  const names = providers.flatMap(({ keyVariables, tokenVariable }) => [
    ...keyVariables,
    ...(tokenVariable ? [tokenVariable] : []),
  ]);
  return [...new Set([...names, ...OTHER_SECRET_VARIABLES])];
}

/** Hides the values of those variables from here on, and returns their names. */
export function hideProviderKeys(
  table: ProviderTable,
  { env, secrets }: Pick<Project, "env" | "secrets">,
): string[] {
  const names = secretVariables(table);
  for (const name of names) secrets.add(env[name]?.trim());
  return names;
}

export const isOpenAi = (provider: Provider): boolean => provider.keyVariables.includes("OPENAI_API_KEY");

/** Whether a key or URL given for one is meant for the other too. */
export const isSameService = (one: Provider, other: Provider): boolean =>
  one.id === other.id || (isOpenAi(one) && isOpenAi(other));

function candidates(
  provider: Provider,
  keys: Keys,
  env: Env,
): [Credential["kind"], string, string | undefined][] {
  const { keyVariables, tokenVariable = "" } = provider;
  return [
    ["key", "--openai-api-key", isOpenAi(provider) ? keys.openaiApiKey : undefined],
    ["key", "--api-key", keys.apiKey],
    ["token", "--auth-token", keys.authToken],
    ...keyVariables.map((name): ["key", string, string | undefined] => ["key", name, own(env, name)]),
    ["token", tokenVariable, own(env, tokenVariable)],
  ];
}

/** The credential from a flag or, failing that, from the environment. */
export function givenCredential(provider: Provider, keys: Keys, project: Project): Credential | undefined {
  const [kind, source, given] =
    candidates(provider, keys, project.env).find(([, , text]) => text?.trim()) ?? [];
  if (!kind || !source || !given) return undefined;
  // A key pasted from a file often brings its line ending.
  const value = given.trim();
  project.secrets.add(value);
  if (/[^!-~]/.test(value)) {
    throw new CLIError(
      "UNAUTHENTICATED",
      `${source} holds a space or a character that no key has. Copy the key again.`,
    );
  }
  return { kind, value, source };
}

/** The providers whose browser sign-in must be used, even where a key is set. */
export function forcedServices({ oauth, openai }: Forced): string[] {
  return [...(oauth ? ["anthropic"] : []), ...(openai ? ["openai"] : [])];
}

/** Flags first, then the environment, then a stored account. No stored secret is read yet. */
export async function findCredential(
  provider: Provider,
  keys: Keys,
  project: Project,
  forced: Forced = {},
): Promise<FoundCredential | undefined> {
  if (provider.wire === "embedded") return undefined;
  const isForced = forcedServices(forced).includes(serviceOf(provider));
  const given = isForced ? undefined : givenCredential(provider, keys, project);
  if (given) return { provider, source: given.source, open: async () => async () => given };
  return storedCredential(provider, isForced, project);
}
