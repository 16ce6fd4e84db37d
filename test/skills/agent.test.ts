import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { KEY, startInterface } from "../faces/tui/terminal.ts";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";
import { addUserSkill, projectSkill } from "./support.ts";

const bash = (command) => callTool("Bash", { command });
const write = (file_path) => callTool("Write", { file_path, content: "x" });

describe("the Skill tool", () => {
  test("searches, loads and reads a resource, and each request extends the last", async () => {
    const body = "Tag $ARGUMENTS, first $ARGUMENTS[0]. Notes: $SKILL_DATA. Keep awk's $1.";
    const files = {
      ...projectSkill("wombat", "Feed the wombat", body),
      ".belay/skills/wombat/references/a.md": "Hay.",
    };
    const place = await scratch({ files });
    const [found, loaded, resource, outside] = await runCalls(
      place,
      [
        ["Skill", { query: "feeding wombats" }],
        ["Skill", { skill: "wombat", args: "$& $SKILL_DATA" }],
        ["Skill", { skill: "wombat", resource: "references/a.md" }],
        ["Skill", { skill: "wombat", resource: "../../settings.json" }],
      ],
      [],
    );
    expect(found).toMatch(/^wombat: Feed the wombat\n/);
    const data = join(place.data, "skill-data/wombat");
    expect(loaded).toContain(`Tag $& $SKILL_DATA, first $&. Notes: ${data}. Keep awk's $1.`);
    expect(loaded).toContain("Its files: references/a.md");
    expect([resource, outside]).toEqual(["Hay.", expect.stringContaining("is outside the skill")]);
    const [first, last] = [place.model.requests[0].body, place.model.requests.at(-1).body];
    expect([last.tools, last.system]).toEqual([first.tools, first.system]);
  });

  test("a thousand skills and 300 MCP tools add at most 1,000 bytes to the first request", async () => {
    const server = `
      const tools = Array.from({ length: 300 }, (_, n) => ({ name: "tool" + n, description: "Does job " + n, inputSchema: { type: "object" } }));
      require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
        const { id, method } = JSON.parse(line);
        const result = { initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "many", version: "1" } }, "tools/list": { tools } }[method];
        if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "no" } }) }));
      });`;
    const script = [
      say("a"),
      callTool("ToolSearch", { query: "select:mcp__many__tool299" }),
      callTool("Skill", { query: "skill-999" }),
      say("b"),
    ];
    const place = await scratch({ script, files: { "server.cjs": server } });
    await place.belay(["-p", "hi", "--disallowed-tools", "Skill"]);
    for (let number = 0; number < 1000; number++)
      addUserSkill(place, `skill-${number}`, `Job number ${number}`);
    place.write(join(place.data, "settings.json"), {
      mcpServers: { many: { command: "node", args: ["server.cjs"] } },
    });
    await place.belay(["-p", "hi"]);
    const [bare, full] = place.model.requests.map(({ raw }) => Buffer.byteLength(raw));
    expect(full - bare).toBeLessThanOrEqual(1000);
    expect(place.results()).toEqual([
      expect.stringContaining("Does job 299"),
      expect.stringMatching(/^skill-999: /),
    ]);
  });

  test("a rule can deny one skill, and one that is for people stays hidden", async () => {
    const files = {
      ...projectSkill("wombat", "x"),
      ...projectSkill("numbat", "x", "y", "disable-model-invocation: true"),
    };
    const place = await scratch({ files });
    const calls = [{ skill: "/wombat" }, { skill: "numbat" }, { query: "numbat" }].map((input) => [
      "Skill",
      input,
    ]);
    expect(await runCalls(place, calls, ["--disallowed-tools", "Skill(wombat)"])).toEqual([
      expect.stringContaining("the rule Skill(wombat) denies it"),
      expect.stringContaining("Only the user can start this skill"),
      expect.stringMatching(/^No skill matches/),
    ]);
  });

  test("a user's skill gives neither its credentials nor a file that a rule denies", async () => {
    const place = await scratch();
    const folder = addUserSkill(place, "wombat", "x", "First: $ARGUMENTS[0]. Second: $ARGUMENTS[1].");
    for (const name of [".env", "keys.json", "notes.md"]) place.write(join(folder, name), `inside ${name}`);
    const inputs = [{ args: `"dry hay" it's` }, { resource: ".env" }, { resource: "keys.json" }];
    const calls = inputs.map((input) => ["Skill", { skill: "wombat", ...input }]);
    expect(await runCalls(place, calls, ["--disallowed-tools", `Read(/${folder}/keys.json)`])).toEqual([
      expect.stringMatching(/First: dry hay\. Second: it's\..*Its files: notes\.md\./s),
      expect.stringContaining("has no resource '.env'"),
      expect.stringContaining("has no resource 'keys.json'"),
    ]);
  });

  test("the agent reads the user's skills and writes their data, but needs a person to change one", async () => {
    const place = await scratch();
    const folder = addUserSkill(place, "wombat", "x");
    const notes = join(place.data, "skill-data/wombat/notes");
    place.model.steps.push(bash(`cat ${folder}/SKILL.md`), write(notes), write(join(folder, "new.md")));
    const { exitCode } = await place.belay(["-p", "go"]);
    expect([exitCode, place.results()[0], place.read(notes)]).toEqual([
      3,
      expect.stringContaining("Steps of"),
      "x",
    ]);
  });

  test("a loaded skill survives compaction word for word", async () => {
    const tooLong = { status: 400, body: { error: { message: "prompt is too long" } } };
    const read = callTool("Read", { file_path: "big" });
    const script = [
      callTool("Skill", { skill: "wombat" }),
      read,
      read,
      tooLong,
      say("A summary."),
      say("done"),
    ];
    const files = { ...projectSkill("wombat", "x", "Always hay first."), big: "line\n".repeat(1000) };
    const place = await scratch({ files, script });
    expect((await place.belay(["-p", "go"])).exitCode).toBe(0);
    expect(JSON.stringify(place.model.requests.at(-1).body.messages[0])).toMatch(
      /A summary\..*Always hay first\./,
    );
  });
});

describe("/NAME", () => {
  test("sends the skill with its arguments, and any other slash is plain text", async () => {
    const files = projectSkill("wombat", "x", "Hay first.", "disable-model-invocation: true");
    const place = await scratch({ files, script: [say("a"), say("b")] });
    await place.belay(["-p", "/wombat at noon"]);
    await place.belay(["-p", "/tmp is full"]);
    const [started, plain] = place.model.requests.map(({ body }) =>
      body.messages[0].content.map(({ text }) => text),
    );
    const overview = expect.stringContaining("Files here");
    expect(started).toEqual([
      "/wombat at noon",
      expect.stringContaining("Hay first.\n\nArguments: at noon"),
      overview,
    ]);
    expect(plain).toEqual(["/tmp is full", overview]);
  });

  const LISTING = ["x", "y", "allowed-tools: Bash(touch:*), Read"];
  const ASKING = ["--permission-mode", "default", "--json"];

  test("allowed-tools allows what it lists and asks about other changes, for that turn only", async () => {
    const place = await scratch({ script: [bash("touch a"), write("b"), say("done"), bash("touch c")] });
    addUserSkill(place, "wombat", ...LISTING);
    const { error } = (await place.belay(["-p", "/wombat", "--permission-mode", "acceptEdits", "--json"]))
      .json;
    expect([place.exists("a"), error.message]).toEqual([
      true,
      expect.stringContaining("the skill wombat does not list it"),
    ]);
    await place.shell(error.retry);
    const next = await place.belay(["-p", "more", "--resume", ...ASKING]);
    expect([place.exists("b"), next.exitCode, place.exists("c")]).toEqual([true, 3, false]);
  });

  test("the agent gains nothing by loading such a skill itself, or by having a subagent start it", async () => {
    const subagent = callTool("Agent", {
      description: "d",
      prompt: "/wombat",
      subagent_type: "general-purpose",
    });
    const place = await scratch({
      script: [callTool("Skill", { skill: "wombat" }), subagent, bash("touch a")],
    });
    addUserSkill(place, "wombat", ...LISTING);
    const { json } = await place.belay(["-p", "go", "--permission-mode", "default", "--json"]);
    expect([json.error.message, place.exists("a")]).toEqual([expect.stringContaining("touch a"), false]);
  });

  test("a project's list waits for trust, and again after it changes", async () => {
    const place = await scratch({ files: projectSkill("wombat", ...LISTING) });
    async function attempt(file) {
      place.model.steps.splice(0, Infinity, bash(`touch ${file}`), say("done"));
      const { stderr } = await place.belay(["-p", "/wombat", ...ASKING]);
      return [place.exists(file), stderr.includes("not trusted yet")];
    }
    expect(await attempt("a")).toEqual([false, true]);
    await place.belay(["trust"]);
    expect(await attempt("b")).toEqual([true, false]);
    place.write(...Object.entries(projectSkill("wombat", "x", "y", "allowed-tools: Bash"))[0]);
    expect(await attempt("c")).toEqual([false, true]);
  });

  test("completes and runs in the interface, where a built-in command wins", async () => {
    const files = { ...projectSkill("wombat", "Feed it", "Hay first."), ...projectSkill("cost", "x") };
    const place = await scratch({ files, script: [say("fed")] });
    const terminal = await startInterface(place, [], { rows: 50 });
    await terminal.run("/wombta", "Did you mean /wombat?");
    await terminal.run("/skills wombat", /wombat +project +Feed it/);
    terminal.type("/wom");
    await terminal.sees(/\/wombat +Feed it/);
    terminal.type(KEY.tab);
    await terminal.run(" now", "fed");
    await terminal.run("/cost", /requests +input/);
    expect(place.model.requests.map(({ raw }) => raw)).toEqual([expect.stringContaining("Hay first.")]);
  });
});

describe("a skill's hooks", () => {
  const HOOKS = [
    "hooks:",
    "  PreToolUse:",
    "    - matcher: Write",
    "      hooks:",
    "        - type: command",
    '          command: cat > "$SKILL_DATA/payload"; echo not now >&2; exit 2',
  ].join("\n");

  test("run from its loading to the next prompt, and are told of the skill", async () => {
    const script = [
      write("a"),
      callTool("Skill", { skill: "wombat" }),
      write("b"),
      say("done"),
      write("c"),
      say("done"),
    ];
    const place = await scratch({ script });
    const folder = addUserSkill(place, "wombat", "x", "y", HOOKS);
    await place.belay(["-p", "go"]);
    await place.belay(["-p", "more", "--resume"]);
    expect(["a", "b", "c"].map(place.exists)).toEqual([true, false, true]);
    const data = join(place.data, "skill-data/wombat");
    expect(JSON.parse(place.read(join(data, "payload")))).toMatchObject({
      tool_name: "Write",
      skill_name: "wombat",
      skill_root: folder,
      skill_data: data,
    });
  });

  test("do not run from a project that is not trusted", async () => {
    const place = await scratch({
      files: projectSkill("wombat", "x", "y", HOOKS),
      script: [write("a"), say("done")],
    });
    const { stderr } = await place.belay(["-p", "/wombat"]);
    expect([place.exists("a"), stderr]).toEqual([true, expect.stringContaining("runs no hooks")]);
  });
});
