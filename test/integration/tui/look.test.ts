import { expect, onTestFinished, test, vi } from "vitest";
import { withoutReports } from "../../../src/faces/tui/input/reports.ts";
import { endLines } from "../../../src/faces/tui/output/calls.ts";
import { diffLines } from "../../../src/faces/tui/output/diff.ts";
import { foldedLines } from "../../../src/faces/tui/output/lookups.ts";
import { wrap } from "../../../src/faces/tui/output/style.ts";
import { TerminalWindow } from "../../../src/faces/tui/output/window.ts";
import { eventsOf, toStream } from "../../../src/testing/replies.ts";
import { callTool, say } from "../../../src/testing.ts";
import { KEY, lastPrompt, openTerminal, startInterface, until } from "../../faces/tui/terminal.ts";
import { scratch } from "../../support/scratch.ts";

const [RED, GREEN, MAGENTA] = [1, 2, 5];

const FILES = {
  ".git/HEAD": "ref: refs/heads/fix/total\n",
  "a.ts": "// total\nconst limit = stale + 1;\n",
  "b.ts": "export {};\n",
};
const read = (file_path) => ({ name: "Read", input: { file_path } });
const EDIT = callTool("Edit", { file_path: "a.ts", old_string: "stale", new_string: "fresh" });
const numbered = (count) => Array.from({ length: count }, (_, index) => `let v${index + 1};\n`).join("");
const plain = (lines) => lines.flatMap((line) => wrap(line, 60)).join("\n");

test("a whole turn: lookups on one line, a tinted diff, a short preview, and the end of a command", async () => {
  const command = "echo started; until [ -e go ]; do sleep 0.05; done; seq 20";
  const script = [
    callTool("Grep", { pattern: "limit" }),
    { calls: [read("a.ts"), read("b.ts")] },
    { calls: [read("missing.ts")] },
    EDIT,
    callTool("Write", { file_path: "c.ts", content: numbered(30) }),
    callTool("Bash", { command }),
    say("all done"),
  ];
  const place = await scratch({ files: FILES, script });
  const options = { cols: 100, env: { COLORTERM: "truecolor" }, background: "ffff/ffff/ffff" };
  const terminal = await startInterface(place, ["-y", "-m", "sonnet", "--effort", "high"], options);
  expect(terminal.screen()).toMatch(
    /\n─{100}\n›\n─{100}\n {2}claude-\S+ \(high\) · bypassPermissions mode · \d+% context · \$0\.00 +project \(fix\/total\)$/,
  );
  await terminal.send("go");
  await terminal.sees(/[⠀-⣿] Bash echo started.*\n {4}started/);
  place.write(".git/HEAD", "0123456789abcdef0123456789abcdef01234567\n");
  place.write("go", "");
  await terminal.sees("all done");
  expect(terminal.all()).toMatch(/› go\n\n✓ Search limit · Read a\.ts, b\.ts\n\n✗ Read missing\.ts\n/);
  expect(terminal.all()).toContain(`✓ Edit a.ts  +1 -1
    1   // total
    2 - const limit = stale + 1;
    2 + const limit = fresh + 1;

✓ Write c.ts  +30
    1   let v1;`);
  expect(terminal.all()).toContain(`    6   let v6;
        … 24 more lines (ctrl+o)

✓ Bash ${command}
  │ … 18 earlier lines (ctrl+o)
  │ 18
  │ 19
  └ 20
`);
  // Each is a mixture with the terminal's white, and the changed word's is the stronger.
  const backgrounds = (text) =>
    [0, 14, 60].map((offset) => terminal.cellOf(text, offset).getBgColor().toString(16));
  expect(backgrounds("const limit = fresh")).toEqual(["e0f4e5", "b0e3bd", "e0f4e5"]);
  expect(backgrounds("const limit = stale")).toEqual(["fee5e5", "fcbcbc", "fee5e5"]);
  expect(["const limit = fresh", "let v6"].map((text) => terminal.cellOf(text).getFgColor())).toEqual([
    MAGENTA,
    MAGENTA,
  ]);
  await terminal.idle();
  await until(() => {
    terminal.type(KEY.left);
    expect(terminal.screen()).toMatch(/\$0\.0*[1-9]\d* +project \(0123456\)$/);
  });
  await terminal.resize(70, 24);
  await terminal.sees(/─ project \(0123456\) ─\n {2}claude/);
});

test("the title follows the state, and whoever is elsewhere is told of a question and of the end", async () => {
  const script = [say("first"), { calls: [read("a.ts")] }, EDIT, say("all done")];
  const place = await scratch({ files: FILES, script });
  const terminal = await startInterface(place, ["--permission-mode", "default"], {
    env: { TERM_PROGRAM: "WezTerm" },
  });
  const [titles, notices] = [[], []];
  terminal.emulator.onTitleChange((title) => titles.push(title));
  terminal.emulator.onBell(() => notices.push("bell"));
  terminal.emulator.parser.registerOscHandler(9, (text) => notices.push(text) > 0);
  await terminal.run("one", "first");
  expect(notices).toEqual([]);

  terminal.type("\x1b[O");
  await terminal.send("two");
  await terminal.sees(/Read a\.ts {2}2 lines\n\n\? .*esc cancels$/s);
  // This terminal has not told its background, so colour alone tells the lines apart.
  const [gone, come] = ["stale", "fresh"].map((word) => terminal.cellOf(word));
  expect([gone.getFgColor(), come.getFgColor(), come.isBgDefault()]).toEqual([RED, GREEN, true]);
  expect([gone, come, terminal.cellOf("limit")].map((cell) => Boolean(cell.isInverse()))).toEqual([
    true,
    true,
    false,
  ]);
  await until(() => expect(titles.at(-1)).toBe("? Belay needs you · project"));
  await terminal.reply("y");
  await until(() =>
    expect(notices).toEqual(["bell", "Belay needs you · project", "bell", "Belay has finished · project"]),
  );
  expect(titles.slice(-2)).toEqual(["● Belay is working · project", "Belay · project"]);
  await terminal.idle();

  terminal.type(KEY.ctrl("d"));
  await terminal.exited;
  await until(() => expect(terminal.emulator.modes.sendFocusMode).toBe(false));
  expect(terminal.raw).toContain("\x1b[23;0t");
});

test("the end of a turn rings only for someone who has pressed no key for 15 seconds", () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  let written = "";
  const window = new TerminalWindow({ write: (text) => (written += text) }, {});
  const ringsAfter = (seconds) => {
    written = "";
    window.noteKey();
    vi.setSystemTime(Date.now() + seconds * 1000);
    window.noteEndOfTurn();
    window.show("ready");
    return written.includes("\x07");
  };
  expect([14, 15, 1].map(ringsAfter)).toEqual([false, true, false]);
});

test("a large Write is shown as it streams, on each wire, without its secrets", async () => {
  const content = `${numbered(40)}let key = "dummy-anthropic-key";\nlet half = "dummy-anthropic-key";\n`;
  const json = JSON.stringify({ file_path: "big.ts", content });
  const start = json.slice(0, json.lastIndexOf("-key"));
  const item = { type: "function_call", call_id: "c", name: "Write", arguments: "" };
  const openings = {
    messages: eventsOf(callTool("Write", start), "messages", 0).slice(0, 4),
    chat: [
      {
        choices: [
          { delta: { tool_calls: [{ index: 0, id: "c", function: { name: "Write", arguments: start } }] } },
        ],
      },
    ],
    responses: [
      { type: "response.output_item.added", item },
      { type: "response.function_call_arguments.delta", delta: start },
    ],
  };
  const unfinished = ({ wire }, response) =>
    void response.writeHead(200).write(toStream(openings[wire], wire).replace("data: [DONE]\n\n", ""));
  const refusal = {
    status: 400,
    body: { error: { message: "tools.2.eager_input_streaming: Extra inputs" } },
  };
  const place = await scratch({
    script: [refusal, unfinished, unfinished, unfinished],
    env: { OPENAI_API_KEY: "dummy-openai" },
  });
  const terminal = await startInterface(place);
  for (const model of ["sonnet", "openai-compatible/local", "openai-responses/gpt-5"]) {
    await terminal.send(`/model ${model}`);
    await terminal.idle();
    await terminal.send("go");
    await terminal.sees(/[⠀-⣿] Write big\.ts {2}41 lines\n {3}36 {3}let v36;\n(.*\n){4} {3}41 {3}let key = /);
    terminal.type(KEY.esc);
    await terminal.idle();
  }
  const { requests } = place.model;
  expect(requests.map(({ wire }) => wire)).toEqual(["messages", "messages", "chat", "responses"]);
  const eager = ({ body }) => body.tools.filter((tool) => tool.eager_input_streaming).map(({ name }) => name);
  expect(requests.map(eager)).toEqual([["Write"], [], [], []]);
  expect([terminal.raw.includes("dummy-anthropic"), terminal.all().includes("v36")]).toEqual([false, false]);
});

test("a run of lookups names what fits on its line", () => {
  const lookups = Array.from({ length: 12 }, (_, index) => ({
    call: read(`/p/src/deep/file${index}.ts`),
    result: { text: "1\tx" },
  }));
  const folded = (count, width) => foldedLines(lookups.slice(0, count), { cwd: "/p", width })[1].text;
  expect([folded(2, 80), folded(4, 60), folded(12, 60), folded(12, 16)]).toEqual([
    "Read src/deep/file0.ts, src/deep/file1.ts",
    "Read file0.ts, file1.ts, file2.ts, file3.ts",
    "Read file0.ts, file1.ts, file2.ts, file3.ts +8",
    "Read 12 files",
  ]);
});

test("the end of a command's output reaches back to a test runner's count", () => {
  const output = `${numbered(9)}# pass 12\n# fail 0\n# cancelled 0\n# skipped 0\n# todo 0\n# duration_ms 4`;
  expect(plain(endLines(output, false, 60))).toMatch(/^.*9 earlier lines.*\n {2}│ # pass 12\n/);
});

test("a diff keeps lines that look like headings, and what it says between files", () => {
  const patch = `--- a/q.sql
+++ b/q.sql
@@ -1,2 +1 @@
--- old
-x
\\ No newline at end of file
+++ new
Binary files a/i.png and b/i.png differ
--- a/gone
+++ /dev/null
@@ -1 +0,0 @@
-bye
`;
  expect(plain(diffLines(patch))).toBe(`  q.sql  +1 -2
    1 - -- old
    2 - x
        \\ No newline at end of file
    1 + ++ new
  Binary files a/i.png and b/i.png differ

  gone (deleted)  -1
    1 - bye`);
});

test("what the terminal reports is no key, wherever a slow link cuts its answer", () => {
  const input = "a\x1b]11;rgb:16/1818/fff\x1b\\b";
  for (let cut = 3; cut < input.length; cut++) {
    const heard = [];
    const keysIn = withoutReports({ noteKey() {}, noteBackground: (colour) => heard.push(colour) });
    expect([keysIn(input.slice(0, cut)) + keysIn(input.slice(cut)), heard]).toEqual(["ab", [[22, 24, 255]]]);
  }
});

test("what is typed at the first frame, before the agent is ready, is sent, and the frame is drawn over", async () => {
  const place = await scratch({ script: [say("all done")] });
  const terminal = openTerminal(place);
  const listener = terminal.pty.onData((data) => {
    if (!data.includes("›")) return;
    listener.dispose();
    terminal.type("typed early", KEY.enter);
  });
  await terminal.sees("all done");
  await terminal.idle();
  expect(lastPrompt(place)).toMatch(/^typed early/);
  expect(terminal.all()).toMatch(/^\nBelay \d.*\n\/help.*\n\n› typed early\n\n● all done\n\n─+\n›\n/);
});
