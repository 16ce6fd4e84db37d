import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { build, transform } from "esbuild";
import { inkPlugin } from "./ink-plugin.mjs";
import { SHARED } from "./options.mjs";

/** Each list, with all that it imports, becomes one precompiled file. Every other chunk is an ordinary module. */
const PACKS = {
  start: ["src/main.ts"],
  agent: ["src/commands/prompt-run.ts", "src/models/wires/messages.ts", "src/models/wires/chat.ts"],
  interface: ["src/commands/interface-run.ts"],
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
  const importing = chunks.find(({ code }) => /\bimport\(/.test(code));
  if (importing)
    throw new Error(`${importing.name} imports a package lazily, which precompiled code cannot do.`);
  const entries = chunks.map(
    ({ name, code }) => `"${name}"(module, require, __dirname, __filename) {\n${code}}`,
  );
  const source = `"use strict";({${entries.join(",\n")}})`;
  // Otherwise only the outermost functions would be compiled.
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  setFlagsFromString("--lazy");
  writeFileSync(`dist/cli/${pack}.pack.js`, source);
  writeFileSync(`dist/cli/${pack}.pack.v8`, script.createCachedData());
}

export async function buildExecutable() {
  const { outputFiles, metafile } = await build({
    ...SHARED,
    entryPoints: ["src/main.ts", "src/shim.ts", "src/worker.ts"],
    outdir: "dist/cli",
    outExtension: { ".js": ".cjs" },
    plugins: [...SHARED.plugins, inkPlugin],
    // React leaves its checks out.
    define: { ...SHARED.define, "process.env.NODE_ENV": '"production"' },
    metafile: true,
    write: false,
  });
  const packs = assignPacks(metafile.outputs);
  const throughPack = (whole, name) =>
    packs.has(name) ? `require("./run-pack.cjs")("${packs.get(name)}", "${name}")` : whole;
  const chunks = await Promise.all(
    outputFiles.map(async ({ path, text }) => {
      const code = (await toCommonJs(text)).replace(/require\("\.\/([^"]+)"\)/g, throughPack);
      return { name: basename(path), code };
    }),
  );

  mkdirSync("dist/cli", { recursive: true });
  for (const { name, code } of chunks)
    if (!packs.has(name)) writeFileSync(`dist/cli/${name}`, `"use strict";${code}`);
  for (const pack of Object.keys(PACKS))
    writePack(
      pack,
      chunks.filter(({ name }) => packs.get(name) === pack),
    );
  copyFileSync("scripts/run-pack.cjs", "dist/cli/run-pack.cjs");
  writeFileSync(
    "dist/main.cjs",
    '#!/usr/bin/env node\nrequire("./cli/run-pack.cjs")("start", "main.cjs");\n',
    { mode: 0o755 },
  );
}
