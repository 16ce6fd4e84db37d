import { CLISpec } from "../own-spec.ts";

export const MODELS = new CLISpec({
  name: "models",
  description: "Show which providers and models are usable now",
  audit: false,
  positional: [
    { name: "update", type: "str", description: "fetch the latest catalogue of hosted models instead" },
  ],
  options: [{ long: "--aliases", description: "list the aliases instead" }],
  served: true,
  fn: async (inv) =>
    inv.texts.length
      ? (await import("./models-update.ts")).updateModels(inv)
      : (await import("./models-handlers.ts")).listModels(inv),
});
