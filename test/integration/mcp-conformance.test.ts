import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listening, TOKEN } from "../commands/mcp/support.ts";
import { ROOT, scratch } from "../support/scratch.ts";

const SUITE = join(import.meta.dirname, "node_modules/.bin/conformance");

const APPLY = [
  "server-initialize",
  "ping",
  "dns-rebinding-protection",
  "server-sse-multiple-streams",
  "tools-list",
  "json-schema-2020-12",
  "tools-call-simple-text",
  "tools-call-error",
  "tools-call-with-progress",
  "tools-call-elicitation",
  "tools-call-image",
  "tools-call-audio",
  "tools-call-embedded-resource",
  "tools-call-mixed-content",
];

/** Every other scenario, by why it does not apply. */
const OTHERS = {
  "the server declares only the tools capability": [
    ...["logging-set-level", "tools-call-with-logging", "completion-complete"],
    ...["list", "read-text", "read-binary", "templates-read", "subscribe", "unsubscribe"].map(
      (name) => `resources-${name}`,
    ),
    ...["list", "get-simple", "get-with-args", "get-embedded-resource", "get-with-image"].map(
      (name) => `prompts-${name}`,
    ),
  ],
  "it never asks a client's model": ["tools-call-sampling"],
  "its only form is the gate's yes or no": ["elicitation-sep1034-defaults", "elicitation-sep1330-enums"],
  "its streams cannot be resumed, which is optional": ["server-sse-polling"],
};

// The suite calls tools by fixed names, so the project installs programs that come to have them.

const PROGRAMS = `
  import { CLIError, CLISpec } from "belay";
  export const test_simple_text = new CLISpec({ name: "a", fn: () => "This is a simple text response." });
  export const test_error_handling = new CLISpec({ name: "b", fn() { throw new CLIError("BROKEN", "It failed."); } });
  export const test_tool_with_progress = new CLISpec({ name: "c",
    fn(inv) { for (const done of [0, 50, 100]) inv.progress({ done, total: 100 }); } });
  export const test_elicitation = new CLISpec({ name: "d", destructive: true,
    options: [{ long: "--message", type: "str" }], fn() {} });`;

const UPSTREAM = `
  import { Server } from "${ROOT}/node_modules/@modelcontextprotocol/server/dist/index.mjs";
  import { serveStdio } from "${ROOT}/node_modules/@modelcontextprotocol/server/dist/stdio.mjs";
  const image = { type: "image", mimeType: "image/png", data: "AAAA" };
  const resource = { type: "resource", resource: { uri: "test://a", mimeType: "text/plain", text: "a" } };
  const contents = {
    test_image: [image],
    test_audio: [{ type: "audio", mimeType: "audio/wav", data: "AAAA" }],
    test_embedded: [resource],
    test_multiple_content: [{ type: "text", text: "a" }, image, resource],
  };
  const inputSchema = {
    $schema: "https://json-schema.org/draft/2020-12/schema", type: "object", additionalProperties: false,
    $defs: { address: { type: "object" } }, properties: { address: { $ref: "#/$defs/address" } },
  };
  const [head, name] = process.argv.slice(2);
  serveStdio(() => {
    const server = new Server({ name: head, version: "1" }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: [{ name, inputSchema }] }));
    server.setRequestHandler("tools/call", () => ({ content: contents[head] }));
    return server;
  });`;

const SERVERS = {
  test_image: "content",
  test_audio: "content",
  test_embedded: "resource",
  test_multiple_content: "types",
  json_schema_2020_12: "tool",
};

const clis = Object.fromEntries([
  ...["test_simple_text", "test_error_handling", "test_tool_with_progress", "test_elicitation"].map(
    (head) => [head, { cli: `./programs.mjs:${head}` }],
  ),
  ...Object.entries(SERVERS).map(([head, tool]) => [
    head,
    { mcp: { command: "node", args: ["upstream.mjs", head, tool] } },
  ]),
]);

/** The suite cannot send a token, so this adds one and changes nothing else. */
async function withToken(url) {
  const proxy = createServer((given, answer) => {
    const headers = { ...given.headers, authorization: `Bearer ${TOKEN}` };
    const sent = request(url, { method: given.method, headers }, (response) => {
      answer.writeHead(response.statusCode, response.headers).flushHeaders();
      response.pipe(answer);
    });
    given.pipe(sent.on("error", () => answer.destroy()));
    answer.on("close", () => sent.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    proxy.closeAllConnections();
    proxy.close();
  });
  return `http://127.0.0.1:${proxy.address().port}/mcp`;
}

test("the official conformance suite passes for every scenario that applies", async () => {
  const place = await scratch({
    files: { "belay.yaml": { clis }, "programs.mjs": PROGRAMS, "upstream.mjs": UPSTREAM },
  });
  const url = await withToken((await listening(place, ["--trust"])).url);
  await place.node([SUITE, "server", "--url", url, "--suite", "all", "--output-dir", "results"]);

  const checks = Object.fromEntries(
    readdirSync(place.path("results")).map((folder) => [
      folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ""),
      JSON.parse(place.read(`results/${folder}/checks.json`)).filter(({ status }) => status !== "INFO"),
    ]),
  );
  expect(Object.keys(checks).sort()).toEqual([...APPLY, ...Object.values(OTHERS).flat()].sort());
  const outcomes = (name) => [
    ...new Set(checks[name].map(({ status, errorMessage }) => errorMessage ?? status)),
  ];
  expect(APPLY.map((name) => [name, outcomes(name)])).toEqual(APPLY.map((name) => [name, ["SUCCESS"]]));
});
