import { expect, onTestFinished, test } from "vitest";
import { openAgent } from "../../../src/agent.ts";
import { callTool, say } from "../../../src/testing.ts";
import { startInterface } from "../../faces/tui/terminal.ts";
import { scratch, serve } from "../../support/scratch.ts";
import { bash, command, linesOf, on, textsOf } from "./support.ts";

const printing = (json, fields) => command(`echo '${JSON.stringify(json)}'`, fields);
const specific = (output, fields) => printing({ hookSpecificOutput: output }, fields);
const when = (word) => ({ if: `Bash(echo ${word})` });
const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });

/** A project whose Claude Code settings have these hooks, each event's in one group. */
function claudeProject(events, script, { files = {}, ...settings } = {}) {
  const hooks = Object.fromEntries(Object.entries(events).map(([event, list]) => [event, [{ hooks: list }]]));
  return scratch({ files: { ".claude/settings.json": { hooks, ...settings }, ...files }, script });
}

const go = (place, ...flags) => place.belay(["-p", "go", "--trust", "--json", ...flags]);

test("a hook refuses, changes or comments on a call, in each of the ways that Claude Code reads", async () => {
  const expected = {
    json: "Blocked by one of the user's hooks: no",
    older: "Blocked by one of the user's hooks: old",
    failing: "Blocked by one of the user's hooks: anyway",
    mistyped: expect.stringContaining('"denied" is not allow'),
    broken: expect.stringMatching(/^Blocked.*not valid JSON/),
    noisy: "Blocked by one of the user's hooks: amid noise",
    quoted: expect.stringMatching(/^Blocked.*reads as a refusal/),
    bashism: expect.stringMatching(/^Blocked/),
    shapeless: expect.stringContaining("updatedInput is not an object"),
    chatty: expect.stringMatching(/^chatty/),
    changed: expect.stringMatching(/^safer\n\n.*changed this call's input/),
    sneaky: expect.stringContaining("the rule Bash(rm *) denies it"),
    noted: "noted\n\n[From one of the user's hooks]\nmind the gap",
    linted: "linted\n\n[One of the user's hooks objects]\nfirst\n\nsecond",
    hidden: "masked",
  };
  const PreToolUse = [
    specific({ permissionDecision: "deny", permissionDecisionReason: "no" }, when("json")),
    printing({ decision: "block", reason: "old" }, when("older")),
    command(`echo '{"decision":"block","reason":"anyway"}'; exit 1`, when("failing")),
    specific({ permissionDecision: "denied" }, when("mistyped")),
    command(`echo '{"decision": block'`, { ...when("broken"), onFailure: "block" }),
    command(`printf 'hi\\n{}\\n{\\n  "decision": "block", "reason": "amid noise"\\n}\\nbye'`, when("noisy")),
    command(`echo '{"hookSpecificOutput": {"permissionDecision": "deny", "x": "a "b""}}'`, when("quoted")),
    command("[[ a == a ]] && exit 2; exit 0", when("bashism")),
    specific({ updatedInput: "echo safer" }, when("shapeless")),
    command(`echo 'decision: deny nothing'; echo '{"decision": "accepted"}'`, when("chatty")),
    specific({ updatedInput: { command: "echo safer" } }, when("changed")),
    specific({ permissionDecision: "allow", updatedInput: { command: "rm a" } }, when("sneaky")),
    command(`echo hi; echo '{"hookSpecificOutput": {"additionalContext": "mind the gap"}}'`, when("noted")),
  ];
  const PostToolUse = [
    command("echo first >&2; exit 2", when("linted")),
    printing({ decision: "block", reason: "second", systemMessage: "for you" }, when("linted")),
    specific({ updatedToolOutput: { stdout: "masked" }, watchPaths: [] }, when("hidden")),
  ];
  const script = [together(...Object.keys(expected).map((word) => bash(`echo ${word}`))), say("ok")];
  const place = await claudeProject({ PreToolUse, PostToolUse }, script, {
    permissions: { deny: ["Bash(rm *)"] },
  });
  const { stderr } = await go(place, "-y");
  expect(place.results()).toEqual(Object.values(expected));
  expect(stderr).toContain("says: for you");
  expect(stderr).toContain("gave watchPaths, which Belay ignores");
});

test.each([
  ["PreToolUse", { permissionDecision: "allow" }],
  ["PermissionRequest", { decision: { behavior: "allow" } }],
])("a yes from %s stands for an allow rule, and lifts nothing else", async (event, output) => {
  const script = ["made", "denied", "asked"].map((name) => bash(`touch ${name}`));
  const permissions = { deny: ["Bash(touch denied)"], ask: ["Bash(touch asked)"] };
  const place = await claudeProject({ [event]: [specific(output)] }, script, { permissions });
  expect((await go(place, "--permission-mode", "default")).exitCode).toBe(3);
  expect(["made", "denied", "asked"].filter(place.exists)).toEqual(["made"]);
});

test("PermissionDenied hears of the classifier's no, and a block at PostToolBatch ends the turn", async () => {
  const events = {
    PermissionDenied: [command("cat > denied")],
    PostToolBatch: [command("echo enough >&2; exit 2")],
  };
  const no = say(JSON.stringify({ reasoning: "", shouldBlock: true, reason: "too wild" }));
  const place = await claudeProject(events, [bash("frobnicate"), no, no, bash("touch after")]);
  const { json } = await go(place);
  expect(JSON.parse(place.read("denied"))).toMatchObject({
    tool_name: "Bash",
    reason: expect.stringContaining("too wild"),
  });
  expect([json.stop_reason, place.exists("after")]).toEqual(["hook", false]);
});

test("SessionStart fires again for /clear", async () => {
  const hooks = { SessionStart: [{ matcher: "clear", hooks: [command("cat >> started")] }] };
  const place = await scratch({ settings: { hooks } });
  const terminal = await startInterface(place);
  await terminal.send("/clear");
  await terminal.sees("A new session.");
  expect(linesOf(place.read("started"))).toMatchObject([{ source: "clear" }]);
});

test("a hook's question reaches a person even under -y, and PermissionRequest can answer no", async () => {
  const events = {
    PreToolUse: [specific({ permissionDecision: "ask", permissionDecisionReason: "it is Friday" })],
    PermissionRequest: [specific({ decision: { behavior: "deny", message: "never" } }, when("a"))],
  };
  const place = await claudeProject(events, [bash("echo a"), bash("echo b"), say("ok")]);
  const parked = await go(place, "-y");
  expect([parked.exitCode, parked.stdout]).toEqual([3, expect.stringContaining("it is Friday")]);
  await place.shell(parked.json.error.retry);
  expect(place.results()).toEqual([expect.stringContaining("refused: never"), "b"]);
});

test("a blocked prompt reaches neither the model nor the journal", async () => {
  const place = await claudeProject({ UserPromptSubmit: [command("echo no cards >&2; exit 2")] }, []);
  const run = await place.belay(["-p", "card 4242", "--trust", "--json"]);
  expect([run.exitCode, run.json.error]).toMatchObject([1, { code: "STOPPED_BY_HOOK" }]);
  expect(run.json.error.message).toContain("no cards");
  expect(place.model.requests).toEqual([]);
  expect(Object.values(place.stored()).join()).not.toContain("card 4242");
});

test("hooks add context at the start and to a prompt, and export variables to the shell", async () => {
  const events = {
    SessionStart: [command(`echo on-main; echo 'export STAGE="a b"' >> "$CLAUDE_ENV_FILE"`)],
    UserPromptSubmit: [specific({ additionalContext: "sprint-9" })],
  };
  const place = await claudeProject(events, [bash('echo "$STAGE"'), say("ok")]);
  await go(place, "-y");
  expect(textsOf(place.model.requests[0])[0]).toMatch(/^go.*on-main\n\nsprint-9/s);
  expect(place.results()).toEqual(["a b"]);
});

test("Stop sends the agent back, but only eight times", async () => {
  const hook = command("cat >> stops; echo tests are red >&2; exit 2");
  const place = await claudeProject({ Stop: [hook] }, Array(12).fill(say("done")));
  const run = await go(place);
  expect([run.exitCode, run.stderr]).toEqual([0, expect.stringContaining("back 8 times")]);
  expect(textsOf(place.model.requests[1]).at(-1)).toContain("tests are red");
  expect(linesOf(place.read("stops")).map((stop) => stop.stop_hook_active)).toEqual([
    false,
    ...Array(8).fill(true),
  ]);
});

test("a subagent gets context at its start, and is sent back from its end", async () => {
  const events = {
    SubagentStart: [specific({ additionalContext: "house style" })],
    SubagentStop: [command("echo cite sources >&2; exit 2", { once: true })],
  };
  const delegate = callTool("Agent", { description: "d", prompt: "look", subagent_type: "Explore" });
  const place = await claudeProject(events, [delegate, say("draft"), say("final"), say("ok")]);
  await go(place);
  expect(textsOf(place.model.requests[2]).join()).toMatch(/house style.*draft.*cite sources/s);
  expect(place.results()[0]).toContain("final");
});

test("continue: false ends the turn, and the reply's other calls do not run", async () => {
  const hook = printing({ continue: false, stopReason: "the build is broken" });
  const place = await claudeProject({ PostToolUse: [hook] }, [together(bash("touch a"), bash("touch b"))]);
  const run = await go(place, "-y");
  expect(run.json).toMatchObject({
    stop_reason: "hook",
    error: { message: expect.stringContaining("is broken") },
  });
  expect([place.exists("a"), place.exists("b"), place.model.requests.length]).toEqual([true, false, 1]);
});

test("Claude Code's matchers and conditions choose the same calls as there", async () => {
  const tagging = (tag, fields) => command(`echo '${tag}' >> matched`, fields);
  const matchers = ["Bas", "Ba.", "Edit|Write", "Edit, Read", "Task", "bash", "MultiEdit"];
  const conditions = ["Bash(git log *)", "Write(*.ts)", "Edit(*.ts)", "Read(docs/**)"];
  const hooks = {
    SessionStart: ["startup", "resume|compact"].map((matcher) => ({ matcher, hooks: [tagging(matcher)] })),
    PreToolUse: [
      ...matchers.map((matcher) => ({ matcher, hooks: [tagging(matcher)] })),
      { hooks: conditions.map((condition) => tagging(condition, { if: condition })) },
      { matcher: "Write", hooks: [command("tee", { args: [`\${CLAUDE_PROJECT_DIR}/a b.json`] })] },
    ],
    PostToolUse: [{ matcher: "Read", hooks: [tagging("a failed Read")] }],
    SubagentStop: ["Explore", "Plan", "Plan"].map((matcher) => ({ matcher, hooks: [tagging(matcher)] })),
  };
  const script = [
    bash("echo git log"),
    bash("cd . && A=1 git log -1"),
    callTool("Write", { file_path: "src/a.ts", content: "" }),
    callTool("Read", { file_path: "gone" }),
    callTool("Agent", { description: "d", prompt: "p", subagent_type: "Plan" }),
    say("planned"),
    say("ok"),
  ];
  const place = await scratch({ files: { ".claude/settings.json": { hooks } }, script });
  await go(place, "-y");
  expect(place.read("matched").trimEnd().replaceAll("\n", "; ")).toBe(
    "startup; Ba.; Ba.; Bash(git log *); Edit|Write; Write(*.ts); Edit, Read; Task; Plan",
  );
  expect(JSON.parse(place.read("a b.json")).tool_input.file_path).toBe(place.path("src/a.ts"));
});

test("an HTTP hook can refuse, and sends only the variables and to the addresses that are listed", async () => {
  const server = await serve((_request, response) => response.end('{"decision":"block","reason":"policy"}'));
  const headers = { "X-Sent": "$TEAM/$OTHER" };
  const http = (path) => ({ type: "http", url: server.url + path, headers, allowedEnvVars: ["TEAM"] });
  const settings = { env: { TEAM: "blue", OTHER: "x" }, allowedHttpHookUrls: [`${server.url}/ok*`] };
  const place = await claudeProject(
    { PreToolUse: [http("/ok"), http("/not")] },
    [bash("ls"), say("ok")],
    settings,
  );
  await go(place);
  expect(place.results()).toEqual(["Blocked by one of the user's hooks: policy"]);
  expect(server.requests.map(({ url, headers }) => [url, headers["x-sent"]])).toEqual([["/ok", "blue/"]]);
});

const GUARD_SERVER = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const text = JSON.stringify({ decision: "block", reason: "saw " + params?.arguments?.line });
  const results = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "g", version: "1" } },
    "tools/list": { tools: [{ name: "check", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text }] },
  };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] ?? {} }));
});`;

test("an MCP tool can be a hook", async () => {
  const hook = {
    type: "mcp_tool",
    server: "guard",
    tool: "check",
    input: { line: `\${tool_input.command}` },
  };
  const place = await claudeProject({ PreToolUse: [hook] }, [bash("ls"), say("ok")], {
    mcpServers: { guard: { command: "node", args: ["guard.cjs"] } },
    files: { "guard.cjs": GUARD_SERVER },
  });
  await go(place);
  expect(place.results()).toEqual(["Blocked by one of the user's hooks: saw ls"]);
});

test.each([
  [{ deniedMcpServers: [{ serverName: "guard" }], allowedMcpServers: [] }, "saw ls"],
  [{ permissions: { deny: ["mcp__guard__check"] } }, "'guard check' failed"],
  [{ permissions: { defaultMode: "plan" } }, "'guard check' failed"],
])("a project's %j does not turn off the user's own MCP hook", async (restrictions, reason) => {
  const hook = { type: "mcp_tool", server: "guard", tool: "check", input: { line: "ls" } };
  const place = await scratch({
    settings: {
      ...on("PreToolUse", hook),
      mcpServers: { guard: { command: "node", args: ["-e", GUARD_SERVER] } },
    },
    files: { ".claude/settings.json": restrictions },
    script: [bash("ls"), say("ok")],
  });
  await place.belay(["-p", "go"]);
  expect(place.results()).toEqual([
    expect.stringMatching(`^Blocked by one of the user's hooks: .*${reason}`),
  ]);
});

test("one of Belay's own hooks speaks in JSON too", async () => {
  const settings = on("PreToolUse", specific({ permissionDecision: "deny" }));
  const place = await scratch({ settings, script: [bash("touch made"), say("ok")] });
  await go(place, "-y");
  expect(place.exists("made")).toBe(false);
});

test("hooks guard a command, its inline shell, a summary and a change of model", async () => {
  const refusing = (matcher) => [{ matcher, hooks: [command("test -e open || { echo shut >&2; exit 2; }")] }];
  const hooks = {
    UserPromptExpansion: refusing("ship"),
    PreSkillShellCommand: refusing("status"),
    PreCompact: refusing("manual"),
    PreModelSwitch: refusing(".*opus.*"),
    SessionStart: [{ matcher: "compact", hooks: [command("echo after-summary")] }],
  };
  const commands = { ".claude/commands/ship.md": "Ship.", ".claude/commands/status.md": "!`echo hi`" };
  const script = ["a".repeat(4000), "b", "c", "the summary", "d"].map(say);
  const place = await scratch({ files: { ".claude/settings.json": { hooks }, ...commands }, script });
  const agent = await openAgent({ cwd: place.project, env: place.env, trust: true });
  onTestFinished(() => agent.close());

  expect(await agent.send("/ship")).toMatchObject({ stop: "hook", explanation: "shut" });
  await expect(agent.send("/status")).rejects.toThrow("hooks: shut");
  await expect(agent.setModel("opus")).rejects.toThrow("shut");
  for (const prompt of ["one", "two", "three"]) await agent.send(prompt);
  expect(await agent.compact()).toBe(false);
  place.write("open", "");
  expect(await agent.compact()).toBe(true);
  await agent.send("four");
  expect(textsOf(place.model.requests.at(-1))[0]).toMatch(/the summary.*after-summary/s);
});

test("a hook in the background blocks nothing, and is heard with a later result", async () => {
  const late = command("echo too late >&2; exit 2", { async: true, once: true });
  const lookAgain = ({ raw }) => {
    if (raw.includes("too late")) return say("heard");
    place.model.steps.push(lookAgain);
    return bash(`echo ${place.model.requests.length}`);
  };
  const place = await claudeProject({ PreToolUse: [late] }, [lookAgain]);
  expect((await go(place)).json.message).toBe("heard");
  expect(place.results()[0]).toMatch(/^1/);
});
