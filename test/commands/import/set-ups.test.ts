// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the variables of settings files
import { join } from "node:path";
import { expect, test } from "vitest";
import { permissionsIn } from "../../../src/commands/import/codex-rules.ts";
import { secretsIn } from "../../../src/commands/import/secrets.ts";
import { withoutCredentials } from "../../../src/commands/import/servers.ts";
import { callTool, say } from "../../../src/testing.ts";
import { openTerminal } from "../../faces/tui/terminal.ts";
import { scratch } from "../../support/scratch.ts";

const SECRET = "s3cr3t-of-the-test";
const bash = (command) => callTool("Bash", { command });
const hook = (command, matcher = "Bash") => [{ matcher, hooks: [{ type: "command", command }] }];
const marksIn = (place) => [...new Set(place.model.requests.at(-1).raw.match(/(?<=mark-)\w+/g))].sort();
const namesWith = (wanted, items) => items.filter(({ status }) => status === wanted).map(({ name }) => name);

async function withHome(files, script = []) {
  const place = await scratch({ script });
  for (const [name, content] of Object.entries(files)) place.write(join(place.home, name), content);
  const items = async (...words) => {
    const { json } = await place.belay(["import", ...words, "--json"]);
    return (json.error?.details ?? json).items;
  };
  return { ...place, items, settings: () => JSON.parse(place.read(join(place.data, "settings.json"))) };
}

test("Claude Code's set-up comes over once, without its credentials, and works", async () => {
  const place = await withHome(
    {
      ".claude/CLAUDE.md": "mark-own See @more.md.",
      ".claude/more.md": "mark-imported",
      ".claude/rules/style.md": "mark-rule",
      ".claude/commands/git/sync.md": "mark-command mark-$0",
      ".claude/commands/leaky.md": `Use ${SECRET}.`,
      ".claude/agents/owl.md": "---\ndescription: mark-agent\n---\nLook.",
      ".claude/skills/plain/SKILL.md": "# mark-skill\nTake mark-$0.",
      ".claude/skills/plain/.env": `KEY=${SECRET}`,
      ".claude/.credentials.json": { token: SECRET },
      ".claude/plugins/cache/demo/commands/hi.md": "mark-plugin",
      ".claude/settings.json": {
        env: { STAGE: "mark-env", API_TOKEN: SECRET },
        permissions: { deny: ["Bash(rm *)"], allow: ["Bash(ls)"], disableAutoMode: "disable" },
        hooks: { PreToolUse: hook("grep -q forbidden && { echo mark-hook >&2; exit 2; } || true") },
        statusLine: { type: "command" },
        enabledPlugins: { "demo@shop": true, "off@shop": false },
      },
    },
    [
      callTool("Skill", { skill: "plain", args: "second" }),
      bash("echo $STAGE"),
      bash("echo forbidden"),
      bash("rm a"),
      say("ok"),
    ],
  );
  const installPath = join(place.home, ".claude/plugins/cache/demo");
  place.write(join(place.home, ".claude/plugins/installed_plugins.json"), {
    plugins: { "demo@shop": [{ scope: "user", installPath }] },
  });
  // As `claude mcp add` writes it.
  place.write(join(place.home, ".claude.json"), {
    primaryApiKey: SECRET,
    mcpServers: { files: { type: "stdio", command: "true", args: [], env: { API_KEY: SECRET } } },
    projects: { [place.project]: { mcpServers: { near: { type: "stdio", command: "true" } } } },
  });

  const preview = await place.items("claude", "--dry-run");
  expect(place.stored()).toEqual({});
  const items = await place.items("claude");
  expect(items).toEqual(preview);
  expect(namesWith("skipped", items)).toEqual(["env.API_TOKEN", "statusLine.type", "leaky"]);
  const stored = place.stored();
  expect(JSON.stringify([stored, items])).not.toContain(SECRET);
  expect(place.settings().mcpServers.files.env).toEqual({ API_KEY: "${FILES_API_KEY}" });
  expect(place.read(".belay/settings.local.json")).toContain('"near"');
  expect(namesWith("present", await place.items("claude"))).toEqual(namesWith("imported", items));
  expect(place.stored()).toEqual(stored);

  const { stderr, exitCode } = await place.belay(["-p", "/git:sync first", "-y"], {
    env: { FILES_API_KEY: SECRET },
  });
  expect(exitCode, stderr).toBe(0);
  expect(marksIn(place).join(" ")).toBe("agent command env first hook imported own plugin rule second skill");
  expect(place.results().at(-1)).toContain("Bash(rm *) denies");
});

test("Codex's set-up comes over, and a restriction that cannot fails the import", async () => {
  const config = `model = "gpt-5.5"
model_provider = "mine"
approval_policy = "untrusted"
[tools]
web_search = false
[shell_environment_policy]
exclude = ["AWS_*"]
[mcp_servers.web]
url = "http://127.0.0.1:9/mcp"
bearer_token_env_var = "WEB_KEY"
disabled_tools = ["drop"]
[mcp_servers.few]
command = "true"
args = ["\${TEXT}"]
enabled_tools = ["read"]
[[skills.config]]
name = "off"
enabled = false`;
  const skill = (name) => `---\nname: ${name}\ndescription: mark-${name}\n---\nGo.`;
  const place = await withHome(
    {
      ".codex/config.toml": config,
      ".codex/auth.json": { OPENAI_API_KEY: SECRET },
      ".codex/AGENTS.md": "mark-overridden",
      ".codex/AGENTS.override.md": "mark-own",
      ".codex/prompts/fix.md": "Fix mark-$1$3 for $$5. $TITLE in $HOME !`touch ran`",
      ".codex/agents/owl.toml": 'name = "owl"\ndescription = "mark-agent"\ndeveloper_instructions = "Look."',
      ".codex/rules/default.rules": 'prefix_rule(pattern=["git", "push"], decision="forbidden")',
      ".codex/hooks.json": { hooks: { PreToolUse: hook("echo mark-hook >&2; exit 2", "^apply_patch$") } },
      ".codex/skills/off/SKILL.md": skill("off"),
      ".agents/skills/on/SKILL.md": skill("on"),
      ".agents/skills/asked/SKILL.md": skill("asked"),
      ".agents/skills/asked/agents/openai.yaml": "policy:\n  allow_implicit_invocation: false\n",
    },
    [bash("git push"), callTool("Write", { file_path: "a", content: "a" }), say("ok")],
  );
  const items = await place.items("codex");
  expect(namesWith("failed", items)).toEqual(["shell_environment_policy.exclude"]);
  expect(place.settings()).toEqual({
    permissions: { defaultMode: "default", deny: ["WebSearch", "mcp__web__drop", "Bash(git push *)"] },
    mcpServers: {
      web: { url: "http://127.0.0.1:9/mcp", headers: { Authorization: "Bearer ${WEB_KEY}" } },
      few: { command: "true", args: ["$${TEXT}"], disabled: true },
    },
    hooks: expect.anything(),
  });
  const { stderr, exitCode } = await place.belay(["-p", '/fix first TITLE="a b"', "-y"], {
    env: { WEB_KEY: SECRET },
  });
  expect(exitCode, stderr).toBe(0);
  expect(marksIn(place)).toEqual(["agent", "first", "hook", "on", "own"]);
  expect([place.results()[0], place.model.requests[0].raw]).toEqual([
    expect.stringContaining("denies"),
    expect.stringContaining("first for $5. a b in $HOME ! `touch ran`"),
  ]);
});

test.each([
  [
    { env: { GIT_TOKEN: "abc", MODE: "fast", KEY: "${MINE}" } },
    { env: { GIT_TOKEN: "${GIT_TOKEN}", MODE: "fast", KEY: "${MINE}" } },
  ],
  [{ env: { KEY: "${MINE:-abc123}" } }, { env: { KEY: "${GIT_KEY}" } }],
  [
    { headers: { Authorization: "Bearer abc" } },
    { headers: { Authorization: "Bearer ${GIT_AUTHORIZATION}" } },
  ],
  [
    { args: ["--token", "abc", "--key=abc", "-y"] },
    { args: ["--token", "${GIT_ARG_2}", "--key=${GIT_ARG_3}", "-y"] },
  ],
  [{ args: ["postgres://me:abc@localhost/db"] }, { args: ["${GIT_ARG_1}"] }],
  [{ url: "http://localhost/s/a1b2c3d4e5f6a7b8c9d0e1/mcp" }, { url: "${GIT_URL}" }],
])("a variable takes a credential's place in %j", (given, expected) => {
  expect(withoutCredentials("git", given).entry).toEqual(expected);
});

test.each([
  ["Bash(mysql -uroot -pabc123:*)", ["abc123"]],
  ["sshpass -p abc123 ssh -p 22 host", ["abc123"]],
  ["redis-cli -h db -a abc123 ping", ["abc123"]],
  [{ MYSQL_PWD: "abc123" }, ["abc123"]],
  ['{"apiKey":"abc123"}', ["abc123"]],
  ["curl https://api.telegram.org/bot12:abc/sendMessage", ["12:abc"]],
  ["mkdir -p a && docker run -u 1000:1000 -p 80:80 mysql", []],
])("the secrets in %j are %j", (setting, expected) => {
  expect(secretsIn(setting)).toEqual(expected);
});

test("what Claude Code's lists forbid is added to what Belay's do", async () => {
  const denying = (path) => ({ sandbox: { filesystem: { denyRead: [path] } } });
  const place = await withHome({
    ".claude/settings.json": denying("~/theirs"),
    ".claude/agents/owl.md": "---\nmcpServers:\n  - db:\n      env:\n        API_KEY: abc123\n---\nLook.",
    "belay/settings.json": denying("~/ours"),
  });
  expect(namesWith("skipped", await place.items("claude"))).toEqual(["owl"]);
  expect(place.settings().sandbox.filesystem.denyRead).toEqual(["~/ours", "~/theirs"]);
});

test("Codex's rules are read with their choices and comments, and never in part", () => {
  const rules = `# Mine
prefix_rule(
  pattern = ["gh", ["pr", 'issue']],  # either
  decision = "prompt", match = [["gh", "pr"]],
)
prefix_rule(["ls"], "allow", justification="""It only lists.""")
prefix_rule(pattern=["rm", "*"], decision="allow")`;
  expect(permissionsIn(rules, "a.rules")).toEqual({
    permissions: { allow: ["Bash(ls *)"], ask: ["Bash(gh pr *)", "Bash(gh issue *)"], deny: [] },
    unused: ["allow rm '*'"],
  });
  expect(() => permissionsIn(`${rules}\nfor name in NAMES:`, "a.rules")).toThrow("a.rules:8");
});

test("the first start offers the import, and shows it before anything changes", async () => {
  const place = await withHome({ ".claude/CLAUDE.md": "mark-own" }, [say("answered")]);
  const terminal = openTerminal(place, [], { cols: 120 });
  await terminal.sees("Bring over your Claude Code set-up?");
  await terminal.reply("y");
  await terminal.sees(/imported +rules.*needs you/s);
  expect(place.exists(join(place.data, "rules"))).toBe(false);
  await terminal.reply("y");
  await terminal.idle();
  await terminal.send("hello");
  await terminal.sees("answered");
  expect(marksIn(place)).toEqual(["own"]);
});
