// What is guarded under one name is guarded under every name that a Mac takes for it.

import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { projectRoot } from "../../src/core/folders.ts";
import { allowsPath } from "../../src/gate/rules.ts";
import { scratch } from "../support/scratch.ts";
import { judge, NOWHERE } from "./judge.ts";

test.each([
  ["cat .ENV", "may hold secrets"],
  ["cat ~/.\u017fsh/config", "may hold secrets"],
  ["cat ~/.Config/BELAY/credentials", "may hold secrets"],
  ["echo x > .v\u017fcode/tasks.json", "is protected"],
  ["echo x > .GIT/config", "is protected"],
  ["echo x > .zlogin", "persistence"],
  ["cat STRASSE/a", "Read(stra\u00dfe/**)"],
  ["cat CAFE\u0301/a", "Read(caf\u00e9/**)"],
  ["cat gru\u00df", "Read(gru?)"],
])("`%s` meets its guard", (line, reason) => {
  const deny = ["Read(stra\u00dfe/**)", "Read(caf\u00e9/**)", "Read(gru?)"];
  expect(judge(line, { deny, mode: "acceptEdits" }).reason).toContain(reason);
});

test.each([
  ["echo x >> /private/etc/sudoers", "echo x >> /etc/sudoers"],
  ["echo x > ~/library/launchagents/a.plist", "echo x > ~/Library/LaunchAgents/a.plist"],
  ["echo x > .Git/Hooks/pre-commit", "echo x > .git/hooks/pre-commit"],
])("`%s` meets the block rule of `%s`", (line, usual) => {
  expect(judge(usual).blocks).not.toEqual([]);
  expect(judge(line).blocks).toEqual(judge(usual).blocks);
});

test("an allow rule on /tmp covers the place that macOS keeps it in", () => {
  const allows = (path) => allowsPath("//tmp/out/**", path, NOWHERE);
  expect(["/private/tmp/out/a", "/private/tmp/other", "/x/private/tmp/out/a"].map(allows)).toEqual([
    true,
    false,
    false,
  ]);
});

test("a word of a search is a secret file if the folder has one in any case", async () => {
  const place = await scratch({ files: { "prod.env": "" } });
  expect(judge("grep . PROD.ENV", { place }).reason).toContain("may hold secrets");
});

test("a home folder under version control is no project, even when HOME is a link to it", async () => {
  const place = await scratch();
  const [link, work] = [join(place.root, "link"), join(place.home, "work")];
  for (const folder of [work, join(place.home, ".git")]) mkdirSync(folder);
  symlinkSync(place.home, link);
  expect(projectRoot(work, { HOME: link })).toBe(work);
});
