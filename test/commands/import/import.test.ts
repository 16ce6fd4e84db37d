import { lstatSync, mkdirSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { dataOf, jsonl, text, treeOf } from "../../sessions/support.ts";
import { scratch } from "../../support/scratch.ts";

const TOKEN = "tok-0123456789-secret";
const PNG = Buffer.from("89504e470d0a1a0a0000", "hex").toString("base64");
const HELLO = jsonl([{ role: "user", content: "hello" }]);
const TOOL = {
  name: "greet",
  description: "Greets",
  type: "cli",
  binary: "echo",
  args_template: ["hello"],
  read_only: true,
  input_schema: { type: "object" },
};

const slugOf = (folder) => folder.replace(/[^A-Za-z0-9]+/g, "-").slice(0, 100);
const entry = (description) => `---\nname: n\ndescription: ${description}\n---\nBody.\n`;

/** `files` are below the scratch home. `PROJ` stands for cloclo's folder for the project. */
async function withCloclo(files, options = {}) {
  const place = await scratch(options);
  const inHome = (name) =>
    join(place.home, name.replace("PROJ", `.claude-native/projects/${slugOf(place.project)}`));
  for (const [name, content] of Object.entries(files)) place.write(inHome(name), content);
  const run = (...args) => place.belay(["import", "cloclo", ...args]);
  const items = async (...args) => (await run("--json", ...args)).json.items;
  return { ...place, inHome, run, items };
}

const statuses = (items) => Object.fromEntries(items.map(({ name, status }) => [name, status]));

test("everything comes over once, a dry run foretells it, and cloclo's files stay as they are", async () => {
  const place = await withCloclo({
    ".claude/settings.json": `\ufeff{\r\n  "model": "mine", // an alias\r\n}`,
    ".claude/rules.d/model-aliases.json": { mine: "vllm/big" },
    ".claude/rules.d/security-blocks.json": [{ name: "no-drop", pattern: "drop table" }],
    ".claude/.credentials.json": { token: TOKEN },
    ".claude/tools/greet/TOOL.json": TOOL,
    ".claude/tools/off/TOOL.json": { ...TOOL, name: "off" },
    ".claude/tools/sh/TOOL.json": { ...TOOL, name: "sh", type: "shell" },
    ".claude/tools/.cloclo-tools.json": { tools: { off: { disabled: true } } },
    ".claude/skills/café notes/SKILL.md": entry("Takes notes"),
    ".claude/skills/café notes/.env": `KEY=${TOKEN}`,
    ".claude-native/user-memory/user_me.md": entry("Likes tabs"),
    "PROJ/memory/project_db.md": entry("Uses Postgres"),
    "PROJ/sessions/s1.jsonl": HELLO,
  });
  const before = treeOf(place.home);
  const foretold = await place.items("--dry-run");
  expect(treeOf(place.home)).toEqual(before);
  const items = await place.items();
  expect(items).toEqual(foretold);
  expect(items.filter(({ status }) => status !== "imported")).toMatchObject([
    { name: "sh", status: "skipped", reason: expect.stringContaining('"shell" is refused') },
  ]);
  expect(JSON.parse(place.read(join(place.data, "settings.json")))).toEqual({
    aliases: { mine: "vllm/big" },
    model: "mine",
  });
  expect(JSON.parse(place.read(join(place.data, "rules.d/security-blocks.json")))).toHaveLength(1);
  expect(place.read(join(place.data, "skills/café notes/SKILL.md"))).toBe(entry("Takes notes"));
  expect(place.read(join(place.data, "user-memory/user_me.md"))).toBe(entry("Likes tabs"));
  expect(place.read(join(dataOf(place), "memory/MEMORY.md"))).toBe(
    "- [project_db.md](project_db.md) — Uses Postgres\n",
  );
  expect(JSON.stringify(place.stored())).not.toContain(TOKEN);

  const after = treeOf(place.home);
  expect(after).toMatchObject(before);
  expect((await place.run()).stdout).toContain("0 imported, 11 already present, 1 skipped, 0 failed.");
  expect(treeOf(place.home)).toEqual(after);
  expect((await place.belay(["run", "greet"])).stdout).toBe("hello\n");
  expect((await place.belay(["run", "off", "--json"])).json.error.code).toBe("DISABLED");
});

describe("settings", () => {
  const hook = (command) => ({ type: "command", command });

  test("merge into a linked file, whose values and comments stay, and Belay still starts", async () => {
    const theirs = {
      model: "opus",
      statusLine: {},
      permissions: { deny: ["Bash(rm:*)", "Bash(sudo:*)", "Bash(oops"], defaultMode: "nonsense" },
      hooks: {
        Stop: [{ hooks: [hook("true"), hook("echo done"), { type: "http" }] }],
        Setup: [{ hooks: [] }],
      },
      mcpServers: { a: { command: "theirs" }, b: { command: "b", disabled: true }, c: {} },
    };
    const place = await withCloclo({ ".claude/settings.json": theirs }, { script: [say("ok")] });
    const ours = `{\n  // mine\n  "model": "haiku",\n  "permissions": { "deny": ["Bash(rm:*)" /* never */] },\n  "hooks": { "Stop": [{ "hooks": [${JSON.stringify(hook("true"))}] }] },\n  "mcpServers": { "a": { "command": "ours", "disabled": true } }\n}\n`;
    place.write("../dotfiles/belay.json", ours);
    mkdirSync(place.data);
    symlinkSync(place.path("../dotfiles/belay.json"), join(place.data, "settings.json"));

    const items = await place.items();
    const named = (wanted) => items.filter(({ status }) => status === wanted).map(({ name }) => name);
    expect([named("imported"), named("present"), named("skipped").length]).toEqual([
      ["permissions.deny Bash(sudo:*)", "hooks.Stop #2", "mcpServers.b"],
      ["permissions.deny Bash(rm:*)", "hooks.Stop #1"],
      7,
    ]);
    expect(lstatSync(join(place.data, "settings.json")).isSymbolicLink()).toBe(true);
    expect(place.read("../dotfiles/belay.json")).toMatch(/\/\/ mine.*haiku.*sudo.*echo done.*"ours"/s);
    expect(place.read("../dotfiles/belay.json")).toContain("/* never */");
    expect(await place.belay(["-p", "go"])).toMatchObject({ stdout: "ok\n", stderr: "" });
  });

  test("that hold a secret stay behind, and it is hidden in sessions and the report", async () => {
    const place = await withCloclo({
      ".claude/settings.json": {
        env: { ANTHROPIC_API_KEY: TOKEN },
        permissions: { allow: [`Bash(API_TOKEN=${TOKEN} make)`, "Bash(gh auth status:*)"] },
        hooks: {
          Stop: [{ hooks: [hook(`notify -H "Authorization: Bearer ${TOKEN}"`)] }],
          Notification: [
            { hooks: [{ type: "webhook", url: `https://hooks.slack.com/services/T/${TOKEN}` }] },
          ],
        },
        mcpServers: {
          env: { command: "x", env: { GITHUB_TOKEN: TOKEN } },
          flag: { command: "x", args: ["--api-key", TOKEN] },
          dsn: { command: "x", args: [`postgres://me:${TOKEN}@localhost/db`] },
          query: { url: `http://localhost/mcp?key=${TOKEN}` },
          clean: { command: "x", env: { GITHUB_TOKEN: "$".concat("{GITHUB_TOKEN}"), KEY_FILE: "/k" } },
        },
      },
      ".claude/tools/api/TOOL.json": {
        ...{ name: "api", description: "d", type: "http", input_schema: { type: "object" } },
        ...{ url: "http://localhost/", method: "GET", timeout: 1000, headers: { "X-Api-Key": TOKEN } },
      },
      "PROJ/sessions/s.jsonl": jsonl([{ role: "user", content: `use ${TOKEN}` }]),
    });
    const items = await place.items();
    expect(
      items.filter(({ reason }) => !reason?.includes("secrets are not copied")).map(({ name }) => name),
    ).toEqual(["permissions.allow Bash(gh auth status:*)", "mcpServers.clean", "s"]);
    expect(JSON.stringify([items, place.stored()])).not.toContain(TOKEN);
  });

  test("that cannot be read fail the import, but not the rest of it", async () => {
    const place = await withCloclo({ ".claude/settings.json": "{\n oops", "PROJ/sessions/s.jsonl": HELLO });
    const run = await place.run();
    expect([run.exitCode, run.stdout]).toEqual([
      1,
      expect.stringMatching(/settings\.json:2: not valid JSON.*1 imported/s),
    ]);
  });
});

test("Belay's own tools, skills and memories are kept, and the indexes merge", async () => {
  const place = await withCloclo({
    ".claude/tools/greet/TOOL.json": TOOL,
    ".claude/skills/notes/SKILL.md": "theirs",
    ".claude-native/user-memory/user_a.md": entry("theirs"),
    ".claude-native/user-memory/user_b.md": entry("b"),
    ".claude-native/user-memory/MEMORY.md":
      "\ufeff# Memory\r\n- [user_a.md](user_a.md) — theirs\r\n- [user_b.md](user_b.md) — bé\r\n- [gone.md](gone.md) — x\r\nA note.\r\n",
    "belay/skills/notes/SKILL.md": "ours",
    "belay/user-memory/user_a.md": entry("ours"),
    "belay/user-memory/MEMORY.md": "- [user_a.md](user_a.md) — ours",
    "mine/TOOL.json": { ...TOOL, args_template: ["ours"] },
  });
  await place.belay(["tool", "install", place.inHome("mine")]);
  const before = place.stored();
  expect(statuses(await place.items())).toMatchObject({
    greet: "skipped",
    notes: "skipped",
    "user_a.md": "skipped",
  });
  expect(place.stored()).toEqual({
    ...before,
    [place.inHome("belay/user-memory/user_b.md")]: entry("b"),
    [place.inHome("belay/user-memory/MEMORY.md")]:
      "- [user_a.md](user_a.md) — ours\n- [user_b.md](user_b.md) — bé\nA note.\n",
  });
});

test("links lead neither to credentials nor into cloclo's folders", async () => {
  const place = await withCloclo({
    ".claude/.credentials.json": { token: TOKEN },
    ".claude/settings.json": {},
    ".claude/rules.d/model-aliases.json": { mine: "opus" },
    ".claude-native/user-memory/user_a.md": entry("a"),
    ".claude/skills/notes/SKILL.md": "x",
  });
  mkdirSync(place.data);
  symlinkSync(place.inHome(".claude/settings.json"), join(place.data, "settings.json"));
  for (const name of [".claude-native/user-memory/user_b.md", ".claude/skills/notes/data"])
    symlinkSync(place.inHome(".claude/.credentials.json"), place.inHome(name));
  const { items } = (await place.run("--json")).json.error.details;
  expect(statuses(items)).toMatchObject({
    "aliases.mine": "failed",
    "user_b.md": "skipped",
    notes: "skipped",
  });
  expect(place.read(place.inHome(".claude/settings.json"))).toBe("{}");
  expect(JSON.stringify(place.stored())).not.toContain(TOKEN);
});

test("a session finds its project by its slug, and one that cannot says how to place it", async () => {
  const place = await withCloclo({});
  for (const name of ["my café", "a-b", "a_b"]) place.write(`../${name}/.git/HEAD`, "");
  place.write("../my café/src/x", "");
  const slugs = ["my café/src", "a-b", "gone"].map((name) => slugOf(place.path(`../${name}`)));
  for (const [index, slug] of slugs.entries())
    place.write(place.inHome(`.claude-native/projects/${slug}/sessions/s${index}.jsonl`), HELLO);
  expect(await place.items()).toMatchObject([
    { name: slugs[1], status: "skipped", reason: expect.stringMatching(/a-b or .*a_b/) },
    { name: slugs[2], status: "skipped", reason: expect.stringContaining(`--project=${slugs[2]}`) },
    { name: "s0", status: "imported", project: place.path("../my café") },
  ]);
  expect(await place.items(`--project=${slugs[2]}`, "--cwd", "../a_b")).toMatchObject([
    { name: "s1", status: "imported", project: place.path("../a_b") },
    { name: "s2", status: "imported", project: place.path("../a_b") },
    { name: "s0", status: "present" },
  ]);
});

test.each(["sonnet", "gpt-4o", "codex"])("an untidy session resumes on %s", async (model) => {
  const use = (id) => ({ type: "tool_use", id, name: "Read", input: { file_path: "f" } });
  const answer = (id, content) => ({ type: "tool_result", tool_use_id: id, content });
  const image = (data) => ({ type: "image", source: { type: "base64", media_type: "image/jpeg", data } });
  const first = {
    role: "user",
    content: [image(PNG), image("broken"), text("look\u2028here")],
    messageId: "m1",
  };
  const lines = [
    { _meta: "title", value: "t", timestamp: "2026-03-04T05:06:07.000Z" },
    first,
    first,
    {
      role: "assistant",
      content: [{ type: "thinking", thinking: "hmm", signature: "stale" }, use("call:0"), use("b")],
    },
    {
      role: "user",
      content: [answer("b", [text("B"), image(PNG)]), answer("call:0", "A"), text("and then")],
    },
    { role: "assistant", content: [use("call:0")] },
    { role: "user", content: [answer("call:0", "")] },
    '{"role":"assistant","content":[{"type":"tool_u',
    { role: "user", content: [answer("lost", "stray")] },
    { role: "assistant", content: [{ type: "redacted_thinking", data: "stale" }] },
    { role: "assistant", content: [{ type: "server_tool_use", id: "s" }, use("open")] },
  ];
  const place = await withCloclo(
    { "PROJ/sessions/0a1b-2c.jsonl": `\ufeff${jsonl(lines).replaceAll("\n", "\r\n")}` },
    { script: [say("ok")], env: { OPENAI_API_KEY: "dummy-openai-key" }, settings: { model } },
  );
  utimesSync(place.inHome("PROJ/sessions/0a1b-2c.jsonl"), 1000, 1000);
  expect(await place.items()).toMatchObject([
    { reason: "Left out damaged line 8. Left out 1 tool result with no call." },
  ]);
  expect(lstatSync(place.journalPath()).mtimeMs).toBe(1_000_000);

  const run = await place.belay(["-p", "go on", "--resume", "--session-id", "0a1b", "--thinking", "2000"]);
  expect(run.stdout).toBe("ok\n");
  const [{ raw, toolResults }] = place.model.requests;
  expect(toolResults).toEqual([
    "A",
    expect.stringMatching(/^B/),
    "(no output)",
    expect.stringContaining("Interrupted"),
  ]);
  expect([raw.split(PNG).length - 1, raw.split("look\u2028here").length - 1]).toEqual([2, 1]);
  expect(raw).not.toMatch(/stale|stray|image\/jpeg/);
});

test("only a person can import", async () => {
  const script = [callTool("Bash", { command: "belay import cloclo" })];
  const place = await withCloclo({ ".claude/settings.json": { model: "opus" } }, { script });
  expect((await place.belay(["-p", "go", "--allowed-tools", "Bash"])).exitCode).toBe(3);
  const run = await place.belay(["import", "cloclo"], { env: { BELAY_AGENT: "autonomous" } });
  expect([run.exitCode, place.exists(join(place.data, "settings.json"))]).toEqual([3, false]);
});
