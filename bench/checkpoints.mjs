// What a checkpoint costs in a clean repository, beside `git status`.
// Usage: node bench/checkpoints.mjs [--files 100000] [--rounds 5] [--loose]

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { callTool, say, startScriptedModel } from "belay/testing";
import { compare, machine, median } from "./measure.mjs";

const { values: options } = parseArgs({
  options: {
    files: { type: "string", default: "100000" },
    rounds: { type: "string", default: "5" },
    // Leave each object a file of its own, where a clone or `git gc` would have packed them.
    loose: { type: "boolean" },
  },
});

const FILES_PER_FOLDER = 10;
const REPEATS = 3;
const BELAY = join(import.meta.dirname, "../dist/main.cjs");

const root = mkdtempSync(join(tmpdir(), "belay-bench-"));
const cwd = join(root, "project");
const baseEnv = { PATH: process.env.PATH, HOME: join(root, "home") };
const git = (...args) => execFileSync("git", args, { cwd, env: baseEnv, stdio: "ignore" });

async function makeProject() {
  for (let index = 0; index < Number(options.files); index++) {
    const folder = Math.floor(index / FILES_PER_FOLDER);
    const path = join(cwd, `package-${folder % 40}`, `module-${folder}`, `file-${index}.ts`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `export const value${index} = ${index};\n`.repeat(100));
  }
  writeFileSync(join(cwd, ".gitignore"), "node_modules/\ndist/\n*.log\n.env\n");
  // Git and Belay both reread a file that changed a moment before they last looked.
  await sleep(2500);
  git("init");
  // With this threshold, git writes straight to a pack.
  git(...(options.loose ? [] : ["-c", "core.bigFileThreshold=1"]), "add", ".");
  git(
    "-c",
    "user.name=Bench",
    "-c",
    "user.email=bench@example.com",
    "-c",
    "gc.auto=0",
    "commit",
    "-m",
    "Start",
  );
}

function homeWith(name, checkpoints) {
  const home = join(root, name);
  mkdirSync(home, { recursive: true });
  writeFileSync(join(home, "settings.json"), JSON.stringify({ checkpoints }));
  return home;
}

/** The room that a folder's files take. A second link to one of git's takes none. */
function megabytesIn(folder) {
  const stats = readdirSync(folder, { recursive: true }).map((name) => lstatSync(join(folder, name)));
  const own = stats.filter((each) => each.isDirectory() || each.nlink === 1);
  return own.reduce((sum, { blocks }) => sum + blocks * 512, 0) / 1e6;
}

const model = await startScriptedModel([]);

/** One prompt in a new process. Its first call, a Write, waits for the checkpoint. Then come more, and commands. */
async function timeTurn(home) {
  const writes = [0, 1, 2, 3].map((count) =>
    callTool("Write", { file_path: "notes.txt", content: `${count}\n` }),
  );
  const commands = Array(REPEATS).fill(callTool("Bash", { command: "echo x >> notes.txt" }));
  const replies = [...writes, ...commands, say("done")];
  const arrivals = [];
  for (const reply of replies) model.steps.push(() => arrivals.push(performance.now()) && reply);
  const env = { ...baseEnv, ...model.env, BELAY_HOME: home };
  await once(spawn(process.execPath, [BELAY, "-p", "go", "-y"], { cwd, env, stdio: "ignore" }), "exit");
  if (arrivals.length !== replies.length) throw new Error("The script did not finish");
  const endMs = performance.now() - arrivals.at(-1);
  rmSync(join(cwd, "notes.txt"));
  const calls = arrivals.slice(1).map((time, index) => time - arrivals[index]);
  return {
    "first call ms": calls[0],
    "later edit ms": median(calls.slice(1, writes.length)),
    "later command ms": median(calls.slice(writes.length)),
    "end ms": endMs,
    "disk MB": megabytesIn(home),
  };
}

function gitStatus() {
  const start = performance.now();
  git("status", "--porcelain");
  return { "first call ms": performance.now() - start };
}

try {
  await makeProject();
  const [on, off] = [homeWith("on", true), homeWith("off", false)];
  let homes = 0;
  const figures = await compare(
    {
      "git status": gitStatus,
      off: () => timeTurn(off),
      first: () => timeTurn(homeWith(`new-${homes++}`, true)),
      later: () => timeTurn(on),
    },
    Number(options.rounds),
  );
  console.table(figures);
  for (const [label, row, column] of [
    ["The first checkpoint", "first", "first call ms"],
    ["A later one, in a new process", "later", "first call ms"],
    ["The two scans around a command", "later", "later command ms"],
  ]) {
    const costMs = figures[row][column] - figures.off[column];
    const ratio = costMs / figures["git status"]["first call ms"];
    console.log(`${label}: ${costMs.toFixed(0)} ms, ${ratio.toFixed(1)}× git status`);
  }
  console.log(machine());
} finally {
  await model.close();
  rmSync(root, { recursive: true, force: true });
}
