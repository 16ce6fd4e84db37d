// Starts a described agent in a scratch home and project, with a clean environment, and times it.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const TIMEOUT_MS = 300_000;
const PATH = `${dirname(process.execPath)}:/usr/local/bin:/usr/bin:/bin`;
const COMMON = {
  node: process.execPath,
  bench: dirname(fileURLToPath(import.meta.url)),
  peers: process.env.PEERS,
  PATH,
};

/** Replaces {name} in every string of a JSON value. Unknown names are left alone. */
export function fill(value, names) {
  return JSON.parse(JSON.stringify(value), (_, item) =>
    typeof item === "string" ? item.replace(/\{(\w+)\}/g, (match, name) => names[name] ?? match) : item,
  );
}

export function requireLoopbackOnly() {
  if (
    Object.values(networkInterfaces())
      .flat()
      .some(({ internal }) => !internal)
  ) {
    throw new Error(
      "Agents phone home: run this in a loopback-only network namespace (see docs/performance.md).",
    );
  }
}

/** Makes a home and a temp folder under `root`, and a git project, which is empty unless one is given. */
export function makeScratch(root, project = join(root, "project")) {
  const scratch = { root, home: join(root, "home"), tmp: join(root, "tmp"), project };
  for (const folder of Object.values(scratch)) mkdirSync(folder, { recursive: true });
  execFileSync("git", ["init", "-q"], { cwd: scratch.project, stdio: "ignore" });
  return scratch;
}

/** A process and its living descendants. */
export function processTree(pid) {
  try {
    const children = readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
    );
    return [pid, ...children.map(Number).flatMap(processTree)];
  } catch {
    return [pid]; // it, or one of its threads, has just ended
  }
}

function residentMb(pid) {
  try {
    return Number(readFileSync(`/proc/${pid}/status`, "utf8").match(/VmRSS:\s+(\d+)/)[1]) / 1024;
  } catch {
    return 0;
  }
}

export function kill(pid) {
  try {
    process.kill(pid, "SIGKILL");
  } catch {
    // already gone
  }
}

/** Runs the agent under GNU time. `done` resolves to { code, output, wallMs, cpuMs, rssMb, ownMb }. */
export function launch(agent, args, scratch, names = {}) {
  const filled = fill({ ...agent, args }, { ...COMMON, home: scratch.home, ...names });
  for (const [name, content] of Object.entries(filled.files ?? {})) {
    mkdirSync(dirname(join(scratch.home, name)), { recursive: true });
    writeFileSync(
      join(scratch.home, name),
      Array.isArray(content) ? content.join("\n") : JSON.stringify(content),
    );
  }

  const usageFile = join(scratch.root, "usage");
  writeFileSync(usageFile, "");
  const startedAt = performance.now();
  const child = spawn(
    "/usr/bin/time",
    ["-q", "-o", usageFile, "-f", "%U %S %M", filled.command, ...filled.args],
    {
      cwd: scratch.project,
      env: { PATH, HOME: scratch.home, TMPDIR: scratch.tmp, TERM: "dumb", ...filled.env },
      stdio: ["ignore", "pipe", "pipe"],
    },
  );
  let output = "";
  for (const pipe of [child.stdout, child.stderr])
    pipe.on("data", (data) => (output = (output + data).slice(-4000)));

  const pids = () => processTree(child.pid).slice(1); // without GNU time itself
  const stop = () => pids().forEach(kill);
  const timer = setTimeout(stop, TIMEOUT_MS);
  let treeMb = 0;

  async function finish() {
    const [code] = await once(child, "exit").finally(() => clearTimeout(timer));
    const wallMs = performance.now() - startedAt;
    await new Promise((resolve) => setTimeout(resolve, 20)); // drain; a stray child may hold the pipes open
    child.stdout.destroy();
    child.stderr.destroy();
    const [user, system, peakKb] = readFileSync(usageFile, "utf8").split(" ").map(Number);
    const ownMb = peakKb / 1024;
    return { code, output, wallMs, cpuMs: (user + system) * 1000, rssMb: Math.max(ownMb, treeMb), ownMb };
  }

  return {
    startedAt,
    pids,
    stop,
    /** GNU time only sees the largest single process; this also counts launchers and workers. */
    sampleMemory: () =>
      (treeMb = Math.max(
        treeMb,
        pids().reduce((sum, pid) => sum + residentMb(pid), 0),
      )),
    done: finish(),
  };
}
