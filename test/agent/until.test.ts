import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { openBridge } from "../faces/support.ts";
import { always } from "../models/support.ts";
import { scratch } from "../support/scratch.ts";
import { task } from "./subagent-support.ts";

const CHECK = "test -e fixed || { echo not fixed yet; exit 7; }";
const fix = callTool("Write", { file_path: "fixed", content: "x" });

async function until(command, script, flags = ["-y"], setup = {}) {
  const place = await scratch({ script, ...setup });
  const run = await place.belay(["-p", "go", "--until", command, "--json", ...flags]);
  return { place, run, lastSent: () => JSON.stringify(place.model.requests.at(-1).body.messages) };
}

test("a check that passes runs once, unasked, and costs no request", async () => {
  const { place, run } = await until("echo ran >> log", [say("done")], ["--permission-mode", "default"]);
  expect([run.exitCode, place.read("log"), place.model.requests.length]).toEqual([0, "ran\n", 1]);
});

test("a failure is handed back with its output, until the check passes", async () => {
  const { run, lastSent } = await until(CHECK, [say("done?"), fix, say("done")]);
  expect([run.exitCode, run.json.message]).toEqual([0, "done"]);
  expect(lastSent()).toMatch(/check fails.*\\nnot fixed yet.*Exit code 7/);
});

test.each([
  [CHECK, "not fixed yet"],
  ["no-such-program", "not found"],
])(
  "an agent that only talks gives up on '%s', and the run exits 1 with its output",
  async (command, words) => {
    const { place, run } = await until(command, always(say("done")));
    expect([run.exitCode, run.json.error.code, place.model.requests.length]).toEqual([1, "CHECK_FAILED", 3]);
    expect(run.stderr).toContain(words);
  },
);

test("the limit on turns holds, and its retry line keeps the check", async () => {
  const { place, run } = await until(
    CHECK,
    [say("done?"), say("So far."), say("done?"), fix, say("done")],
    ["-y", "--max-turns", "1"],
  );
  expect(run.json.stop_reason).toBe("max_turns");
  expect([(await place.shell(run.json.error.retry)).json.message, place.exists("fixed")]).toEqual([
    "done",
    true,
  ]);
});

test("a run that parked is still checked once it is approved", async () => {
  const other = callTool("Write", { file_path: "other", content: "x" });
  const { place, run } = await until(
    CHECK,
    [other, ...always(say("done"))],
    ["--permission-mode", "default"],
  );
  expect([run.exitCode, (await place.shell(run.json.error.retry)).json.error.code]).toEqual([
    3,
    "CHECK_FAILED",
  ]);
});

test("a subagent is not held to it", async () => {
  const { place, run } = await until("echo ran >> log", [task("look"), say("found"), say("done")]);
  expect([run.exitCode, place.read("log")]).toEqual([0, "ran\n"]);
});

test("it runs in the project, wherever the agent's shell has gone", async () => {
  const wander = callTool("Bash", { command: "mkdir sub; cd sub; touch fixed" });
  const { run } = await until(CHECK, [wander, ...always(say("done"))]);
  expect(run.json.stop_reason).toBe("check_failed");
});

test("under --workspace virtual it sees the mounts, and not the host", async () => {
  const files = { "belay.yaml": "mounts:\n  /scratch: { resource: ram }\n" };
  const script = [
    say("done?"),
    callTool("Write", { file_path: "/scratch/fixed", content: "x" }),
    say("done"),
  ];
  const { run } = await until("test -e /scratch/fixed", script, ["-y", "--trust", "--workspace", "virtual"], {
    files,
  });
  expect(run.json).toMatchObject({ message: "done", turns: 3 });
});

test("it is not given Belay's keys, and one that it prints reaches nobody", async () => {
  const command = 'echo "[$ANTHROPIC_API_KEY]"; cat key.txt; exit 1';
  const files = { "key.txt": "dummy-anthropic-key" };
  const { place, run, lastSent } = await until(command, always(say("done")), ["-y"], { files });
  expect(lastSent()).toContain("[]\\n<REDACTED>");
  expect([run.stdout, run.stderr, lastSent(), ...Object.values(place.stored())].join()).not.toContain(
    "dummy-anthropic-key",
  );
});

test.each(["", "  "])("an empty command %j exits 2, since it would always pass", async (command) => {
  const { place, run } = await until(command, []);
  expect([run.exitCode, place.model.requests]).toEqual([2, []]);
});

test("in the bridge, each turn is checked", async () => {
  const bridge = await openBridge(await scratch(), ["-y", "--until", CHECK]);
  expect((await bridge.turn(Array(3).fill(say("done")))).at(-1).stop_reason).toBe("check_failed");
  expect((await bridge.turn([say("done?"), fix, say("done")])).at(-1).stop_reason).toBe("end_turn");
});
