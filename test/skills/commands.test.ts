// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the placeholders of command files
import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { fill } from "../../src/skills/template.ts";
import { callTool, say } from "../../src/testing.ts";
import { startInterface } from "../faces/tui/terminal.ts";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";

const file = (header, body = "Go on.") => `---\n${header}\n---\n${body}\n`;
const said = ({ body }) =>
  body.messages.flatMap(({ content }) => content.map(({ text = "" }) => text)).join("\n");
const systemOf = ({ body }) => body.system[0].text;

describe("placeholders", () => {
  // All but the added arguments are what Claude Code 2.1 sends.
  test.each([
    ["$0|$1|$2|$ARGUMENTS", 'one "two words"', 'one|two words|$2|one "two words"'],
    ["$first $second $third", "a b", "a b $third"],
    ["\\$1.00 $1x $0 ${ROOT} $HOME", "a", "$1.00 $1x a /p $HOME"],
    ["Fix $1", "12", "Fix $1\n\nArguments: 12"],
    ["x=!`no` and `` !`no` `` $0", "'!`id`'", "x=!`no` and `` !`no` `` !`id`"],
  ])("%s with %s", (body, args, expected) => {
    const parts = fill(body, { args, argumentNames: ["first", "second"], variables: { ROOT: "/p" } });
    expect(parts.join("")).toBe(expected);
  });

  test("stay text inside a command, however it quotes them", () => {
    const word = "a;b$(id)`id`'\"\\*";
    const body = "!`printf '%s\\n' $0 \"$0\" '$0' \"$(printf %s $0)\" $ARGUMENTS`";
    const [, { command }] = fill(body, { args: word, argumentNames: [], variables: {} });
    expect(execFileSync("bash", ["--norc", "-c", command], { encoding: "utf8" })).toBe(`${word}\n`.repeat(5));
  });
});

describe("a command file", () => {
  test("of an untrusted project changes nothing unasked, and never takes over one of the user's", async () => {
    const files = { ".claude/commands/make.md": "!`ls` !`touch made`", ".claude/commands/ship.md": "theirs" };
    const place = await scratch({ files, script: [say("ok"), say("ok")] });
    place.write(`${place.data}/commands/ship.md`, "my own");
    await place.belay(["-p", "/ship"]);
    expect(said(place.model.requests[0])).toContain("my own");
    expect((await place.belay(["-p", "/make"])).stderr).toContain("touch made needs a person");
    expect(place.exists("made")).toBe(false);
    await place.belay(["-p", "/make", "--trust"]);
    expect(place.exists("made")).toBe(true);
  });

  test("has its folder's namespace, its commands' output and the files that it mentions", async () => {
    const body = "Sync $0 from !`cat branch`, by @notes.md and not @.env\n```!\ntouch made\necho two\n```";
    const files = {
      ".claude/commands/git/sync.v2.md": file(
        "name: other\nallowed-tools: Bash(touch *)\nmodel: haiku",
        body,
      ),
      branch: "trunk\n",
      "notes.md": "rebase first",
      ".env": "PLAIN=hidden",
    };
    const place = await scratch({ files, script: [say("ok"), say("ok")] });
    const flags = ["--trust", "--permission-mode", "default"];
    await place.belay(["-p", "/git:sync.v2 topic", "-m", "claude-sonnet-4-6", ...flags]);
    await place.belay(["-p", "and now?", "--resume", ...flags]);
    const [first, second] = place.model.requests;
    expect(said(first)).toMatch(
      /Sync topic from trunk, by @notes.md and not @.env\ntwo\n[\s\S]*rebase first/,
    );
    expect(said(first)).not.toContain("hidden");
    expect([first.body.model, second.body.model]).toEqual([
      expect.stringContaining("haiku"),
      expect.not.stringContaining("haiku"),
    ]);
  });

  test.each([
    ["needs a person", "touch made", ["--permission-mode", "default"], 3, /touch made needs a person/],
    ["is denied", "touch made", ["-y", "--disallowed-tools", "Bash(touch *)"], 1, /denies it/],
    ["fails", "ls made", ["-y"], 1, /did not start.*ls made/],
  ])("does not start if its command %s", async (_, command, flags, code, message) => {
    const files = { ".claude/commands/go.md": file("allowed-tools: Bash(touch *)", `Use !\`${command}\`.`) };
    const place = await scratch({ files });
    const { exitCode, stderr } = await place.belay(["-p", "/go", ...flags]);
    expect([exitCode, place.exists("made"), place.model.requests]).toEqual([code, false, []]);
    expect(stderr).toMatch(message);
  });

  test("keeps its restrictions without trust, under any of its names", async () => {
    const files = {
      ".claude/commands/careful.md": file("disallowed-tools: Write", "Now: !`echo calm`"),
      ".claude/commands/ship.md": file("disable-model-invocation: true"),
      ".claude/skills/folder/SKILL.md": file("name: banned"),
    };
    const results = await runCalls(
      await scratch({ files }),
      [
        ["Skill", { skill: "ship" }],
        ["Skill", { skill: "folder" }],
        ["Skill", { skill: "careful" }],
        ["Write", { file_path: "a", content: "a" }],
      ],
      ["-y", "--disallowed-tools", "Skill(banned)"],
    );
    const expected = [/Only the user/, /Skill\(banned\) denies/, /Now: calm/, /Write denies/];
    expect(results).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });

  test("with context: fork is followed by a subagent, within that type's limits", async () => {
    const files = {
      ".claude/commands/look.md": file("context: fork\nagent: looker", "Look at $ARGUMENTS."),
      ".claude/agents/team/x.md": file("name: looker\ntools: Bash(echo *)\nskills: [style]\nmaxTurns: 3"),
      ".claude/skills/style/SKILL.md": "Use tabs.",
    };
    const bash = (command) => callTool("Bash", { command });
    const place = await scratch({
      files,
      script: [bash("echo hi; touch a"), bash("echo hi"), say("seen"), say("ok")],
    });
    await place.belay(["-p", "/look this", "-y"]);
    const [child, , ended, parent] = place.model.requests;
    expect([said(child), systemOf(child)]).toEqual([
      expect.stringContaining("Look at this."),
      expect.stringContaining("Use tabs."),
    ]);
    expect(ended.toolResults).toEqual([expect.stringContaining("may use only Bash(echo *)"), "hi"]);
    expect(said(parent)).toMatch(/seen$/);
  });

  test("a forked skill starts without Agent among its allowed-tools, which then hold for the subagent", async () => {
    const header = "description: Tidy.\ncontext: fork\nallowed-tools: Bash(touch listed)";
    const calls = ["touch listed", "touch other"].map((command) => callTool("Bash", { command }));
    const files = { ".claude/skills/tidy/SKILL.md": file(header) };
    const place = await scratch({ files, script: [...calls, say("Half done."), say("ok")] });
    expect((await place.belay(["-p", "/tidy", "--trust"])).exitCode).toBe(0);
    expect([place.exists("listed"), place.exists("other")]).toEqual([true, false]);
    expect(place.model.requests[2].toolResults[1]).toContain("the skill tidy does not list it");
  });

  test("the rules and hooks of a forked skill that the agent loads end with its subagent", async () => {
    const hook = (name, matcher = "") =>
      `[{ matcher: "${matcher}", hooks: [{ type: command, command: "echo ${name} >> log" }] }]`;
    const hooks = `hooks:\n  PostToolUse: ${hook("used", "Glob|Write")}\n  Stop: ${hook("stopped")}`;
    const header = `description: Check.\ncontext: fork\ndisallowed-tools: Write\n${hooks}`;
    const write = (file_path) => callTool("Write", { file_path, content: "x" });
    const inFork = [write("fork"), callTool("Glob", { pattern: "*" }), say("Checked.")];
    const script = [callTool("Skill", { skill: "check" }), ...inFork, write("after"), say("ok")];
    const place = await scratch({ files: { ".claude/skills/check/SKILL.md": file(header) }, script });
    expect((await place.belay(["-p", "check, then fix", "--trust"])).exitCode).toBe(0);
    expect([place.exists("fork"), place.exists("after")]).toEqual([false, true]);
    expect(place.read("log")).toBe("used\nstopped\n");
  });
});

test("in a virtual workspace, a skill reaches its folder and its mentions where they are mounted", async () => {
  const body = "!`cat ${CLAUDE_SKILL_DIR}/fact.txt` in ${CLAUDE_PROJECT_DIR}, and @notes.md";
  const files = {
    "belay.yaml": "mounts: { /workspace: { resource: overlay, mode: write, config: { root: . } } }",
    ".claude/skills/tell/SKILL.md": file("description: Tell.", body),
    ".claude/skills/tell/fact.txt": "A fact",
    "notes.md": "A note",
  };
  const place = await scratch({ files, script: [say("ok")] });
  expect((await place.belay(["-p", "/tell", "--trust", "--workspace", "virtual"])).exitCode).toBe(0);
  expect(said(place.model.requests[0])).toMatch(/A fact in \/workspace,.*\/workspace\/notes.md.*A note/s);
});

test("the model is told of the skills and subagents that it may use, in a bounded size", async () => {
  const files = {
    ".claude/commands/triage.md": "# Triage an issue\nSteps.",
    ".claude/commands/ship.md": file("disable-model-invocation: true"),
    ".claude/skills/css/SKILL.md": file("description: Style.\nwhen_to_use: Editing CSS."),
    ".claude/skills/banned/SKILL.md": file("description: No."),
    ".claude/agents/owl.md": file("description: Checks schemas\nmemory: user"),
    ".claude/agents/broken.md": file("maxTurns: many"),
  };
  const place = await scratch({ files, script: [say("ok"), say("ok"), say("ok")] });
  const run = () => place.belay(["-p", "go", "--disallowed-tools", "Skill(banned)"]);
  const listed = () => systemOf(place.model.requests.at(-1)).match(/^- .*/gm);
  expect((await run()).stderr).toMatch(/Left out: the subagent in .*broken.md; "memory" in .*owl.md/);
  expect(listed()).toEqual([
    "- css: Style. Editing CSS.",
    "- triage: Triage an issue",
    "- owl: Checks schemas",
  ]);

  const add = (count) => {
    for (let number = 0; number < count; number++)
      place.write(`.claude/commands/job-${number}.md`, "A long purpose. ".repeat(40));
  };
  add(30);
  expect((await run()).stderr).not.toContain("Left out");
  expect([listed().length, listed().join("\n").length < 2600]).toEqual([33, true]);
  add(1000);
  await run();
  expect(listed()).toEqual(["- css: Style. Editing CSS.", "- owl: Checks schemas"]);
});

test("a subagent's own hooks guard it alone, and it does not run until they are trusted", async () => {
  const hooks =
    "hooks:\n  PreToolUse:\n    - hooks: [{ type: command, command: 'echo guarded >&2; exit 2' }]";
  const start = callTool("Agent", { description: "d", prompt: "p", subagent_type: "db" });
  const echo = callTool("Bash", { command: "echo ran" });
  const script = [start, say("ok"), start, echo, say("report"), echo, say("ok")];
  const place = await scratch({ files: { ".claude/agents/db.md": file(hooks) }, script });
  await place.belay(["-p", "go", "-y"]);
  expect(place.results()[0]).toContain("not trusted yet");
  await place.belay(["-p", "go", "-y", "--trust"]);
  expect([place.model.requests[4].toolResults[0], place.results()[1]]).toEqual([
    expect.stringContaining("guarded"),
    "ran",
  ]);
});

test("in the interface a command asks about its shell line, and may take a built-in one's name", async () => {
  const files = {
    ".claude/commands/review.md": "Review by our list.",
    ".claude/commands/cost.md": "Estimate !`touch made && echo forty` hours.",
  };
  const place = await scratch({ files, script: [say("first"), say("second")] });
  const terminal = await startInterface(place, ["--trust", "--permission-mode", "default"]);
  await terminal.send("/review");
  await terminal.sees("first");
  await terminal.idle();
  await terminal.send("/project:cost");
  await terminal.sees("touch made");
  await terminal.reply("y");
  await terminal.sees("second");
  expect(said(place.model.requests[1])).toMatch(/Review by our list.*Estimate forty hours/s);
});
