import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { deflateRawSync } from "node:zlib";
import { build, transform } from "esbuild";
import { PATCHES, SHARED } from "./options.mjs";
import { assignPacks, DEFERRED, groupsOf, link, sourceOf, withoutIdleImports } from "./packs.mjs";
import { patch } from "./patch.mjs";
import precompile from "./precompile.cjs";
import runPack from "./run-pack.cjs";
import { chunksOf, MAP_OPTIONS, sectionOf, withMapComment } from "./source-maps.mjs";
import { WIDTH_PATCHES } from "./width-patches.mjs";

const { ARCHIVE, PACK_INDEX, LAZY, PARAMETERS, compiledName } = runPack;

const STARTED_BY_NODE = ["shim.cjs", "worker.cjs"];

/** An import of names from one of Node's modules that take long to load. */
const SLOW_BUILTIN =
  /^(import \{[^}]*\} from ")node:(?=(child_process|crypto|fs\/promises|http|os|readline|v8|worker_threads|zlib)")/gm;

const CHUNK_IMPORT = /\bimport(?=\("(\.\/|node:)[^"]+"\))/g;

/** esbuild splits only ES modules, and Node starts CommonJS much faster. */
const COMMON_JS = {
  format: "cjs",
  target: SHARED.target,
  minify: true,
  define: { "import.meta.dirname": "__dirname", $later: "require.later" },
};

/** Has a chunk's lazy and slow imports go through run-pack.cjs. Each replacement keeps the length, so the map stays true. */
const throughLoader = (chunk) => ({
  ...chunk,
  code: chunk.code.replace(CHUNK_IMPORT, "$$later").replace(SLOW_BUILTIN, `$1${LAZY}`),
});

async function toCommonJs(chunk) {
  const options = { ...COMMON_JS, ...(chunk.map && MAP_OPTIONS), banner: '"use strict";' };
  const { code, map } = await transform(withMapComment(chunk), options);
  return { name: chunk.name, code, map: map || undefined };
}

/** Whether code still has an `import()`, which only a file that Node loads itself can run. */
const importsLazily = (code) => /\bimport\(/.test(code);

/** These are chunks of their own, under fixed names. For unbundled.ts, that lets whatever uses it be precompiled. */
const APART = new Map(
  ["core/unbundled", ...Object.values(DEFERRED).flat()].map((module) => [
    resolve(sourceOf(module)),
    module === "core/unbundled" ? "unbundled" : module.replaceAll("/", "-"),
  ]),
);

const keepingApart = {
  name: "keeping apart",
  setup(plugin) {
    plugin.onResolve({ filter: /\.ts$/ }, ({ path, kind, resolveDir }) => {
      const name = kind === "import-statement" && APART.get(resolve(resolveDir, path));
      return name ? { path: `${LAZY}./${name}.cjs`, external: true } : undefined;
    });
  },
};

/** Writes a pack as a list of functions, one for each group, and beside it V8's compiled code. Returns its map's sections. */
async function writePack(pack, groups) {
  const lines = ["["];
  const sections = (await Promise.all(groups.map((group) => link(group, COMMON_JS)))).map((linked) => {
    const start = lines.push(`(function (${PARAMETERS}) { "use strict";`);
    lines.push(...`${linked.code}}),`.split("\n"));
    return sectionOf(linked, start);
  });
  const source = [...lines, "]"].join("\n");
  if (importsLazily(source))
    throw new Error(
      `The pack ${pack} has an import() that precompiled code cannot run. Use importUnbundled.`,
    );
  writeFileSync(`dist/cli/${pack}.pack.js`, source);
  precompile(pack, source, `dist/cli/${compiledName(pack)}`);
  return sections;
}

/** Writes the packs, and the index of each chunk's pack and group. Returns the sections of each one's map. */
async function writePacks(chunks, packs) {
  const sections = {};
  const places = {};
  for (const pack of new Set(packs.values())) {
    const groups = groupsOf(
      pack,
      chunks.filter(({ name }) => packs.get(name) === pack),
    );
    for (const [index, group] of groups.entries())
      for (const { name } of group) places[name] = `${pack} ${index}`;
    sections[`cli/${pack}.pack.js`] = await writePack(pack, groups);
  }
  writeFileSync(`dist/cli/${PACK_INDEX}`, JSON.stringify(places));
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

function writeLoader() {
  for (const file of ["run-pack.cjs", "precompile.cjs"]) copyFileSync(`scripts/${file}`, `dist/cli/${file}`);
  // A second file would add a millisecond to every start. Chunks that ask for the loader get this copy of it.
  const main = [
    "#!/usr/bin/env node",
    readFileSync("scripts/run-pack.cjs", "utf8").replace("FOLDER = __dirname", 'FOLDER = __dirname + "/cli"'),
    'require.cache[FOLDER + "/run-pack.cjs"] = module;',
    'load("./main.cjs").main();\n',
  ];
  writeFileSync("dist/main.cjs", main.join("\n"), { mode: 0o755 });
}

async function bundle() {
  const patching = patch([...PATCHES, ...WIDTH_PATCHES]);
  const result = await build({
    ...SHARED,
    ...MAP_OPTIONS,
    entryPoints: [
      ...["src/main.ts", "src/shim.ts", "src/worker.ts"],
      ...[...APART].map(([source, name]) => ({ in: source, out: name })),
    ],
    entryNames: "[name]",
    outdir: "dist/cli",
    outExtension: { ".js": ".cjs" },
    plugins: [...SHARED.plugins, patching.plugin, keepingApart],
    metafile: true,
    write: false,
  });
  patching.finish();
  return result;
}

/** Builds dist/main.cjs and dist/cli. Returns the sections of each file's map, for `writeSourceMaps`. */
export async function buildExecutable() {
  const result = await bundle();
  const packs = assignPacks(result.metafile.outputs);
  const chunks = chunksOf(result).map((chunk) => throughLoader(withoutIdleImports(chunk, packs)));
  const unpacked = await Promise.all(chunks.filter(({ name }) => !packs.has(name)).map(toCommonJs));
  const needsOwnFile = ({ name, code }) => STARTED_BY_NODE.includes(name) || importsLazily(code);

  mkdirSync("dist/cli", { recursive: true });
  const sections = await writePacks(chunks, packs);
  for (const chunk of unpacked) if (chunk.map) sections[`cli/${chunk.name}`] = [sectionOf(chunk)];
  for (const chunk of unpacked.filter(needsOwnFile)) writeOwnFile(chunk);
  writeArchive(unpacked.filter((chunk) => !needsOwnFile(chunk)));
  writeLoader();
  return sections;
}
