// What a shell turn costs in the sandbox, beside the host. It needs bubblewrap. Usage: node bench/sandbox.mjs

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startScriptedModel } from "./agent/scripted-model.mjs";
import { compare, machine, median } from "./measure.mjs";

const TURNS = 100;
const ROUNDS = 5;
const BELAY = join(import.meta.dirname, "../dist/main.cjs");

const root = mkdtempSync(join(tmpdir(), "belay-bench-"));
const baseEnv = { PATH: process.env.PATH, HOME: join(root, "home"), ANTHROPIC_API_KEY: "bench-key" };

function makeProject(folders) {
  const cwd = join(root, `project-${folders}`);
  for (let index = 0; index < folders; index++) {
    const folder = join(cwd, `package-${index % 10}`, `module-${index}`);
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < 10; file++) writeFileSync(join(folder, `file-${file}.ts`), "");
  }
  execFileSync("git", ["init", "-q"], { cwd, env: baseEnv });
  return cwd;
}

/** Times each turn from a reply that runs `echo` to the next request. The first also starts the sandbox. */
async function run(cwd, flags) {
  const line = (turn) => ({
    toolCalls: [{ name: "Bash", input: { command: `echo ${turn} $SANDBOX_RUNTIME` } }],
  });
  const model = await startScriptedModel({
    reply: ({ turn }) => (turn < TURNS ? line(turn) : { text: "done" }),
  });
  const env = { ...baseEnv, ANTHROPIC_API_URL: model.url };
  const args = [BELAY, "-p", "go", "--disallowed-tools", "Read(**/*.key)", ...flags];
  const [exitCode] = await once(spawn(process.execPath, args, { cwd, env, stdio: "ignore" }), "exit");
  await model.close();
  const { requests } = model;
  const expected = flags.length ? "0" : "0 1";
  if (exitCode !== 0 || requests.at(-1).toolResults[0] !== expected)
    throw new Error("The run failed, or was not where it should be. See `belay doctor`.");
  const [first, ...turns] = requests.slice(1).map(({ at }, index) => at - requests[index].repliedAt);
  const mean = turns.reduce((sum, each) => sum + each) / turns.length;
  return { "first turn ms": first, "median turn ms": median(turns), "mean turn ms": mean };
}

try {
  mkdirSync(baseEnv.HOME);
  console.log(machine());
  for (const folders of [20, 2000]) {
    const cwd = makeProject(folders);
    const contenders = { host: () => run(cwd, ["--trust"]), sandbox: () => run(cwd, []) };
    console.log(`${folders * 10} files`);
    console.table(await compare(contenders, ROUNDS));
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}
