// Builds the executable (dist/main.cjs, dist/cli), the library (dist/lib) and its types (dist/types).

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, transform } from "esbuild";

process.chdir(join(import.meta.dirname, ".."));
const manifest = JSON.parse(readFileSync("package.json", "utf8"));

// Every dynamic import becomes a chunk of its own, so a run loads only what it uses.
const shared = {
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  // These hold a native binary. Everything else is a development dependency, and is bundled.
  external: ["@vscode/ripgrep", "esbuild", "@napi-rs/keyring", "@anthropic-ai/sandbox-runtime"],
  define: { BELAY_VERSION: JSON.stringify(manifest.version) },
  logLevel: "warning",
};

/** Node starts CommonJS much faster than ES modules, but esbuild splits only the latter. */
async function toCommonJs(source) {
  const lazyImport = /\bimport\(("(?:\.\/|node:)[^"]+")\)/g;
  const { code } = await transform(source.replace(lazyImport, "Promise.resolve().then(() => require($1))"), {
    format: "cjs",
    target: shared.target,
    minify: true,
    define: { "import.meta.dirname": "__dirname" },
  });
  return `"use strict";${code}`;
}

async function buildExecutable() {
  const { outputFiles } = await build({
    ...shared,
    entryPoints: ["src/main.ts", "src/shim.ts"],
    outdir: "dist/cli",
    outExtension: { ".js": ".cjs" },
    write: false,
  });
  mkdirSync("dist/cli", { recursive: true });
  for (const file of outputFiles) writeFileSync(file.path, await toCommonJs(file.text));
  writeFileSync("dist/main.cjs", '#!/usr/bin/env node\nrequire("./cli/main.cjs");\n', { mode: 0o755 });
}

function buildLibrary() {
  return build({
    ...shared,
    entryPoints: ["src/index.ts", "src/agent.ts", "src/testing.ts"],
    outdir: "dist/lib",
    minifySyntax: true,
    // Bundled CommonJS packages expect these two. Neither uses import.meta, so a user can bundle the result.
    banner: { js: "const require = process.getBuiltinModule;" },
    define: { ...shared.define, __filename: '"belay"' },
  });
}

rmSync("dist", { recursive: true, force: true });
await Promise.all([buildExecutable(), buildLibrary()]);
execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck"], { stdio: "inherit" });
