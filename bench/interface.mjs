// How soon the interface shows its prompt, and is ready to send. Usage: node bench/interface.mjs

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { spawn } from "@lydell/node-pty";
import { compare, machine } from "./measure.mjs";

const BELAY = join(import.meta.dirname, "../dist/main.cjs");
const KEY = "é";
const BUDGET = 3;
const FLOOR = ["-e", 'console.log("› mode"); setTimeout(() => {}, 9999)'];

const cwd = mkdtempSync(join(tmpdir(), "belay-bench-"));
const env = { PATH: process.env.PATH, HOME: cwd, ANTHROPIC_API_KEY: "dummy-key", BELAY_KEYCHAIN: "off" };

/** The first frame has the prompt's mark. A key is typed at once, and the status line follows when a session is open. */
function start(args) {
  const startedAt = performance.now();
  const pty = spawn(process.execPath, args, { cwd, env, cols: 80, rows: 24, name: "xterm-256color" });
  const figures = {};
  pty.onData((data) => {
    if (data.includes("›") && !figures["first frame ms"]) {
      figures["first frame ms"] = performance.now() - startedAt;
      pty.write(KEY);
    }
    if (data.includes(KEY)) figures["key shown ms"] ??= performance.now() - startedAt;
    if (data.includes(" mode")) figures["session open ms"] ??= performance.now() - startedAt;
    if (figures["key shown ms"] && figures["session open ms"]) pty.kill("SIGKILL");
  });
  return new Promise((resolve) => pty.onExit(() => resolve(figures)));
}

try {
  // The interface would ask about a new folder.
  execFileSync(process.execPath, [BELAY, "trust"], { cwd, env });
  const { floor, belay } = await compare({ floor: () => start(FLOOR), belay: () => start([BELAY]) }, 15);
  console.table({ floor, belay });
  const ratio = belay["first frame ms"] / floor["first frame ms"];
  console.log(`The first frame takes ${ratio.toFixed(1)} times bare Node's start. The budget is ${BUDGET}.`);
  console.log(machine());
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
