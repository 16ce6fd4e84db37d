// Builds one file that holds the executable and all that it reads. Usage: node scripts/build-single.mjs [FILE]
// It packs what scripts/build.mjs has left in dist.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, constants } from "node:zlib";
import { build } from "esbuild";
import { builtinsOnDemand } from "./build-library.mjs";
import { NOTICES_FILE, noticeOf } from "./notices.mjs";
import { patch } from "./patch.mjs";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));

/** What the single file does without: the library, the source maps, and compiled code, which each Node makes for itself. */
const LEFT_OUT = /^dist\/(lib\/|types\/|source-maps\.|map-trace\.)|\.v8$|(^|\/)node_modules\//;

const ESBUILD = "node_modules/esbuild-wasm";
const ESBUILD_API = `${ESBUILD}/lib/main.js`;

/** Starts esbuild with this Node, since the PATH may have none. Optimising its WebAssembly would take five times as long as a bundle. */
const ESBUILD_START = {
  name: "how esbuild-wasm starts",
  file: /\/esbuild-wasm\/lib\/main\.js$/,
  edits: [['return ["node", [path2.', 'return [process.execPath, ["--liftoff-only", path2.']],
};

/** Files that replace the packages that hold a native binary. They also keep Node from looking for one in an outer folder. */
const STAND_INS = {
  "node_modules/@vscode/ripgrep/index.js": 'exports.rgPath = "";\n',
  "node_modules/@napi-rs/keyring/index.js":
    'throw new Error("the single file has no keychain support. Sign in again, or use the installed package");\n',
};

/** Each file below `folder` whose path from there `isWanted`, named as if it lay below `place`. */
function filesOf(folder, isWanted, place = folder) {
  return readdirSync(folder, { recursive: true })
    .filter((name) => statSync(join(folder, name)).isFile() && isWanted(name))
    .sort()
    .map((name) => fileFrom(join(folder, name), join(place, name)));
}

function fileFrom(path, name = path) {
  return { name, content: readFileSync(path), mode: statSync(path).mode & 0o100 ? 0o755 : 0o644 };
}

const fileOf = (name, text) => ({ name, content: Buffer.from(text), mode: 0o644 });

function ownFiles() {
  const filesAt = (path) =>
    statSync(path).isFile() ? [fileFrom(path)] : filesOf(path, (name) => !LEFT_OUT.test(join(path, name)));
  return ["package.json", "LICENSE", ...manifest.files].flatMap(filesAt);
}

/** Program files are bundled by esbuild's own WebAssembly build, and may import zod. */
function packageFiles() {
  const patching = patch([ESBUILD_START]);
  const api = patching.apply(ESBUILD_API, readFileSync(ESBUILD_API, "utf8"));
  patching.finish();
  const isRuntime = (name) => /^(package\.json|bin\/esbuild|esbuild\.wasm|wasm_exec.*)$/.test(name);
  return [
    ...filesOf(ESBUILD, isRuntime, "node_modules/esbuild"),
    fileOf("node_modules/esbuild/lib/main.js", api),
    ...filesOf("node_modules/zod", (name) => /\.(c?js|json)$/.test(name)),
    ...Object.entries(STAND_INS).map(([name, text]) => fileOf(name, text)),
    fileOf("node_modules/package.json", '{ "type": "commonjs" }\n'),
  ];
}

/** See `unpack` in single-launcher.mjs. */
function archiveOf(files) {
  const list = JSON.stringify(files.map(({ name, content, mode }) => [name, content.length, mode]));
  const bytes = Buffer.concat([Buffer.from(`${list}\n`), ...files.map(({ content }) => content)]);
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 24 };
  return brotliCompressSync(bytes, { params }).toString("base64");
}

async function launcherCode() {
  const { outputFiles } = await build({
    entryPoints: ["scripts/single-launcher.mjs"],
    bundle: true,
    format: "iife",
    globalName: "launcher",
    platform: "node",
    write: false,
    plugins: [builtinsOnDemand],
  });
  return outputFiles[0].text;
}

/** One character beyond ASCII would double the memory that Node needs for the whole file. */
function noticesAsComment() {
  const compiled = ["======== Go, within esbuild.wasm", readFileSync("scripts/licenses/go.txt", "utf8")];
  const notices = [
    readFileSync("LICENSE", "utf8"),
    readFileSync(NOTICES_FILE, "utf8"),
    noticeOf(ESBUILD),
    ...compiled,
  ];
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return notices
    .join("\n\n")
    .replaceAll("\r", "")
    .replaceAll("©", "(c)")
    .replace(/[^\t\n -~]/g, escaped)
    .replace(/^/gm, "// ");
}

const target = process.argv[2] ?? "belay.cjs";
const archive = archiveOf([...ownFiles(), ...packageFiles()]);
const name = `${manifest.version}-${createHash("sha256").update(archive).digest("hex").slice(0, 16)}`;
const parts = [
  "#!/usr/bin/env node",
  await launcherCode(),
  noticesAsComment(),
  `launcher.launch("${name}", () => "${archive}");\n`,
];
writeFileSync(target, parts.join("\n"), { mode: 0o755 });
console.log(target);
