import { describe, expect, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { command } from "../agent/hooks/support.ts";
import { byPrompt, task } from "../agent/subagent-support.ts";
import { scratch } from "../support/scratch.ts";
import { bash, files, openSession, preview, read, rewind, stateOf, turn, write } from "./support.ts";

/** A command that says it has begun, and lasts until the test lets it go. Both signs are outside the project. */
const waiting = "touch ~/begun; until [ -e ~/go ]; do sleep 0.02; done";
const begun = (place) => vi.waitUntil(() => place.exists(`${place.home}/begun`), { timeout: 20_000 });
const letGo = (place) => place.write(`${place.home}/go`, "");

test("saves while the model thinks stay, and a file goes back only as far as the user's last save", async () => {
  const place = await scratch({ files: { a: "0", early: "0", late: "0", mine: "0" } });
  const session = await openSession(place);
  await session.send(
    read("a"),
    write("a", "1"),
    () => ["early", "mine", "new"].map((name) => place.write(name, "user")),
    bash("echo agent | tee -a early late"),
    () => place.write("late", "user"),
  );
  const done = await session.rewind();
  expect([done.restored, files(done.conflicts), done.kept]).toEqual([
    ["a", "early"],
    ["late"],
    ["mine", "new"],
  ]);
  expect(["a", "early", "late"].map((name) => place.read(name))).toEqual(["0", "user", "user"]);
});

test("a save that the agent then deleted comes back, with the folder that the agent had made", async () => {
  const place = await scratch();
  const session = await openSession(place);
  await session.send(bash("mkdir lib"), () => place.write("lib/mine", "user"), bash("rm lib/mine"));
  expect(await session.rewind()).toMatchObject({ deleted: ["lib/mine"], created: [], failed: [] });
});

test("a save during a command that only reads stays, and so does what a background job writes later", async () => {
  const place = await scratch({ files: { a: "0", b: "0" } });
  await place.shell("mkfifo ~/pipe");
  const session = await openSession(place);
  const job = "(cat ~/pipe > /dev/null; echo job > b; touch ~/begun) > /dev/null 2>&1 &";
  await session.send(bash(`echo 1 > a; ${job}`));
  await place.shell("echo > ~/pipe");
  await begun(place);
  const sent = session.send(bash("cat ~/pipe"));
  await place.shell("(echo user > c; echo done) > ~/pipe");
  await sent;
  expect(await session.rewind("1")).toMatchObject({ restored: ["a"], kept: ["b", "c"], created: [] });
});

test("what another run writes during one of this run's commands is flagged and kept", async () => {
  const place = await scratch({ files: { a: "0", b: "0", c: "0" } });
  const [first, second] = [await openSession(place), await openSession(place, { sessionId: "t" })];
  place.model.steps.push(callTool(...bash(`echo first > a; ${waiting}`)));
  const sent = first.prompt();
  await begun(place);
  await second.send(read("b"), write("b", "second"), bash("echo second > c"));
  place.model.steps.push(say("done"));
  letGo(place);
  await sent;
  const done = await first.rewind();
  expect([done.restored, files(done.conflicts)]).toEqual([["a"], ["b", "c"]]);
  expect(await second.rewind()).toMatchObject({ restored: ["b", "c"], conflicts: [] });
});

test("a subagent's command in the background overlaps with the agent's own calls", async () => {
  const place = await scratch({ files: { ".gitignore": "hidden\n", a: "0", b: "0", c: "0", hidden: "0" } });
  const before = stateOf(place.project);
  const scripts = {
    child: [callTool(...bash(`echo 1 > a; ${waiting}; echo 2 >> b`)), say("done")],
    go: [
      task("child", { run_in_background: true }),
      callTool(...bash("until [ -e ~/begun ]; do sleep 0.02; done; echo 1 > c")),
      ...["b", "hidden"].map((file_path) =>
        callTool("Edit", { file_path, old_string: "0", new_string: "1" }),
      ),
      callTool(...bash("touch ~/go")),
      say("waiting"),
      say("done"),
    ],
  };
  place.model.steps.push(...byPrompt(scripts));
  await place.belay(["-p", "go", "-y", "--session-id", "s"]);
  const { restored, conflicts } = await rewind(place);
  expect([restored, conflicts]).toEqual([["a", "b", "c", "hidden"], []]);
  expect(stateOf(place.project)).toEqual(before);
});

test("a save in the middle of the scan before a command is flagged and kept", async () => {
  const place = await scratch({ files: { "early/a": "0", "late/z": "0" } });
  // The scan has read the first file, and is held up at the last.
  const saver = `
    const fs = require("node:fs");
    const real = fs.readFileSync;
    fs.readFileSync = (path, ...rest) => {
      if (String(path).endsWith("/late/z") && real("early/a", "utf8") === "0") {
        fs.writeFileSync("early/a", "user");
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
      }
      return real(path, ...rest);
    };`;
  place.write(`${place.home}/saver.cjs`, saver);
  place.model.steps.push(callTool(...bash("echo 1 > late/z")), say("done"));
  const env = { NODE_OPTIONS: `--require ${place.home}/saver.cjs` };
  await place.belay(["-p", "go", "-y", "--session-id", "s"], { env });
  expect(await preview(place)).toMatchObject({ restored: ["late/z"], conflicts: [{ file: "early/a" }] });
});

test("what a hook makes of an edit is the agent's", async () => {
  const hooks = { PostToolUse: [{ hooks: [command("echo formatted | tee -a a b")] }] };
  const place = await scratch({ files: { a: "0", b: "0" }, settings: { hooks } });
  await turn(place, [read("a"), write("a", "1")]);
  expect(await preview(place)).toMatchObject({ restored: ["a", "b"], conflicts: [] });
});

describe("chosen files", () => {
  test("are named from the working folder, and the rest can follow", async () => {
    const place = await scratch({ files: { "src/a": "0", "src/b": "0", "old/deep/c": "0", same: "0" } });
    const before = stateOf(place.project);
    await turn(place, [bash("echo 1 | tee src/a src/b new; rm -r old")]);
    const args = [
      "sessions",
      "rewind",
      "s",
      "--json",
      "--file",
      "a",
      "--file",
      "../old",
      "--file",
      "../same",
    ];
    const asked = await place.belay(args, { cwd: place.path("src") });
    expect((await place.shell(asked.json.error.retry, { cwd: place.path("src") })).json).toMatchObject({
      restored: ["src/a"],
      deleted: ["old/deep/c"],
      created: [],
      notes: [expect.stringContaining("No change to same")],
    });
    expect((await rewind(place, "--file", "scr/b")).error.message).toContain("scr/b does not exist");
    expect(await rewind(place)).toMatchObject({ restored: ["src/b"], created: ["new"] });
    expect(stateOf(place.project)).toEqual(before);
  });
});

describe("a rewind that is killed", () => {
  /** Has the process kill itself just before its nth change to the project. */
  const killer = `
    const fs = require("node:fs");
    let left = Number(process.env.CHANGES);
    for (const name of ["renameSync", "unlinkSync", "rmdirSync", "mkdirSync"]) {
      const real = fs[name];
      fs[name] = (path, ...rest) => {
        if (String(path).startsWith(process.cwd()) && left-- === 0) process.kill(process.pid, "SIGKILL");
        return real(path, ...rest);
      };
    }`;

  test("finishes when it is run again, wherever it stopped, and is undone as one", async () => {
    const place = await scratch({
      files: { ".gitignore": ".env\n", ".env": "env", a: "a", file: "f", "folder/x": "x" },
    });
    const before = stateOf(place.project);
    await turn(place, [
      bash("mv .env env; echo 1 > a; rm -r file folder; mkdir file; echo 1 | tee file/y folder"),
    ]);
    const after = stateOf(place.project);
    place.write(`${place.home}/killer.cjs`, killer);
    const env = { NODE_OPTIONS: `--require ${place.home}/killer.cjs`, CHANGES: "2" };
    let kills = 0;
    while ((await place.belay(["sessions", "rewind", "s", "--approve"], { env })).signal) {
      expect(place.exists(".env") || place.exists("env")).toBe(true);
      expect(++kills).toBeLessThan(20);
    }
    expect([kills > 2, stateOf(place.project)]).toEqual([true, before]);
    expect((await rewind(place)).applied).toBe(false);
    await rewind(place, "2");
    expect(stateOf(place.project)).toEqual(after);
  });
});
