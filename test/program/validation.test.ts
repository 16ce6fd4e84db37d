import { describe, expect, test } from "vitest";
import * as z from "zod";
import * as mini from "zod/mini";
import { BELAY } from "../../src/commands/belay.ts";
import { CLISpec, secret } from "../../src/index.ts";
import { validateRoot } from "../../src/program/validate.ts";
import { testCli } from "../../src/testing.ts";

const fn = () => ({});
const leaf = (name, fields) => new CLISpec({ name, fn, ...fields });

test.each([
  [{ name: "", fn }, "one word"],
  [{ aliases: ["two words"], fn }, "one word"],
  [{ subcommands: [leaf("a"), leaf("b", { aliases: ["a"] })] }, "two subcommands answer to 'a'"],
  [{}, "exactly one of"],
  [{ subcommands: [] }, "exactly one of"],
  [{ fn, script: "" }, "exactly one of"],
  [{ subcommands: [leaf("a")], positional: [{}] }, "no operands"],
  [{ subcommands: [leaf("a")], destructive: true }, "belong on its leaves"],
  [{ subcommands: [{ name: "a", fn }] }, "must be a new CLISpec"],
  [{ subcommands: [leaf("a", { configModel: z.object({}) })] }, "belongs on the root"],
  [{ subcommands: [new CLISpec({ name: "a", script: "1" })] }, "belongs on the root"],
  [{ script: "1", configModel: z.object({}) }, "takes no configModel"],
  [{ fn, configModel: z.string() }, "must be a zod object"],
  [{ fn, runtime: "local" }, "runtime needs a script"],
  [{ fn, destructve: true }, "Did you mean 'destructive'?"],
  [{ fn, options: [{ type: "str" }] }, "needs a spelling"],
  [{ fn, options: [{ long: "name" }] }, "two dashes"],
  [{ fn, options: [{ short: "-a" }, { short: "-a", long: "--all" }] }, "-a is declared twice"],
  [{ fn, options: [{ long: "--a-b" }, { long: "--a_b" }] }, "the key aB is declared twice"],
  [
    {
      options: [{ long: "--x" }],
      subcommands: [new CLISpec({ name: "g", subcommands: [leaf("a", { options: [{ long: "--x" }] })] })],
    },
    "both it and 'a' declare --x",
  ],
  [{ fn, options: [{ long: "--approve" }] }, "reserved"],
  [{ fn, options: [{ long: "--x", type: "string" }] }, "Use one of: bool, str"],
  [{ fn, options: [{ long: "--x", choices: ["a"] }] }, "is a boolean"],
  [{ fn, options: [{ long: "--x", default: "no" }] }, "is a boolean"],
  [{ fn, options: [{ long: "--x", type: "int", default: 1.5 }] }, "not a valid int"],
  [{ fn, options: [{ long: "--x", type: "str", choices: ["a"], default: "b" }] }, "not among its choices"],
  [{ fn, options: [{ short: "-x", type: "str", valueOptional: true }] }, "needs long"],
  [{ fn, options: [{ short: "-C", type: "str" }], operandBase: "-C" }, "single-value path options"],
  [{ fn, limit: { maxLines: 0 } }, "above zero"],
])("construction %# throws, naming the command and the fix", (fields, message) => {
  const construct = () => new CLISpec({ name: "p", ...fields });
  expect(construct).toThrow(message);
  expect(construct).toThrow(/^Command 'p?': /);
});

test("siblings may share a spelling, and a tree cannot be changed", () => {
  const options = [{ long: "--x", type: "str", choices: ["a"] }];
  const tree = new CLISpec({ name: "p", subcommands: [leaf("a", { options }), leaf("b", { options })] });
  options[0].choices.push("b");
  expect(tree.subcommands[0].options[0].choices).toEqual(["a"]);
  expect(() => tree.subcommands.pop()).toThrow(TypeError);
  expect(() => Object.assign(tree.subcommands[0], { write: true })).toThrow(TypeError);
});

describe("config", () => {
  const configModel = z.object({
    baseUrl: z.string(),
    retries: z.number().default(2),
    token: secret(z.string()).min(8),
    db: z.object({ password: secret(z.string()).optional() }).optional(),
  });
  const spec = new CLISpec({
    name: "my-api",
    configModel,
    fn: ({ config }) => ({ ...config, length: config.token.length }),
  });
  const good = { baseUrl: "u", token: "top-secret-token" };
  const run = (options) => testCli(spec, ["--json"], options);

  test("comes from one variable for each field, and its secrets are hidden", async () => {
    const env = {
      MY_API_BASE_URL: "12",
      MY_API_RETRIES: "5",
      MY_API_TOKEN: "top-secret-token",
      MY_API_DB_PASSWORD: "nested-password",
    };
    expect((await run({ env })).json).toEqual({
      baseUrl: "12",
      retries: 5,
      token: "<REDACTED>",
      db: { password: "<REDACTED>" },
      length: 16,
    });
  });

  test("needs no variable for a field with a default", async () => {
    expect(
      (await run({ env: { MY_API_BASE_URL: "u", MY_API_TOKEN: "top-secret-token" } })).json.retries,
    ).toBe(2);
  });

  test("a missing secret exits 4 and any other field 2, but help needs neither", async () => {
    expect(await run({ env: { MY_API_BASE_URL: "u" } })).toMatchObject({
      exitCode: 4,
      stdout: expect.stringContaining("MY_API_TOKEN"),
    });
    expect(await run({ env: { MY_API_TOKEN: "top-secret-token" } })).toMatchObject({
      exitCode: 2,
      stdout: expect.stringContaining("MY_API_BASE_URL"),
    });
    expect((await testCli(spec, ["--help"])).exitCode).toBe(0);
  });

  test("may use snake_case keys", async () => {
    expect((await run({ config: { base_url: "u", token: "top-secret-token" } })).json.baseUrl).toBe("u");
  });

  test.each([
    [{ ...good, base_url: "v" }, '"baseUrl" is given twice'],
    [{ ...good, retrys: 1 }, "Did you mean 'retries'?"],
    [{ ...good, db: { user: "x" } }, 'unknown config key "db.user"'],
    [
      JSON.parse('{"baseUrl":"u","token":"top-secret-token","__proto__":1}'),
      'unknown config key "__proto__"',
    ],
    [{ ...good, retries: "many" }, 'config "retries"'],
  ])("%j is refused", async (config, message) => {
    const { exitCode, json } = await run({ config });
    expect([exitCode, json.error.message]).toEqual([2, expect.stringContaining(message)]);
  });

  test("may have extras if its model allows them, also with zod/mini", async () => {
    const loose = new CLISpec({
      name: "p",
      configModel: mini.looseObject({ key: secret(mini.string()) }),
      fn: ({ config }) => config,
    });
    expect(
      (await testCli(loose, ["--json"], { config: { key: "top-secret-token", extra: 1 } })).json,
    ).toEqual({ key: "<REDACTED>", extra: 1 });
  });

  test("is refused by a tree without a model", async () => {
    expect((await testCli(leaf("p"), [], { config: { a: 1 } })).stderr).toContain("takes no config");
  });
});

test("every one of Belay's own commands is valid, though they are not checked as it starts", () => {
  const rebuilt = (node) => new CLISpec({ ...node, subcommands: node.subcommands.map(rebuilt) });
  for (const tree of [BELAY.spec, BELAY.defaultLeaf]) {
    const checked = rebuilt(tree);
    validateRoot(checked);
    expect(checked).toEqual(tree);
  }
});
