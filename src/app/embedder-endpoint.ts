import type { Embedder } from "../models/embeddings/embedder.ts";
import { endpointEmbedder } from "../models/embeddings/endpoint.ts";
import { selectModel } from "../models/select.ts";
import { catalogueOf } from "./catalogue.ts";
import { connectEndpoint } from "./choose-model.ts";
import type { Project } from "./project.ts";

export async function openEndpointEmbedder(model: string, project: Project): Promise<Embedder> {
  const catalogue = catalogueOf(project.settings);
  const { selection, endpoint } = await connectEndpoint(
    selectModel({ model }, catalogue),
    {},
    {},
    catalogue,
    project,
  );
  return endpointEmbedder(selection, endpoint(), project.signal);
}
