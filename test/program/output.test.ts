import { describe, expect, test } from "vitest";
import { CLIError, CLISpec, IOResult, UsageError } from "../../src/index.ts";
import { testCli } from "../../src/testing.ts";
import { ROOT, scratch } from "../support/scratch.ts";

const run = (fn, argv = [], fields = {}, options = {}) =>
  testCli(new CLISpec({ name: "p", fn, ...fields }), argv, options);
const throwing = (thrown) => () => Promise.reject(thrown);

test.each([
  [{ id: 1, tags: ["a", "b"], next: "p show 1" }, "id    1\ntags  a, b\nNext: p show 1\n", undefined],
  [
    [
      { userId: "日本", n: 1 },
      { userId: "abcde", note: "x\ny" },
    ],
    "USER ID  N  NOTE\n日本     1\nabcde       x y\n",
    { count: 2, items: expect.any(Array) },
  ],
  [[], "No results.\n", { count: 0, items: [], message: "No results." }],
  [{ items: [], message: "No pets." }, "No pets.\n", { count: 0, items: [], message: "No pets." }],
  [{ owner: { name: "A" }, pets: [{ id: 1 }] }, "owner:\n  name  A\npets:\n  ID\n  1\n", undefined],
  [{ title: "\x1b]0;x\x07" }, "title  \\u001b]0;x\\u0007\n", undefined],
  [
    { at: new Date(0), big: 1n },
    "at   1970-01-01T00:00:00.000Z\nbig  1\n",
    { at: "1970-01-01T00:00:00.000Z", big: "1" },
  ],
  ["Done.", "Done.\n", { message: "Done." }],
  [undefined, "", { ok: true }],
  [{}, "ok  true\n", { ok: true }],
  [new IOResult({ stdout: "raw\x1b" }), "raw\x1b", { stdout: "raw\x1b" }],
  [new IOResult({ stdout: '{ "a": 1 }\n' }), '{ "a": 1 }\n', { a: 1 }],
])("result %# is a table for people, and one object under --json", async (result, text, json) => {
  expect((await run(() => result)).stdout).toBe(text);
  const machine = await run(() => result, ["--json"]);
  expect([machine.json, machine.stdout.split("\n").length]).toEqual([json ?? result, 2]);
});

test.each([
  [new Error("boom"), 1, "p: boom\n", { code: "FAILED", message: "boom" }],
  [new UsageError("give a day"), 2, "give a day\n", { code: "USAGE", message: "give a day" }],
  [{ reason: "odd" }, 1, "p: { reason: 'odd' }\n", { code: "FAILED", message: "{ reason: 'odd' }" }],
  [
    new CLIError("NOT_FOUND", "gone", { retry: "p list" }),
    1,
    "p: gone\nRun: p list\n",
    { code: "NOT_FOUND", message: "gone", retry: "p list" },
  ],
  [
    Object.assign(new Error("refused"), { response: { status: 422, data: { field: "name" } } }),
    1,
    'p: refused (HTTP 422)\n{"field":"name"}\n',
    { code: "UPSTREAM_ERROR", message: "refused", details: { status: 422, body: { field: "name" } } },
  ],
])("error %# goes to stderr, or to stdout as an envelope", async (thrown, exitCode, stderr, error) => {
  expect(await run(throwing(thrown))).toMatchObject({ exitCode, stderr, stdout: "" });
  const machine = await run(throwing(thrown), ["--json"]);
  expect([machine.exitCode, machine.stderr, machine.json]).toEqual([exitCode, "", { error }]);
});

test("raw output that failed keeps its exit code, and becomes an envelope under --json", async () => {
  const failing = () => new IOResult({ stderr: "no such row\n", exitCode: 7 });
  expect(await run(failing)).toMatchObject({ exitCode: 7, stderr: "no such row\n" });
  expect(await run(failing, ["--json"])).toMatchObject({
    exitCode: 7,
    stderr: "",
    json: { error: { message: "no such row" } },
  });
});

test("progress is NDJSON under --json, without secrets, and --quiet silences it", async () => {
  const reporting = (inv) => {
    inv.secrets.add("fetched-token");
    inv.progress({ state: "building" });
    inv.progress("using fetched-token");
    inv.warn("slow");
  };
  expect((await run(reporting, ["--json"])).stderr).toBe(
    '{"state":"building"}\n{"message":"using <REDACTED>"}\n{"type":"warning","message":"slow"}\n',
  );
  expect((await run(reporting)).stderr).toBe("p: slow\n");
  expect((await run(reporting, ["--json", "--quiet"])).stderr).toBe("");
});

describe("limits", () => {
  const lines = () => new IOResult({ stdout: "é1\né2\né3\n" });

  test("truncate with a notice, between characters", async () => {
    expect(await run(lines, [], { limit: { maxLines: 2 } })).toMatchObject({
      stdout: "é1\né2\n",
      stderr: "p: output truncated at 2 lines\n",
      exitCode: 0,
    });
    expect((await run(lines, [], { limit: { maxBytes: 5 } })).stdout).toBe("é1\n");
    expect(await run(lines, [], { limit: { maxLines: 3 } })).toMatchObject({
      stdout: "é1\né2\né3\n",
      stderr: "",
    });
  });

  test("keep JSON whole", async () => {
    const { json } = await run(() => [1, 2, 3], ["--json"], { limit: { maxLines: 2 } });
    expect(json).toEqual({
      count: 3,
      items: [1, 2],
      truncated: true,
      message: "output truncated at 2 lines",
    });
  });

  test("can be errors", async () => {
    expect(await run(lines, [], { limit: { maxLines: 2, onExceed: "error" } })).toMatchObject({
      stdout: "",
      exitCode: 1,
    });
  });

  test("end a handler that never returns, and abort its signal", async () => {
    const seen = [];
    const result = await run(({ signal }) => new Promise(() => seen.push(signal)), [], {
      limit: { timeoutSeconds: 0.05 },
    });
    expect([result.exitCode, result.stderr, seen[0].aborted]).toEqual([
      5,
      "p: timed out after 0.05 seconds\n",
      true,
    ]);
  });
});

describe("the gates", () => {
  async function attempt(fields, argv, options) {
    let runs = 0;
    const result = await run(() => ({ runs: ++runs }), argv, { rest: { type: "str" }, ...fields }, options);
    return { ...result, runs };
  }

  test.each([
    ["manual", [0, 3, 3]],
    ["balanced", [0, 0, 3]],
    ["autonomous", [0, 0, 0]],
  ])("the %s tier stops what it should", async (tier, exitCodes) => {
    const results = await Promise.all(
      [{}, { write: true }, { destructive: true }].map((fields) =>
        attempt(fields, [], { env: { BELAY_TIER: tier } }),
      ),
    );
    expect(results.map(({ exitCode, runs }) => [exitCode, runs])).toEqual(
      exitCodes.map((code) => [code, code ? 0 : 1]),
    );
  });

  test("headless, the envelope says what would change and how to retry", async () => {
    const { json } = await attempt({ destructive: true, description: "Erase it" }, [
      "it's",
      "--json",
      "--",
      "$x",
    ]);
    expect(json.error).toMatchObject({
      code: "APPROVAL_REQUIRED",
      retry: "p 'it'\\''s' --json --approve -- '$x'",
      message: expect.stringContaining("Erase it"),
    });
  });

  test.each([
    [["--approve"], 3],
    [["-y"], 3],
    [["--", "--confirm-production"], 3],
    [["--confirm-production"], 0],
  ])("production with %j exits %i, even in the autonomous tier", async (argv, exitCode) => {
    const fields = { destructive: true, production: async () => true };
    expect((await attempt(fields, argv, { env: { BELAY_TIER: "autonomous" } })).exitCode).toBe(exitCode);
  });

  test("a person at a terminal is asked, except under --json", async () => {
    const asked = (answer, argv = []) => attempt({ destructive: true }, argv, { answers: [answer] });
    expect(await asked("y")).toMatchObject({ runs: 1, stderr: expect.stringContaining("[y/N]") });
    expect(await asked("")).toMatchObject({ runs: 0, exitCode: 1 });
    expect(await asked("y", ["--json"])).toMatchObject({ runs: 0, exitCode: 3, stderr: "" });
  });

  test("a mistyped tier is an error, not a looser tier", async () => {
    expect(await attempt({ write: true }, [], { env: { BELAY_TIER: "manuel" } })).toMatchObject({
      runs: 0,
      exitCode: 2,
    });
  });
});

test("docs prints the program's topics and the shared ones", async () => {
  const spec = new CLISpec({
    name: "p",
    docs: { intro: "# Start here\nHello" },
    subcommands: [new CLISpec({ name: "a", fn() {} })],
  });
  expect((await testCli(spec, ["docs", "intro"])).stdout).toBe("# Start here\nHello\n");
  expect((await testCli(spec, ["docs", "--list", "--json"])).json.items.map(({ topic }) => topic)).toEqual([
    "intro",
    "commands",
    "output",
    "exit-codes",
    "safety",
  ]);
  expect((await testCli(spec, ["docs"])).stdout).toContain("usage: p a");
  expect(await testCli(spec, ["docs", "constructor"])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("no topic"),
  });
});

describe("as a process of its own", () => {
  const program = `
    import { readFileSync } from "node:fs";
    import { CLISpec, IOResult, runCli } from "${ROOT}/dist/lib/index.js";
    const leaf = (name, fn, fields) => new CLISpec({ name, fn, ...fields });
    await runCli(new CLISpec({ name: "tool", subcommands: [
      leaf("cat", (inv) => new IOResult({ stdout: inv.stdin ?? "none" })),
      leaf("here", () => ({ text: readFileSync("f", "utf8") })),
      leaf("big", () => ({ text: "line\\n".repeat(250000) })),
      leaf("wipe", (inv) => ({ wiped: inv.texts }), { destructive: true, rest: { type: "str" } }),
    ] }));`;
  const open = (settings) => scratch({ files: { "tool.mjs": program, "sub/f": "inner" }, settings });

  test("bytes pass through, and a silent pipe is given up on", async () => {
    const place = await open();
    expect(
      (await place.shell("printf '\\377\\0a' | node tool.mjs cat | od -An -tx1")).stdout.trim().split(/ +/),
    ).toEqual(["ff", "00", "61"]);
    expect(await place.node(["tool.mjs", "cat"], { stdin: "open" })).toMatchObject({
      stdout: "none",
      stderr: expect.stringContaining("--stdin"),
    });
  });

  test("a command that ignores its input leaves it to the loop around it", async () => {
    const run = await (await open()).shell(
      "printf '1\\n2\\n' | while read -r n; do node tool.mjs here --cwd sub; done",
    );
    expect(run.stdout).toBe("text  inner\ntext  inner\n");
  });

  test("a large result reaches a slow reader, and a closed pipe is quiet", async () => {
    const place = await open();
    expect((await place.shell("node tool.mjs big --json | (sleep 0.5; cat)")).json.text).toHaveLength(
      1_250_000,
    );
    expect(await place.shell("node tool.mjs big | head -1")).toMatchObject({ stdout: "text:\n", stderr: "" });
  });

  test("its retry line runs as it is, and the tier comes from the user's settings", async () => {
    const place = await open();
    const { json } = await place.node(["tool.mjs", "wipe", "a b", "$(touch x)", "--json"]);
    expect((await place.shell(json.error.retry)).json).toEqual({ wiped: ["a b", "$(touch x)"] });
    expect((await (await open({ tier: "autonomous" })).node(["tool.mjs", "wipe"])).exitCode).toBe(0);
  });
});
