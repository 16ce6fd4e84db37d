import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { ROOT, scratch, serve } from "../support/scratch.ts";
import { bash, command, journals, logged, logging, on, textsOf } from "./hooks/support.ts";

const delegate = (subagent_type, fields = {}) =>
  callTool("Agent", { description: "a part", prompt: "do the part", subagent_type, ...fields });
const worker = delegate("general-purpose");
const look = callTool("Glob", { pattern: "*.txt" });
const ASKING = ["-p", "go", "--permission-mode", "acceptEdits", "--json"];

test("a typed subagent starts afresh, reports back, and is paid for by its parent", async () => {
  const place = await scratch({
    files: { "AGENTS.md": "Use tabs.", "a.txt": "" },
    script: [delegate("Explore", { model: "haiku" }), look, say("found a.txt"), say("Done."), say("Again.")],
  });
  const run = await place.belay(["-p", "go", "--json"]);
  expect(run.json).toMatchObject({ message: "Done.", turns: 2, usage: { input_tokens: 400 } });
  const child = place.model.requests[1];
  expect([textsOf(child), child.body.model]).toEqual([["do the part"], expect.stringContaining("haiku")]);
  expect(child.body.system[0].text).toContain("Use tabs.");
  expect(place.results()).toEqual(["found a.txt"]);
  expect(run.stderr).toContain('"message":"[Explore] Glob *.txt"');

  const { main, children } = journals(place);
  expect(main).toContainEqual({ type: "subagent", callId: "call_1_0", agentId: children[0][0].id });
  const resumed = await place.belay(["--resume", "-p", "more", "--json"]);
  expect([resumed.json.session_id, resumed.json.model]).toEqual([run.json.session_id, run.json.model]);
});

test("a fork has its parent's prompt and tools, and its last 30 messages in whole pairs", async () => {
  const place = await scratch({
    script: [...Array(16).fill(look), say("a"), delegate(), say("forked"), say("b")],
  });
  await place.belay(["-p", "first"]);
  expect((await place.belay(["--resume", "-p", "second", "--max-turns", "3"])).stdout).toBe("b\n");
  const [parent, child] = place.model.requests.slice(17);
  expect([child.body.system, child.body.tools]).toEqual([parent.body.system, parent.body.tools]);
  expect(child.toolResults).toHaveLength(14);
  expect(textsOf(child).filter(Boolean)).toEqual([
    "(Earlier messages are left out.)",
    "a",
    "second",
    expect.stringMatching(/^do the part/),
  ]);
});

test("a fork leaves out a result whose call is beyond its 30 messages", async () => {
  // The first run ends on a result, so that the 30 messages begin with one.
  const refused = { status: 401, body: "no" };
  const script = [...Array(15).fill(look), refused, delegate(), say("forked"), say("b")];
  const place = await scratch({ script });
  await place.belay(["-p", "first"]);
  await place.belay(["--resume", "-p", "second"]);
  expect([place.model.requests[17].toolResults.length, place.results().at(-1)]).toEqual([14, "forked"]);
});

describe("permission", () => {
  test.each(["Explore", "Plan", "code-reviewer", "security-reviewer"])(
    "%s cannot write under -y, nor can a subagent of its own",
    async (type) => {
      const script = [
        delegate(type),
        bash("touch a"),
        worker,
        bash("echo > b"),
        bash("echo hi"),
        say("c"),
        say("b"),
        say("a"),
      ];
      const place = await scratch({ script });
      await place.belay(["-p", "go", "-y", "--allowed-tools", "Bash(touch *)"]);
      expect(place.model.requests[5].toolResults).toEqual([expect.stringContaining("may only read"), "hi"]);
      expect([place.exists("a"), place.exists("b")]).toEqual([false, false]);
    },
  );

  test("an ask rule shows the task, and a read-only child still asks where its parent would", async () => {
    const place = await scratch({
      script: [delegate("Explore"), bash("echo hi"), say("child"), say("parent")],
      settings: { permissions: { ask: ["Agent", "Bash(echo)"] } },
    });
    const first = await place.belay(["-p", "go", "--permission-mode", "default", "--json"]);
    expect(first.json.error.details).toMatchObject({
      action: "Agent Explore",
      preview: expect.stringContaining("do the part"),
    });
    const second = await place.shell(first.json.error.retry);
    expect([second.exitCode, second.json.error.details.action]).toEqual([3, "echo hi"]);
    expect((await place.shell(second.json.error.retry)).json.message).toBe("parent");
    expect(place.model.requests[2].toolResults).toEqual(["hi"]);
  });

  test.each(["plan", "dontAsk"])(
    "in %s mode a child starts unasked, and is held to the mode",
    async (mode) => {
      const write = callTool("Write", { file_path: "a", content: "" });
      const place = await scratch({ script: [worker, write, say("child"), say("parent")] });
      const run = await place.belay(["-p", "go", "--permission-mode", mode]);
      expect([run.stdout, place.exists("a"), place.results()]).toEqual(["parent\n", false, ["child"]]);
    },
  );

  test("a rule can name a type", async () => {
    const place = await scratch({ script: [worker, say("ok")] });
    await place.belay(["-p", "go", "-y", "--disallowed-tools", "Agent(general-purpose)"]);
    expect(place.results()).toEqual([expect.stringContaining("the rule Agent(general-purpose) denies it")]);
  });

  test.each([undefined, "general-purpose"])(
    "a subagent (%s) cannot confirm production, even under -y",
    async (type) => {
      const place = await scratch({
        files: { "deploy.sh": "touch deployed" },
        script: [delegate(type), bash("sh deploy.sh --confirm-production")],
      });
      const run = await place.belay(["-p", "go", "-y", "--json"]);
      expect([run.exitCode, run.json.error.code]).toEqual([3, "PRODUCTION_CONFIRMATION_REQUIRED"]);
      const plain = await place.belay(["approvals", "approve", run.json.error.details.approvalId, "-y"]);
      expect([plain.exitCode, place.exists("deployed")]).toEqual([3, false]);
    },
  );

  test("a key given for one provider is not sent to another that the agent names", async () => {
    const other = await serve((_request, response) => response.writeHead(400).end("no"));
    const place = await scratch({
      env: { OPENAI_API_URL: other.url, OPENAI_API_KEY: "dummy-openai-key" },
      script: [delegate("Plan", { model: "gpt-4o" }), say("ok")],
    });
    await place.belay([
      "-p",
      "go",
      "-m",
      "sonnet",
      "--api-key",
      "dummy-flag-key",
      "--api-url",
      place.model.url,
    ]);
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer dummy-openai-key"]);
    expect(place.results()).toEqual([expect.stringContaining("HTTP 400")]);
  });
});

describe("a child's question", () => {
  const append = bash("sh -c 'echo once >> ../count'");
  const countOf = (place) => (place.exists("../count") ? place.read("../count") : "");

  test("parks the run from any depth, and approval runs the stored call once", async () => {
    const place = await scratch({
      settings: logging("SubagentStart", "SubagentStop", "PreToolUse"),
      script: [worker, delegate(), append, say("inner"), say("outer"), say("top")],
    });
    const parked = await place.belay(ASKING);
    expect([parked.exitCode, parked.json.error.details.tool, countOf(place)]).toEqual([3, "Bash", ""]);
    const { retry } = parked.json.error;
    const runs = await Promise.all([place.shell(retry), place.shell(retry)]);
    expect(runs.map(({ json }) => json.message).sort()).toEqual(["top", undefined]);
    expect([countOf(place), place.model.requests.length, place.results()]).toEqual(["once\n", 6, ["outer"]]);
    expect(logged(place).map((each) => each.tool_name ?? each.depth ?? each.stop_reason)).toEqual([
      ...["Agent", 1, "Agent", 2, "Bash"],
      ...["Bash", "end_turn", "end_turn"],
    ]);
  });

  test("can be denied, though its call has the same id as the parent's", async () => {
    const withId = ({ calls: [call] }) => ({ calls: [{ ...call, id: "call_1" }] });
    const place = await scratch({ script: [withId(worker), withId(append), say("child"), say("parent")] });
    const args = ["-p", "go", "--permission-mode", "default", "--json"];
    const parked = await place.belay(args);
    const run = await place.belay(["approvals", "deny", parked.json.error.details.approvalId]);
    expect([run.stdout, countOf(place), place.results()]).toEqual(["parent\n", "", ["child"]]);
    expect(place.model.requests[2].toolResults).toEqual([expect.stringContaining("declined")]);
  });

  test("lapses if the parent goes on, which is told that the child may have partly run", async () => {
    const place = await scratch({ script: [worker, append, say("went on")] });
    const parked = await place.belay(ASKING);
    await place.belay(["--resume", "-p", "never mind"]);
    expect(place.results()).toEqual([expect.stringContaining("partly run")]);
    expect([(await place.shell(parked.json.error.retry)).exitCode, countOf(place)]).toEqual([1, ""]);
  });

  test("is put to a person who is there, and the child's text is not the parent's", async () => {
    const place = await scratch({ script: [worker, append, say("child"), say("parent")] });
    place.write(
      "embed.mjs",
      `import { openAgent } from ${JSON.stringify(`${ROOT}/dist/lib/agent.js`)};
       const agent = await openAgent({
         cwd: process.cwd(), env: process.env, permissionMode: "acceptEdits",
         onEvent: (event) => event.type === "text" && process.stdout.write(event.text),
         ask: async ({ call }) => (console.log(call.name), { allow: true }),
       });
       await agent.send("go");
       await agent.close();`,
    );
    expect([(await place.node(["embed.mjs"])).stdout, countOf(place)]).toEqual(["Bash\nparent", "once\n"]);
  });
});

test("a child's calls pass the hooks, which are told whose they are", async () => {
  const { hooks } = logging("SubagentStart", "SubagentStop", "UserPromptSubmit", "Stop");
  const guard = on("PreToolUse", command("cat >> events.log; exit 2")).hooks.PreToolUse[0];
  const place = await scratch({
    settings: { hooks: { ...hooks, PreToolUse: [{ ...guard, matcher: "Bash" }] } },
    script: [worker, bash("touch made"), say("child"), say("parent")],
  });
  const { session_id, model } = (await place.belay(["-p", "go", "-y", "--json"])).json;
  const child = { session_id, agent_id: journals(place).children[0][0].id, agent_type: "general-purpose" };
  expect(logged(place)).toMatchObject([
    { hook_event_name: "UserPromptSubmit" },
    { hook_event_name: "SubagentStart", ...child, model, depth: 1 },
    { hook_event_name: "PreToolUse", ...child },
    { hook_event_name: "SubagentStop", ...child, model, turns: 2, stop_reason: "end_turn" },
    { hook_event_name: "Stop", response_text: "parent" },
  ]);
  expect(place.exists("made")).toBe(false);
});

test("subagents go three deep", async () => {
  const place = await scratch({ script: [...Array(4).fill(worker), ...["3", "2", "1", "0"].map(say)] });
  expect((await place.belay(["-p", "go", "--json"])).json).toMatchObject({
    message: "0",
    usage: { input_tokens: 800 },
  });
  expect(place.model.requests[4].toolResults).toEqual([expect.stringContaining("only 3 deep")]);
});

test("a subagent has as many turns as its parent, which is told when it has used them", async () => {
  const place = await scratch({ script: [worker, ...Array(20).fill(look), say("Found 41."), say("ok")] });
  expect((await place.belay(["-p", "go", "--max-turns", "20"])).stdout).toBe("ok\n");
  expect(place.results()).toEqual([expect.stringMatching(/unfinished \(max_turns\).*Found 41/s)]);
});

test.each([
  [delegate("wizard"), "general-purpose"],
  [delegate("Plan", { prompt: " " }), "prompt is empty"],
  [delegate("Plan", { model: "gemini" }), "needs a key"],
  [delegate("Plan", { model: "embedded" }), "only -m can name it"],
])("a bad task is an error for the model, and starts nothing: %#", async (call, message) => {
  const place = await scratch({ script: [call, say("ok")] });
  await place.belay(["-p", "go"]);
  expect([place.results(), journals(place).children]).toEqual([[expect.stringContaining(message)], []]);
});
