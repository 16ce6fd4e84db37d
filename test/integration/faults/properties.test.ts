import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { CLISpec } from "../../../src/index.ts";
import { testCli } from "../../../src/testing.ts";

const OPTIONS = [
  { short: "-v", count: true },
  { short: "-t", long: "--tag", type: "str", multiple: true },
  { long: "--set", type: "str", pair: true },
  { long: "--color", type: "str", valueOptional: true, multiple: true },
];

const text = { type: "str" };
const SHAPES = [
  {},
  { positional: [text, text] },
  { rest: text },
  { positional: [text], rest: { ...text, remainder: true } },
];

function tree(shape, destructive) {
  const leaf = new CLISpec({
    name: "go",
    options: OPTIONS,
    destructive,
    ...shape,
    fn: ({ flags, texts }) => ({ flags, texts }),
  });
  return new CLISpec({ name: "p", subcommands: [leaf] });
}

const SYNTAX = ["--", "-", "-v", "-vv", "-t", "-vt", "--tag", "--ta", "--set", "--color", "--nope", "-z"];
const shape = fc.constantFrom(...SHAPES);

test("the parser never drops a word: each one arrives in order, or the line is refused", async () => {
  const template = fc.constantFrom(...SYNTAX, "#", "#", "#", "#", "-t#", "--tag=#", "--color=#");
  let accepted = 0;
  const property = fc.asyncProperty(
    shape,
    fc.array(template, { maxLength: 8 }),
    async (fields, templates) => {
      const words = templates.map((word, index) => word.replace("#", `w${index}`));
      const { json, exitCode } = await testCli(tree(fields, false), ["--json", "go", ...words]);
      if (exitCode !== 0) return void expect(json.error.code).toBe("USAGE");
      accepted++;
      const { flags, texts } = json;
      const marks = (list) => list.join(" ").match(/w\d/g) ?? [];
      const lists = [flags.tag, flags.set, flags.color, texts];
      expect(marks(lists.flat()).sort()).toEqual(marks(words));
      for (const list of lists) expect(marks(list)).toEqual(marks(list).sort());
      // Every v was counted, or is part of a value or an operand.
      const letters = (list) => list.join("").replace(/[^v]/g, "").length;
      expect(flags.v + letters(lists.flat())).toBe(letters(words));
    },
  );
  await fc.assert(property, { seed: 20_261, numRuns: 4000 });
  expect(accepted).toBeGreaterThan(1000);
});

test("every retry line, split by a real shell, is the same invocation with consent", async () => {
  const hostile = fc.string({ unit: fc.constantFrom(..."a '\"\\$`*?~#;&|<>(){}!=-\n\té😀") });
  const word = fc.oneof(fc.constantFrom(...SYNTAX), hostile);
  const cases = fc.sample(fc.tuple(shape, fc.array(word, { maxLength: 6 })), { seed: 20_262, numRuns: 1500 });
  const gated = [];
  for (const [fields, words] of cases) {
    const argv = ["--json", "go", ...words];
    const { json, exitCode } = await testCli(tree(fields, true), argv);
    if (exitCode === 3) gated.push({ fields, argv, retry: json.error.retry });
  }
  const script = ["p() { printf '%s\\0' \"$@\"; printf '\\1'; }", ...gated.map(({ retry }) => retry)].join(
    "\n",
  );
  const lines = execFileSync("bash", ["--norc"], {
    input: script,
    encoding: "utf8",
    env: { PATH: process.env.PATH },
  }).split("\x01");

  expect(gated.length).toBeGreaterThan(500);
  for (const [index, { fields, argv }] of gated.entries()) {
    const retried = await testCli(tree(fields, true), lines[index].split("\0").slice(0, -1));
    expect(retried.json).toEqual((await testCli(tree(fields, false), argv)).json);
  }
});
