import { lutimesSync, readdirSync, readlinkSync, rmSync, statSync, symlinkSync, watch } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { tryLock } from "../../src/core/lock.ts";
import { formatMark, markOf } from "../../src/core/process/mark.ts";
import { isWorkerAlive, showAlive } from "../../src/operations/local-liveness.ts";
import { scratch } from "../support/scratch.ts";

const own = markOf(process.pid);
const isLinux = process.platform === "linux";

describe("a lock", () => {
  /** Whether a lock with this text, last touched `ageMs` ago, can be taken. */
  async function isFree(text, ageMs = 0) {
    const path = (await scratch()).path("lock");
    symlinkSync(text, path);
    const then = new Date(Date.now() - ageMs);
    lutimesSync(path, then, then);
    const release = tryLock(path);
    release?.();
    return release !== undefined;
  }
  const heldBy = (changes, disk = "shared") => `${formatMark({ ...own, ...changes })} token ${disk}`;
  const YEAR_MS = 365 * 86_400_000;

  test.for([
    ["a live process, however long it has been silent", heldBy({}), YEAR_MS, false],
    ["a process whose id has been given to another", heldBy({ ticks: "1", at: 1 }), 0, true],
    ["process 1 of an earlier release", "1", YEAR_MS, true],
    ["a process on another host", heldBy({ boot: "theirs", host: "far" }), 60_000, false],
    [
      "a process on another host that has fallen silent",
      heldBy({ boot: "theirs", host: "far" }),
      3_600_000,
      true,
    ],
    ["a process in another container that cannot be asked", heldBy({ namespace: "1" }), 0, false],
  ])("of %s", async ([, text, ageMs, expected]) => {
    expect(await isFree(text, ageMs)).toBe(expected);
  });

  test.runIf(isLinux)(
    "from before a reboot is free, even if its process id and start are in use again",
    async () => {
      expect(await isFree(heldBy({ boot: "earlier", host: "an-old-container" }, "local"))).toBe(true);
    },
  );

  test.runIf(isLinux)(
    "of a live holder that cannot be looked up is kept, and its release spares a successor's",
    async () => {
      const { project, path } = await scratch();
      const release = tryLock(path("lock"));
      const text = readlinkSync(path("lock"));
      rmSync(path("lock"));
      symlinkSync(text.replace(own.boot, "another-kernel"), path("lock"));
      expect(tryLock(path("lock"))).toBeUndefined();
      release();
      expect(readdirSync(project).sort()).toEqual([".git", "lock"]);
    },
  );
});

test("a worker in another container lives for as long as it holds its lock", async () => {
  const { env } = await scratch();
  const worker = formatMark({ ...own, namespace: "1", at: 0 });
  const signOff = showAlive(worker, env);
  expect(isWorkerAlive(worker, env)).toBe(true);
  signOff();
  expect(isWorkerAlive(worker, env)).toBe(false);
});

describe("changes made at once", () => {
  test("all land in belay.yaml, a name is given once, and nothing is left in the project", async () => {
    const place = await scratch({
      files: { "belay.yaml": "\ufeff# Ours\r\norganisation: o\r\nproduct: p\r\n" },
    });
    const ids = ["one", "two", "three", "twin", "Twin"];
    const runs = await Promise.all([
      ...ids.map((id) => place.belay(["environment", "new", id])),
      place.belay(["service", "new", "api"]),
    ]);
    expect(runs.map(({ exitCode }) => exitCode).sort()).toEqual([0, 0, 0, 0, 0, 1]);
    const text = place.read("belay.yaml");
    expect(
      text
        .match(/^ {2}\w+(?=:)/gm)
        .map((id) => id.trim().toLowerCase())
        .sort(),
    ).toEqual(["api", "one", "three", "twin", "two"]);
    expect(text).toMatch(/^\ufeff# Ours\r\n/);
    expect(readdirSync(place.project).sort()).toEqual([".git", "belay.yaml", "services"]);
  });

  test("all land in the settings, and in a specification", async () => {
    const place = await scratch({ settings: {} });
    const rules = ["a", "b", "c", "d"].map((name) => `Read(${name})`);
    place.write(join(place.home, ".claude/settings.json"), { permissions: { deny: rules } });
    place.write(join(place.home, ".claude-native/projects/.keep"), "");
    const runs = await Promise.all([
      place.belay(["import", "cloclo", "--approve"]),
      place.belay(["import", "cloclo", "--approve"]),
      place.belay(["permissions", "tier", "manual"]),
      ...["Red", "Green", "Blue"].map((notes) =>
        place.belay(["sessions", "spec", "--name=plan", "--notes", notes, "--approve"]),
      ),
    ]);
    expect(runs.filter(({ exitCode }) => exitCode !== 0).map(({ stderr }) => stderr)).toEqual([]);
    expect(JSON.parse(place.read(join(place.data, "settings.json")))).toEqual({
      tier: "manual",
      permissions: { deny: rules },
    });
    expect(
      place
        .read(".belay/specs/plan.md")
        .match(/^(#|Red|Green|Blue)/gm)
        .sort(),
    ).toEqual(["#", "Blue", "Green", "Red"]);
  });
});

describe("when killed", () => {
  const NAMES = Array.from({ length: 60 }, (_, index) => `f${100 + index}`);
  const manifest = (resource) =>
    `mounts:\n  /w: { resource: ${resource}, mode: write, config: { root: d } }\n`;
  const fill = (place, text) => NAMES.map((name) => place.write(`d/${name}`, text));
  const contents = (place) => new Set(NAMES.map((name) => place.read(`d/${name}`)));

  /** Kills the command at the first change that it makes in `d`, and gives every name that it touched there. */
  async function killAtFirstChange(place, args) {
    const { child, done } = place.start([...args, "--trust", "--approve"]);
    const touched = new Set();
    const watcher = watch(place.path("d"), (_event, name) => {
      touched.add(name);
      child.kill("SIGKILL");
    });
    await done;
    watcher.close();
    return [...touched];
  }

  test("a restore leaves each file old or new and no other, and running it again finishes", async () => {
    const place = await scratch({ files: { "belay.yaml": manifest("disk") } });
    fill(place, "saved");
    await place.belay(["workspace", "snapshot", "../s.tar", "--trust"]);
    fill(place, "later");
    const args = ["workspace", "restore", "../s.tar", "--disk"];
    expect(NAMES).toEqual(expect.arrayContaining(await killAtFirstChange(place, args)));
    expect(readdirSync(place.path("d"))).toEqual(NAMES);
    expect(["saved", "later"]).toEqual(expect.arrayContaining([...contents(place)]));
    await place.belay([...args, "--trust", "--approve"]);
    expect(contents(place)).toEqual(new Set(["saved"]));
  });

  test("an apply does the same, with each file's mode, and takes up a change of kind where it stopped", async () => {
    const place = await scratch({ files: { "belay.yaml": manifest("overlay"), "d/kind": "a file" } });
    fill(place, "old");
    const line =
      "cd /w; for f in f*; do printf new > $f; chmod 755 $f; done; rm kind; mkdir kind; echo in > kind/a";
    await place.belay(["exec", line, "--trust"]);
    // As a kill would leave it, between removing the file and making the folder.
    rmSync(place.path("d/kind"));
    const touched = await killAtFirstChange(place, ["workspace", "apply"]);
    expect([...NAMES, "kind"]).toEqual(expect.arrayContaining(touched));
    const states = NAMES.map(
      (name) => `${place.read(`d/${name}`)} ${statSync(place.path(`d/${name}`)).mode & 0o100}`,
    );
    expect(["old 0", "new 64"]).toEqual(expect.arrayContaining(states));
    expect((await place.belay(["workspace", "apply", "--trust", "--approve"])).exitCode).toBe(0);
    expect([contents(place), place.read("d/kind/a")]).toEqual([new Set(["new"]), "in\n"]);
  });
});
