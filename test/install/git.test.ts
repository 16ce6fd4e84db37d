import { test } from "vitest";
import { expectWholeProduct, install, WAYS } from "../support/installed.ts";
import { ROOT } from "../support/scratch.ts";

/** npm clones it, so what is tested is the last commit. */
const SOURCE = `git+file://${ROOT}`;

test.each([
  ["globally", []],
  ["globally", ["--install-links"]],
  ["as a dependency", []],
])("Belay installs from a git URL %s %j", async (way, flags) => {
  await expectWholeProduct(await install(SOURCE, WAYS[way], flags));
});
