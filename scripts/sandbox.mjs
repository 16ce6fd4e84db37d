import { cpSync } from "node:fs";

/** Makes Java use the sandbox's proxy. */
const JAVA_AGENT = "vendor/java-proxy-agent/srt-proxy-agent.jar";

/** The changes to the sandbox library, for `patch`. In the CommonJS executable, the build supplies only `import.meta.dirname`. */
export const SANDBOX_PATCHES = ["generate-seccomp-filter", "java-proxy-agent"].map((name) => ({
  name: `sandbox-runtime's ${name}`,
  file: new RegExp(String.raw`/sandbox-runtime/dist/sandbox/${name}\.js$`),
  edits: [[/(path\.)?dirname\(fileURLToPath\(import\.meta\.url\)\)/g, "import.meta.dirname"]],
}));

export function copySandboxHelpers() {
  cpSync(`node_modules/@anthropic-ai/sandbox-runtime/${JAVA_AGENT}`, `dist/${JAVA_AGENT}`);
}
