import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, scratch } from "./support/scratch.ts";

const example = (...parts) => join(ROOT, "examples", ...parts);

test("the demo fixes its bug, and says that its model is scripted", async () => {
  const run = await (await scratch()).node([example("fix-a-bug", "demo.mjs"), "--scripted"]);
  expect(run).toMatchObject({ exitCode: 0, stdout: expect.stringMatching(/SCRIPTED.*now passes/s) });
  expect(run.stderr).toMatch(/Bash failed.*Edit done.*Bash done/s);
});

test("the demo uses the user's own provider, and fails if the bug is still there", async () => {
  const place = await scratch({ script: [{ text: "It looks fine to me." }] });
  const run = await place.node([example("fix-a-bug", "demo.mjs")]);
  expect(run).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("still fails") });
  expect(place.model.requests.map(({ wire }) => wire)).toEqual(["messages"]);
});
