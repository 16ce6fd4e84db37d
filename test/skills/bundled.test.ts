import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scanFiles } from "../../src/skills/scan/scan.ts";
import { ROOT, scratch } from "../support/scratch.ts";

const FOLDER = join(ROOT, "skills");

const FILES = readdirSync(FOLDER, { recursive: true, encoding: "utf8" })
  .filter((path) => path.endsWith(".md"))
  .map((path) => ({ path, content: readFileSync(join(FOLDER, path)) }));

test("the bundled skills pass the safety scan", () => {
  expect(scanFiles(FILES)).toEqual({ verdict: "SAFE", findings: [] });
});

test("the example in author-cli passes its own test", async () => {
  const page = readFileSync(join(FOLDER, "author-cli/references/example.md"), "utf8");
  const [program, itsTest] = page.match(/(?<=```js\n).*?(?=```)/gs);
  const place = await scratch();
  await place.belay(["new", "tickets", "--js"]);
  place.write("tickets/program.mjs", program);
  place.write("tickets/program.test.mjs", itsTest);
  const run = await place.node(["--test-reporter=tap", "tickets/program.test.mjs"]);
  expect(run).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("# pass 1") });
});
