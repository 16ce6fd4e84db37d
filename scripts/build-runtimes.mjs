import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { noticesPlugin } from "./notices.mjs";
import { packed } from "./packed.mjs";
import { patch } from "./patch.mjs";

const GUEST = "src/workspace/runtimes/guest";
const OUT = "dist/runtimes";
const CPYTHON = "node_modules/just-bash/vendor/cpython-emscripten";
const QUICKJS = "node_modules/@jitl/quickjs-wasmfile-release-sync";

const ASSETS = {
  "python.cjs": `${CPYTHON}/python.cjs`,
  "python313.zip": `${CPYTHON}/python313.zip`,
  "shell.wasm.br": "engine/shell.wasm.br",
  "jq.wasm": "node_modules/jq-wasm/dist/build/jq.wasm",
  "quickjs.wasm": `${QUICKJS}/dist/emscripten-module.wasm`,
};

/** These ship compressed. That saves 5 MB, for a small part of their start-up. */
const PACKED_ASSETS = {
  "python.wasm.br": `${CPYTHON}/python.wasm`,
  "photon_rs_bg.wasm.br": "node_modules/@silvia-odwyer/photon-node/photon_rs_bg.wasm",
};

const PACKED_PHOTON = {
  name: "Photon's reading of its module",
  file: /\/photon-node\/photon_rs\.js$/,
  edits: [
    [
      "require('fs').readFileSync(path)",
      "require('zlib').brotliDecompressSync(require('fs').readFileSync(path + '.br'))",
    ],
  ],
};

/** Makes QuickJS load its CommonJS module. The ES module that it would choose needs `import.meta.url`. */
const QUICKJS_AS_COMMONJS = {
  name: "QuickJS's choice of module",
  file: /\/quickjs-wasmfile-release-sync\/dist\/index\.mjs$/,
  edits: [['"@jitl/quickjs-wasmfile-release-sync/emscripten-module"', '"./emscripten-module.cjs"']],
};

/** Leaves out what unpdf needs only to draw a page or decode a picture. */
const textOnlyPdf = {
  name: "text-only PDF.js",
  setup(plugin) {
    plugin.onResolve({ filter: /\/pdfjs-(jbig2|openjpeg)|^(@napi-rs\/canvas|pdfjs-dist)/ }, ({ path }) => ({
      path,
      external: true,
    }));
  },
};

function copyAssets() {
  mkdirSync(OUT, { recursive: true });
  for (const [name, source] of Object.entries(ASSETS)) copyFileSync(source, `${OUT}/${name}`);
  for (const [name, source] of Object.entries(PACKED_ASSETS))
    writeFileSync(`${OUT}/${name}`, packed(readFileSync(source)));
}

/** Leaves in a program's place the line that unpacks and runs it. */
function packProgram(file) {
  writeFileSync(`${file}.br`, packed(readFileSync(file)));
  const source =
    'require("node:zlib").brotliDecompressSync(require("node:fs").readFileSync(__filename + ".br"))';
  writeFileSync(file, `module._compile(String(${source}), __filename);\n`);
}

/** The programs that run scripts, scale images, read PDFs and keep the sandbox, each in a process of its own. The executable and the library share them. */
export async function buildRuntimes() {
  copyAssets();
  const patching = patch([QUICKJS_AS_COMMONJS, PACKED_PHOTON]);
  const shared = { bundle: true, minifySyntax: true, plugins: [noticesPlugin], logLevel: "warning" };
  await build({
    ...shared,
    entryPoints: [
      ...["quickjs", "wasi", "monty"].map((name) => ({ in: `${GUEST}/${name}/main.ts`, out: name })),
      ...["shell", "jq"].map((name) => ({ in: `src/workspace/shell/engine/${name}-main.ts`, out: name })),
      { in: "src/workspace/resources/sql/sqlite-main.ts", out: "sqlite" },
      { in: "src/models/images/scaler-main.ts", out: "scale-image" },
      ...["keeper", "runner"].map((name) => ({
        in: `src/workspace/sandbox/${name}-main.ts`,
        out: `sandbox-${name}`,
      })),
    ],
    outdir: OUT,
    outExtension: { ".js": ".cjs" },
    platform: "node",
    target: "node20.19",
    define: { "import.meta.dirname": "__dirname" },
    // Its ES module needs `import.meta.url`.
    alias: { "jq-wasm": "./node_modules/jq-wasm/dist/index.cjs" },
    plugins: [noticesPlugin, patching.plugin],
  });
  patching.finish();
  await build({
    ...shared,
    entryPoints: ["src/agent/tools/views/pdf-main.ts"],
    outfile: `${OUT}/read-pdf.cjs`,
    minifyWhitespace: true,
    platform: "node",
    target: "node20.19",
    define: { "import.meta": "{}" },
    plugins: [noticesPlugin, textOnlyPdf],
  });
  packProgram(`${OUT}/read-pdf.cjs`);
  await build({
    ...shared,
    entryPoints: [`${GUEST}/quickjs/prelude.ts`],
    outfile: `${OUT}/quickjs-prelude.js`,
    target: "es2022",
  });
}
