import { chmodSync, linkSync, lstatSync, readdirSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";

const read = (file_path, range) => ["Read", { file_path, ...range }];
const write = (file_path, content) => ["Write", { file_path, content }];
const edit = (file_path, old_string, new_string, replace_all) => [
  "Edit",
  { file_path, old_string, new_string, replace_all },
];

async function changed(before, step) {
  const place = await scratch({ files: { f: before } });
  const [, result] = await runCalls(place, [read("f"), step]);
  return { result, text: place.read("f"), bytes: place.read("f", null) };
}

test.each([
  [
    "a BOM and CRLF survive",
    "\ufeffa\r\nb\r\nc\r\n",
    edit("f", "a\nb", "a\nB\nnew"),
    "\ufeffa\r\nB\r\nnew\r\nc\r\n",
  ],
  ["new lines follow the file", "a\r\nb\r\n", edit("f", "a", "a\nx"), "a\r\nx\r\nb\r\n"],
  [
    "mixed endings are each kept",
    "a\nb\r\nc\nd\r\ne\r\n",
    edit("f", "a\nb\nc\nd", "a\nb\nC\nnew\nd"),
    "a\nb\r\nC\nnew\r\nd\r\ne\r\n",
  ],
  ["Write keeps the BOM and CRLF", "\ufeffa\r\nb\r\n", write("f", "x\ny\n"), "\ufeffx\r\ny\r\n"],
  ["Write keeps untouched lines' endings", "a\r\nb\nc\r\n", write("f", "a\nb\nC\n"), "a\r\nb\nC\r\n"],
  ["dollars are literal", "x", edit("f", "x", "$& $$ $' $1"), "$& $$ $' $1"],
  ["also everywhere", "x.x", edit("f", "x", "$&$$", true), "$&$$.$&$$"],
  ["text beyond ASCII matches", "naïve 😀 end", edit("f", "ïve 😀", "ï 🎉"), "naï 🎉 end"],
])("%s", async (_name, before, step, after) => {
  expect((await changed(before, step)).text).toBe(after);
});

describe("in a Latin-1 file", () => {
  const latin = (text) => Buffer.from(text, "latin1");

  test("an edit leaves the other bytes as they were", async () => {
    expect((await changed(latin("x = 1 # café\n"), edit("f", "1", "2"))).bytes).toEqual(
      latin("x = 2 # café\n"),
    );
  });

  test.each([[write("f", "# caf\ufffd\n")], [edit("f", "#", "é")]])("%j is refused", async (step) => {
    expect(await changed(latin("# café\n"), step)).toMatchObject({
      bytes: latin("# café\n"),
      result: expect.stringContaining("not UTF-8"),
    });
  });
});

test("Read keeps tabs, and a near miss shows the real lines and changes nothing", async () => {
  const text = "// “quoted”  \nif (ok) {\n\tgo();\n}\n";
  const place = await scratch({ files: { f: text } });
  const [shown, missed] = await runCalls(place, [read("f"), edit("f", "if (ok) {\n    go(1);", "x")]);
  expect(shown).toBe("1\t// “quoted”  \n2\tif (ok) {\n3\t\tgo();\n4\t}");
  expect(missed).toMatch(/not found.*\n2\tif \(ok\) \{\n3\t\tgo\(\);$/);
  expect(place.read("f")).toBe(text);
});

test("links and modes are kept, and no temporary file is left", async () => {
  const place = await scratch({ files: { target: "1", original: "1", script: "1", private: "1" } });
  symlinkSync("target", place.path("link"));
  linkSync(place.path("original"), place.path("hard"));
  chmodSync(place.path("script"), 0o755);
  chmodSync(place.path("private"), 0o600);
  await runCalls(place, [
    edit("link", "1", "2"),
    read("hard"),
    read("private"),
    write("hard", "2"),
    edit("script", "1", "2"),
    write("private", "2"),
  ]);
  expect(["target", "original", "script", "private"].map((name) => place.read(name))).toEqual([
    "2",
    "2",
    "2",
    "2",
  ]);
  expect(lstatSync(place.path("link")).isSymbolicLink()).toBe(true);
  expect(["script", "private"].map((name) => statSync(place.path(name)).mode & 0o777)).toEqual([
    0o755, 0o600,
  ]);
  expect(readdirSync(place.project).sort()).toEqual([
    ".git",
    "hard",
    "link",
    "original",
    "private",
    "script",
    "target",
  ]);
});

describe("large input", () => {
  test("a 5 MB line is cut by Read, and shown around its match by Grep", async () => {
    const place = await scratch({
      files: { "min.js": `${"a;".repeat(1_250_000)}NEEDLE${"b;".repeat(1_250_000)}\nnext\n` },
    });
    const [shown, found] = await runCalls(place, [
      read("min.js"),
      ["Grep", { pattern: "NEEDLE", output_mode: "content" }],
    ]);
    expect(shown).toMatch(/^1\t(a;){1000} \[line cut: 4998006 more characters.*Grep.*\]\n2\tnext$/);
    expect(found).toMatch(/^min\.js\n1:\[long line.*\] (a;){100}NEEDLE(b;){97}$/);
  });

  test("a million matches, or lines, are cut with a way to get more", async () => {
    const place = await scratch({ files: { many: "hit\n".repeat(1_000_000) } });
    const [found, shown] = await runCalls(place, [
      ["Grep", { pattern: "hit", output_mode: "content" }],
      read("many"),
    ]);
    expect(found.split("\n").slice(250)).toEqual(["250:hit", expect.stringContaining("head_limit")]);
    expect(shown.split("\n").slice(1999)).toEqual([
      "2000\thit",
      "[Lines 1 to 2000 of 1000000. For more, Read with offset 2001.]",
    ]);
  });
});

describe("a file that changed since it was read", () => {
  test("is not overwritten until it is read again", async () => {
    const place = await scratch({ files: { f: "old" } });
    const results = await runCalls(place, [
      read("f"),
      () => place.write("f", "the user's"),
      write("f", "lost"),
      read("f"),
      write("f", "new"),
    ]);
    expect(results.slice(1, 3)).toEqual([expect.stringContaining("Read it again"), "1\tthe user's"]);
    expect(place.read("f")).toBe("new");
  });

  test("during a command that does not name it takes an Edit, but no Write until it is read", async () => {
    const place = await scratch({ files: { f: "old", g: "old", "save.sh": "echo saved > f" } });
    const results = await runCalls(place, [
      read("f"),
      read("g"),
      ["Bash", { command: "sh save.sh; sed -i -e s/old/own/ g" }],
      write("g", "new"),
      edit("f", "saved", "kept"),
      write("f", "lost"),
      read("f"),
      write("f", "new"),
    ]);
    expect(results.slice(5, 7)).toEqual([expect.stringContaining("Read it, then Write"), "1\tkept"]);
    expect([place.read("f"), place.read("g")]).toEqual(["new", "new"]);
  });

  test("is still known to be stale after a resume", async () => {
    const place = await scratch({ files: { f: "old" } });
    await runCalls(place, [read("f")]);
    place.write("f", "the user's");
    await runCalls(place, [["Bash", { command: "touch other" }], write("f", "lost")], ["-y", "--resume"]);
    expect(place.read("f")).toBe("the user's");
  });

  test("does not include a new time, or the agent's own edits by any tool", async () => {
    const place = await scratch({ files: { f: "1" } });
    const touch = () => utimesSync(place.path("f"), 1, 1);
    await runCalls(place, [
      read("f"),
      touch,
      write("f", "2"),
      edit("f", "2", "3"),
      ["Bash", { command: "echo 4 > f" }],
      edit("f", "4", "5"),
    ]);
    expect(place.read("f")).toBe("5\n");
  });
});

test("Read takes a range, and explains what it cannot show", async () => {
  const place = await scratch({ files: { f: "a\nb\nc\nd\n", empty: "", binary: Buffer.from([1, 0, 2]) } });
  const steps = [
    read("f", { offset: "2", limit: 2 }),
    read("f", { offset: 9, limit: null }),
    ...["empty", "binary", "none", ".", "/dev/zero"].map((name) => read(name)),
  ];
  expect(await runCalls(place, steps)).toEqual([
    "2\tb\n3\tc\n[Lines 2 to 3 of 4. For more, Read with offset 4.]",
    ...[
      "only 4 lines",
      "is empty",
      "is binary",
      "does not exist",
      "is a directory",
      "not a regular file",
    ].map((text) => expect.stringContaining(text)),
  ]);
});

test("Write creates folders, and Edit creates a file but refuses what is ambiguous", async () => {
  const place = await scratch({ files: { f: "x x" } });
  const results = await runCalls(place, [
    write("a/b/c", "deep"),
    edit("made", "", "new"),
    edit("f", "x", "y"),
    edit("f", "", "y"),
  ]);
  expect([place.read("a/b/c"), place.read("made"), place.read("f")]).toEqual(["deep", "new", "x x"]);
  expect(results.slice(2)).toEqual([
    expect.stringContaining("occurs 2 times"),
    expect.stringContaining("this one exists"),
  ]);
});

test("a wrong tool or input is an error that the model can correct", async () => {
  const results = await runCalls(await scratch(), [
    ["weather.now", {}],
    ["Read", { path: "f" }],
    ["Read", "[1]"],
  ]);
  expect(results).toEqual(
    ["There is no tool 'weather.now'", '"file_path"', "must be an object"].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

describe("searching", () => {
  const files = {
    ".gitignore": "out/\n",
    "out/x.ts": "todo",
    "src/a.ts": "one\nTODO two\r\nthree\n",
    "src/deep/b.ts": "todo\ntodo\n",
    ".github/c.yml": "todo",
  };

  test("Glob lists the newest first, and skips ignored files unless they are asked for", async () => {
    const place = await scratch({ files });
    utimesSync(place.path("src/a.ts"), 1, 1);
    const globs = [
      { pattern: "**/*.ts" },
      { pattern: "*.ts", path: "src" },
      { pattern: "out/*" },
      { pattern: "**/*.{yml,md}" },
      { pattern: "src/a.ts" },
      { pattern: "*.go" },
    ];
    expect(
      await runCalls(
        place,
        globs.map((input) => ["Glob", input]),
      ),
    ).toEqual([
      "src/deep/b.ts\nsrc/a.ts\n[Ignored files match: out/x.ts. Set no_ignore to include them.]",
      "src/a.ts",
      "out/x.ts",
      ".github/c.yml",
      "src/a.ts",
      "No files match.",
    ]);
  });

  test("many at once leave stderr as NDJSON", async () => {
    const calls = Array.from({ length: 15 }, () => ({ name: "Bash", input: { command: "sleep 0.3" } }));
    const place = await scratch({ script: [{ calls }, { text: "ok" }] });
    const { stderr } = await place.belay(["-p", "go", "--json"]);
    expect(
      stderr
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line).type),
    ).toEqual(Array(15).fill("call"));
  });

  test("Grep has three modes, filters and context", async () => {
    const greps = [
      { pattern: "todo" },
      { pattern: "todo", "-i": true, glob: "*.ts", output_mode: "count" },
      { pattern: "two$", output_mode: "content", "-C": 1 },
      { pattern: "one", path: "src/a.ts", output_mode: "content", "-n": false },
      { pattern: "--version" },
      { pattern: "(" },
    ];
    expect(
      await runCalls(
        await scratch({ files }),
        greps.map((input) => ["Grep", input]),
      ),
    ).toEqual([
      ".github/c.yml\nsrc/deep/b.ts\n[Ignored files match: out/x.ts. Set no_ignore to include them.]",
      "src/a.ts:1\nsrc/deep/b.ts:2\n[Ignored files match: out/x.ts. Set no_ignore to include them.]",
      "src/a.ts\n1-one\n2:TODO two\n3-three",
      "src/a.ts\n:one",
      "No matches.",
      expect.stringContaining("unclosed group"),
    ]);
  });
});

test("Edit refuses matches that overlap", async () => {
  const place = await scratch({ files: { f: "}\n}\n}\n" } });
  expect(await runCalls(place, [edit("f", "}\n}\n", "x")])).toEqual([expect.stringContaining("overlap")]);
});
