import { CLIError } from "../core/errors.ts";
import { httpUrl } from "../core/http.ts";
import { own } from "../core/json.ts";
import { didYouMean } from "../core/text.ts";
import type { Model } from "../models/model.ts";
import { openModel } from "../models/open.ts";
import { COMPATIBLE, type Provider } from "../models/providers.ts";
import { type Catalogue, type Selection, selectModel } from "../models/select.ts";
import { findCredential, isOpenAi, type Keys } from "./credentials.ts";
import type { Project } from "./project.ts";

export interface ModelOptions {
  model?: string;
  provider?: string;
  apiUrl?: string;
  openaiApiUrl?: string;
}

const WAYS_TO_START = `No model is named, and no provider has credentials. There are three ways to start:
  1. Use a hosted model: set ANTHROPIC_API_KEY, OPENAI_API_KEY or another key, or run 'belay login'.
  2. Use a local server: -m ollama/MODEL, or lmstudio/, llamacpp/, vllm/ or jan/.
  3. Use no key and no server: -m embedded, which downloads a small open model.`;

/** Flags, then the model that the session last used, then settings, then the first provider with credentials. */
export async function chooseModel(
  options: ModelOptions,
  previous: ModelOptions | undefined,
  keys: Keys,
  catalogue: Catalogue,
  project: Project,
) {
  const { settings } = project;
  if (options.model !== undefined || options.provider !== undefined) return selectModel(options, catalogue);
  if (previous) return selectModel(previous, catalogue);
  if (settings.model || settings.provider) return selectModel(settings, catalogue);
  const usable = catalogue.providers.filter(
    (provider) => provider.defaultModel && provider.wire !== "embedded",
  );
  for (const provider of keys.openaiApiKey ? usable.filter(isOpenAi) : usable) {
    if (await findCredential(provider, keys, project))
      return selectModel({ provider: provider.id }, catalogue);
  }
  throw new CLIError("UNAUTHENTICATED", WAYS_TO_START);
}

/** The URL that a flag or a variable gives, with its source. */
function urlOverride(
  provider: Provider,
  options: ModelOptions,
  { env }: Project,
): [string, string] | undefined {
  const candidates: [string | undefined, string][] = [
    [options.apiUrl, "--api-url"],
    [isOpenAi(provider) ? options.openaiApiUrl : undefined, "--openai-api-url"],
    ...provider.urlVariables.map((name): [string | undefined, string] => [own(env, name)?.trim(), name]),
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

function missingKey({ provider, model }: Selection, { aliases }: Catalogue): CLIError {
  const unknown = `Unknown model '${model}': no provider matches it.${didYouMean(model, Object.keys(aliases))}`;
  const message =
    provider === COMPATIBLE
      ? `${unknown} For an OpenAI-compatible server, set OPENAI_API_URL or OPENAI_API_KEY. See 'belay models'.`
      : `${provider.name} needs a key for ${model}. Set ${provider.keyVariables[0]}, or run 'belay login'.`;
  return new CLIError("UNAUTHENTICATED", message);
}

/** Finds the selection's URL and credentials, and opens it. Nothing is sent yet. */
export async function connectModel(
  selection: Selection,
  options: ModelOptions,
  keys: Keys,
  catalogue: Catalogue,
  project: Project,
): Promise<Model> {
  const { provider } = selection;
  const { env, settings, secrets } = project;
  const credential = await findCredential(provider, keys, project);
  const isOwnServer = provider === COMPATIBLE && urlOverride(provider, options, project);
  if (!credential && !provider.keyless && !isOwnServer) throw missingKey(selection, catalogue);
  for (const [name, value] of Object.entries(provider.headers ?? {})) {
    if (/auth|key|token|secret/i.test(name)) secrets.add(value.replace(/^Bearer /, ""));
  }
  return openModel(selection, env, () => ({
    url: baseUrlOf(provider, options, project),
    credential: async () => credential?.(),
    env,
    limits: settings.network ?? {},
  }));
}
