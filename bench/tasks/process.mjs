// Runs a command in a process group of its own, so that all of it can be ended.

import { spawn } from "node:child_process";
import { once } from "node:events";

/** How long a process gets to stop its own jobs, and then to close its output. */
const GRACE_MS = 3000;
const running = new Set();

function signalGroup(id, signal) {
  try {
    process.kill(-id, signal);
  } catch {
    // already gone
  }
}

/** Ends every group that is running. Ctrl-C does not reach them by itself. */
export function endAll() {
  for (const id of running) signalGroup(id, "SIGTERM");
}

/** Resolves to { exitCode, timedOut, seconds, stdout, stderr }. `exitCode` is null after a signal. */
export async function runGroup([command, ...args], { cwd, env, seconds }) {
  const startedAt = performance.now();
  const child = spawn(command, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  await once(child, "spawn");
  running.add(child.pid);
  const result = { timedOut: false, stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (result[name] += text));

  const closed = once(child, "close");
  const ask = () => {
    result.timedOut = true;
    signalGroup(child.pid, "SIGTERM");
  };
  const timers = [
    setTimeout(ask, seconds * 1000),
    setTimeout(() => signalGroup(child.pid, "SIGKILL"), seconds * 1000 + GRACE_MS),
  ];
  const [exitCode] = await once(child, "exit");
  const elapsed = (performance.now() - startedAt) / 1000;
  timers.forEach(clearTimeout);
  signalGroup(child.pid, "SIGKILL");
  running.delete(child.pid);

  // A job that left the group may hold the pipes open.
  const hangUp = setTimeout(() => [child.stdout, child.stderr].map((pipe) => pipe.destroy()), GRACE_MS);
  await closed;
  clearTimeout(hangUp);
  return { ...result, exitCode, seconds: elapsed };
}
