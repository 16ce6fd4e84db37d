import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, scratch } from "../support/scratch.ts";

const mapped = (input) =>
  spawnSync(process.execPath, [join(ROOT, "dist/map-trace.cjs")], { input, encoding: "utf8", env: {} })
    .stdout;

/** Prints a stack trace whenever Belay joins a path. */
const SPY = `
  const path = require("node:path");
  const { join } = path;
  path.join = (...parts) => (console.error(new Error("joined").stack.split("\\n")[2]), join(...parts));`;

/** The source at each place that a mapped trace names. */
function sourceAt(trace) {
  return [...trace.matchAll(/(src\/[\w/.-]+):(\d+):(\d+)/g)].map(([, file, line, column]) =>
    readFileSync(join(ROOT, file), "utf8")
      .split("\n")
      [line - 1].slice(column - 1),
  );
}

test("a stack trace from the executable maps to the very call in the source, from a pack or the archive", async () => {
  const place = await scratch({ files: { "spy.cjs": SPY } });
  const { stderr } = await place.belay(["operations", "list"], {
    env: { NODE_OPTIONS: "--require ./spy.cjs" },
  });
  const frames = stderr.split("\n").filter((frame) => frame.includes("dist/cli/"));
  for (const file of [/\.pack\.js:/, /\.cjs:/]) {
    const some = frames.filter((frame) => file.test(frame));
    expect(some).not.toEqual([]);
    const calls = sourceAt(mapped(some.join("\n"))).map((text) => text.slice(0, 5));
    expect(calls).toEqual(some.map(() => "join("));
  }
});

test("a stack trace from the library maps too, and other lines are left alone", async () => {
  const program = `import { CLISpec } from "${ROOT}/dist/lib/index.js"; new CLISpec({ name: "" });`;
  const place = await scratch({ files: { "bad.mjs": program } });
  const { stderr } = await place.node(["bad.mjs"]);
  const trace = mapped(stderr);
  expect(trace).toMatch(/at new CLISpec\d* \(src\/program\/[\w-]+\.ts:\d+:\d+\)/);
  expect(trace).toContain(`${place.path("bad.mjs")}:1:`);
  const unknown = "    at f (/else where/dist/cli/unknown.cjs:1:2)\n";
  expect(mapped(unknown)).toBe(unknown);
});
