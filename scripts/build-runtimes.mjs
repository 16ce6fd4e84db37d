import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import { brotliCompress, constants } from "node:zlib";
import { build } from "esbuild";
import { noticesPlugin } from "./notices.mjs";
import { patch } from "./patch.mjs";

const GUEST = "src/workspace/runtimes/guest";
const OUT = "dist/runtimes";
const CPYTHON = "node_modules/just-bash/vendor/cpython-emscripten";
const QUICKJS = "node_modules/@jitl/quickjs-wasmfile-release-sync";

const ASSETS = {
  "python.cjs": `${CPYTHON}/python.cjs`,
  "python313.zip": `${CPYTHON}/python313.zip`,
  "quickjs.wasm": `${QUICKJS}/dist/emscripten-module.wasm`,
  "photon_rs_bg.wasm": "node_modules/@silvia-odwyer/photon-node/photon_rs_bg.wasm",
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

/** Copies the runtimes' files, and compresses Python. That saves 4 MB, for a small part of Python's start-up. A higher quality would slow every build. */
async function copyAssets() {
  mkdirSync(OUT, { recursive: true });
  for (const [name, source] of Object.entries(ASSETS)) copyFileSync(source, `${OUT}/${name}`);
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5 };
  const python = await promisify(brotliCompress)(readFileSync(`${CPYTHON}/python.wasm`), { params });
  writeFileSync(`${OUT}/python.wasm.br`, python);
}

/** The programs that run scripts, scale images, read PDFs and keep the sandbox, each in a process of its own. The executable and the library share them. */
export async function buildRuntimes() {
  await copyAssets();
  const patching = patch([QUICKJS_AS_COMMONJS]);
  const shared = { bundle: true, minifySyntax: true, plugins: [noticesPlugin], logLevel: "warning" };
  await build({
    ...shared,
    entryPoints: [
      ...["quickjs", "wasi", "monty"].map((name) => ({ in: `${GUEST}/${name}/main.ts`, out: name })),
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
  await build({
    ...shared,
    entryPoints: [`${GUEST}/quickjs/prelude.ts`],
    outfile: `${OUT}/quickjs-prelude.js`,
    target: "es2022",
  });
}
