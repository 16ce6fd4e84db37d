import { UsageError } from "../core/errors.ts";
import type { Model } from "../models/model.ts";
import { type Catalogue, type Selection, selectModel } from "../models/select.ts";
import { connectModel, type ModelOptions } from "./choose-model.ts";
import { isSameService, type Keys } from "./credentials.ts";
import type { Project } from "./project.ts";

/** Opens the model that a subagent or a hook names, in a run whose own model is `main`. */
export async function openNamedModel(
  wanted: { model?: string; provider?: string },
  main: Selection,
  options: ModelOptions,
  keys: Keys,
  catalogue: Catalogue,
  project: Project,
): Promise<Model> {
  const isMain = wanted.model === main.model && (wanted.provider ?? main.provider.id) === main.provider.id;
  const selection = isMain ? main : selectModel(wanted, catalogue);
  const { provider } = selection;
  if (provider.wire === "embedded" && selection !== main)
    throw new UsageError(
      `'${wanted.model ?? selection.model}' may have to be downloaded, so only -m can name it.`,
    );
  if (isSameService(provider, main.provider))
    return connectModel(selection, options, keys, catalogue, project);
  // --api-key and --api-url were meant for the run's own provider, and must not reach another.
  const { openaiApiKey } = keys;
  return connectModel(selection, { ...options, apiUrl: undefined }, { openaiApiKey }, catalogue, project);
}
