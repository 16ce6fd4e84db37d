import { statSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { openAgent } from "../../src/agent.ts";
import { callTool, say } from "../../src/testing.ts";
import { runCalls } from "../support/calls.ts";
import { isRunning, scratch } from "../support/scratch.ts";

const texts = (request) =>
  request.body.messages.flatMap(({ content }) => content.flatMap(({ text }) => text ?? []));

test("--resume continues the latest session, and --session-id a named one", async () => {
  const place = await scratch({ script: ["a1", "b1", "b2", "a2", "a3"].map(say) });
  await place.belay(["-p", "A", "--session-id", "alpha"]);
  await place.belay(["-p", "B"]);
  await place.belay(["-p", "more", "--resume"]);
  expect(texts(place.model.requests[2])).toEqual(["B", "b1", "more"]);
  await place.belay(["--session-id", "alpha", "-p", "again"]);
  const run = await place.belay(["-p", "last", "--resume", "--session-id", "alp", "--json"]);
  expect(texts(place.model.requests[4])).toEqual(["A", "a1", "again", "a2", "last"]);
  expect(run.json).toMatchObject({ session_id: "alpha", turns: 1, usage: { input_tokens: 100 } });
});

test("a resumed session keeps its model, unless another is named", async () => {
  const place = await scratch({ script: ["a", "b", "c"].map(say) });
  await place.belay(["-p", "go", "-m", "vllm/llama"]);
  await place.belay(["-p", "go", "--resume"]);
  await place.belay(["-p", "go", "--resume", "-m", "sonnet-4"]);
  expect(place.model.requests.map(({ body }) => body.model)).toEqual(["llama", "llama", "claude-sonnet-4-6"]);
});

test("there is nothing to resume after a run that never started", async () => {
  const place = await scratch();
  await place.belay(["-p", "go", "-m", "gpt-4o"]);
  expect(await place.belay(["-p", "go", "--resume"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("no session"),
  });
});

test("a session in use is refused to a second process", async () => {
  const place = await scratch({ script: [() => undefined] });
  place.start(["-p", "go", "--session-id", "s"]);
  await vi.waitUntil(() => place.model.requests.length, { timeout: 20_000 });
  expect((await place.belay(["-p", "go", "--session-id", "s", "--json"])).json.error.code).toBe(
    "SESSION_BUSY",
  );
});

test.each(["SIGINT", "SIGKILL"])(
  "after %s between two calls, each has one result and neither runs again",
  async (signal) => {
    const commands = [
      "echo one >> log; echo finished",
      "echo two >> log; echo $$ > pid.tmp; mv pid.tmp pid; exec sleep 600",
    ];
    const place = await scratch({
      script: [{ calls: commands.map((command) => ({ name: "Bash", input: { command } })) }, say("ok")],
    });
    const { child, done } = place.start(["-p", "go", "-y"]);
    await vi.waitUntil(() => place.exists("pid"), { timeout: 20_000 });
    child.kill(signal);
    await done;
    // Nothing can clean up after a process that was killed outright.
    if (isRunning(Number(place.read("pid")))) process.kill(Number(place.read("pid")));

    expect((await place.belay(["-p", "go on", "--resume", "-y"])).stdout).toBe("ok\n");
    expect(place.results()).toEqual(["finished", expect.stringContaining("Interrupted")]);
    expect(place.read("log")).toBe("one\ntwo\n");
  },
);

describe("a journal from version 1", () => {
  const origin = { provider: "anthropic", model: "claude-sonnet-4-6" };
  const header = {
    type: "session",
    version: 1,
    id: "s",
    createdAt: "2026-01-02T03:04:05.000Z",
    cwd: "/project",
  };
  const user = (text) => ({ type: "message", message: { role: "user", content: [{ type: "text", text }] } });
  const assistant = (...content) => ({ type: "message", message: { role: "assistant", content, origin } });
  const call = (id) => ({ type: "call", id, name: "Bash", input: { command: "true" } });
  const result = (callId, text) => ({ type: "result", result: { callId, text } });

  async function resume(lines) {
    const place = await scratch({ script: [say("seed"), say("ok"), say("still ok")] });
    await place.belay(["-p", "seed", "--session-id", "s"]);
    place.write(
      place.journalPath(),
      lines.map((line) => (typeof line === "string" ? line : `${JSON.stringify(line)}\n`)).join(""),
    );
    return { place, run: await place.belay(["-p", "next", "--resume"]) };
  }

  test("opens whole, with the date on which it began", async () => {
    const { place } = await resume([
      header,
      user("hi"),
      assistant(call("a")),
      result("a", "out"),
      { type: "later-kind" },
      assistant({ type: "text", text: "done" }),
    ]);
    const request = place.model.requests[1];
    expect([texts(request), request.toolResults]).toEqual([["hi", "done", "next"], ["out"]]);
    expect(request.body.system[0].text).toContain("Date: 2026-01-02");
  });

  test("heals missing, repeated and stray results", async () => {
    const damaged = [
      header,
      user("hi"),
      assistant(call("a"), call("b")),
      result("b", "B"),
      result("b", "again"),
      result("z", "stray"),
      user("later"),
    ];
    const { place, run } = await resume(damaged);
    expect([run.stdout, place.results()]).toEqual(["ok\n", [expect.stringContaining("Interrupted"), "B"]]);
  });

  test("half an emoji is made whole", async () => {
    const { place, run } = await resume([
      header,
      user("cut \ud83d"),
      assistant(call("a")),
      result("a", "\ude00 cut"),
    ]);
    expect([run.stdout, texts(place.model.requests[1])[0], place.results()]).toEqual([
      "ok\n",
      "cut \ufffd",
      ["\ufffd cut"],
    ]);
  });

  test("loses only its broken lines, and goes on from a fresh one", async () => {
    const { place, run } = await resume([
      header,
      user("one\u2028two"),
      '{"type":"mess\n',
      assistant({ type: "text", text: "kept" }),
      '{"type":"message","mes',
    ]);
    expect(run.stderr).toContain("skipped damaged line 3, 5");
    await place.belay(["-p", "last", "--resume"]);
    expect(texts(place.model.requests[2])).toEqual(["one\u2028two", "kept", "next", "ok", "last"]);
  });

  test("is not mistaken for one from a later version, which is left untouched", async () => {
    const { place, run } = await resume([{ ...header, version: 2 }]);
    expect([run.exitCode, run.stderr, place.journal().length]).toEqual([
      1,
      expect.stringContaining("Upgrade Belay"),
      1,
    ]);
  });
});

test.each(["sonnet", "gemini", "codex"])(
  "empty results and replies are never sent empty to %s",
  async (model) => {
    const script = [callTool("Bash", { command: "touch x" }), say(" \n"), say(""), say(""), say("fine")];
    const place = await scratch({ script, env: { GOOGLE_API_KEY: "dummy", OPENAI_API_KEY: "dummy" } });
    const turn = () => place.belay(["-p", "go", "-y", "-m", model, "--session-id", "s"]);
    expect((await turn()).exitCode).toBe(1);
    expect([(await turn()).stdout, place.results()]).toEqual(["fine\n", ["(no output)"]]);
  },
);

test("output is cut between characters", async () => {
  const place = await scratch({ files: { f: `x${"😀".repeat(50_000)}` } });
  const results = await runCalls(place, [
    ["Bash", { command: "cat f" }],
    ["Read", { file_path: "f" }],
  ]);
  for (const result of results) expect(result).toMatch(/^(1\t)?x(😀)+\s\[[^\ufffd]*$/u);
});

test("a journal is private to its owner", async () => {
  const place = await scratch({ script: [say("ok")] });
  await place.belay(["-p", "go"]);
  expect(statSync(place.journalPath()).mode & 0o777).toBe(0o600);
});

test("belay/agent drives the same loop in-process, with events and questions", async () => {
  const place = await scratch({
    script: [callTool("Write", { file_path: "a", content: "x\n" }), say("written"), say("again")],
  });
  const events = [];
  const ask = vi.fn(async () => ({ allow: true }));
  const agent = await openAgent({
    cwd: place.project,
    env: place.env,
    permissionMode: "default",
    ask,
    onEvent: (event) => events.push(event.type),
  });
  expect(await agent.send("write it")).toEqual({
    status: "stopped",
    stop: "end_turn",
    message: "written",
    turns: 2,
  });
  expect(await agent.send("more")).toMatchObject({ message: "again" });
  await agent.close();
  const questions = ask.mock.calls.map(([question]) => question);
  expect(questions).toMatchObject([{ needs: "approval", preview: expect.stringContaining("+x") }]);
  expect([place.read("a"), events.slice(0, 5)]).toEqual([
    "x\n",
    ["turn", "call", "decision", "result", "text"],
  ]);
});
