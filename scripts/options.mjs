import { readFileSync } from "node:fs";
import { noticesPlugin } from "./notices.mjs";
import { SANDBOX_PATCHES } from "./sandbox.mjs";
import { SHELL_PATCHES } from "./shell-patches.mjs";

const { version } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));

/** What the executable and the library each change in their dependencies. */
export const PATCHES = [...SHELL_PATCHES, ...SANDBOX_PATCHES];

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
