import { describe, expect, test, vi } from "vitest";
import { HOOK_EVENTS } from "../../../src/agent/hooks/events.ts";
import { callTool, say } from "../../../src/testing.ts";
import { isRunning, ROOT, scratch } from "../../support/scratch.ts";
import { bash, command, logged, loggedNames, logging, on } from "./support.ts";

const everything = logging(...HOOK_EVENTS);

test("a run fires its events in order, each with its own fields", async () => {
  const place = await scratch({
    settings: everything,
    script: [bash("echo hi"), callTool("Read", { file_path: "gone.txt", limit: "5" }), say("Done.")],
  });
  const run = await place.belay(["-p", "go", "-m", "claude-sonnet-4-6", "--json"]);
  const event = (hook_event_name, fields) => ({
    session_id: run.json.session_id,
    cwd: place.project,
    hook_event_name,
    transcript_path: place.journalPath(),
    permission_mode: "auto",
    ...fields,
  });
  const echo = { tool_name: "Bash", tool_input: { command: "echo hi" }, tool_use_id: "call_1_0" };
  const read = {
    tool_name: "Read",
    tool_input: { file_path: "gone.txt", limit: 5 },
    tool_use_id: "call_2_0",
  };
  const duration_ms = expect.any(Number);
  const result = (tool_use_id, content, is_error) => ({
    type: "tool_result",
    tool_use_id,
    content,
    is_error,
  });
  const error = place.results()[1];
  expect(logged(place)).toEqual([
    event("SessionStart", {
      model: "claude-sonnet-4-6",
      mode: "auto",
      provider: "Anthropic",
      source: "startup",
    }),
    event("UserPromptSubmit", { prompt: "go" }),
    event("PreToolUse", echo),
    event("PostToolUse", {
      ...echo,
      duration_ms,
      tool_result: result("call_1_0", "hi", false),
      tool_response: { stdout: "hi", stderr: "", interrupted: false },
    }),
    event("PostToolBatch", { tool_calls: [{ ...echo, tool_response: "hi" }] }),
    event("PreToolUse", read),
    event("PostToolUse", {
      ...read,
      duration_ms,
      tool_result: result("call_2_0", error, true),
      tool_response: { type: "text", file: { filePath: place.path("gone.txt"), content: error } },
    }),
    event("PostToolUseFailure", { ...read, error, duration_ms }),
    event("PostToolBatch", { tool_calls: [expect.objectContaining({ tool_response: error })] }),
    event("Stop", {
      stop_reason: "end_turn",
      response_text: "Done.",
      last_assistant_message: "Done.",
      stop_hook_active: false,
    }),
    event("SessionEnd", { message_count: 6, total_cost: run.json.cost_usd, reason: "other" }),
  ]);
});

test("a question is announced once, though the run parks and is continued", async () => {
  const place = await scratch({ settings: everything, script: [bash("touch made"), say("ok")] });
  const parked = await place.belay(["-p", "go", "--permission-mode", "default", "--json"]);
  expect(logged(place).slice(3)).toMatchObject([
    {
      hook_event_name: "PermissionRequest",
      tool_name: "Bash",
      rule: expect.stringContaining("default mode"),
    },
    { hook_event_name: "Notification", level: "info", message: expect.stringContaining("touch made") },
    { hook_event_name: "SessionEnd" },
  ]);
  await place.shell(parked.json.error.retry);
  expect(loggedNames(place).slice(6)).toEqual([
    "SessionStart",
    "PreToolUse",
    "PostToolUse",
    "PostToolBatch",
    "Stop",
    "SessionEnd",
  ]);
});

test("a warning is a Notification", async () => {
  const tooLong = { status: 400, body: { error: { message: "prompt is too long" } } };
  const place = await scratch({ settings: logging("Notification"), script: [tooLong] });
  await place.belay(["-p", "go"]);
  expect(logged(place)).toMatchObject([
    { level: "warn", message: expect.stringContaining("too long") },
    { level: "warn", message: expect.stringContaining("taken out") },
  ]);
});

test("belay/agent fires the same events", async () => {
  const place = await scratch({ settings: everything, script: [say("hi")] });
  place.write(
    "embed.mjs",
    `import { openAgent } from ${JSON.stringify(`${ROOT}/dist/lib/agent.js`)};
     const agent = await openAgent({ cwd: process.cwd(), env: process.env });
     await agent.send("go");
     await agent.close();`,
  );
  expect(await place.node(["embed.mjs"])).toMatchObject({ exitCode: 0, stderr: "" });
  expect(loggedNames(place)).toEqual(["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"]);
});

describe("SessionEnd", () => {
  test("fires after an error", async () => {
    const place = await scratch({ settings: everything, script: [{ status: 401, body: "no" }] });
    expect((await place.belay(["-p", "go"])).exitCode).toBe(4);
    expect(loggedNames(place)).toEqual(["SessionStart", "UserPromptSubmit", "StopFailure", "SessionEnd"]);
    expect(logged(place)[2].error).toBe("authentication_failed");
  });

  test("fires on Ctrl-C, when even a long timeout cannot hold the exit", async () => {
    const hook = command("echo $$ > pid; exec sleep 600", { timeout: 600 });
    const place = await scratch({ settings: on("SessionEnd", hook), script: [() => undefined] });
    const { child, done } = place.start(["-p", "go"]);
    await vi.waitUntil(() => place.model.requests.length, { timeout: 20_000 });
    child.kill("SIGINT");
    expect((await done).exitCode).toBe(130);
    expect(isRunning(Number(place.read("pid")))).toBe(false);
  });
});

test("Ctrl-C during a PreToolUse hook does not let the call through", async () => {
  const hook = command("touch checking; sleep 600", { timeout: 600 });
  const place = await scratch({ settings: on("PreToolUse", hook), script: [bash("touch made")] });
  const { child, done } = place.start(["-p", "go", "-y"]);
  await vi.waitUntil(() => place.exists("checking"), { timeout: 20_000 });
  child.kill("SIGINT");
  expect([(await done).exitCode, place.exists("made")]).toEqual([130, false]);
});
