// What Belay itself costs when the model answers at once. Usage: node bench/agent.mjs

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { callTool, say, startScriptedModel } from "belay/testing";
import { compare, machine, median } from "./measure.mjs";

const TURNS = 100;
const BELAY = [join(import.meta.dirname, "../dist/main.cjs"), "-p", "go", "--max-turns", String(TURNS + 1)];

const cwd = mkdtempSync(join(tmpdir(), "belay-bench-"));
writeFileSync(join(cwd, "note.txt"), `${"x".repeat(63)}\n`.repeat(32));

async function converse(args, calls) {
  const arrivals = [];
  const timed = (reply) => () => {
    arrivals.push(performance.now());
    return reply;
  };
  const model = await startScriptedModel([...calls, say("done")].map(timed));
  const env = { PATH: process.env.PATH, HOME: cwd, ...model.env };
  const start = performance.now();
  const [exitCode] = await once(spawn(process.execPath, args, { cwd, env, stdio: "ignore" }), "exit");
  const end = performance.now();
  await model.close();
  if (exitCode !== 0 || arrivals.length !== calls.length + 1)
    throw new Error(`${args[0]} did not finish its script`);
  return { start, arrivals, end, bytes: Buffer.byteLength(model.requests[0].raw) };
}

async function oneShot(args) {
  const { start, arrivals, end, bytes } = await converse(args, []);
  return {
    "first request ms": arrivals[0] - start,
    "whole run ms": end - start,
    "first request bytes": bytes,
  };
}

/** From one request to the next, so the scripted server's own time is in it. */
async function turns(call) {
  const { arrivals } = await converse(BELAY, Array(TURNS).fill(call));
  return { "turn ms": median(arrivals.slice(1).map((time, index) => time - arrivals[index])) };
}

try {
  console.table(
    await compare(
      { floor: () => oneShot([join(import.meta.dirname, "floor.mjs")]), belay: () => oneShot(BELAY) },
      21,
    ),
  );
  const read = () => turns(callTool("Read", { file_path: "note.txt" }));
  console.table(await compare({ read, shell: () => turns(callTool("Bash", { command: "echo hi" })) }, 3));
  console.log(machine());
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
