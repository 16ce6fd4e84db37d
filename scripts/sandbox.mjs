import { cpSync } from "node:fs";

/** Makes Java use the sandbox's proxy. */
const JAVA_AGENT = "vendor/java-proxy-agent/srt-proxy-agent.jar";

const patchOf = (name, edits) => ({
  name: `sandbox-runtime's ${name}`,
  file: new RegExp(String.raw`/sandbox-runtime/dist/sandbox/${name}\.js$`),
  edits,
});

/** The changes to the sandbox library, for `patch`. */
export const SANDBOX_PATCHES = [
  // In the CommonJS executable, the build supplies only `import.meta.dirname`.
  ...["generate-seccomp-filter", "java-proxy-agent"].map((name) =>
    patchOf(name, [[/(path\.)?dirname\(fileURLToPath\(import\.meta\.url\)\)/g, "import.meta.dirname"]]),
  ),
  // These serve only the option `mitmCA`. Belay never opens TLS, and they would load a whole library of cryptography.
  patchOf("http-proxy", [
    ["import { CRL_PATH } from './mitm-ca.js';", ""],
    ["import { peekForClientHello, terminateAndForward, } from './tls-terminate-proxy.js';", ""],
  ]),
];

export function copySandboxHelpers() {
  cpSync(`node_modules/@anthropic-ai/sandbox-runtime/${JAVA_AGENT}`, `dist/${JAVA_AGENT}`);
}
