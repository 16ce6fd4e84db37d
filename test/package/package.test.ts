import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { MANIFEST } from "../support/installed.ts";
import { ROOT, scratch } from "../support/scratch.ts";

const VERSION = { exitCode: 0, stdout: `belay ${MANIFEST.version}\n`, stderr: "" };
const OWN_CODE = `start.${process.version}-${process.platform}-${process.arch}.v8`;

/** A copy of the executable with no precompiled code. */
async function bareCopy() {
  const place = await scratch();
  for (const part of ["dist/main.cjs", "dist/cli"])
    cpSync(join(ROOT, part), place.path(part), { recursive: true, filter: (path) => !path.includes(".v8") });
  return Object.assign(place, { version: () => place.node(["dist/main.cjs", "--version"]) });
}

test("another Node's precompiled code is left alone, and this one makes its own, once", async () => {
  const place = await bareCopy();
  place.write("dist/cli/start.v18.0.0-linux-x64.v8", "not for this Node");
  expect(await place.version()).toMatchObject(VERSION);
  const made = statSync(place.path(`dist/cli/${OWN_CODE}`));
  expect(await place.version()).toMatchObject(VERSION);
  expect(statSync(place.path(`dist/cli/${OWN_CODE}`)).ino).toBe(made.ino);
  expect(place.read("dist/cli/start.v18.0.0-linux-x64.v8")).toBe("not for this Node");
});

test("precompiled code that is cut short, or cannot be stored, does no harm", async () => {
  const place = await bareCopy();
  const path = place.path(`dist/cli/${OWN_CODE}`);
  await place.version();
  writeFileSync(path, readFileSync(path).subarray(0, 5000));
  expect(await place.version()).toMatchObject(VERSION);

  // Root can write to a read-only folder, but cannot put a file in a folder's place.
  renameSync(path, place.path("cut"));
  mkdirSync(path);
  expect(await place.version()).toMatchObject(VERSION);
  expect(readdirSync(place.path("dist/cli")).filter((name) => /^start.*\.v8/.test(name))).toEqual([OWN_CODE]);
});

test("each bundled package keeps its whole licence, and so does what is compiled to WebAssembly", () => {
  const notices = readFileSync(join(ROOT, "dist/LICENSES.txt"), "utf8");
  const licences = [
    "yaml/LICENSE",
    "chalk/license",
    "highlight.js/LICENSE",
    "sprintf-js/LICENSE",
    "jq-wasm/LICENSE",
  ];
  for (const file of licences)
    expect(notices).toContain(readFileSync(join(ROOT, "node_modules", file), "utf8").trim());
  expect(notices).toMatch(/authors of @cfworker\/json-schema \(Jeremy.*\n\nPermission is hereby granted/);
  expect(notices).toContain("-------- bashkit");
  expect(notices).not.toContain("======== vitest");
});

test("no package in the lock file compiles when it is installed", () => {
  const { packages } = JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8"));
  const scripted = Object.keys(packages).filter((name) => packages[name].hasInstallScript);
  // esbuild's script only checks its ready-made binary, and so does that of fsevents on macOS.
  expect(scripted.filter((name) => !name.endsWith("/fsevents"))).toEqual(["node_modules/esbuild"]);
});

test("a program that uses only the toolkit bundles without the workspace and its resources", async () => {
  const entryPoints = [join(ROOT, "bench/toolkit/belay.mjs")];
  const options = { bundle: true, minify: true, platform: "node", format: "esm", write: false };
  const { outputFiles } = await build({ entryPoints, ...options });
  expect(outputFiles[0].contents.length).toBeLessThan(310_000);

  const spy = 'process.on("exit", () => process._rawDebug(process.moduleLoadList.join("\\n")))';
  const place = await scratch({ files: { "pager.mjs": outputFiles[0].text, "spy.cjs": spy } });
  const { stdout, stderr } = await place.node(["--require", "./spy.cjs", "pager.mjs", "list", "--json"]);
  expect(stdout).toContain("INC-1");
  expect(stderr.match(/(?<=^NativeModule )(http|crypto|child_process|worker_threads|zlib)$/gm)).toBeNull();
});
