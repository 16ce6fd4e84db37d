import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { BELAY, ROOT, scratch } from "../support/scratch.ts";

const PROGRAM = `
  import { appendFileSync } from "node:fs";
  import { CLISpec, runCli } from "${ROOT}/dist/lib/index.js";
  const log = (inv) => (appendFileSync("log", inv.texts[0] + "\\n"), { done: inv.texts[0] });
  const id = [{ name: "NOTE_ID", type: "str", required: true, description: "which note" }];
  await runCli(new CLISpec({ name: "notes", version: "2.0.0", subcommands: [
    new CLISpec({ name: "find", description: "Find notes", rest: { name: "WORD", type: "str" },
      options: [{ long: "--max-count", type: "int" }, { short: "-s", type: "str", choices: ["new", "-old"] }, { long: "--all" }],
      fn: (inv) => (console.log("a stray line"), inv.progress("searching"), { flags: inv.flags, texts: inv.texts }) }),
    new CLISpec({ name: "admin", subcommands: [
      new CLISpec({ name: "touch", write: true, positional: id, fn: log }),
      new CLISpec({ name: "erase", destructive: true, production: (inv) => inv.texts[0] === "live", positional: id, fn: log }),
    ] }),
  ] }));`;

describe.each(["legacy", "auto"])("the official client, negotiating in %s mode", (mode) => {
  async function connect({ elicit = undefined, args = ["notes.mjs", "--mcp"] } = {}) {
    const place = await scratch({ files: { "notes.mjs": PROGRAM, log: "" } });
    const client = new Client(
      { name: "test", version: "1" },
      { capabilities: elicit ? { elicitation: { form: {} } } : {}, versionNegotiation: { mode } },
    );
    if (elicit) client.setRequestHandler("elicitation/create", ({ params }) => elicit(params));
    const errors = [];
    client.onerror = (error) => errors.push(error);
    await client.connect(
      new StdioClientTransport({
        command: process.execPath,
        args,
        cwd: place.project,
        env: place.env,
        stderr: "ignore",
      }),
    );
    onTestFinished(() => client.close());
    return {
      place,
      client,
      errors,
      call: (name, input, options) => client.callTool({ name, arguments: input }, options),
    };
  }

  test("sees each leaf as a tool, with its schema and annotations", async () => {
    const { tools } = await (await connect()).client.listTools();
    expect(
      tools.map(({ name, annotations }) => [name, annotations.readOnlyHint, annotations.destructiveHint]),
    ).toEqual([
      ["find", true, false],
      ["admin_touch", false, false],
      ["admin_erase", false, true],
    ]);
    expect(tools[2].inputSchema).toEqual({
      type: "object",
      properties: { noteId: { type: "string", description: "which note" }, fields: expect.anything() },
      required: ["noteId"],
      additionalProperties: false,
    });
  });

  test("calls one, with progress, and values that look like flags stay values", async () => {
    const { call, errors } = await connect();
    const progress = [];
    const input = { word: ["--help", "a b"], maxCount: -1, s: "-old", all: true };
    const result = await call("find", input, { onprogress: ({ message }) => progress.push(message) });
    expect(result.structuredContent).toEqual({
      flags: { maxCount: -1, s: "-old", all: true },
      texts: ["--help", "a b"],
    });
    expect([progress, errors]).toEqual([["searching"], []]);
  });

  test("cannot give consent as an argument, and gets the envelope", async () => {
    const { call, place } = await connect();
    const codes = [];
    for (const input of [
      { noteId: "1" },
      { noteId: "--approve" },
      { noteId: "1", approve: true },
      { noteId: "live" },
    ]) {
      const { isError, structuredContent } = await call("admin_erase", input);
      codes.push(isError && structuredContent.error.code);
    }
    expect(codes).toEqual([
      "APPROVAL_REQUIRED",
      "APPROVAL_REQUIRED",
      "USAGE",
      "PRODUCTION_CONFIRMATION_REQUIRED",
    ]);
    expect(place.read("log")).toBe("");
  });

  test("has its person asked by elicitation, once for each call", async () => {
    const answers = [
      { action: "accept", content: { confirm: true } },
      { action: "decline" },
      { action: "accept", content: { confirm: false } },
    ];
    const questions = [];
    const { call, place } = await connect({ elicit: ({ message }) => answers[questions.push(message) - 1] });
    const results = [];
    for (const noteId of ["live", "live", "2"])
      results.push((await call("admin_erase", { noteId })).structuredContent);
    await call("admin_touch", { noteId: "3" });
    expect(results).toMatchObject([
      { done: "live" },
      { error: { code: "DECLINED" } },
      { error: { code: "DECLINED" } },
    ]);
    expect([questions.length, questions[0], place.read("log")]).toEqual([
      3,
      expect.stringMatching(/notes admin erase live.*production/),
      "live\n3\n",
    ]);
  });

  test("is not offered Belay's own consent commands, or the person's conversations and memory", async () => {
    const names = (await (await connect({ args: [BELAY, "--mcp"] })).client.listTools()).tools.map(
      ({ name }) => name,
    );
    expect(names).toContain("docs");
    expect(names.filter((name) => /approv|trust|tier|login|session|memory|audit/.test(name))).toEqual([]);
  });
});
