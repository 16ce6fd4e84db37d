// The limits in docs/limits.md that no feature's own tests reach.

import { symlinkSync, truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parseFrontmatter } from "../../../src/core/formats/frontmatter.ts";
import { parseYaml } from "../../../src/core/formats/yaml.ts";
import { checkAnswer } from "../../../src/faces/answer-schema.ts";
import { callTool, say } from "../../../src/testing.ts";
import { scratch, serve } from "../../support/scratch.ts";

const MIB = 2 ** 20;
const TOO_DEEP = "is nested over the limit of 256 levels";

const nested = (levels, key = "a") => `${`{"${key}":`.repeat(levels - 1)}{}${"}".repeat(levels - 1)}`;
const DEEP = nested(8000);

const many = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");

/** Writes `piece` again and again, until the reader hangs up. */
function flood(response, type, piece) {
  const bytes = Buffer.from(piece);
  function write() {
    while (!response.destroyed && response.write(bytes));
  }
  response.writeHead(200, { "content-type": type }).on("drain", write);
  write();
}

async function refusal(place, args, options = {}) {
  const { json, exitCode } = await place.belay(["--json", ...args], options);
  expect(exitCode).not.toBe(0);
  return json.error.message;
}

describe("a file that a user wrote", () => {
  const laughs = `a0: &a0 [x]\n${many(30, (index) => `a${index + 1}: &a${index + 1} [*a${index}, *a${index}]`)}`;

  test.each([
    [".belay/settings.json", `\n${nested(257)}`, `settings.json:2: ${TOO_DEEP}`],
    ["belay.yaml", `clis: ${"[".repeat(2000)}${"]".repeat(2000)}`, TOO_DEEP],
    ["belay.yaml", "clis: &all { loop: *all }", "has an alias inside its own anchor"],
    ["belay.yaml", laughs, "its aliases expand over the limit of 100"],
    ["AGENTS.md", "x".repeat(256 * 1024 + 1), "is over the limit of 256 KiB"],
  ])("%s is refused (%#)", async (name, text, message) => {
    expect(await refusal(await scratch({ files: { [name]: text } }), ["-p", "hi"])).toContain(message);
  });

  test("is refused if it has no end", async () => {
    const place = await scratch();
    symlinkSync("/dev/zero", place.path(".mcp.json"));
    expect(await refusal(place, ["-p", "hi"])).toContain("is over the limit of 64 MiB");
  });

  test("may have very many commas, but no key twice", () => {
    const keys = many(100, (index) => `k${index}: 1`);
    expect(() => parseYaml(`${keys}\nk7: 2`, "big.yaml")).toThrow("big.yaml:101: not valid YAML (Map keys");
    const { list } = parseFrontmatter(`---\ntools: ${"a,".repeat(120_000)}Bash(b, c)\n---\n`);
    expect(list("tools").slice(119_999)).toEqual(["a", "Bash(b, c)"]);
  });
});

describe("a model", () => {
  const ping = `: ${"x".repeat(MIB / 64)}\ndata:\n\n`;
  const endless = (piece) => (_request, response) => flood(response, "text/event-stream", piece);

  test.each([
    ["line", endless("x".repeat(MIB)), "An event in the model's reply is over the limit of 32 MiB."],
    ["reply", endless(ping), "The model's reply is over the limit of 256 MiB."],
    ["nesting", endless(`data: ${DEEP}\n\n`), `An event in the model's reply ${TOO_DEEP}.`],
  ])("is cut off, and not asked again, when its %s has no end", async (_name, step, message) => {
    const place = await scratch({ script: [step] });
    expect([await refusal(place, ["-p", "hi"]), place.model.requests.length]).toEqual([message, 1]);
  });

  test("is told of a call that is too deep, and its error is shown however deep", async () => {
    const place = await scratch({ script: [callTool("Read", DEEP), { status: 400, body: DEEP }] });
    expect(await refusal(place, ["-p", "hi"])).toContain('{"a":{"a":');
    expect(place.results()).toEqual([expect.stringContaining(TOO_DEEP)]);
  });

  test("may answer with JSON that is nested up to the limit", async () => {
    const problemsOf = async (text) =>
      (await checkAnswer(text, { additionalProperties: { $ref: "#" } })).problems;
    expect(await problemsOf(nested(256))).toEqual([]);
    for (const text of [nested(257), "[".repeat(200_000), `\`\`\`${"\n".repeat(200_000)}`])
      expect(await problemsOf(text)).toEqual(["It is not whole JSON."]);
  });
});

test.each([
  [nested(8000, "not"), TOO_DEEP],
  ['{"$ref":"#"}', "has a $ref that leads only back to itself"],
])("a JSON Schema is refused (%#)", async (schema, message) => {
  expect(await refusal(await scratch(), ["-p", "hi", "--json-schema", schema])).toContain(message);
});

describe("standard input", () => {
  test.each([
    [["-p", "-"], Buffer.alloc(65 * MIB, "x"), "Standard input is over the limit of 64 MiB"],
    [["--ndjson"], `${DEEP}\n`, `Line 1 ${TOO_DEEP}`],
    [["plugin", "hook", "claude-code"], DEEP, `The hook event ${TOO_DEEP}`],
    [["mcp", "serve"], Buffer.alloc(33 * MIB, "x"), "A message is over the limit of 32 MiB"],
  ])("of %s is refused", async (args, stdin, message) => {
    const { stdout, stderr } = await (await scratch()).belay(args, { stdin });
    expect(stdout + stderr).toContain(message);
  });
});

describe("a server's answer", () => {
  const json = (response, body) => response.writeHead(200, { "content-type": "application/json" }).end(body);

  /** An MCP server whose one tool has a schema that is too deep to use. */
  async function withMcpServer(answer) {
    const results = {
      initialize:
        '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}',
      "tools/list": `{"tools":[{"name":"get","inputSchema":${DEEP},"annotations":{"readOnlyHint":true}}]}`,
    };
    const { url } = await serve((request, response) => {
      const { id, method } = JSON.parse(request.body || "{}");
      const reply = (result) => json(response, `{"jsonrpc":"2.0","id":${id},"result":${result}}`);
      if (id === undefined) response.writeHead(request.method === "GET" ? 405 : 202).end();
      else if (results[method]) reply(results[method]);
      else answer(response, reply);
    });
    return scratch({ files: { "belay.yaml": `clis: { api: { mcp: { url: "${url}" } } }` } });
  }

  test.each([
    [(_response, reply) => reply(`{"content":[],"structuredContent":${DEEP}}`), TOO_DEEP],
    [
      (response) => flood(response, "application/json", " ".repeat(MIB)),
      "a message over the limit of 32 MiB",
    ],
    [
      (response) => flood(response, "text/event-stream", "x".repeat(MIB)),
      "a message over the limit of 32 MiB",
    ],
  ])("over MCP is refused (%#)", async (answer, message) => {
    expect(await refusal(await withMcpServer(answer), ["--trust", "run", "api", "get"])).toContain(message);
  });

  test.each([
    [(response) => json(response, DEEP), TOO_DEEP],
    [(response) => flood(response, "application/json", " ".repeat(MIB)), "is over the limit of 64 MiB"],
  ])("to an OpenAPI call is refused (%#)", async (answer, message) => {
    const { url } = await serve((_request, response) => answer(response));
    const api = { openapi: "3.1.0", servers: [{ url }], paths: { "/x": { get: { operationId: "get" } } } };
    const files = { "belay.yaml": "clis: { api: { openapi: api.json } }", "api.json": api };
    expect(await refusal(await scratch({ files }), ["--trust", "run", "api", "get"])).toContain(message);
  });
});

test("a tool's JSON output is refused when it is too deep", async () => {
  const tool = { name: "deep", description: "Nests", type: "cli", binary: "cat", read_only: true };
  const definition = {
    ...tool,
    args_template: ["deep.json"],
    parse_mode: "json",
    input_schema: { type: "object" },
  };
  const place = await scratch({ files: { "deep/TOOL.json": definition, "deep.json": DEEP } });
  await place.belay(["tool", "install", "./deep"]);
  expect(await refusal(place, ["run", "deep"])).toBe(`The output ${TOO_DEEP}.`);
});

test("a journal skips a line that is too deep, and is refused when it is too large", async () => {
  const place = await scratch({ script: [say("one"), say("two")] });
  await place.belay(["-p", "hi"]);
  const journal = place.journalPath();
  const message = `{"role":"user","content":[{"type":"text","text":"x","more":${DEEP}}]}`;
  place.write(journal, `${place.read(journal)}{"type":"message","message":${message}}\n`);
  expect(await place.belay(["-p", "hi", "--resume"])).toMatchObject({
    stdout: "two\n",
    stderr: expect.stringContaining("skipped damaged line"),
  });
  truncateSync(journal, 501 * MIB);
  expect(await refusal(place, ["-p", "hi", "--resume"])).toContain("is over the limit of 500 MiB");
});

test("a line that is too deep for the virtual shell is a syntax error", async () => {
  const line = `${"( ".repeat(5000)}ls${" )".repeat(5000)}`;
  expect((await (await scratch()).belay(["exec", line])).stderr).toContain("nesting too deep");
});

test.runIf(process.platform === "linux")("a folder that cannot be made under /proc is an error", async () => {
  expect(await refusal(await scratch(), ["workspace", "snapshot", "/proc/x/y.tar"])).toContain("/proc/x");
});
