import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { deflateRawSync } from "node:zlib";
import { build, transform } from "esbuild";
import { PATCHES, SHARED } from "./options.mjs";
import { patch } from "./patch.mjs";
import precompile from "./precompile.cjs";
import runPack from "./run-pack.cjs";

const { ARCHIVE, compiledName } = runPack;

/** Each list, with all that it imports, becomes one precompiled file. The other chunks go into the archive. */
const PACKS = {
  start: ["src/main.ts"],
  agent: [
    "src/commands/agent/handlers.ts",
    "src/models/wires/messages.ts",
    "src/models/wires/chat.ts",
    "src/models/tool-schema.ts",
  ],
  interface: ["src/commands/agent/interface.ts"],
};

/** Node starts CommonJS much faster than ES modules, but esbuild splits only the latter. */
async function toCommonJs(source) {
  const lazyImport = /\bimport\(("(?:\.\/|node:)[^"]+")\)/g;
  const { code } = await transform(source.replace(lazyImport, "Promise.resolve().then(() => require($1))"), {
    format: "cjs",
    target: SHARED.target,
    minify: true,
    define: { "import.meta.dirname": "__dirname" },
  });
  return code;
}

/** Only an ordinary module can do that. */
const importsLazily = (code) => /\bimport\(/.test(code);

/** The pack of each chunk that is in one, by the chunk's file name. */
function assignPacks(outputs) {
  const packs = new Map();
  function add(path, pack) {
    if (packs.has(basename(path))) return;
    packs.set(basename(path), pack);
    for (const each of outputs[path].imports)
      if (each.kind === "import-statement" && !each.external) add(each.path, pack);
  }
  const outputOf = (source) => Object.keys(outputs).find((path) => outputs[path].entryPoint === source);
  for (const [pack, sources] of Object.entries(PACKS))
    for (const source of sources) add(outputOf(source), pack);
  return packs;
}

/** Writes a pack's chunks as functions, and beside them V8's compiled code, for `run-pack.cjs` to load. */
function writePack(pack, chunks) {
  const importing = chunks.find(({ code }) => importsLazily(code));
  if (importing)
    throw new Error(`${importing.name} imports a package lazily, which precompiled code cannot do.`);
  const entries = chunks.map(
    ({ name, code }) => `"${name}"(module, require, __dirname, __filename) {\n${code}}`,
  );
  const source = `"use strict";({${entries.join(",\n")}})`;
  writeFileSync(`dist/cli/${pack}.pack.js`, source);
  precompile(source, `dist/cli/${compiledName(pack)}`);
}

/** Hundreds of small files would take four times the space, and no less time to load. */
function writeArchive(chunks) {
  const parts = [];
  const places = {};
  let position = 0;
  for (const { name, code } of chunks) {
    const part = deflateRawSync(`"use strict";${code}`);
    parts.push(part);
    places[name] = [position, part.length];
    position += part.length;
  }
  writeFileSync(`dist/cli/${ARCHIVE}.bin`, Buffer.concat(parts));
  writeFileSync(`dist/cli/${ARCHIVE}.json`, JSON.stringify(places));
}

export async function buildExecutable() {
  const patching = patch(PATCHES);
  const { outputFiles, metafile } = await build({
    ...SHARED,
    entryPoints: ["src/main.ts", "src/shim.ts", "src/worker.ts"],
    outdir: "dist/cli",
    outExtension: { ".js": ".cjs" },
    plugins: [...SHARED.plugins, patching.plugin],
    metafile: true,
    write: false,
  });
  patching.finish();
  const modules = await Promise.all(
    outputFiles.map(async ({ path, text }) => ({ name: basename(path), code: await toCommonJs(text) })),
  );
  const packs = assignPacks(metafile.outputs);
  // An entry, which no chunk imports, stays a file for Node to start.
  const imported = new Set(
    Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => basename(path))),
  );
  for (const { name, code } of modules)
    if (!packs.has(name) && imported.has(name) && !importsLazily(code)) packs.set(name, ARCHIVE);
  const throughPack = (whole, name) =>
    packs.has(name) ? `require("./run-pack.cjs")("${packs.get(name)}", "${name}")` : whole;
  const chunks = modules.map(({ name, code }) => ({
    name,
    code: code.replace(/require\("\.\/([^"]+)"\)/g, throughPack),
  }));
  const chunksOf = (pack) => chunks.filter(({ name }) => packs.get(name) === pack);

  mkdirSync("dist/cli", { recursive: true });
  for (const { name, code } of chunksOf(undefined)) writeFileSync(`dist/cli/${name}`, `"use strict";${code}`);
  for (const pack of Object.keys(PACKS)) writePack(pack, chunksOf(pack));
  writeArchive(chunksOf(ARCHIVE));
  for (const file of ["run-pack.cjs", "precompile.cjs"]) copyFileSync(`scripts/${file}`, `dist/cli/${file}`);
  writeFileSync(
    "dist/main.cjs",
    '#!/usr/bin/env node\nrequire("./cli/run-pack.cjs")("start", "main.cjs");\n',
    { mode: 0o755 },
  );
}
