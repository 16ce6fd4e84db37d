import { describe, expect, test } from "vitest";
import { CLISpec } from "../../src/index.ts";
import { testCli } from "../../src/testing.ts";
import { OBJECT, single } from "../connectors/openapi-support.ts";
import { scratch, serve } from "../support/scratch.ts";

describe("piped input", () => {
  async function pets() {
    const server = await serve((_request, response) => response.end("{}"));
    const requestBody = { content: { "application/json": { schema: OBJECT } } };
    const clis = { pets: { openapi: "pets.json", config: { baseUrl: server.url } } };
    const files = { "belay.yaml": { clis }, "pets.json": single("DELETE /pets", { requestBody }) };
    const place = await scratch({ files });
    const go = (stdin, ...flags) =>
      place.belay(["run", "pets", "go", "--trust", "--json", ...flags], { stdin });
    return { place, go, bodies: () => server.requests.map(({ body }) => body) };
  }

  test("is demanded by the retry, which sends nothing without it", async () => {
    const { place, go, bodies } = await pets();
    const { retry, message, agent } = (await go('{"ids":[1]}')).json.error;
    expect(retry).toBe("belay run pets go --trust --json --stdin --approve");
    for (const text of [message, agent]) expect(text).toContain("Pipe the same input");
    expect([(await place.shell(retry)).exitCode, bodies()]).toEqual([2, []]);
    await place.shell(retry, { stdin: '{"ids":[1]}' });
    expect(bodies()).toEqual(['{"ids":[1]}']);
  });

  test.each(["", "open"])("is not demanded after a pipe with nothing in it (%j)", async (stdin) => {
    const { go } = await pets();
    expect((await go(stdin)).json.error.retry).toBe("belay run pets go --trust --json --approve");
  });
});

describe("options from variables", () => {
  const options = [
    { long: "--env", type: "str", env: "PENV" },
    { long: "--force", env: "FORCE" },
    { short: "-v", count: true, env: "LOUD" },
    { short: "-C", type: "path", env: "BASE" },
    { long: "--login", type: "str", env: "P_TOKEN" },
    { long: "--db", type: "str", env: "DB" },
  ];
  const fn = ({ flags, paths }) => ({ flags, paths });
  const deploy = new CLISpec({ name: "deploy", destructive: true, options, operandBase: "-C", rest: {}, fn });
  const spec = new CLISpec({ name: "p", subcommands: [deploy] });
  const run = (line, env = {}) => testCli(spec, line.split(" "), { env, cwd: "/" });

  test.each(["--json deploy a", "--json -- deploy a"])("are written out for '%s'", async (line) => {
    const env = { PENV: "live", FORCE: "yes", LOUD: "2", BASE: "/b" };
    const { retry, message } = (await run(line, env)).json.error;
    expect(message).toMatch(/p deploy .*--env=live --force -v -v/);
    expect((await run(retry.slice(2))).json).toEqual({
      flags: { env: "live", force: true, v: 2, C: "/b" },
      paths: ["/b/a"],
    });
  });

  test("stay unwritten when they may be secret", async () => {
    const { json } = await run("deploy --json", { P_TOKEN: "hunter2", DB: "postgres://me:hunter2@db" });
    expect(json.error).toMatchObject({
      retry: "p deploy --json --approve",
      details: { command: "p deploy --json" },
    });
  });

  test.each([
    [{ FORCE: "n" }, { flags: { force: false } }],
    [{ FORCE: "TRUE", LOUD: "3" }, { flags: { force: true, v: 3 } }],
    [
      { FORCE: "never" },
      { error: { code: "USAGE", message: expect.stringContaining("FORCE sets --force") } },
    ],
    [{ LOUD: "-1" }, { error: { code: "USAGE", message: expect.stringContaining("a number") } }],
  ])("%j is read strictly", async (env, json) => {
    expect((await run("deploy --json --approve", env)).json).toMatchObject(json);
  });

  test("a repeated base is the folder that the operands after it use", async () => {
    expect((await run("deploy --json --approve -C a -C b x")).json).toMatchObject({
      flags: { C: "/a/b" },
      paths: ["/a/b/x"],
    });
  });
});

describe("belay run", () => {
  const files = {
    "other/.git/HEAD": "",
    "other/belay.yaml": { clis: { say: { cli: "./say.mjs" } } },
    "other/say.mjs": `import { CLISpec } from "belay";
      export const SAY = new CLISpec({ name: "say", rest: { type: "str" }, fn: ({ texts }) => ({ texts }),
        options: [{ long: "--to", type: "str" }, { long: "--set", type: "str", pair: true }] });`,
  };

  test.each(["--cwd other run say --json", "run say --json --cwd other"])(
    "'%s' has a retry that trusts that project",
    async (line) => {
      const place = await scratch({ files });
      await place.shell((await place.belay(line.split(" "))).json.error.retry);
      expect((await place.belay(line.split(" "))).json).toEqual({ texts: [] });
    },
  );

  test("takes --trust after the head only where it cannot be a value, and never from the agent", async () => {
    const place = await scratch({ files });
    const run = (words, env = {}) =>
      place.belay(["--cwd", "other", "run", "say", "--json", ...words], { env });
    expect((await run(["a", "--to=b", "--trust"])).json).toEqual({ texts: ["a"] });
    for (const before of [["--to"], ["--set", "a"], ["--"]])
      expect((await run([...before, "--trust"])).json.error.code).toBe("TRUST_REQUIRED");
    expect((await run(["--trust"], { BELAY_AGENT: "balanced" })).json.error.message).toMatch(/Only a person/);
  });

  test("reports a bad --cwd as an envelope when --json follows the head", async () => {
    const run = await (await scratch()).belay(["run", "--cwd", "nope", "pets", "x", "--json"]);
    expect([run.exitCode, run.json.error.code]).toEqual([2, "USAGE"]);
  });
});
