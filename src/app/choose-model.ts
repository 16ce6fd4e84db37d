import { CLIError, UsageError } from "../core/errors.ts";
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
