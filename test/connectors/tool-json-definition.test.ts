import { expect, test } from "vitest";
import { readDefinition } from "../../src/connectors/tool-json/read-definition.ts";
import { scratch } from "../support/scratch.ts";
import { cliTool, httpTool, schemaOf, TEXT, writeTool } from "./tool-json-support.ts";

const SERVICE = "https://service.example";

const withProperty = (property) => cliTool({ input_schema: schemaOf({ city: property }) });

async function read(content) {
  const place = await scratch({ files: { "TOOL.json": content } });
  return readDefinition(place.path("TOOL.json"));
}

test.each([
  ["[]", "must hold one JSON object"],
  ["", "must hold one JSON object"],
  ['{\n"name": "a"\n"type": "cli"}', "TOOL.json:3: not valid JSON"],
  [Buffer.from("{}", "utf16le"), "Save it as UTF-8"],
  [cliTool({ type: "shell" }), '"type": "shell" is refused: it would let an input run as a command'],
  [cliTool({ type: "ai" }), '"type": "ai" is refused'],
  [cliTool({ type: "constructor" }), '"type": use "cli" or "http"'],
  [cliTool({ name: "../up" }), '"name": use a letter'],
  [cliTool({ description: " " }), '"description": say what the tool does'],
  [cliTool({ read_only: undefined }), '"read_only": expected boolean, but it is missing'],
  [cliTool({ read_only: "false" }), '"read_only": expected boolean, received string'],
  [cliTool({ binary: "./a/../../b" }), `"binary": '..' is not allowed`],
  [cliTool({ binary: "gh pr" }), `"binary": 'gh pr' is not one program`],
  [cliTool({ healthcheck: ["bin/check"] }), `"healthcheck": 'bin/check' is not one program`],
  [cliTool({ args_template: "$ARGS" }), '"args_template": expected array'],
  [cliTool({ env: ["TOKEN=abc"] }), `"env.0": give only a variable's name`],
  [cliTool({ timeout: 0 }), '"timeout": give milliseconds'],
  [cliTool({ exit_code_map: { one: "x" } }), '"exit_code_map": each key must be an exit code'],
  [cliTool({ input_schema: undefined }), '"input_schema": give a JSON Schema'],
  [cliTool({ input_schema: TEXT }), '"input_schema.type": use "object"'],
  [withProperty("string"), '"properties.city": give a schema'],
  [withProperty({ type: "text" }), 'input_schema.properties.city: "type": use one of'],
  [withProperty({ ...TEXT, required: true }), '"required": list the names beside "properties"'],
  [withProperty({ minimum: "1" }), '"minimum": expected number, received string'],
  [withProperty({ pattern: "(" }), '"pattern": give a regular expression'],
  [withProperty({ $ref: "#/$defs/city" }), "'#/$defs/city' leads nowhere"],
  [
    cliTool({ args_template: ["$ID"], input_schema: schemaOf({ id: TEXT, ID: TEXT }) }),
    "$ID could be 'id' or 'ID'",
  ],
  [httpTool(SERVICE, { timeout: undefined }), '"timeout": expected number, but it is missing'],
  [httpTool(SERVICE, { method: "FETCH" }), '"method": Invalid option'],
  [httpTool("service.example"), '"url": give a URL'],
  [
    httpTool(`${SERVICE}$PATH`, { input_schema: schemaOf({ path: TEXT }) }),
    "an input cannot choose the host",
  ],
  [httpTool(SERVICE, { headers: { "X-Key:": "a" } }), `"headers": each key must be a header's name`],
  [httpTool(SERVICE, { healthcheck_url: "/health" }), '"healthcheck_url": give a URL'],
])("mistake %# names the file, the field and the fix", async (content, message) => {
  const error = await read(content).catch((thrown) => thrown);
  expect(error.message).toContain(message);
  expect(error).toMatchObject({ message: expect.stringMatching(/^\/.*TOOL\.json:/), exitCode: 2 });
});

test("a byte-order mark, CRLF, comments, a last comma and null fields change nothing", async () => {
  const text = JSON.stringify({ ...cliTool(), cwd: null, version: "1.0.0" }, null, 2);
  const saved = `\ufeff// mine\n${text.replace(/\n}$/, ",\n}")}\n`.replaceAll("\n", "\r\n");
  expect(await read(saved)).toEqual({ definition: cliTool(), notes: [] });
});

test("likely slips are noted", async () => {
  const input_schema = schemaOf({ city: TEXT, name: { ...TEXT, default: 5 } });
  const args_template = ["-c", "echo $NAME", "$CTIY"];
  expect((await read(cliTool({ binary: "sh", args_template, input_schema, timeuot: 5 }))).notes).toEqual([
    `"timeuot" is no field of cli tools, and is ignored. Did you mean 'timeout'?`,
    expect.stringContaining('a default does not fit: name: Instance type "number"'),
    `"args_template": $CTIY names no input. Did you mean '$CITY'?`,
    `The input 'city' goes nowhere. Write $CITY in "args_template" or "stdin_template".`,
    expect.stringContaining("$NAME is inside the shell's script, so it runs as code"),
  ]);
});

test("install refuses with exit 2, and stores nothing", async () => {
  const place = await scratch({ files: { "sources/plain/run.sh": "", "empty/file": "" } });
  const cases = [
    [writeTool(place, cliTool({ name: "Read" })), "'Read' is a built-in tool"],
    [writeTool(place, cliTool({ name: "ToolSearch" })), "'ToolSearch' is a built-in tool"],
    [writeTool(place, cliTool({ name: "mcp__files__read" })), "marks the tools of MCP servers"],
    [writeTool(place, cliTool({ name: "absent", binary: "./run.sh" })), "./run.sh is not a file"],
    [writeTool(place, cliTool({ name: "plain", binary: "./run.sh" })), "Run chmod +x"],
    ["github:acme/tools", "tools are downloaded only from a registry"],
    ["empty", "TOOL.json: there is no such file"],
  ];
  const runs = await Promise.all(cases.map(([source]) => place.belay(["tool", "install", source])));
  expect(runs).toMatchObject(
    cases.map(([, text]) => ({ stderr: expect.stringContaining(text), exitCode: 2 })),
  );
  expect(place.stored()).toEqual({});
});
