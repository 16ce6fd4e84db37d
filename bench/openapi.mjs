// Times one verb's help for GitHub's description, as a whole process, with and without the cache.
// Needs a build, and `npm ci` in test/integration. No request is sent.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";

const RUNS = 15;
const ROOT = join(import.meta.dirname, "..");
const GITHUB = join(ROOT, "test/integration/node_modules/@octokit/openapi/generated/api.github.com.json");
const HELP = [join(ROOT, "dist/main.cjs"), "run", "--trust", "gh", "issues", "list-for-repo", "--help"];

const scratch = mkdtempSync(join(tmpdir(), "belay-bench-"));
const project = join(scratch, "project");
const env = { HOME: scratch, BELAY_HOME: join(scratch, "belay") };
const cache = join(env.BELAY_HOME, "cache/openapi");

function timeMs(args, expected) {
  const start = performance.now();
  const output = execFileSync(process.execPath, args, { cwd: project, env, encoding: "utf8" });
  const elapsed = performance.now() - start;
  if (!output.includes(expected)) throw new Error(`Unexpected output:\n${output}`);
  return elapsed;
}

const megabytes = (path) => `${(statSync(path).size / 1e6).toFixed(1)} MB`;

try {
  mkdirSync(project);
  writeFileSync(join(project, "belay.yaml"), `clis:\n  gh:\n    openapi: ${JSON.stringify(GITHUB)}\n`);
  const samples = { "node alone": [], "first run": [], cached: [] };
  // The cases take turns, so that a busy moment slows them alike.
  for (let run = 0; run < RUNS; run++) {
    rmSync(cache, { recursive: true, force: true });
    samples["node alone"].push(timeMs(["-e", "0"], ""));
    samples["first run"].push(timeMs(HELP, "List repository issues"));
    samples.cached.push(timeMs(HELP, "List repository issues"));
  }

  console.log(
    `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`,
  );
  console.log(`Document ${megabytes(GITHUB)}, cache ${megabytes(join(cache, readdirSync(cache)[0]))}`);
  for (const [name, times] of Object.entries(samples)) {
    const sorted = times.map(Math.round).sort((a, b) => a - b);
    const median = sorted[Math.floor(RUNS / 2)];
    console.log(`${name.padEnd(10)}  median ${median} ms, range ${sorted[0]}–${sorted.at(-1)}, ${RUNS} runs`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
