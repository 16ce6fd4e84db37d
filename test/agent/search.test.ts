import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";

const files = {
  ".gitignore": "built/\nskipped.ts\n",
  "built/out.ts": "hit",
  "skipped.ts": "hit",
  "app/(auth)/page.ts": "hit",
  "app/auth/other.md": "hit",
  "data.log": "a\0b\nhit\n",
};

test("Glob takes parentheses as they are, and lists links to files but not what is behind a linked folder", async () => {
  const place = await scratch({ files });
  symlinkSync("skipped.ts", place.path("link.ts"));
  symlinkSync("app", place.path("linked"));
  const patterns = ["app/(auth)/**", "**/*.ts", "app/**/*.@(md|txt)"];
  const results = await runCalls(
    place,
    patterns.map((pattern) => ["Glob", { pattern }]),
  );
  expect(results.map((text) => text.split("\n").sort())).toEqual([
    ["app/(auth)/page.ts"],
    ["app/(auth)/page.ts", "link.ts"],
    ["app/auth/other.md"],
  ]);
});

test("Grep's glob starts at its path and only narrows, and a named file is searched whatever it holds", async () => {
  const cases = [
    [{ path: "app", glob: "auth/*.md" }, "app/auth/other.md"],
    [{ glob: "*" }, "app/(auth)/page.ts\napp/auth/other.md"],
    [{ glob: "*.{ts,js}" }, "app/(auth)/page.ts"],
    [{ glob: "!auth" }, "app/(auth)/page.ts"],
    [{ path: "data.log", output_mode: "content" }, "data.log:2:hit"],
  ];
  const steps = cases.map(([input]) => ["Grep", { pattern: "hit", ...input }]);
  expect(await runCalls(await scratch({ files }), steps)).toEqual(cases.map(([, found]) => found));
});
