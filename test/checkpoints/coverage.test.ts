import { renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { expireCopies } from "../../src/checkpoints/collect.ts";
import { readHistory } from "../../src/checkpoints/history.ts";
import { Pace } from "../../src/checkpoints/pace.ts";
import { findRewind } from "../../src/checkpoints/rewind/apply.ts";
import { planSteps } from "../../src/checkpoints/rewind/plan.ts";
import { scopeOf, withStore } from "../../src/checkpoints/store.ts";
import { scratch } from "../support/scratch.ts";
import { bash, copiesOf, files, openSession, read, skipAhead, stateOf, write } from "./support.ts";

/** 540 MiB in all, which take no room. */
const flood = (folder) => `for n in $(seq 60); do truncate -s 9M ${folder}/big$n; done`;

describe("the limits", () => {
  test("leave out the oversized folder, and not the source beside it", async () => {
    const place = await scratch({ files: { "app/src/a": "0", "app/data/set/label": "0" } });
    await place.shell(flood("app/data/set"));
    const warnings = [];
    const session = await openSession(place, { warn: (text) => warnings.push(text) });
    await session.send(bash("rm app/src/a"), read("app/data/set/label"), write("app/data/set/label", "1"));
    expect(warnings).toEqual([expect.stringContaining("too large to copy: app/data/set/.")]);
    expect(await session.rewind()).toMatchObject({
      deleted: ["app/src/a"],
      restored: ["app/data/set/label"],
    });
  });

  test.each([".", "src", "out"])("do not stop a rewind after the turn has flooded %s", async (folder) => {
    const place = await scratch({ files: { top: "top", "src/a": "a", "src/b": "b" } });
    const session = await openSession(place);
    await session.send(bash(`rm src/a; mkdir -p out; ${flood(folder)}`), bash("rm top; echo 1 > src/b"));
    expect(await session.rewind()).toMatchObject({
      deleted: ["src/a", "top"],
      restored: ["src/b"],
      failed: [],
    });
  });

  test("do not keep a file from coming back that the turn made too large to scan", async () => {
    const place = await scratch({ files: { a: "small" } });
    const session = await openSession(place);
    await session.send(bash("truncate -s 11M a"));
    await session.rewind();
    expect(place.read("a")).toBe("small");
  });
});

test("a folder that a turn has ignored stays covered, in later turns too", async () => {
  const place = await scratch({ files: { "src/a": "a", "src/deep/b": "b", "src/c": "c" } });
  const before = stateOf(place.project);
  const session = await openSession(place);
  await session.send(write(".gitignore", "src/\n"), bash("rm src/a"));
  await session.send(bash("rm -r src/deep"), bash("rm src/c"), bash("echo again > src/c"));
  expect(files((await session.rewind("1")).unrestorable)).toEqual([]);
  expect(stateOf(place.project)).toEqual(before);
});

test("long work lets other events in, says how far it is after a second, and can be stopped", async () => {
  const [reports, controller] = [[], new AbortController()];
  const pace = new Pace({ signal: controller.signal, report: (text) => reports.push(text) });
  pace.progress = () => "halfway";
  const timer = setInterval(() => reports.length && controller.abort(new Error("stopped")), 5);
  async function work() {
    for (;;) if (pace.isDue) await pace.pause();
  }
  await expect(work().finally(() => clearInterval(timer))).rejects.toThrow("stopped");
  expect(reports[0]).toBe("halfway");
});

describe("a project's stored copies", () => {
  async function recorded() {
    const place = await scratch({ files: { ".gitignore": ".env\n", ".env": "0", a: "text of a" } });
    const session = await openSession(place);
    await session.send(bash("rm a"), read(".env"), write(".env", "1"));
    return { place, dataFolder: dirname(scopeOf(session.project).storeFolder) };
  }

  test("expire after its folder is gone, and not before their time", async () => {
    const { place, dataFolder } = await recorded();
    rmSync(place.project, { recursive: true });
    await expireCopies(dataFolder, place.env);
    expect(copiesOf(place, "text of a")).toBe(1);
    skipAhead(31 * 86_400_000);
    await expireCopies(dataFolder, place.env);
    expect([copiesOf(place, "text of a"), place.exists(join(place.data, "file-history/s"))]).toEqual([
      0,
      false,
    ]);
  });

  /** What a rewind would do from another folder that has the same store. */
  async function stepsFrom(root, { place, dataFolder }) {
    return withStore(scopeOf({ root, env: place.env }, dataFolder), async (store) => {
      const history = await readHistory(store, "s");
      const { checkpoint } = findRewind(store, history, undefined, {});
      return (await planSteps(store, history, checkpoint, {})).steps.map(({ path }) => path);
    });
  }

  test("follow a folder that is renamed, even if another takes its place", async () => {
    const stored = await recorded();
    const renamed = join(stored.place.root, "renamed");
    renameSync(stored.place.project, renamed);
    stored.place.write("a", "another project");
    expect(await stepsFrom(renamed, stored)).toEqual([`${renamed}/.env`, `${renamed}/a`]);
  });

  test("are not applied to another worktree", async () => {
    const stored = await recorded();
    const other = join(stored.place.root, "other");
    stored.place.write(join(other, ".git"), `gitdir: ${stored.place.project}/.git/worktrees/other\n`);
    await expect(stepsFrom(other, stored)).rejects.toThrow(`Rewind it in ${stored.place.project}.`);
  });
});
