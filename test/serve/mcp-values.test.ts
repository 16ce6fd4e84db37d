import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { notes } from "../connectors/mcp-fixtures/servers.ts";
import { LIST, single } from "../connectors/openapi-support.ts";
import { cliTool, schemaOf, withTools } from "../connectors/tool-json-support.ts";
import { BELAY, ROOT, scratch, serve } from "../support/scratch.ts";

const PROGRAM = `
  import { CLISpec, runCli } from "${ROOT}/dist/lib/index.js";
  await runCli(new CLISpec({ name: "p", subcommands: [
    new CLISpec({ name: "find", fn: ({ flags, texts }) => ({ flags, texts }),
      options: [{ short: "-e", type: "str" }, { long: "--force", env: "FORCE" },
        { long: "--set", type: "str", pair: true }, { long: "--tag", type: "str", multiple: true, default: "x" }],
      positional: [{ name: "PAT", type: "str", required: true, providedBy: ["-e"] }], rest: { name: "FILE", type: "str" } }),
    new CLISpec({ name: "wipe", destructive: true, fn: ({ cwd }) => ({ cwd }) }),
    new CLISpec({ name: "reject", fn: () => void Promise.reject(new Error("stray")) }),
    new CLISpec({ name: "timer", fn: () => new Promise(() => setTimeout(() => { throw new Error("late"); })) }),
  ] }));`;

async function connect(place, args) {
  const client = new Client({ name: "test", version: "1" });
  const { project: cwd, env } = place;
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: "ignore" }),
  );
  onTestFinished(() => client.close());
  return async (name, input = {}) => (await client.callTool({ name, arguments: input })).structuredContent;
}

const open = () => scratch({ files: { "p.mjs": PROGRAM, "sub/f": "" }, env: { FORCE: "1" } });

test("an input that no line can say is refused", async () => {
  const call = await connect(await open(), ["p.mjs", "--mcp"]);
  for (const [input, message] of [
    [{ pat: "a", force: false }, "force cannot be false, because FORCE is set for this server."],
    [{ pat: "a", tag: [] }, "tag cannot be [], because it defaults to 'x'."],
    [{ file: ["f"] }, "file needs pat as well."],
    [{ e: "a", pat: "b" }, "Give pat or e, not both."],
    [{ pat: "a", set: ["k"] }, "set needs a value after each name, so an even number of items."],
  ])
    expect(await call("find", input)).toEqual({ error: { code: "USAGE", message } });
  expect(await call("find", { e: "a", file: ["f"], set: [] })).toMatchObject({ texts: ["f"] });
});

test("a retry keeps the server's --cwd", async () => {
  const place = await open();
  const call = await connect(place, ["p.mjs", "--mcp", "--cwd", "sub"]);
  const { retry } = (await call("wipe")).error;
  expect((await place.shell(`${retry} --json`)).json).toEqual({ cwd: place.path("sub") });
});

test("the server outlives a stray error, and the call that was waiting on it fails", async () => {
  const call = await connect(await open(), ["p.mjs", "--mcp"]);
  await call("reject");
  expect((await call("timer")).error.message).toBe("Uncaught error: late");
  expect((await call("find", { pat: "a" })).texts).toEqual(["a"]);
});

const LISTS = { labels: [], tags: ['["x"]'] };

test("an OpenAPI operation is sent its lists as they were given", async () => {
  const { url } = await serve((request, response) => response.end(request.body));
  const requestBody = { content: { "application/json": { schema: schemaOf({ labels: LIST, tags: LIST }) } } };
  const clis = { pets: { openapi: "pets.json", config: { baseUrl: url } } };
  const files = { "belay.yaml": { clis }, "pets.json": single("POST /pets", { requestBody }) };
  const call = await connect(await scratch({ files }), [BELAY, "run", "--trust", "pets", "--mcp"]);
  expect(await call("go", LISTS)).toEqual(LISTS);
});

test("a TOOL.json tool and an MCP server are served with their own schemas", async () => {
  const input_schema = schemaOf({ labels: LIST, tags: LIST, page_size: { type: "object" } });
  const files = { "belay.yaml": { clis: { notes: { mcp: notes() } } } };
  const place = await withTools([cliTool({ input_schema, args_template: ["$INPUT_JSON"] })], { files });
  const input = { ...LISTS, page_size: { n: 1 } };
  expect(await (await connect(place, [BELAY, "run", "demo", "--mcp"]))("demo", input)).toEqual(input);
  const call = await connect(place, [BELAY, "run", "--trust", "notes", "--mcp"]);
  expect(await call("add-note", { title: "t", tags: [] })).toEqual({ saved: { title: "t", tags: [] } });
});
