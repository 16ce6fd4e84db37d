import { BuiltinSpec } from "../../program/own-spec.ts";

const handlers = () => import("./models-handlers.ts");

export const MODELS = new BuiltinSpec({
  name: "models",
  description: "Show which providers and models are usable now",
  audit: false,
  positional: [
    { name: "update", type: "str", description: "fetch the latest catalogue of hosted models instead" },
  ],
  options: [{ long: "--aliases", description: "list the aliases instead" }],
  served: true,
  fn: async (inv) =>
    inv.texts.length ? (await handlers()).updateModels(inv) : (await handlers()).listModels(inv),
});
