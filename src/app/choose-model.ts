import { CLIError, UsageError } from "../core/errors.ts";
import { withoutScheme } from "../core/headers.ts";
import { httpUrl } from "../core/http.ts";
import { own } from "../core/json.ts";
import { nearest, shellLine } from "../core/text.ts";
import type { Endpoint } from "../models/client.ts";
import type { Model } from "../models/model.ts";
import { openModel } from "../models/open.ts";
import { COMPATIBLE, type Provider } from "../models/providers.ts";
import { type Catalogue, type Selection, selectModel } from "../models/select.ts";
import {
  type Forced,
  findCredential,
  forcedServices,
  givenCredential,
  isOpenAi,
  type Keys,
} from "./credentials.ts";
import type { Project } from "./project.ts";
import { serviceOf } from "./sign-in-service.ts";

export interface ModelOptions extends Forced {
  model?: string;
  provider?: string;
  apiUrl?: string;
  openaiApiUrl?: string;
}

const WAYS_TO_START = `No model is named, and no provider has credentials. There are three ways to start:
  1. Use a hosted model: set ANTHROPIC_API_KEY, OPENAI_API_KEY or another key, or run 'belay login'.
  2. Use a local server: -m ollama/MODEL, or lmstudio/, llamacpp/, vllm/ or jan/.
  3. Use no key and no server: -m embedded, which downloads a small open model.`;

export class NoModelError extends CLIError {
  constructor() {
    super("UNAUTHENTICATED", WAYS_TO_START);
  }
}

/** A key in a flag or a variable comes before any stored account, whichever provider it is for. */
async function firstWithCredentials(keys: Keys, catalogue: Catalogue, project: Project): Promise<Selection> {
  const usable = catalogue.providers.filter(
    (provider) => provider.defaultModel && provider.wire !== "embedded",
  );
  const provider =
    (keys.openaiApiKey ? usable.filter(isOpenAi) : usable).find((each) =>
      givenCredential(each, keys, project),
    ) ?? (await import("./sign-in-stored.ts")).firstSignedIn(usable, project.env);
  if (!provider) throw new NoModelError();
  return selectModel({ provider: provider.id }, catalogue);
}

const namesModel = ({ model, provider }: ModelOptions) => model !== undefined || provider !== undefined;

/** What was asked for. `--oauth` and `--openai` overrule a remembered model of another provider. */
function wantedModel(options: ModelOptions, remembered: ModelOptions | undefined, catalogue: Catalogue) {
  const wanted = namesModel(options) ? options : remembered;
  const selection = wanted && selectModel(wanted, catalogue);
  const forced = forcedServices(options);
  if (forced.length === 0 || (selection && forced.includes(serviceOf(selection.provider)))) return selection;
  if (wanted !== options) return selectModel({ provider: forced[0] }, catalogue);
  const flag = options.oauth ? "--oauth" : "--openai";
  throw new UsageError(
    `${flag} is for the provider '${forced[0]}', which does not serve ${selection?.model}.`,
  );
}

/** Flags, then the model that the session last used, then settings, then the first provider with credentials. */
export async function chooseModel(
  options: ModelOptions,
  previous: ModelOptions | undefined,
  keys: Keys,
  catalogue: Catalogue,
  project: Project,
): Promise<Selection> {
  const { settings } = project;
  const remembered = previous ?? (settings.model || settings.provider ? settings : undefined);
  const { provider, model } =
    wantedModel(options, remembered, catalogue) ?? (await firstWithCredentials(keys, catalogue, project));
  const found = await findCredential(provider, keys, project, options);
  return { provider: found?.provider ?? provider, model };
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

/** What a name that matches no provider was probably meant to be, as a sentence to append, or nothing. */
function likelyMeant(model: string, { aliases, providers }: Catalogue): string {
  const ids = providers.map(({ id }) => id);
  const guess = nearest(model, [...ids, ...Object.keys(aliases)]);
  // Any two letters are near `4o`.
  if (guess === undefined || (model.length < 3 && guess !== model.toLowerCase())) return "";
  const needsModel = ids.includes(guess) && guess !== "embedded" && !own(aliases, guess);
  return ` Did you mean '${guess}${needsModel ? "/MODEL" : ""}'?`;
}

function missingKey({ provider, model }: Selection, catalogue: Catalogue): CLIError {
  const unknown = `Unknown model '${model}': no provider matches it.${likelyMeant(model, catalogue)}`;
  const message =
    provider === COMPATIBLE
      ? `${unknown} For an OpenAI-compatible server, set OPENAI_API_URL or OPENAI_API_KEY. See 'belay models'.`
      : `${provider.name} needs a key for ${model}. Set ${provider.keyVariables[0]}, or run 'belay login'.`;
  const retry = provider === COMPATIBLE ? undefined : shellLine(["belay", "login", serviceOf(provider)]);
  return new CLIError("UNAUTHENTICATED", message, { retry });
}

/** Finds the selection's URL and credentials. Nothing is sent yet. */
export async function connectEndpoint(
  selection: Selection,
  options: ModelOptions,
  keys: Keys,
  catalogue: Catalogue,
  project: Project,
): Promise<{ selection: Selection; endpoint(): Endpoint }> {
  const { provider } = selection;
  const { env, settings, secrets } = project;
  const found = await findCredential(provider, keys, project, options);
  const isOwnServer = provider === COMPATIBLE && urlOverride(provider, options, project);
  if (!found && !provider.keyless && !isOwnServer) throw missingKey(selection, catalogue);
  // On a server of one's own, a name such as `llama3` is no slip for `llama`.
  const isDeliberate = options.provider !== undefined || (isOwnServer && /\d/.test(selection.model));
  const advice = provider === COMPATIBLE && !isDeliberate && likelyMeant(selection.model, catalogue);
  if (advice) {
    const { host } = baseUrlOf(provider, options, project);
    project.warn(`No provider matches '${selection.model}', so it is sent to ${host}.${advice}`);
  }
  for (const [name, value] of Object.entries(provider.headers ?? {})) {
    if (/auth|key|token|secret/i.test(name)) secrets.add(withoutScheme(value));
  }
  const credential = await found?.open(baseUrlOf(provider, options, project));
  const endpoint = () => ({
    url: baseUrlOf(provider, options, project),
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
  catalogue: Catalogue,
  project: Project,
): Promise<Model> {
  const { selection, endpoint } = await connectEndpoint(wanted, options, keys, catalogue, project);
  return openModel(selection, project.env, endpoint);
}
