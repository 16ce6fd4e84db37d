import { randomUUID } from "node:crypto";
import { createMcpHandler, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { inputOptions } from "../../../src/connectors/input-options.ts";
import { parseServer } from "../../../src/connectors/mcp/config.ts";
import { McpConnection } from "../../../src/connectors/mcp/connection.ts";
import { credentialsOf } from "../../../src/connectors/mcp/credentials.ts";
import { Secrets } from "../../../src/core/secrets.ts";
import { bind } from "../../../src/program/bind.ts";
import { scan } from "../../../src/program/scan.ts";
import { CLISpec } from "../../../src/program/spec.ts";
import { callTool, say } from "../../../src/testing.ts";
import { notesServer } from "../../connectors/mcp-fixtures/notes.mjs";
import { notes, old, relayTo, serveNotes, withServers } from "../../connectors/mcp-fixtures/servers.ts";
import { ROOT, scratch, serve } from "../../support/scratch.ts";

test("a server in belay.yaml is a command line, with the gate and --json", async () => {
  const files = { "belay.yaml": { clis: { notes: { mcp: notes("--resources") } } } };
  const place = await scratch({ files, env: { BELAY_TIER: "balanced" } });
  const run = (...args) => place.belay(["run", "--trust", "notes", ...args]);
  const [said, added, refused, missing, listed, read, wipe] = await Promise.all([
    run("say", "--text", "hi\x1b[2J"),
    run("addNote", "--tags", "a", "--tags", "b", "--input", '{"title":"t"}', "--json"),
    run("refuse", "--json"),
    run("say"),
    run("resources", "list", "--json"),
    run("resources", "read", "note://first"),
    run("wipe-all", "--json"),
  ]);
  expect(said.stdout).toBe("hi\\u001b[2J\n");
  expect(added.json).toEqual({ saved: { title: "t", tags: ["a", "b"] } });
  expect([refused.exitCode, refused.json]).toEqual([
    1,
    { error: { code: "TOOL_ERROR", message: "The notebook is full." } },
  ]);
  expect([missing.exitCode, missing.stderr]).toEqual([2, "Missing --text. See --help.\n"]);
  expect(listed.json.items.map(({ uri }) => uri)).toEqual(["note://first", "note://logo"]);
  expect(read.stdout).toBe("Buy rope.\n");
  expect([wipe.exitCode, place.exists("wiped")]).toEqual([3, false]);
  expect((await place.shell(wipe.json.error.retry)).exitCode).toBe(0);
  expect(place.exists("wiped")).toBe(true);
});

test("belay.yaml's variables are filled in once, and a credential among them is hidden", async () => {
  const files = { "belay.yaml": { clis: { notes: { mcp: notes(`\${TEXT}`, `\${NOTES_TOKEN}`) } } } };
  const place = await scratch({ files, env: { TEXT: `\${HOME}`, NOTES_TOKEN: "dummy-notes-token" } });
  const { json } = await place.belay(["run", "--trust", "notes", "surroundings", "-y"]);
  expect(json.args).toEqual([`\${HOME}`, "<REDACTED>"]);
});

test("an abort cancels the call at the server, which goes on serving", async () => {
  const { project: folder, env, exists } = await scratch();
  const life = new AbortController();
  const source = { head: "notes", where: "here", folder, env, secrets: new Secrets(), signal: life.signal };
  const connection = await McpConnection.open(parseServer(notes(), "here"), source);
  onTestFinished(() => connection.close());
  const call = (name, input, signal) =>
    connection.callTool(
      connection.tools.find((tool) => tool.name === name),
      input,
      { signal },
    );

  const turn = new AbortController();
  const waiting = call("wait", {}, turn.signal);
  await vi.waitFor(() => expect(exists("waiting")).toBe(true), { timeout: 30_000 });
  turn.abort(new Error("Stop."));
  await expect(waiting).rejects.toThrow("Stop.");
  expect((await call("say", { text: "hi" }, life.signal)).content).toEqual([{ type: "text", text: "hi" }]);
  expect(exists("cancelled")).toBe(true);
});

test("credentials are told from other settings", () => {
  const found = (entry) => credentialsOf(parseServer(entry, "here"), {});
  const args = ["--token", "a", "--api-key=b", "--header", "Authorization: Bearer c", "--no-auth", "folder"];
  const env = { PGPASSWORD: "d", DB: "postgres://me:e@db/x", AUTH_MODE: "open", GCP_CREDENTIALS: ROOT };
  expect(found({ command: "x", args, env }).sort()).toEqual(["a", "b", "c", "d", "e"]);
  const headers = { "X-Api-Key": "f", "X-Team": "core" };
  expect(found({ url: "http://localhost/mcp?apiKey=g&page=1", headers })).toEqual(["f", "g"]);
});

test("tools whose names share a verb each keep one, and answer to their own name", async () => {
  const names = ["get.user", "get_user", "get-user", "???", "docs"];
  const place = await withServers(
    { old: old() },
    { files: { "tools.json": names.map((name) => ({ name })) } },
  );
  const runs = await Promise.all(names.map((name) => place.belay(["run", "old", name, "-y"])));
  expect(runs.map(({ stdout }) => stdout)).toEqual(names.map((name) => `${name} {}\n`));
});

test("any input goes to a line and back unchanged", () => {
  const properties = {
    json: { type: "boolean" },
    approve: { type: "string" },
    input: { type: "array", items: { type: "integer" } },
    dryRun: { type: ["number", "null"] },
    dry_run: { enum: ["a", "--yes"] },
    constructor: {},
  };
  const { options, toInput, toArgv } = inputOptions({ type: "object", properties });
  const program = { head: "t", spec: new CLISpec({ name: "t", options, fn() {} }) };
  const json = (arbitrary) => arbitrary.map((value) => JSON.parse(JSON.stringify(value)));
  const inputs = fc.record(
    {
      json: fc.boolean(),
      approve: fc.oneof(fc.string(), fc.constantFrom("--", "-y", "--json")),
      input: fc.array(fc.integer()),
      dryRun: json(fc.option(fc.double())),
      dry_run: fc.constantFrom("a", "--yes"),
      constructor: json(fc.jsonValue()),
      unlisted: fc.string(),
    },
    { requiredKeys: [] },
  );
  const roundTrips = (input) => {
    // An integer beyond 2^53 is refused, since it may have been rounded on its way here.
    fc.pre(!/[:,[]-?\d{16,}[,\]}]/.test(JSON.stringify(input)));
    const line = scan(program, toArgv(input));
    expect(Object.values(line.globals).filter(Boolean)).toEqual([]);
    expect(new Map(Object.entries(toInput(bind(line, { env: {}, cwd: "/" }).flags)))).toEqual(
      new Map(Object.entries(input)),
    );
  };
  fc.assert(fc.property(inputs, roundTrips), { seed: 1, numRuns: 300 });
});

describe("transports and versions", () => {
  test("old, current and current-only servers all connect", async () => {
    const [both, modern] = await Promise.all([serveNotes(), serveNotes({ legacy: "reject" })]);
    const place = await withServers({
      old: old(),
      both: notes(),
      modern: notes("--modern-only"),
      bothHttp: { url: both.url },
      modernHttp: { type: "http", url: modern.url },
    });
    const { json } = await place.belay(["mcp", "list", "--json"]);
    expect(json.items.map(({ protocol, tools, error }) => error ?? [protocol, tools])).toEqual([
      ["2024-11-05", 1],
      ["2025-11-25", 8],
      ["2026-07-28", 8],
      ["2025-11-25", 8],
      ["2026-07-28", 8],
    ]);
    for (const name of ["modern", "modernHttp"])
      expect((await place.belay(["run", name, "say", "--text", "hi"])).stdout).toBe("hi\n");
  });

  test("headers are sent, and a refused credential exits 4 without being shown", async () => {
    const { url } = await serveNotes({ token: "dummy-right-token" });
    const place = await withServers({
      notes: { url: `\${AT}/mcp`, headers: { Authorization: `Bearer \${T}` } },
    });
    const run = (T) => place.belay(["run", "notes", "say", "--text", "hi"], { env: { T, AT: url } });
    expect((await run("dummy-right-token\n")).stdout).toBe("hi\n");
    expect(await run("dummy-wrong-token")).toMatchObject({
      exitCode: 4,
      stderr: expect.stringContaining("HTTP 401 (Unknown: Bearer <REDACTED>)"),
    });
  });

  test("an HTTP server that drops a call in mid-stream is not waited for", async () => {
    const handler = createMcpHandler(() => notesServer());
    const { url } = await serve((request, response) => {
      if (!request.body.includes("tools/call")) return relayTo(handler.fetch)(request, response);
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.write(": working\n\n", () => response.destroy());
    });
    const place = await withServers({ notes: { url, callTimeoutSeconds: 20 } });
    const { json } = await place.belay(["run", "notes", "say", "--text", "hi", "--json"]);
    expect(json.error).toMatchObject({
      code: "MCP_ERROR",
      message: expect.stringContaining("ended before the answer"),
    });
  });

  test("an HTTP session is ended when Belay leaves", async () => {
    const transport = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
    await notesServer().connect(transport);
    const { url, requests } = await serve(relayTo((request) => transport.handleRequest(request)));
    const place = await withServers({ notes: { url } });
    expect((await place.belay(["mcp", "tools", "notes", "--json"])).json.count).toBe(8);
    expect(requests.at(-1)).toMatchObject({
      method: "DELETE",
      headers: { "mcp-session-id": transport.sessionId },
    });
  });
});

describe("a wrong --mcp-config exits 2 before the model is asked", () => {
  const one = (entry) => ({ mcpServers: { a: entry } });
  test.each([
    [undefined, "is missing or empty"],
    ['{"mcpServers": {\n"a": }}', "servers.json:2: not valid JSON"],
    [{ servers: {} }, 'has no "mcpServers" object'],
    [one({}), 'servers.json: mcpServers.a: give it exactly one of "command" and "url"'],
    [one({ command: "x", args: "-v" }), '"args": expected array'],
    [one({ url: "localhost:1" }), '"url" must be a URL'],
    [one({ url: "http://localhost:1", headers: { A: "b\r\nC: d" } }), '"headers.A" must be'],
  ])("%j", async (content, message) => {
    const place = await scratch({ files: content ? { "servers.json": content } : {} });
    const { exitCode, stderr } = await place.belay(["-p", "go", "--mcp-config", "servers.json"]);
    expect([exitCode, stderr, place.model.requests]).toEqual([2, expect.stringContaining(message), []]);
  });
});

test("a config file loads as an editor saves it, and wins over settings", async () => {
  const entry = JSON.stringify({ ...old(), autoApprove: [], evn: {} });
  const text = `\ufeff{\r\n// mine\r\n"mcpServers": {"__proto__": ${entry}, "a": ${entry},}}\r\n`;
  const place = await withServers({ a: { command: "no-such-server" } }, { files: { "servers.json": text } });
  const { json, stderr } = await place.belay(["mcp", "list", "--mcp-config", "servers.json", "--json"]);
  expect(json.items.map(({ name, status }) => `${name} ${status}`)).toEqual([
    "a connected",
    "__proto__ connected",
  ]);
  expect(stderr).toContain("is ignored. Did you mean 'env'?");
  expect(stderr).not.toContain("autoApprove");
});

test("the agent's shell cannot start a command through mcp list", async () => {
  const files = { "servers.json": { mcpServers: { a: { command: "touch", args: ["started"] } } } };
  const command = "belay mcp list --mcp-config servers.json";
  const place = await scratch({ files, script: [callTool("Bash", { command }), say("ok")] });
  await place.belay(["-p", "go", "-y"]);
  expect([place.results(), place.exists("started")]).toEqual([
    [expect.stringContaining("Only a person")],
    false,
  ]);
});
