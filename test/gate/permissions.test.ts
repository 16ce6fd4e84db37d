import { lstatSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { inProcess } from "../commands/mcp/support.ts";
import { scratch } from "../support/scratch.ts";

const BLOCKS = ".claude/rules.d/security-blocks.json";
const ALLOWS = ".claude/rules.d/security-allows.json";

const check = (place, args, options) => place.belay(["permissions", "check", "--json", ...args], options);

async function decisions(place, lines, ...flags) {
  const { json } = await check(place, ["--file", "-", ...flags], { stdin: lines.join("\n") });
  return json.items.map(({ decision }) => decision).join(" ");
}

describe("permissions check", () => {
  test("explains a line, and neither runs it nor calls a model", async () => {
    const place = await scratch();
    const run = await check(place, ["ls && sort -o a b", "--trust"]);
    const reason = "auto mode needs approval for this command, so the classifier would be asked";
    expect(run.json).toEqual({
      count: 1,
      items: [{ command: "ls && sort -o a b", effect: "write", decision: "ask", reason }],
    });
    expect([run.exitCode, place.exists("a"), place.model.requests]).toEqual([0, false, []]);
  });

  test("takes a file as Windows saves it, one item for each line", async () => {
    const place = await scratch({ files: { "lines.txt": "\ufeffls\r\n\r\n  \r\nrm a\r\n__proto__\r\nls" } });
    const { json } = await check(place, ["--file", "lines.txt"]);
    expect(json.items.map(({ command, effect }) => [command, effect])).toEqual([
      ["ls", "read"],
      ["rm a", "destructive"],
      ["__proto__", "unknown"],
      ["ls", "read"],
    ]);
  });

  test("takes the flags of a run", async () => {
    const place = await scratch();
    const lines = ["ls", "touch a", "git push -f"];
    const answers = await Promise.all([
      decisions(place, lines, "--permission-mode", "plan"),
      decisions(
        place,
        lines,
        "--allowed-tools",
        "Bash(touch),Bash(git push)",
        "--disallowed-tools",
        "Bash(ls)",
      ),
      decisions(place, lines, "--allowed-tools", "Read"),
      decisions(place, lines, "-y"),
    ]);
    expect(answers).toEqual(["allow deny deny", "deny allow ask", "deny deny deny", "allow allow allow"]);
  });

  test.each([
    [[], "Give either one line"],
    [["ls", "--file", "wide.txt"], "Give either one line"],
    [["--file", "missing.txt"], "there is no file"],
    [["--file", "wide.txt"], "Save it as UTF-8"],
    [["ls", "-y", "--permission-mode", "plan"], "cannot go with"],
    [["ls", "--allowed-tools", "Read(my\u202fnotes/**)"], "holds a no-break space"],
    [["ls", "--allowed-tools", "Bash(ls"], "is not a permission rule"],
  ])("%j is refused", async (args, message) => {
    const run = await check(await scratch({ files: { "wide.txt": Buffer.from("ls", "utf16le") } }), args);
    expect([run.exitCode, run.json.error.message]).toEqual([2, expect.stringContaining(message)]);
  });
});

describe("custom block rules", () => {
  test("a project's blocks always apply, to commands and not to text", async () => {
    const blocks = [
      { name: "reset", desc: "wiping the database", tool: "bash", pattern: "DB:RESET" },
      { name: "dump", pattern: String.raw`pg_dump.*\|\s*gzip` },
      { name: "other", tool: "Write", pattern: "touch" },
    ];
    const place = await scratch({ files: { [BLOCKS]: `\ufeff// ours\r\n${JSON.stringify(blocks)}` } });
    const lines = [
      "sudo rake db:reset",
      "pg_dump a | gzip",
      "echo db:reset",
      "git commit -m db:reset",
      "touch a",
    ];
    expect(await decisions(place, lines, "--allowed-tools", "Bash")).toBe("ask ask allow allow allow");
  });

  test("a project's exceptions wait for trust, lift only what they name, and need it again once changed", async () => {
    const exception = { name: "wiki", pattern: "^git push.* wiki main$", lifts: ["default-branch"] };
    const place = await scratch({
      files: { [ALLOWS]: [exception] },
      settings: { permissions: { allow: ["Bash"] } },
    });
    const lines = ["git push wiki main", "git push -f wiki main", "git push origin main; git push wiki main"];
    expect((await check(place, ["git push wiki main"])).stderr).toContain(ALLOWS);
    expect(await decisions(place, lines)).toBe("ask ask ask");
    expect(await decisions(place, lines, "--trust")).toBe("allow ask ask");
    await place.belay(["trust"]);
    expect(await decisions(place, lines)).toBe("allow ask ask");
    place.write(ALLOWS, [{ name: "all", pattern: "." }]);
    expect(await decisions(place, lines)).toBe("ask ask ask");
  });

  test("the user's own are in Belay's folder, and another product's home is not read", async () => {
    const place = await scratch({ settings: { permissions: { allow: ["Bash"] } } });
    place.write(`${place.data}/rules.d/security-allows.json`, [{ name: "mine", pattern: "^pkill vite$" }]);
    place.write(`${place.home}/${BLOCKS}`, [{ name: "theirs", pattern: "ls" }]);
    expect(await decisions(place, ["pkill vite", "pkill node", "ls"])).toBe("allow ask allow");
    expect(await decisions(place, ["ls"], "--cwd", place.home)).toBe("allow");
  });

  test("one about another tool stops the agent's call", async () => {
    const place = await scratch({
      files: { [BLOCKS]: [{ name: "migrations", tool: "Write", pattern: "^db/migrate/" }] },
      script: [callTool("Write", { file_path: "db/migrate/1.sql", content: "x" }), say("ok")],
    });
    const run = await place.belay(["-p", "go"]);
    expect([run.exitCode, run.stderr]).toEqual([3, expect.stringContaining("the block rule migrations")]);
  });

  test.each([
    ['{"name": "a"}', "expected array"],
    ['[{"name": "a"}]', '"0.pattern": expected string, but it is missing'],
    ['[{"name": "a", "pattern": "("}]', 'the pattern of "a": Invalid regular expression'],
    [String.raw`[{"name": "a", "pattern": "\brm\b"}]`, "write each backslash twice"],
    ['[{"name": "a", "pattern": "(a+)+b"}]', "takes too long"],
  ])("%s names its file and its fault", async (content, message) => {
    const run = await check(await scratch({ files: { [BLOCKS]: content } }), [`ls ${"a".repeat(60)}`]);
    expect([run.exitCode, run.json.error.code]).toEqual([2, "INVALID_CONFIG"]);
    expect(run.json.error.message).toContain(BLOCKS);
    expect(run.json.error.message).toContain(message);
  });
});

test("permissions show lists what is in force, and not what is waiting for trust", async () => {
  const place = await scratch({
    files: { ".belay/settings.json": { permissions: { allow: ["Bash"], deny: ["WebFetch"] } } },
    settings: { tier: "manual", permissions: { allow: ["Bash(make)"] } },
  });
  const { json } = await place.belay(["permissions", "show", "--json"]);
  expect(json).toMatchObject({
    mode: "auto",
    tier: "manual",
    allow: ["Bash(make)"],
    ask: [],
    deny: ["WebFetch"],
  });
  expect([json.blocks.length, json.exceptions.length]).toEqual([28, 7]);
});

describe("permissions tier", () => {
  const run = (place, args, env) => place.belay(["permissions", "tier", ...args, "--json"], { env });

  test("shows the tier, and saves a stricter one through a link, keeping comments", async () => {
    const place = await scratch({ files: { "dotfiles.json": '{\n  // mine\n  "model": "x"\n}\n' } });
    place.write(`${place.data}/keep`, "");
    symlinkSync(place.path("dotfiles.json"), `${place.data}/settings.json`);
    expect((await run(place, [])).json).toEqual({ tier: "balanced" });
    expect((await run(place, ["manual"])).json).toMatchObject({ tier: "manual", previous: "balanced" });
    expect(place.read("dotfiles.json")).toBe('{\n  // mine\n  "model": "x",\n  "tier": "manual"\n}\n');
    expect(lstatSync(`${place.data}/settings.json`).isSymbolicLink()).toBe(true);
  });

  test.each([undefined, "", "// nothing yet"])("starts from %j", async (settings) => {
    const place = await scratch();
    if (settings !== undefined) place.write(`${place.data}/settings.json`, settings);
    await run(place, ["manual"]);
    expect((await run(place, [])).json).toEqual({ tier: "manual" });
    expect(place.read(`${place.data}/settings.json`)).toContain(settings ?? "");
  });

  test("no flag or variable loosens it without a terminal", async () => {
    const place = await scratch();
    const refused = await run(place, ["autonomous", "--approve", "-y"], { BELAY_TIER: "autonomous" });
    expect([refused.exitCode, refused.json.error.retry]).toEqual([3, "belay permissions tier autonomous"]);
    expect(place.stored()).toEqual({});
  });

  test("a person at a terminal loosens it, but not from the agent's shell", async () => {
    const place = await scratch();
    const atTerminal = (env) =>
      inProcess(place, ["permissions", "tier", "autonomous"], { env, terminal: {} });
    expect((await atTerminal({ BELAY_AGENT: "balanced" })).exitCode).toBe(3);
    expect(place.stored()).toEqual({});
    await atTerminal({});
    expect((await run(place, [])).json).toEqual({ tier: "autonomous" });
  });

  test.each([
    ['{"model": ', "manual", "not valid JSON"],
    ["[]", "manual", "expected object"],
    ["null", "manual", "expected object"],
    ["{}", "manaul", "Did you mean 'manual'?"],
  ])("%s is left as it is when asked for %s", async (settings, name, message) => {
    const place = await scratch({ settings });
    const { exitCode, json } = await run(place, [name]);
    expect([exitCode, json.error.message]).toEqual([2, expect.stringContaining(message)]);
    expect(place.read(`${place.data}/settings.json`)).toBe(settings);
  });
});
