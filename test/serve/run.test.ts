import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { single } from "../connectors/openapi-support.ts";
import { ROOT, scratch } from "../support/scratch.ts";

const DESK = `
  import { CLISpec, runCli, secret } from "belay";
  import * as z from "zod";
  import { greeting } from "./words.ts";
  const configModel = z.object({ account: z.string(), token: secret(z.string()) });
  export const DESK: CLISpec = new CLISpec({ name: "desk", configModel, subcommands: [
    new CLISpec({ name: "who", fn: ({ config }) => ({ greeting, ...config, length: config.token.length }) }),
    new CLISpec({ name: "wipe", destructive: true, rest: { type: "str" }, fn: ({ texts }) => ({ wiped: texts }) }),
  ] });
  await runCli(DESK);`;

// biome-ignore lint/suspicious/noTemplateCurlyInString: belay.yaml's own syntax for variables
const [TOKEN, OTHER] = ["${DESK_TOKEN}", "${OTHER_TOKEN}"];
const MANIFEST = `clis:\n  desk-eng:\n    cli: ./desk.ts:DESK\n    config: { account: eng, token: "${TOKEN}" }\n`;

const open = (manifest = MANIFEST, files = {}) =>
  scratch({
    files: {
      "belay.yaml": manifest,
      "desk.ts": DESK,
      "words.ts": 'export const greeting: string = "hello";',
      "sub/f": "",
      ...files,
    },
    env: { DESK_TOKEN: 'top: "secret" #1' },
  });

test("a TypeScript program runs with no node_modules, from a folder below, with its secret hidden", async () => {
  const place = await open(`\ufeff${MANIFEST.replaceAll("\n", "\r\n")}`);
  const run = await place.belay(["run", "--trust", "desk-eng", "who", "--json", "--cwd", "sub"]);
  expect(run.json).toEqual({ greeting: "hello", account: "eng", token: "<REDACTED>", length: 16 });
  expect(JSON.stringify(place.stored())).not.toContain("#1");
});

test("a script program with an unknown runtime exits 127, and names those that there are", async () => {
  const place = await open("clis:\n  hi:\n    script: hi.py\n    runtime: pypy\n", { "hi.py": "print(1)" });
  const run = await place.belay(["run", "--trust", "hi"]);
  expect([run.exitCode, run.stderr]).toEqual([
    127,
    `hi: There is no runtime 'pypy'. Set "runtime" to one of: quickjs, wasi, monty, local.\n`,
  ]);
});

test("help goes by the installed name, and global flags work before the verb", async () => {
  const place = await open();
  expect((await place.belay(["run", "--trust", "desk-eng", "--help"])).stdout).toMatch(
    /^usage: desk-eng \[-h\] \{who,wipe\}/,
  );
  expect(
    (await place.belay(["--json", "--approve", "--trust", "run", "desk-eng", "wipe", "a"])).json,
  ).toEqual({ wiped: ["a"] });
});

test("help needs no credentials, and a call names every one that is missing", async () => {
  const clis = {
    "desk-eng": { cli: "./desk.ts", config: { account: "eng", token: TOKEN } },
    pets: { openapi: "pets.json", config: { baseUrl: OTHER } },
  };
  const place = await open(JSON.stringify({ clis }), { "pets.json": single("GET /pets") });
  const run = (...words) => place.belay(["run", "--trust", ...words], { env: { DESK_TOKEN: "" } });
  for (const [head, verb] of [
    ["desk-eng", "who"],
    ["pets", "go"],
  ]) {
    const [help, schema, call] = await Promise.all([
      run(head, "--help"),
      run(head, "--schema"),
      run(head, verb),
    ]);
    expect([help.stdout, schema.json.name]).toEqual([expect.stringContaining(verb), head]);
    expect([call.exitCode, call.stderr]).toEqual([2, expect.stringContaining("DESK_TOKEN and OTHER_TOKEN")]);
  }
  // Here -h is an operand, so the line is a real call.
  expect((await run("desk-eng", "wipe", "--approve", "--", "-h")).stderr).toContain("needs DESK_TOKEN");
});

test("a gated call exits 3 with a retry line that runs", async () => {
  const place = await open();
  const { exitCode, json } = await place.belay(["run", "--trust", "desk-eng", "wipe", "it's", "--json"]);
  expect([exitCode, json.error.retry]).toEqual([
    3,
    "belay run --trust desk-eng wipe 'it'\\''s' --json --approve",
  ]);
  expect((await place.shell(json.error.retry)).json).toEqual({ wiped: ["it's"] });
});

describe("trust", () => {
  const who = async (place) => place.belay(["run", "desk-eng", "who", "--json"]);

  test("is needed before any of the program runs, and --trust lasts one run", async () => {
    const place = await open(MANIFEST, {
      "words.ts": 'import fs from "node:fs"; fs.writeFileSync("marker", ""); export const greeting = 1;',
    });
    expect([(await who(place)).json.error.code, place.exists("marker")]).toEqual(["TRUST_REQUIRED", false]);
    await place.belay(["run", "--trust", "desk-eng", "who"]);
    expect([(await who(place)).exitCode, place.exists("marker")]).toEqual([3, true]);
  });

  test("pins the code with its imports, until it is given again", async () => {
    const place = await open();
    await place.belay(["trust"]);
    place.write("words.ts", 'export const greeting = "changed";');
    expect(await who(place)).toMatchObject({
      json: { greeting: "hello" },
      stderr: expect.stringContaining("words.ts changed"),
    });
    await place.belay(["trust"]);
    expect(await who(place)).toMatchObject({ json: { greeting: "changed" }, stderr: "" });
  });

  test("lapses when the entry changes, or is revoked", async () => {
    const place = await open();
    await place.belay(["trust"]);
    place.write("belay.yaml", MANIFEST.replace("eng,", "other,"));
    expect((await who(place)).exitCode).toBe(3);
    place.write("belay.yaml", `# A comment changes nothing.\n${MANIFEST}`);
    expect((await who(place)).exitCode).toBe(0);
    await place.belay(["trust", "--revoke"]);
    expect((await place.belay(["trust", "--check", "--json"])).json.items).toEqual([
      { name: "belay.yaml: clis.desk-eng", status: "waiting" },
    ]);
  });
});

test.each([
  [
    `${MANIFEST.replace(TOKEN, OTHER)}  b: { cli: ./desk.ts, config: { token: "${OTHER.replace("OTHER", "THIRD")}" } }`,
    /clis\.desk-eng: needs OTHER_TOKEN and THIRD_TOKEN/,
  ],
  [
    MANIFEST.replace("account", "acount"),
    /clis\.desk-eng: unknown config key "acount". Did you mean 'account'/,
  ],
  [MANIFEST.replace(":DESK", ":DESKS"), /no command tree named DESKS.*DESK\./],
  [MANIFEST.replace("./desk.ts", "./gone.ts"), /cannot load \.\/gone\.ts/],
  [MANIFEST.replace("./desk.ts", "./broken.ts"), /broken\.ts:2: /],
  [MANIFEST.replace("./desk.ts", "./invalid.ts"), /invalid\.ts: Command 'x': give it exactly one of/],
  [MANIFEST.replace("clis", "cli"), /belay\.yaml: unknown key "cli". Did you mean 'clis'/],
  [`${MANIFEST}    openapi: a.yaml`, /exactly one of: cli, openapi/],
  [`${MANIFEST}  grep: { cli: ./desk.ts }`, /'grep' is already a shell word or a general command/],
  [`${MANIFEST}  two words: { cli: ./desk.ts }`, /cannot be a command's name/],
  [`${MANIFEST}  desk-eng: { cli: ./desk.ts }`, /belay\.yaml:5: not valid YAML/],
  ["clis:\n\tdesk-eng: 1", /belay\.yaml:2: not valid YAML/],
])("bad manifest %# names the file, the field and the fix", async (manifest, message) => {
  const files = {
    "broken.ts": "\nconst = 1",
    "invalid.ts": 'import { CLISpec } from "belay"; new CLISpec({ name: "x" });',
  };
  const run = await (await open(manifest, files)).belay(["run", "--trust", "desk-eng", "who", "--json"]);
  expect([run.exitCode, run.json.error.message]).toEqual([2, expect.stringMatching(message)]);
});

test.each(["desk-en", "__proto__"])("'%s' is not installed", async (head) => {
  expect((await (await open()).belay(["run", head, "--json"])).json.error.code).toBe("NOT_FOUND");
});

test("prepare builds where there is a build script, fails with it, and does nothing without one", async () => {
  const { prepare } = JSON.parse(readFileSync(`${ROOT}/package.json`, "utf8")).scripts;
  const place = await scratch({ files: { "package.json": { type: "module" } } });
  expect((await place.shell(prepare)).exitCode).toBe(0);
  place.write("scripts/prepare.mjs", readFileSync(`${ROOT}/scripts/prepare.mjs`));
  place.write("node_modules/typescript/package.json", {});
  place.write("scripts/build.mjs", 'console.log("building"); await Promise.reject(new Error("broken"));');
  expect(await place.shell(prepare)).toMatchObject({ exitCode: 1, stdout: "building\n" });
});

test("belay docs prints the manual, a topic and the index", async () => {
  const place = await scratch();
  const { items } = (await place.belay(["docs", "--list", "--json"])).json;
  const whole = (await place.belay(["docs"])).stdout;
  expect(items.slice(0, 3).map(({ topic }) => topic)).toEqual(["overview", "install", "first-session"]);
  expect(items.map(({ topic }) => topic)).toEqual(expect.arrayContaining(["exit-codes", "workflows"]));
  for (const { title } of items) expect(whole).toContain(`# ${title}\n`);
  expect((await place.belay(["docs", "overview"])).stdout).toBe(
    whole.slice(0, whole.indexOf(`\n# ${items[1].title}\n`)),
  );
});
