import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { isRunning, ROOT, scratch } from "../support/scratch.ts";
import { cliTool, resultsOf, schemaOf, TEXT, withTools } from "./tool-json-support.ts";

const SHOW_ARGUMENTS = `for word in "$@"; do printf '<%s>' "$word"; done`;

const showing = (args_template, properties, fields = {}) =>
  cliTool({ script: SHOW_ARGUMENTS, args_template, input_schema: schemaOf(properties), ...fields });

async function argumentsFor(tool, inputs) {
  const calls = inputs.map((input) => ["demo", input]);
  return resultsOf([tool], calls, { PLANTED: "from the environment" });
}

describe("placeholders", () => {
  test("one alone splits into words or items, and an embedded one stays whole", async () => {
    const tool = showing(["$ARGS", "--title=$TITLE", "$FILES"], {
      args: TEXT,
      title: TEXT,
      files: { type: "array", items: TEXT },
    });
    expect(
      await argumentsFor(tool, [{ args: " pr  list\n-a ", title: "two words", files: ["a b", "c"] }, {}]),
    ).toEqual(["<pr><list><-a><--title=two words><a b><c>", "<--title=>"]);
  });

  test("are filled once, literally, longest name first", async () => {
    const tool = showing(["=$FILE_PATH|$FILE|$FILE.bak"], { file: TEXT, file_path: TEXT });
    const literal = `$& $1 $INPUT_JSON \${PLANTED} $(echo run); '"`;
    expect(
      await argumentsFor(tool, [
        { file: "a", file_path: "b" },
        { file: "$FILE_PATH", file_path: "$FILE" },
        { file_path: literal },
        { file: "a" },
      ]),
    ).toEqual(["<=b|a|a.bak>", "<=$FILE|$FILE_PATH|$FILE_PATH.bak>", `<=${literal}||.bak>`, "<=|a|a.bak>"]);
  });

  test("$INPUT_JSON is one argument, with the defaults, and false and 0 are values", async () => {
    const properties = { note: TEXT, all: { type: "boolean" }, depth: { type: "integer", default: 0 } };
    expect(
      await argumentsFor(showing(["$INPUT_JSON", "$ALL", "$DEPTH"], properties), [
        { note: "a b", all: false },
      ]),
    ).toEqual(['<{"depth":0,"note":"a b","all":false}><false><0>']);
  });

  test("an input that the schema does not name replaces nothing", async () => {
    expect(await argumentsFor(showing(["=$HOME"], {}), [{ home: "mine" }])).toEqual(["<=$HOME>"]);
  });

  test("__proto__ and constructor are ordinary names", async () => {
    const properties = JSON.parse('{"__proto__": {"type": "string"}, "constructor": {"type": "string"}}');
    const tool = showing(["=$__PROTO__", "=$CONSTRUCTOR"], properties, { name: "constructor" });
    const place = await withTools([tool]);
    expect((await place.belay(["run", "constructor", "--proto", "a"])).stdout).toBe("<=a><=>");
  });

  test("stdin_template is piped in, and carries what no argument can", async () => {
    const input_schema = schemaOf({ text: TEXT });
    const tools = [
      cliTool({
        name: "piped",
        binary: "wc",
        args_template: ["-c"],
        stdin_template: "[$TEXT]",
        input_schema,
      }),
      cliTool({ args_template: ["=$TEXT"], input_schema }),
    ];
    const long = "x".repeat(1_100_000);
    const results = await resultsOf(tools, [
      ["piped", { text: `\0${long}` }],
      ["demo", { text: "a\0b" }],
      ["demo", { text: long }],
    ]);
    expect(results.map((result) => result.trim())).toEqual([
      "1100003",
      "An input holds a NUL character, which no argument can carry.",
      'The input is too long for arguments. The tool needs a "stdin_template".',
    ]);
  });
});

describe("output and exit codes", () => {
  const printing = (name, parse_mode, script) => cliTool({ name, parse_mode, script });

  test("json is indented with its numbers intact, and lines become a list", async () => {
    const tools = [
      printing("json", "json", `echo '{"id":12345678901234567890,"tags":["a"]}'; echo note >&2`),
      printing("broken", "json", "echo '{oops'"),
      printing("lines", "lines", String.raw`printf 'a\r\n\r\n  \n b\n'`),
    ];
    expect(await resultsOf(tools, [["json"], ["broken"], ["lines"]])).toEqual([
      '{\n  "id": 12345678901234567890,\n  "tags": [\n    "a"\n  ]\n}',
      "'./run.sh' printed invalid JSON: {oops",
      '[\n  "a",\n  " b"\n]',
    ]);
  });

  test("past the limit, text keeps its ends and JSON is refused", async () => {
    const script = "echo start; head -c 6000000 /dev/zero | tr '\\0' x; echo end";
    const place = await withTools([printing("text", "text", script), printing("json", "json", script)]);
    const { stdout } = await place.belay(["run", "text"]);
    expect(stdout.replace(/x{100,}/g, "")).toBe("start\n\n[… 1805706 bytes omitted …]\nend\n");
    expect((await place.belay(["run", "json", "--json"])).json.error.code).toBe("TOO_LARGE");
  });

  test("success_exit_codes and exit_code_map decide what fails, and how", async () => {
    const place = await withTools([
      cliTool({
        script: 'echo out; echo err >&2; exit "$1"',
        args_template: ["$CODE"],
        input_schema: schemaOf({ code: { type: "integer" } }),
        success_exit_codes: [1],
        exit_code_map: { 4: "Not logged in." },
      }),
    ]);
    const run = (code, ...flags) => place.belay(["run", "demo", "--code", code, ...flags]);
    expect(await run("1")).toMatchObject({ stdout: "out\n", stderr: "err\n", exitCode: 0 });
    expect(await run("0")).toMatchObject({
      stderr: "demo: './run.sh' exited with code 0: err\n",
      exitCode: 1,
    });
    expect((await run("4", "--json")).json).toEqual({
      error: { code: "TOOL_FAILED", message: "Not logged in.", details: { exitCode: 4 } },
    });
  });

  test("a timeout exits 5, and stops the tool's children too", async () => {
    const place = await withTools([cliTool({ script: "sleep 60 & echo $! > pid; wait", timeout: 1000 })]);
    expect(await place.belay(["run", "demo"])).toMatchObject({
      stderr: "demo: './run.sh' timed out after 1000 ms.\n",
      exitCode: 5,
    });
    await vi.waitFor(() => expect(isRunning(Number(place.read("pid")))).toBe(false));
  });
});

describe("starting the binary", () => {
  test("cwd is the caller's folder, or is relative to it", async () => {
    const tools = [cliTool({ binary: "/bin/pwd" }), cliTool({ name: "below", binary: "pwd", cwd: "sub" })];
    const place = await withTools(tools, { files: { "sub/file": "" } });
    expect((await place.belay(["run", "demo"])).stdout).toBe(`${place.project}\n`);
    expect((await place.belay(["run", "below"])).stdout).toBe(`${place.path("sub")}\n`);
    expect(await place.belay(["run", "below", "--cwd", "sub"])).toMatchObject({
      stderr: `below: TOOL.json: "cwd": there is no folder ${place.path("sub/sub")}.\n`,
      exitCode: 2,
    });
  });

  test("install_hint is shown, and never run", async () => {
    const place = await withTools([cliTool({ binary: "no-such-program", install_hint: "touch installed" })]);
    const advice = "'no-such-program' is not installed, or not on PATH. To install it: touch installed";
    expect(await place.belay(["run", "demo"])).toMatchObject({ stderr: `demo: ${advice}\n`, exitCode: 1 });
    expect(await place.belay(["tool", "test", "demo", "-y"])).toMatchObject({
      stdout: expect.stringContaining(advice),
      exitCode: 1,
    });
    expect(place.exists("installed")).toBe(false);
  });

  test("a script saved with Windows line endings is named as the cause", async () => {
    const place = await scratch({
      files: { "tool/TOOL.json": cliTool({ binary: "./run.sh" }), "tool/run.sh": "#!/bin/sh\r\necho hi\r\n" },
    });
    chmodSync(place.path("tool/run.sh"), 0o755);
    await place.belay(["tool", "install", "tool"]);
    expect((await place.belay(["run", "demo"])).stderr).toContain("Windows line ending");
  });

  test("tool test checks the binary, the variables and the healthcheck", async () => {
    const place = await withTools([
      cliTool({ script: '[ "$REGION" = eu ] && echo "ready $1"', env: ["REGION"], healthcheck: ["--ping"] }),
      cliTool({ name: "other", healthcheck: ["echo", "v1"] }),
    ]);
    expect(
      (await place.belay(["tool", "test", "demo", "--json"], { env: { REGION: "eu" } })).json.items,
    ).toEqual([
      { check: "binary", status: "passed", detail: join(place.data, "tools/demo/run.sh") },
      { check: "variables", status: "passed", detail: "REGION" },
      { check: "healthcheck", status: "passed", detail: "ready --ping" },
    ]);
    expect((await place.belay(["tool", "test", "other"])).stdout).toMatch(/healthcheck +passed +v1\n/);
    const failed = await place.belay(["tool", "test", "demo", "--json"]);
    expect(failed.exitCode).toBe(1);
    expect(failed.json.error.details.items.slice(1)).toEqual([
      {
        check: "variables",
        status: "failed",
        detail: "TOOL.json: needs REGION, not set in the environment.",
      },
      { check: "healthcheck", status: "failed", detail: "'./run.sh' exited with code 1." },
    ]);
  });
});

describe("as a program", () => {
  test("options and --input make one input, which is checked", async () => {
    const properties = { city: TEXT, days: { type: "integer", minimum: 1, default: 3 } };
    const tool = showing(["$INPUT_JSON"], {}, { input_schema: schemaOf(properties, ["city", "days"]) });
    const place = await withTools([tool]);
    const run = (...words) => place.belay(["run", "demo", ...words]);
    expect((await run("--city", "Paris")).stdout).toBe('<{"days":3,"city":"Paris"}>');
    expect((await run("--input", '{"city":"Oslo","days":9}', "--days", "2")).stdout).toBe(
      '<{"days":2,"city":"Oslo"}>',
    );
    expect(await run()).toMatchObject({ stderr: expect.stringContaining("--city"), exitCode: 2 });
    expect(await run("--city=x", "--days=0")).toMatchObject({
      stderr: expect.stringContaining("days: 0 is less than 1"),
      exitCode: 2,
    });
  });

  test("a write meets the gate, and a property named approve does not lift it", async () => {
    const tool = showing(["$INPUT_JSON"], { approve: { type: "boolean" }, json: TEXT }, { read_only: false });
    const place = await withTools([tool]);
    const env = { BELAY_TIER: "manual" };
    const gated = await place.belay(["run", "demo", "--arg-approve", "--arg-json", "a b", "--json"], { env });
    expect(gated).toMatchObject({ exitCode: 3, json: { error: { code: "APPROVAL_REQUIRED" } } });
    expect((await place.shell(gated.json.error.retry, { env })).json).toEqual({
      stdout: '<{"approve":true,"json":"a b"}>',
    });
  });

  test("the top-words example gives a result, help and a schema", async () => {
    const place = await scratch();
    expect(await place.belay(["tool", "install", join(ROOT, "examples/tool-json/top-words")])).toMatchObject({
      stderr: "",
      exitCode: 0,
    });
    const run = (...words) => place.belay(["run", "top-words", ...words]);
    expect((await run("--text", "to be or not to be", "--count", "2", "--json")).json.items).toEqual([
      { word: "to", times: 2 },
      { word: "be", times: 2 },
    ]);
    expect((await run("--help")).stdout).toMatch(/--count COUNT +how many words to list \(default: 3\)/);
    expect((await run("--schema")).json.options.map(({ long }) => long)).toEqual([
      "--text",
      "--count",
      "--input",
    ]);
  });

  test("--mcp serves it to an MCP client", async () => {
    const place = await withTools([showing(["=$CITY"], { city: TEXT })]);
    const { Client } = await import("@modelcontextprotocol/client");
    const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
    const client = new Client({ name: "test", version: "1" });
    const args = ["run", "demo", "--mcp"];
    await client.connect(
      new StdioClientTransport({ command: "belay", args, env: place.env, cwd: place.project }),
    );
    const result = await client
      .callTool({ name: "demo", arguments: { city: "Paris" } })
      .finally(() => client.close());
    expect(result.structuredContent).toEqual({ stdout: "<=Paris>" });
  });
});
