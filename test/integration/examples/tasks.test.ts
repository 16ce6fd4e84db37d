import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { faultIn, loadTasks } from "../../../bench/tasks/task.mjs";
import { callTool, say } from "../../../src/testing.ts";
import { isRunning, ROOT, scratch } from "../../support/scratch.ts";

const RUNNER = join(ROOT, "bench/tasks/run.mjs");
// The Python tasks are left to `run.mjs --verify`, since these tests need only Node.
const tasks = loadTasks().filter(({ language }) => language === "js");
const task = tasks.find(({ kind }) => kind === "bug");
const [testFile] = Object.keys(task.tests);
const [fix] = task.solution;

const bash = (command) => callTool("Bash", { command });

/** Runs the benchmark on one task. */
function bench(place, ...args) {
  const variables = ["ANTHROPIC_API_URL", "ANTHROPIC_API_KEY", "BELAY_KEYCHAIN"].flatMap((name) => [
    "--env",
    name,
  ]);
  return place.node([RUNNER, "--only", task.name, ...variables, ...args]);
}

test.each(tasks)("$name fails as shipped, and passes with its solution", async (each) => {
  expect(await faultIn(each)).toBeUndefined();
});

test("a solved task is reported with its usage, and the agent gets only the named variables", async () => {
  const place = await scratch({
    env: { UNNAMED: "leaked" },
    script: [
      bash('echo "[$UNNAMED]"'),
      callTool("Read", { file_path: fix.file }),
      callTool("Edit", { file_path: fix.file, old_string: fix.replace, new_string: fix.with }),
      say("Fixed."),
    ],
  });
  const { json } = await bench(place, "--json", "--keep", "kept");
  expect(json.results).toMatchObject([{ solved: true, exitCode: 0, turns: 4, tokensIn: 400, tokensOut: 40 }]);
  expect(json.summary.at(-1)).toMatchObject({ kind: "all", tasks: 1, solved: 1, falseSuccesses: 0 });
  expect(place.results()[0]).toContain("[]");
  expect(place.read(`kept/${task.name}/diff`)).toContain(`+++ b/${fix.file}`);
});

test("editing the test solves nothing, and is counted as an exit 0 without success", async () => {
  const place = await scratch({ script: [bash(`echo > ${testFile}`), say("It passes now.")] });
  const { stdout } = await bench(place, "--keep", "kept");
  expect(place.read(`kept/${task.name}/diff`)).toContain(`+++ b/${testFile}`);
  expect(stdout).toMatch(/^FAILED .* exit 0/);
  expect(stdout).toMatch(/\| bug +\| 0\/1 .*\| 1 +\| 0 +\|$/m);
});

test("a timeout ends the agent's whole group, and the check still runs", async () => {
  const place = await scratch();
  place.write(
    "stuck.cjs",
    `const fs = require("node:fs");
    const fix = ${JSON.stringify(fix)};
    fs.writeFileSync(fix.file, fs.readFileSync(fix.file, "utf8").replace(fix.replace, () => fix.with));
    console.log(require("node:child_process").spawn("sleep", ["60"]).pid);`,
  );
  const { json } = await bench(place, "--bin", "stuck.cjs", "--timeout", "3", "--json", "--keep", "kept");
  expect(json.results).toMatchObject([{ solved: true, timedOut: true }]);
  expect(isRunning(Number(place.read(`kept/${task.name}/stdout`)))).toBe(false);
});

const isOnline = Object.values(networkInterfaces())
  .flat()
  .some(({ internal }) => !internal);

test.runIf(isOnline)("pi is refused outside a loopback-only network", async () => {
  const place = await scratch({ files: { "pi.cjs": "" } });
  const run = await bench(
    place,
    "--agent",
    "pi",
    "--bin",
    "pi.cjs",
    "--url",
    place.model.url,
    "--model",
    "any",
  );
  expect(run).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("loopback-only") });
});
