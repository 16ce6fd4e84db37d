import { build } from "esbuild";
import { expect, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { byPrompt, resultsOf, task, together } from "../agent/subagent-support.ts";
import { PIXEL } from "../connectors/mcp-fixtures/notes.mjs";
import { offered } from "../connectors/mcp-fixtures/servers.ts";
import { isRunning, ROOT, scratch } from "../support/scratch.ts";
import { checkExampleClient, ofType, openBridge, reasoned, silence, write } from "./support.ts";

const ASKING = ["--permission-mode", "default"];
const CITY = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const WEATHER = { name: "weather", description: "The weather now", input_schema: CITY };

const message = (content) => ({ type: "message", content });
const piped = (...messages) => ({ stdin: messages.map((each) => `${JSON.stringify(each)}\n`).join("") });
const linesOf = ({ stdout }) =>
  stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const lastPrompt = (place) => JSON.stringify(place.model.requests.at(-1).body.messages.at(-1));

const running = (line) =>
  line.needs_result && { type: "tool_result", id: line.id, content: `${line.name}: ${line.input.city}` };

const answering = (fields) => (line) =>
  line.type === "permission_request" && {
    type: "permission_response",
    request_id: line.request_id,
    ...fields,
  };

test("piped messages queue, with each switch in its place, and the end of input exits", async () => {
  const place = await scratch({
    files: {
      "a.txt": "alpha\n",
      ".belay/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidy\n---\nSweep $ARGUMENTS.",
    },
    env: { DEEPSEEK_API_KEY: "dummy-deepseek-key" },
    script: [
      callTool("Read", { file_path: "a.txt" }),
      say("One\u2028."),
      reasoned("Hm.", "Two."),
      say("Three."),
    ],
  });
  const run = await place.belay(
    ["--ndjson", "--session-id", "talk"],
    piped(
      { ...message("first"), system: "You are a guide.", context: { file: "route.md" } },
      { type: "set_model", model: "gemini" },
      { type: "set_model", model: "deepseek" },
      { type: "set_brief", enabled: true },
      message("/tidy the hut"),
      { type: "set_brief", enabled: false },
      message("third"),
    ),
  );
  expect(run).toMatchObject({ exitCode: 0, stderr: "", stdout: expect.not.stringContaining("\u2028") });
  const said = {
    type: "user_message",
    message: "One\u2028.",
    attachments: [],
    status: "normal",
    sentAt: expect.any(String),
    source: "plain_text_fallback",
  };
  const lines = linesOf(run);
  expect(lines.slice(0, 6)).toEqual([
    { type: "ready", version: expect.stringMatching(/^\d+\./), mode: "native", session_id: "talk" },
    { type: "tool_use", id: "call_1_0", name: "Read", input: { file_path: "a.txt" } },
    { type: "stream", event_type: "text_delta", data: { text: "On" } },
    { type: "stream", event_type: "text_delta", data: { text: "e\u2028." } },
    said,
    {
      type: "response",
      content: "One\u2028.",
      user_facing_outputs: [said],
      session_id: "talk",
      iterations: 2,
      usage: {
        input_tokens: 200,
        output_tokens: 20,
        cache_creation_input_tokens: 0,
        cache_read_input_tokens: 0,
      },
      cost_usd: expect.any(Number),
      stop_reason: "end_turn",
      model: place.model.requests[0].body.model,
    },
  ]);
  expect(lines.slice(6)).toMatchObject([
    { type: "error", code: "UNAUTHENTICATED", in_reply_to: "set_model", line: 2 },
    { type: "brief_mode", enabled: true },
    { type: "stream", data: { text: "Hm.", is_trace: true } },
    { type: "stream", data: { text: "Two." } },
    { type: "user_message" },
    { type: "response", content: "Two.", model: "deepseek-flash", iterations: 1 },
    { type: "brief_mode", enabled: false },
    { type: "stream" },
    { type: "stream" },
    { type: "user_message" },
    { type: "response", content: "Three." },
  ]);
  const [first, , second] = place.model.requests;
  expect(JSON.stringify(first.body.system)).toContain("You are a guide.");
  expect(JSON.stringify(first.body.messages)).toMatch(/first.*not the user's word.*route\.md/);
  expect(second.body.messages[0].content).toMatch(/You are a guide\.$/);
  expect(JSON.stringify(second.body.messages.at(-1))).toMatch(/Be terse.*Sweep the hut\./);
  expect(lastPrompt(place)).toContain("no longer be terse");
});

test("each bad line gets an error, and the conversation goes on", async () => {
  const place = await scratch();
  const bridge = await openBridge(place);
  const bad = [
    ["{nope", /^Line 1 is not JSON/],
    ["[]", /^Line 2 is not an object/],
    [Buffer.from('{"type":"message","content":"caf\xe9"}', "latin1"), /^Line 3 is not UTF-8/],
    ["{}", /no "type"/],
    ['{"type":"constructor"}', /Unknown message type 'constructor'/],
    ['{"type":"mesage"}', /Did you mean 'message'/],
    ['{"type":"message"}', /"content": give the prompt as text/],
    ['{"type":"message","content":" "}', /prompt is empty/],
    ['{"type":"message","content":[{"type":"image","source":{"data":"AAAA"}}]}', /Image 1 is not a PNG/],
    [
      '{"type":"message","content":"x","tools":[{"name":"fine"},{"name":"a b"}]}',
      /'a b' is not a tool's name/,
    ],
    [
      '{"type":"message","content":"x","tools":[{"name":"a","parameters":{"required":"b"}}]}',
      /The tool a.*required/,
    ],
    ['{"type":"tool_result","id":"nobody"}', /'nobody' is waiting/],
    ['{"type":"permission_response","request_id":"1","allow":"false"}', /"allow": expected boolean/],
    ['{"type":"rewind","messageId":"1","dry_run":false}', /"message_id"/],
  ];
  for (const [line, error] of bad) {
    bridge.child.stdin.write(Buffer.concat([Buffer.from(line), Buffer.from("\n")]));
    expect(await bridge.until("error")).toMatchObject([{ error: expect.stringMatching(error) }]);
  }
  // It is refused before its end has come.
  bridge.child.stdin.write(Buffer.alloc(32 * 2 ** 20 + 1, "x"));
  expect((await bridge.next("error")).error).toBe("Line 15 is over the limit of 32 MiB.");
  bridge.child.stdin.write('the rest\n\r\n\uFEFF{"type":"ping"}\r\n');
  expect(await bridge.until("pong")).toEqual([{ type: "pong" }]);

  const failed = await bridge.turn([{ status: 400, body: { error: { message: "no dummy-anthropic-key" } } }]);
  expect(failed).toMatchObject([{ in_reply_to: "message", error: expect.stringContaining("no <REDACTED>") }]);
  const content = [
    { type: "text", text: "café" },
    { type: "image", source: { data: PIXEL } },
  ];
  expect((await bridge.turn([say("Fine.")], { content, tools: null })).at(-1).content).toBe("Fine.");
  expect(lastPrompt(place)).toContain(PIXEL);
  expect(offered(place, 1)).not.toContain("fine");
  bridge.send({ type: "end_session" });
  expect(await bridge.done).toMatchObject({ exitCode: 0, stderr: "" });
});

test("the caller's tools persist, shadow nothing, need no approval and obey deny rules", async () => {
  const place = await scratch({ files: { "a.txt": "alpha" } });
  const bridge = await openBridge(place, [...ASKING, "--disallowed-tools", "launch"]);
  const tools = [WEATHER, { name: "Read" }, { name: "MemorySave" }, { name: "launch" }];
  const calls = together(
    callTool("weather", { city: "Oslo" }),
    callTool("weather", {}),
    callTool("launch", {}),
    callTool("Read", { file_path: "a.txt" }),
  );
  const first = await bridge.turn([calls, say("ok")], { tools }, running);
  expect(ofType(first, "tool_use")).toEqual([
    { type: "tool_use", id: "call_1_0", name: "weather", input: { city: "Oslo" }, needs_result: true },
    { type: "tool_use", id: "call_1_3", name: "Read", input: { file_path: "a.txt" } },
  ]);
  expect(ofType(first, "permission_denied")).toMatchObject([
    { tool: "launch", message: "the rule launch denies it" },
  ]);
  expect(place.results()).toEqual([
    "weather: Oslo",
    expect.stringContaining('required property "city"'),
    expect.stringContaining("Permission denied"),
    expect.stringContaining("alpha"),
  ]);

  const tides = { name: "tides", description: "High water", parameters: CITY, deferred: true };
  const steps = [
    callTool("ToolSearch", { query: "water" }),
    callTool("CallTool", { name: "tides", input: { city: "Bergen" } }),
    say("ok"),
  ];
  const second = await bridge.turn(steps, { tools: [tides, WEATHER] }, running);
  expect(ofType(second, "tool_use").map(({ name }) => name)).toEqual(["ToolSearch", "tides"]);
  expect(place.results().slice(4)).toEqual([expect.stringContaining("High water"), "tides: Bergen"]);
  expect(place.model.requests[2].raw).toContain("ToolSearch now also finds: tides");

  const failing = (line) =>
    line.needs_result && { type: "tool_result", id: line.id, content: { down: true }, is_error: true };
  await bridge.turn([callTool("weather", { city: "Rome" }), say("ok")], {}, failing);
  expect(place.journal().findLast(({ result }) => result).result).toMatchObject({
    text: '{"down":true}',
    isError: true,
  });
  expect(new Set(place.model.requests.map(({ body }) => JSON.stringify(body.tools))).size).toBe(1);
  expect((await bridge.end()).stderr).toMatch(/named Read, so.*named MemorySave, so/s);
});

test("a result in text blocks reaches the model as their text, and other JSON as JSON", async () => {
  const place = await scratch();
  const bridge = await openBridge(place);
  const contents = { Oslo: ["cold", "wet"].map((text) => ({ type: "text", text })), Rome: [{ text: "hot" }] };
  const calls = together(...Object.keys(contents).map((city) => callTool("weather", { city })));
  const answer = ({ needs_result, id, input }) =>
    needs_result && { type: "tool_result", id, content: contents[input.city] };
  await bridge.turn([calls, say("ok")], { tools: [WEATHER] }, answer);
  expect(place.results()).toEqual(["cold\n\nwet", '[{"text":"hot"}]']);
});

test("subagents reach the caller's tools under ids of their own, and background ones are reported", async () => {
  const asking = (city) => [
    { calls: [{ id: "same", name: "weather", input: { city } }] },
    say(`Report ${city}.`),
  ];
  const place = await scratch({
    script: byPrompt({
      go: [together(task("north"), task("south", { run_in_background: true })), say("Done."), say("Done.")],
      north: asking("Oslo"),
      south: asking("Rome"),
    }),
  });
  const bridge = await openBridge(place);
  const lines = await bridge.turn([], { tools: [WEATHER] }, running);
  expect([resultsOf(place, "north"), resultsOf(place, "south")]).toEqual([
    ["weather: Oslo"],
    ["weather: Rome"],
  ]);
  expect(ofType(lines, "task_output")).toMatchObject([
    { status: "running", summary: "part south" },
    { status: "completed", message: expect.stringContaining("Report Rome.") },
  ]);
  expect(
    ofType(lines, "stream")
      .map(({ data }) => data.text)
      .join(""),
  ).toMatch(/^(Done\.)+$/);
});

test("callbacks: a no reaches the model, and a yes is remembered for that tool alone, never for production", async () => {
  const place = await scratch();
  const bridge = await openBridge(place, [...ASKING, "--permission-callbacks"]);
  const asked = async (steps, fields) =>
    ofType(await bridge.turn([...steps, say("ok")], {}, answering(fields)), "permission_request");

  const lines = await bridge.turn(
    [write("a.txt"), say("ok")],
    {},
    answering({ allow: false, remember: true, reason: "not there" }),
  );
  expect(lines.slice(0, 3)).toMatchObject([
    { type: "tool_use", id: "call_1_0" },
    {
      type: "permission_request",
      tool: "Write",
      tool_use_id: "call_1_0",
      input: { file_path: "a.txt" },
      preview: expect.stringContaining("+new"),
      production: false,
    },
    { type: "permission_denied", tool: "Write", message: "the user declined: not there" },
  ]);
  expect(place.exists("a.txt")).toBe(false);

  const always = { allow: true, remember: true, tool: "*" };
  expect(await asked([write("a.txt"), write("b.txt")], always)).toHaveLength(1);
  const edit = callTool("Edit", { file_path: "b.txt", old_string: "new", new_string: "old" });
  const others = await asked([edit, write(".env"), callTool("Bash", { command: "touch c" })], {
    allow: false,
  });
  expect(others.map(({ tool }) => tool)).toEqual(["Edit", "Write", "Bash"]);

  const release = callTool("Bash", { command: "belay models --aliases --confirm-production" });
  expect(await asked([release, release], always)).toMatchObject([{ production: true }, { production: true }]);
  expect(await asked([callTool("Bash", { command: "touch c" })], { allow: false })).toHaveLength(1);
});

test.each([
  ["without callbacks", []],
  ["with callbacks that can no longer be answered", ["--permission-callbacks"]],
])("%s a question parks, and its retry line goes on", async (_name, flags) => {
  const place = await scratch({ script: [write("a.txt"), say("Written.")] });
  const input = piped({ type: "set_model", model: "haiku" }, { ...message("go"), system: "Be kind." });
  const run = await place.belay(["--ndjson", ...ASKING, ...flags], input);
  const error = linesOf(run).at(-1);
  expect([run.exitCode, error.code, place.exists("a.txt")]).toEqual([3, "APPROVAL_REQUIRED", false]);
  expect(await place.shell(error.retry)).toMatchObject({ exitCode: 0, stdout: "Written.\n" });
  const [{ body: before }, { body: after }] = place.model.requests;
  expect([after.model, after.system, place.read("a.txt")]).toEqual([before.model, before.system, "new\n"]);
});

test("an interrupt ends only the turn under way, whatever it is waiting for", async () => {
  const place = await scratch();
  const bridge = await openBridge(place, ["--permission-callbacks", ...ASKING]);
  const INTERRUPT = { type: "interrupt" };

  bridge.send(INTERRUPT, message("never sent"), INTERRUPT);
  expect(await bridge.until("response")).toMatchObject([{ stop_reason: "interrupted", iterations: 0 }]);

  const { step, asked } = silence();
  place.model.steps.push(step, say("Second."));
  bridge.send(message("first"), message("second"));
  await asked;
  bridge.send({ type: "ping" }, INTERRUPT);
  expect(await bridge.until("response")).toMatchObject([{ type: "pong" }, { stop_reason: "interrupted" }]);
  expect(await bridge.next("response")).toMatchObject({ content: "Second." });

  const onTool = await bridge.turn(
    [callTool("weather", { city: "Oslo" })],
    { tools: [WEATHER] },
    (line) => line.needs_result && INTERRUPT,
  );
  expect(onTool.at(-1)).toMatchObject({
    stop_reason: "interrupted",
    iterations: 1,
    usage: { input_tokens: 100 },
  });
  const onQuestion = await bridge.turn([write("a.txt")], {}, (line) => line.request_id && INTERRUPT);
  // Answers that crossed the interrupts are dropped without an error.
  bridge.send(running(onTool[0]), answering({ allow: true })(onQuestion.at(-2)));
  expect((await bridge.turn([say("Still here.")])).at(-1).content).toBe("Still here.");
  expect(place.exists("a.txt")).toBe(false);
});

test("a rewind is a dry run unless it says otherwise, and can be undone", async () => {
  const place = await scratch({ files: { "old.txt": "old\n" } });
  const bridge = await openBridge(place, ["-y"]);
  await bridge.turn([write("new.txt"), callTool("Bash", { command: "rm old.txt" }), say("ok")]);
  bridge.send({ type: "checkpoint_list" });
  const { snapshots } = await bridge.next("checkpoint_list_result");
  expect(snapshots).toEqual([
    { messageId: expect.any(String), timestamp: expect.any(String), fileCount: 2, prompt: "go" },
  ]);
  function rewind(message_id, dry_run = undefined) {
    bridge.send({ type: "rewind", message_id, dry_run });
    return bridge.next("checkpoint_result");
  }
  const present = () => ["old.txt", "new.txt"].filter(place.exists);
  const [{ messageId }] = snapshots;
  const preview = {
    canRewind: true,
    targetMessageId: messageId,
    conflicts: [],
    created: ["new.txt"],
    deleted: ["old.txt"],
    restored: [],
    insertions: 1,
    deletions: 1,
  };
  expect([await rewind(messageId), present()]).toMatchObject([{ ...preview, applied: false }, ["new.txt"]]);
  const done = await rewind(messageId, false);
  expect([done, present()]).toMatchObject([{ ...preview, applied: true, failed: [] }, ["old.txt"]]);
  await rewind(done.undoMessageId, false);
  expect(present()).toEqual(["new.txt"]);
  expect(await rewind("none")).toMatchObject({
    canRewind: false,
    error: expect.stringContaining("no checkpoint 'none'"),
  });
});

test("--timeout bounds each turn, and a signal ends the process with its command", async () => {
  const place = await scratch();
  const timed = await openBridge(place, ["--timeout", "0.05"]);
  expect(await timed.turn([silence().step])).toMatchObject([{ code: "TIMEOUT", in_reply_to: "message" }]);
  expect((await timed.end()).exitCode).toBe(0);

  const other = await scratch({ script: [callTool("Bash", { command: "echo $$ > pid; exec sleep 100" })] });
  const bridge = await openBridge(other, ["-y"]);
  bridge.send(message("go"));
  const pid = await vi.waitUntil(() => other.exists("pid") && Number(other.read("pid")), { timeout: 30_000 });
  bridge.child.kill("SIGTERM");
  expect([(await bridge.done).exitCode, isRunning(pid)]).toEqual([130, false]);
});

test("a bridge that cannot start says why", async () => {
  const place = await scratch({ env: { ANTHROPIC_API_KEY: "" } });
  expect(await place.belay(["--ndjson"])).toMatchObject({
    exitCode: 4,
    json: { type: "error", code: "UNAUTHENTICATED" },
  });
  expect(await place.belay(["--ndjson", "-p", "x"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("-p cannot go with --ndjson"),
  });
  expect(await place.belay(["--permission-callbacks", "-p", "x"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("needs --ndjson"),
  });
});

test("the TypeScript client runs its own tool, and puts questions to a person", () =>
  checkExampleClient(async (place) => {
    await build({
      entryPoints: [`${ROOT}/examples/bridge/client.mts`],
      outfile: place.path("../client.mjs"),
    });
    return "node ../client.mjs";
  }));

test("steer joins the turn at its next step, and is a message of its own if no step comes", async () => {
  const waiting = silence();
  const place = await scratch({ script: [callTool("weather", { city: "Oslo" }), say("Steered.")] });
  const bridge = await openBridge(place);
  bridge.send({ ...message("go"), tools: [WEATHER] });
  const call = await bridge.next("tool_use");
  bridge.send({ type: "steer", content: "in Fahrenheit" }, running(call));
  const lines = await bridge.until("response");
  expect([lines[0], lines.at(-1).content]).toEqual([
    { type: "steered", content: "in Fahrenheit" },
    "Steered.",
  ]);
  expect(place.model.requests[1].raw).toMatch(/weather: Oslo.*in Fahrenheit/);

  place.model.steps.push(waiting.step, say("Kept."), say("Idle."));
  bridge.send(message("slow"));
  await waiting.asked;
  bridge.send({ type: "steer", content: "never lost" }, { type: "interrupt" });
  expect((await bridge.next("response")).stop_reason).toBe("interrupted");
  expect((await bridge.next("response")).content).toBe("Kept.");
  expect(lastPrompt(place)).toContain("never lost");
  bridge.send({ type: "steer", content: " " }, { type: "steer", content: "no turn" });
  expect((await bridge.next("error")).error).toBe("The prompt is empty.");
  expect((await bridge.next("response")).content).toBe("Idle.");
});
