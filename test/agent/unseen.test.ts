import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { compact } from "../../src/agent/compaction/compact.ts";
import { expandMentions } from "../../src/run/mentions/expand.ts";
import { callTool, say } from "../../src/testing.ts";
import { openFace, signal } from "../memory/support.ts";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";
import { byPrompt, resultsOf, task, together } from "./subagent-support.ts";

const FOUR = "a\nb\nc\nd\n";
const REPLACED = expect.stringMatching(/^Replaced /);
const refusal = (advice = "Read it, then Write") => expect.stringContaining(advice);

const read = (file_path, range = {}) => callTool("Read", { file_path, ...range });
const write = (file_path, content = "new") => callTool("Write", { file_path, content });
const edit = (old_string, new_string) => callTool("Edit", { file_path: "f", old_string, new_string });
const bash = (command) => callTool("Bash", { command });

/** An agent in a project with the file `f`. `last` plays a turn, and gives the result of its last call. */
async function withFile(content = FOUR, settings = undefined) {
  const place = await scratch({ files: { f: content, other: "unseen\n" }, settings });
  const { agent, turn } = await openFace(place, { permissionMode: "bypassPermissions" });
  async function after(prompt, ...replies) {
    await turn(prompt, ...replies, say("done"));
    return place.results().at(-1);
  }
  return { place, agent, after, last: (...replies) => after("go", ...replies) };
}

test.each([
  ["no Read", [], "Read it, then Write"],
  ["a Read of its start", [read("f", { limit: 3 })], "offset 4, then"],
  ["a Read of its end", [read("f", { offset: 2 })], "offset 1 and limit 1,"],
  ["Reads with a gap", [read("f", { limit: 1 }), read("f", { offset: 4 })], "offset 2 and limit 2,"],
  ["a Read past its end", [read("f", { offset: 9 })], "Read it, then Write"],
  ["a search", [callTool("Grep", { pattern: "a", output_mode: "content" })], "Read it, then Write"],
  ["an Edit with no Read", [edit("d", "D"), edit("D", "d")], "Read it, then Write"],
])("after %s, Write is refused and says what to read", async (_, calls, advice) => {
  const { place, last } = await withFile();
  expect(await last(...calls, write("f"))).toEqual(refusal(advice));
  expect(place.read("f")).toBe(FOUR);
});

test.each([
  ["Reads that add up", [read("f", { offset: 3 }), read("f", { limit: 2 })]],
  ["a Read in full and then one in part", [read("f"), read("f", { limit: 1 })]],
  ["a Read and its own edits", [read("f"), edit("a", "x\ny"), bash("sed -i -e s/b/B/ f; echo e >> f")]],
  ["a Read and a command that only touches it", [read("f"), bash("touch f")]],
  ["its own Write", [bash("rm f"), write("f", "mine")]],
])("after %s, Write replaces the file", async (_, calls) => {
  const { place, last } = await withFile();
  expect([await last(...calls, write("f")), place.read("f")]).toEqual([REPLACED, "new"]);
});

test.each(["cat other >> f", "cp other f", 'echo "$(cat other)" >> f', "cat other | sed s/x/y/ > f"])(
  "what `%s` brings into a file has not been seen",
  async (command) => {
    const { place, last } = await withFile();
    expect(await last(read("f"), bash(command), write("f"))).toEqual(refusal());
    expect(place.read("f")).toContain("unseen");
  },
);

test.each([
  ["", "new"],
  ["\n", "new"],
  ["same", "same"],
])("%j needs no Read to become %j, since nothing is lost", async (before, content) => {
  const { last } = await withFile(before);
  expect(await last(write("f", content))).toEqual(REPLACED);
});

test("lines that an edit may have moved do not add up", async () => {
  const { last } = await withFile();
  expect(
    await last(read("f", { limit: 2 }), edit("a\nb\n", ""), read("f", { offset: 2 }), write("f")),
  ).toEqual(refusal("offset 1 and limit 1"));
});

test("a Read in the same reply as the Write has not reached the model", async () => {
  const { last } = await withFile();
  expect(await last(together(read("f"), write("f")))).toEqual(refusal());
  expect(await last(write("f"))).toEqual(REPLACED);
});

test("a file is the same through a link", async () => {
  const { place, last } = await withFile();
  symlinkSync("f", place.path("link"));
  expect(await last(write("link"))).toEqual(refusal());
  expect(await last(read("f"), write("link"))).toEqual(REPLACED);
});

describe("what Read cuts", () => {
  test.each([
    ["by lines", "line\n".repeat(2001), 2001],
    ["by size", `${"x".repeat(1000)}\n`.repeat(120), 100],
  ])("%s can be read as the refusal says", async (_, content, offset) => {
    const { last } = await withFile(content);
    expect(await last(read("f"), write("f"))).toEqual(refusal(`offset ${offset}, then`));
    expect(await last(read("f", { offset }), write("f"))).toEqual(REPLACED);
  });

  test.each([2001, 9000])("from a line of %i characters is shown when it is read alone", async (length) => {
    const line = "x".repeat(length);
    const { last } = await withFile(`a\n${line}\nc`);
    expect(await last(read("f"))).toContain(`[line cut: ${length - 2000} more`);
    expect(await last(write("f"))).toEqual(refusal("offset 2 and limit 1"));
    expect(await last(read("f", { offset: 2, limit: 1 }))).toContain(`2\t${line}\n`);
    expect(await last(write("f"))).toEqual(REPLACED);
  });

  test("from a line that no result can hold is left to Edit", async () => {
    const { last } = await withFile("x".repeat(200_000));
    expect(await last(read("f", { limit: 1 }), write("f"))).toEqual(
      refusal("too long for Read to show. Use Edit"),
    );
  });
});

describe("a mention", () => {
  test.each([
    ["@f", REPLACED],
    ["@f[1:2] and @f[3:]", REPLACED],
    ["@f[1:2]", refusal("offset 3")],
  ])("%s counts for the lines that it attaches", async (prompt, result) => {
    const { agent, after } = await withFile();
    expect(await after(await expandMentions(prompt, agent, signal), write("f"))).toEqual(result);
  });

  test("in a prompt that was never sent counts for nothing", async () => {
    const { agent, after } = await withFile();
    await expect(expandMentions("@f and @file:missing", agent, signal)).rejects.toThrow("missing");
    expect(await after(await expandMentions("@other", agent, signal), write("f"))).toEqual(refusal());
  });
});

test("a Read that a summary replaced is gone, and one that it kept still counts", async () => {
  const { place, agent, last } = await withFile("line\n".repeat(500));
  await last(read("f"), read("other"));
  place.model.steps.push(say("A summary."));
  expect(await compact(agent, signal)).toBe(true);
  expect([await last(write("f")), await last(write("other"))]).toEqual([refusal(), REPLACED]);
});

test("a subagent has seen what it read itself, or was given with the conversation", async () => {
  const place = await scratch({
    files: { f: FOUR, g: FOUR },
    script: [
      read("f"),
      ...byPrompt({ go: [undefined, task("typed"), say("done")], typed: [write("f"), say("ok")] }).slice(
        0,
        4,
      ),
    ],
  });
  await place.belay(["-p", "go", "-y", "--session-id", "one"]);
  expect(resultsOf(place, "typed")).toEqual([refusal()]);

  const fork = task("fork", { subagent_type: undefined });
  place.model.steps.push(fork, write("g"), write("f"), say("ok"), say("done"));
  await place.belay(["-p", "again", "-y", "--resume"]);
  expect([place.read("f"), place.read("g")]).toEqual(["new", FOUR]);
});

test("what was read lasts through a resume and a parked question, and nobody is asked about a refusal", async () => {
  const place = await scratch({ files: { f: FOUR } });
  await runCalls(place, [["Read", { file_path: "f", limit: 2 }]]);
  place.model.steps.push(write("f"), read("f", { offset: 3 }), write("f"), say("done"));
  const { json } = await place.belay(["-p", "go", "--resume", "--permission-mode", "default", "--json"]);
  expect([place.results()[1], place.read("f")]).toEqual([refusal("offset 3"), FOUR]);
  expect([(await place.shell(json.error.retry)).exitCode, place.read("f")]).toEqual([0, "new"]);
});

test("the same holds on a mount", async () => {
  const place = await scratch({
    files: {
      "data/f": FOUR,
      "belay.yaml": "mounts: { /data: { resource: disk, mode: write, config: { root: data } } }",
    },
  });
  const put = ["Write", { file_path: "/data/f", content: "new" }];
  const results = await runCalls(
    place,
    [put, ["Read", { file_path: "/data/f" }], put],
    ["-y", "--trust", "--workspace", "virtual"],
  );
  expect([results[0], results[2], place.read("data/f")]).toEqual([refusal(), REPLACED, "new"]);
});
