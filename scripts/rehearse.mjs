// V8 reads all of a pack's compiled code whenever it loads the pack, and most of that code never runs. So the build runs
// Belay on a scripted model, and keeps the compiled code of only the functions that ran. The rest compiles on demand.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

const TIMEOUT_MS = 60_000;

const PROMPT = ["-m", "sonnet", "-p", "Hello"];

const HOOKS = [{ type: "command", command: "true" }];
const ON_EDIT = [{ matcher: "Edit", hooks: HOOKS }];

/** An MCP server with one tool. */
const SERVER = `
const tools = [{ name: "ping", description: "Answer.", inputSchema: { type: "object", properties: {} } }];
const serverInfo = { name: "ping", version: "1" };
const results = {
  initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo },
  "tools/list": { tools },
};
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method } = JSON.parse(line);
  const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: "No." } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});`;

/** A project with the set-up that people commonly have. */
const FILES = {
  "AGENTS.md": "Run the tests.\n",
  ".gitignore": "dist/\n",
  ".claude/settings.json": JSON.stringify({
    permissions: { allow: ["Bash(npm test:*)"], deny: ["Read(./.env)"] },
    hooks: { SessionStart: [{ hooks: HOOKS }], PreToolUse: ON_EDIT, PostToolUse: ON_EDIT },
  }),
  ".claude/skills/release/SKILL.md": "---\nname: release\ndescription: Make a release.\n---\nTag it.\n",
  ".mcp.json": JSON.stringify({ mcpServers: { ping: { command: process.execPath, args: ["server.cjs"] } } }),
  "server.cjs": SERVER,
  "notes.txt": "one\n",
};

const CALLS = [
  ["Read", { file_path: "notes.txt" }],
  ["Glob", { pattern: "*.txt" }],
  ["Grep", { pattern: "one" }],
  ["Edit", { file_path: "notes.txt", old_string: "one", new_string: "two" }],
  ["Bash", { command: "cat notes.txt | wc -l && echo 'done' > log.txt" }],
];

function makeProject(folder, files) {
  mkdirSync(join(folder, ".git"), { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

async function run(extent, words, options) {
  const args = [resolve("scripts/rehearsal-run.cjs"), extent, ...words];
  const child = spawn(process.execPath, args, {
    ...options,
    timeout: TIMEOUT_MS,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const [errors, [code]] = await Promise.all([child.stderr.toArray(), once(child, "close")]);
  if (code !== 0) throw new Error(`The rehearsal failed: ${Buffer.concat(errors)}`);
}

/** Needs the executable and the library to be built. */
export async function rehearse() {
  const { callTool, say, startScriptedModel } = await import("../dist/lib/testing.js");
  const model = await startScriptedModel([...CALLS.map((call) => callTool(...call)), say("Done.")]);
  const home = mkdtempSync(join(tmpdir(), "belay-build-"));
  const env = { PATH: "/usr/bin:/bin", HOME: home, BELAY_KEYCHAIN: "off", ...model.env };
  try {
    const usual = { cwd: makeProject(join(home, "usual"), FILES), env };
    await run("whole", ["trust"], usual);
    await run("whole", PROMPT, usual);
    // The packs that load before the first request keep only what that needs. This second run in the project also takes
    // the path that all later ones do, since the first has recorded the project and its server's tools.
    await run("opening", PROMPT, usual);
  } finally {
    await model.close();
    rmSync(home, { recursive: true, force: true, maxRetries: 3 });
  }
}
