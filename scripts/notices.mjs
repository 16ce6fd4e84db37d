import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

export const NOTICES_FILE = "dist/LICENSES.txt";

const PACKAGE_FOLDER = /^(?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE_NAME = /^(licen[cs]e|copying|notice)\b/i;

/** What reaches Belay already compiled into something else, where no metafile sees it. */
const COMPILED = {
  "PDF.js, within unpdf (read-pdf.cjs)": "node_modules/unpdf/dist/licenses/LICENSE_PDFJS",
  "Brotli, within PDF.js": "node_modules/unpdf/dist/licenses/LICENSE_BROTLI",
  "qcms, within PDF.js": "node_modules/unpdf/dist/licenses/LICENSE_QCMS",
  "The bindings of qcms, within PDF.js": "node_modules/unpdf/dist/licenses/LICENSE_PDFJS_QCMS",
  "Libraries within the MCP SDK": "scripts/licenses/mcp-sdk-libraries.txt",
  "CPython (python.wasm, python313.zip), as built by just-bash": "scripts/licenses/cpython.txt",
  "bashkit and the crates that it uses (shell.wasm)": "scripts/licenses/shell-engine.txt",
  "jq and Oniguruma (jq.wasm)": "scripts/licenses/jq.txt",
  "Libraries within python.wasm": "scripts/licenses/cpython-libraries.txt",
  "Emscripten and musl (python.cjs, python.wasm, quickjs.cjs, quickjs.wasm, jq.cjs, jq.wasm)":
    "scripts/licenses/emscripten.txt",
};

const bundled = new Set();

/** Notes the package of every input that reaches the output. */
export const noticesPlugin = {
  name: "notices",
  setup(plugin) {
    plugin.initialOptions.metafile = true;
    plugin.onEnd(({ metafile }) => {
      const inputs = Object.values(metafile?.outputs ?? {}).flatMap(({ inputs }) => Object.entries(inputs));
      for (const [path, { bytesInOutput }] of inputs) {
        const folder = PACKAGE_FOLDER.exec(path)?.[0];
        if (folder && bytesInOutput > 0) bundled.add(folder);
      }
    });
  },
};

const manifestIn = (folder) => JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));

const section = (title, text) => `======== ${title}\n\n${text.trim()}\n\n`;

/** For a package that ships no licence file. */
function noticeFromManifest({ name, license = "none", author, repository }) {
  const credit = [author?.name ?? author, repository?.url ?? repository].filter(Boolean).join(", ");
  const terms = `scripts/licenses/${license}.txt`;
  if (!existsSync(terms))
    throw new Error(`${name} has no licence file, and there is no ${terms} to stand for it.`);
  return `Copyright (c) the authors of ${name} (${credit})\n\n${readFileSync(terms, "utf8")}`;
}

/** The licence and notice files of the package in `folder`, under its name. */
export function noticeOf(folder) {
  const manifest = manifestIn(folder);
  const { name, version } = manifest;
  const texts = readdirSync(folder)
    .filter((file) => NOTICE_NAME.test(file))
    .map((file) => readFileSync(`${folder}/${file}`, "utf8"));
  return section(`${name} ${version}`, texts.join("\n") || noticeFromManifest(manifest));
}

/** Call this once every build has ended. */
export function writeNotices() {
  const packages = [...new Set([...bundled].map(noticeOf))].sort();
  const compiled = Object.entries(COMPILED).map(([part, file]) => section(part, readFileSync(file, "utf8")));
  const opening = "Belay includes the following software, each part under its own licence.\n\n";
  writeFileSync(NOTICES_FILE, [opening, ...packages, ...compiled].join(""));
}
