import { describe, expect, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { BELAY, scratch } from "../support/scratch.ts";

const WIRES = [
  ["claude-sonnet-4-6", "Anthropic"],
  ["gpt-4o", "OpenAI"],
  ["gpt-5.3-codex", "OpenAI Responses"],
];

const promptOf = (request) => request.body.messages[0].content.at(-1).text;

test.each(WIRES)("%s fixes a file and reports in the version 1 shape", async (model, provider) => {
  const place = await scratch({
    files: { "sum.js": "a - b\n" },
    env: { OPENAI_API_KEY: "dummy-openai-key" },
    script: [
      callTool("Read", { file_path: "sum.js" }),
      callTool("Edit", { file_path: "sum.js", old_string: "-", new_string: "+" }),
      callTool("Bash", { command: "cat sum.js" }),
      say("Fixed."),
    ],
  });
  const run = await place.belay(["-p", "fix it", "-m", model, "--json"]);
  expect(run.json).toEqual({
    version: "1",
    message: "Fixed.",
    model,
    provider,
    usage: {
      input_tokens: 400,
      output_tokens: 40,
      cache_creation_input_tokens: 0,
      cache_read_input_tokens: 0,
    },
    cost_usd: expect.any(Number),
    stop_reason: "end_turn",
    turns: 4,
    session_id: expect.stringMatching(/^[a-z0-9]{16}$/),
  });
  expect(place.results()).toEqual(["1\ta - b", expect.stringContaining("1 replacement"), "a + b"]);
  expect(
    run.stderr
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).tool),
  ).toEqual(["Read", "Edit", "Bash"]);
});

test("the cost follows the catalogue's prices", async () => {
  const place = await scratch({ script: [say("hi")] });
  const { json } = await place.belay(["-p", "hi", "-m", "claude-sonnet-4-6", "--json"]);
  expect(json.cost_usd).toBe((100 * 3 + 10 * 15) / 1e6);
});

test("text mode prints only the answer, with control characters made harmless", async () => {
  const place = await scratch({
    script: [{ text: "Looking.", calls: [{ name: "Glob", input: { pattern: "*" } }] }, say("Done\x1b[2J.")],
  });
  expect(await place.belay(["-p", "go"])).toMatchObject({
    stdout: "Done\\u001b[2J.\n",
    stderr: "",
    exitCode: 0,
  });
});

test("the first request is under 8,000 bytes, and offers the core tools", async () => {
  const place = await scratch({ script: [say("hi")] });
  await place.belay(["-p", "hi"]);
  const [{ raw, body }] = place.model.requests;
  expect(Buffer.byteLength(raw)).toBeLessThan(8000);
  expect(body.tools.map(({ name }) => name).join(" ")).toBe(
    "Bash Job Read Write Edit Glob Grep WebFetch WebSearch Agent Skill ToolSearch CallTool",
  );
});

test("--verbose shows calls, decisions and results on stderr, and --quiet silences progress", async () => {
  const turn = [callTool("Bash", { command: "echo hi" }), say("ok")];
  const place = await scratch({ script: [...turn, ...turn] });
  expect((await place.belay(["-p", "go", "--verbose"])).stderr).toMatch(
    /Bash echo hi\n.*allow: .*\n.*Bash done: hi\n/,
  );
  expect((await place.belay(["-p", "go", "--json", "--quiet"])).stderr).toBe("");
});

test("the system prompt can be replaced, extended and made terse", async () => {
  const place = await scratch({ script: [say("a")] });
  await place.belay([
    "-p",
    "go",
    "--system-prompt",
    "You are a parrot.",
    "--append-system-prompt",
    "Squawk.",
    "--brief",
  ]);
  expect(place.model.requests[0].body.system[0].text).toMatch(
    /^You are a parrot\.\n\nBe terse.*\n\nSquawk\.$/,
  );
});

describe("piped input", () => {
  test("joins the prompt whole, and '-p -' reads it alone", async () => {
    const place = await scratch({ script: [say("a"), say("b")] });
    const long = "é".repeat(300_000);
    await place.belay(["-p", "explain"], { stdin: `\ufeff${long}\n` });
    await place.belay(["-p", "-"], { stdin: "only this" });
    expect(place.model.requests.map(promptOf)).toEqual([`explain\n\n${long}`, "only this"]);
  });

  test("a pipe that stays silent is given up on, with a note", async () => {
    const place = await scratch({ script: [say("went on")] });
    const run = await place.belay(["-p", "go"], { stdin: "open" });
    expect(run).toMatchObject({
      stdout: "went on\n",
      stderr: expect.stringContaining("--stdin"),
      exitCode: 0,
    });
  });

  test("--stdin waits for a slow producer", async () => {
    const place = await scratch({ script: [say("ok")] });
    await place.shell("(sleep 2; echo late) | belay -p go --stdin");
    expect(promptOf(place.model.requests[0])).toBe("go\n\nlate");
  });
});

describe("a large result", () => {
  const big = "line\n".repeat(250_000);

  test("reaches a slow reader whole", async () => {
    const place = await scratch({ script: [say(big)] });
    const run = await place.shell("belay -p go --json | (sleep 1; cat)");
    expect(run.json.message).toBe(big);
  });

  test("ends quietly when the reader leaves", async () => {
    const place = await scratch({ script: [say(big)] });
    const run = await place.shell("set -o pipefail; belay -p go | head -1");
    expect(run).toMatchObject({ stdout: "line\n", stderr: "", exitCode: 0 });
  });
});

describe("an unfinished run exits 1 with one document", () => {
  test("at the turn limit, and its retry line resumes", async () => {
    const look = callTool("Glob", { pattern: "*" });
    const place = await scratch({ script: [look, look, say("So far."), say("finished")] });
    const run = await place.belay(["-p", "go", "--max-turns", "2", "--json"]);
    expect(run.exitCode).toBe(1);
    expect(run.json).toMatchObject({
      message: "So far.",
      stop_reason: "max_turns",
      turns: 2,
      error: { code: "MAX_TURNS" },
    });
    expect((await place.shell(run.json.error.retry)).json.message).toBe("finished");
    expect(place.results()).toHaveLength(2);
  });

  test("at the output limit", async () => {
    const place = await scratch({ script: [{ text: "half an ans", cutOff: true }] });
    const run = await place.belay(["-p", "go", "--max-tokens", "5", "--output", "json"]);
    expect(place.model.requests[0].body.max_tokens).toBe(5);
    expect([run.exitCode, run.json.stop_reason, run.json.message]).toEqual([1, "max_tokens", "half an ans"]);
  });

  test.each([
    "prompt is too long: 210000 tokens > 200000 maximum",
    "context_length_exceeded",
    "This model's maximum context length is 4096 tokens",
    "the request exceeds the available context size",
    "exceeded max context length by 12 tokens",
  ])("when the provider says '%s', without sending it again", async (message) => {
    const place = await scratch({ script: [{ status: 400, body: { error: { message } } }] });
    const run = await place.belay(["-p", "go", "--json"]);
    expect([run.exitCode, run.json.stop_reason, place.model.requests.length]).toEqual([
      1,
      "context_limit",
      1,
    ]);
  });

  test("on a refusal", async () => {
    const events = [{ type: "message_delta", delta: { stop_reason: "refusal" } }, { type: "message_stop" }];
    const run = await (await scratch({ script: [{ events }] })).belay(["-p", "go", "--json"]);
    expect([run.exitCode, run.json.stop_reason, run.json.error.code]).toEqual([1, "refusal", "REFUSAL"]);
  });
});

test("--timeout exits 5 while the model is silent", async () => {
  const place = await scratch({ script: [() => undefined] });
  const run = await place.belay(["-p", "go", "--timeout", "0.5", "--json"]);
  expect([run.exitCode, run.json.error.code]).toEqual([5, "TIMEOUT"]);
});

test("Ctrl-C exits 130, and still prints one document", async () => {
  const place = await scratch({ script: [() => undefined] });
  const { child, done } = place.start(["-p", "go", "--json"]);
  await vi.waitUntil(() => place.model.requests.length, { timeout: 20_000 });
  child.kill("SIGINT");
  const run = await done;
  expect([run.exitCode, run.json.error.code]).toEqual([130, "INTERRUPTED"]);
});

describe("--json-schema", () => {
  const schema = JSON.stringify({ type: "object", properties: { n: { type: "integer" } }, required: ["n"] });

  test("implies JSON, and finds the answer inside a code fence", async () => {
    const place = await scratch({ script: [say('Here:\n```json\n{"n": 3,}\n```')] });
    const run = await place.belay(["-p", "count", "--json-schema", schema]);
    expect(run.json).toMatchObject({ result: { n: 3 }, schema_valid: true });
    expect(promptOf(place.model.requests[0])).toContain(schema);
  });

  test("asks once for a correction", async () => {
    const place = await scratch({ script: [say('{"n":"three"}'), say('{"n":3}')] });
    const run = await place.belay(["-p", "count", "--json-schema", schema]);
    expect(run.json).toMatchObject({ result: { n: 3 }, schema_valid: true, turns: 2 });
  });

  test("refuses a bound that is not a number", async () => {
    const run = await (await scratch()).belay(["-p", "a", "--json-schema", '{"items":{"minimum":"n/a"}}']);
    expect([run.exitCode, run.json.error.message]).toEqual([2, expect.stringContaining("must be a number")]);
  });

  test("exits 1 if the answer still does not fit", async () => {
    const place = await scratch({ script: [say("three"), say("{}")] });
    const run = await place.belay(["-p", "count", "--json-schema", schema]);
    expect([run.exitCode, run.json.schema_valid, run.json.error.code]).toEqual([1, false, "SCHEMA_MISMATCH"]);
  });
});

test("no arguments and no terminal gives TTY_REQUIRED on stdout", async () => {
  const run = await (await scratch()).node([BELAY]);
  expect([run.exitCode, run.json.error.code, run.stderr]).toEqual([2, "TTY_REQUIRED", ""]);
});

test.each([
  [["--frobnicate"], "unrecognized option '--frobnicate'"],
  [["modles"], "Did you mean 'models'?"],
  [["fix the bug"], "give the prompt with -p"],
  [["-p"], "requires an argument"],
  [["-p", " "], "The prompt is empty"],
  [["-p", "a", "b"], "unrecognized arguments: b"],
  [["-p", "a", "--output-version", "2"], "invalid argument '2' for '--output-version'"],
  [["-p", "a", "--max-turns", "0"], "--max-turns must be 1 or more"],
  [["-p", "a", "--timeout", "soon"], "invalid float value: 'soon'"],
  [["-p", "a", "--provider", "antropic"], "Did you mean 'anthropic'?"],
  [["-p", "a", "--session-id", "../x"], "not a session id"],
  [["-p", "a", "--api-url", "localhost:1"], "--api-url must be a URL"],
  [["-p", "a", "--allowed-tools", "Bash(ls"], "not a permission rule"],
  [["-p", "a", "--image", "nothing.png"], "there is no file"],
  [["-p", "a", "--cwd", "nowhere"], "'nowhere' is not a directory"],
  [["-p", "a", "-y", "--permission-mode", "plan"], "cannot go with"],
])("%j is a usage error that spends nothing", async (args, message) => {
  const place = await scratch();
  const run = await place.belay(args);
  expect(run).toMatchObject({ exitCode: 2, stdout: "", stderr: expect.stringContaining(message) });
  expect(run.stderr).not.toMatch(/\n\s+at /);
  expect(place.model.requests).toEqual([]);
});

test("a usage error is an envelope when another flag implies JSON", async () => {
  const run = await (await scratch()).belay(["-p", "a", "--json-schema", "{"]);
  expect([run.exitCode, run.json.error.code]).toEqual([2, "USAGE"]);
});

test("a run that only answers loads none of Node's costly modules", async () => {
  const spy = 'process.on("exit", () => console.error(process.moduleLoadList.join("\\n")))';
  const place = await scratch({ files: { "spy.cjs": spy }, script: [say("first"), say("hi")] });
  // Under another Node, the first run precompiles.
  await place.belay(["-p", "go"]);
  const { stdout, stderr } = await place.belay(["-p", "go"], {
    env: { NODE_OPTIONS: "--require ./spy.cjs" },
  });
  const loaded = stderr.match(/(?<=^NativeModule )(http|crypto|child_process|worker_threads|zlib|tls)$/gm);
  expect([stdout, loaded]).toEqual(["hi\n", ["http"]]);
});
