// One program on every route: by itself, under `belay run`, in the virtual shell, in the agent's shell, and over MCP.

import { mkdirSync, symlinkSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { CLISpec, DiskResource, Workspace } from "../../../src/index.ts";
import { callTool, testCli } from "../../../src/testing.ts";
import { runCalls } from "../../support/calls.ts";
import { ROOT, scratch } from "../../support/scratch.ts";

const PROGRAM = `
  import { appendFileSync } from "node:fs";
  import { CLISpec, runCli } from "belay";
  import * as z from "zod";
  let calls = 0;
  const log = (text) => appendFileSync(new URL("../log", import.meta.url), text + "\\n");
  const leaf = (fields) => new CLISpec(fields);
  export const SHED = new CLISpec({
    name: "shed",
    configModel: z.object({ port: z.number().default(1), tls: z.boolean().default(false) }),
    client: { open: ({ head, config }) => (log("open " + head), { head, ...config }), close: async ({ head }) => log("close " + head) },
    subcommands: [
      leaf({ name: "me", fn: async (inv) => (console.log("driver ready"), { ...(await inv.client()), calls: ++calls }) }),
      leaf({ name: "noisy", fn: () => (process.stdout.write("raw"), { a: 1 }) }),
      leaf({ name: "quit", fn: () => process.exit(0) }),
      leaf({ name: "sulk", fn: () => ((process.exitCode = 7), { a: 2 }) }),
      leaf({ name: "tail", async *fn() { let n = 0; try { for (;;) yield { n: n++ }; } finally { log("stopped " + (n < 100000)); } } }),
      leaf({ name: "issues", output: z.object({ id: z.number(), body: z.string() }).loose(), async *fn() {
        for (let id = 0; id < 66; id++) yield { id, title: "t", state: "open", by: "ada", body: "x".repeat(2000) };
      } }),
      leaf({ name: "fail", output: z.object({ id: z.number() }), fn: () => new Error("no") }),
      leaf({ name: "post", write: true, stdin: "required", fn: ({ stdin }) => ({ bytes: stdin.length }) }),
      leaf({ name: "legacy", destructive: true, fn: ({ stdin }) => ({ bytes: stdin?.length ?? 0 }) }),
      leaf({ name: "save", write: true, positional: [{ name: "FILE", required: true }], fn: ({ files, args, head }) => files.write(args.file, head) }),
      leaf({ name: "drop", destructive: true, rest: { type: "str" }, preview: () => ({ rows: 412, at: Math.random() }), fn: () => log("dropped") }),
    ],
  });
  await runCli(SHED);`;

const MANIFEST = `clis:
  one: { cli: ./shed.mjs, config: { port: "\${PORT:-5432}", tls: "\${TLS:-off}" } }
  two: { cli: ./shed.mjs, config: { port: 2 } }`;

async function shed() {
  const place = await scratch({ files: { "shed.mjs": PROGRAM, "belay.yaml": MANIFEST, "../log": "" } });
  mkdirSync(place.path("node_modules"));
  symlinkSync(ROOT, place.path("node_modules/belay"));
  symlinkSync(`${ROOT}/node_modules/zod`, place.path("node_modules/zod"));
  return Object.assign(place, { log: () => place.read("../log").trimEnd().split("\n") });
}

const linesOf = (text) => text.trimEnd().split("\n").map(JSON.parse);

const BOTH = "for word in one two one; do $word me --json 2>/dev/null; done";
const APART = [
  { head: "one", port: 5432, tls: false, calls: 1 },
  { head: "two", port: 2, tls: false, calls: 1 },
  { head: "one", port: 5432, tls: false, calls: 2 },
];

test("by itself and under `belay run`, printing stays out of JSON and a closed pipe stops a stream", async () => {
  const place = await shed();
  const { stdout, stderr } = await place.shell(
    "set -o pipefail; node shed.mjs noisy --json && belay run --trust one me --json && node shed.mjs tail --jsonl | head -1",
  );
  expect(linesOf(stdout)).toEqual([{ a: 1 }, APART[0], { n: 0 }]);
  expect(linesOf(stderr)).toEqual(["raw", "driver ready"].map((message) => ({ type: "log", message })));
  expect(place.log()).toEqual(["open one", "close one", "stopped true"]);
});

test("a write waits for a slow pipe, and so does its retry", async () => {
  const place = await shed();
  // The input is sent only once the command has said that it is still waiting.
  const waiting =
    "(until [ -s note ] || [ ! -e shed.mjs ]; do sleep 0.1; done; echo text) | node shed.mjs legacy --json --approve 2>note";
  const stopped =
    "(until [ -s out ] || [ ! -e shed.mjs ]; do sleep 0.1; done) | node shed.mjs legacy --json >out; cat out";
  const [written, asked] = await Promise.all([place.shell(waiting), place.shell(stopped)]);
  const inLine = await place.belay(["exec", "--trust", "one legacy --approve"], { stdin: "open" });
  expect(inLine).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("had not arrived") });
  expect(written.json).toEqual({ bytes: 5 });
  expect(asked.json.error.retry).toContain("--stdin");
});

test("in the virtual shell, installs are apart and see only the mounts", async () => {
  const place = await shed();
  const line = `${BOTH}; one save a.txt; cat a.txt; one save /unmounted/a.txt`;
  const { json } = await place.belay(["exec", "--trust", "--json", line]);
  expect(json).toMatchObject({
    stdout: `${APART.map((each) => `${JSON.stringify(each)}\n`).join("")}one`,
    stderr: expect.stringContaining("/unmounted/a.txt is in no mount"),
    exitCode: 126,
  });
  expect(place.log().sort()).toEqual(["close one", "close two", "open one", "open two"]);
});

test("in a shared process, a handler's printing and exits stay its own", async () => {
  const place = await shed();
  const line = "for verb in noisy quit sulk; do one $verb --jsonl 2>/dev/null; echo $?; done";
  const failure = { error: { code: "FAILED", message: expect.stringContaining("process.exit(0)") } };
  const expected = [{ a: 1 }, 0, failure, 1, { a: 2 }, 7];
  const virtual = await place.belay(["exec", "--trust", line]);
  expect([virtual.exitCode, linesOf(virtual.stdout)]).toEqual([0, expected]);
  expect((await runCalls(place, [["Bash", { command: line }]], ["-y", "--trust"])).map(linesOf)).toEqual([
    expected,
  ]);
});

test("in the agent's shell, installs are apart and rows flow down a pipe", async () => {
  const place = await shed();
  const commands = [BOTH, "one tail --jsonl | head -2", "two me", "echo text | one post --json"];
  const [both, tail, printed, posted] = await runCalls(
    place,
    commands.map((command) => ["Bash", { command }]),
    ["-y", "--trust"],
  );
  expect(linesOf(both)).toEqual(APART);
  expect(linesOf(tail)).toEqual([{ n: 0 }, { n: 1 }]);
  expect([printed, posted]).toEqual([expect.stringContaining("driver ready"), '{"bytes":5}']);
  expect(place.log().sort()).toEqual(["close one", "close two", "open one", "open two", "stopped true"]);
});

test.each([
  ["one drop", []],
  ["one drop $(echo x)", []],
  ["node shed.mjs drop", []],
  ["one drop $(echo x)", ["--workspace", "virtual"]],
])("the agent's question about `%s` %j shows the preview, and a yes outlasts it", async (command, flags) => {
  const place = await shed();
  place.model.steps.push(callTool("Bash", { command }), "done");
  await place.belay(["trust"]);
  const { json } = await place.belay([
    "-p",
    "go",
    "--json",
    "--permission-mode",
    "default",
    "--allowed-tools",
    "Bash",
    ...flags,
  ]);
  expect(json.error.details.preview).toMatch(/rows +412/);
  await place.shell(json.error.retry);
  expect(place.log()).toEqual(["dropped"]);
});

test("over MCP, input is an argument, rows are progress, and a long list is made to fit", async () => {
  const place = await shed();
  const client = new Client({ name: "test", version: "1" });
  const errors = [];
  client.onerror = (error) => errors.push(error);
  const { project: cwd, env } = place;
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: ["shed.mjs", "--mcp"],
      cwd,
      env,
      stderr: "ignore",
    }),
  );
  onTestFinished(() => client.close());
  const call = (name, input = {}, options = undefined) =>
    client.callTool({ name, arguments: input }, options);
  const tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
  expect(tools.post.inputSchema.required).toEqual(["stdin"]);
  expect(tools.issues.outputSchema.properties.items.items.properties.id).toEqual({ type: "number" });

  expect((await call("post", { stdin: "é" })).structuredContent).toEqual({ bytes: 2 });
  expect((await call("noisy")).structuredContent).toEqual({ a: 1 });
  expect(await call("fail")).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("no") }],
  });
  const progress = [];
  const { structuredContent: all } = await call(
    "issues",
    {},
    { onprogress: ({ message }) => progress.push(message) },
  );
  expect([all.items.length, all.items[0], all.message, progress[0]]).toEqual([
    66,
    { id: 0, title: "t", state: "open", by: "ada" },
    expect.stringContaining("left out: body"),
    expect.stringContaining('1 row: {"id":0'),
  ]);
  expect((await call("issues", { fields: "id,body" })).structuredContent.message).toContain("first 19 of 66");
  await Promise.all([call("me"), call("me")]);
  await client.close();
  expect([place.log(), errors]).toEqual([["open shed", "close shed"], []]);
});

test("inv.files does the same on the host and in a workspace", async () => {
  async function fn({ files }) {
    await files.mkdir("a/b", { recursive: true });
    await files.write("a/b/f", "é");
    await files.append("a/b/f", "!");
    await files.writeStream("a/b/f", await files.readStream("a/b/f", { start: 0, end: 3 }));
    await files.copy("a", "c");
    await files.rename("c/b/f", "c/g");
    await files.remove("c/b");
    const failures = [files.remove("a"), files.read("none"), files.write("no/f", ""), files.mkdir("a")];
    const codes = (await Promise.allSettled(failures)).map(({ reason }) => reason?.code);
    const names = (await files.list("c")).map(({ name, kind, size }) => [name, kind, size]);
    return { codes, names, text: await files.readText("c/g"), isGone: !(await files.stat("c/b")) };
  }
  const spec = new CLISpec({ name: "p", write: true, fn });
  const place = await scratch({ files: { "host/.keep": "", "mount/.keep": "" } });
  const workspace = new Workspace({
    "/workspace": { resource: new DiskResource({ root: place.path("mount") }), mode: "write" },
  });
  workspace.registerCli("p", spec);
  const expected = {
    codes: ["ENOTEMPTY", "ENOENT", "ENOENT", "EEXIST"],
    names: [["g", "file", 3]],
    text: "é!",
    isGone: true,
  };
  expect((await testCli(spec, ["--json"], { cwd: place.path("host") })).json).toEqual(expected);
  expect(JSON.parse((await workspace.execute("p --json")).stdout)).toEqual(expected);
});

test("a client that failed to open is tried again, and one that fails to close is no success", async () => {
  let attempts = 0;
  const client = {
    open: () => (++attempts === 1 ? Promise.reject(new Error("down")) : {}),
    close: () => Promise.reject(new Error("unflushed")),
  };
  const fn = (inv) => inv.client().catch(() => inv.client());
  expect(await testCli(new CLISpec({ name: "p", client, fn }), [])).toMatchObject({
    exitCode: 1,
    stderr: "p: The program's client did not close: unflushed\n",
  });
  expect(attempts).toBe(2);
});
