import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { BELAY as PROGRAM } from "../../../src/commands/belay.ts";
import { parseJson } from "../../../src/core/formats/json.ts";
import { runProgram } from "../../../src/serve/run-program.ts";
import { BELAY } from "../../support/scratch.ts";

export const TOKEN = "a-token-for-this-test";

export const DESK = `
  import { appendFileSync } from "node:fs";
  import { CLISpec } from "belay";
  const id = [{ name: "ID", type: "str", required: true }];
  const log = (inv) => (appendFileSync("log", inv.texts[0] + "\\n"), { done: inv.texts[0] });
  export const DESK = new CLISpec({ name: "desk", subcommands: [
    new CLISpec({ name: "list", description: "List tickets",
      fn: (inv) => (inv.progress("looking"), { token: inv.env.BELAY_MCP_TOKEN, key: inv.env.OPENAI_API_KEY, open: 2 }) }),
    new CLISpec({ name: "note", write: true, positional: id, fn: log }),
    new CLISpec({ name: "erase", destructive: true, production: (inv) => inv.texts[0] === "live", positional: id, fn: log }),
    new CLISpec({ name: "stray", fn: () => new Promise(() => setImmediate(() => { throw new Error("out of ink"); })) }),
  ] });`;

export const WITH_DESK = { "belay.yaml": "clis:\n  desk: { cli: ./desk.mjs }\n", "desk.mjs": DESK, log: "" };

/** Runs a line of Belay's in this process, which is many times cheaper than in one of its own. */
export async function inProcess(place, argv, { stdin = "", env = {}, cwd = ".", terminal = undefined } = {}) {
  const output = { stdout: "", stderr: "" };
  const stream = (name) =>
    new Writable({
      write(chunk, _encoding, done) {
        output[name] += chunk;
        done();
      },
    });
  const exitCode = await runProgram(PROGRAM, argv, {
    env: { ...place.env, ...env },
    cwd: place.path(cwd),
    terminal,
    signal: new AbortController().signal,
    stdin: Readable.from([]),
    stdout: stream("stdout"),
    stderr: stream("stderr"),
    readPipedInput: () => (stdin ? Buffer.from(stdin) : "none"),
    changeDirectory() {},
  });
  return { ...output, exitCode, json: parseJson(output.stdout) };
}

async function connect(transport, { mode = "legacy", elicit = undefined }) {
  const client = new Client(
    { name: "test", version: "1" },
    { capabilities: elicit ? { elicitation: { form: {} } } : {}, versionNegotiation: { mode } },
  );
  if (elicit) client.setRequestHandler("elicitation/create", ({ params }) => elicit(params));
  await client.connect(transport);
  onTestFinished(() => client.close());
  const result = (name, input = {}, options = undefined) =>
    client.callTool({ name, arguments: input }, options);
  return {
    client,
    result,
    call: async (...given) => (await result(...given)).structuredContent,
    names: async () => (await client.listTools()).tools.map(({ name }) => name),
  };
}

export async function overStdio(place, flags = [], options = {}) {
  const args = [BELAY, "mcp", "serve", ...flags];
  const { project: cwd, env } = place;
  const transport = new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: "pipe" });
  let stderr = "";
  transport.stderr.on("data", (text) => (stderr += text));
  return { ...(await connect(transport, options)), stderr: () => stderr };
}

/** Starts a server on a free port of the loopback address. */
export async function listening(place, flags = [], env = { BELAY_MCP_TOKEN: TOKEN }) {
  const server = place.start(["mcp", "serve", "--http", "--port", "0", "--json", ...flags], { env });
  const event = () => parseJson(/^\{"type":"listening".*\n/m.exec(server.output.stderr)?.[0] ?? "");
  const ended = server.done.then(({ stdout }) => stdout);
  while (!event()) {
    const said = await Promise.race([once(server.child.stderr, "data"), ended]);
    if (typeof said === "string") throw new Error(`The server ended: ${said}`);
  }
  return { ...server, ...event() };
}

export function overHttp(url, { token = TOKEN, ...options } = {}) {
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  return connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }), options);
}
