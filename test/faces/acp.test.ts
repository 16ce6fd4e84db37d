import { pathToFileURL } from "node:url";
import { expect, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { byPrompt, task } from "../agent/subagent-support.ts";
import { PIXEL } from "../connectors/mcp-fixtures/notes.mjs";
import { notes, serveNotes } from "../connectors/mcp-fixtures/servers.ts";
import { isRunning, scratch } from "../support/scratch.ts";
import { ofKind, openEditor, textOf } from "./editor.ts";
import { reasoned, silence, write } from "./support.ts";

const ASKING = ["--permission-mode", "default"];
const PATIENTLY = { timeout: 30_000 };

const bash = (command) => callTool("Bash", { command });
const lastUpdate = ({ updates }) => ofKind(updates, "tool_call_update").at(-1);

test("the official client completes a turn with a permission request, and loads it in another process", async () => {
  const place = await scratch({ files: { "my café.txt": "one\ntwo\nthree" } });
  const path = place.path("my café.txt");
  const editor = await openEditor(place, ASKING);
  expect(editor.greeting).toMatchObject({
    protocolVersion: 1,
    agentCapabilities: { loadSession: true },
    authMethods: [],
  });
  const { sessionId } = await editor.open();
  const edit = callTool("Edit", { file_path: "my café.txt", old_string: "two", new_string: "2" });
  const turn = await editor.turn(
    sessionId,
    [callTool("Read", { file_path: path }), edit, say("Edited.")],
    "Fix it",
  );

  const diff = { type: "diff", path, oldText: "one\ntwo\nthree", newText: "one\n2\nthree" };
  expect(turn.stopReason).toBe("end_turn");
  expect(turn.questions).toMatchObject([
    {
      sessionId,
      toolCall: { toolCallId: "call_2_0", kind: "edit", content: [{ type: "content" }, diff] },
      options: [
        { kind: "allow_once" },
        { kind: "allow_always" },
        { kind: "allow_always" },
        { kind: "reject_once" },
      ],
    },
  ]);
  expect(turn.updates.filter(({ toolCallId }) => toolCallId === "call_2_0")).toMatchObject([
    { sessionUpdate: "tool_call", title: "Edit my café.txt", status: "pending", locations: [{ path }] },
    { status: "in_progress" },
    { status: "completed", content: [diff] },
  ]);
  expect(ofKind(turn.updates, "agent_message_chunk").map(({ content }) => content.text)).toEqual([
    "Edi",
    "ted.",
  ]);
  expect(ofKind(turn.updates, "usage_update").at(-1)).toMatchObject({ used: 110 });
  expect(place.read(path)).toBe("one\n2\nthree");
  expect(await editor.end()).toMatchObject({ exitCode: 0, stderr: "" });

  const next = await openEditor(place);
  const where = { cwd: place.project, mcpServers: [] };
  expect((await next.call("session/list", where)).sessions).toMatchObject([{ sessionId, title: "Fix it" }]);
  await expect(next.call("session/load", { ...where, sessionId: sessionId.slice(0, 4) })).rejects.toThrow(
    /not found/i,
  );
  await next.call("session/load", { ...where, sessionId });
  expect(next.updates.slice(0, 4)).toMatchObject([
    { sessionUpdate: "user_message_chunk", content: { text: "Fix it" } },
    { sessionUpdate: "tool_call", kind: "read", status: "completed" },
    {
      sessionUpdate: "tool_call",
      kind: "edit",
      content: [{ type: "diff", path, oldText: "two", newText: "2" }],
    },
    { sessionUpdate: "agent_message_chunk", content: { text: "Edited." } },
  ]);
  await next.call("session/close", { sessionId });
  await expect(next.turn(sessionId, [])).rejects.toThrow(/not found/i);
  await next.call("session/resume", { ...where, sessionId });
  await next.turn(sessionId, [say("Yes.")]);
  expect([ofKind(next.updates, "user_message_chunk").length, place.results().length]).toEqual([1, 2]);
});

test("a patch shows a diff for each of its files", async () => {
  const place = await scratch({ files: { "my café.txt": "1\n", old: "gone\n" } });
  const editor = await openEditor(place, ASKING);
  const input =
    "*** Begin Patch\n*** Update File: my café.txt\n@@\n-1\n+2\n*** Delete File: old\n*** End Patch";
  editor.answer = () => "allow_once";
  const turn = await editor.turn((await editor.open()).sessionId, [
    callTool("apply_patch", { input }),
    say("ok"),
  ]);
  expect(lastUpdate(turn).content).toEqual([
    { type: "diff", path: place.path("my café.txt"), oldText: "1\n", newText: "2\n" },
    { type: "diff", path: place.path("old"), oldText: "gone\n", newText: "" },
  ]);
});

test("answers: no, always, production, a subagent's question and the model's own", async () => {
  const place = await scratch();
  const editor = await openEditor(place, ASKING, { elicitation: { form: {} } });
  const { sessionId } = await editor.open();
  function answered(answer, ...steps) {
    editor.answer = () => answer;
    return editor.turn(sessionId, [...steps, say("ok")]);
  }
  expect(lastUpdate(await answered("reject_once", write("a.txt")))).toMatchObject({ status: "failed" });
  const always = await answered("allow_always", write("b.txt"), write("c.txt"));
  expect(always.questions).toHaveLength(1);
  expect(lastUpdate(always).content).toEqual([
    { type: "diff", path: place.path("c.txt"), oldText: null, newText: "new\n" },
  ]);

  // "Always" is not offered, so choosing it is a no.
  const production = await answered("allow_always", bash("belay docs --confirm-production > d.txt"));
  expect(production.questions).toMatchObject([
    {
      toolCall: { title: expect.stringMatching(/^PRODUCTION/) },
      options: [{ kind: "reject_once" }, { kind: "allow_once" }],
    },
  ]);
  expect(["a.txt", "b.txt", "c.txt", "d.txt"].filter(place.exists)).toEqual(["b.txt", "c.txt"]);

  await answered(undefined, callTool("AskUserQuestion", { question: "Which?", options: ["red", "blue"] }));
  expect(place.results().at(-1)).toBe("The user answered: blue");

  editor.answer = () => "allow_once";
  const script = byPrompt({
    go: [task("child"), say("Mine.")],
    child: [bash("touch e.txt"), say("Not shown.")],
  });
  const delegated = await editor.turn((await editor.open()).sessionId, script);
  const shown = ofKind(delegated.updates, "tool_call")[1];
  expect(shown).toMatchObject({
    title: "[general-purpose] touch e.txt",
    toolCallId: delegated.questions[0].toolCall.toolCallId,
  });
  expect([textOf(delegated.updates), place.exists("e.txt")]).toEqual(["Mine.", true]);
});

test("cancel ends a reply, a question or a command, and the session goes on", async () => {
  const place = await scratch();
  const editor = await openEditor(place, ASKING);
  const { sessionId } = await editor.open();

  const { step, asked } = silence();
  const waiting = [editor.turn(sessionId, [step]), editor.turn(sessionId, [])];
  await asked;
  await editor.cancel(sessionId);
  expect(await Promise.all(waiting)).toMatchObject([
    { stopReason: "cancelled" },
    { stopReason: "cancelled" },
  ]);

  // A question is dismissed, and then one is never answered.
  for (const answer of [() => undefined, () => editor.cancel(sessionId).then(() => new Promise(() => {}))]) {
    editor.answer = answer;
    const turn = await editor.turn(sessionId, [write("a.txt")]);
    expect([turn.stopReason, lastUpdate(turn).status, place.exists("a.txt")]).toEqual([
      "cancelled",
      "failed",
      false,
    ]);
  }

  editor.answer = () => "allow_once";
  const commanded = editor.turn(sessionId, [bash("echo pid $$; exec sleep 100")]);
  const [, pid] = await vi.waitUntil(() => /pid (\d+)/.exec(JSON.stringify(editor.updates)), PATIENTLY);
  await editor.cancel(sessionId);
  expect([(await commanded).stopReason, isRunning(Number(pid))]).toEqual(["cancelled", false]);
  const cutOffs = Array(9).fill({ text: "Cut", cutOff: true });
  expect((await editor.turn(sessionId, cutOffs)).stopReason).toBe("max_tokens");

  // The editor leaves in mid-turn.
  const last = silence();
  const abandoned = editor.turn(sessionId, [last.step]).catch(() => "lost");
  await last.asked;
  expect([(await editor.end()).exitCode, await abandoned]).toEqual([0, "lost"]);
});

test("modes, models, thoughts, attachments, commands and errors", async () => {
  const skill = "---\nname: tidy\ndescription: Tidy a place\n---\nSweep $ARGUMENTS.";
  const place = await scratch({
    files: { ".belay/skills/tidy/SKILL.md": skill },
    env: { DEEPSEEK_API_KEY: "dummy-deepseek-key" },
  });
  const editor = await openEditor(place, [], { auth: { terminal: true } });
  expect(editor.greeting.authMethods).toMatchObject([{ type: "terminal", args: ["--login"] }]);
  await expect(editor.open({ cwd: "project" })).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining("absolute path"),
  });
  const { sessionId, modes, configOptions } = await editor.open();
  expect(modes.currentModeId).toBe("auto");
  const providers = configOptions[1].options.map(({ value }) => value.split("/")[0]);
  expect([...new Set(providers)]).toEqual(["anthropic", "deepseek"]);
  const { availableCommands } = await vi.waitUntil(
    () => ofKind(editor.updates, "available_commands_update")[0],
    PATIENTLY,
  );
  expect(availableCommands).toContainEqual(
    expect.objectContaining({ name: "tidy", description: "Tidy a place" }),
  );

  await expect(editor.call("session/set_mode", { sessionId, modeId: "yolo" })).rejects.toThrow(
    "no mode 'yolo'",
  );
  await editor.call("session/set_mode", { sessionId, modeId: "plan" });
  const set = (configId, value) => editor.call("session/set_config_option", { sessionId, configId, value });
  await expect(set("model", "gemini")).rejects.toMatchObject({
    code: -32000,
    message: expect.stringContaining("GOOGLE_API_KEY"),
  });
  expect((await set("model", "deepseek/deepseek-reasoner")).configOptions).toMatchObject([
    { currentValue: "plan" },
    { currentValue: "deepseek/deepseek-reasoner" },
  ]);
  const planned = await editor.turn(sessionId, [write("a.txt"), reasoned("Hm.", "A plan.")], "/tidy the hut");
  expect([textOf(planned.updates, "agent_thought_chunk"), place.exists("a.txt")]).toEqual(["Hm.", false]);
  expect(place.model.requests[0].raw).toContain("Sweep the hut.");

  const switched = await editor.turn(sessionId, [], "/model haiku");
  expect(textOf(switched.updates)).toMatch(/^The model is claude-haiku/);
  const uriOf = (name) => pathToFileURL(place.path(name)).href;
  await editor.turn(
    sessionId,
    [say("Seen.")],
    [
      { type: "text", text: "Compare " },
      { type: "resource", resource: { uri: `${uriOf("é 1.ts")}#L1:2`, text: "unsaved text" } },
      { type: "text", text: "with" },
      { type: "resource_link", name: "b.ts", uri: uriOf("b.ts") },
      { type: "image", mimeType: "image/jpeg", data: PIXEL },
    ],
  );
  expect(place.model.requests.at(-1).body.messages.at(-1).content.slice(0, 3)).toMatchObject([
    { type: "image", source: { media_type: "image/png", data: PIXEL } },
    { text: `Compare ${place.path("é 1.ts")}#L1:2 with ${place.path("b.ts")}` },
    { text: expect.stringMatching(/not the user's word.*unsaved text/s) },
  ]);

  await expect(
    editor.turn(sessionId, [], [{ type: "audio", mimeType: "audio/wav", data: "" }]),
  ).rejects.toThrow("no audio");
  editor.child.stdin.write("{not json\n");
  const failure = { status: 400, body: { error: { message: "no dummy-anthropic-key" } } };
  // A refusal that names no cause is tried once more without the image.
  await expect(editor.turn(sessionId, [failure, failure])).rejects.toMatchObject({
    code: -32603,
    message: expect.stringContaining("no <REDACTED>"),
  });
  await editor.turn(sessionId, [say("word ".repeat(2000))]);
  expect(textOf((await editor.turn(sessionId, [say("In short.")], "/compact the hut")).updates)).toContain(
    "A summary replaces",
  );
});

test("the editor's MCP servers start with their values as given, and their keys stay hidden", async () => {
  const [place, remote] = await Promise.all([scratch(), serveNotes({ token: "remote-token-123" })]);
  const editor = await openEditor(place, ["-y"]);
  const env = [
    { name: "NOTES_TOKEN", value: "local-token-123" },
    { name: "TEMPLATE", value: `$\{UNSET}` },
  ];
  const headers = [{ name: "Authorization", value: "Bearer remote-token-123" }];
  const mcpServers = [
    { name: "local", ...notes(), env },
    { type: "http", name: "remote", url: remote.url, headers },
  ];
  const { sessionId } = await editor.open({ mcpServers });
  await editor.turn(sessionId, [
    callTool("mcp__local__surroundings", {}),
    callTool("mcp__remote__say", { text: "hi" }),
    say("ok"),
  ]);
  const [surroundings, said] = place.results();
  expect([JSON.parse(surroundings).env, said]).toMatchObject([
    { NOTES_TOKEN: "<REDACTED>", TEMPLATE: env[1].value },
    "hi",
  ]);
  expect(JSON.stringify([(await editor.end()).stdout, place.stored()])).not.toContain("-token-123");
});

test("a project's settings wait until the person types /trust and agrees", async () => {
  const place = await scratch({ files: { ".belay/settings.json": { permissions: { allow: ["Write"] } } } });
  const editor = await openEditor(place, ASKING, { session: { notices: {} } });
  const { sessionId } = await editor.open();
  editor.answer = () => "reject_once";
  const before = await editor.turn(sessionId, [write("a.txt"), say("ok")]);
  expect(ofKind(before.updates, "notice")).toMatchObject([
    { title: expect.stringMatching(/^Not trusted yet.*settings.json/) },
    { title: expect.stringContaining("/trust") },
  ]);
  expect(before.questions).toHaveLength(1);
  const statusOf = async () => (await place.belay(["trust", "--check", "--json"])).json.items[0].status;
  await editor.turn(sessionId, [], "/trust");
  expect(await statusOf()).toBe("waiting");

  editor.answer = () => "allow_once";
  const trusting = await editor.turn(sessionId, [], "/trust");
  expect(JSON.stringify(trusting.questions[0].toolCall.content)).toContain("settings.json");
  const after = await editor.turn(sessionId, [write("a.txt"), say("ok")]);
  expect([after.questions, place.exists("a.txt"), place.results().length]).toEqual([[], true, 2]);
  expect(await statusOf()).toBe("trusted");
});

test("without credentials the editor is told to sign in, and --login does it", async () => {
  const place = await scratch({ env: { ANTHROPIC_API_KEY: "" } });
  const editor = await openEditor(place);
  await expect(editor.open()).rejects.toMatchObject({ code: -32000 });
  expect((await place.belay(["acp", "--login"], { stdin: "dummy-stored-key" })).exitCode).toBe(0);
  await editor.turn((await editor.open()).sessionId, [say("Hello.")]);
  expect(place.model.requests[0].headers["x-api-key"]).toBe("dummy-stored-key");
});

test("an editor steers a turn, and is told what became of a message that no turn took", async () => {
  const place = await scratch();
  const editor = await openEditor(place, ASKING);
  const { sessionId } = await editor.open();
  const steer = (text, _meta) =>
    editor.call("_session/steering", { sessionId, prompt: [{ type: "text", text }], _meta });
  expect(editor.greeting._meta.steering.supported).toBe(true);
  let steered: Promise<unknown> | undefined;
  const steerAndAnswer = (answer) => async () => {
    steered = steer("use tabs");
    await editor.call("session/list", { cwd: place.project });
    return answer;
  };
  editor.answer = steerAndAnswer("allow_once");
  await editor.turn(sessionId, [write("a"), say("Done.")]);
  expect(await steered).toEqual({ outcome: "injected" });
  expect(place.model.requests[1].raw).toMatch(/tool_result.*use tabs/);
  editor.answer = steerAndAnswer(undefined);
  await editor.turn(sessionId, [write("b")]);
  expect(await steered).toEqual({ outcome: "failed" });

  const idle = await steer("late", { steering: { idleBehavior: "promptRequired" } });
  expect(idle.outcome).toBe("promptRequired");
  await expect(steer(7)).rejects.toMatchObject({ code: -32602 });
  place.model.steps.push(say("A turn of its own."));
  expect(await steer("late")).toEqual({ outcome: "startedNewTurn" });
  await vi.waitFor(() => expect(textOf(editor.updates)).toContain("A turn of its own."), PATIENTLY);
});

test("an editor shows the checklist as its plan, can allow a tool for the project, and can add a folder", async () => {
  const place = await scratch();
  const editor = await openEditor(place, ASKING);
  editor.answer = () => "allow_in_project";
  const todos = [{ content: "Write a", status: "in_progress" }];
  const first = await editor.turn((await editor.open()).sessionId, [
    callTool("TodoWrite", { todos }),
    write("a"),
    say("Done."),
  ]);
  expect(ofKind(first.updates, "plan")).toMatchObject([{ entries: todos }]);
  const second = await editor.turn((await editor.open({ additionalDirectories: [place.home] })).sessionId, [
    write("~/b"),
    say("Done."),
  ]);
  expect([first.questions.length, second.questions.length, place.exists("../home/b")]).toEqual([1, 0, true]);
});

test("at a spent quota, an editor with forms offers the other providers", async () => {
  const place = await scratch({ env: { OPENAI_API_KEY: "dummy-openai-key" } });
  const editor = await openEditor(place, [], { elicitation: { form: {} } });
  const spent = { status: 400, body: { error: { message: "Your credit balance is too low" } } };
  const turn = await editor.turn((await editor.open()).sessionId, [spent, say("Elsewhere.")], "the request");
  expect([turn.stopReason, textOf(turn.updates)]).toEqual(["end_turn", "Elsewhere."]);
  expect(place.model.requests[1]).toMatchObject({
    headers: { authorization: "Bearer dummy-openai-key" },
    raw: expect.stringContaining("the request"),
  });
});
