import { chmodSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { badRequest } from "../../models/support.ts";
import { runCalls } from "../../support/calls.ts";
import { scratch as plainScratch } from "../../support/scratch.ts";
import { command } from "../hooks/support.ts";

const GPT = ["-m", "gpt"];

/** A scratch project that has a key for OpenAI too. */
const scratch = (options = {}) => plainScratch({ ...options, env: { OPENAI_API_KEY: "dummy-openai-key" } });

const envelope = (...lines) => ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");
const patch = (...lines) => ["apply_patch", { input: envelope(...lines) }];
const typed = (lead, ...lines) => [
  "Bash",
  { command: `${lead}apply_patch <<'EOF'\n${envelope(...lines)}\nEOF\n` },
];
const update = (path, from, to) => [`*** Update File: ${path}`, "@@", `-${from}`, `+${to}`];
const offered = ({ body }) => body.tools.map(({ name }) => name);

/** Applies each row's hunks to a file of its own, in one run. */
async function patchEach(rows) {
  const place = await scratch({
    files: Object.fromEntries(rows.map(([, before], index) => [index, before])),
  });
  const steps = rows.map(([, , hunks], index) => patch(`*** Update File: ${index}`, hunks));
  const results = await runCalls(place, steps, ["-y", ...GPT]);
  return rows.map(([name], index) => ({ name, text: place.read(`${index}`), result: results[index] }));
}

test("one patch adds, updates, moves and deletes, and a rewind takes it all back", async () => {
  const files = {
    a: "one\n",
    "run.sh": "echo 1\n",
    "old.log": "unread\n",
    again: "old\n",
    ".gitignore": "*.log\n",
  };
  const place = await scratch({ files });
  chmodSync(place.path("run.sh"), 0o755);
  const sections = [
    ["*** Add File: new/b", "+b", "+"],
    update("a", "one", "two"),
    update("a", "two", "three"),
    ["*** Update File: run.sh", "*** Move to: bin/go.sh", "@@", "-echo 1", "+echo 2"],
    ["*** Delete File: old.log", "", "*** Delete File: again", "*** Add File: again", "+new"],
  ];
  const [result] = await runCalls(place, [patch(...sections.flat())], ["-y", "--session-id", "s", ...GPT]);
  expect(result).toContain(`Moved ${place.path("run.sh")} to ${place.path("bin/go.sh")}`);
  expect(["new/b", "a", "bin/go.sh", "again"].map((name) => place.read(name))).toEqual([
    "b\n\n",
    "three\n",
    "echo 2\n",
    "new\n",
  ]);
  expect([place.exists("run.sh"), place.exists("old.log")]).toEqual([false, false]);
  expect(statSync(place.path("bin/go.sh")).mode & 0o777).toBe(0o755);

  expect((await place.belay(["sessions", "rewind", "s", "--approve"])).exitCode).toBe(0);
  expect(Object.keys(files).map((name) => place.read(name))).toEqual(Object.values(files));
  expect(place.exists("new/b")).toBe(false);
});

test("hunks land where their context and @@ lines say", async () => {
  const classes = "class A:\n  def f():\n    x\nclass B:\n  def f():\n    x\n    y\n";
  const rows = [
    [
      "nested @@ lines",
      classes,
      "@@ class B\n@@   def f():\n-    x\n+    z",
      classes.replace("x\n    y", "z\n    y"),
    ],
    ["one @@ line for two hunks", "f:\na\nb\nc\n", "@@ f:\n-a\n+A\n@@ f:\n-c\n+C", "f:\nA\nb\nC\n"],
    ["an @@ line that is also context", "f:\na\n", "@@ f:\n f:\n-a\n+b", "f:\nb\n"],
    ["no @@ line", "a\n\nb\n", " a\n\n-b\n+c\n", "a\n\nc\n"],
    ["line numbers", "a\nb\n", "@@ -7,2 +7,2 @@\n a\n-b\n+c", "a\nc\n"],
    ["the end of the file", "x\ny\nx\n", "@@\n-x\n+z\n*** End of File", "x\ny\nz\n"],
    ["twins, in order", "x\ny\nx\n", "@@\n-x\n+1\n@@\n-x\n+2", "1\ny\n2\n"],
    ["lines added at the end", "a\n", "@@\n+b", "a\nb\n"],
    ["lines added after an @@ line", "a\nc\n", "@@ a\n+b", "a\nb\nc\n"],
    ["an empty file", "", "@@\n+a", "a\n"],
    ["no final line ending", "a\nb", "@@\n-b\n+c\n@@\n+d", "a\nc\nd"],
    ["an empty last line of context", "a\n", "@@\n-a\n+b\n ", "b\n"],
    ["a mark and CRLF", "\ufeffa\r\nb\r\n", "@@\n a\n+n\n b", "\ufeffa\r\nn\r\nb\r\n"],
    ["spaces for tabs", "f {\n\ta\n}\n", "@@\n f {\n     a\n+    b\n }", "f {\n\ta\n\tb\n}\n"],
    ["plain quotes for curly", "“a” – b\nc\n", '@@\n "a" - b\n-c\n+d', "“a” – b\nd\n"],
    ["a header as context", "*** Add File: x\na\n", "@@\n *** Add File: x\n-a\n+b", "*** Add File: x\nb\n"],
  ];
  expect(await patchEach(rows)).toEqual(
    rows.map(([name, , , text]) => ({ name, text, result: expect.stringMatching(/^Updated/) })),
  );
});

test("a hunk with no sure place changes nothing", async () => {
  const rows = [
    ["two places", "x\ny\nx\n", "@@\n-x\n+z", "Hunk 1 matches at lines 1, 3"],
    ["none", "let a = 1\n", "@@\n-let a = 2\n+b", "1\tlet a = 1"],
    ["out of order", "a\nb\n", "@@\n-b\n+B\n@@\n-a\n+A", "Hunk 2 matches at line 1"],
    ["an unknown @@ line", "a\n", "@@ def g\n-a\n+b", "'@@ def g'"],
    ["a line with no sign", "a\nb\n", "@@\na\n-b", "Line 4 of the patch"],
    ["an indentation that is already made", "  a\n", "@@\n-a\n+  a", "is indented unlike"],
    ["no hunk", "a\n", "", "no hunk follows"],
    ["an omission", "a()\nb()\n", "@@\n-a()\n-b()\n+// ... rest unchanged", "would be lost"],
  ];
  expect(await patchEach(rows)).toEqual(
    rows.map(([name, text, , advice]) => ({ name, text, result: expect.stringContaining(advice) })),
  );
});

test("if one file cannot be changed, none is", async () => {
  const place = await scratch({ files: { a: "1\n", gone: "1\n" } });
  const good = ["*** Add File: new/deep/b", "+b", ...update("a", "1", "2"), "*** Delete File: gone"];
  // Only the write finds out that its folder is a file.
  const steps = [
    patch(...good, ...update("missing", "1", "2")),
    patch(...good, "*** Add File: new/deep/b/c", "+c"),
  ];
  const results = await runCalls(place, steps);
  expect(results).toEqual(steps.map(() => expect.stringContaining("Nothing was changed")));
  expect([place.read("a"), place.exists("gone"), place.exists("new")]).toEqual(["1\n", true, false]);
});

test("with no checkpoint, only a file that has been seen is deleted or replaced", async () => {
  const place = await scratch({ files: { a: "A\n", b: "B\n", c: "C\n" }, settings: { checkpoints: false } });
  symlinkSync("a", place.path("link"));
  const results = await runCalls(place, [
    patch("*** Delete File: a"),
    patch("*** Add File: a", "+new"),
    patch("*** Update File: b", "*** Move to: a"),
    patch("*** Update File: link", "*** Move to: d"),
    patch("*** Update File: b", "*** Move to: moved"),
    patch("*** Add File: moved", "+new"),
    ["Read", { file_path: "c" }],
    patch("*** Delete File: c"),
  ]);
  const said = [
    "no checkpoint holds it",
    "Read it",
    "exists",
    "is a link",
    "Moved",
    "Read it",
    "C",
    "Deleted",
  ];
  expect(results).toEqual(said.map((text) => expect.stringContaining(text)));
  expect([place.read("a"), place.read("moved"), place.exists("c")]).toEqual(["A\n", "B\n", false]);
});

test("typed into Bash, it is the same plan", async () => {
  const place = await scratch({ files: { a: "1\n", "my dir/b": "1\n" } });
  const [, { command: line }] = typed("", ...update("a", "$HOME", "3"));
  const results = await runCalls(
    place,
    [
      typed("", ...update("a", "1", "$HOME")),
      typed("cd 'my dir' && ", ...update("b", "1", "2")),
      ["Bash", { ...typed("", ...update("b", "2", "3"))[1], workdir: "my dir" }],
      typed("cd nowhere && ", "*** Add File: c", "+c"),
      ["Bash", { command: `${line}touch ran` }],
      ["Bash", { command: line.replace("'EOF'", "EOF") }],
    ],
    ["--permission-mode", "acceptEdits"],
  );
  const said = ["Updated", "Updated", "Updated", "not a folder", "all of the command", "<<'EOF'"];
  expect(results).toEqual(said.map((text) => expect.stringContaining(text)));
  expect([place.read("a"), place.read("my dir/b"), place.exists("ran")]).toEqual(["$HOME\n", "3\n", false]);
});

describe("what holds for Edit and Write holds for a patch", () => {
  test("a person is asked once, and sees every file", async () => {
    const script = [callTool(...typed("", ...update("a", "1", "2"), "*** Delete File: b")), say("ok")];
    const place = await scratch({ files: { a: "1\n", b: "doomed\n" }, script });
    const { json } = await place.belay(["-p", "go", "--json", "--permission-mode", "default"]);
    expect(json.error.details.preview).toMatch(/-1\n\+2\n.*\+\+\+ \/dev\/null.*-doomed/s);
    expect(place.exists("b")).toBe(true);
    await place.shell(json.error.retry);
    expect([place.read("a"), place.exists("b")]).toEqual(["2\n", false]);
  });

  test("rules about paths, at both ends of a move", async () => {
    const place = await scratch({ files: { a: "1\n", "kept/b": "1\n", private: "1\n" } });
    const steps = [
      patch(...update("a", "1", "2"), "*** Delete File: kept/b"),
      typed("cd kept && ", ...update("b", "1", "2")),
      patch("*** Update File: a", "*** Move to: kept/a"),
      patch("*** Update File: private", "*** Move to: public"),
    ];
    const results = await runCalls(place, steps, ["-y", "--disallowed-tools", "Edit(kept/**),Read(private)"]);
    expect(results).toEqual(steps.map(() => expect.stringMatching(/denies it|may not be read/)));
    expect([place.read("a"), place.read("kept/b"), place.exists("public")]).toEqual(["1\n", "1\n", false]);
  });

  test("rules that name a whole tool", async () => {
    const settings = { permissions: { allow: ["Edit", "Write"], ask: ["Write"] } };
    const place = await scratch({ files: { a: "1\n" }, settings });
    const steps = [patch(...update("a", "1", "2")), patch("*** Delete File: a")];
    const results = await runCalls(place, steps, ["--permission-mode", "dontAsk"]);
    expect(results).toEqual([
      expect.stringContaining("Updated"),
      expect.stringContaining("the rule Write asks"),
    ]);

    await runCalls(
      place,
      [typed("", ...update("a", "2", "3"))],
      ["-y", "--disallowed-tools", "Edit", ...GPT],
    );
    expect(offered(place.model.requests.at(-1))).not.toContain("apply_patch");
    expect(place.read("a")).toBe("2\n");
  });

  test("hooks, which see an Edit or a Write for each file", async () => {
    const hooks = {
      PreToolUse: [{ matcher: "^Write$", hooks: [command("grep -q frozen && exit 2; true")] }],
      PostToolUse: [{ matcher: "apply_patch", hooks: [command("cat >> log; echo >> log")] }],
    };
    const place = await scratch({ files: { a: "1\n", frozen: "1\n" }, settings: { hooks } });
    const [blocked] = await runCalls(place, [
      patch(...update("a", "1", "3"), "*** Delete File: frozen"),
      typed("", ...update("a", "1", "2"), "*** Add File: b", "+b"),
    ]);
    expect([blocked, place.exists("frozen")]).toEqual([expect.stringContaining("Blocked"), true]);
    expect(
      place
        .read("log")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    ).toMatchObject([
      { tool_name: "Edit", tool_input: { file_path: place.path("a"), old_string: "1", new_string: "2" } },
      { tool_name: "Write", tool_input: { file_path: place.path("b"), content: "b\n" } },
    ]);
  });

  test("a marker does not take a secret's place", async () => {
    const place = await scratch({ files: { ".env": "API_TOKEN=f8Kq2mZx91LbTr7Wc4Hs\n" } });
    const [, result] = await runCalls(place, [
      ["Read", { file_path: ".env" }],
      patch("*** Add File: .env", "+API_TOKEN=<REDACTED>"),
    ]);
    expect(result).toContain("stands for a secret");
  });

  test("a read-only subagent has it in neither form", async () => {
    const delegate = callTool("Agent", { description: "d", prompt: "p", subagent_type: "Plan" });
    const lines = update("a", "1", "2");
    const script = [
      delegate,
      callTool(...patch(...lines)),
      callTool(...typed("", ...lines)),
      say("child"),
      say("parent"),
    ];
    const place = await scratch({ files: { a: "1\n" }, script });
    expect((await place.belay(["-p", "go", "-y", ...GPT])).stdout).toBe("parent\n");
    expect(
      place.model.requests.slice(0, 2).map((request) => offered(request).includes("apply_patch")),
    ).toEqual([true, false]);
    expect(place.read("a")).toBe("1\n");
  });
});

test("the offer follows the model that answers, and either model's tool keeps working after a failover", async () => {
  const script = [
    callTool(...patch(...update("a", "1", "2"))),
    badRequest("model: gone", 404),
    callTool(...patch(...update("a", "2", "3"))),
    say("ok"),
  ];
  const place = await scratch({ files: { a: "1\n" }, script });
  expect((await place.belay(["-p", "go", "-y", ...GPT, "--fallback-model", "sonnet"])).stdout).toBe("ok\n");
  const editors = (request) => offered(request).filter((name) => /^(Write|Edit|apply_patch)$/.test(name));
  expect([0, -1].map((index) => editors(place.model.requests.at(index)))).toEqual([
    ["Edit", "apply_patch"],
    ["Write", "Edit"],
  ]);
  expect(Buffer.byteLength(place.model.requests[0].raw)).toBeLessThan(8000);
  expect(place.read("a")).toBe("3\n");
});

test("a patch works on a virtual workspace's files", async () => {
  const place = await scratch();
  const steps = [
    patch("*** Add File: a", "+1", "*** Add File: b", "+1"),
    patch("*** Update File: a", "*** Move to: sub/c", "@@", "-1", "+2", "*** Delete File: b"),
    ["Bash", { command: "cat sub/c; test -e a -o -e b || echo gone" }],
  ];
  expect((await runCalls(place, steps, ["-y", "--workspace", "virtual"])).at(-1)).toMatch(/^2\ngone/);
});

test("an unseen file that checkpoints leave out is not deleted, even under -y", async () => {
  const place = await scratch({ files: { "nested/.git/HEAD": "ref\n" } });
  const [result] = await runCalls(place, [patch("*** Delete File: nested/.git/HEAD")]);
  expect([result, place.exists("nested/.git/HEAD")]).toEqual([
    expect.stringContaining("no checkpoint holds it"),
    true,
  ]);
});
