import { cpSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { runCalls } from "./calls.ts";
import { png, sizesSent } from "./pictures.ts";
import { ROOT, scratch, start } from "./scratch.ts";

export const MANIFEST = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** The two ways to install. Each gives npm's arguments, and where the executable and the package then are. */
export const WAYS = {
  globally: { flags: ["--global"], bin: "bin/belay", package: "lib/node_modules/belay" },
  "as a dependency": { flags: [], bin: "node_modules/.bin/belay", package: "node_modules/belay" },
};

/** Only npm gets this machine's environment, which tells it how to reach its registry. */
export async function npm(args, cwd) {
  const flags = ["--prefer-offline", "--no-audit", "--no-fund", "--foreground-scripts"];
  const run = await start(["npm", ...args, ...flags], { cwd, env: process.env }).done;
  expect(run).toMatchObject({ exitCode: 0 });
  return run;
}

/** A scratch place whose `belay` is the given command, and not the checkout's. */
export function using(place, command) {
  place.belay = (args, options) =>
    start([...command, ...args], { cwd: place.project, env: { ...place.env, ...options?.env } }).done;
  return place;
}

/** Installs from `source` into a new folder, whose name has a space and an accent. */
export async function install(source, way, flags = []) {
  const place = await scratch();
  const prefix = join(place.root, "my café");
  mkdirSync(prefix);
  const { stdout, stderr } = await npm(
    ["install", "--prefix", prefix, ...way.flags, ...flags, source],
    prefix,
  );
  expect(stdout + stderr).not.toMatch(/gyp|prebuild-install/);
  const compiled = readdirSync(prefix, { recursive: true }).filter((name) => name.endsWith("binding.gyp"));
  expect(compiled).toEqual([]);
  return Object.assign(using(place, [join(prefix, way.bin)]), { prefix, package: join(prefix, way.package) });
}

/** The main job: the agent finds a bug with Grep and fixes it, and the project's test then passes. */
export async function expectFixesBug(place) {
  cpSync(join(ROOT, "examples/fix-a-bug/project"), place.project, { recursive: true });
  const edit = { file_path: "median.mjs", old_string: "toSorted()", new_string: "toSorted((a, b) => a - b)" };
  const test = ["Bash", { command: `"${process.execPath}" median.test.mjs` }];
  const [before, found, , , after] = await runCalls(place, [
    test,
    ["Grep", { pattern: "toSorted\\(", output_mode: "content" }],
    ["Read", { file_path: "median.mjs" }],
    ["Edit", edit],
    test,
  ]);
  expect([before, found, after]).toEqual([
    expect.stringContaining("Exit code 1"),
    "median.mjs\n2:  const sorted = numbers.toSorted();",
    expect.stringMatching(/fail 0/),
  ]);
}

const PROGRAMS = {
  "belay.yaml":
    "clis: { sum: { script: ./sum.py }, echoed: { script: ./echo.js }, greet: { cli: ./greet.ts } }",
  "sum.py": "import json, sys\nprint(json.dumps({'sum': sum(map(int, sys.argv[1:]))}))",
  "echo.js": "console.log(scriptArgs[1].toUpperCase())",
  "greet.ts": `
    import { CLISpec, IOResult } from "belay";
    import * as z from "zod";
    export const GREET: unknown = new CLISpec({
      name: "greet",
      configModel: z.object({ word: z.string().default("hello") }),
      fn: ({ config }) => new IOResult({ stdout: config.word + "\\n" }),
    });`,
};

/** Python, JavaScript and a TypeScript program file, each as a word in the agent's shell. */
export async function expectRunsPrograms(place) {
  for (const [name, text] of Object.entries(PROGRAMS)) place.write(name, text);
  const steps = [["Bash", { command: "sum 1 2 && echoed hi && greet" }]];
  expect(await runCalls(place, steps, ["-y", "--trust"])).toEqual(['{"sum": 3}\nHI\nhello']);
}

const CONSUMER = `
  import { CLISpec, RAMResource, Workspace } from "belay";
  import { type Outcome, repairJson } from "belay/agent";
  import { testCli } from "belay/testing";

  const spec = new CLISpec({
    name: "close",
    options: [{ long: "--reason", type: "str", choices: ["fixed", "stale"], default: "fixed" }],
    fn: ({ flags }) => {
      const reason: "fixed" | "stale" = flags.reason;
      // @ts-expect-error Were the types missing, this would be allowed.
      flags.reason satisfies number;
      return { reason };
    },
  });
  export type Status = Outcome["status"];
  const workspace = new Workspace({ "/data": new RAMResource() });
  workspace.registerCli("two", new CLISpec({ name: "two", script: "print(1 + 1)", runtime: "wasi" }));
  const { stdout } = await testCli(spec, ["--json"]);
  console.log(JSON.stringify([JSON.parse(stdout), (await workspace.execute("two")).stdout, typeof repairJson]));`;

/** A strict project that checks its libraries' declarations too compiles against all three entries, and runs. */
async function expectLibraryWorks(place) {
  const folder = join(place.package, "../..");
  const compilerOptions = {
    ...{ strict: true, module: "nodenext", target: "es2023", skipLibCheck: false },
    ...{ types: ["node"], typeRoots: [join(ROOT, "node_modules/@types")] },
  };
  place.write(join(folder, "consumer.mts"), CONSUMER);
  place.write(join(folder, "tsconfig.json"), { compilerOptions, files: ["consumer.mts"] });
  const compiled = await place.node([join(ROOT, "node_modules/typescript/bin/tsc"), "-p", folder]);
  expect(compiled).toMatchObject({ exitCode: 0, stdout: "" });
  const run = await place.node([join(folder, "consumer.mjs")]);
  expect([run.stderr, run.json]).toEqual(["", [{ reason: "fixed" }, "2\n", "function"]]);
}

/** The catalogue gives the default model and its limits, and the scaler is a program that ships beside the executable. */
export async function expectScalesImage(place) {
  place.write("wide.png", png(4000, 10));
  await runCalls(place, [["Read", { file_path: "wide.png" }]]);
  expect(sizesSent(place.model.requests.at(-1))).toEqual([[2000, 5]]);
}

export async function expectWholeProduct(place) {
  await expectFixesBug(place);
  await expectScalesImage(place);
  await expectRunsPrograms(place);
  await expectLibraryWorks(place);
}
