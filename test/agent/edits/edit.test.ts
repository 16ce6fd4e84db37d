import { describe, expect, test } from "vitest";
import { runCalls } from "../../support/calls.ts";
import { scratch } from "../../support/scratch.ts";
import { command, on } from "../hooks/support.ts";

const change = (old_string, new_string, more) => ({ old_string, new_string, ...more });

/** Makes each row's edit to a file of its own, in one run. */
async function editEach(rows) {
  const place = await scratch({
    files: Object.fromEntries(rows.map(([, before], index) => [index, before])),
  });
  const results = await runCalls(
    place,
    rows.map(([, , input], index) => ["Edit", { file_path: `${index}`, ...input }]),
  );
  return rows.map(([name], index) => ({ name, text: place.read(`${index}`), result: results[index] }));
}

test("wrong indentation and trailing blanks are forgiven, and the new text is indented as the file is", async () => {
  const rows = [
    [
      "spaces for tabs",
      "func a() {\n\tif x {\n\t\tgo()\n\t}\n}\n",
      change(
        "    if x {\n        go()\n    }",
        "    if x {\n        if y {\n            go()\n        }\n    }",
      ),
      "func a() {\n\tif x {\n\t\tif y {\n\t\t\tgo()\n\t\t}\n\t}\n}\n",
    ],
    [
      "tabs for spaces",
      "def a():\n    if x:\n        go()\n",
      change("\tif x:\n\t\tgo()", "\tif x:\n\t\tfor y in z:\n\t\t\tgo()"),
      "def a():\n    if x:\n        for y in z:\n            go()\n",
    ],
    [
      "a block moved to the margin",
      "class A:\n    def a(self):\n        return 1\n",
      change("def a(self):\n    return 1\n", "def a(self):\n    if b:\n        return 2\n\n    return 1\n"),
      "class A:\n    def a(self):\n        if b:\n            return 2\n\n        return 1\n",
    ],
    [
      "four spaces for two",
      "a {\n  b();\n}\n",
      change("    b();", "    if (c) {\n        b();\n    }"),
      "a {\n  if (c) {\n    b();\n  }\n}\n",
    ],
    [
      "a new line that is less indented than any old one",
      "class A:\n\tdef a():\n\t\tgo()\n",
      change("        go()", "        go()\n    def b():\n        stop()"),
      "class A:\n\tdef a():\n\t\tgo()\n\tdef b():\n\t\tstop()\n",
    ],
    [
      "a doc comment keeps its alignment",
      "a {\n\tb();\n}\n",
      change("    b();", "    /**\n     * B.\n     */\n    b();"),
      "a {\n\t/**\n\t * B.\n\t */\n\tb();\n}\n",
    ],
    [
      "lines that stay keep their blanks",
      "one  \r\n \r\ntwo\r\n",
      change("one\n\ntwo", "one\n\n2"),
      "one  \r\n \r\n2\r\n",
    ],
    ["blanks that the file lacks", "a\nb\nc\n", change("a \nb \n", "x\n"), "x\nc\n"],
    [
      "a start at the first word",
      "{\n  a; \n  b;\n}\n",
      change("a;\n  b;", "a;\n  c;\n  b;"),
      "{\n  a; \n  c;\n  b;\n}\n",
    ],
    [
      "parts of lines",
      "x = f(a, \n\tb) + 1\n",
      change("f(a,\n    b)", "g(a,\n    c)"),
      "x = g(a,\n\tc) + 1\n",
    ],
    ["a deletion of whole lines", "a\n\tb\n\tc\n", change("  b\n", ""), "a\n\tc\n"],
    ["a deletion from the line break before", "a\n\tb\nc\n", change("\n  b", ""), "a\nc\n"],
  ];
  const outcomes = await editEach(rows);
  expect(outcomes).toEqual(
    rows.map(([name, , , text]) => ({
      name,
      text,
      result: expect.stringMatching(/at line \d only with other indentation/),
    })),
  );
});

test("a match that is not sure changes nothing, and says where to look", async () => {
  const rows = [
    ["two exact matches", "a\nx\nb\nx\n", change("x", "y"), "2 times, at lines 2, 4."],
    ["two loose matches", "\tgo()\nb\n\t\tgo()\n", change("  go()", "  stop()"), "2 times, at lines 1, 3."],
    ["even with replace_all", "\tgo\n\tgo\n", change("  go", "  no", { replace_all: true }), "lines 1, 2."],
    ["other nesting", "if a:\n    b\nc\n", change("if a:\n    b\n    c", "if a:\n    b\n    d"), "3\tc"],
    ["a change to blanks alone", "\ta\n\tb\n", change("a\nb", "\ta\n\tb"), "not found"],
    [
      "a depth that could be either",
      "\tif x:\n\t\ty\n",
      change("if x:\n        y", "if x:\n        y\n    z"),
      "not found",
    ],
    ["part of a word", "\tx = 10\n", change("  x = 1", "  x = 2"), "not found"],
    ["blanks within a line", "a  = 1\n", change("a = 1", "a = 2"), "not found"],
    [
      "a later edit fails",
      "a\nb\n",
      { edits: [change("a", "A"), change("c", "C")] },
      "None of the edits was made",
    ],
    ["both forms at once", "a\nb\n", { ...change("a", "A"), edits: [change("b", "B")] }, "put every change"],
    ["half of a change", "a\n", { old_string: "a" }, "Give old_string and new_string"],
    ["another file in the list", "a\n", { edits: [change("a", "A", { file_path: "x" })] }, "file_path"],
    [
      "an omission in the list",
      "a()\nb()\nc()\n",
      { edits: [change("b()\nc()", "// ... rest unchanged")] },
      "lost",
    ],
  ];
  expect(await editEach(rows)).toEqual(
    rows.map(([name, text, , advice]) => ({ name, text, result: expect.stringContaining(advice) })),
  );
});

describe("several changes in one call", () => {
  test("are made in order, and keep the encoding and line endings", async () => {
    const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
    const place = await scratch({ files: { f: utf16("a\r\nb b\r\n") } });
    const edits = [change("a", "é\nc"), change("c", "d"), change("b", "B", { replace_all: true })];
    const results = await runCalls(place, [["Edit", { file_path: "f", edits }]]);
    expect(results).toEqual([`Made 4 replacements in ${place.path("f")}`]);
    expect(place.read("f", null)).toEqual(utf16("é\r\nd\r\nB B\r\n"));
  });

  test("cannot hide from a hook that reads new_string", async () => {
    const guard = command(
      `node -p 'JSON.parse(fs.readFileSync(0)).tool_input.new_string' | grep -q TODO && exit 2; true`,
    );
    const place = await scratch({ files: { f: "a b" }, settings: on("PreToolUse", guard) });
    const [result] = await runCalls(place, [
      ["Edit", { file_path: "f", edits: [change("a", "A"), change("b", "TODO")] }],
    ]);
    expect([result, place.read("f")]).toEqual([expect.stringContaining("Blocked"), "a b"]);
  });

  test("cannot put the marker in a secret's place", async () => {
    const files = { ".env": "API_TOKEN=f8Kq2mZx91LbTr7Wc4Hs\n", "a.sh": "A=1\nB=2\n" };
    const place = await scratch({ files });
    const edits = [change("A=1", "A=3"), change("B=2", "API_TOKEN=<REDACTED>")];
    const [, result] = await runCalls(place, [
      ["Read", { file_path: ".env" }],
      ["Edit", { file_path: "a.sh", edits }],
    ]);
    expect([result, place.read("a.sh")]).toEqual([
      expect.stringContaining("stands for a secret"),
      files["a.sh"],
    ]);
  });
});

test("a miss does not quote a file that Read may not open", async () => {
  const place = await scratch({ files: { f: "the answer is 42\n" } });
  const flags = ["-y", "--disallowed-tools", "Read(f)"];
  const [result] = await runCalls(
    place,
    [["Edit", { file_path: "f", ...change("the answer is 1", "x") }]],
    flags,
  );
  expect(result).toContain("not found");
  expect(result).not.toContain("42");
});
