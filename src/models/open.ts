import { type Endpoint, WireModel } from "./client.ts";
import type { Model } from "./model.ts";
import type { Selection } from "./select.ts";

const WIRE_MODULES = {
  messages: () => import("./wires/messages.ts"),
  chat: () => import("./wires/chat.ts"),
  responses: () => import("./wires/responses.ts"),
};

/** Loads only the wire that the model needs. `endpoint` is not called for the embedded model. */
export async function openModel(
  selection: Selection,
  env: Endpoint["env"],
  endpoint: () => Endpoint,
): Promise<Model> {
  const { wire } = selection.provider;
  if (wire === "embedded") return new (await import("./embedded/model.ts")).EmbeddedModel(selection, env);
  return new WireModel(selection, (await WIRE_MODULES[wire]()).wire, endpoint());
}
