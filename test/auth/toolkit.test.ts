import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import * as z from "zod";
import { CLISpec, secret } from "../../src/index.ts";
import { testCli } from "../../src/testing.ts";
import { ROOT } from "../support/scratch.ts";
import { fakeKeychain, signedOut } from "./support.ts";

const SOURCE = `
import { CLISpec, runCli, secret } from "belay";
import * as z from "zod/mini";
const show = new CLISpec({ name: "show", fn: ({ config }) => ({ token: config.token, length: config.token.length }) });
runCli(new CLISpec({ name: "pager", configModel: z.object({ token: secret(z.string()) }), subcommands: [show] }));`;

const show = new CLISpec({ name: "show", fn: ({ config }) => config });
const TWO_SECRETS = z.object({ token: secret(z.string()), db: z.object({ password: secret(z.string()) }) });

/** Runs trees in this process, over one scratch store. */
async function inScratch() {
  const { data } = await signedOut();
  const run = (spec, argv, options = {}) =>
    testCli(spec, argv, { ...options, env: { BELAY_HOME: data, ...options.env } });
  return { data, run };
}

test("a bundled program signs in by its retry line, whether or not the keyring package loads", async () => {
  const files = { "node_modules/@napi-rs/keyring/index.js": 'throw new Error("no native binding");' };
  const place = await signedOut({ files, env: { BELAY_KEYCHAIN: undefined } });
  const { warnings, metafile } = await build({
    stdin: { contents: SOURCE, resolveDir: ROOT },
    outfile: place.path("pager.cjs"),
    ...{ bundle: true, platform: "node", metafile: true },
  });
  expect([warnings, Object.keys(metafile.inputs).filter((name) => name.includes("keyring"))]).toEqual([
    [],
    [],
  ]);
  const pager = (args, options) => place.node(["pager.cjs", ...args, "--json"], options);

  const { exitCode, json } = await pager(["show"]);
  expect([exitCode, json.error.retry]).toEqual([4, `node ${place.path("pager.cjs")} login`]);
  await place.shell(json.error.retry, { stdin: "dummy-token\r\n" });
  expect((await pager(["show"])).json).toEqual({ token: "<REDACTED>", length: 11 });
  expect((await pager(["whoami"])).json.items).toEqual([
    { field: "token", source: join(place.data, "credentials.json") },
  ]);
  expect((await place.belay(["accounts", "list", "--json"])).json.count).toBe(0);

  const env = fakeKeychain(place);
  expect((await pager(["login"], { env, stdin: "dummy-token-2" })).json.store).toBe("keychain");
  expect((await pager(["show"], { env })).json.length).toBe(13);
  await pager(["logout"], { env });
  expect([place.read("keychain.json"), (await pager(["whoami"], { env })).exitCode]).toEqual(["{}", 4]);
});

test("several secrets are asked for in turn or piped one at a time, and variables come first", async () => {
  const { data, run } = await inScratch();
  const spec = new CLISpec({ name: "shop", configModel: TWO_SECRETS, subcommands: [show] });
  await run(spec, ["login"], { answers: ["one", ""] });
  expect(await run(spec, ["show"])).toMatchObject({
    exitCode: 4,
    stderr: "shop show: Not signed in. Set SHOP_DB_PASSWORD.\nRun: shop login\n",
  });
  expect((await run(spec, ["login"], { stdin: "two" })).exitCode).toBe(2);
  await run(spec, ["login", "db.password"], { stdin: "a b\n" });
  expect((await run(spec, ["show", "--json"])).json).toEqual({ token: "one", db: { password: "a b" } });

  const env = { SHOP_TOKEN: "three" };
  expect((await run(spec, ["show", "--json"], { env })).json.token).toBe("three");
  expect((await run(spec, ["whoami", "--json"], { env })).json.items).toEqual([
    { field: "token", source: "SHOP_TOKEN" },
    { field: "db.password", source: join(data, "credentials.json") },
  ]);
  const other = new CLISpec({ name: "other", configModel: TWO_SECRETS, subcommands: [show] });
  expect((await run(other, ["show"])).exitCode).toBe(4);
});

test("nobody is asked when headless or under --json, and the agent cannot sign in or out", async () => {
  const { run } = await inScratch();
  const spec = new CLISpec({ name: "shop", configModel: TWO_SECRETS, subcommands: [show] });
  expect((await run(spec, ["login"])).exitCode).toBe(4);
  expect(await run(spec, ["login", "--json"], { answers: ["a", "b"] })).toMatchObject({
    exitCode: 4,
    stderr: "",
  });
  const asAgent = { env: { BELAY_AGENT: "balanced" }, stdin: "one" };
  expect((await run(spec, ["login", "token"], asAgent)).exitCode).toBe(3);
  expect((await run(spec, ["logout"], asAgent)).exitCode).toBe(3);
});

test("a program that is one leaf signs in with --login", async () => {
  const { run } = await inScratch();
  const spec = new CLISpec({ ...show, name: "ping", configModel: z.object({ token: secret(z.string()) }) });
  expect((await run(spec, ["--json"])).json.error.retry).toBe("ping --login");
  await run(spec, ["--login"], { stdin: "one" });
  expect((await run(spec, ["--json"])).json).toEqual({ token: "one" });
});

test("a program with no secret, its own login or a given config gets none of the verbs", async () => {
  const { run } = await inScratch();
  const tree = (configModel, ...more) =>
    new CLISpec({ name: "shop", configModel, subcommands: [show, ...more] });
  const ownLogin = tree(TWO_SECRETS, new CLISpec({ name: "login", fn: () => "ours" }));
  const runs = [
    await run(tree(z.object({ region: z.string() })), ["whoami"]),
    await run(ownLogin, ["whoami"]),
    await run(tree(TWO_SECRETS), ["whoami"], { config: {} }),
  ];
  expect(runs.map(({ exitCode }) => exitCode)).toEqual([2, 2, 2]);
  expect((await run(ownLogin, ["show", "--json"])).json.error.retry).toBeUndefined();
});
