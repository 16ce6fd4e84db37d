import { readFileSync } from "node:fs";
import { noticesPlugin } from "./notices.mjs";
import { sandboxPlugin } from "./sandbox-plugin.mjs";
import { shellPlugin } from "./shell-plugin.mjs";

const { version } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));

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
  plugins: [shellPlugin, sandboxPlugin, noticesPlugin],
  logLevel: "warning",
};
