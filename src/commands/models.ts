import { CLISpec } from "./own-spec.ts";

export const MODELS = new CLISpec({
  name: "models",
  description: "Show which providers and models are usable now",
  audit: false,
  options: [{ long: "--aliases", description: "list the aliases instead" }],
  fn: async (inv) => (await import("./models-run.ts")).listModels(inv),
});
