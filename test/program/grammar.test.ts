import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { CLISpec, secret } from "../../src/index.ts";
import { testCli } from "../../src/testing.ts";
import { ROOT, scratch } from "../support/scratch.ts";

const fn = ({ flags, args }) => ({ ...flags, ...args });
const TREE = new CLISpec({
  name: "p",
  options: [{ long: "--repo", type: "str", required: true, env: "REPO" }],
  subcommands: [
    new CLISpec({
      name: "list",
      options: [
        { long: "--color", default: true, env: "COLOR" },
        { long: "--locked", negatable: true },
        { long: "--open", env: "OPEN" },
        { long: "--closed" },
        { long: "--trace", hidden: true },
      ],
      exclusive: [["--open", "--closed"]],
      positional: [
        { name: "KIND", type: "str", choices: ["issues", "pulls"], default: "issues" },
        { name: "MAX_AGE", type: "int", default: 7 },
      ],
      rest: { name: "ID", type: "int" },
      output: z.array(z.object({ id: z.number(), at: z.date() })),
      fn,
    }),
    new CLISpec({
      name: "reset",
      destructive: true,
      options: [{ short: "-p", long: "--pin", type: "str", secret: true }],
      fn,
    }),
    new CLISpec({
      name: "post",
      write: true,
      stdin: "required",
      fn: ({ stdin }) => ({ bytes: stdin.length }),
    }),
    new CLISpec({ name: "internal", hidden: true, fn }),
  ],
});
const run = (line, env = {}, more = {}) =>
  testCli(TREE, line.split(" "), { env: { REPO: "r", ...env }, ...more });

test.each([
  ["list", {}, { color: true, open: false, kind: "issues", maxAge: 7, id: [] }],
  ["list pulls 1 2 3", {}, { kind: "pulls", maxAge: 1, id: [2, 3] }],
  ["list --no-color --no-locked --trace", {}, { color: false, locked: false, trace: true }],
  ["list --no-color --color", {}, { color: true }],
  ["list", { COLOR: "0" }, { color: false }],
  ["list --no-open", { OPEN: "1" }, { open: false }],
  ["list --closed", { OPEN: "1" }, { open: false, closed: true }],
  ["internal", {}, { repo: "r" }],
])("'%s' with %j", async (line, env, expected) => {
  const { json } = await run(`${line} --json`, env);
  expect(json).toMatchObject(expected);
  expect("locked" in json).toBe(line.includes("locked"));
});

test.each([
  ["list --open --closed", "options '--open' and '--closed' cannot be used together"],
  ["list commits", "invalid argument 'commits' for 'KIND'"],
  ["list --no-color=1", "doesn't allow an argument"],
  ["list --no-repo", "unrecognized option"],
  ["list --tra", "unrecognized option"],
  ["help nothing", "unknown command 'nothing'"],
  ["post", "needs standard input"],
])("'%s' is refused", async (line, reason) => {
  expect(await run(line)).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(reason) });
});

test.each([
  [{ options: [{ short: "-c", default: true }] }, "needs a long spelling"],
  [{ options: [{ long: "--a", negatable: true }, { long: "--no-a" }] }, "declared twice"],
  [{ positional: [{ type: "str", choices: ["a"], default: "b" }] }, "not among its choices"],
  [{ positional: [{}, { default: "b" }] }, "each operand before it"],
  [{ exclusive: ["--a", "--b"] }, "lists of two spellings"],
  [{ stdin: true }, "required, optional"],
  [{ paged: true, write: true }, "only reads"],
])("the declaration %j is refused", (fields, reason) => {
  expect(() => new CLISpec({ name: "p", fn, ...fields })).toThrow(reason);
});

test("help shows what is inherited, negatable and exclusive, and nothing hidden", async () => {
  const { stdout } = await run("help list");
  expect(stdout).toBe((await run("list --help")).stdout);
  expect(stdout).toMatch(/^usage: p list --repo REPO \[--\[no-\]color\]/);
  expect(stdout).toMatch(/KIND +\(one of: issues, pulls; default: issues\).*--closed +\(not with --open\)/s);
  const others = await Promise.all(
    ["help", "docs", "completions bash --for -- ", "completions bash --for -- list --"].map((line) =>
      run(line),
    ),
  );
  for (const text of [stdout, ...others.map((each) => each.stdout)])
    expect(text).not.toMatch(/trace|internal/);
});

test("an output schema describes what --json prints", async () => {
  expect((await run("list --schema")).json.output).toMatchObject({
    properties: { count: { type: "integer" }, items: { items: { required: ["id", "at"] } } },
  });
});

test("a secret option reaches its handler and nothing else, and its marker is no value", async () => {
  for (const typed of ["--pin 123", "--pin=123", "-p123"]) {
    const { stdout, json } = await run(`reset ${typed} --json`);
    expect([stdout.includes("123"), json.error.retry]).toEqual([
      false,
      expect.stringContaining("<REDACTED>"),
    ]);
  }
  expect((await run("reset --pin 1234 --approve --json")).json.pin).toBe("<REDACTED>");
  expect((await run("reset --pin <REDACTED> --approve")).stderr).toContain("Put the real value");
});

describe("a standalone program's config", () => {
  const configModel = z.object({
    url: z.url().describe("the server"),
    port: z.number().default(80),
    tls: z.boolean().default(false),
    token: secret(z.string()),
  });
  const show = new CLISpec({ name: "show", fn: ({ config }) => ({ ...config, token: config.token.at(-1) }) });
  const spec = new CLISpec({ name: "shed", configModel, subcommands: [show] });
  const variables = { SHED_URL: "https://env.example", SHED_TOKEN: "dummy-token-e" };

  test("is named by help and --schema", async () => {
    expect((await testCli(spec, ["--help"])).stdout).toMatch(
      /SHED_URL +the server \(required\)\n +SHED_PORT +\(default: 80\).*SHED_TOKEN +\(required; secret\)/s,
    );
    expect((await testCli(spec, ["--schema"])).json.config[1]).toMatchObject({
      variable: "SHED_PORT",
      default: 80,
    });
  });

  test("is stored for several accounts, which never mix", async () => {
    const { data } = await scratch();
    const shed = (line, env = {}, stdin = undefined) =>
      testCli(spec, [...line.split(" "), "--json"], { env: { BELAY_HOME: data, ...env }, stdin });
    await shed("config set url https://home.example");
    await shed("login", {}, "dummy-token-h");
    await shed("config set url https://work.example --account work");
    await shed("config set tls yes --account work");
    expect((await shed("show --account work", variables)).json.error).toMatchObject({
      code: "UNAUTHENTICATED",
      retry: "shed login --account work",
    });
    await shed("login --account work", {}, "dummy-token-w");

    const work = { url: "https://work.example", port: 80, tls: true, token: "w" };
    expect((await shed("show")).json).toEqual({
      url: "https://home.example",
      port: 80,
      tls: false,
      token: "h",
    });
    expect((await shed("show", { ...variables, SHED_PORT: "81" })).json).toMatchObject({
      port: 81,
      token: "e",
    });
    expect((await shed("show", { ...variables, SHED_ACCOUNT: "work" })).json).toEqual(work);
    await shed("accounts select work");
    expect((await shed("show")).json).toEqual(work);
    expect((await shed("config list")).stdout).not.toContain("dummy-token");

    const refused = [
      "config set port eighty",
      "config set token x",
      "config set ulr x",
      "accounts select wrok",
    ];
    for (const line of refused) expect((await shed(line)).json).toHaveProperty("error");
    expect((await shed("config set url https://x.example", { BELAY_AGENT: "autonomous" })).exitCode).toBe(3);
    await shed("accounts remove work");
    expect((await shed("accounts list")).json.items).toEqual([
      { name: "default", selected: true, signedIn: true },
    ]);
  });

  test("opens as it was first stored", async () => {
    const { data, write } = await scratch();
    write(
      `${data}/program-config/shed.json`,
      readFileSync(join(ROOT, "test/formats/program-config/shed.json")),
    );
    const { json } = await testCli(spec, ["show", "--json"], {
      env: { BELAY_HOME: data, SHED_TOKEN: "dummy-token-e" },
    });
    expect(json).toEqual({ url: "https://work.example", port: 8443, tls: false, token: "e" });
  });
});

test("help keeps a secret's description, on either side of secret()", async () => {
  const configModel = z.object({
    inner: secret(z.string().describe("the first key")),
    outer: secret(z.string()).describe("the second key"),
  });
  const { stdout } = await testCli(new CLISpec({ name: "p", configModel, fn: () => ({}) }), ["--help"]);
  expect(stdout).toMatch(/P_INNER +the first key.*\n.*P_OUTER +the second key/);
});
