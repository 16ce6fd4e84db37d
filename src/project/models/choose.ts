// Which provider and model a run uses.

import { CLIError, UsageError } from "../../core/errors.ts";
import { adviceOn, isInLine, likelyMeant, providersOf, retirementOf } from "../../models/names.ts";
import { COMPATIBLE } from "../../models/providers.ts";
import { type ProviderTable, type Selection, selectModel } from "../../models/select.ts";
import type { Project } from "../project.ts";
import type { ModelOptions } from "../settings/run-options.ts";
import { firstSignedIn, serviceOf } from "./accounts.ts";
import { baseUrlOf, isUsersOwn, urlOverride } from "./connect.ts";
import { findCredential, forcedServices, givenCredential, isOpenAi, type Keys } from "./credentials.ts";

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
async function firstWithCredentials(keys: Keys, table: ProviderTable, project: Project): Promise<Selection> {
  const usable = table.providers.filter((provider) => provider.defaultModel && provider.wire !== "embedded");
  const provider =
    (keys.openaiApiKey ? usable.filter(isOpenAi) : usable).find((each) =>
      givenCredential(each, keys, project),
    ) ?? firstSignedIn(usable, project.env);
  if (!provider) throw new NoModelError();
  return selectModel({ provider: provider.id }, table);
}

/** Whether the user said which provider it is, so that the name is sent whatever the catalogue knows. */
function namesProvider({ provider, model }: Selection, asked: ModelOptions): boolean {
  return asked.provider !== undefined || (provider !== COMPATIBLE && asked.model?.trim() !== model);
}

function unknownModel(selection: Selection, table: ProviderTable): UsageError {
  const { provider, model } = selection;
  const problem =
    provider === COMPATIBLE
      ? `Unknown model '${model}': no provider matches it.${likelyMeant(model, table)} For a server of your own, give its URL with --api-url or OPENAI_API_URL.`
      : `${provider.name} has no model '${model}'.${adviceOn(selection, table)} To send it all the same, name it as ${provider.id}/${model}.`;
  return new UsageError(`${problem} See 'belay models'.`);
}

/** Where a bare name goes. One that no vendor is known to serve goes only to a URL that the user gave. */
export async function withoutGuessing(
  selection: Selection,
  asked: ModelOptions,
  table: ProviderTable,
  project: Project,
): Promise<Selection> {
  const { provider, model } = selection;
  if (namesProvider(selection, asked)) {
    // A session remembers its model, but not the URL that it was at.
    if (provider !== COMPATIBLE || urlOverride(provider, asked, project)) return selection;
    throw new UsageError(
      `'${model}' is on a server of your own. Give its URL with --api-url or OPENAI_API_URL.`,
    );
  }
  const hasOwnUrl = isUsersOwn(provider, asked, project);
  if (provider !== COMPATIBLE) {
    if (hasOwnUrl || provider.wire === "embedded") return selection;
    if (isInLine(selection, table) && !retirementOf(selection, table)) return selection;
  }
  const serving = asked.apiUrl ? [] : providersOf(model, table);
  for (const each of serving) if (await findCredential(each, {}, project)) return { provider: each, model };
  if (hasOwnUrl) {
    // On a server of one's own, a name such as `llama3` is no slip.
    const advice = /\d/.test(model) ? "" : likelyMeant(model, table);
    const { host } = baseUrlOf(provider, asked, project);
    if (advice) project.warn(`No provider matches '${model}', so it is sent to ${host}.${advice}`);
    return selection;
  }
  // A cloud's own credentials may be there for other work, so they are used only when the cloud is named.
  const vendor = serving.find(({ cloud }) => !cloud);
  if (vendor) return { provider: vendor, model };
  if (serving[0])
    throw new UsageError(`To use '${model}' at ${serving[0].name}, name it as ${serving[0].id}/${model}.`);
  throw unknownModel(selection, table);
}

const namesModel = ({ model, provider }: ModelOptions) => model !== undefined || provider !== undefined;

/** What was asked for. `--oauth` and `--openai` overrule a remembered model of another provider. */
function wantedModel(options: ModelOptions, remembered: ModelOptions | undefined, table: ProviderTable) {
  const wanted = namesModel(options) ? options : remembered;
  const selection = wanted && selectModel(wanted, table);
  const forced = forcedServices(options);
  if (forced.length === 0 || (selection && forced.includes(serviceOf(selection.provider)))) return selection;
  if (wanted !== options) return selectModel({ provider: forced[0] }, table);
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
  table: ProviderTable,
  project: Project,
): Promise<Selection> {
  const { settings } = project;
  const remembered = previous ?? (settings.model || settings.provider ? settings : undefined);
  const wanted = wantedModel(options, remembered, table);
  const asked = namesModel(options) ? options : remembered;
  const { provider, model } = wanted
    ? await withoutGuessing(wanted, { ...options, ...asked }, table, project)
    : await firstWithCredentials(keys, table, project);
  const found = await findCredential(provider, keys, project, options);
  return { provider: found?.provider ?? provider, model };
}
