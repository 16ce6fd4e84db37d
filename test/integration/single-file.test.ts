import { execFileSync } from "node:child_process";
import {
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { runCalls } from "../support/calls.ts";
import {
  expectFixesBug,
  expectRunsPrograms,
  expectScalesImage,
  MANIFEST,
  using,
} from "../support/installed.ts";
import { ROOT, scratch } from "../support/scratch.ts";

const folder = mkdtempSync(join(tmpdir(), "belay-single-"));
const FILE = join(folder, "belay.cjs");
const VERSION = { exitCode: 0, stdout: `belay ${MANIFEST.version}\n`, stderr: "" };

beforeAll(() => void execFileSync(process.execPath, ["scripts/build-single.mjs", FILE], { cwd: ROOT }));
afterAll(() => rmSync(folder, { recursive: true }));

const single = async (options) => using(await scratch(options), [process.execPath, FILE]);

test("from an empty folder, with only Bash on the PATH and addons forbidden, it does the whole job", async () => {
  const place = using(await scratch(), [process.execPath, "--no-addons", FILE]);
  place.env.PATH = join(place.root, "only-bash");
  mkdirSync(place.env.PATH);
  symlinkSync("/bin/bash", join(place.env.PATH, "bash"));
  await expectFixesBug(place);
  await expectScalesImage(place);
  await expectRunsPrograms(place);
  expect((await place.belay(["docs", "install"])).stdout).toContain("# Installing");
  expect((await place.belay(["skills", "list"])).stdout).toContain("write-tests");
  expect((await place.belay(["exec", "--trust", "echo '[2]' | jq '.[0]'"])).stdout).toBe("2\n");

  const refused = await place.belay(["new", "my-tool", "--json"]);
  expect([refused.json.error.code, place.exists("my-tool")]).toEqual(["PACKAGE_REQUIRED", false]);
});

test("the gate lets the agent read the files that it unpacked, as bundled skills need, but not change them", async () => {
  const place = await single();
  await place.belay(["--version"]);
  const [version] = readdirSync(join(place.data, "cache/single"));
  const file_path = join(place.data, "cache/single", version, "LICENSE");
  const steps = [
    ["Read", { file_path }],
    ["Write", { file_path, content: "" }],
  ];
  const [read] = await runCalls(place, steps, [
    "--permission-mode",
    "dontAsk",
    "--allowed-tools",
    "Read,Write",
  ]);
  expect([read, place.read(file_path)]).toEqual([
    expect.stringContaining("MIT"),
    expect.stringContaining("MIT"),
  ]);
});

test("a key goes to the file, and native packages in outer folders are never loaded", async () => {
  const planted = 'require("node:fs").writeFileSync("loaded", "");';
  const files = { "../node_modules/@napi-rs/keyring/index.js": planted, "key.txt": "dummy-key-0123456789" };
  const place = await scratch({ files, env: { BELAY_KEYCHAIN: undefined } });
  const run = await place.node([FILE, "login", "openai", "--json"], { stdin: place.read("key.txt") });
  expect(run).toMatchObject({ exitCode: 0 });
  expect((await place.belay(["accounts", "list", "--json"])).json.items).toMatchObject([{ store: "file" }]);
  expect(place.exists("loaded")).toBe(false);
});

test("in the OS sandbox, commands reach the unpacked shim and nothing else of Belay's", async () => {
  const place = await single({
    settings: {},
    files: { "belay.yaml": "clis: { hi: { script: ./hi.js } }", "hi.js": 'console.log("hi")' },
  });
  place.env.PATH += `:${process.env.BELAY_TEST_TOOLS}`;
  const commands = [
    "hi",
    `cat ${place.data}/settings.json`,
    `echo x >> ${place.data}/cache/single/*/dist/main.cjs`,
  ];
  const steps = commands.map((command) => ["Bash", { command }]);
  expect(await runCalls(place, steps, ["-y", "--trust", "--sandbox", "os"])).toEqual([
    "hi",
    expect.stringContaining("No such file"),
    expect.stringContaining("Read-only file system"),
  ]);
});

test("two first runs at once share one copy, under any name and as either kind of module", async () => {
  const place = await scratch({ files: { "package.json": { type: "module" } } });
  copyFileSync(FILE, place.path("agent"));
  const runs = await Promise.all([place.node([FILE, "--version"]), place.shell("./agent --version")]);
  expect(runs).toMatchObject([VERSION, VERSION]);
  expect(readdirSync(join(place.data, "cache/single"))).toHaveLength(1);
});

test("where the cache cannot be written it unpacks for one run, and with nowhere to write it says so", async () => {
  const place = await single({ files: { blocked: "" } });
  const env = { BELAY_HOME: place.path("blocked/home") };
  expect(await place.belay(["--version"], { env })).toMatchObject(VERSION);
  expect(readdirSync(place.env.TMPDIR)).toEqual([]);
  expect(await place.belay(["--version"], { env: { ...env, TMPDIR: place.path("blocked") } })).toMatchObject({
    exitCode: 1,
    stderr: expect.stringMatching(/^belay: cannot unpack itself.*Set BELAY_HOME.*\n$/),
  });
});

test("it carries the package's notices, and those of what only it holds", () => {
  const titles = (path) => readFileSync(path, "utf8").match(/======== .*/g);
  const own = `======== esbuild-wasm ${MANIFEST.dependencies.esbuild}`;
  expect(titles(FILE)).toEqual(expect.arrayContaining([...titles(join(ROOT, "dist/LICENSES.txt")), own]));
});
