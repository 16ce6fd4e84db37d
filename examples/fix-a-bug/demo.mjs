// Runs the agent on a copy of ./project, whose test fails.
// The model is your own if you have set one up, and otherwise the embedded one. Other arguments go to Belay.
// With --scripted it is a script, which needs no network. With --interface you type the task yourself.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { callTool, say, startScriptedModel } from "belay/testing";

const TASK = "The test fails. Fix the bug, and check the fix with: node --test";

const SCRIPT = [
  callTool("Bash", { command: "node --test" }),
  callTool("Read", { file_path: "median.mjs" }),
  callTool("Edit", {
    file_path: "median.mjs",
    old_string: "toSorted()",
    new_string: "toSorted((a, b) => a - b)",
  }),
  callTool("Bash", { command: "node --test" }),
  say("median() sorted its numbers as text, which put 100 before 9. It now compares them as numbers."),
];

const scratch = mkdtempSync(join(tmpdir(), "belay-demo-"));
const cwd = join(scratch, "project");
cpSync(join(import.meta.dirname, "project"), cwd, { recursive: true });

const belay = join(import.meta.dirname, "../../dist/main.cjs");
const given = process.argv.slice(2);
const isInteractive = given.includes("--interface");
const flags = given.filter((flag) => flag !== "--interface" && flag !== "--scripted");
const model = given.includes("--scripted") ? await startScriptedModel(SCRIPT) : undefined;
const env = model
  ? { PATH: process.env.PATH, TERM: process.env.TERM, HOME: scratch, ...model.env }
  : process.env;

/** The bridge opens a session and, with no input, ends it again. Nothing is sent to a model. */
function hasModel() {
  const { stdout } = spawnSync(process.execPath, [belay, "--ndjson", ...flags], { cwd, env, input: "" });
  return !String(stdout).includes("No model is named");
}

if (model) {
  console.log("The model in this run is SCRIPTED. The loop, the gate, the tools and the files are real.\n");
} else if (!hasModel()) {
  console.log(
    "No provider is set up, so a small model will run on this machine. The first run downloads it.\n",
  );
  flags.push("-m", "embedded");
}
console.log(isInteractive ? "Ask it to fix the failing test, and leave with /exit." : `> ${TASK}\n`);

const opening = isInteractive ? ["--permission-mode", "default"] : ["-p", TASK, "--verbose"];
// Belay would wait for piped input, and add it to the prompt.
const stdio = [process.stdin.isTTY ? "inherit" : "ignore", "inherit", "inherit"];
// The project is the one that ships with Belay, so its test may run.
const agent = spawn(process.execPath, [belay, "--trust", ...opening, ...flags], { cwd, env, stdio });
const [exitCode] = await once(agent, "exit");
await model?.close();

const passes = spawnSync(process.execPath, ["--test"], { cwd }).status === 0;
console.log(`\nThe project's test ${passes ? "now passes" : "still fails"}.`);
// A parked run needs its files until a person has answered.
if (exitCode !== 3) rmSync(scratch, { recursive: true, force: true });
process.exitCode = exitCode || Number(!passes);
