import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";

const files = {
  ".gitignore": "built/\nskipped.ts\n",
  "built/out.ts": "hit",
  "skipped.ts": "hit",
  "app/(auth)/page.ts": "hit",
  "app/auth/other.md": "hit",
  "data.log": "a\0b\nhit\n",
};

const withoutNotes = (text) => text.replace(/\n\[.*\]$/, "");

test("Glob takes parentheses as they are, and lists links to files but not what is behind a linked folder", async () => {
  const place = await scratch({ files });
  symlinkSync("skipped.ts", place.path("link.ts"));
  symlinkSync("app", place.path("linked"));
  const patterns = ["app/(auth)/**", "**/*.ts", "app/**/*.@(md|txt)"];
  const results = await runCalls(
    place,
    patterns.map((pattern) => ["Glob", { pattern }]),
  );
  expect(results.map((text) => withoutNotes(text).split("\n").sort())).toEqual([
    ["app/(auth)/page.ts"],
    ["app/(auth)/page.ts", "link.ts"],
    ["app/auth/other.md"],
  ]);
});

test("Grep's glob starts at its path and only narrows, and a named file is searched whatever it holds", async () => {
  const cases = [
    [{ path: "app", glob: "auth/*.md" }, "app/auth/other.md"],
    [{ glob: "*" }, "app/(auth)/page.ts\napp/auth/other.md"],
    [{ glob: "*.{ts,js}" }, "app/(auth)/page.ts"],
    [{ glob: "!auth" }, "app/(auth)/page.ts"],
    [{ path: "data.log", output_mode: "content" }, "data.log\n2:hit"],
  ];
  const steps = cases.map(([input]) => ["Grep", { pattern: "hit", ...input }]);
  expect((await runCalls(await scratch({ files }), steps)).map(withoutNotes)).toEqual(
    cases.map(([, found]) => found),
  );
});

const MOUNTED = "mounts:\n  /workspace: { resource: disk, mode: write, config: { root: . } }\n";

/** Makes all the calls in one turn, and expects each to give what is paired with it. */
async function expectResults(place, cases, flags = []) {
  const calls = cases.map(([name, input]) => ({ name, input }));
  place.model.steps.push({ calls }, { text: "done" });
  const run = await place.belay(["-p", "go", ...flags]);
  expect(run.exitCode, run.stderr).toBe(0);
  expect(place.results()).toEqual(cases.map(([, , result]) => result));
}

const ending = (text) => expect.toSatisfy((result) => result.endsWith(text), `ends with ${text}`);

describe.each([
  ["on the host", []],
  ["in a virtual workspace", ["--workspace", "virtual", "--trust"]],
])("%s", (_, flags) => {
  const project = (files) => scratch({ files: { "belay.yaml": MOUNTED, ...files } });

  test("Grep takes type, include and multiline, and groups lines by file", async () => {
    const place = await project({
      "a.py": "def f(\r\n  hit,\r\n):\r\n",
      "b.ts": "hit\nother\nhit\n",
      "lib/c.tsx": "hit\n",
      "wide.txt": `${"x".repeat(900)}first\nsecond${"y".repeat(900)}\n`,
    });
    const cases = [
      [{ type: "python" }, "a.py"],
      [{ type: "ts" }, "b.ts\nlib/c.tsx"],
      [{ type: "tsx" }, "lib/c.tsx"],
      [{ type: "ts", include: "lib/**" }, "lib/c.tsx"],
      [{ include: "lib/*.tsx, *.py" }, "a.py\nlib/c.tsx"],
      [{ include: "*.{ts,py}", glob: "![!b]*" }, "b.ts"],
      [{ type: "pyton" }, ending("Did you mean 'python'? For any other files, give glob.")],
      [{ type: "ts", output_mode: "content" }, "b.ts\n1:hit\n3:hit\n\nlib/c.tsx\n1:hit"],
      [{ pattern: "other", "-A": 1 }, "b.ts\n2:other\n3-hit"],
      [
        { pattern: "f\\(\\n.*?\\)", multiline: true, output_mode: "content" },
        "a.py\n1:def f(\n2:  hit,\n3:):",
      ],
      [
        { pattern: "first.second", multiline: true, output_mode: "content" },
        expect.stringMatching(/^wide.txt\n1:\[long line.* x+first\n2:\[long line.* secondy+$/),
      ],
      [{ pattern: "hit\\nother" }, ending("Set multiline to match across lines.")],
      [{ pattern: "oth[^\\n]r|\\\\n" }, "b.ts"],
      [{ pattern: "hit(?=,)" }, expect.stringMatching(/^(?!.*pcre2).*(not |un)supported/is)],
    ];
    await expectResults(
      place,
      cases.map(([input, result]) => ["Grep", { pattern: "hit", ...input }, result]),
      flags,
    );
  });

  test("a search says which ignored files match, unless Read would refuse them", async () => {
    const place = await project({
      ".gitignore": "*.log\n.env\nnode_modules\nprivate\n",
      "app.log": "both logged",
      "main.js": "both",
      ".git/ORIG_HEAD": "both",
      ".env": "A=hush",
      "private/note": "hush",
      "node_modules/x/index.js": "both packaged",
    });
    const note = (names) => `\n[Ignored files match: ${names}. Set no_ignore to include them.]`;
    const cases = [
      ["Grep", { pattern: "logged" }, `No matches.${note("app.log")}`],
      ["Grep", { pattern: "both" }, `main.js${note("app.log")}`],
      ["Grep", { pattern: "packaged" }, `No matches.${note("node_modules/x/index.js")}`],
      ["Grep", { pattern: "both", no_ignore: true }, "app.log\nmain.js\nnode_modules/x/index.js"],
      ["Grep", { pattern: "hush" }, "No matches."],
      ["Grep", { pattern: "hush", no_ignore: true }, "No matches."],
      ["Glob", { pattern: "*.log" }, `No files match.${note("app.log")}`],
      ["Glob", { pattern: "*.log", no_ignore: true }, "app.log"],
      ["Glob", { pattern: "**/{.env,note}" }, "No files match."],
    ];
    await expectResults(place, cases, [...flags, "--disallowed-tools", "Read(private/**)"]);
  });

  test("a missing path suggests its twins, unless Read would refuse them", async () => {
    const names = ["At 9\u202fAM.txt", "cafe\u0301.md", "README.md", "src/parser.ts", "src/util/dates.ts"];
    const hidden = [".env", "private/plans.md"];
    const place = await project(Object.fromEntries([...names, ...hidden].map((name) => [name, "x"])));
    const meant = (name) => ending(` Did you mean "${name}"?`);
    const read = (file_path, result) => ["Read", { file_path }, result];
    const cases = [
      read("At 9 AM.txt", meant("At 9\\u202fAM.txt")),
      read("cafe.md", meant("cafe\\u0301.md")),
      read("read_me.md", meant("README.md")),
      read("src/parser.js", meant("src/parser.ts")),
      read("scr/utils/dates.ts", meant("src/util/dates.ts")),
      read("dates.ts", meant("src/util/dates.ts")),
      ...["src/unrelated.ts", ".envv", "plans.md", "privat"].map((name) =>
        read(name, ending("does not exist.")),
      ),
      ["Edit", { file_path: "src/Parser.ts", old_string: "x", new_string: "y" }, meant("src/parser.ts")],
      ["Grep", { pattern: "x", path: "util" }, meant("src/util")],
      ["Glob", { pattern: "src/utils/*.ts" }, meant("src/util")],
      ["Glob", { pattern: "src/praser.ts" }, meant("src/parser.ts")],
    ];
    await expectResults(place, cases, [...flags, "--disallowed-tools", "Read(private/**)"]);
  });

  test("a pattern that would backtrack for ever gives its answer", async () => {
    const [long, stars] = ["a".repeat(100), `${"*a".repeat(12)}*b`];
    const place = await project({
      [long]: `${long}!`,
      [`${long}b`]: "x",
      ".claude/rules/r.md": `---\npaths: ["${stars}"]\n---\nA rule.`,
    });
    const cases = [
      ["Glob", { pattern: stars }, `${long}b`],
      ["Glob", { pattern: `${"{a,a}".repeat(40)}*b` }, `${long}b`],
      ["Glob", { pattern: "!(a*|*.yaml)" }, "No files match."],
      ["Glob", { pattern: `!(x)${stars}` }, ending("Use fewer wildcards and groups.")],
      ["Grep", { pattern: "x|!", glob: stars }, `${long}b`],
      ["Grep", { pattern: "^(a+)+$" }, "No matches."],
      ["Read", { file_path: long }, `1\t${long}!`],
    ];
    await expectResults(place, cases, flags);
  });
});

test("Grep refuses a pipe or a device, and passes over a pipe in a folder", async () => {
  const place = await scratch({ files: { a: "hit" } });
  execFileSync("mkfifo", [place.path("pipe")]);
  const refused = ending("is not a regular file or a folder.");
  const cases = [
    ["Grep", { pattern: "hit", path: "pipe" }, refused],
    ["Grep", { pattern: "hit", path: "/dev/zero" }, refused],
    ["Grep", { pattern: "hit" }, "a"],
  ];
  await expectResults(place, cases, ["-y"]);
});

test("Grep says so when a glob repeats the path", async () => {
  const place = await scratch({ files: { "src/a.ts": "x" } });
  const searches = ["src/*.ts", "*.js"].map((glob) => ["Grep", { pattern: "x", path: "src", glob }]);
  expect(await runCalls(place, searches)).toEqual([
    "No matches. A glob starts inside path, so leave src/ out of it.",
    "No matches.",
  ]);
});
