// How soon `--async` returns, beside `belay --version`. Usage: node bench/operations.mjs

import { execFile, execSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { say, startScriptedModel } from "belay/testing";
import { compare, machine } from "./measure.mjs";

const ROUNDS = 21;
const BELAY = join(import.meta.dirname, "..", "dist", "main.cjs");

const home = mkdtempSync(join(tmpdir(), "belay-bench-"));
const cwd = join(home, "project");
mkdirSync(join(cwd, ".git"), { recursive: true });
const model = await startScriptedModel(Array.from({ length: ROUNDS + 1 }, () => say("Done.")));
const env = { PATH: "/usr/bin:/bin", HOME: home, BELAY_KEYCHAIN: "off", ...model.env };

writeFileSync(join(cwd, "belay.yaml"), "services:\n  api: { build: { run: 'true' } }\n");
const identity = "-c user.name=bench -c user.email=bench@example.com";
execSync(`git init -q && git add -A && git ${identity} commit -qm first`, { cwd, env });

async function belay(...args) {
  const start = performance.now();
  const running = promisify(execFile)(process.execPath, [BELAY, ...args, "--json"], { cwd, env });
  running.child.stdin.end();
  const { stdout } = await running;
  return { ms: performance.now() - start, result: JSON.parse(stdout) };
}

let name;
async function startAsync(...args) {
  const started = await belay(...args, "--async");
  name = started.result.name;
  // It throws unless the work succeeds, and keeps the worker from slowing what is timed next.
  await belay("operations", "wait", name);
  return started;
}

const contenders = {
  "--version": () => belay("--version"),
  "-p --async": () => startAsync("-p", "Say done."),
  "build --async": () => startAsync("build", "--trust"),
  "operations describe": () => belay("operations", "describe", name),
};

try {
  const timed = Object.entries(contenders).map(([label, run]) => [
    label,
    async () => ({ ms: (await run()).ms }),
  ]);
  const results = await compare(Object.fromEntries(timed), ROUNDS);
  const base = results["--version"].ms;
  for (const row of Object.values(results)) row["× --version"] = Number((row.ms / base).toFixed(2));
  console.table(results);
  console.log(machine());
} finally {
  await model.close();
  rmSync(home, { recursive: true, force: true });
}
