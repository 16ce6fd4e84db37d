import { cpSync, readFileSync } from "node:fs";

const VENDOR = "node_modules/@anthropic-ai/sandbox-runtime/vendor";

/** The package's helpers for Linux and macOS. Its two for Windows are four times as large. */
const HELPERS = [
  "seccomp/x64/apply-seccomp",
  "seccomp/arm64/apply-seccomp",
  "java-proxy-agent/srt-proxy-agent.jar",
];

const OWN_FOLDER = /(path\.)?dirname\(fileURLToPath\(import\.meta\.url\)\)/g;

/** Bundles the OS sandbox. The executable is CommonJS, where the build supplies only `import.meta.dirname`. */
export const sandboxPlugin = {
  name: "sandbox-runtime",
  setup(plugin) {
    plugin.onLoad({ filter: /\/sandbox-runtime\/dist\/sandbox\/[\w-]+\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replace(OWN_FOLDER, "import.meta.dirname"),
    }));
  },
};

/** The package looks for them in `../vendor`, which is the same folder from dist/cli and from dist/lib. */
export function copySandboxHelpers() {
  for (const helper of HELPERS) cpSync(`${VENDOR}/${helper}`, `dist/vendor/${helper}`);
}
