import { expect, test } from "vitest";
import { builtinTools } from "../../src/agent/tools/builtin.ts";
import { hasPlainSchema } from "../../src/models/tool-schema.ts";
import { say } from "../../src/testing.ts";
import { calls, old, withServers } from "./mcp-fixtures/servers.ts";

const STRING = { type: "string" };
const object = (properties, required = []) => ({ type: "object", properties, required });

const SCHEMAS = {
  either: { anyOf: [object({ id: { type: "integer" } }, ["id"]), object({ email: STRING }, ["email"])] },
  fancy: {
    $schema: "http://json-schema.org/draft-07/schema#",
    ...object({
      owner: { $ref: "#/$defs/person" },
      const: { const: "v1" },
      level: { enum: [1, 2] },
      values: { type: "array", items: { type: ["string", "number"] } },
      anything: { type: "array" },
      note: { anyOf: [STRING, { type: "null" }], description: "A note" },
      labels: { type: "object" },
    }),
    $defs: { person: object({ name: STRING, boss: { $ref: "#/$defs/person" } }, ["name"]) },
    additionalProperties: false,
  },
  sloppy: object({ code: { type: "string", pattern: "(?P<x>a)", required: true } }),
  dangling: object({ thing: { $ref: "other.json#/thing" } }),
  bracketed: object({ "ids[]": STRING }),
};

async function runWith(model, reply) {
  const tools = Object.entries(SCHEMAS).map(([name, inputSchema]) => ({ name, inputSchema }));
  const place = await withServers(
    { s: old() },
    {
      files: { "tools.json": tools },
      env: { OPENAI_API_KEY: "dummy-openai-key", GOOGLE_API_KEY: "dummy-google-key" },
      script: [reply, say("Done.")],
    },
  );
  const run = await place.belay(["-p", "go", "-y", "-m", model]);
  expect(run.stdout).toBe("Done.\n");
  const sent = place.model.requests[0].body.tools.map((tool) => tool.function ?? tool);
  const schemas = Object.fromEntries(sent.map((tool) => [tool.name, tool.input_schema ?? tool.parameters]));
  return { schemas, warnings: run.stderr.trimEnd().split("\n"), results: place.results() };
}

test("a choice at the top becomes one object, and the original still checks the input", async () => {
  const reply = calls(["mcp__s__either", { id: 1 }], ["mcp__s__either"], ["mcp__s__sloppy", { code: "a" }]);
  const { schemas, warnings, results } = await runWith("claude-sonnet-4-6", reply);
  expect(schemas.mcp__s__either).toEqual({
    ...object({ id: { type: "integer" }, email: STRING }),
    description: "Give id, or email.",
  });
  expect(schemas.mcp__s__fancy.properties.owner).toEqual({ $ref: "#/$defs/person" });
  expect(schemas.mcp__s__sloppy).toEqual(object({ code: STRING }));
  expect(results).toEqual([
    'either {"id":1}',
    expect.stringContaining("does not fit"),
    'sloppy {"code":"a"}',
  ]);
  expect(warnings).toEqual([
    "belay: The tool mcp__s__dangling is not offered to Anthropic, because its schema refers to 'other.json#/thing', which it does not contain.",
    "belay: The tool mcp__s__bracketed is not offered to Anthropic, because it does not allow an input named 'ids[]'.",
  ]);
  expect(Object.keys(schemas).slice(11, -2)).toEqual(["mcp__s__either", "mcp__s__fancy", "mcp__s__sloppy"]);
});

test("a provider with narrow schemas gets no reference, const or union of items", async () => {
  const reply = calls(["mcp__s__fancy", { labels: '{"a":1}' }]);
  const { schemas, results } = await runWith("gemini-2.5-flash", reply);
  const boss = { type: "object", description: "It has the same form as the one above it." };
  expect(schemas.mcp__s__fancy).toEqual(
    object({
      owner: object({ name: STRING, boss }, ["name"]),
      const: { type: "string", enum: ["v1"] },
      level: { type: "number", description: "One of: 1, 2." },
      values: { type: "array", items: STRING },
      anything: { type: "array", items: STRING },
      note: { type: "string", description: "A note", nullable: true },
      labels: { type: "string", description: "(a JSON object, as text)" },
    }),
  );
  expect(results).toEqual(['fancy {"labels":{"a":1}}']);
});

test.each(["gpt-4o", "gpt-5.3-codex"])("%s loses only what it cannot take", async (model) => {
  const { schemas, warnings } = await runWith(model, calls(["mcp__s__bracketed"]));
  expect(schemas.mcp__s__either).not.toHaveProperty("anyOf");
  expect(schemas.mcp__s__fancy.properties).toEqual({
    ...SCHEMAS.fancy.properties,
    anything: { type: "array", items: {} },
  });
  expect(schemas.mcp__s__bracketed).toEqual(SCHEMAS.bracketed);
  expect(warnings).toEqual([expect.stringContaining("mcp__s__dangling")]);
});

test("no built-in tool needs the translation to be loaded", () => {
  expect(builtinTools({}).filter((tool) => !hasPlainSchema(tool))).toEqual([]);
});
