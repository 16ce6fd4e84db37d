// One project that was set up for Claude Code, under the real Claude Code and under Belay.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { BELAY, scratch } from "../support/scratch.ts";

const HERE = import.meta.dirname;
const CLAUDE = join(
  HERE,
  `node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`,
);

const hook = (name, fields) => ({
  type: "command",
  command: `sh "$CLAUDE_PROJECT_DIR/.claude/hooks/${name}"`,
  ...fields,
});
const reply = (hookEventName, fields) =>
  `echo '${JSON.stringify({ hookSpecificOutput: { hookEventName, ...fields } })}'`;

const SETTINGS = {
  model: "opusplan",
  env: { SHOP_STAGE: "MARK-env" },
  statusLine: { type: "command", command: "date" },
  permissions: {
    defaultMode: "dontAsk",
    allow: [
      "Bash(touch:*)",
      "Bash(printenv SHOP_STAGE)",
      "Bash(mkdir build)",
      "Edit(api/**)",
      "Skill",
      "mcp__stock",
    ],
    deny: [
      "Read(prices.yml)",
      "Read(vault/**)",
      "Edit(*.lock)",
      "Bash(touch deployed:*)",
      "Task(Plan)",
      "mcp__stock__wipe",
    ],
  },
  hooks: {
    SessionStart: [
      { matcher: "startup", hooks: [{ type: "command", command: "echo MARK-start" }] },
      { matcher: "resume", hooks: [{ type: "command", command: "echo MARK-never-resumed" }] },
    ],
    UserPromptSubmit: [{ hooks: [hook("sprint.sh")] }],
    PreToolUse: [
      { matcher: "Bash", hooks: [hook("freeze.sh", { if: "Bash(touch frozen*)" })] },
      { matcher: "Edit|Write", hooks: [hook("generated.sh")] },
    ],
    PostToolUse: [{ matcher: "Write", hooks: [hook("lint.sh")] }],
    SubagentStart: [{ matcher: "schema-owl", hooks: [hook("brief.sh")] }],
    Stop: [{ hooks: [hook("tests.sh")] }],
  },
};

const STOCK_SERVER = `require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: {
      protocolVersion: "2025-06-18",
      capabilities: { tools: {} },
      serverInfo: { name: "stock", version: "1" },
      instructions: "MARK-server-instructions",
    },
    "tools/list": { tools: ["count", "wipe"].map((name) => ({ name, inputSchema: { type: "object" } })) },
    "tools/call": { content: [{ type: "text", text: "MARK-server-" + params?.name }] },
  };
  const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: "no" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});`;

const FILES = {
  "CLAUDE.md":
    "# Shop\nMARK-root. Follow @docs/style.md in all code.\n<!-- MARK-never-comment -->\n@docs/release.md\n",
  "CLAUDE.local.md": "MARK-local",
  "docs/style.md": "MARK-inline-import",
  "docs/today.txt": "MARK-inline-command",
  "docs/release.md": "MARK-import",
  "api/CLAUDE.md": "MARK-nested",
  "api/orders.sql": "select 1",
  "api/prices.yml": "MARK-never-prices",
  "api/vault/notes.txt": "MARK-never-vault",
  "web/CLAUDE.md": "MARK-never-web",
  "stock.cjs": STOCK_SERVER,
  ".mcp.json": {
    mcpServers: {
      stock: { command: "node", args: ["stock.cjs"] },
      legacy: { command: "touch", args: ["legacy-started"] },
    },
  },
  ".claude/settings.json": SETTINGS,
  ".claude/settings.local.json": { enabledMcpjsonServers: ["stock"], disabledMcpjsonServers: ["legacy"] },
  ".claude/rules/tone.md": "MARK-rule",
  ".claude/rules/sql.md": '---\npaths: ["**/*.sql"]\n---\nMARK-path-rule',
  ".claude/rules/css.md": '---\npaths: ["**/*.css"]\n---\nMARK-never-css',
  ".claude/commands/ops/triage.md":
    "---\ndescription: Triage a report\n---\nTriage MARK-command-$ARGUMENTS, first MARK-first-$0. Today: !`cat docs/today.txt`",
  ".claude/skills/kiln-style/SKILL.md":
    "---\nname: kiln-style\ndescription: MARK-skill-purpose\n---\nMARK-skill",
  ".claude/agents/schema-owl.md":
    "---\nname: schema-owl\ndescription: MARK-agent-purpose\ntools: Read\n---\nMARK-agent",
  ".claude/hooks/sprint.sh": reply("UserPromptSubmit", { additionalContext: "MARK-prompt" }),
  ".claude/hooks/brief.sh": reply("SubagentStart", { additionalContext: "MARK-brief" }),
  ".claude/hooks/freeze.sh": reply("PreToolUse", {
    permissionDecision: "deny",
    permissionDecisionReason: "MARK-freeze",
  }),
  ".claude/hooks/generated.sh": `grep -q '"file_path":"/[^"]*[.]gen[.]ts"' || exit 0; echo MARK-generated >&2; exit 2`,
  ".claude/hooks/lint.sh": "echo MARK-lint >&2; exit 2",
  ".claude/hooks/tests.sh": `grep -q '"stop_hook_active":true' && exit 0; echo MARK-stop >&2; exit 2`,
};

const MARKERS =
  `agent agent-purpose brief command-12 env first-12 freeze generated import inline-command inline-import lint
  local nested path-rule prompt root rule server-count server-instructions skill skill-purpose start stop`.split(
    /\s+/,
  );

/** What the model tries. */
function callsIn({ path }) {
  const bash = (command) => ["Bash", { command }];
  const read = (name) => ["Read", { file_path: path(name) }];
  const write = (file_path) => ["Write", { file_path, content: "x" }];
  const agent = (subagent_type) => [
    "Agent",
    { description: "Check", prompt: "Check.", subagent_type, run_in_background: false },
  ];
  const allowed = [
    read("api/orders.sql"),
    bash("printenv SHOP_STAGE"),
    bash("touch made"),
    bash("mkdir build"),
    write("api/new.ts"),
    ["Skill", { skill: "kiln-style" }],
    ["mcp__stock__count", {}],
  ];
  const refused = [
    read("api/prices.yml"),
    read("api/vault/notes.txt"),
    bash("cat api/prices.yml"),
    bash("touch deployed"),
    bash("touch other && touch frozen"),
    bash("mkdir build extra"),
    write("api/deps.lock"),
    write("api/client.gen.ts"),
    write("top.ts"),
    ["mcp__stock__wipe", {}],
    agent("Plan"),
  ];
  return { allowed, refused, delegation: agent("schema-owl") };
}

/** Runs the project under an agent, with no network, and gives what came of it. */
async function outcomeUnder(argv) {
  const place = await scratch({ files: FILES });
  await place.shell("git init -q");
  // What Claude Code stores once a person has trusted the folder.
  place.write(join(place.home, ".claude.json"), {
    projects: { [place.project]: { hasTrustDialogAccepted: true } },
  });
  const { allowed, refused, delegation } = callsIn(place);
  const calls = [...allowed, ...refused, delegation];
  const script = [
    ...calls.map(([name, input]) => callTool(name, input)),
    say("Sound."),
    say("Done."),
    say("Fixed."),
  ];
  const { PATH, HOME, TMPDIR, BELAY_HOME, BELAY_KEYCHAIN } = place.env;
  const env = {
    PATH,
    HOME,
    TMPDIR,
    BELAY_HOME,
    BELAY_KEYCHAIN,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  };
  const offline = `"${process.env.BELAY_TEST_TOOLS}/bwrap" --dev-bind / / --unshare-net --die-with-parent`;
  const stdin = JSON.stringify({ argv: [...argv, "-p", "/ops:triage 12"], env, script });
  const run = await place.shell(`exec ${offline} node "${HERE}/offline-agent.mjs"`, { stdin });
  expect(run.stderr).toBe("");
  const { exitCode, output, requests } = run.json;
  expect([exitCode, requests.length], output).toEqual([0, script.length]);

  const results = requests
    .at(-1)
    .messages.flatMap(({ content }) => content)
    .filter(({ type }) => type === "tool_result");
  const markers = JSON.stringify(requests).match(/(?<=MARK-)[a-z\d-]+/g);
  return {
    markers: [...new Set(markers)].sort(),
    refused: results.map(({ is_error }) => is_error === true),
    made: [...readdirSync(place.project), ...readdirSync(place.path("api"))].sort(),
    family: requests[0].model.split("-")[1],
  };
}

test("Claude Code and Belay send the same markers, and block the same calls", async () => {
  const [claude, belay] = await Promise.all([
    outcomeUnder([CLAUDE]),
    outcomeUnder([process.execPath, BELAY, "--trust"]),
  ]);
  const { allowed, refused } = callsIn({ path: String });
  expect(claude).toMatchObject({
    markers: MARKERS,
    refused: [...allowed.map(() => false), ...refused.map(() => true), false],
    family: "sonnet",
  });
  expect(belay).toEqual(claude);
});
