import { describe, expect, test } from "vitest";
import { scratch } from "../support/scratch.ts";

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

test("help goes by the installed name, and global flags work before the verb", async () => {
  const place = await open();
  expect((await place.belay(["run", "--trust", "desk-eng", "--help"])).stdout).toMatch(
    /^usage: desk-eng \[-h\] \{who,wipe\}/,
  );
  expect(
    (await place.belay(["--json", "--approve", "--trust", "run", "desk-eng", "wipe", "a"])).json,
  ).toEqual({ wiped: ["a"] });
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

test("belay new makes a program that runs, passes its test and installs", async () => {
  const place = await scratch();
  const { json } = await place.belay(["new", "my-notes", "--json"]);
  expect(await place.shell(json.next)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/pass 2.*usage: my-notes/s),
  });
  expect(
    (await place.belay(["--cwd", "my-notes", "run", "--trust", "my-notes", "add", "x", "--json"])).json.added,
  ).toBe("x");
  expect((await place.belay(["new", "my-notes", "--json"])).json.error.code).toBe("ALREADY_EXISTS");
  expect((await place.belay(["new", "../out"])).exitCode).toBe(2);
});

test("belay docs prints the manual, a topic and the index", async () => {
  const place = await scratch();
  const { items } = (await place.belay(["docs", "--list", "--json"])).json;
  const whole = (await place.belay(["docs"])).stdout;
  expect(items[0].topic).toBe("overview");
  for (const { title } of items) expect(whole).toContain(`# ${title}\n`);
  expect((await place.belay(["docs", "overview"])).stdout).toBe(
    whole.slice(0, whole.indexOf(`\n# ${items[1].title}\n`)),
  );
});
