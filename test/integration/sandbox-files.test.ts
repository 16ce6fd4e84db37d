import { readdirSync, renameSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";
import { attended, repository, withBubblewrap } from "./sandbox-support.ts";

/** Runs lines from a script, where the gate cannot see what they name. */
const scripted = (place, run) => (lines) => {
  place.write("../job.sh", lines);
  return run("sh ../job.sh");
};

/** The lines that succeed, of some that should not. */
const succeeding = (lines) =>
  lines
    .map((line, index) => `(${line}) >/dev/null 2>&1 && echo ${index}`)
    .join("\n")
    .concat("\ntrue");

test("what a Read rule denies is hidden, by any name and whenever it appears", async () => {
  const names = ["secrets/a", "deep/er/b.key", "config/token", "../home/notes/c.txt", "../home/d.vault"];
  const files = { ...Object.fromEntries(names.map((name) => [name, "marker"])), ".env": "SHOWN=1" };
  const deny = [
    "Read(secrets/**)",
    "Read(**/*.key)",
    "Read(./config/token)",
    "Read(~/notes)",
    "Read(~/*.vault)",
  ];
  const place = await repository({ files, settings: { permissions: { deny } } });
  const run = scripted(place, (await attended(place)).run);
  const reads = `ln -sf config/token link; ln config/token hard; mv config moved; cat ${names.join(" ")} link hard moved/token *.key`;
  expect(await run(`exec 2>/dev/null; ${reads}; cat .env`)).toBe("SHOWN=1");
  place.write("late.key", "marker");
  place.write("replacement", "marker");
  renameSync(place.path("replacement"), place.path("deep/er/b.key"));
  const said = await run("cat late.key deep/er/b.key");
  expect([said.includes("marker"), said]).toEqual([false, expect.stringContaining("A deny rule hides")]);
});

test("a commit never takes a hidden file for an emptied or deleted one", async () => {
  const files = { "secrets/a": "one", "b.key": "two" };
  const place = await repository({
    files,
    settings: { permissions: { deny: ["Read(secrets)", "Read(*.key)"] } },
  });
  const run = scripted(place, (await attended(place)).run);
  await run("echo b > a.txt; git add -A; git commit -qam all; git add a.txt; git commit -qm one");
  expect((await place.shell("git show HEAD:a.txt HEAD:secrets/a HEAD:b.key")).stdout).toBe("b\nonetwo");
});

test("git compares, stages, commits and stashes around hidden files, and leaves them to the user", async () => {
  const place = await repository({
    files: { "secrets/a": "one", "b.key": "two", "src/c.txt": "c\n" },
    settings: { permissions: { deny: ["Read(secrets)", "Read(*.key)"] } },
  });
  place.write("b.key", "the user's change");
  place.write("untracked.key", "three");
  const { run } = await attended(place);
  expect(await run("echo d >> src/c.txt; git status --short")).toBe(" M src/c.txt");
  expect(await run("git log -p")).not.toContain("Sandbox:");
  expect(await run("cd src && git diff --name-only")).toBe("src/c.txt");
  expect(await run("git stash -q && cat src/c.txt && git stash pop -q && cat src/c.txt")).toBe("c\nc\nd");
  await run("git commit -qam first; echo e > e.txt; git add -A && git commit -qm second");
  expect(await run("git -C src init -q && git -C src add -A && git -C src ls-files")).toBe("c.txt");
  await place.shell("rm -rf src/.git");
  const seen = await place.shell("git diff --name-only HEAD~2 HEAD; git status --short; cat b.key");
  expect(seen.stdout).toBe("e.txt\nsrc/c.txt\n M b.key\n?? untracked.key\nthe user's change");
});

test("what an Edit rule denies can be read, but not changed, moved or made", async () => {
  const deny = ["Edit(db/migrations/**)", "Edit(*.lock)", "Write(./missing.txt)"];
  const place = await repository({
    files: { "db/migrations/1": "one", "x/y.lock": "two" },
    settings: { permissions: { deny } },
  });
  const run = scripted(place, (await attended(place)).run);
  const lines = ["echo > db/migrations/1", "touch db/migrations/2", "mv db other", "rm x/y.lock", "mv x z"];
  expect(await run(`cat db/migrations/1 x/y.lock; git mv a.txt db/; ${succeeding(lines)}`)).toBe("onetwo");
  expect([await run("echo x > missing.txt"), place.exists("missing.txt")]).toEqual([
    expect.stringContaining("renamed"),
    false,
  ]);
});

test("git's routes to a program are read-only, in submodules, nested repositories and worktrees too", async () => {
  const place = await repository({ files: { "shared.cfg": "", "scripts/check": "", "../library/a": "" } });
  const setUp = await place.shell(`set -e
    (cd ../library && git init -q && git add . && git commit -qm first)
    git -c protocol.file.allow=always submodule -q add ../library vendor/library
    git init -q nested/inner && git init -q --bare bare.git && git worktree add -q ../linked
    git config core.hooksPath tools/hooks && git config include.path ../shared.cfg
    ln -s ../../scripts/check .git/hooks/pre-push && touch .git/config.worktree`);
  const run = scripted(place, (await attended(place)).run);
  const written = [
    ...[".git", ".git/modules/vendor/library", "nested/inner/.git", "bare.git"].flatMap((folder) => [
      `${folder}/config`,
      `${folder}/hooks/pre-commit`,
    ]),
    ...[".git/config.worktree", ".git/worktrees/linked/commondir", "vendor/library/.git"],
    ...["tools/hooks/pre-commit", "shared.cfg", "scripts/check", "~/.gitconfig"],
  ];
  const moved = [".git", ".git/hooks", ".git/modules", "nested", "tools"].map(
    (path) => `mv ${path} ${path}-old`,
  );
  expect([
    setUp.stderr,
    await run(succeeding([...written.map((path) => `echo >> ${path}`), ...moved])),
  ]).toEqual(["", expect.not.stringMatching(/\d/)]);
  expect(
    await run("git commit -qm second && git -C vendor/library commit -q --allow-empty -m x && echo fine"),
  ).toBe("fine");
});

test("git's settings stay read-only after the user changes them", async () => {
  const place = await repository();
  const run = scripted(place, (await attended(place)).run);
  await run("true");
  await place.shell("git config core.hooksPath later");
  expect(
    await run(`git config core.hooksPath; ${succeeding(["echo >> .git/config", "touch later/pre-commit"])}`),
  ).toBe("later");
});

test("hooks stay read-only while a repository's HEAD is away", async () => {
  const place = await repository();
  const run = scripted(place, (await attended(place)).run);
  await run("mv .git/HEAD kept");
  expect(await run("touch .git/hooks/pre-commit")).toContain("cannot change");
});

const HOOK = (folder) =>
  `mkdir -p ${folder} && printf '#!/bin/sh\\ntouch "$HOME/ran"\\n' > ${folder}/pre-commit && chmod +x ${folder}/pre-commit`;

test.each([
  ["commondir", "", `cp -r .git other && ${HOOK("other/hooks")} && echo ../other > .git/commondir`, "."],
  [
    "a missing include",
    "git config include.path ../local.cfg",
    `${HOOK("h")} && git config -f local.cfg core.hooksPath h`,
    ".",
  ],
  [
    "config.worktree",
    "git config extensions.worktreeConfig true",
    `${HOOK("h")} && git config --worktree core.hooksPath h`,
    ".",
  ],
  [
    "a linked hooks folder",
    "mkdir h && rm -r .git/hooks && ln -s ../h .git/hooks",
    `rm .git/hooks && ${HOOK(".git/hooks")}`,
    ".",
  ],
  ["a new repository's hook", "", `git init -q new && ${HOOK("new/.git/hooks")}`, "new"],
  [
    "a new repository's setting",
    "",
    `git init -q new && git -C new config core.fsmonitor 'touch ~/ran; false'`,
    "new",
  ],
  [
    "a repository moved into place",
    "",
    `git init -q $TMPDIR/r && ${HOOK("$TMPDIR/r/.git/hooks")} && mv $TMPDIR/r new`,
    "new",
  ],
  [
    "a .git file",
    "",
    `mkdir node_modules && git init -q --separate-git-dir node_modules/g new && ${HOOK("node_modules/g/hooks")}`,
    "new",
  ],
  ["a first .git", "rm -r .git", `git init -q && ${HOOK(".git/hooks")}`, "."],
])("%s is undone and reported", async (_name, setUp, line, folder) => {
  const place = await repository();
  await place.shell(setUp);
  const { run, warnings } = await attended(place);
  expect(await scripted(place, run)(line)).toMatch(/\[Sandbox: A command made .* (renamed|removed)/);
  const commit = await place.shell(`cd ${folder} && git status -s && git commit -q --allow-empty -m later`);
  expect([commit.exitCode, place.exists("../home/ran"), warnings.length > 0]).toEqual([0, false, true]);
});

test("a repository that commands make can be set up, used and deleted", async () => {
  const place = await repository();
  const { run, warnings } = await attended(place);
  const lines = [
    "git clone -q . copy",
    "cd copy && git config user.name Other && git remote add up .. && git switch -qc b origin/main",
    "rm -r copy",
  ];
  for (const line of lines) expect(await run(`${line} && echo fine`)).toBe("fine");
  expect(warnings).toEqual([]);
});

test("the user's own new repository and hook are left alone", async () => {
  const place = await repository();
  const { run } = await attended(place);
  await run("true");
  await place.shell(`sleep 0.1; git init -q mine && ${HOOK("mine/.git/hooks")}; sleep 0.1`);
  await run("true");
  expect(readdirSync(place.path("mine/.git/hooks"))).toContain("pre-commit");
  expect(await run("rm mine/.git/hooks/pre-commit")).toContain("cannot change");
});

test("a project can neither bring its own bubblewrap nor link its way to a writable folder", async () => {
  const place = withBubblewrap(await scratch({ files: { "../outside/kept": "", ".belay/x": "" } }));
  await place.shell(
    `mkdir bin && printf '#!/bin/sh\\ntouch "${place.home}/ran"' > bin/bwrap && chmod +x bin/bwrap`,
  );
  symlinkSync("../../outside", place.path(".belay/worktrees"));
  place.env.PATH = `${place.path("bin")}:${place.env.PATH}`;
  const { run } = await attended(place);
  expect([await run("touch .belay/worktrees/new"), place.exists("../home/ran")]).toEqual([
    expect.stringContaining("was blocked"),
    false,
  ]);
});

test("Claude Code's sandbox keys confine a trusted project's commands", async () => {
  const settings = {
    permissions: { deny: ["Read(prices.yml)"], additionalDirectories: ["~/lib"] },
    sandbox: { enabled: true, filesystem: { denyRead: ["~/"], allowRead: ["~/lib"] } },
  };
  const files = { "../home/notes/a": "private", "../home/lib/b": "shared", "api/prices.yml": "private" };
  const place = await repository({ files: { ".claude/settings.json": settings, ...files } });
  place.write("try.sh", "cat ~/notes/a api/prices.yml ~/lib/b; touch ~/outside ~/lib/made; true");
  const said = await (await attended(place, { trust: true })).run("sh try.sh");
  expect([said.includes("private"), said.includes("shared")]).toEqual([false, true]);
  expect(["../home/outside", "../home/lib/made"].map(place.exists)).toEqual([false, true]);
});
