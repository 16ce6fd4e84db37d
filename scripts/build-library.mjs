import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { PATCHES, SHARED } from "./options.mjs";
import { patch } from "./patch.mjs";
import { chunksOf, MAP_OPTIONS, sectionOf } from "./source-maps.mjs";

export const LIBRARY_ENTRIES = ["index", "agent", "testing"];

/** Loads Node's own modules on first use. An `import` would load one at start-up, even from a chunk that a user's bundle never runs. */
export const builtinsOnDemand = {
  name: "builtins on demand",
  setup(plugin) {
    plugin.onResolve({ filter: /^node:/ }, ({ path }) => ({ path, namespace: "builtin" }));
    plugin.onLoad({ filter: /^/, namespace: "builtin" }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule("${path}");`,
    }));
  },
};

/** Keeps the MCP SDK as a compressed string, which V8 passes over many times faster than code. See src/serve/mcp-sdk.ts. */
const sdkAsText = {
  name: "SDK as text",
  setup(plugin) {
    plugin.onResolve({ filter: /mcp-sdk\.ts$/ }, () => ({ path: "src/serve/mcp-sdk.ts", namespace: "text" }));
    plugin.onLoad({ filter: /^/, namespace: "text" }, async ({ path }) => {
      const options = {
        ...SHARED,
        entryPoints: [path],
        splitting: false,
        format: "cjs",
        minify: true,
        write: false,
      };
      const packed = gzipSync((await build(options)).outputFiles[0].contents).toString("base64");
      const source = `String(process.getBuiltinModule("node:zlib").gunzipSync(Buffer.from("${packed}", "base64")))`;
      const compiled = `process.getBuiltinModule("node:vm").compileFunction(${source}, ["module", "require"])`;
      return {
        contents: `const sdk = {}; ${compiled}(sdk, process.getBuiltinModule); module.exports = sdk.exports;`,
      };
    });
  },
};

/** `belay/agent` reads the declarations of Belay's commands, for the gate. It never runs one, so no handler is bundled. */
const withoutHandlers = {
  name: "commands without handlers",
  setup(plugin) {
    plugin.onResolve({ filter: /^\./ }, ({ kind, importer }) =>
      kind === "dynamic-import" && importer.startsWith(resolve("src/commands"))
        ? { path: "handlers", namespace: "left-out" }
        : undefined,
    );
    plugin.onLoad({ filter: /^/, namespace: "left-out" }, () => ({
      contents: `throw new Error("The library does not run Belay's own commands.");`,
    }));
  },
};

/**
 * Builds dist/lib, and returns the sections of each file's map. The entries share their chunks, so the package holds
 * the shell and the large packages once for all three.
 */
export async function buildLibrary() {
  const patching = patch(PATCHES);
  const result = await build({
    ...SHARED,
    ...MAP_OPTIONS,
    write: false,
    entryPoints: LIBRARY_ENTRIES.map((name) => `src/${name}.ts`),
    outdir: "dist/lib",
    // Names stay and lines are short, so that a stack trace can be read.
    ...{ minifySyntax: true, minifyWhitespace: true, lineLimit: 200 },
    plugins: [withoutHandlers, ...SHARED.plugins, patching.plugin, builtinsOnDemand, sdkAsText],
    // Bundled CommonJS packages expect these two. Neither uses import.meta, so a user can bundle the result.
    banner: { js: "const require = process.getBuiltinModule;" },
    define: { ...SHARED.define, __filename: '"belay"' },
  });
  patching.finish();
  const chunks = chunksOf(result);
  mkdirSync("dist/lib", { recursive: true });
  for (const { name, code } of chunks) writeFileSync(`dist/lib/${name}`, code);
  return Object.fromEntries(
    chunks.filter(({ map }) => map).map((chunk) => [`lib/${chunk.name}`, [sectionOf(chunk)]]),
  );
}
