// Sorts the executable's chunks into packs, which are what is precompiled, and links the code of each.

import { basename, resolve } from "node:path";
import { build } from "esbuild";
import { SHARED } from "./options.mjs";
import runPack from "./run-pack.cjs";
import { MAP_OPTIONS, withMapComment } from "./source-maps.mjs";

/** What a run loads first, in order. Each is one pack, with all that it imports and that no earlier one has. */
const OPENING = {
  start: "src/main.ts",
  agent: "src/commands/agent/handlers.ts",
};

/**
 * Modules that are imported plainly, and yet load only when one of their exports is first read. A run does not use them
 * before its first request. No module of an opening pack may read one of their exports at its top level: the two would
 * load each other until the stack overflows. Each list counts as one feature.
 */
export const DEFERRED = {
  verbs: ["commands/verbs"],
  help: ["program/help", "program/usage", "program/schema"],
  declaring: ["program/validate", "program/config"],
  result: [
    "program/output",
    "program/results/fields",
    "program/results/pages",
    "program/results/plain",
    "program/results/failure",
    "program/results/returned",
    "program/results/streams",
    "program/results/present",
    "program/results/output-schema",
  ],
  wires: ["models/wires/chat", "models/wires/responses", "models/wires/ollama"],
  reply: [
    "models/stream",
    "models/draft",
    "models/failure",
    "models/adapt",
    "agent/calls",
    "agent/input",
    "models/repair-json",
    "run/park",
    "sessions/approvals",
    "agent/until",
    "agent/compaction/compact",
    "faces/result",
    "faces/event-stream",
  ],
  gate: ["gate/decide"],
  git: ["agent/overview/status", "agent/overview/toolchain", "core/process/git", "core/process/run"],
  connecting: [
    "project/programs/mcp-connect",
    "auth/mcp/tokens",
    "connectors/mcp/sdk",
    "connectors/mcp/http-transport",
    "connectors/mcp/form",
    "connectors/mcp/content",
    "connectors/mcp/tree",
    "run/tools/mcp-prompts",
  ],
  calling: ["agent/program-call"],
  checking: ["core/formats/json-schema"],
  reading: ["agent/tools/read"],
  editing: ["agent/tools/change", "agent/tools/edit", "agent/tools/patch/plan", "agent/secrets/markers"],
  finding: ["agent/tools/glob", "agent/tools/grep", "workspace/globs"],
  shell: ["agent/shell/plan", "gate/shell/analyse"],
  delegating: ["agent/subagent/plan", "agent/subagent/run", "agent/tools/skill-plans"],
  web: ["agent/tools/web-fetch", "agent/tools/web-search"],
  skills: [
    "run/skills",
    "run/header-hooks",
    "skills/command",
    "skills/full-text",
    "skills/rank",
    "skills/template",
    "skills/registry/source",
    "project/models/embedder",
    "core/formats/yaml",
    "agent/subagent/child",
  ],
  services: ["agent/hooks/judge", "agent/hooks/services", "agent/hooks/webhook"],
  schemas: ["models/tool-schema-narrow"],
  local: ["models/local-facts"],
  writing: ["core/write-file"],
};

export const sourceOf = (module) => `src/${module}.ts`;

/**
 * What a project's set-up makes a run load before its first request. V8 reads the whole of a pack's compiled code, so
 * chunks share a pack only if the same features import them, and a large one has a pack to itself.
 */
const SET_UP = {
  settings: ["src/project/settings/layer.ts", "src/core/formats/jsonc.ts"],
  gate: ["src/gate/decide.ts"],
  definitions: ["src/run/definitions.ts"],
  hooks: ["src/run/hooks.ts"],
  mcp: ["src/run/tools/mcp.ts"],
  trial: ["src/run/named-sandbox.ts"],
};

/** What many runs go on to load. It is shared out in the same way. */
const FEATURES = {
  frame: ["src/commands/agent/interface.ts"],
  interface: ["src/faces/tui/start.ts"],
  sandbox: ["src/run/sandbox.ts", "src/workspace/sandbox/workspace.ts"],
  tools: ["src/agent/tools/handlers.ts"],
  secrets: ["src/agent/secrets/handlers.ts"],
  checkpoints: ["src/checkpoints/record/recorder.ts"],
};

const LARGE_CHUNK_BYTES = 80_000;

/** The chunk that an `import()` of a source file leads to, or else the one that holds its code. */
function chunkOf(source, outputs) {
  const paths = Object.keys(outputs);
  const chunk =
    paths.find((path) => outputs[path].entryPoint === source) ??
    paths.find((path) => source in outputs[path].inputs);
  if (!chunk) throw new Error(`scripts/packs.mjs names ${source}, which is not in the executable.`);
  return chunk;
}

/** The file names of these source files' chunks, and of all the chunks that they import plainly. */
function chunksNeededBy(sources, outputs) {
  const paths = new Set(sources.map((source) => chunkOf(source, outputs)));
  for (const path of paths)
    for (const each of outputs[path].imports)
      if (each.kind === "import-statement" && !each.external) paths.add(each.path);
  return [...paths].map((path) => basename(path));
}

/** For each chunk that these features need, a pack that is named for all of them that need it. */
function packsByUse(features, outputs) {
  const packs = new Map();
  for (const [feature, sources] of Object.entries(features))
    for (const name of chunksNeededBy(sources, outputs))
      packs.set(name, packs.has(name) ? `${packs.get(name)}-${feature}` : feature);
  return packs;
}

/** The pack of each chunk that is in one, by the chunk's file name. What loads earlier has the last word. */
export function assignPacks(outputs) {
  const deferred = Object.entries(DEFERRED).map(([name, modules]) => [name, modules.map(sourceOf)]);
  const packs = packsByUse({ ...FEATURES, ...Object.fromEntries(deferred) }, outputs);
  for (const [name, pack] of packsByUse(SET_UP, outputs)) packs.set(name, pack);
  for (const [path, { bytes }] of Object.entries(outputs))
    if (bytes > LARGE_CHUNK_BYTES && packs.has(basename(path)))
      packs.set(basename(path), basename(path, ".cjs"));
  for (const [pack, source] of Object.entries(OPENING).reverse())
    for (const name of chunksNeededBy([source], outputs)) packs.set(name, pack);
  return packs;
}

/** esbuild has a chunk import all that it needs indirectly too, for side effects, which the opening packs do not have. */
export function withoutIdleImports(chunk, packs) {
  const blanked = (statement, name) => (packs.get(name) in OPENING ? "" : statement);
  return { ...chunk, code: chunk.code.replace(/^import "\.\/(chunk-\w+\.cjs)";/gm, blanked) };
}

/** The groups of a pack's chunks that run together. Many commands use only a part of a feature's pack. */
export const groupsOf = (pack, chunks) => (pack in OPENING ? [chunks] : chunks.map((chunk) => [chunk]));

const WHOLE_IMPORT = /^import (?:\w+, )?\* as [\w$]+ from "([^"]+)";/gm;

/** The names that these chunks import from a module. */
function importedNames(specifier, chunks) {
  const statements = chunks.flatMap(({ code }) => [
    ...code.matchAll(/^import (?:\w+, )?\{([^}]*)\} from "([^"]+)";/gm),
  ]);
  const names = statements
    .filter(([, , from]) => from === specifier)
    .flatMap(([, list]) => list.split(",").map((item) => item.trim().split(" ")[0]));
  return [...new Set(names)].filter((name) => name && name !== "default");
}

/** Gives esbuild the pack's chunks, and one stand-in for each module outside it, which reads its names once. */
function linking(chunks) {
  const byPath = new Map(chunks.map((chunk) => [`./${chunk.name}`, chunk]));
  const importedWhole = new Set(
    chunks.flatMap(({ code }) => [...code.matchAll(WHOLE_IMPORT)].map(([, from]) => from)),
  );
  return {
    name: "linking",
    setup(plugin) {
      plugin.onResolve({ filter: /./ }, ({ path, kind }) => {
        const isLeftAlone = path.startsWith(runPack.LAZY) || importedWhole.has(path);
        if (kind !== "import-statement" || isLeftAlone) return { path, external: true };
        if (!byPath.has(path)) return { path, namespace: "outside" };
        return { path: resolve("dist/cli", `${path}.js`), pluginData: byPath.get(path) };
      });
      plugin.onLoad({ filter: /./, namespace: "file" }, ({ pluginData }) => ({
        contents: withMapComment(pluginData),
      }));
      plugin.onLoad({ filter: /./, namespace: "outside" }, ({ path }) => ({
        contents: `const all = require("${path}"); export default all; export const { ${importedNames(path, chunks)} } = all;`,
      }));
    },
  };
}

/** Source that exports a function for each chunk, which returns that chunk's exports. */
function tableOf(chunks) {
  const imports = chunks.map(
    ({ name, exports }, n) =>
      `import { ${exports.map((key) => `${key} as $${n}_${key}`)} } from "./${name}";`,
  );
  const rows = chunks.map(({ name, exports, code }, n) => {
    // It may pass on a deferred module's export, which a copy would load.
    const property = (key) =>
      code.includes(`"${runPack.LAZY}./`) ? `get ${key}() { return $${n}_${key}; }` : `${key}: $${n}_${key}`;
    return `"${name}": () => ({ ${exports.map(property)} }),`;
  });
  return [...imports, "$module.exports = {", ...rows, "};"].join("\n");
}

/**
 * Links chunks into one CommonJS module, in which they call each other directly. Others get copies of their exports,
 * so no module may assign to an export once it has loaded.
 */
export async function link(chunks, options) {
  const late = chunks.find(({ code }) => /\b__esm\(\{/.test(code));
  if (late) throw new Error(`${late.name} sets its exports after it has loaded, so it cannot be in a pack.`);
  const { outputFiles } = await build({
    ...options,
    ...MAP_OPTIONS,
    define: { ...options.define, $module: "module" },
    stdin: { contents: tableOf(chunks) },
    bundle: true,
    platform: SHARED.platform,
    outfile: "dist/cli/pack.js",
    plugins: [linking(chunks)],
    logOverride: { "import-is-undefined": "error" },
    write: false,
  });
  const [map, code] = outputFiles.map(({ text }) => text);
  return { code, map };
}
