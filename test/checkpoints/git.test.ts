import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { expireCopies } from "../../src/checkpoints/collect.ts";
import { scopeOf } from "../../src/checkpoints/store.ts";
import { scratch } from "../support/scratch.ts";
import { bash, copiesOf, files, openSession, stateOf } from "./support.ts";

const IDENTITY = { GIT_AUTHOR_NAME: "a", GIT_COMMITTER_NAME: "a", EMAIL: "a@example.com" };

/** Enough files that git is asked for them. `setUp` runs before they are added, and `afterwards` after the commit. */
async function repository({ files = {}, setUp = ":", afterwards = ":" } = {}) {
  const many = Object.fromEntries(
    Array.from({ length: 200 }, (_, n) => [`many/${n % 3}/é${n}`, `text of ${n}.\n`]),
  );
  const place = await scratch({ files: { ...many, ...files }, env: IDENTITY });
  // With this threshold, git writes straight to a pack.
  const start = "git init -q; git config core.bigFileThreshold 1";
  const made = await place.shell(
    `set -e; ${start}; ${setUp}; git add -A; git commit -qm first; ${afterwards}`,
  );
  expect(made.exitCode, made.stderr).toBe(0);
  return place;
}

function workOf(place) {
  const { ".git": _git, ...work } = stateOf(place.project);
  return work;
}

/** Those of Belay's own, and not git's objects. */
const ownCopiesOf = (place, text) =>
  Object.entries(place.stored({ copies: true })).filter(
    ([path, each]) => /contents\/contents/.test(path) && each.includes(text),
  ).length;

const FORGET =
  "git commit -qa --amend -m second; git reflog expire --expire=now --all; git gc -q --prune=now";

test.each([
  ["packed", ":", `rm -r many/1; echo 1 > many/0/é0; ${FORGET}`],
  ["loose", "git config --unset core.bigFileThreshold", "rm -rf .git many"],
  ["in an index of version 4", "git config index.version 4", "rm -rf .git many"],
  [
    "in a split index",
    "git config core.splitIndex true",
    "git rm -rq many; git commit -qm gone; git reset -q --hard",
  ],
])("what git holds %s is not copied, and comes back after git has lost it", async (_how, setUp, line) => {
  const place = await repository({ setUp });
  const before = workOf(place);
  const session = await openSession(place);
  await session.send(bash(line));
  expect(ownCopiesOf(place, "text of 1.")).toBe(0);
  await expireCopies(dirname(scopeOf(session.project).storeFolder), place.env);
  expect((await session.rewind()).failed).toEqual([]);
  expect(workOf(place)).toEqual(before);
});

test("a pack that git has dropped goes once what is needed of it is copied", async () => {
  const place = await repository();
  const session = await openSession(place);
  await session.send(bash(`echo 1 > many/0/é0; ${FORGET}`));
  const { storeFolder } = scopeOf(session.project);
  await expireCopies(dirname(storeFolder), place.env);
  const packs = (folder) =>
    readdirSync(join(folder, "objects/pack")).filter((name) => name.endsWith(".pack"));
  expect([packs(join(storeFolder, "git")), ownCopiesOf(place, "text of 0.")]).toEqual([
    packs(place.path(".git")),
    1,
  ]);
  await session.close();
  await place.belay(["sessions", "delete", "s", "--approve"]);
  expect(place.exists(join(storeFolder, "git"))).toBe(false);
});

test("files come back byte for byte where git stores or sees them otherwise, and none of its programs runs", async () => {
  const place = await repository({
    files: {
      ".gitattributes": "rotated filter=rot\npointer filter=big\n",
      crlf: "a\r\nb\r\n",
      rotated: "abc",
      pointer: "large content",
      assumed: "old",
      sparse: "old",
    },
    setUp: `git config core.autocrlf true; git config filter.rot.clean 'touch ~/ran; tr a-y b-z'
      git config filter.big.clean 'touch ~/ran; cksum'`,
    afterwards: `git update-index --assume-unchanged assumed; git update-index --skip-worktree sparse
      printf new | tee assumed sparse; git config --unset core.autocrlf; git config core.fsmonitor 'touch ~/ran'; rm ~/ran`,
  });
  const [before, gitBefore] = [workOf(place), stateOf(place.path(".git"))];
  const session = await openSession(place);
  await session.send(bash("rm crlf rotated pointer assumed sparse"));
  await session.rewind();
  expect([workOf(place), stateOf(place.path(".git"))]).toEqual([before, gitBefore]);
  expect([place.exists(join(place.home, "ran")), ownCopiesOf(place, "text of 1.")]).toEqual([false, 0]);
});

test.each(["", "--object-format=sha256"])(
  "tracked files count in an ignored folder, and others there do not %s",
  async (init) => {
    const place = await scratch({ files: { "vendor/lib/a": "a", "vendor/lib.txt": "b", "vendor.log": "c" } });
    await place.shell(
      `git init -q ${init}; git add .; printf 'vendor/\\n*.log' > .gitignore; echo untracked > vendor/lib/c`,
    );
    const session = await openSession(place);
    await session.send(bash("rm -r vendor vendor.log"));
    const done = await session.rewind();
    expect([done.deleted, files(done.unrestorable)]).toEqual([
      ["vendor.log", "vendor/lib.txt", "vendor/lib/a"],
      ["vendor/lib/c"],
    ]);
    expect(copiesOf(place, "untracked")).toBe(0);
  },
);

test("where git cannot be asked, the files are copied", async () => {
  const place = await repository({ afterwards: "echo '[broken' >> .git/config" });
  const before = workOf(place);
  const session = await openSession(place);
  await session.send(bash("rm -rf .git many"));
  await session.rewind();
  expect(workOf(place)).toEqual(before);
});
