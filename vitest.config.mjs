import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

const { version } = JSON.parse(readFileSync("package.json", "utf8"));

const project = (name, include, exclude, testTimeout, env = {}) => ({
  define: { BELAY_VERSION: JSON.stringify(version) },
  test: {
    name,
    include,
    exclude,
    testTimeout,
    hookTimeout: testTimeout,
    env,
    // No test mocks a module, so a worker need not load the source afresh for each file.
    isolate: false,
  },
});

/** Each run of the executable gets a new process, and not a warm one from test/support/warm.ts. */
const COLD = { BELAY_TEST_COLD: "1" };

/** The integration tests in which the process itself matters: how it is installed, started, confined and ended. */
const OF_PROCESSES = [
  "test/integration/{examples,faults}/*.test.ts",
  "test/integration/{containers,install,sandbox*,single-file}.test.ts",
];

export default defineConfig({
  test: {
    // Most tests spend their time waiting for a process.
    maxWorkers: availableParallelism() + 2,
    projects: [
      // Needs only Node, and the shell that the agent itself runs.
      project(
        "main",
        ["test/**/*.test.ts"],
        ["test/integration/**", "test/install/**", "test/live/**"],
        60_000,
      ),
      // Takes long, or needs the programs that .ci/run installs.
      project(
        "integration",
        ["test/integration/**/*.test.ts"],
        ["**/node_modules/**", ...OF_PROCESSES],
        120_000,
      ),
      project("integration-cold", OF_PROCESSES, [], 120_000, COLD),
      // Installs from a git URL, which builds Belay each time.
      project("install", ["test/install/*.test.ts"], [], 600_000),
      // Downloads a model.
      project("live", ["test/live/*.test.ts"], [], 900_000, COLD),
    ],
  },
});
