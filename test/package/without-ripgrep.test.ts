import { symlinkSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import * as ripgrep from "../../src/workspace/ripgrep.ts";
import * as plain from "../../src/workspace/without-ripgrep.ts";
import { scratch } from "../support/scratch.ts";

const files = {
  ".gitignore": "*.log\r\n!kept.log\r\nbuilt/\r\n",
  ".git/info/exclude": "private.txt\n",
  ".git/config": "hit",
  ".hidden": "hit",
  "private.txt": "hit",
  "built/deep/out.ts": "hit",
  "src/.gitignore": "/local.ts\n",
  "src/.ignore": "made.ts\n!b.log\n",
  "src/made.ts": "hit",
  "src/b.log": "hit",
  "src/local.ts": "hit",
  "src/a.log": "hit",
  "src/kept.log": "hit",
  "src/my café/local.ts": "\ufeffone\r\nHit été\r\nthree\r\nfour\r\nhit 2\r\n",
  "src/binary.bin": "\0hit",
  "src/empty.ts": "",
};

async function project() {
  const place = await scratch({ files });
  symlinkSync("src", place.path("linked"));
  symlinkSync("src/kept.log", place.path("link.txt"));
  symlinkSync("nowhere", place.path("broken"));
  return Object.assign(place, { setting: { cwd: place.project, signal: new AbortController().signal } });
}

async function collect(work) {
  const items = [];
  await work((item) => items.push(JSON.stringify(item, ["path", "number", "text"])) > 0);
  return items.sort();
}

test("it lists and finds what ripgrep does", async () => {
  const { path, setting } = await project();
  const queries = [
    { pattern: "hit", want: "files" },
    { pattern: "hit", want: "counts", ignoreCase: true },
    { pattern: "^Hit \\S+$", want: "lines", before: 1, after: 1, path: "src" },
    { pattern: "hit", want: "files", globs: ["*.ts"] },
    { pattern: "hit", want: "files", names: ["*.ts", "*.log"], ignored: { except: ["deep"] } },
    { pattern: "été\\s+three.*?r$", want: "lines", multiline: true, after: 1 },
    { pattern: "e\\s+[a-z]", want: "counts", multiline: true, ignoreCase: true },
    { pattern: "hit", want: "files", path: "built" },
    { pattern: "hit", want: "files", path: "src/a.log" },
  ];
  const works = [
    ...queries.map((query) => (searcher, visit) => {
      const lines = (hit) => visit(query.want === "lines" ? hit : { ...hit, text: undefined });
      return searcher.search({ ...query, path: path(query.path ?? ".") }, lines, setting);
    }),
    ...[".", "src", "built"].map(
      (folder) => (searcher, visit) => searcher.listFiles(path(folder), visit, setting),
    ),
  ];
  for (const work of works) {
    const expected = await collect((visit) => work(ripgrep, visit));
    expect(expected).not.toEqual([]);
    expect(await collect((visit) => work(plain, visit))).toEqual(expected);
  }
});

test("it stops when asked, and names a bad pattern or a file that is too large", async () => {
  const { path, setting } = await project();
  const search = (query) =>
    plain.search({ pattern: "hit", want: "files", path: path("."), ...query }, () => true, setting);
  let visits = 0;
  await plain.listFiles(path("."), () => ++visits < 2, setting);
  expect(visits).toBe(2);
  const signal = AbortSignal.abort(new Error("stopped"));
  await expect(plain.listFiles(path("."), () => true, { ...setting, signal })).rejects.toThrow("stopped");
  await expect(search({ pattern: "(" })).rejects.toThrow("not a regular expression");
  truncateSync(path(".hidden"), 51e6);
  await expect(search({ path: path(".hidden") })).rejects.toThrow("up to 50 MB");
});
