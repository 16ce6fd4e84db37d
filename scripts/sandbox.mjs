import { cpSync } from "node:fs";

const VENDOR = "node_modules/@anthropic-ai/sandbox-runtime/vendor";

/** The package's helpers for Linux and macOS. Its two for Windows are four times as large. */
const HELPERS = [
  "seccomp/x64/apply-seccomp",
  "seccomp/arm64/apply-seccomp",
  "java-proxy-agent/srt-proxy-agent.jar",
];

const OWN_FOLDER = /(path\.)?dirname\(fileURLToPath\(import\.meta\.url\)\)/g;

/** The changes to the OS sandbox, for `patch`. In the CommonJS executable, the build supplies only `import.meta.dirname`. */
export const SANDBOX_PATCHES = ["generate-seccomp-filter", "java-proxy-agent", "windows-sandbox-utils"].map(
  (name) => ({
    name: `sandbox-runtime's ${name}`,
    file: new RegExp(String.raw`/sandbox-runtime/dist/sandbox/${name}\.js$`),
    edits: [[OWN_FOLDER, "import.meta.dirname"]],
  }),
);

/** Copies the helpers to where the package looks for them: `../vendor`, which is the same folder from dist/cli and from dist/lib. */
export function copySandboxHelpers() {
  for (const helper of HELPERS) cpSync(`${VENDOR}/${helper}`, `dist/vendor/${helper}`);
}
