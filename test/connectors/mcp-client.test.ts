import { setTimeout as pause } from "node:timers/promises";
import { expect, test } from "vitest";
import { fillAtTerminal } from "../../src/connectors/mcp/form.ts";
import { callTool, say } from "../../src/testing.ts";
import { openEditor } from "../faces/editor.ts";
import { openBridge } from "../faces/support.ts";
import { KEY, startInterface } from "../faces/tui/terminal.ts";
import { scratch } from "../support/scratch.ts";
import { serveRemote, text } from "./mcp-fixtures/remote.ts";
import { calls, notes, offered, withServers } from "./mcp-fixtures/servers.ts";

const GO = ["-p", "go", "-y"];
const WIDE = "9007199254740993";

const lastSent = (place) => JSON.stringify(place.model.requests.at(-1).body.messages);

test("a session that has ended is renewed, and only a call that was turned away is sent again", async () => {
  const tools = {
    forget() {
      remote.sessions.clear();
      return text("Forgotten.");
    },
    look: () => text("Seen."),
    drop: ({ response }) => new Promise(() => response.end()),
  };
  const remote = await serveRemote({ tools });
  const script = [calls(["mcp__it__forget"], ["mcp__it__look"], ["mcp__it__drop"]), say("Done.")];
  const place = await withServers({ it: { url: remote.url } }, { script });
  await place.belay(GO);
  expect(place.results()).toEqual([
    "Forgotten.",
    expect.stringMatching(/^Seen.\n.*had ended its session/),
    expect.stringContaining("The call may have run, and was not sent again."),
  ]);
  expect(remote.calls.map((body) => JSON.parse(body).params.name)).toEqual(["forget", "look", "drop"]);
});

test("the model hears a server's instructions and changes, under the same list of tools and the same rules", async () => {
  const tools = {
    old: () => text("old"),
    grow({ send }) {
      Object.assign(tools, { added: () => text("added"), banned: () => text("banned") });
      delete tools.old;
      send({ method: "notifications/tools/list_changed" });
      return text("grown");
    },
  };
  const remote = await serveRemote({ tools, instructions: `Grow first. ${"x".repeat(9000)}` });
  const later = calls(["CallTool", { name: "mcp__it__added" }], ["mcp__it__old"], ["mcp__it__banned"]);
  const place = await withServers(
    { it: { url: remote.url } },
    { script: [calls(["mcp__it__grow"]), later, say("ok")] },
  );
  await place.belay([...GO, "--disallowed-tools", "mcp__it__banned"]);
  expect(JSON.stringify(place.model.requests[0].body.system)).toMatch(
    /MCP server 'it' says.*Grow first\. x{2000,2048}…/,
  );
  expect(lastSent(place)).toContain(
    "which ToolSearch finds: mcp__it__added]\\n[MCP server 'it' no longer has: mcp__it__old]",
  );
  expect(place.results().slice(-3)).toEqual([
    "added",
    expect.stringContaining("no longer has the tool"),
    expect.stringContaining("There is no tool"),
  ]);
  expect(offered(place, 2)).toEqual(offered(place, 0));
});

test("a subagent with a list of tools cannot reach one that comes later", async () => {
  const tools = {
    grow({ send }) {
      tools.added = () => text("added");
      send({ method: "notifications/tools/list_changed" });
      return text("grown");
    },
  };
  const remote = await serveRemote({ tools });
  const files = {
    ".claude/agents/narrow.md":
      "---\nname: narrow\ndescription: d\ntools: mcp__it__grow, MemoryList, MemoryRead\n---\nWork.",
  };
  const script = [
    callTool("Agent", { description: "d", prompt: "p", subagent_type: "narrow" }),
    calls(["mcp__it__grow"]),
    calls(["CallTool", { name: "mcp__it__added" }], ["mcp__it__added"]),
    say("Back."),
    say("Done."),
  ];
  const place = await withServers({ it: { url: remote.url } }, { script, files });
  await place.belay([...GO, "--trust"]);
  expect(remote.calls.map((body) => JSON.parse(body).params.name)).toEqual(["grow"]);
  expect(lastSent(place)).toContain("ToolSearch finds: mcp__it__added");
});

test("wide integers keep every digit, to a server and back", async () => {
  const properties = {
    id: { type: "integer" },
    key: { type: "string" },
    kind: { enum: [2 ** 53] },
    ids: { type: "array", items: { type: "integer" } },
  };
  const remote = await serveRemote({
    tools: { put: () => `{"content":[],"structuredContent":{"id":-${WIDE},"key":"${WIDE}"}}` },
    schemas: { put: { type: "object", properties } },
  });
  const script = [
    callTool("mcp__it__put", `{"id":${WIDE},"key":${WIDE},"free":{"a/b":[${WIDE}]}}`),
    callTool("mcp__it__put", `{"id":"${WIDE}","ids":["${WIDE}",1],"free":"${WIDE}"}`),
    say("Done."),
  ];
  const place = await withServers({ it: { url: remote.url } }, { script });
  // Ollama sends a call's arguments as an object, and not as text.
  await place.belay([...GO, "-m", "ollama/qwen3:32b"]);
  const { stdout } = await place.belay([
    "run",
    "it",
    "put",
    "--id",
    WIDE,
    "--ids",
    WIDE,
    "--input",
    `{"n":${WIDE}}`,
    "-y",
    "--json",
  ]);
  const sent = remote.calls.map((body) => JSON.parse(body.replaceAll(WIDE, "7")).params.arguments);
  expect(sent).toEqual([
    { id: 7, key: "7", free: { "a/b": [7] } },
    { id: 7, ids: [7, 1], free: "7" },
    { id: 7, ids: [7], n: 7 },
  ]);
  const exact = `{"id":-${WIDE},"key":"${WIDE}"}`;
  expect([...place.results(), stdout]).toEqual([exact, exact, `${exact}\n`]);
  expect(place.model.requests.at(-1).raw).not.toContain("9007199254740992");
});

const FORM = {
  message: "Where to?",
  requestedSchema: {
    type: "object",
    properties: { city: { type: "string" }, seats: { type: "integer", default: 2 } },
    required: ["city"],
  },
};

/** A server with a prompt, and a tool that asks the person and gives their answer. */
const serveAsking = () =>
  serveRemote({
    tools: { book: async ({ elicit }) => text(JSON.stringify(await elicit(FORM))) },
    prompts: [
      { name: "fix.it", description: "Fix", arguments: [{ name: "file", required: true }, { name: "how" }] },
    ],
  });

const BOOK = [calls(["mcp__it__book"]), say("Booked.")];
const ACCEPTED = { action: "accept", content: { city: "Oslo", seats: 2 } };
const answerOf = (place) => JSON.parse(place.results().at(-1));

test("a single run starts a server's prompt, and says that nobody could answer its form", async () => {
  const place = await withServers({ it: { url: (await serveAsking()).url } }, { script: BOOK });
  const { stderr } = await place.belay(["-y", "-p", `/mcp__it__fix_it "a b.ts" don't rush`]);
  expect(lastSent(place)).toContain(JSON.stringify(`Do {"file":"a b.ts","how":"don't rush"}`).slice(1, -1));
  const note = `MCP server 'it' asked the user: "Where to?". Nobody was there to answer`;
  expect([stderr, ...place.results()]).toEqual([
    expect.stringContaining(note),
    expect.stringContaining(`{"action":"cancel"}\n[${note}`),
  ]);
  const wrong = await Promise.all(
    ["/mcp__it__fix_it", "/mcp__it__fixit x"].map((line) => place.belay(["-p", line])),
  );
  expect(wrong).toMatchObject([
    { exitCode: 2, stderr: expect.stringContaining("Type: /mcp__it__fix_it FILE [HOW]") },
    { exitCode: 2, stderr: expect.stringContaining("Did you mean 'mcp__it__fix_it'?") },
  ]);
});

test("the interface offers a prompt, and asks a form's fields", async () => {
  const place = await withServers({ it: { url: (await serveAsking()).url } }, { script: BOOK });
  const terminal = await startInterface(place, ["-y"]);
  terminal.type("/mcp__it");
  await terminal.sees("FILE [HOW] Fix");
  await terminal.send("__fix_it how=well a.ts");
  for (const [question, typed] of [
    ["asks: Where to?", ""],
    ["? city", "Oslo"],
    ["seats (default: 2)", ""],
  ]) {
    await terminal.sees(question);
    await terminal.reply(typed, KEY.enter);
  }
  await terminal.sees("Booked.");
  expect(answerOf(place)).toEqual(ACCEPTED);
  expect(lastSent(place)).toContain(JSON.stringify('{"how":"well","file":"a.ts"}').slice(1, -1));
});

test("the bridge's caller fills in a form, in more time than a call has", async () => {
  const place = await withServers(
    { it: { url: (await serveAsking()).url, callTimeoutSeconds: 2 } },
    { script: BOOK },
  );
  const bridge = await openBridge(place, ["-y", "--elicitation-callbacks"]);
  bridge.send({ type: "message", content: "go" });
  const { request_id, ...form } = await bridge.next("elicitation_request");
  expect(form).toMatchObject({
    server: "it",
    mode: "form",
    message: "Where to?",
    schema: FORM.requestedSchema,
  });
  await pause(2100);
  bridge.send({ type: "elicitation_response", request_id, action: "accept", content: { city: "Oslo" } });
  await bridge.next("response");
  expect(answerOf(place)).toEqual(ACCEPTED);
});

test("an editor is given a server's prompts and its form", async () => {
  const place = await withServers({ it: { url: (await serveAsking()).url } });
  const editor = await openEditor(place, ["-y"], { elicitation: { form: {} } });
  editor.fillIn = () => ({ city: "Oslo" });
  await editor.turn((await editor.open()).sessionId, BOOK);
  expect(answerOf(place)).toEqual(ACCEPTED);
  const commands = editor.updates.flatMap(({ availableCommands = [] }) => availableCommands);
  expect(commands).toContainEqual({
    name: "mcp__it__fix_it",
    description: "Fix",
    input: { hint: "FILE [HOW]" },
  });
});

test.each([
  [
    ["a", "x", "0", "3", "2", "y", "b, A"],
    { action: "accept", content: { n: 3, size: "l", ok: true, tags: ["b", "a"] } },
  ],
  [["1", "1", "", "leave it out", ""], { action: "accept", content: { n: 1, size: "s" } }],
  [["a", "", "", WIDE], { action: "cancel" }],
  [["decline"], { action: "decline" }],
  [[""], { action: "cancel" }],
])("a form at a plain terminal, answered %j", async (lines, answer) => {
  const properties = {
    n: { type: "integer", minimum: 1 },
    size: {
      type: "string",
      oneOf: ["l", "s"].map((each) => ({ const: each, title: `Size ${each}` })),
      default: "s",
    },
    ok: { type: "boolean" },
    tags: { type: "array", items: { type: "string", enum: ["a", "b"] } },
  };
  const typed = [...lines];
  const form = { server: "it", message: "?", mode: "form", schema: { properties, required: ["n"] } };
  const fill = fillAtTerminal({ ask: async () => typed.shift() });
  expect([await fill(form, new AbortController().signal), typed]).toEqual([answer, []]);
});

test(".mcp.json means what it does in Claude Code, and an entry that cannot start costs only itself", async () => {
  const remote = await serveRemote({ tools: { look: () => text("Seen.") } });
  const mcpServers = {
    notes: { ...notes(`[\${EMPTY}]`), headers: {}, timeout: 60_000 },
    it: {
      type: "http",
      url: remote.url,
      env: { A: "b" },
      headersHelper: `printf '{"X-Key":"%s"}' "$CLAUDE_CODE_MCP_SERVER_NAME"`,
    },
    unset: { command: "x", env: { A: `\${UNSET}` } },
    socket: { type: "ws", url: "ws://127.0.0.1:1" },
  };
  const place = await scratch({
    files: { ".mcp.json": { mcpServers } },
    settings: { mcpServers: { mine: { command: "x", args: [`\${MISSING}`] } } },
    env: { EMPTY: "", AWS_PROFILE: "work" },
    script: [calls(["mcp__notes__surroundings"], ["mcp__it__look"]), say("Done.")],
  });
  const { exitCode, stderr } = await place.belay([...GO, "--trust"]);
  const { env, args } = JSON.parse(place.results()[0]);
  expect([exitCode, args, place.results()[1]]).toEqual([0, ["[]"], "Seen."]);
  expect(env).toMatchObject({ AWS_PROFILE: "work", CLAUDE_PROJECT_DIR: place.project });
  expect(Object.keys(env).filter((name) => /API_KEY|BELAY_HOME/.test(name))).toEqual([]);
  expect(remote.requests[0].headers["x-key"]).toBe("it");
  expect(stderr).toMatch(/Left out: the MCP server 'unset' \(needs UNSET\), .*'socket' in .mcp.json/);
  expect(stderr).toContain("needs MISSING, not set in the environment. The run goes on without this server.");
});
