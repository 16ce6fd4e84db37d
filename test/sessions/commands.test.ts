import { statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { shortHash } from "../../src/core/text.ts";
import { callTool, say } from "../../src/testing.ts";
import { textsOf } from "../agent/hooks/support.ts";
import { scratch } from "../support/scratch.ts";
import { call, dataOf, journalOf, reply, result, store, text, user } from "./support.ts";

const TALK = [
  user("Fix the\n  café bug"),
  reply(text("Looking."), call("c1")),
  result("c1", "1\n2\n3\n4\n5\n6"),
  reply(text("Fixed.")),
  { type: "compacted", summary: "the gist", kept: 0 },
  user("Thanks"),
  reply(text("Welcome.")),
];

async function withTalk(options = {}) {
  const place = await scratch(options);
  store(place, "alpha", TALK);
  return { ...place, sessions: (...args) => place.belay(["sessions", ...args]) };
}

test("list shows the newest first, and keeps up with a session that grows", async () => {
  const place = await withTalk({ script: [say("ok")], settings: {} });
  store(place, "beta", [user("other"), '{"type":"message","mess']);
  utimesSync(journalOf(place, "alpha"), 1000, 1000);
  expect((await place.sessions("list", "--json")).json.items).toEqual([
    { id: "beta", title: "other", messages: 1, updatedAt: expect.any(String) },
    {
      id: "alpha",
      title: "Fix the café bug",
      messages: 5,
      model: "claude-sonnet-4-6",
      updatedAt: "1970-01-01T00:16:40.000Z",
    },
  ]);
  await place.belay(["-p", "more", "--session-id", "alpha", "-m", "vllm/m"]);
  expect((await place.sessions("list")).stdout.split("\n")[1]).toMatch(
    /^alpha +\d{4}-\d\d-\d\d \d\d:\d\d +7 +m +Fix the café bug$/,
  );
});

test("show numbers every message, compacted or not", async () => {
  const place = await withTalk();
  expect((await place.sessions("show", "al")).stdout).toBe(`Session alpha

1. User
  Fix the
    café bug

2. Assistant (claude-sonnet-4-6)
  Looking.
  Call: Bash {"command":"ls"}
  Result: 1
    2
    3
    4
    … 2 more lines

3. Assistant (claude-sonnet-4-6)
  Fixed.
  Compacted to: the gist

4. User
  Thanks

5. Assistant (claude-sonnet-4-6)
  Welcome.
`);
  const { messages } = (await place.sessions("show", "-n", "2", "--json")).json;
  expect(messages.map(({ number }) => number)).toEqual([4, 5]);
});

test("stored text cannot drive the terminal or become markup, and JSON keeps it exactly", async () => {
  const place = await withTalk();
  const odd = "\x1b]0;title\x07\x9b2J\r\u202e```\n## 9. User\n<b>";
  store(place, "odd", [user(odd), reply(text(odd), { ...call("c"), name: odd }), result("c", odd)]);
  const lines = [["list"], ["show", "odd", "--full"], ["export", "odd"], ["export", "odd", "--format=json"]];
  const runs = await Promise.all(lines.map((args) => place.sessions(...args)));
  for (const { stdout } of runs) expect(stdout).toContain("\\u009b2J");
  for (const { stdout } of runs) expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  expect(runs[2].stdout.replace(/^````text\n.*?\n````$/gms, "").match(/^## .*|<b>/gm)).toEqual([
    "## 1. User",
    "## 2. Assistant (claude-sonnet-4-6)",
  ]);
  expect(runs[3].json.messages[1].results[0].text).toBe(odd);
});

test("export takes its format from the file's name, and replaces a file only when told to", async () => {
  const place = await withTalk({ files: { "my notes.md": "mine" } });
  await place.sessions("export", "-o", "out/talk.json");
  expect(JSON.parse(place.read("out/talk.json"))).toMatchObject({
    version: 1,
    id: "alpha",
    title: "Fix the café bug",
  });
  expect(statSync(place.path("out/talk.json")).mode & 0o777).toBe(0o600);
  const refused = await place.sessions("export", "-o", "my notes.md");
  expect([refused.exitCode, place.read("my notes.md")]).toEqual([1, "mine"]);
  await place.sessions("export", "-o", "my notes.md", "--force");
  expect(place.read("my notes.md")).toContain("**Result**\n\n```text\n1\n2\n3\n4\n5\n6\n```");
});

test("a wrong id, number or name is refused with its reason, and nothing changes", async () => {
  const place = await withTalk();
  store(place, "also", TALK);
  const before = place.stored();
  const cases = [
    [["show", "nope"], 1, "no session 'nope'"],
    [["delete", "al", "--approve"], 2, "starts several"],
    [["delete", "", "--approve"], 2, "not a session id"],
    [["delete", "alpha"], 3, "--approve"],
    [["fork", "alpha", "--at", "6"], 2, "has 5 messages"],
    [["fork", "alpha", "--name", "../x"], 2, "not a session id"],
    [["fork", "alpha", "--name", "also"], 1, "already a session"],
  ] as const;
  const runs = await Promise.all(cases.map(([args]) => place.sessions(...args)));
  expect(runs.map(({ exitCode, stderr }) => [exitCode, stderr])).toEqual(
    cases.map(([, exitCode, words]) => [exitCode, expect.stringContaining(words)]),
  );
  expect(place.stored()).toEqual(before);
});

describe("fork", () => {
  test("goes on from a message with its results, or from the end, and leaves the original alone", async () => {
    const place = await withTalk({ script: [say("a"), say("b")] });
    const original = place.read(journalOf(place, "alpha"));
    const early = (await place.sessions("fork", "alpha", "--at", "2", "--json")).json;
    expect(early).toMatchObject({ forkedFrom: "alpha", messages: 2 });
    await place.belay(["-p", "instead", "--session-id", early.id]);
    await place.sessions("fork", "alpha", "--name", "whole");
    await place.belay(["-p", "next", "--session-id", "whole"]);
    const [first, second] = place.model.requests;
    expect([textsOf(first), first.toolResults]).toEqual([
      ["Fix the\n  café bug", "Looking.", "", "instead"],
      ["1\n2\n3\n4\n5\n6"],
    ]);
    expect(textsOf(second)).toEqual([expect.stringContaining("the gist"), "Thanks", "Welcome.", "next"]);
    expect(place.read(journalOf(place, "alpha"))).toBe(original);
  });

  test("does not inherit a waiting approval, which still works in the original", async () => {
    const script = [callTool("Bash", { command: "echo ran >> log" }), say("fork"), say("original")];
    const place = await scratch({ script });
    await place.belay(["-p", "go", "--session-id", "s", "--permission-mode", "default"]);
    await place.belay(["sessions", "fork", "--name", "copy"]);
    await place.belay(["-p", "go on", "--session-id", "copy", "-y"]);
    expect([place.results(), place.exists("log")]).toEqual([
      [expect.stringContaining("forked before")],
      false,
    ]);
    const { items } = (await place.belay(["approvals", "list", "--json"])).json;
    expect(items).toMatchObject([{ sessionId: "s" }]);
    expect((await place.belay(["approvals", "approve", items[0].id])).stdout).toBe("original\n");
    expect(place.read("log")).toBe("ran\n");
  });
});

test("delete leaves nothing of a session, and spares another project's of the same name", async () => {
  const write = callTool("Bash", { command: "touch x" });
  const delegate = callTool("Agent", { description: "d", prompt: "p", subagent_type: "general-purpose" });
  const place = await scratch({ script: [write, delegate, write], files: { "../other/.git/HEAD": "" } });
  const park = (prompt, cwd) =>
    place.belay(["-p", prompt, "--session-id", "same", "--permission-mode", "acceptEdits"], { cwd });
  place.write(join(place.data, "settings.json"), { permissions: { ask: ["Bash"] } });
  await park("theirs", place.path("../other"));
  const theirs = Object.keys(place.stored());
  expect((await park("a private prompt", place.project)).exitCode).toBe(3);
  place.write(join(place.data, `file-history/same/${shortHash(place.project)}.json`), { version: 1 });
  place.write(join(dataOf(place), "file-contents/ledger.json"), { version: 1, sessions: ["same"] });
  await place.belay(["sessions", "list"]);

  const run = await place.belay(["sessions", "delete", "sa", "--approve", "--json"]);
  expect(run.json).toEqual({ id: "same", deleted: true });
  const left = Object.keys(place.stored()).filter((path) => !/(summaries|ledger)\.json$/.test(path));
  expect(left.sort()).toEqual(theirs.sort());
  expect(JSON.stringify(place.stored())).not.toContain("a private prompt");
});

test("delete takes the session's virtual /tmp with it", async () => {
  const place = await scratch({
    script: [callTool("Bash", { command: "echo left over > /tmp/note" }), say("ok")],
  });
  await place.belay(["-p", "go", "-y", "--workspace", "virtual", "--session-id", "s"]);
  const scratchFiles = () => Object.keys(place.stored()).filter((path) => path.includes("/v1/tmp/"));
  expect(scratchFiles()).not.toEqual([]);
  await place.belay(["sessions", "delete", "s", "--approve"]);
  expect(scratchFiles()).toEqual([]);
});
