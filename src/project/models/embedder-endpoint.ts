import type { Embedder } from "../../models/embeddings/embedder.ts";
import { endpointEmbedder } from "../../models/embeddings/endpoint.ts";
import { selectModel } from "../../models/select.ts";
import type { Project } from "../project.ts";
import { connectEndpoint } from "./choose.ts";
import { providerTableOf } from "./providers.ts";

export async function openEndpointEmbedder(model: string, project: Project): Promise<Embedder> {
  const table = providerTableOf(project);
  const { selection, endpoint } = await connectEndpoint(selectModel({ model }, table), {}, {}, project);
  return endpointEmbedder(selection, endpoint(), project.signal);
}
