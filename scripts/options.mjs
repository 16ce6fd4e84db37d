import { readFileSync } from "node:fs";
import { noticesPlugin } from "./notices.mjs";
import { SANDBOX_PATCHES } from "./sandbox.mjs";

const { version } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));

/** Makes write-file-atomic load two of Node's slowest modules at its first write. Most runs import it and never write. */
const LATE_ATOMIC_WRITE = {
  name: "write-file-atomic's imports",
  file: /\/write-file-atomic\/lib\/index\.js$/,
  edits: [
    ["const crypto = require('node:crypto')", ""],
    ["crypto.createHash(", "require('node:crypto').createHash("],
    ["const threadId = (function", "const threadId = () => (function"],
    ["String(threadId)", "String(threadId())"],
  ],
};

/** What the executable and the library each change in their dependencies. */
export const PATCHES = [...SANDBOX_PATCHES, LATE_ATOMIC_WRITE];

/** Every dynamic import becomes a chunk of its own, so a run loads only what it uses. */
export const SHARED = {
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  mainFields: ["module", "main"],
  // These hold a native binary. Everything else is a development dependency, and is bundled.
  external: ["@vscode/ripgrep", "esbuild", "@napi-rs/keyring"],
  define: { BELAY_VERSION: JSON.stringify(version) },
  plugins: [noticesPlugin],
  logLevel: "warning",
};
