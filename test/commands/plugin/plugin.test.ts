import { lstatSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { scratch } from "../../support/scratch.ts";
import { inProcess } from "../mcp/support.ts";

async function withSettings(text) {
  const place = await scratch();
  const file = join(place.home, ".claude/settings.json");
  if (text !== undefined) place.write(file, text);
  const plugin = (verb, options) => inProcess(place, ["plugin", verb, "claude-code", "--json"], options);
  const status = async () => (await plugin("status")).json.items[0].status;
  return { place, file, plugin, status, settings: () => parse(place.read(file).replace("\ufeff", "")) };
}

const THEIRS = `{
  // Mine.
  "permissions": {
    "ask": [
      "Bash(git push*)", // careful
      "Bash(* --approve*)" // mine too
    ],
    "deny": ["Read(.env)"]
  },
  "hooks": {
    "PreToolUse": [
      { "matcher": "Edit", "hooks": [{ "type": "command", "command": "lint é" }] } /* keep */
    ],
    "SessionStart": []
  } // last
}
`;

test.each([
  ["comments and other hooks", THEIRS],
  ["a BOM, CRLF and tabs", `\ufeff${THEIRS.replaceAll("  ", "\t").replaceAll("\n", "\r\n")}`],
  ["trailing commas", '{\n  "permissions": {\n    "ask": [\n      "Edit", // why\n    ],\n  },\n}'],
  ["one line", '{"model":"opus","permissions":{"ask":["Edit"]},"hooks":{}}'],
  ["nothing", "{}\n"],
])("settings with %s are added to once, and given back byte for byte", async (_kind, text) => {
  const { place, file, plugin, status, settings } = await withSettings(text);
  const before = settings();
  expect(await status()).toBe("not installed");
  expect((await plugin("install")).json.changed).toBe(true);
  const installed = place.read(file);
  expect([(await plugin("install")).json.changed, place.read(file), await status()]).toEqual([
    false,
    installed,
    "installed",
  ]);
  expect(settings().permissions.ask).toEqual([
    ...new Set([...(before.permissions?.ask ?? []), ...settings().permissions.ask]),
  ]);
  expect(settings().permissions.ask).toContain("Bash(* --confirm-production*)");
  expect(settings().hooks.PreToolUse.slice(0, -1)).toEqual(before.hooks?.PreToolUse ?? []);
  expect(installed.match(/\/[/*] [^\r\n]*/g)).toEqual(text.match(/\/[/*] [^\r\n]*/g));
  expect(/(?<!\r)\n/.test(installed)).toBe(!text.includes("\r\n"));
  await plugin("uninstall");
  expect([place.read(file), await status(), (await plugin("uninstall")).json.changed]).toEqual([
    text,
    "not installed",
    false,
  ]);
});

test("the installed hooks run from a shell with no PATH, and a linked file stays a link", async () => {
  const { place, file, settings } = await withSettings();
  mkdirSync(join(place.home, ".claude"));
  place.write("dot files/claude.json", "// Nothing yet.");
  symlinkSync(place.path("dot files/claude.json"), file);
  expect((await place.belay(["plugin", "install", "claude-code"])).exitCode).toBe(0);
  expect([lstatSync(file).isSymbolicLink(), place.read(file).split("\n")[0]]).toEqual([
    true,
    "// Nothing yet.",
  ]);

  place.write(".belay/skills/knot/SKILL.md", "---\ndescription: Tie one\n---\n");
  const stdin = JSON.stringify({ hook_event_name: "SessionStart", source: "startup", cwd: place.project });
  const [start, refresh] = settings().hooks.SessionStart[0].hooks;
  const started = await place.shell(`PATH= ${start.command}`, { stdin });
  expect(started.json.hookSpecificOutput.additionalContext).toContain("## Belay");
  expect(await place.shell(refresh.command, { stdin })).toMatchObject({ exitCode: 0, stdout: "" });
  expect(readdirSync(join(place.data, "cache/skills"))).not.toEqual([]);
});

test("install mends another Belay's hooks, and uninstall keeps what was added since", async () => {
  const { place, file, plugin, status, settings } = await withSettings();
  await plugin("install");
  const changed = settings();
  const mine = { type: "command", command: "audit" };
  changed.hooks.PreToolUse[0].hooks[0].command = "/old/node /old/main.cjs plugin hook claude-code --stdin";
  changed.hooks.PreToolUse[0].hooks.push(mine);
  changed.permissions.ask.push("Edit");
  place.write(file, changed);
  expect(await status()).toBe("outdated");
  await plugin("install");
  expect([await status(), place.read(file).includes("/old/")]).toEqual(["installed", false]);
  await plugin("uninstall");
  expect(settings()).toEqual({
    hooks: { PreToolUse: [{ matcher: "Bash|Monitor", hooks: [mine] }] },
    permissions: { ask: ["Edit"] },
  });
});

test.each([
  ['{\n"model": opus\n}', "settings.json:2: not valid JSON"],
  ['{\n"hooks": {\n"PreToolUse": {}}}', 'settings.json:3: "hooks.PreToolUse" must be a list'],
  ['{"permissions": null}', '"permissions" must be an object'],
  ["[]", "the settings must be an object"],
])("%j is reported, and left as it is", async (text, message) => {
  const { place, file, plugin } = await withSettings(text);
  const { exitCode, json } = await plugin("install");
  expect([exitCode, json.error.message, place.read(file)]).toEqual([
    2,
    expect.stringContaining(message),
    text,
  ]);
});

test("it follows CLAUDE_CONFIG_DIR, knows one agent, and is not the agent's to change", async () => {
  const { place, file, plugin } = await withSettings();
  await plugin("install", { env: { CLAUDE_CONFIG_DIR: place.path("config") } });
  expect([place.exists("config/settings.json"), place.exists(file)]).toEqual([true, false]);
  expect((await inProcess(place, ["plugin", "install", "codex"])).stderr).toContain("belay plugin primer");
  expect((await plugin("uninstall", { env: { BELAY_AGENT: "balanced" } })).exitCode).toBe(3);
});
