import { expect, test } from "vitest";
import { CLISpec, IOResult } from "../../src/index.ts";
import { testCli } from "../../src/testing.ts";
import { cliTool, httpTool, schemaOf, TEXT, withTools } from "../connectors/tool-json-support.ts";
import { serve } from "../support/scratch.ts";

const WIDE = "9007199254740993";
const returning = (result, fields = {}) => new CLISpec({ name: "p", fn: () => result, ...fields });

test.each([
  [`{\n "id": ${WIDE}, "text": "${WIDE}" }`, `{"id":${WIDE},"text":"${WIDE}"}\n`],
  [`[-${WIDE}]`, `{"count":1,"items":[-${WIDE}]}\n`],
  [`id ${WIDE}`, `{"stdout":"id ${WIDE}"}\n`],
])("--json keeps the digits of the raw output %j", async (stdout, printed) => {
  expect((await testCli(returning(new IOResult({ stdout })), ["--json"])).stdout).toBe(printed);
});

test("a list that a limit shortens keeps its digits", async () => {
  const spec = returning(new IOResult({ stdout: `[${WIDE},2]` }), { limit: { maxLines: 1 } });
  expect((await testCli(spec, ["--json"])).stdout).toContain(`"items":[${WIDE}]`);
});

test("an input that would be rounded is refused", async () => {
  const place = await withTools([cliTool({ input_schema: schemaOf({ filter: { type: "object" } }) })]);
  for (const option of ["--input", "--filter"]) {
    const { exitCode, stderr } = await place.belay(["run", "demo", option, `{"id":${WIDE}}`]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(`${option}: ${WIDE} is beyond 2^53`)]);
  }
});

test("an HTTP tool keeps an error's JSON body whole, and sends no path with a gap", async () => {
  const body = { reason: "x".repeat(600) };
  const { url, requests } = await serve((_request, response) =>
    response.writeHead(422).end(JSON.stringify(body)),
  );
  const place = await withTools([httpTool(`${url}/$A/$B`, { input_schema: schemaOf({ a: TEXT, b: TEXT }) })]);
  expect([(await place.belay(["run", "demo", "--b", "y"])).exitCode, requests.length]).toEqual([2, 0]);
  const { error } = (await place.belay(["run", "demo", "--a", "x", "--b", "y", "--json"])).json;
  expect([error.details.body, error.message.length]).toEqual([body, "HTTP 422: ".length + 500]);
});

test("a table shows a count that is not its number of rows", async () => {
  expect((await testCli(returning({ count: 40, items: ["a"] }), [])).stdout).toBe("a\ncount  40\n");
  expect((await testCli(returning({ count: 1, items: ["a"] }), [])).stdout).toBe("a\n");
});

test("a tree cannot name what no line could reach", async () => {
  const group = (leaf, options = []) => new CLISpec({ name: "g", options, subcommands: [leaf] });
  expect(() => group(returning({}, { name: "-x" }))).toThrow("'-x' would be read as an option");
  for (const field of ["providedBy", "textWhen"]) {
    const leaf = returning({}, { positional: [{ [field]: ["-e"] }] });
    await expect(testCli(leaf, [])).rejects.toThrow("depends on '-e'");
    await expect(testCli(group(leaf), ["p"])).rejects.toThrow("depends on '-e'");
    expect((await testCli(group(leaf, [{ short: "-e" }]), ["p"])).exitCode).toBe(0);
  }
});
