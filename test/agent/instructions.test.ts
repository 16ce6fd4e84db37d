import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { say } from "../../src/testing.ts";
import { runCalls } from "../support/calls.ts";
import { scratch } from "../support/scratch.ts";

const marksIn = (text) => text.match(/(?<=mark-)\w+/g) ?? [];

async function systemFor(files, flags = [], prepare = (_place) => {}) {
  const place = await scratch({ files, script: [say("ok")] });
  prepare(place);
  const { stderr } = await place.belay(["-p", "go", ...flags]);
  const system = place.model.requests[0].body.system[0].text;
  return {
    stderr,
    blocks: [...system.matchAll(/<instructions.*>\n(.*(?:\n.*)*?)\n<\/instructions>/g)].map(
      (match) => match[1],
    ),
  };
}

test("come from each folder down to the working directory, outermost first, without repeats", async () => {
  const files = {
    "../home/belay/AGENTS.md": "mine",
    "../AGENTS.md": "above",
    "AGENTS.md": "\ufeffroot\r\nrules\r\n",
    "INIT.md": "root\nrules",
    "a/CLAUDE.md": "inner",
    "a/b/AGENTS.md": "below",
  };
  const link = (place) => symlinkSync("AGENTS.md", place.path("CLAUDE.md"));
  expect((await systemFor(files, ["--cwd", "a"], link)).blocks).toEqual(["mine", "root\nrules", "inner"]);
});

test("import four deep, but not from a code fence", async () => {
  const files = {
    "AGENTS.md": "@./d/1.md\n```\n@./x.md\n```",
    "d/1.md": "one\n@./2.md",
    "d/2.md": "two\n@./3.md",
    "d/3.md": "three\n@./4.md",
    "d/4.md": "four\n@./5.md",
    "d/5.md": "five",
    "x.md": "x",
  };
  expect((await systemFor(files)).blocks).toEqual(["one\ntwo\nthree\nfour\n@./5.md\n```\n@./x.md\n```"]);
});

test("cannot bring in a secret, or a file from outside the project", async () => {
  const files = {
    "AGENTS.md": "@../outside.md\n@./.env",
    "../outside.md": "private",
    "../linked.md": "private too",
    ".env": "TOKEN=1",
  };
  const { blocks, stderr } = await systemFor(files, [], (place) =>
    symlinkSync("../linked.md", place.path("CLAUDE.md")),
  );
  expect([blocks, stderr.match(/instructions in/g).length]).toEqual([["@../outside.md\n@./.env"], 3]);
});

test("in rule files load always, or once a matching file is touched", async () => {
  const files = {
    ".claude/rules/all.md": "always",
    ".claude/rules/sql.md": '---\r\npaths:\r\n  - "db/**/*.{sql,psql}"\r\n---\r\nno DROP',
    ".claude/rules/text.md": "---\npaths: *.txt, *.md\n---\nbe plain",
    "db/a.sql": "x",
    "a.txt": "y",
  };
  expect((await systemFor(files)).blocks).toEqual(["always"]);
  const results = await runCalls(
    await scratch({ files }),
    ["db/a.sql", "db/a.sql", "a.txt"].map((file_path) => ["Read", { file_path }]),
  );
  expect(results).toEqual([expect.stringContaining("no DROP"), "1\tx", expect.stringContaining("be plain")]);
});

test("have every name that Claude Code and Codex give them", async () => {
  const files = {
    "../home/belay/rules/mine.md": "mark-mine Never read @~/.ssh/id_rsa.",
    "../home/.ssh/id_rsa": "mark-key",
    "../CLAUDE.md": "mark-above",
    ".claude/CLAUDE.md": "mark-dotted\n\n<!-- mark-maintainers\n@x.md -->\n```\n<!-- mark-example -->\n```",
    "AGENTS.md": "mark-overridden",
    "AGENTS.override.md": "mark-override",
    "CLAUDE.local.md": "mark-local",
  };
  const { blocks } = await systemFor(files, ["--trust"]);
  expect(marksIn(blocks.join())).toEqual(["mine", "above", "dotted", "example", "override", "local"]);
});

test("import a file that a sentence names, and leave other words after an @ alone", async () => {
  const prose = [
    "See @a.md, **@b.md** and @c.md#style. Also @my\\ notes.txt (or @README).",
    "Not `@no.md`, me@no.md, @types/node, @src or @missing.md.",
    `@/parts is an alias. ${"Use it. ".repeat(50)}`,
    `@${"x".repeat(300)}`,
    "@d.md has the rest, but for @big.json and @logo.png",
  ].join("\n");
  const named = ["a.md", "b.md", "c.md", "my notes.txt", "README", "d.md", "no.md", "src/x.md"];
  const files = {
    ...Object.fromEntries(named.map((name) => [name, `in ${name}`])),
    "CLAUDE.md": prose,
    "big.json": "1".repeat(300_000),
    "logo.png": Buffer.from([0x89, 0x50, 0, 0xff]),
  };
  const { blocks, stderr } = await systemFor(files);
  expect(blocks).toEqual([prose, ...named.slice(0, 6).map((name) => `in ${name}`)]);
  expect(stderr).toMatch(/Left out: .*big.json.*logo.png/);
});

test("of a subfolder come once, when work reaches it, and only ever extend the request", async () => {
  const files = {
    "api/CLAUDE.md": "mark-api @../shared.md",
    "api/v2/AGENTS.md": "mark-v2",
    "api/.claude/rules/sql.md": "---\npaths: ['*.sql', '!old/**']\n---\nmark-sql",
    "api/v2/a.txt": "a",
    "api/v2/a.sql": "a",
    "api/old/a.sql": "a",
    "web/CLAUDE.local.md": "mark-web @../shared.md",
    "cli/AGENTS.md": "mark-cli",
    "cli/a.txt": "a",
    "jobs/AGENTS.md": "mark-jobs",
    "big/AGENTS.md": "x".repeat(300_000),
    "big/a.txt": "mark-read",
    "node_modules/x/CLAUDE.md": "mark-stranger",
    "node_modules/x/a.txt": "a",
    "shared.md": "mark-shared",
  };
  const place = await scratch({ files });
  const read = (file_path) => ["Read", { file_path }];
  const results = await runCalls(place, [
    ...["api/v2/a.txt", "api/old/a.sql", "api/v2/a.sql", "big/a.txt", "node_modules/x/a.txt"].map(read),
    ["Write", { file_path: "web/new.txt", content: "a" }],
    ["Bash", { command: "cat cli/a.txt" }],
    ["Bash", { command: "cd jobs && ls" }],
  ]);
  expect(results.map(marksIn)).toEqual([
    ["api", "shared", "v2"],
    [],
    ["sql"],
    ["read"],
    [],
    ["web", "shared"],
    ["cli"],
    ["jobs"],
  ]);
  expect(new Set(place.model.requests.map(({ body }) => JSON.stringify(body.system))).size).toBe(1);
});
