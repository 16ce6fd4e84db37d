import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { analyticsPlace } from "../../support/analytics.ts";
import { installPager } from "../../support/pager.ts";
import { ROOT, scratch } from "../../support/scratch.ts";

const example = (...parts) => join(ROOT, "examples", ...parts);

async function transcript(place, lines) {
  const blocks = [];
  for (const line of lines) {
    const { stdout, stderr, exitCode } = await place.shell(line);
    blocks.push(
      `$ ${line}\n${stderr.replace(/^(?=.)/gm, "stderr| ")}${stdout}${exitCode ? `[exit ${exitCode}]\n` : ""}`,
    );
  }
  return blocks.join("\n");
}

test.each([
  ["TypeScript", "."],
  ["Python", "python"],
])("the pager in %s gives the shared transcript", async (_language, folder) => {
  const place = await scratch();
  cpSync(example("pager"), place.project, { recursive: true });
  const run = await place.belay(["exec", "--trust", "--cwd", folder, place.read("tour.sh")]);
  expect(run).toMatchObject({ exitCode: 0, stderr: "" });
  await expect(run.stdout).toMatchFileSnapshot(example("pager", "transcript.txt"));
});

test("the pager as an executable", async () => {
  const lines = [
    "pager --help",
    "pager ack --help",
    "pager list",
    "pager list --state acknowledged",
    "pager list INC-2 --json",
    "pager ack INC-1 --by Ada",
    "pager ack INC-1",
    "pager ack __proto__ --by Ada",
    "pager lst",
    "BELAY_TIER=manual pager ack INC-1 --by 'Ada L' --json",
  ];
  const place = await scratch({ env: { PAGER_ACCOUNT: "engineering" } });
  await installPager(place);
  await expect(await transcript(place, lines)).toMatchFileSnapshot(example("pager", "usage.txt"));
});

test("the analytics transcript", async () => {
  const lines = [
    "analytics sites",
    "analytics top shop -2",
    "analytics top shop --limit 1 --json",
    "analytics top nowhere --json --quiet",
    "ANALYTICS_TOKEN=not-the-token analytics sites",
    "analytics reset preview",
    "analytics reset preview --approve",
    "analytics top preview --json --quiet",
    "analytics reset shop --approve --json",
    "analytics reset shop --confirm-production",
    "analytics docs counting",
  ];
  const place = await analyticsPlace();
  await expect(await transcript(place, lines)).toMatchFileSnapshot(example("analytics", "transcript.txt"));
});
