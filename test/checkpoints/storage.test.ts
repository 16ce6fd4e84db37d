import { existsSync, readdirSync, rmSync, statSync, truncateSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeRewind, listCheckpoints, sessionDiff } from "../../src/run/checkpoints.ts";
import { callTool, say } from "../../src/testing.ts";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";
import {
  bash,
  checkpoints,
  copiesOf,
  openSession,
  preview,
  read,
  rewind,
  skipAhead,
  turn,
  write,
} from "./support.ts";

const storedPaths = (place) =>
  Object.keys(place.stored({ copies: true })).filter((path) => /file-(history|contents)/.test(path));

test("a run that only reads, is refused, or has checkpoints off stores nothing", async () => {
  const place = await scratch({ files: { a: "0" } });
  await turn(place, [["Read", { file_path: "a" }], bash("cat a")]);
  await turn(place, [write("a", "1")], ["--disallowed-tools", "Write"]);
  place.write(join(place.data, "settings.json"), { checkpoints: false });
  await turn(place, [read("a"), write("a", "2")]);
  expect(await checkpoints(place)).toEqual([]);
  expect(storedPaths(place)).toEqual([]);
});

test("a failure warns once, and the run goes on", async () => {
  const script = [callTool(...write("a", "1")), callTool(...write("b", "1")), say("done")];
  const place = await scratch({ script });
  place.write(join(place.data, "file-history"), "not a folder");
  const { exitCode, stderr } = await place.belay(["-p", "go", "-y"]);
  expect([exitCode, stderr.match(/A checkpoint failed/g).length, place.read("b")]).toEqual([0, 1, "1"]);
});

test("the home folder is not copied, but Write is covered there", async () => {
  const place = await scratch({
    script: [callTool(...write("a", "1")), callTool(...bash("touch c")), say("done")],
  });
  const options = { cwd: place.home };
  place.write(join(place.home, "diary"), "dear diary");
  const { stderr } = await place.belay(["-p", "go", "-y", "--session-id", "s"], options);
  expect(stderr.match(/cover only Write and Edit/g)).toHaveLength(1);
  const { json } = await place.belay(["sessions", "rewind", "s", "--approve", "--json"], options);
  expect(json).toMatchObject({ created: ["a"], notes: [expect.stringContaining("home folder")] });
  expect(copiesOf(place, "dear diary")).toBe(0);
});

test("Belay's own folder inside the project is left out", async () => {
  const place = await scratch({ files: { a: "0" }, env: { BELAY_HOME: "state" } });
  await turn(place, [bash("echo 1 > a")]);
  expect(await rewind(place)).toMatchObject({ restored: ["a"], created: [], unrestorable: [], kept: [] });
});

test("sessions share private copies, which go with the last session that needs them", async () => {
  const place = await scratch({ files: { shared: "in both sessions", gone: "only in the first" } });
  await runCalls(place, [bash("rm gone")], ["-y", "--session-id", "first"]);
  await turn(place, [bash("rm shared")]);
  expect(copiesOf(place, "in both sessions")).toBe(1);
  for (const path of storedPaths(place))
    expect([statSync(path).mode & 0o777, statSync(join(path, "..")).mode & 0o777]).toEqual([0o600, 0o700]);

  await place.belay(["sessions", "delete", "first", "--approve"]);
  expect(copiesOf(place, "only in the first")).toBe(0);
  await rewind(place);
  expect(place.read("shared")).toBe("in both sessions");
  await place.belay(["sessions", "delete", "s", "--approve"]);
  expect(copiesOf(place, "in both sessions")).toBe(0);
  expect(readdirSync(join(place.data, "file-history"))).toEqual([]);
});

test("copies are collected after a session's folder is removed by hand, and after 30 days", async () => {
  const place = await scratch({ files: { a: "text of a", b: "text of b" } });
  await runCalls(place, [bash("rm a")], ["-y", "--session-id", "first"]);
  rmSync(join(place.data, "file-history/first"), { recursive: true });
  const session = await openSession(place);
  await session.send(bash("rm b"));
  expect([copiesOf(place, "text of a"), copiesOf(place, "text of b")]).toEqual([0, 1]);
  skipAhead(31 * 86_400_000);
  await session.send(bash("touch c"));
  expect(copiesOf(place, "text of b")).toBe(0);
  expect(await listCheckpoints(session.project, "s")).toMatchObject([{ id: "2" }]);
});

test("two projects keep their sessions of one name apart", async () => {
  const place = await scratch({ files: { a: "0" } });
  const other = await scratch({ env: { BELAY_HOME: place.data } });
  await turn(place, [read("a"), write("a", "1")]);
  await turn(other, [write("b", "1")]);
  await other.belay(["sessions", "delete", "s", "--approve"]);
  expect((await preview(place)).restored).toEqual(["a"]);
});

test("a damaged copy is listed, and not written", async () => {
  const place = await scratch({ files: { big: "x".repeat(300_000), small: "0" } });
  await turn(place, [bash("rm big small")]);
  truncateSync(
    storedPaths(place).find((path) => path.endsWith(".whole")),
    10,
  );
  expect(await rewind(place)).toMatchObject({ deleted: ["small"], unrestorable: [{ file: "big" }] });
});

test("the last 100 are kept, and edits of one size in quick succession are all seen", async () => {
  const place = await scratch();
  const session = await openSession(place);
  for (let count = 100; count <= 201; count++) await session.send(write("a", String(count)));
  const kept = await listCheckpoints(session.project, "s");
  expect([kept.length, kept[0].id, kept.every(({ fileCount }) => fileCount === 1)]).toEqual([100, "3", true]);
  await (await session.plan("3")).apply();
  expect(place.read("a")).toBe("101");
});

test("once files have settled, a change that keeps their size and time is still seen", async () => {
  const place = await scratch({ files: { ".gitignore": "b\n", "x/y/a": "0", "x/y/b": "0", "x/z/c": "0" } });
  utimesSync(place.path("x/y/a"), 1000, 1000);
  place.write("model", "");
  utimesSync(place.path("model"), 1000, 1000);
  skipAhead(60_000);
  const session = await openSession(place);
  await session.send(bash("printf 1 > x/y/a; touch -r model x/y/a; : > .gitignore"));
  expect((await session.plan()).restored).toEqual([".gitignore", "x/y/a"]);
  await session.send(bash("rm x/y/b; touch x/z/new"));
  expect(await session.plan()).toMatchObject({ deleted: ["x/y/b"], created: ["x/z/new"] });
});

test("the process that holds a session rewinds it, unless a file has changed since the preview", async () => {
  const place = await scratch({ files: { a: "0" } });
  const session = await openSession(place);
  await session.send(read("a"), write("a", "1"), write("\u001b[2J", "1"));
  const stale = await session.plan();
  expect(describeRewind(stale)).toContain("Remove:\n  \\u001b[2J");
  place.write("a", "user");
  await expect(stale.apply()).rejects.toThrow("changed since the preview");
  expect(await (await session.plan("1", { force: true })).apply()).toEqual({
    undoId: "2",
    undo: "belay sessions rewind s 2",
    failed: [],
  });
  expect([place.read("a"), existsSync(place.path("\u001b[2J"))]).toEqual(["0", false]);
  await session.send();
  expect(place.model.requests.at(-1).raw).toContain("The user rewound 2 files");
});

test("a session's diff runs from its first checkpoint, without secrets", async () => {
  const place = await scratch({ files: { a: "one\ntwo\n", gone: "bye", image: "\0", script: "x" } });
  const session = await openSession(place);
  session.project.secrets.add("hunter2-hunter2");
  expect(await sessionDiff(session.project, "s")).toBe("");
  await session.send(read("a"), write("a", "one\n2\n"));
  await session.send(bash("rm gone; echo >> image; chmod 700 script"));
  place.write("sub/key", "hunter2-hunter2\n");
  expect((await sessionDiff(session.project, "s")).split("\n")).toEqual([
    ...["--- a/a", "+++ b/a", "@@ -1,2 +1,2 @@", " one", "-two", "+2"],
    ...["--- a/gone", "+++ /dev/null", "@@ -1,1 +0,0 @@", "-bye", "\\ No newline at end of file"],
    "Binary files a/image and b/image differ",
    expect.stringMatching(/^Mode of script changed from 6\d\d to 700$/),
    ...["--- /dev/null", "+++ b/sub/key", "@@ -0,0 +1,1 @@", "+<REDACTED>", ""],
  ]);
});
