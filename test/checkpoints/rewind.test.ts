import { chmodSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";
import { bash, checkpoints, files, preview, read, rewind, stateOf, turn, write } from "./support.ts";

test("a shell's edit, deletion and new file are undone after a preview, and no .git is touched", async () => {
  const place = await scratch({
    files: {
      ".git/HEAD": "ref: main\n",
      ".gitignore": ".env\n",
      ".env": "A=1\n",
      "a.txt": "one\ntwo\n",
      "untracked.txt": "mine\n",
      "vendor/lib/.git/HEAD": "ref: lib\n",
      "vendor/lib/b.txt": "one\n",
    },
  });
  const { ".env": _lost, ...before } = stateOf(place.project);
  const repositories = () =>
    [".git", "vendor/lib/.git"].map((name) => stateOf(place.path(name), { times: true }));
  const untouched = repositories();
  await turn(place, [
    bash("sed -i.bak s/one/ONE/ a.txt vendor/lib/b.txt; rm a.txt.bak vendor/lib/b.txt.bak"),
    bash("rm untracked.txt .env; echo new > new.txt"),
  ]);

  const asked = await place.belay(["sessions", "rewind", "s", "--json"]);
  expect(asked.exitCode).toBe(3);
  expect(asked.json.error.details.preview.split("\n").slice(1)).toEqual([
    "Changes: 4 files, +3 -3",
    "Restore:",
    "  a.txt",
    "  vendor/lib/b.txt",
    "Bring back:",
    "  untracked.txt",
    "Remove:",
    "  new.txt",
    "Cannot be rewound:",
    "  .env: it is ignored",
  ]);
  expect(place.read("a.txt")).toBe("ONE\ntwo\n");

  expect((await place.shell(asked.json.error.retry)).json).toMatchObject({ applied: true, failed: [] });
  expect(stateOf(place.project)).toEqual(before);
  expect(repositories()).toEqual(untouched);
});

test("modes, links, odd files and changes of kind come back without a repository, and the rewind is undone", async () => {
  const big = Buffer.alloc(300_000, "\0\x01\xff", "latin1");
  const odd = ["line\nbreak", "é 空 $x", "-rf", "...", "__proto__", "back\\slash"];
  const place = await scratch({
    files: { "run.sh": "x", empty: "", big, file: "f", "folder/deep/a": "a", "locked/a": "a" },
  });
  rmSync(place.path(".git"), { recursive: true });
  for (const name of odd) place.write(`odd/${name}`, name);
  chmodSync(place.path("run.sh"), 0o755);
  mkdirSync(place.path("hollow"), { mode: 0o700 });
  symlinkSync("run.sh", place.path("link"));
  symlinkSync("nowhere", place.path("dangling"));
  const before = stateOf(place.project);
  await turn(place, [
    bash(`chmod 600 run.sh; echo x > empty; echo x >> big; rm -r odd folder file dangling hollow
      mkdir -p file/sub new/empty; echo x > file/sub/x; echo x > folder; ln -sf empty link; chmod 750 locked`),
  ]);
  const after = stateOf(place.project);

  const { stdout } = await place.belay(["sessions", "rewind", "s", "--approve"]);
  expect(stateOf(place.project)).toEqual(before);
  expect(stdout).toContain('  "odd/line\\nbreak"\n');
  await place.shell(`${/To undo: (.*)/.exec(stdout)[1]} --approve`);
  expect(stateOf(place.project)).toEqual(after);
});

test("an earlier checkpoint takes later turns back too, a subagent's changes included", async () => {
  const place = await scratch({ files: { a: "0", b: "0" } });
  await turn(place, [read("a"), write("a", "1"), write("a", "11")]);
  await turn(place, [["Read", { file_path: "a" }]]);
  place.model.steps.push(
    callTool("Agent", { description: "d", prompt: "p" }),
    callTool(...bash("echo 3 > b")),
  );
  place.model.steps.push(say("child done"), say("done"));
  await place.belay(["-p", "ask\n a subagent", "-y", "--session-id", "s"]);
  expect(await checkpoints(place)).toMatchObject([
    { id: "1", message: 1, prompt: "go", fileCount: 1 },
    { id: "2", message: 3, prompt: "ask a subagent", fileCount: 1 },
  ]);
  expect((await preview(place)).restored).toEqual(["b"]);
  expect((await preview(place, "9")).error).toMatchObject({ retry: "belay sessions checkpoints s" });
  await rewind(place, "1");
  expect([place.read("a"), place.read("b")]).toEqual(["0", "0"]);
});

test("the model hears of a rewind, keeps its conversation, and must read a rewound file again", async () => {
  const place = await scratch({ files: { a: "old" } });
  const edit = ["Edit", { file_path: "a", old_string: "old", new_string: "new" }];
  await turn(place, [edit]);
  const sent = place.model.requests.length;
  await rewind(place);
  const results = await turn(place, [write("a", "blind"), ["Read", { file_path: "a" }], edit]);
  expect(place.model.requests[sent].raw).toMatch(/"done".*The user rewound 1 file[^{]*\[\\"a\\"\].*"go"/);
  expect(results.at(-3)).toContain("Read it again");
  expect(place.read("a")).toBe("new");
});

describe("the user's own edits", () => {
  test("stay, and are flagged where the agent changed the file too, unless the rewind is forced", async () => {
    const place = await scratch({ files: { both: "0", between: "0", agent: "0", mine: "0" } });
    await turn(place, [bash("echo 1 | tee both between agent; mkdir new; echo 1 > new/a")]);
    place.write("between", "user");
    await turn(place, [bash("echo 2 > agent")]);
    for (const name of ["both", "mine", "new/mine"]) place.write(name, "user");
    const done = await rewind(place, "1");
    expect(done).toMatchObject({ created: ["new/a"], kept: ["mine", "new/mine"], failed: [] });
    expect(files(done.conflicts)).toEqual(["between", "both"]);
    const texts = () => ["agent", "both", "between", "mine", "new/mine"].map((name) => place.read(name));
    expect(texts()).toEqual(["0", "user", "user", "user", "user"]);
    const forced = await rewind(place, "1", "--force");
    expect(texts()).toEqual(["0", "0", "0", "user", "user"]);
    expect((await rewind(place, "1")).applied).toBe(false);
    await rewind(place, forced.undoId);
    expect(place.read("both")).toBe("user");
  });

  test("are told apart while a turn is parked, which keeps its one checkpoint", async () => {
    const script = [
      callTool(...read("a")),
      callTool(...write("a", "1")),
      callTool(...bash("touch c")),
      say("done"),
    ];
    const place = await scratch({
      files: { a: "0", b: "0" },
      script,
      settings: { permissions: { ask: ["Bash"] } },
    });
    const parked = await place.belay(["-p", "go", "--session-id", "s", "--json"]);
    place.write("a", "user");
    place.write("b", "user");
    expect((await place.shell(parked.json.error.retry)).exitCode).toBe(0);
    expect(await preview(place)).toMatchObject({
      checkpoint: { id: "1" },
      created: ["c"],
      conflicts: [{ file: "a" }],
      kept: ["b"],
    });
  });

  test.each(["SIGINT", "SIGKILL"])(
    "after %s, are told apart; a running session is refused",
    async (signal) => {
      const script = [callTool(...bash("echo 1 > a")), () => undefined];
      const place = await scratch({ files: { a: "0", b: "0" }, script });
      const { child, done } = place.start(["-p", "go", "-y", "--session-id", "s"]);
      await vi.waitUntil(() => place.model.requests.length === 2, { timeout: 20_000 });
      expect((await rewind(place)).error.code).toBe("SESSION_BUSY");
      child.kill(signal);
      await done;
      place.write("b", "user");
      expect(await preview(place)).toMatchObject({ restored: ["a"], conflicts: [], kept: ["b"] });
    },
  );

  test("cannot be told from those of a command in which Belay was killed, so both are flagged and kept", async () => {
    const script = [
      callTool(...bash("echo 1 > c")),
      callTool(...bash("echo 1 > a; touch started; sleep 60")),
    ];
    const place = await scratch({ files: { a: "0", b: "0", c: "0" }, script });
    const { child, done } = place.start(["-p", "go", "-y", "--session-id", "s"]);
    await vi.waitUntil(() => place.exists("started"), { timeout: 20_000 });
    child.kill("SIGKILL");
    await done;
    place.write("b", "user");
    const first = await rewind(place);
    expect([first.restored, files(first.conflicts)]).toEqual([["c"], ["a", "b", "started"]]);
    await rewind(place, "--force", "--file", "a");
    expect(["a", "b", "c"].map((name) => place.read(name))).toEqual(["0", "user", "0"]);
  });
});

test("a parked turn that is rewound still goes on, and hears of it after its call's result", async () => {
  const script = [
    callTool(...read("a")),
    callTool(...write("a", "1")),
    callTool(...bash("touch c")),
    say("done"),
  ];
  const place = await scratch({ files: { a: "0" }, script, settings: { permissions: { ask: ["Bash"] } } });
  const parked = await place.belay(["-p", "go", "--session-id", "s", "--json"]);
  await rewind(place);
  await place.shell(parked.json.error.retry);
  const parts = place.model.requests.at(-1).body.messages.flatMap(({ content }) => content);
  expect(parts.slice(-3).map(({ type }) => type)).toEqual(["tool_use", "tool_result", "text"]);
  expect(await preview(place)).toMatchObject({ created: ["c"], restored: [] });
});

describe("ignored files", () => {
  test("and files outside the project are covered once Write touches them, and otherwise listed", async () => {
    const place = await scratch({
      files: { ".gitignore": "\ufeffdist/\r\n*.env\r\n", "a.env": "0", "b.env": "0" },
    });
    const [outside, other] = ["outside", "other"].map((name) => join(place.root, name));
    place.write(outside, "0");
    await turn(place, [
      ...["a.env", "dist/new", outside, ".git/config"].flatMap((path) => [read(path), write(path, "1")]),
      bash(`echo 1 > b.env; echo 1 > ${other} 2> /dev/null`),
    ]);
    const done = await rewind(place);
    expect(done).toMatchObject({ restored: [outside, "a.env"], created: ["dist/new"] });
    expect(files(done.unrestorable)).toEqual([other, ".git/config", "b.env"]);
    expect(["a.env", outside, ".git/config"].map((name) => place.read(name))).toEqual(["0", "0", "1"]);
  });

  test("are not taken for new when the rules go, and a file that becomes ignored still comes back", async () => {
    const place = await scratch({
      files: { ".gitignore": ".env\ndeps/\n", ".env": "0", "deps/a": "0", a: "0" },
    });
    const before = stateOf(place.project);
    await turn(place, [bash("echo a > .gitignore; echo 1 > a")]);
    expect(await rewind(place)).toMatchObject({ created: [], restored: [".gitignore", "a"] });
    expect(stateOf(place.project)).toEqual(before);
  });

  test("follow nested ignore files, and a nested repository's own", async () => {
    const names = ["a.log", "s[1]/a.log", "s[1]/build/a", "s[1]/top", "s[1]/x/top", "repo/a.log", "repo/own"];
    const place = await scratch({
      files: {
        ".gitignore": "*.log\nbuild/\n",
        "s[1]/.gitignore": "!build/\n/top\n",
        "repo/.git/info/exclude": "own\n",
        ...Object.fromEntries(names.map((name) => [name, "0"])),
      },
    });
    await turn(place, [bash(`echo 1 | tee '${names.join("' '")}'`)]);
    expect((await preview(place)).restored).toEqual(["repo/a.log", "s[1]/build/a", "s[1]/x/top"]);
  });
});

describe("a link to outside the project", () => {
  async function linkedPlace() {
    const place = await scratch({ files: { "sub/a": "0", file: "0" } });
    const outside = join(place.root, "outside");
    place.write(join(outside, "a"), "theirs");
    return { place, outside };
  }

  test("that the agent made is replaced, not written through", async () => {
    const { place, outside } = await linkedPlace();
    const before = stateOf(place.project);
    await turn(place, [bash(`rm -r sub file; ln -s ${outside} sub; ln -s ${outside}/a file`)]);
    await rewind(place);
    expect(stateOf(place.project)).toEqual(before);
    expect(place.read(join(outside, "a"))).toBe("theirs");
  });

  test("that the user made stays, and what lay there is listed", async () => {
    const { place, outside } = await linkedPlace();
    await turn(place, [read("sub/a"), write("sub/a", "1")]);
    renameSync(place.path("sub"), join(place.root, "moved"));
    symlinkSync(outside, place.path("sub"));
    expect(files((await rewind(place, "--force")).unrestorable)).toEqual(["sub/a"]);
    expect(place.read(join(outside, "a"))).toBe("theirs");
  });
});

test("what has no copy is listed and never destroyed", async () => {
  const place = await scratch({ files: { big: Buffer.alloc(10 * 2 ** 20 + 1), grown: "0", file: "0" } });
  await turn(place, [bash("cat big >> grown; rm big file; mkdir -p file/.git; mkfifo pipe")]);
  const done = await rewind(place);
  expect([done.applied, files(done.conflicts)]).toEqual([false, ["grown"]]);
  expect(files(done.unrestorable)).toEqual(["big", "file", "file/.git", "pipe"]);
});

test("a virtual workspace's disk mounts are rewound, and the preview says what is not", async () => {
  const manifest = "mounts:\n  /data: { resource: disk, mode: write, config: { root: ./data } }\n";
  const place = await scratch({
    files: { "belay.yaml": manifest, ".gitignore": "*.env", "data/a": "0", "data/b.env": "0" },
  });
  const before = stateOf(place.project);
  await turn(
    place,
    [bash("echo 1 > /data/a"), read("/data/b.env"), write("/data/b.env", "1")],
    ["--workspace", "virtual", "--trust"],
  );
  expect(await rewind(place)).toMatchObject({
    restored: ["data/a", "data/b.env"],
    notes: [expect.stringContaining("only disk mounts")],
  });
  expect(stateOf(place.project)).toEqual(before);
});
