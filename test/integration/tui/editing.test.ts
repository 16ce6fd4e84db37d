import { setTimeout as pause } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { graphemes } from "../../../src/faces/tui/input/rows.ts";
import { say } from "../../../src/testing.ts";
import { KEY, lastPrompt, startInterface, until } from "../../faces/tui/terminal.ts";
import { scratch } from "../../support/scratch.ts";

const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}`);

describe("a paste is one draft", () => {
  test.each([
    ["marked", KEY.paste("one\rtwo\rthree\r")],
    ["not marked", "one\rtwo\rthree\r"],
    ["not marked, with CRLF", "one\r\ntwo\r\nthree\r\n"],
  ])("of three lines, %s", async (_how, input) => {
    const place = await scratch({ script: [say("got it")] });
    const terminal = await startInterface(place);
    terminal.type(input);
    await terminal.sees("› one\n  two\n  three");
    terminal.type("four");
    await terminal.sees("  three\n  four");
    expect(place.model.requests).toEqual([]);
    terminal.type(KEY.enter);
    await terminal.sees("got it");
    expect(lastPrompt(place)).toBe("one\ntwo\nthree\nfour");
  });

  test.each([
    ["marked", KEY.paste],
    ["not marked", String],
  ])("of 5,000 lines, %s, which can be expanded and edited", async (_how, wrap) => {
    const place = await scratch({ script: [say("got it")] });
    const terminal = await startInterface(place);
    terminal.type(wrap(numbered(5000).join("\r")));
    await terminal.sees(/\[Paste #1: \d+ lines\]/);
    terminal.type(KEY.ctrl("o"));
    await terminal.sees("line 4999\n  line 5000");
    terminal.type(KEY.up, "!");
    await terminal.sees("line 4999!\n  line 5000");
    expect(place.model.requests).toEqual([]);
    terminal.type(KEY.enter);
    await terminal.sees("got it");
    expect(lastPrompt(place)).toBe(numbered(5000).join("\n").replace("4999", "4999!"));
  });

  test("even when a slow link splits its end marker", async () => {
    const place = await scratch({ script: [say("got it")] });
    const terminal = await startInterface(place);
    terminal.type(KEY.paste("one\rtwo").slice(0, -5));
    await pause(200);
    terminal.type("[201~");
    await terminal.sees("› one\n  two\n");
  });

  test("a collapsed paste is sent whole, and one backspace removes it", async () => {
    const place = await scratch({ script: [say("got it")] });
    const terminal = await startInterface(place);
    terminal.type(
      "see ",
      KEY.paste(numbered(20).join("\n")),
      KEY.paste("x".repeat(3000)),
      KEY.backspace,
      KEY.enter,
    );
    await terminal.sees("got it");
    expect(terminal.all()).toContain("› see [Paste #1: 20 lines]\n");
    expect(lastPrompt(place)).toBe(`see ${numbered(20).join("\n")}`);
  });
});

test("a long line is cut into the same characters, wherever they fall", () => {
  const characters = Array(300).fill(["👨‍👩‍👧", "e\u0301", "🇫🇷", "日", " ", "a"]).flat();
  expect(graphemes(characters.join(""))).toEqual(characters);
});

test("layout counts cells, and the real cursor is at the caret", async () => {
  const terminal = await startInterface(await scratch(), [], { cols: 40 });
  const cursorIs = (column, row) => until(() => expect(terminal.cursor()).toEqual({ column, row }));
  terminal.type("日本語abc");
  await cursorIs(11, "› 日本語abc");
  terminal.type(KEY.left.repeat(4));
  await cursorIs(6, "› 日本語abc");
  terminal.type("X");
  await cursorIs(7, "› 日本X語abc");
  terminal.type(KEY.delete, KEY.backspace, KEY.backspace);
  await cursorIs(4, "› 日abc");
  terminal.type("e\u0301", KEY.backspace, "👩‍👩‍👧", KEY.backspace, KEY.ctrl("e"), "字".repeat(17));
  await cursorIs(4, "  字");
  expect(terminal.screen().match(/字/g)).toHaveLength(17);
  terminal.type(KEY.up);
  await cursorIs(4, `› 日abc${"字".repeat(16)}`);
  await until(() => expect(terminal.raw).toMatch(/\[\?25h[^h]*$/));
});

test("a draft can have several lines, and the usual editing keys work", async () => {
  const place = await scratch({ script: [say("got it")] });
  const terminal = await startInterface(place);
  terminal.type(
    "one wrong",
    KEY.ctrl("w"),
    "right",
    KEY.ctrl("j"),
    "two\x1b\rthree\x1b[13;2ufour\\",
    KEY.enter,
  );
  await terminal.sees("  four\n\n");
  terminal.type("lost", KEY.ctrl("u"), "five", KEY.ctrl("a"), KEY.ctrl("y"), "\x1f", KEY.enter);
  await terminal.sees("got it");
  expect(lastPrompt(place)).toBe("one right\ntwo\nthree\nfour\nfive");
});

test("earlier prompts come back with the arrows and Ctrl+R, in a later start too, without secrets", async () => {
  const place = await scratch({ script: [say("first done"), say("second done"), say("third done")] });
  const first = await startInterface(place);
  await first.run("fix the parser", "first done");
  await first.run("my key is dummy-anthropic-key", "second done");
  first.type(KEY.ctrl("d"));
  expect((await first.exited).exitCode).toBe(0);

  const second = await startInterface(place);
  second.type("draft", KEY.up);
  await second.sees("› my key is <REDACTED>");
  second.type(KEY.down);
  await second.sees("› draft");
  second.type(KEY.ctrl("r"), "PARS");
  await second.sees(/› fix the parser\n─.*\n {2}search history: PARS/);
  second.type(KEY.enter);
  await second.sees(/› fix the parser\n─.*\n.*context/);
  await second.run(" again", "third done");
  expect(lastPrompt(place)).toBe("fix the parser again");
  expect(JSON.stringify(place.stored())).not.toContain("dummy-anthropic-key");
});

test("commands, their arguments and files are completed", async () => {
  const files = { "src/parser.ts": "", "my notes.md": "", "ignored.log": "", ".gitignore": "*.log" };
  const terminal = await startInterface(await scratch({ files }));
  terminal.type("/perm");
  await terminal.sees(/❯ \/permissions +Show the rules/);
  terminal.type(KEY.tab, "pl", KEY.enter);
  await terminal.sees("The mode is plan");
  terminal.type("read @");
  await terminal.sees("@src/parser.ts");
  expect(terminal.all()).not.toContain("ignored.log");
  terminal.type("prsr", KEY.tab, "and @notes", KEY.enter);
  await terminal.sees('› read @src/parser.ts and @"my notes.md"');
});
