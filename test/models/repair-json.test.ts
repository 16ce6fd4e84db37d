import fc from "fast-check";
import { expect, test } from "vitest";
import { repairJson } from "../../src/agent.ts";

test.each([
  ['{"a": ",}"}', { a: ",}" }, 1, false],
  ['{"a": [1, 2,], "b": ",]",}', { a: [1, 2], b: ",]" }, 2, false],
  ['{\n"a": "one\n\ttwo \\" ,}",\n}', { a: 'one\n\ttwo " ,}' }, 3, false],
  ['{"a": {"b": "{"', { a: { b: "{" } }, 4, false],
  ['{"a": "rm -rf /tmp/bui', { a: "rm -rf /tmp/bui" }, 4, true],
  ['{"a": 12', { a: 12 }, 4, true],
  ['{"a": ["x"', { a: ["x"] }, 4, true],
  ['{"a": "x",', { a: "x" }, 4, true],
])("%j is repaired", async (text, value, stage, truncated) => {
  expect(await repairJson(text)).toEqual({ ok: true, value, stage, truncated });
});

test.each(["", "I cannot do that", "{]{"])("%j gives an error value", async (text) => {
  expect(await repairJson(text)).toEqual({ ok: false, reason: expect.any(String) });
});

test.each([
  String.raw`{"command": "rm old\ notes.txt"}`,
  String.raw`{"content": "r'\d+'"}`,
  String.raw`{"file_path": "C:\Users"}`,
  '{"command": "ls \\\n -l"}',
  '{"command": "echo "a" b"}',
])("%j is not changed into something that parses", async (text) => {
  expect(await repairJson(text)).toEqual({ ok: false, reason: expect.stringContaining("not valid JSON") });
});

test("no prefix of a call yields a shortened command that would run", async () => {
  const property = fc.asyncProperty(fc.string({ unit: "binary" }), fc.nat(), async (command, length) => {
    const json = JSON.stringify({ command });
    const repair = await repairJson(json.slice(0, length % json.length));
    if (repair.ok && !repair.truncated) expect(repair.value).toEqual({ command });
  });
  await fc.assert(property, { seed: 7, numRuns: 2000 });
});
