import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { KEY, lastPrompt, openTerminal, startInterface, until } from "../../faces/tui/terminal.ts";
import { png } from "../../support/pictures.ts";
import { scratch } from "../../support/scratch.ts";

const bash = (command) => callTool("Bash", { command });
const QUOTA = { status: 400, body: { error: { message: "Your credit balance is too low" } } };
const lastRequest = (place) => place.model.requests.at(-1).raw;

/** Puts a script on the PATH. */
function install(place, name, script) {
  const path = join(place.root, "bin", name);
  place.write(path, `#!/bin/sh\n${script}\n`);
  chmodSync(path, 0o755);
}

/** Answers the dialog that has come up after `subject`. */
async function answer(terminal, subject, key) {
  await terminal.sees(new RegExp(`${subject}.*esc cancels$`, "s"));
  await terminal.reply(key);
}

test("!command runs as the person and reaches the model redacted, and Ctrl+G lends the terminal to an editor", async () => {
  const files = { ".env": "DB_PASSWORD=correct-horse-battery\n", "package.json": "{}" };
  const place = await scratch({ files, script: [say("seen"), say("a picture"), say("edited")] });
  install(
    place,
    "ed-line",
    '[ "$1" = --wait ] && printf "editing %s: " "$(cat "$2")" && read line && echo "$line" >> "$2"',
  );
  const env = { EDITOR: "ed-line --wait", SHELL: "/bin/bash" };
  const terminal = await startInterface(place, ["--permission-mode", "default"], { env });
  await terminal.run("!echo {mine,yours}-$((6*7)); cat .env; exit 3", /mine-42 yours-42.*Exit code 3/s);
  terminal.type("!!");
  await terminal.sees("enter runs this in your shell, unseen");
  await terminal.run("echo private-$((1+1))", "private-2");
  await terminal.run("!seq 5000", /\b1000\n.*3980 more lines\n +4981\n.*5000/s);
  await terminal.send("!echo begun-$((1+2)); sleep 60");
  await terminal.sees("begun-3");
  terminal.type(KEY.esc);
  await terminal.sees("It was interrupted");
  await terminal.run("what happened", "seen");
  expect(lastRequest(place)).toMatch(/Exit code 3.*mine-42.*begun-3.*what happened.*package\.json/);
  expect(lastRequest(place) + JSON.stringify(place.stored())).not.toMatch(/correct-horse|private-2/);
  await terminal.run("![logo](a.png) is broken", "a picture");

  terminal.type("draft", KEY.ctrl("g"));
  await terminal.sees("editing draft:");
  terminal.type(KEY.ctrl("c"));
  await terminal.sees(/the text is as it was.*› draft/s);
  terminal.type("!", KEY.ctrl("g"));
  await terminal.sees("editing draft!:");
  terminal.type("second café\r");
  await terminal.sees(/› draft!.*second café.*context/s);
  terminal.type(KEY.enter);
  await terminal.sees("● edited");
  expect(lastPrompt(place)).toBe("draft!\nsecond café");
  expect(readdirSync(place.env.TMPDIR).filter((name) => name.startsWith("belay-edit"))).toEqual([]);
});

test("an image is attached however a terminal drops it, or from the clipboard", async () => {
  const names = ["it's one.png", "two (2).PNG", "three é.png", "Screen 4\u202fPM.png", "five.png"];
  const files = Object.fromEntries(
    [...names, "clip", "private/x.png"].map((name, index) => [name, png(2 + index, 2)]),
  );
  const settings = { permissions: { deny: ["Read(private/**)"] } };
  const place = await scratch({
    files: { ...files, "fake.png": "text" },
    settings,
    script: [say("saw them"), say("saw them again")],
  });
  install(place, "wl-paste", "cat clip");
  const terminal = await startInterface(place, [], { cols: 200 });
  const [one, two, three, four, five] = names.map(place.path);
  const drops = [
    `'${one.replace("'", "'\\''")}' ${two.replace(/[ ()]/g, "\\$&")}`,
    `"${pathToFileURL(three).href}"`,
    four,
  ];
  terminal.type(...drops.map(KEY.paste));
  await terminal.sees("[Image #1] [Image #2] [Image #3] [Image #4]");
  terminal.type(KEY.ctrl("v"));
  await terminal.sees("[Image #5]");
  terminal.type(KEY.ctrl("v"));
  await terminal.sees("[Image #6]");
  terminal.type(
    KEY.backspace,
    KEY.backspace,
    KEY.paste(place.path("fake.png")),
    KEY.paste(place.path("private/x.png")),
  );
  await terminal.sees(/fake\.png is not attached\. It is not a PNG.*x\.png is not attached\. The rules/s);
  await place.shell("rm Screen*");
  await terminal.run(`and (${pathToFileURL(five).href}), too`, "saw them");
  const widths = () =>
    place.model.requests
      .at(-1)
      .body.messages[0].content.filter(({ type }) => type === "image")
      .map(({ source }) => Buffer.from(source.data, "base64").readUInt32BE(16));
  expect(widths()).toEqual([2, 3, 4, 5, 7, 6]);

  // Another process knows none of those markers, and a rewind brings their images back all the same.
  await terminal.send("/exit");
  await terminal.exited;
  const next = await startInterface(place, ["-c"], { cols: 200 });
  await next.send("/rewind");
  await next.sees("which prompt?");
  next.type(KEY.enter);
  await answer(next, "Take back what", "c");
  await next.sees(/rewound.*(?<!interrupts)\n\n─+\n› \[Image #1\]/s);
  next.type(KEY.enter);
  await next.sees("saw them again");
  expect(widths()).toEqual([2, 3, 4, 5, 7, 6]);
});

test("a permission for the project is a rule that later runs have untrusted, and that the agent cannot write", async () => {
  const files = {
    "gen.sh": "echo generated-$1\n",
    ".belay/settings.local.json": { permissions: { allow: ["Write"] } },
  };
  const place = await scratch({ files, script: [bash("sh gen.sh one"), say("finished")] });
  const asking = ["--permission-mode", "default"];
  const terminal = openTerminal(place, [...asking, "make the files"], { isNewFolder: true });
  await answer(terminal, "Do you trust", "n");
  await answer(terminal, "Always allow Bash\\(sh gen.sh \\*\\) in this project", "p");
  await terminal.sees("finished");
  const [file, text] = Object.entries(place.stored()).find(([path]) => path.endsWith("allowed.json"));
  expect(JSON.parse(text)).toEqual({ version: 1, allow: ["Bash(sh gen.sh *)"] });

  place.model.steps.push(bash("sh gen.sh two"), bash(`echo {} > ${file}`));
  const later = await place.belay([
    "-p",
    "again",
    "--permission-mode",
    "acceptEdits",
    "--allowed-tools",
    "Bash(echo *)",
  ]);
  expect([later.exitCode, place.results()[0], place.read(file)]).toEqual([
    3,
    expect.stringContaining("generated-two"),
    text,
  ]);
  place.write(file, '\ufeff{"allow": ["Bash(make *)", // mine\r\n]}');
  expect((await place.belay(["permissions", "show", "--json"])).json.allow).toEqual(["Bash(make *)"]);
  await place.belay(["trust", "--revoke"]);
  expect(place.exists(file)).toBe(false);
});

test("a plan can be talked over, edited and approved, and its checklist outlasts a compaction and the process", async () => {
  const todos = [
    { content: "Write a", status: "completed", activeForm: "Writing a" },
    { content: "Test the zebra", status: "in_progress" },
  ];
  const script = [
    ...[say("1. First idea"), say("1. Use npm"), callTool("Write", { file_path: "../lib/a", content: "x" })],
    ...[
      callTool("TodoWrite", { todos }),
      callTool("TodoWrite", { todos: [{ content: "No status" }] }),
      say("half way"),
    ],
    ...[say("THE SUMMARY"), say("resumed")],
  ];
  const place = await scratch({ script });
  install(place, "swap", 'sed s/npm/pnpm/ "$1" > edited && cp edited "$1"');
  place.write("../lib/old", "");
  const terminal = await startInterface(place, ["--add-dir", "../lib"], {
    env: { VISUAL: "swap" },
  });
  await terminal.send("/plan the move");
  await terminal.sees(/First idea.*Keep planning/s);
  await terminal.send("make it smaller");
  await answer(terminal, "Use npm.*Keep planning", "e");
  await answer(terminal, "as you edited it.*Use pnpm", KEY.enter);
  await terminal.sees(/half way.*1 of 2 done.*✓ Write a.*▸ Test the zebra.*auto mode/s);
  expect(place.model.requests[1].raw).toMatch(/the move.*make it smaller.*Plan mode: nothing/);
  expect(place.model.requests[2].raw).toMatch(/I approve the plan.*Use pnpm.*Plan mode has ended/);
  expect([place.read("../lib/a"), place.results().at(-1)]).toEqual([
    "x",
    "Each step needs its content and its status.",
  ]);
  await terminal.send("/compact");
  await terminal.sees("Compacted");
  terminal.type(KEY.ctrl("t"));
  await until(() => expect(terminal.screen()).not.toContain("Checklist"));
  await terminal.send("/exit");
  await terminal.exited;
  expect(place.model.requests[0].raw).toContain(`Also yours to work in: ${place.path("../lib")}`);

  const next = openTerminal(place, ["-c", "go on"]);
  await next.sees(/● resumed.*▸ Test the zebra/s);
  expect(lastRequest(place)).toMatch(/THE SUMMARY.*\(in_progress\) Test the zebra.*Use pnpm/);
});

test("a spent quota offers the other providers, and the same turn goes on", async () => {
  const script = [QUOTA, bash("echo ran-once >> log"), QUOTA, say("from the other")];
  const place = await scratch({ script, env: { DEEPSEEK_API_KEY: "dummy-deepseek-key" } });
  const terminal = await startInterface(place, ["-y"]);
  await terminal.send("one");
  await answer(terminal, "quota is used up", "n");
  await terminal.idle();
  await terminal.send("two");
  await terminal.sees(/ran-once.*\(\d\) Go on with deepseek/s);
  expect(terminal.screen()).not.toMatch(/with (claude|embedded|gemini)/);
  await answer(terminal, "deepseek", /\((\d)\) Go on with deepseek/.exec(terminal.screen())[1]);
  await terminal.sees("from the other");
  const { headers, raw } = place.model.requests.at(-1);
  expect([headers.authorization, place.read("log")]).toEqual(["Bearer dummy-deepseek-key", "ran-once\n"]);
  expect(raw).toMatch(/one.*two.*ran-once/);
});

test("sessions are named, forked and found in a worktree, and /model and /effort hold at the next start", async () => {
  const script = [say("first answer"), say("in the fork"), say("committed"), say("back again")];
  const settings = '{\n  // mine\n  "provider": "anthropic",\n  "thinking": 2000\n}\n';
  const place = await scratch({
    script,
    settings,
    files: { a: "1\n" },
    env: { OPENAI_API_KEY: "dummy-openai-key" },
  });
  await place.shell(
    "git init -q && git add a && git -c user.name=t -c user.email=t@example.com commit -qm one",
  );
  const terminal = openTerminal(place, ["--worktree", "fix/login", "!echo only text"], { cols: 160 });
  await terminal.sees(/the new branch fix\/login.*first answer/s);
  await terminal.idle();
  expect(lastRequest(place)).toContain(`Working directory: ${place.path(".belay/worktrees/fix+login")}`);
  await terminal.run("/rename Café login", 'now "Café login"');
  await terminal.run("/fork other way", "This is a fork");
  await terminal.run("only here", "in the fork");
  await terminal.run("/effort hihg", "Did you mean 'high'?");
  await terminal.run("/effort high", /effort is high\. It is kept/);
  await terminal.run("/model gpt-5", /from OpenAI\. It is kept/);
  await terminal.run("/commit mention the ticket", "committed");
  expect(lastRequest(place)).toMatch(/only here.*Commit the present changes.*mention the ticket/);
  expect(lastRequest(place)).toMatch(/effort":"high"/);
  await terminal.send("/exit");
  await terminal.sees(/belay --resume --session-id \w+ --worktree fix\/login/);
  await terminal.exited;
  expect(place.read(join(place.data, "settings.json"))).toMatch(/^(?!.*(provider|thinking)).*mine/s);
  expect((await place.shell("git status --porcelain")).stdout).toBe("");

  await place.shell("rm -rf .belay/worktrees/fix+login");
  const next = openTerminal(place, ["-r", "-w", "fix/login"], { cols: 160 });
  await next.sees(/❯ other way.*Café login/s);
  next.type("LOGIN zz");
  await next.sees("Nothing matches");
  next.type(KEY.down, KEY.backspace, KEY.backspace, "café");
  await next.sees("❯ Café login");
  next.type(KEY.enter);
  await next.sees(/Session \w+.*first answer.*gpt-5.*high/s);
  await next.run("more", "back again");
  expect(lastRequest(place)).not.toContain("only here");
});

test("one word is a mistyped command, and a prompt without a terminal says how to run it", async () => {
  const place = await scratch();
  const lines = [
    "sesions",
    "-m opus sesions",
    "'fix the test' --json",
    "-p fix it",
    "-p x -w ../up",
    "-p x -w",
    "-p x --add-dir gone",
  ];
  const { stdout } = await place.shell(lines.map((line) => `belay ${line} 2>&1`).join(";"));
  expect(stdout).toMatch(
    /'sesions'.*'sessions'.*two words.*'sessions'.*belay -p 'fix the test'.*needs quotes.*cannot name a branch.*needs a git repository.*no folder \S+gone/s,
  );
  expect(place.model.requests).toEqual([]);
});
