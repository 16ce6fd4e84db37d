import { expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { isRunning, scratch } from "../../support/scratch.ts";
import { bash, command, logged, logging, on } from "./support.ts";

const refuse = command("echo not today >&2; exit 2");

test("exit 2 blocks under -y, skips the other hooks, and is journalled and told to the model", async () => {
  const place = await scratch({
    settings: on("PreToolUse", refuse, command("touch second")),
    script: [bash("touch made"), say("ok")],
  });
  expect((await place.belay(["-p", "go", "-y"])).exitCode).toBe(0);
  expect([place.exists("made"), place.exists("second")]).toEqual([false, false]);
  expect(place.results()).toEqual(["Blocked by one of the user's hooks: not today"]);
  expect(place.journal().filter(({ type }) => type === "decision")).toEqual([
    {
      type: "decision",
      callId: "call_1_0",
      action: "touch made",
      verdict: "deny",
      reason: "not today",
      by: "hook",
    },
  ]);
});

test("a block holds for a call that a person has approved", async () => {
  const place = await scratch({
    settings: on("PreToolUse", command("test ! -e frozen || exit 2")),
    script: [bash("touch made"), say("ok")],
  });
  const parked = await place.belay(["-p", "go", "--permission-mode", "default", "--json"]);
  place.write("frozen", "");
  expect((await place.shell(parked.json.error.retry)).json.message).toBe("ok");
  expect(place.exists("made")).toBe(false);
  expect(place.results()).toEqual(["Blocked by one of the user's hooks: it gave no reason"]);
});

test("none of Belay's own hooks can allow a call, by its output or by answering an approval", async () => {
  const allow = command(`echo '{"decision":"approve","hookSpecificOutput":{"permissionDecision":"allow"}}'`);
  const approve = command(
    `belay approvals approve "$(basename "$BELAY_HOME"/approvals/*.json .json)" 2> said; true`,
    { timeout: 30 },
  );
  const hooks = { ...on("PreToolUse", allow).hooks, ...on("SessionEnd", approve).hooks };
  const place = await scratch({ settings: { hooks }, script: [bash("touch made")] });
  const run = await place.belay(["-p", "go", "--permission-mode", "default"]);
  expect([run.exitCode, place.exists("made")]).toEqual([3, false]);
  expect(place.read("said")).toContain("Only a person");
});

test("where there is nothing to stop, exit 2 is a warning", async () => {
  const place = await scratch({ settings: on("SessionStart", refuse), script: [say("answered")] });
  expect(await place.belay(["-p", "go"])).toMatchObject({
    stdout: "answered\n",
    stderr: expect.stringContaining("stops nothing: not today"),
  });
});

test("a hook that is missing or hangs is warned about, stopped, and blocks nothing", async () => {
  const hanging = command("echo $$ > pid; exec sleep 600", { timeout: 1 });
  const place = await scratch({
    settings: on("PreToolUse", command("./no-such-guard"), hanging),
    script: [bash("touch made"), say("ok")],
  });
  const run = await place.belay(["-p", "go", "-y"]);
  expect(run.stderr).toMatch(/no-such-guard' failed: it exited with 127.*\n.*timeout of 1 second/);
  expect([run.exitCode, place.exists("made"), isRunning(Number(place.read("pid")))]).toEqual([
    0,
    true,
    false,
  ]);
});

test("a matcher is a regular expression over the tool's name", async () => {
  const group = (matcher, index) => ({ matcher, hooks: [command(`printf ${index} >> matched`)] });
  const place = await scratch({
    settings: { hooks: { PreToolUse: ["Edit|Write", "^Glob$", "*", "", "Gl.b", "glob"].map(group) } },
    script: [callTool("Glob", { pattern: "*" }), say("ok")],
  });
  await place.belay(["-p", "go"]);
  expect(place.read("matched")).toBe("1234");
});

test("a command gets the project's folder, and no provider key in its environment or its payload", async () => {
  const hooks = { ...logging("UserPromptSubmit").hooks, ...on("Stop", command("env > env.txt")).hooks };
  const place = await scratch({ settings: { hooks }, files: { "sub/a": "" }, script: [say("ok")] });
  await place.belay(["-p", "use dummy-anthropic-key; $(touch ran)", "--cwd", "sub"]);
  expect(logged(place)).toMatchObject([{ prompt: "use <REDACTED>; $(touch ran)", cwd: place.path("sub") }]);
  const env = place.read("sub/env.txt");
  expect(env).not.toContain("dummy-anthropic-key");
  for (const name of ["CLAUDE", "BELAY"]) expect(env).toContain(`${name}_PROJECT_DIR=${place.project}\n`);
});
