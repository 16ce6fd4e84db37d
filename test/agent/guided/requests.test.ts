import { expect, test } from "vitest";
import { possibleKinds } from "../../../src/agent/guided/kinds.ts";
import { checkNamedIn, filesNamedIn } from "../../../src/agent/guided/project.ts";

const FILES = ["cli.py", "deploy.sh", "data.csv", "src/config.js", "test/config.js", "utils.py"];

test.each([
  ["tests are failing, fix it", "fix"],
  ["npm test is red. Sort it out.", "fix"],
  ["Why does the test fail? Fix it.", "fix"],
  ["Make the tests pass", "fix"],
  ["add() has a bug", "fix"],
  ["The add function returns the wrong sum, fix it", "fix"],
  ["Add a --verbose flag to cli.py", "change"],
  ["Implement parse_date so that the tests pass", "change"],
  ["Use f-strings in utils.py", "change"],
  ["Make greet() return upper case", "change"],
  ["Write tests for utils.py", "tests"],
  ["Rename calc to area.", "rename"],
  ["Rename `getUser` to `findUser` in all files", "rename"],
  ["Rename every .jpeg file to .jpg", "shell"],
  ["Rename utils.py to helpers.py", "shell"],
  ["Delete the old_logs folder", "shell"],
  ["Make deploy.sh executable", "shell"],
  ["Count the lines in data.csv and write the number to line_count.txt", "shell"],
  ["Write the lines of app.log that contain ERROR to errors.txt", "shell"],
  ["How many Python files are there?", "shell"],
  ["What does cli.py do?", "answer"],
  ["Can you explain why the test fails", "answer"],
])("'%s' asks for: %s", (request, kind) => {
  expect(possibleKinds(request, filesNamedIn(request, FILES))).toEqual([kind]);
});

test("a request with no telling word is left to the model", () => {
  expect(possibleKinds("Bitte reparieren", []).length).toBeGreaterThan(1);
});

test.each([
  ["Check the fix with: node --test", "node --test"],
  ["Run python3 test_gcd.py to see it.", "python3 test_gcd.py"],
  ["It fails under python3 -m unittest discover -s tests.", "python3 -m unittest discover -s tests"],
  ["`cd api && npm run test:unit` is red", "cd api && npm run test:unit"],
  ["pytest fails", "pytest"],
  ["./check.sh must pass", "./check.sh"],
  ["python3 main.py crashes", "python3 main.py"],
  ["Make the test pass, and go on", undefined],
  ["The python code in node.py fails", undefined],
  ["Add a column, and then run `python3 migrate.py`", undefined],
])("the check in '%s' is %s", (request, check) => {
  expect(checkNamedIn(request)).toBe(check);
});

test("a path names only its own file, and a bare name names all that have it", () => {
  expect(filesNamedIn("See src/config.js, not mycli.py", FILES)).toEqual(["src/config.js"]);
  expect(filesNamedIn("See config.js.", FILES)).toEqual(["src/config.js", "test/config.js"]);
});
