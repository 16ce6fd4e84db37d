import { expect, test } from "vitest";
import { parseFrontmatter } from "../../src/core/formats/frontmatter.ts";

const header = (lines: string) => parseFrontmatter(`---\nbefore: 1\n${lines}\nafter: 2\n---\nBody\n`);

test.each([
  ["key: Deploy: staging only", "Deploy: staging only"],
  ["key: haiku # the cheap one", "haiku"],
  ["key: fixes #12", "fixes #12"],
  ['key: "say \\"hi\\" # twice" # note', 'say "hi" # twice'],
  ["key: 'it''s'", "it's"],
  ['key: "a" or "b"', '"a" or "b"'],
  ["key: one\n  two\n# note", "one two"],
  ["key: >-\n  one\n  two\n\n  three", "one two\nthree"],
  ["key: |\n  one\n    two: 2", "one\n  two: 2"],
  ["key:", undefined],
  ["other:\n  key: nested", undefined],
])("the text of %j is %j", (lines, text) => {
  expect(header(lines).text("key")).toBe(text);
  expect(header(lines).text("after")).toBe("2");
});

test.each([
  ["key: Read, Bash(echo a, b) # note", ["Read", "Bash(echo a, b)"]],
  ['key: "Read, Grep"', ["Read", "Grep"]],
  ["key: [\"a\",\n  'b']", ["a", "b"]],
  ['key:\n  - **/*.{ts,js}\n\n  # note\n- "b"', ["**/*.{ts,js}", "b"]],
  ["key: []", []],
  ["key:", undefined],
])("the list of %j is %j", (lines, list) => {
  expect(header(lines).list("key")).toEqual(list);
});

test("a byte-order mark and CRLF change nothing, and a file needs no header", () => {
  const { found, text, body } = parseFrontmatter("\uFEFF---\r\nname: café \r\n--- \r\nOne\r\n---\r\nTwo");
  expect([found, text("name"), body]).toEqual([true, "café", "One\n---\nTwo"]);
  expect(parseFrontmatter("Only: text\n")).toMatchObject({ found: false, body: "Only: text\n" });
});
