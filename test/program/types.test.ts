import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, scratch } from "../support/scratch.ts";

test("flag, operand and config types are inferred from the declaration", async () => {
  const compiler = join(ROOT, "node_modules/typescript/bin/tsc");
  const run = await (await scratch()).node([compiler, "--project", join(import.meta.dirname, "types")]);
  expect(run).toMatchObject({ stdout: "", exitCode: 0 });
});
