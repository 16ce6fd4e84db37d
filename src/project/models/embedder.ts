import { hasAddon } from "../../core/addons.ts";
import type { Embedder } from "../../models/embeddings/embedder.ts";
import type { Project } from "../project.ts";

/** The model that settings name, else the add-on's. A provider is never chosen unasked, since it would get the text. */
export async function openEmbedder(project: Project): Promise<Embedder | undefined> {
  const { env, settings } = project;
  const model = env.BELAY_EMBEDDING_MODEL?.trim() || settings.embeddingModel;
  if (model) return (await import("./embedder-endpoint.ts")).openEndpointEmbedder(model, project);
  if (!hasAddon("embeddings", env)) return undefined;
  return (await import("../../models/embeddings/addon.ts")).openAddonEmbedder(env);
}
