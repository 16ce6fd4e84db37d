import fc from "fast-check";
import { expect, test } from "vitest";
import { indented, renderMarkdown } from "../../../src/faces/tui/output/markdown.ts";
import { Passage } from "../../../src/faces/tui/output/passage.ts";
import { wrap } from "../../../src/faces/tui/output/style.ts";
import { callTool, say } from "../../../src/testing.ts";
import { KEY, liveAnswer, startInterface } from "../../faces/tui/terminal.ts";
import { scratch } from "../../support/scratch.ts";

const [GREEN, MAGENTA] = [2, 5];

const MARKDOWN = `# Plan

Use **bold**, \`a < b\` and [the docs](https://example.com/docs).

1. first
   - nested
2. second

\`\`\`ts
const answer = "yes";

done();
\`\`\`

| name | size |
|---|--:|
| 日本 | 1 |
| b | 200 |

> quoted
`;

test("a long answer streams through ten resizes, and each line is in the scrollback once", async () => {
  const answer = liveAnswer();
  const terminal = await startInterface(await scratch({ script: [answer.step] }));
  await terminal.send("go");
  const sizes = [60, 100, 45, 80, 50, 120, 40, 90, 55, 80].map((columns, index) => [
    columns,
    index % 2 ? 24 : 16,
  ]);
  for (let line = 1; line <= 200; line++) {
    await answer.write(`Row${line} of the answer, which is long enough to wrap End${line}\n`);
    if (line % 20 !== 10) continue;
    await terminal.sees(`End${line}`);
    await terminal.resize(...sizes.shift());
  }
  await answer.end();
  await terminal.idle();
  const expected = Array.from({ length: 200 }, (_, index) => [`Row${index + 1}`, `End${index + 1}`]).flat();
  expect(
    terminal
      .all()
      .replaceAll("\n", "")
      .match(/(Row|End)\d+/g),
  ).toEqual(expected);
  expect(terminal.all().match(/Belay \d|› go|interrupts|context/g)).toEqual(["Belay 0", "› go", "context"]);
  expect(terminal.raw).not.toMatch(/\[([23]J|\d*;?\d*H|\?1049h)/);
});

test("markdown is laid out, and code is highlighted", async () => {
  const terminal = await startInterface(await scratch({ script: [say(MARKDOWN)] }));
  await terminal.run("go", "quoted");
  expect(terminal.all()).toContain(`● Plan

  Use bold, a < b and the docs (https://example.com/docs).

  1. first
     • nested
  2. second

    const answer = "yes";

    done();

  name  size
  ────  ────
  日本     1
  b      200

  │ quoted
`);
  expect(terminal.cellOf("bold").isBold()).toBeTruthy();
  expect(["const", '"yes"'].map((text) => terminal.cellOf(text).getFgColor())).toEqual([MAGENTA, GREEN]);
});

test("however an answer is cut into pieces, it reads the same", () => {
  const rows = (lines) => lines.flatMap((line) => wrap(line, 80));
  const whole = ["", ...rows(indented(renderMarkdown(MARKDOWN, 78), "● "))];
  const cuts = fc.uniqueArray(fc.nat(MARKDOWN.length + 20), { maxLength: 150, size: "max" });
  fc.assert(
    fc.property(cuts, fc.constantFrom("\n", "\r\n"), (places, lineEnd) => {
      const text = MARKDOWN.replaceAll("\n", lineEnd);
      const passage = new Passage("text", String);
      const ends = [...places.sort((a, b) => a - b), text.length];
      const lines = ends.flatMap((end, index) => {
        passage.add(text.slice(ends[index - 1] ?? 0, end));
        return passage.take(80);
      });
      expect(rows([...lines, ...passage.take(80, true)])).toEqual(whole);
    }),
  );
});

test.each([
  ["one line of half a megabyte", "word ".repeat(100_000)],
  ["quotes nested past any stack", ">".repeat(15_000)],
])("an answer with %s is shown to its end", async (_what, text) => {
  const terminal = await startInterface(await scratch({ script: [say(`${text}\n\nthe end`)] }));
  await terminal.run("go", "the end");
});

test("thinking is shown apart from the answer", async () => {
  const block = (index, start, delta) => [
    { type: "content_block_start", index, content_block: start },
    { type: "content_block_delta", index, delta },
    { type: "content_block_stop", index },
  ];
  const events = [
    { type: "message_start", message: { usage: { input_tokens: 1, output_tokens: 1 } } },
    ...block(0, { type: "thinking", thinking: "" }, { type: "thinking_delta", thinking: "Weighing it up." }),
    ...block(1, { type: "text", text: "" }, { type: "text_delta", text: "Decided." }),
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 2 } },
    { type: "message_stop" },
  ];
  const place = await scratch({ script: [{ events }] });
  const terminal = await startInterface(place);
  await terminal.run("/thinking 2k", "budget of 2000");
  await terminal.run("go", "∴ Weighing it up.\n\n● Decided.");
  expect(terminal.cellOf("Weighing").isDim()).toBeTruthy();
  expect(place.model.requests[0].body.thinking).toBeDefined();
});

test("neither the model nor a tool can send the terminal a control sequence, or show a secret", async () => {
  const attack = "\x1b]0;owned\x07\x1b[2J\x1b]52;c;b3duZWQ=\x07\x9b2J\x1b[8m\u202e";
  const script = [
    callTool("Bash", { command: `cat evil; : '${attack}'` }),
    callTool("Write", { file_path: `x${attack}`, content: attack }),
    callTool(`No${attack}`, {}),
    say(
      `a${attack}\n\n\`\`\`js\n${attack}\n\`\`\`\n\n[l](<${attack}>) &#27;[2J dummy-anthropic-key\n\nthe end`,
    ),
  ];
  const files = { evil: `${attack}\ndummy-anthropic-key\n`, [`f${attack}`]: "" };
  const terminal = await startInterface(await scratch({ files, script }), ["-y"]);
  await terminal.run("go", "the end");
  terminal.type(KEY.ctrl("o"), KEY.paste(attack), " @f");
  await terminal.sees("❯ @f");
  for (const piece of [
    "\x1b]0;",
    "\x1b]52",
    "\x1b[2J",
    "\x9b",
    "\x07",
    "\x1b[8m",
    "\u202e",
    "dummy-anthropic-key",
  ])
    expect(terminal.raw).not.toContain(piece);
});

test("NO_COLOR and CI are heeded as they should be", async () => {
  const place = await scratch({ script: [say("**plain** `code`")] });
  const terminal = await startInterface(place, [], { env: { NO_COLOR: "1", CI: "true" } });
  await terminal.run("go", "plain `code`");
  expect(terminal.raw).not.toMatch(/\[\d+m/);
});
