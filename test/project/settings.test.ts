import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { say } from "../../src/testing.ts";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";

describe("settings", () => {
  test("load with a BOM, CRLF, comments and a trailing comma, behind a symlink", async () => {
    const text =
      '\ufeff{\r\n  // mine\r\n  "model": "vllm/chosen",\r\n  "permissions": { "deny": ["Read(a.txt)",], },\r\n}\r\n';
    const place = await scratch({ files: { "a.txt": "A", "../dotfiles/belay.json": text } });
    mkdirSync(place.data);
    symlinkSync(place.path("../dotfiles/belay.json"), join(place.data, "settings.json"));
    expect(await runCalls(place, [["Read", { file_path: "a.txt" }]])).toEqual([
      expect.stringContaining("Read(a.txt) denies it"),
    ]);
    expect(place.model.requests[0].body.model).toBe("chosen");
  });

  test.each([
    ['{\n"permissions": {\n"deny": ["Bash" "Read"]}}', "settings.json:3: not valid JSON"],
    ['{"permissions": {"deny": ["Bash"],\n"deny": []}}', 'settings.json:2: "deny" appears twice'],
    ['{"permissions": {"deny": "Bash"}}', '"permissions.deny": expected array'],
    ['{"permissions": {"deny": ["Bash(rm"]}}', "'Bash(rm' is not a permission rule"],
    ['{"permissions": {"deny": ["Bash(git\u00a0push)"]}}', "holds a no-break space"],
    ['{"tier": "loose"}', '"tier"'],
    ["[]", "expected object"],
    [Buffer.from("{}", "utf16le"), "Save it as UTF-8"],
  ])("that are broken (%s) stop the run, and are left as they are", async (content, message) => {
    const place = await scratch({ files: { ".belay/settings.json": content } });
    const run = await place.belay(["-p", "go"]);
    expect([run.exitCode, run.stderr, place.model.requests]).toEqual([
      2,
      expect.stringContaining(message),
      [],
    ]);
    expect(run.stderr).toContain(place.path(".belay/settings.json"));
    expect(place.read(".belay/settings.json", null)).toEqual(Buffer.from(content));
  });

  test("a mistyped key is pointed out, and another product's own keys are named as left out", async () => {
    const files = {
      ".belay/settings.json": { permissions: { denny: ["Bash"] } },
      ".claude/settings.json": { statusLine: {} },
    };
    const run = await (await scratch({ files, script: [say("ok")] })).belay(["-p", "go"]);
    expect(run.stderr).toMatch(
      /^belay: .*"permissions\.denny" is not a setting.*Did you mean 'deny'\?\n.*Left out: "statusLine".*\n$/,
    );
  });

  test("later files win, rule lists add up, and flags win over all", async () => {
    const files = {
      ".claude/settings.json": { model: "vllm/claude", permissions: { deny: ["Glob"] } },
      ".belay/settings.local.json": { model: "vllm/local", permissions: { deny: ["Grep"] } },
    };
    const place = await scratch({
      files,
      script: [say("a"), say("b")],
      settings: { model: "vllm/user", permissions: { deny: ["Web*"] } },
    });
    await place.belay(["-p", "go", "--trust"]);
    await place.belay([
      "-p",
      "go",
      "--trust",
      "-m",
      "vllm/flag",
      "--allowed-tools",
      "Read,Grep",
      "--allowed-tools",
      "Bash(git log, x)",
    ]);
    const sent = place.model.requests.map(({ body }) => [
      body.model,
      ...body.tools.map((tool) => tool.function.name),
    ]);
    expect(sent[0].slice(0, 5)).toEqual(["local", "Bash", "Job", "Read", "Write"]);
    expect(sent[0].filter((name) => /^(G|Web)/.test(name))).toEqual([]);
    expect(sent[1]).toEqual(["flag", "Bash", "Job", "Read"]);
  });

  test("without BELAY_HOME, the XDG folders are used", async () => {
    const place = await scratch({
      files: { "../config/belay/settings.json": { model: "vllm/xdg" } },
      script: [say("ok")],
    });
    const run = await place.belay(["-p", "go", "--json"], {
      env: { BELAY_HOME: undefined, XDG_CONFIG_HOME: place.path("../config") },
    });
    expect([run.json.model, place.exists("../home/.local/share/belay/projects")]).toEqual(["xdg", true]);
  });
});

test.each([
  ['{"permissions": {"Deny": ["Bash"]}}', 0, /"permissions.Deny".*Did you mean 'deny'/],
  ['{"permisions": {}}', 0, /Did you mean 'permissions'/],
  ['{"permissions": {"deny": ["Task", "git", "mcp__x"]}}', 0, /^$/],
  ['{"permissions": {"deny": ["read(private/**)"]}}', 2, /settings.json: .*Write 'Read'/],
  ['{\n"permissions": {\n"deny": "Bash"}}', 2, /settings.json:3: "permissions.deny"/],
])("no deny rule is lost in silence from %j", async (text, exitCode, words) => {
  const place = await scratch({ files: { ".claude/settings.json": text }, script: [say("ok")] });
  const run = await place.belay(["-p", "go"]);
  expect([run.exitCode, run.stderr]).toEqual([exitCode, expect.stringMatching(words)]);
});
