import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { patch } from "./scripts/patch.mjs";
import { SHELL_PATCHES } from "./scripts/shell-patches.mjs";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

/** Gives tests that import from src/ the virtual shell that ships. */
const patchedShell = {
  name: "patched shell",
  enforce: "pre",
  transform: {
    filter: { id: /\/node_modules\/just-bash\// },
    handler: (source, path) => ({ code: patch(SHELL_PATCHES).apply(path, source), map: null }),
  },
};

const project = (name, include, exclude, testTimeout) => ({
  define: { BELAY_VERSION: JSON.stringify(version) },
  plugins: [patchedShell],
  test: {
    ...{ name, include, exclude, testTimeout, hookTimeout: testTimeout },
    // No test mocks a module, so a worker need not load the source afresh for each file.
    isolate: false,
    // Node would otherwise load the package itself, without the patches.
    server: { deps: { inline: ["just-bash"] } },
  },
});

export default defineConfig({
  test: {
    // Most tests spend their time waiting for a process.
    maxWorkers: availableParallelism() + 1,
    projects: [
      // Needs only Node, and the shell that the agent itself runs.
      project(
        "main",
        ["test/**/*.test.ts"],
        ["test/integration/**", "test/install/**", "test/live/**"],
        60_000,
      ),
      // Needs the programs that .ci/run installs.
      project("integration", ["test/integration/*.test.ts"], [], 120_000),
      // Installs from a git URL, which builds Belay each time.
      project("install", ["test/install/*.test.ts"], [], 600_000),
      // Downloads a model.
      project("live", ["test/live/*.test.ts"], [], 900_000),
    ],
  },
});
