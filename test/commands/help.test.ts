import { expect, test } from "vitest";
import { BELAY } from "../../src/commands/belay.ts";
import { renderHelp } from "../../src/program/help.ts";
import { globalOptionsOf } from "../../src/program/program.ts";

const help = renderHelp(BELAY, [BELAY.spec]);

test("Belay's help is grouped by task, with the agent first, and fits 80 columns", () => {
  const headings = help.match(/^\S.*:$/gm);
  expect(headings[0]).toBe("Work with the agent:");
  expect(help).toMatch(/^Work with the agent:\n {2}belay +Open it/m);
  expect(help).toMatch(/^Choose what it may do:\n {2}permissions +See what.*(\n .*)*\n {2}--sandbox /m);
  expect(help.split("\n").filter((line) => line.length > 80)).toEqual([]);
});

test("each command and flag is listed once, whether or not a group names it", () => {
  const names = [
    ...BELAY.spec.subcommands.map(({ name }) => name),
    ...[...BELAY.defaultLeaf.options, ...globalOptionsOf(BELAY)].map(({ long }) => long),
  ];
  for (const helpGroups of [BELAY.helpGroups, BELAY.helpGroups.slice(0, 2)]) {
    const text = renderHelp({ ...BELAY, helpGroups }, [BELAY.spec]);
    const rowsOf = (name) => text.match(new RegExp(`^ {2}(-\\w, )?${name}(?![\\w-])`, "gm")) ?? [];
    expect(names.filter((name) => rowsOf(name).length !== 1)).toEqual([]);
  }
});
