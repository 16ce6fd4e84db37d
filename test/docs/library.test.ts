import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { transformSync } from "esbuild";
import { expect, test } from "vitest";
import * as library from "../../src/index.ts";
import { ROOT, scratch } from "../support/scratch.ts";
import { blocksIn } from "./pages.ts";

const EXAMPLES = blocksIn("ts", "js").filter(({ text }) => /from "belay(\/\w+)?"/.test(text));

/** A project that has installed the built package. */
async function consumer(files) {
  const place = await scratch({ files: { ...files, "node_modules/.keep": "" } });
  symlinkSync(ROOT, place.path("node_modules/belay"));
  for (const name of ["zod", "@types"])
    symlinkSync(join(ROOT, "node_modules", name), place.path(`node_modules/${name}`));
  return place;
}

/** An example may leave a name or a file to the reader, though not a name that it should import from Belay. */
function isLeftToReader(error) {
  const name = /Cannot find name '(\w+)'/.exec(error)?.[1];
  return name ? !(name in library) : error.includes("Cannot find module './");
}

/** JavaScript has no way to give a parameter its type, or to narrow parsed JSON. */
const needsAnnotation = (error) => /\.mjs\(.*(implicitly has an 'any' type|is of type 'unknown')/.test(error);

test("every example that imports the library compiles against its built types", async () => {
  const files = Object.fromEntries(
    EXAMPLES.map(({ page, lang, text }, index) => [`${page}.${index}.m${lang}`, text]),
  );
  const compilerOptions = {
    ...{ strict: true, checkJs: true, noEmit: true, skipLibCheck: true },
    ...{ module: "nodenext", target: "es2023", lib: ["es2023"], types: ["node"] },
  };
  // A compiler that checked nothing would not find this fault.
  files["wrong.mts"] = 'import { CLISpec } from "belay"; new CLISpec({ name: 1, subcommands: [] });';
  const place = await consumer({ ...files, "tsconfig.json": { compilerOptions, files: Object.keys(files) } });
  const { stdout } = await place.node([join(ROOT, "node_modules/typescript/bin/tsc"), "--pretty", "false"]);
  const errors = stdout.trim().split(/\n(?! )/);
  expect(EXAMPLES.length).toBeGreaterThan(5);
  expect(errors.filter((error) => !isLeftToReader(error) && !needsAnnotation(error))).toEqual([
    expect.stringMatching(/^wrong\.mts.*'number' is not assignable to type 'string'/s),
  ]);
});

test("the README's program does what the README says", async () => {
  const { text } = EXAMPLES.find(({ page }) => page === "README.md");
  const place = await consumer({ "desk.mjs": transformSync(text, { loader: "ts" }).code });
  const { exitCode, json } = await place.node(["desk.mjs", "close", "T1", "--json"]);
  expect([exitCode, json.error.code]).toEqual([3, "APPROVAL_REQUIRED"]);
  expect((await place.shell(json.error.retry)).json).toEqual({ closed: "T1", reason: "fixed" });
});
