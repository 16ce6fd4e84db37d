import { mkdirSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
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

const DEFINES = { ...SHARED.define, __filename: '"belay"' };

/** Code that a bundled program holds and seldom runs, and that shares no state with Belay's own. */
const AS_TEXT = /mcp-sdk\.ts$|^jsonc-parser$|^write-file-atomic$|^@cfworker\/json-schema$/;

/** The SDK checks only a person's yes or no against a schema. Its validator for browsers is a sixth of Node's size. */
const LIGHT_VALIDATOR = {
  "@modelcontextprotocol/server/_shims": "./node_modules/@modelcontextprotocol/server/dist/shimsBrowser.mjs",
};

/** Smaller code is not worth loading zlib for. */
const MIN_COMPRESSED_LENGTH = 100_000;

/** An expression that gives this code. */
function textExpression(code) {
  if (code.length < MIN_COMPRESSED_LENGTH) return JSON.stringify(code);
  const params = { [constants.BROTLI_PARAM_QUALITY]: 10 };
  const packed = brotliCompressSync(code, { params }).toString("base64");
  return `String(process.getBuiltinModule("node:zlib").brotliDecompressSync(Buffer.from("${packed}", "base64")))`;
}

/** Keeps that code as a string until it is imported, which V8 passes over many times faster. */
const seldomRunAsText = (patches) => ({
  name: "seldom-run code as text",
  setup(plugin) {
    plugin.onResolve({ filter: AS_TEXT }, ({ path }) => ({
      path: path.endsWith(".ts") ? "./src/serve/mcp-sdk.ts" : path,
      namespace: "text",
    }));
    plugin.onLoad({ filter: /^/, namespace: "text" }, async ({ path }) => {
      const options = { ...SHARED, entryPoints: [path], splitting: false, format: "cjs", minify: true };
      const { outputFiles } = await build({
        ...options,
        alias: LIGHT_VALIDATOR,
        define: DEFINES,
        plugins: [...SHARED.plugins, patches],
        write: false,
      });
      const source = textExpression(outputFiles[0].text);
      const compiled = `process.getBuiltinModule("node:vm").compileFunction(${source}, ["module", "require"])`;
      return {
        contents: `const own = {}; ${compiled}(own, process.getBuiltinModule); module.exports = own.exports;`,
      };
    });
  },
});

/**
 * esbuild copies every export of one of Node's modules for each file that imports it, which was a third of a bundled
 * program's start-up. Only a default import needs the copy. Spaces take its place, so that the map stays true.
 */
function withoutBuiltinCopies(code) {
  return code.replace(/\b(import_node_\w+)=__toESM(\(require_node_\w+\(\)),1\)/g, (whole, name, call) =>
    code.includes(`${name}.default`) ? whole : `${name}=       ${call}  )`,
  );
}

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
    minifySyntax: true,
    minifyWhitespace: true,
    lineLimit: 200,
    plugins: [
      withoutHandlers,
      ...SHARED.plugins,
      patching.plugin,
      builtinsOnDemand,
      seldomRunAsText(patching.plugin),
    ],
    // Bundled CommonJS packages expect these two. Neither uses import.meta, so a user can bundle the result.
    banner: { js: "const require = process.getBuiltinModule;" },
    define: DEFINES,
  });
  patching.finish();
  const chunks = chunksOf(result);
  mkdirSync("dist/lib", { recursive: true });
  for (const { name, code } of chunks) writeFileSync(`dist/lib/${name}`, withoutBuiltinCopies(code));
  return Object.fromEntries(
    chunks.filter(({ map }) => map).map((chunk) => [`lib/${chunk.name}`, [sectionOf(chunk)]]),
  );
}
