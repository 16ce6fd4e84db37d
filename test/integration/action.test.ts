import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { blocksIn } from "../docs/pages.ts";
import { ROOT, scratch } from "../support/scratch.ts";

test("actionlint passes the action, its steps and the manual's workflow", async () => {
  const text = readFileSync(join(ROOT, "action.yml"), "utf8");
  const { inputs, outputs, runs } = parse(text);
  const example = blocksIn("yaml").find((block) => block.text.includes("OWNER/belay@COMMIT")).text;
  // actionlint reads the steps of workflows only, so the action's are given to it as a workflow's too.
  const declared = Object.keys(inputs).map((name) => [name, { type: "string" }]);
  const job = {
    "runs-on": "ubuntu-latest",
    outputs: Object.fromEntries(Object.entries(outputs).map(([name, { value }]) => [name, value])),
    steps: runs.steps,
  };
  const steps = { on: { workflow_call: { inputs: Object.fromEntries(declared) } }, jobs: { job } };
  const place = await scratch({
    files: {
      "action.yml": text,
      ".github/workflows/example.yml": example.replace("OWNER/belay@COMMIT", "./"),
      ".github/workflows/steps.yml": stringify(steps),
    },
  });
  const lint = () => place.shell(`"${process.env.BELAY_TEST_TOOLS}/actionlint" -no-color`);
  expect(await lint()).toMatchObject({ stdout: "", stderr: "", exitCode: 0 });

  place.write("action.yml", text.replace("  context:", "  renamed:"));
  expect((await lint()).stdout).toContain('input "context" is not defined');
});
