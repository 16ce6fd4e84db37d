import { hasAddon } from "../../core/addons.ts";
import { openAddonEmbedder } from "../../models/embeddings/addon.ts";
import type { Embedder } from "../../models/embeddings/embedder.ts";
import { endpointEmbedder } from "../../models/embeddings/endpoint.ts";
import { selectModel } from "../../models/select.ts";
import type { Project } from "../project.ts";
import { connectEndpoint } from "./connect.ts";
import { providerTableOf } from "./providers.ts";

async function openEndpointEmbedder(model: string, project: Project): Promise<Embedder> {
  const table = providerTableOf(project);
  const { selection, endpoint } = await connectEndpoint(selectModel({ model }, table), {}, {}, project);
  return endpointEmbedder(selection, endpoint(), project.signal);
}

/** The model that settings name, else the add-on's. A provider is never chosen unasked, since it would get the text. */
export async function openEmbedder(project: Project): Promise<Embedder | undefined> {
  const { env, settings } = project;
  const model = env.BELAY_EMBEDDING_MODEL?.trim() || settings.embeddingModel;
  if (model) return openEndpointEmbedder(model, project);
  if (!hasAddon("embeddings", env)) return undefined;
  return openAddonEmbedder(env);
}
