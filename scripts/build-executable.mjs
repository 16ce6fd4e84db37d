import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { deflateRawSync } from "node:zlib";
import { build, transform } from "esbuild";
import { PATCHES, SHARED } from "./options.mjs";
import { patch } from "./patch.mjs";
import precompile from "./precompile.cjs";
import runPack from "./run-pack.cjs";
import { chunksOf, MAP_OPTIONS, sectionOf } from "./source-maps.mjs";
import { WIDTH_PATCHES } from "./width-patches.mjs";

const { ARCHIVE, PACK_INDEX, LAZY, compiledName } = runPack;

/**
 * The code that is precompiled. Each list, with all that it imports, becomes one pack, and the other chunks go into the
 * archive. V8 reads the whole of a pack's compiled code, so one pack of everything would make a run start a third slower.
 */
const PACKS = {
  start: ["src/main.ts"],
  agent: ["src/commands/agent/handlers.ts"],
  frame: ["src/commands/agent/interface.ts"],
  interface: ["src/faces/tui/start.ts"],
};

const STARTED_BY_NODE = ["shim.cjs", "worker.cjs"];

/** An import of names from one of Node's modules that take long to load. */
const SLOW_BUILTIN =
  /^(import \{[^}]*\} from ")node:(?=(child_process|crypto|os|readline|v8|worker_threads|zlib)")/gm;

const CHUNK_IMPORT = /\bimport(?=\("(\.\/|node:)[^"]+"\))/g;

/** Converts a chunk to CommonJS, which Node starts much faster. esbuild splits only ES modules. */
async function toCommonJs({ name, code, map }) {
  // Each replacement is as long as what it replaces, so the map stays true.
  const source = code.replace(CHUNK_IMPORT, "$$later").replace(SLOW_BUILTIN, `$1${LAZY}`);
  const mapComment = map
    ? `//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString("base64")}`
    : "";
  const result = await transform(source + mapComment, {
    ...(map && MAP_OPTIONS),
    format: "cjs",
    target: SHARED.target,
    minify: true,
    banner: '"use strict";',
    define: { "import.meta.dirname": "__dirname", $later: "require.later" },
  });
  return { name, code: result.code, map: result.map || undefined };
}

/** Whether code still has an `import()`, which only a file that Node loads itself can run. */
const importsLazily = (code) => /\bimport\(/.test(code);

/** Keeps src/core/unbundled.ts a file of its own, so that whatever uses it can be precompiled. */
const unbundledApart = {
  name: "unbundled apart",
  setup(plugin) {
    plugin.onResolve({ filter: /\/unbundled\.ts$/ }, ({ kind }) =>
      kind === "entry-point" ? undefined : { path: `${LAZY}./unbundled.cjs`, external: true },
    );
  },
};

/** The chunk that an `import()` of a source file leads to, or else the one that holds its code. */
function chunkOf(source, outputs) {
  const paths = Object.keys(outputs);
  const chunk =
    paths.find((path) => outputs[path].entryPoint === source) ??
    paths.find((path) => source in outputs[path].inputs);
  if (!chunk) throw new Error(`PACKS names ${source}, which is not in the executable.`);
  return chunk;
}

/** The pack of each chunk that is in one, by the chunk's file name. */
function assignPacks(outputs) {
  const packs = new Map();
  function add(path, pack) {
    if (packs.has(basename(path))) return;
    packs.set(basename(path), pack);
    for (const each of outputs[path].imports)
      if (each.kind === "import-statement" && !each.external) add(each.path, pack);
  }
  for (const [pack, sources] of Object.entries(PACKS))
    for (const source of sources) add(chunkOf(source, outputs), pack);
  return packs;
}

/** Writes a pack's chunks as functions, and beside them V8's compiled code. Returns the sections of its map. */
function writePack(pack, chunks) {
  const importing = chunks.find(({ code }) => importsLazily(code));
  if (importing)
    throw new Error(
      `${importing.name} has an import() that precompiled code cannot run. Use importUnbundled.`,
    );
  const lines = ["({"];
  const sections = chunks.map((chunk) => {
    const start = lines.push(`"${chunk.name}"(module, require, __dirname, __filename) {`);
    lines.push(...`${chunk.code}},`.split("\n"));
    return sectionOf(chunk, start);
  });
  const source = [...lines, "})"].join("\n");
  writeFileSync(`dist/cli/${pack}.pack.js`, source);
  precompile(pack, source, `dist/cli/${compiledName(pack)}`);
  return sections;
}

/** Writes the archive, and the index of each chunk's place in it. Hundreds of small files would take four times the space. */
function writeArchive(chunks) {
  const parts = [];
  const places = {};
  let position = 0;
  for (const { name, code } of chunks) {
    const part = deflateRawSync(code);
    parts.push(part);
    places[name] = [position, part.length];
    position += part.length;
  }
  writeFileSync(`dist/cli/${ARCHIVE}.bin`, Buffer.concat(parts));
  writeFileSync(`dist/cli/${ARCHIVE}.json`, JSON.stringify(places));
}

/** Writes a chunk that Node loads itself. Its first line, which the map leaves out, gives it the chunks' `require`. */
function writeOwnFile({ name, code }) {
  writeFileSync(`dist/cli/${name}`, `"use strict";require=require("./run-pack.cjs");${code}`);
}

function writeLoader(packs) {
  writeFileSync(`dist/cli/${PACK_INDEX}`, JSON.stringify(Object.fromEntries(packs)));
  for (const file of ["run-pack.cjs", "precompile.cjs"]) copyFileSync(`scripts/${file}`, `dist/cli/${file}`);
  const main = '#!/usr/bin/env node\nrequire("./cli/run-pack.cjs")("./main.cjs");\n';
  writeFileSync("dist/main.cjs", main, { mode: 0o755 });
}

/** Replaces the compiled code of the packs that every run loads with the part of it that a run needs to start. */
function rehearse() {
  const home = mkdtempSync(join(tmpdir(), "belay-build-"));
  const cwd = join(home, "project");
  mkdirSync(join(cwd, ".git"), { recursive: true });
  const env = { HOME: home, ANTHROPIC_API_KEY: "rehearsal-key", ANTHROPIC_API_URL: "http://localhost" };
  try {
    const args = [resolve("scripts/rehearse.cjs"), resolve("dist/cli")];
    const run = () =>
      execFileSync(process.execPath, args, { cwd, env, stdio: ["ignore", "ignore", "inherit"] });
    // The first run in a project records it, and takes another path than all the later ones.
    run();
    run();
  } finally {
    rmSync(home, { recursive: true });
  }
}

async function bundle() {
  const patching = patch([...PATCHES, ...WIDTH_PATCHES]);
  const result = await build({
    ...SHARED,
    ...MAP_OPTIONS,
    entryPoints: ["src/main.ts", "src/core/unbundled.ts", "src/shim.ts", "src/worker.ts"],
    entryNames: "[name]",
    outdir: "dist/cli",
    outExtension: { ".js": ".cjs" },
    plugins: [...SHARED.plugins, patching.plugin, unbundledApart],
    metafile: true,
    write: false,
  });
  patching.finish();
  return result;
}

/** Builds dist/main.cjs and dist/cli. Returns the sections of each file's map, for `writeSourceMaps`. */
export async function buildExecutable() {
  const result = await bundle();
  const chunks = await Promise.all(chunksOf(result).map(toCommonJs));
  const packs = assignPacks(result.metafile.outputs);
  const unpacked = chunks.filter(({ name }) => !packs.has(name));
  const needsOwnFile = ({ name, code }) => STARTED_BY_NODE.includes(name) || importsLazily(code);

  mkdirSync("dist/cli", { recursive: true });
  const sections = {};
  for (const pack of Object.keys(PACKS))
    sections[`cli/${pack}.pack.js`] = writePack(
      pack,
      chunks.filter(({ name }) => packs.get(name) === pack),
    );
  for (const chunk of unpacked) if (chunk.map) sections[`cli/${chunk.name}`] = [sectionOf(chunk)];
  for (const chunk of unpacked.filter(needsOwnFile)) writeOwnFile(chunk);
  writeArchive(unpacked.filter((chunk) => !needsOwnFile(chunk)));
  writeLoader(packs);
  rehearse();
  return sections;
}
