import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { ROOT, scratch, start } from "./support/scratch.ts";

const example = (...parts) => join(ROOT, "examples", ...parts);

/** Puts the example on PATH under its name, as `npm install -g` would. */
async function install(name, env) {
  const place = await scratch({ env });
  await place.shell(
    `ln -s "$SOURCE" ../bin/${name} && cp "$SOURCE" . && cp "$(dirname "$SOURCE")/belay.yaml" .`,
    { env: { SOURCE: example(name, `${name}.mjs`) } },
  );
  return place;
}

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

test("the pager's transcript", async () => {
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
    "belay run --trust pager-eng list",
    "belay run --trust pager-support list",
  ];
  const place = await install("pager", { PAGER_ACCOUNT: "engineering" });
  await expect(await transcript(place, lines)).toMatchFileSnapshot(example("pager", "transcript.txt"));
});

test("the analytics transcript", async () => {
  const server = start([process.execPath, example("analytics", "server.mjs")], { env: {} });
  const url = await vi.waitUntil(() => server.output.stdout.trim(), { timeout: 20_000 });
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
  const place = await install("analytics", { ANALYTICS_URL: url, ANALYTICS_TOKEN: "example-token" });
  await expect(await transcript(place, lines)).toMatchFileSnapshot(example("analytics", "transcript.txt"));
});

test("the demo fixes its bug, and says that its model is scripted", async () => {
  const run = await (await scratch()).node([example("fix-a-bug", "demo.mjs")]);
  expect(run).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/SCRIPTED.*now passes/s) });
  expect(run.stderr).toMatch(/Bash failed.*Edit done.*Bash done/s);
});
