// How soon the interface shows its prompt, and is ready to send. Usage: node bench/interface.mjs

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { spawn } from "@lydell/node-pty";
import { compare, machine } from "./measure.mjs";

const BELAY = join(import.meta.dirname, "../dist/main.cjs");
const FLOOR = ["-e", 'console.log("› mode"); setTimeout(() => {}, 9999)'];

const cwd = mkdtempSync(join(tmpdir(), "belay-bench-"));
const env = { PATH: process.env.PATH, HOME: cwd, ANTHROPIC_API_KEY: "dummy-key", BELAY_KEYCHAIN: "off" };

/** The first frame has the prompt's mark. The status line follows once a session is open. */
function start(args) {
  const startedAt = performance.now();
  const pty = spawn(process.execPath, args, { cwd, env, cols: 80, rows: 24, name: "xterm-256color" });
  const figures = {};
  pty.onData((data) => {
    if (data.includes("›")) figures["first frame ms"] ??= performance.now() - startedAt;
    if (!data.includes(" mode")) return;
    figures["session open ms"] ??= performance.now() - startedAt;
    pty.kill("SIGKILL");
  });
  return new Promise((resolve) => pty.onExit(() => resolve(figures)));
}

try {
  // The interface would ask about a new folder.
  execFileSync(process.execPath, [BELAY, "trust"], { cwd, env });
  console.table(await compare({ floor: () => start(FLOOR), belay: () => start([BELAY]) }, 15));
  console.log(machine());
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
