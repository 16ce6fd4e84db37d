// Where a chosen model is served, and with which credentials.

import { isIPv6 } from "node:net";
import { CLIError } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { withoutScheme } from "../../core/http/headers.ts";
import { httpUrl } from "../../core/http/request.ts";
import { shellLine } from "../../core/text.ts";
import type { Endpoint } from "../../models/endpoint.ts";
import type { Model } from "../../models/model.ts";
import { openModel } from "../../models/open.ts";
import { type CloudName, COMPATIBLE, PROVIDERS, type Provider } from "../../models/providers.ts";
import type { ProviderTable, Selection } from "../../models/select.ts";
import type { Project } from "../project.ts";
import type { ModelOptions } from "../settings/run-options.ts";
import { type FoundCredential, serviceOf } from "./accounts.ts";
import { findCredential, isOpenAi, type Keys } from "./credentials.ts";

/** Reads `0.0.0.0`, `:11500` and `box:11434` as Ollama's own client does. */
function hostUrl({ hostVariable, url }: Provider, env: Env): string | undefined {
  const given =
    hostVariable &&
    own(env, hostVariable)
      ?.trim()
      .replace(/^["']|["']$/g, "");
  if (!given) return undefined;
  const [, scheme, host = "", port, path] =
    /^(\w+:\/\/)?(\[.*\]|[^:/]*)(:\d+)?(\/.*)?$/.exec(isIPv6(given) ? `[${given}]` : given) ?? [];
  if (!host && !port) return given;
  // An address that a server listens on everywhere is reached on this machine.
  const reached = ["", "0.0.0.0", "[::]"].includes(host) ? "127.0.0.1" : host;
  return `${scheme ?? "http://"}${reached}${port ?? (scheme ? "" : `:${new URL(url).port}`)}${path ?? ""}`;
}

/** The URL that a flag or a variable gives, with its source. */
export function urlOverride(
  provider: Provider,
  options: ModelOptions,
  { env }: Project,
): [string, string] | undefined {
  const candidates: [string | undefined, string][] = [
    [options.apiUrl, "--api-url"],
    [isOpenAi(provider) ? options.openaiApiUrl : undefined, "--openai-api-url"],
    ...provider.urlVariables.map((name): [string | undefined, string] => [own(env, name)?.trim(), name]),
    [hostUrl(provider, env), provider.hostVariable ?? ""],
  ];
  return candidates.find((candidate): candidate is [string, string] => Boolean(candidate[0]));
}

export function baseUrlOf(provider: Provider, options: ModelOptions, project: Project): URL {
  const [text, source] = urlOverride(provider, options, project) ?? [
    provider.url,
    `"providers.${provider.id}.url"`,
  ];
  const url = httpUrl(text, source);
  project.secrets.add(url.password);
  return url;
}

/** Whether the user has pointed the provider somewhere other than its vendor. */
export function isUsersOwn(provider: Provider, options: ModelOptions, project: Project): boolean {
  const builtIn = [...PROVIDERS, COMPATIBLE].find(({ id }) => id === provider.id)?.url;
  if (provider.wire === "embedded") return false;
  return !builtIn || baseUrlOf(provider, options, project).origin !== new URL(builtIn).origin;
}

function missingKey({ provider, model }: Selection): CLIError {
  const message = `${provider.name} needs a key for ${model}. Set ${provider.keyVariables[0]}, or run 'belay login'.`;
  return new CLIError("UNAUTHENTICATED", message, {
    retry: shellLine(["belay", "login", serviceOf(provider)]),
  });
}

interface Connection {
  selection: Selection;
  endpoint(): Endpoint;
}

async function connectCloud(
  name: CloudName,
  { provider, model }: Selection,
  found: FoundCredential | undefined,
  options: ModelOptions,
  project: Project,
): Promise<Connection> {
  const { env, secrets, signal, settings } = project;
  const isUsersOwn = Boolean(provider.url || urlOverride(provider, options, project));
  const url = isUsersOwn ? baseUrlOf(provider, options, project) : undefined;
  const { openCloud } = await import("../../models/clouds/open.ts");
  const site = { provider, model, url, openKey: found?.open, env, secrets, signal };
  const { provider: serving, ...cloud } = await openCloud(name, site);
  const endpoint = () => ({ ...cloud, isUsersOwn, env, limits: settings.network ?? {} });
  return { selection: { provider: serving, model }, endpoint };
}

/** Finds the selection's URL and credentials. Nothing is sent to the provider yet. */
export async function connectEndpoint(
  selection: Selection,
  options: ModelOptions,
  keys: Keys,
  project: Project,
): Promise<Connection> {
  const { provider } = selection;
  const { env, settings, secrets } = project;
  const found = await findCredential(provider, keys, project, options);
  for (const [name, value] of Object.entries(provider.headers ?? {})) {
    if (/auth|key|token|secret/i.test(name)) secrets.add(withoutScheme(value));
  }
  if (provider.cloud) return connectCloud(provider.cloud, selection, found, options, project);
  const isOwnServer = provider === COMPATIBLE && urlOverride(provider, options, project);
  if (!found && !provider.keyless && !isOwnServer) throw missingKey(selection);
  const credential = await found?.open(baseUrlOf(provider, options, project));
  const endpoint = () => ({
    url: baseUrlOf(provider, options, project),
    isUsersOwn: isUsersOwn(provider, options, project),
    credential: async () => credential?.(),
    env,
    limits: settings.network ?? {},
  });
  return { selection: { ...selection, provider: found?.provider ?? provider }, endpoint };
}

export async function connectModel(
  wanted: Selection,
  options: ModelOptions,
  keys: Keys,
  table: ProviderTable,
  project: Project,
): Promise<Model> {
  const { selection, endpoint } = await connectEndpoint(wanted, options, keys, project);
  return openModel(selection, table, project.env, endpoint);
}
