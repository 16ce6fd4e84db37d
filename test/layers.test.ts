import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/scratch.ts";

/** A folder imports only from earlier rows. The entries, which are the files directly in src/, may import anything. */
const LAYERS = [
  ["core"],
  ["gate", "models"],
  ["program", "consent"],
  ["auth", "connectors", "sessions", "workspace"],
  ["checkpoints", "memory", "skills", "operations", "language"],
  ["serve", "agent", "delivery"],
  ["project", "audit"],
  ["run"],
  ["faces"],
  ["commands"],
  ["testing"],
];

const SOURCE = join(ROOT, "src");
const FILES = readdirSync(SOURCE, { recursive: true }).filter((path) => /\.tsx?$/.test(path));

/** Each file's imports of Belay's own files. Those of types and lazy ones count too. */
const IMPORTS = new Map(
  FILES.map((file) => {
    const found = readFileSync(join(SOURCE, file), "utf8").matchAll(
      /(?:from |import[ (]\s*)"(\.[^"]+\.tsx?)"/g,
    );
    return [file, [...found].map(([, path]) => relative(SOURCE, join(SOURCE, dirname(file), path)))];
  }),
);

const folderOf = (file) => (file.includes("/") ? file.split("/")[0] : undefined);
const rowOf = (folder) => (folder ? LAYERS.findIndex((row) => row.includes(folder)) : LAYERS.length);

test("the table has every folder, and no other", () => {
  expect(LAYERS.flat().sort()).toEqual([...new Set(FILES.flatMap((file) => folderOf(file) ?? []))].sort());
});

test("a folder imports only from the rows below its own", () => {
  const isAllowed = (from, to) =>
    folderOf(from) === folderOf(to) || rowOf(folderOf(to)) < rowOf(folderOf(from));
  const pairs = [...IMPORTS].flatMap(([from, targets]) => targets.map((to) => [from, to]));
  expect(pairs.length).toBeGreaterThan(FILES.length);
  expect(pairs.filter(([from, to]) => !isAllowed(from, to)).map((pair) => pair.join(" → "))).toEqual([]);
});

test("no files import each other in a circle", () => {
  // Whatever is left once the files that import nothing else are peeled away is on a circle, or leads to one.
  const left = new Set(FILES);
  for (let before = Infinity; left.size < before; ) {
    before = left.size;
    for (const file of left) if (!IMPORTS.get(file).some((to) => left.has(to))) left.delete(file);
  }
  expect([...left]).toEqual([]);
});
