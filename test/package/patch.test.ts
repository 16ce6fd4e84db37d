import { build } from "esbuild";
import { expect, test } from "vitest";
import { patch } from "../../scripts/patch.mjs";
import { scratch } from "../support/scratch.ts";

const greeting = (fields) => ({ name: "the greeting", file: /\/greet\.js$/, ...fields });

/** Bundles a module with one patch, and returns what it then exports. */
async function patched(fields) {
  const place = await scratch({ files: { "greet.js": 'export default "hello, old old world";' } });
  const patching = patch([greeting(fields)]);
  const { outputFiles } = await build({
    entryPoints: [place.path("greet.js")],
    plugins: [patching.plugin],
    ...{ bundle: true, format: "cjs", write: false, logLevel: "silent" },
  });
  patching.finish();
  const module = { exports: {} };
  new Function("module", outputFiles[0].text)(module);
  return module.exports.default;
}

test("a patch replaces a string once and a pattern everywhere, with its replacement as written", async () => {
  const edits = [
    ["hello", "$&"],
    [/old/g, "new"],
  ];
  expect(await patched({ edits })).toBe("$&, new new world");
});

test("the build fails when the text to patch is missing, or a string occurs twice", async () => {
  await expect(patched({ edits: [["goodbye", ""]] })).rejects.toThrow("'goodbye' occurs 0 times");
  await expect(patched({ edits: [[/bye/g, ""]] })).rejects.toThrow("'/bye/g' occurs 0 times");
  await expect(patched({ edits: [["old", ""]] })).rejects.toThrow("'old' occurs 2 times");
});

test("the build fails when it never loads the file to patch, by name or by mark", async () => {
  const edits = [["hello", "hi"]];
  const message = "never loaded the file to patch for: the greeting";
  await expect(patched({ edits, file: /\/moved\.js$/ })).rejects.toThrow(message);
  await expect(patched({ edits, mark: "farewell" })).rejects.toThrow(message);
});
