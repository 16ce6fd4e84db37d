// Builds dist/, which is all that is published. Packages under "dependencies" are installed with it. All others,
// Belay among them, are bundled.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import manifest from "./package.json" with { type: "json" };

const NOTICES = ["belay/LICENSE", "belay/dist/LICENSES.txt", "zod/LICENSE"];

const external = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies });
const common = { bundle: true, platform: "node", format: "esm", target: "node20.19", outdir: "dist" };

rmSync("dist", { recursive: true, force: true });

// The command. It keeps its names, so that a stack trace can be read.
await build({
  ...common,
  entryPoints: ["cli.mjs"],
  external,
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  // A bundled CommonJS package needs this.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
});

// The tree, for a belay.yaml. The Belay that installs it supplies the library.
await build({ ...common, entryPoints: ["program.mjs"], external: [...external, "belay"] });

const notices = NOTICES.map((file) => readFileSync(`node_modules/${file}`, "utf8"));
writeFileSync("dist/LICENSES.txt", notices.join("\n"));
