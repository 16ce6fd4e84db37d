import type { Agent } from "../agent/agent.ts";
import type { Model } from "../models/model.ts";
import type { Catalogue, Selection } from "../models/select.ts";
import { chooseModel, connectModel, type ModelOptions } from "./choose-model.ts";
import { isSameService, type Keys } from "./credentials.ts";
import type { Project } from "./project.ts";
import type { RunOptions } from "./run-options.ts";

export type WantedModel = Pick<ModelOptions, "model" | "provider">;

/** A run's main model, and the ways to the others, which follow it when it is switched. */
export interface RunModels extends Pick<Agent, "model" | "sideModel" | "namedModel"> {
  /** Resolves to the new model, and the options that name it. */
  switchModel(wanted: WantedModel): Promise<{ model: Model; options: ModelOptions }>;
}

interface Access {
  options: RunOptions;
  keys: Keys;
}

async function connectAll(
  selection: Selection,
  { options, keys }: Access,
  catalogue: Catalogue,
  project: Project,
) {
  const connect = (chosen: Selection) => connectModel(chosen, options, keys, catalogue, project);
  const model = await connect(selection);
  const { provider } = selection;
  if (options.thinking && provider.wire === "chat" && !provider.reasoningModels?.test(model.name)) {
    project.warn(`${model.name} takes no thinking budget, so --thinking is ignored.`);
  }
  let side: Promise<Model> | undefined;
  const sideModel = () =>
    (side ??= provider.sideModel ? connect({ provider, model: provider.sideModel }) : Promise.resolve(model));
  const namedModel: Agent["namedModel"] = async (name, at) =>
    (await import("./named-model.ts")).openNamedModel(
      { model: name, provider: at },
      selection,
      options,
      keys,
      catalogue,
      project,
    );
  return { model, sideModel, namedModel };
}

/** `previous` is the model that the session last used. */
export async function openModels(
  first: Access,
  previous: ModelOptions | undefined,
  catalogue: Catalogue,
  project: Project,
): Promise<RunModels> {
  const selection = await chooseModel(first.options, previous, first.keys, catalogue, project);
  let current = await connectAll(selection, first, catalogue, project);
  async function switchModel(wanted: WantedModel) {
    const next = await chooseModel(wanted, undefined, first.keys, catalogue, project);
    const isSame = isSameService(next.provider, selection.provider);
    // --api-key, --api-url and a forced sign-in were meant for the first provider, and must not reach another.
    const { apiUrl, oauth, openai } = isSame ? first.options : ({} as ModelOptions);
    const options = { model: next.model, provider: next.provider.id, apiUrl, oauth, openai };
    const keys = isSame ? first.keys : { openaiApiKey: first.keys.openaiApiKey };
    const access = { options: { ...first.options, ...options, thinking: undefined }, keys };
    current = await connectAll(next, access, catalogue, project);
    return { model: current.model, options };
  }
  return {
    model: current.model,
    sideModel: () => current.sideModel(),
    namedModel: (...given) => current.namedModel(...given),
    switchModel,
  };
}
