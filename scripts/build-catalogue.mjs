// Generates the model catalogue that ships, in models/, with the code of `belay models update`.

import { build } from "esbuild";

const entry = `
  export { Catalogue } from "./src/models/catalogue/catalogue.ts";
  export { fetchCatalogue, writeCatalogue } from "./src/models/catalogue/update.ts";`;

await build({
  stdin: { contents: entry, resolveDir: "." },
  outfile: "node_modules/.cache/belay/catalogue.cjs",
  bundle: true,
  platform: "node",
  define: { BELAY_VERSION: '""' },
  logLevel: "error",
});

const { Catalogue, fetchCatalogue, writeCatalogue } = (
  await import("../node_modules/.cache/belay/catalogue.cjs")
).default;
const context = { env: process.env, signal: new AbortController().signal };
const fetched = await fetchCatalogue(Catalogue.at("models"), context);
writeCatalogue("models", fetched);
const { source, generatedAt } = fetched.index;
console.log(`models/ now holds ${source}, generated at ${generatedAt}.`);
