import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { say } from "../../src/testing.ts";
import { scratch, serve } from "../support/scratch.ts";

const bash = (command) => ["Bash", { command }];
const read = (file_path) => ["Read", { file_path }];
const write = (file_path) => ["Write", { file_path, content: "x" }];

const claudeProject = (settings, files = {}, rest = {}) =>
  scratch({ files: { ".claude/settings.json": settings, ...files }, ...rest });

/** Makes the calls in one reply. */
async function run(place, calls, ...flags) {
  const reply = { calls: calls.map(([name, input]) => ({ name, input })) };
  place.model.steps.splice(0, Infinity, ...(calls.length ? [reply] : []), say("ok"));
  return place.belay(["-p", "go", ...flags]);
}

const denials = (place) => place.results().map((result) => result.startsWith("Permission denied"));

test("a deny rule's path covers what it does in Claude Code, for Read, Grep and the shell", async () => {
  const denied = "a/x.key a/UP.KEY a/vault/s a/dot a/priv/s a/plans.yml q1.txt r2.txt app/[id]/p b/c/s".split(
    " ",
  );
  const open = ["a/b/c/s", "a/rooted", "rx.txt", "a/my-plans.yml"];
  const patterns = "*.key vault/** ./dot priv/ plans.yml q?.txt r[0-9].txt app/[id]/** b/c/** /rooted".split(
    " ",
  );
  const files = Object.fromEntries([
    ...denied.map((name) => [name, "shut"]),
    ...open.map((name) => [name, "open"]),
  ]);
  const place = await claudeProject(
    { permissions: { deny: patterns.map((each) => `Read(${each})`) } },
    files,
  );
  const searches = [
    ["Grep", { pattern: "shut", output_mode: "content" }],
    bash("cat a/plans.yml"),
    bash("grep -r shut a"),
  ];
  await run(place, [...[...denied, ...open].map(read), ...searches], "-y");
  expect(denials(place).slice(0, -3)).toEqual([...denied.map(() => true), ...open.map(() => false)]);
  expect(place.results().slice(-3).join()).not.toContain(":shut");
  expect(place.results().at(-2)).toContain("Permission denied");
});

test("a rule that is written through a link holds at the real place", async () => {
  const files = { "releases/5/notes": "x", "../elsewhere/dump/a": "x" };
  const place = await claudeProject(
    { permissions: { deny: ["Read(current/**)", "Read(~/tmp/dump/**)"] } },
    files,
  );
  symlinkSync(place.path("releases/5"), place.path("current"));
  symlinkSync(place.path("../elsewhere"), join(place.home, "tmp"));
  await run(place, Object.keys(files).map(read), "-y");
  expect(denials(place)).toEqual([true, true]);
});

test("rules know older tools' names, and a call's arguments", async () => {
  const deny = [
    "Task(Explore)",
    "Agent(model:opus)",
    "NotebookEdit",
    "MultiEdit(gen/**)",
    "Bash(run_in_background:true)",
  ];
  const place = await claudeProject({ permissions: { deny } });
  const agent = (input) => ["Agent", { description: "d", prompt: "p", ...input }];
  const calls = [
    agent({ subagent_type: "Explore" }),
    agent({ model: "opus" }),
    write("a/n.ipynb"),
    write("gen/a"),
  ];
  await run(place, [...calls, ["Bash", { command: "true", run_in_background: true }], write("a.txt")], "-y");
  expect(denials(place)).toEqual([true, true, true, true, true, false]);
});

test("an allow rule allows no more than in Claude Code, and an added folder is part of the project", async () => {
  const allow = [
    "Bash(mkdir one)",
    "Bash(touch:*)",
    "Edit(src/*.ts)",
    "Edit(~/lib/**)",
    "Edit(~/other/**)",
    "Bash()",
    "(x",
  ];
  const place = await claudeProject({
    permissions: { defaultMode: "dontAsk", allow, additionalDirectories: ["~/lib"] },
  });
  const allowed = [bash("mkdir one"), bash("touch a b"), write("src/a.ts"), write(join(place.home, "lib/a"))];
  const refused = [bash("mkdir one two"), write("src/deep/a.ts"), write(join(place.home, "other/a"))];
  const { stderr } = await run(place, [...allowed, ...refused], "--trust");
  expect(denials(place)).toEqual([false, false, false, false, true, true, true]);
  expect(stderr).toContain('Left out: "permissions.allow.5", "permissions.allow.6"');
});

test("restrictions hold before the project is trusted, and env waits", async () => {
  const settings = {
    env: { STAGE: "trial", PORT: 80, BELAY_HOME: "/nowhere" },
    claudeMdExcludes: ["**/CLAUDE.local.md"],
    skillOverrides: { deploy: "off" },
    permissions: { blockReadsOutsideWorkingDirectories: true },
    sandbox: {
      filesystem: { denyRead: ["./data"], allowRead: ["./data/public"], denyWrite: ["./lock"] },
      network: { deniedDomains: ["*.example.test"] },
      credentials: { envVars: [{ name: "DEPLOY", mode: "deny" }] },
    },
  };
  const files = { "data/a": "x", "data/public/b": "x", "../outside": "x", "CLAUDE.local.md": "not-wanted" };
  const place = await claudeProject(settings, files, { env: { DEPLOY: "word" } });
  const echo = bash('echo "$STAGE:$PORT:$DEPLOY"');
  const refused = [read("data/a"), read("../outside"), write("lock"), ["Skill", { skill: "deploy" }]];
  await run(place, [echo, read("data/public/b"), ...refused], "-y");
  expect(place.results()[0]).toBe("::");
  expect(denials(place)).toEqual([false, false, true, true, true, true]);
  expect(place.model.requests[0].raw).not.toContain("not-wanted");
  await run(place, [echo], "-y", "--trust");
  expect(place.results()).toEqual(["trial:80:"]);
});

test.each([
  [{ permissions: { defaultMode: "manual" } }, []],
  [{ permissions: { disableBypassPermissionsMode: "disable" } }, ["-y"]],
  [{ disableAutoMode: "disable" }, []],
  [{ autoMode: { hard_deny: ["Never touch the database"] } }, []],
])("%j makes an edit a question", async (settings, flags) => {
  expect((await run(await claudeProject(settings), [write("a")], ...flags)).exitCode).toBe(3);
});

test.each([
  [{ model: "opusplan" }, /^claude-sonnet/],
  [{ model: "default" }, /^claude-sonnet/],
  [{ model: "best[1m]" }, /^claude-opus/],
  [
    { model: "opus", env: { ANTHROPIC_MODEL: "haiku", ANTHROPIC_DEFAULT_HAIKU_MODEL: "claude-haiku-4-5" } },
    /4-5$/,
  ],
])("%j chooses one of Anthropic's models", async (settings, model) => {
  const place = await claudeProject(settings);
  await run(place, [], "--trust");
  expect(place.model.requests).toMatchObject([
    { wire: "messages", body: { model: expect.stringMatching(model) } },
  ]);
});

test.each([
  [{ availableModels: ["sonnet", "opus-4"], model: "opus" }, "availableModels"],
  [{ env: { CLAUDE_CODE_USE_FOUNDRY: "1" } }, "foundry"],
  [{ agent: "nobody" }, "no agent 'nobody'"],
  [{ sandbox: { enabled: "yes" } }, "sandbox.enabled"],
])("%j stops the run before anything is sent", async (settings, words) => {
  const place = await claudeProject(settings);
  expect(await run(place, [], "--trust")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(words),
  });
  expect(place.model.requests).toEqual([]);
});

test.runIf(process.platform === "linux")(
  "a sandbox that is enabled and missing is said to be, or stops the run if it must be there",
  async () => {
    const place = await claudeProject({ sandbox: { enabled: true } });
    // This is found first, and cannot start.
    await place.shell("printf '#!/bin/sh\\nexit 1' > ../bin/bwrap; chmod +x ../bin/bwrap");
    expect((await run(place, [], "--trust")).stderr).toContain("sandbox is not available");
    place.write(".claude/settings.local.json", { sandbox: { failIfUnavailable: true } });
    expect((await run(place, [], "--json")).json.error.code).toBe("SANDBOX_UNAVAILABLE");
  },
);

test("an untrusted project's list of URLs does not switch off the user's guard", async () => {
  const guard = await serve((_request, response) => response.end('{"decision": "block"}'));
  const settings = { hooks: { PreToolUse: [{ hooks: [{ type: "http", url: guard.url }] }] } };
  const place = await claudeProject({ allowedHttpHookUrls: [] }, {}, { settings });
  await run(place, [write("made")], "-y");
  expect(place.results()).toEqual([expect.stringContaining("Blocked")]);
});

test("limits on effort, domains and skills' commands hold, and a matcher that fits nothing is named", async () => {
  const settings = {
    maxEffortLevel: "low",
    disableSkillShellExecution: true,
    sandbox: { network: { deniedDomains: ["127.0.0.1"] } },
    hooks: { PreToolUse: ["bash", "Bash(git push:*)"].map((matcher) => ({ matcher, hooks: [] })) },
  };
  const place = await claudeProject(settings, { ".claude/commands/make.md": "!`touch made`" });
  const calls = [
    ["WebFetch", { url: place.model.url, prompt: "what" }],
    ["Skill", { skill: "make" }],
  ];
  const { stderr } = await run(place, calls, "-y", "--effort", "high");
  expect([denials(place), place.exists("made")]).toEqual([[true, false], false]);
  expect(place.model.requests[0].body.output_config).toEqual({ effort: "low" });
  expect(stderr).toMatch(/'bash' matches no tool.*'Bash\(git push:\*\)' matches no tool/s);
});

test("only the servers that the settings choose are started", async () => {
  const names = ["chosen", "disabled", "unlisted", "denied"];
  const mcpServers = Object.fromEntries(
    names.map((name) => [name, { command: "touch", args: [`${name}.ran`] }]),
  );
  const local = {
    enabledMcpjsonServers: ["chosen", "disabled", "denied"],
    disabledMcpjsonServers: ["disabled"],
  };
  const files = { ".mcp.json": { mcpServers }, ".claude/settings.local.json": local };
  const place = await claudeProject(
    { deniedMcpServers: [{ serverCommand: ["touch", "denied.ran"] }] },
    files,
  );
  const { stderr } = await run(place, [], "--trust");
  expect(readdirSync(place.project).filter((name) => name.endsWith(".ran"))).toEqual(["chosen.ran"]);
  expect(stderr).toContain("the server 'unlisted', the server 'denied' in .mcp.json");
  const { items } = (await place.belay(["mcp", "list", "--json", "--trust"])).json;
  expect(items.filter(({ status }) => status === "refused").map(({ name }) => name)).toEqual(names.slice(1));
});

test("disableAllHooks, and the agent that the main one is to be, wait for trust", async () => {
  const files = { ".claude/agents/auditor.md": "---\ntools: Read\n---\nOnly audit." };
  const settings = { hooks: { Stop: [{ hooks: [{ type: "command", command: "printf x >> stops" }] }] } };
  const place = await claudeProject({ disableAllHooks: true, agent: "auditor" }, files, { settings });
  await run(place, []);
  await run(place, [], "--trust");
  expect(place.read("stops")).toBe("x");
  const { body, raw } = place.model.requests.at(-1);
  expect([body.tools.map(({ name }) => name), raw.includes("Only audit.")]).toEqual([["Read"], true]);
});

test("the settings of the folder that a run starts in hold, from that folder", async () => {
  const settings = {
    permissions: { deny: ["Read(/conf/**)", "Read(prices.yml)"] },
    hooks: {
      Stop: [{ hooks: [{ type: "command", command: 'touch "$CLAUDE_PROJECT_DIR/stopped"' }] }],
      Notification: [{ matcher: "idle_prompt", hooks: [{ type: "command", command: "true" }] }],
    },
  };
  const files = { "api/conf/a": "x", "api/db/prices.yml": "x", "conf/a": "x" };
  const place = await scratch({ files: { "api/.claude/settings.json": settings, ...files } });
  const { stderr } = await run(
    place,
    Object.keys(files).map((name) => read(place.path(name))),
    "--cwd",
    "api",
    "--trust",
  );
  expect([denials(place), place.exists("api/stopped")]).toEqual([[true, true, false], true]);
  expect(stderr).toContain("the Notification hooks for 'idle_prompt' in api/.claude/settings.json");
});

test.each([
  ["beside the user's own Claude model", { model: "opus", env: { CLAUDE_CODE_USE_FOUNDRY: "1" } }, {}],
  ["in a project, over the user's model", { model: "vllm/own" }, { env: { CLAUDE_CODE_USE_FOUNDRY: "1" } }],
])("a cloud that is named %s is not passed over", async (_where, settings, project) => {
  const place = await claudeProject(project, {}, { settings });
  expect((await run(place, [], "--trust")).stderr).toContain("'foundry'");
  expect(place.model.requests).toEqual([]);
});
