import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createServer } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { expect, onTestFinished, test } from "vitest";
import { say } from "../../src/testing.ts";
import { calls, offered, withServers } from "../connectors/mcp-fixtures/servers.ts";
import { scratch, serve } from "../support/scratch.ts";

const bin = (name) => join(import.meta.dirname, "node_modules/.bin", name);
const EVERYTHING = { command: bin("mcp-server-everything") };
const FILES = { command: bin("mcp-server-filesystem"), args: ["."] };

// The reference server's own HTTP entry points listen on every interface, so these serve it on loopback.

function everything() {
  const { server, cleanup } = createServer();
  onTestFinished(() => cleanup());
  return server;
}

async function overHttp() {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  await everything().connect(transport);
  const { url } = await serve((request, response) =>
    transport.handleRequest(request, response, request.body ? JSON.parse(request.body) : undefined),
  );
  return { url };
}

async function overSse() {
  const server = everything();
  let transport: SSEServerTransport;
  const { url } = await serve((request, response) => {
    if (request.method === "POST") return transport.handlePostMessage(request, response, request.body);
    transport = new SSEServerTransport("/message", response);
    return server.connect(transport);
  });
  return { type: "sse", url };
}

test.each([
  ["stdio", () => EVERYTHING],
  ["streamable HTTP", overHttp],
  ["SSE", overSse],
])("the agent uses server-everything over %s", async (_transport, entry) => {
  const uri = "demo://resource/dynamic/text/1";
  const reply = calls(
    ["mcp__all__get-sum", { a: 2, b: 3 }],
    ["mcp__all__get-structured-content", { location: "Chicago" }],
    ["mcp__all__get-tiny-image"],
    ["ListMcpResources"],
    ["ReadMcpResource", { server: "all", uri }],
  );
  const place = await withServers({ all: await entry() }, { script: [reply, say("Done.")] });
  const { stdout, stderr } = await place.belay(["-p", "go", "-y"]);
  expect([stdout, stderr]).toEqual(["Done.\n", ""]);
  const [sum, weather, image, resources, resource] = place.results();
  expect(sum).toBe("The sum of 2 and 3 is 5.");
  expect(Object.keys(JSON.parse(weather))).toEqual(["temperature", "conditions", "humidity"]);
  expect(image).toMatch(/\[image\/png, \d+ bytes, attached\]/);
  expect(resources).toContain('"uri":"demo://resource/dynamic/text/{resourceId}"');
  expect(resource).toContain("Resource 1");
});

test("a long call reports its progress", async () => {
  const place = await withServers({ all: EVERYTHING });
  const words = ["trigger-long-running-operation", "--duration", "0.3", "--steps", "3", "--json"];
  const { stderr, exitCode } = await place.belay(["run", "all", ...words]);
  expect([exitCode, JSON.parse(stderr.split("\n")[0])]).toMatchObject([0, { done: 1, total: 3 }]);
});

test("server-filesystem is a command line, whose destructive verbs meet the gate", async () => {
  const place = await scratch({
    files: { "belay.yaml": { clis: { files: { mcp: FILES } } }, "a.txt": "one\ntwo\n" },
    env: { BELAY_TIER: "balanced" },
  });
  const run = (...args) => place.belay(["run", "--trust", "files", ...args]);
  expect((await run("read-text-file", "--path", "a.txt", "--head", "1")).stdout).toBe("one\n");
  expect(await run("read_text_file", "--path", "none.txt")).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("ENOENT"),
  });

  const edits = JSON.stringify([{ oldText: "two", newText: "it's 2" }]);
  const gated = await run("edit-file", "--path", "a.txt", "--edits", edits, "--dry-run=false", "--json");
  expect([gated.exitCode, place.read("a.txt")]).toEqual([3, "one\ntwo\n"]);
  await place.shell(gated.json.error.retry);
  expect(place.read("a.txt")).toBe("one\nit's 2\n");
});

test("together the two pass the budget, so their tools are searched for", async () => {
  const script = [
    calls(["ToolSearch", { query: "move or rename a file" }]),
    calls(["CallTool", { name: "mcp__files__move_file", input: { source: "a.txt", destination: "b.txt" } }]),
    say("Done."),
  ];
  const place = await withServers({ all: EVERYTHING, files: FILES }, { script, files: { "a.txt": "one" } });
  await place.belay(["-p", "go", "-y"]);
  expect(offered(place).slice(11)).toEqual(["ListMcpResources", "ReadMcpResource", "ToolSearch", "CallTool"]);
  expect(JSON.parse(place.results()[0].split("\n")[0]).name).toBe("mcp__files__move_file");
  expect(place.read("b.txt")).toBe("one");
});
