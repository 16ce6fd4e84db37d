import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";

const bash = (command) => ({ name: "Bash", input: { command } });

test("every part of a line is judged, and deny wins", async () => {
  const permissions = {
    defaultMode: "default",
    allow: ["Bash(cd)", "Bash(git status)", "Bash(git add)"],
    deny: ["Bash(git clean)"],
  };
  const expected = {
    "git add . && git commit -m x": "ask",
    "git status; git clean -fd": "deny",
    "git -C . clean -fd": "deny",
    "CI=1 git clean -fd": "deny",
    "cd src && git status": "allow",
    "git status | git clean -fd": "deny",
    "git status $(git clean -fd)": "deny",
    "git status 'unclosed": "ask",
  };
  const place = await scratch({ settings: { permissions } });
  const stdin = Object.keys(expected).join("\n");
  const { json } = await place.belay(["permissions", "check", "--file", "-", "--json"], { stdin });
  expect(Object.fromEntries(json.items.map(({ command, decision }) => [command, decision]))).toEqual(
    expected,
  );

  place.model.steps.push({
    calls: [bash("git status\ngit clean -fd"), bash("cd ."), bash("cd . && touch a")],
  });
  const run = await place.belay(["-p", "go", "--json"]);
  expect([run.exitCode, run.json.error.details.action, place.exists("a")]).toEqual([
    3,
    "cd . && touch a",
    false,
  ]);
  const decisions = place.journal().filter(({ type }) => type === "decision");
  expect(decisions.map(({ verdict }) => verdict)).toEqual(["deny", "allow"]);
});

describe("a redirection or a writing flag makes a reader a write", () => {
  const LINES = ["echo x > a.txt", "find . -name '*.log' -delete"];

  test("which plan mode refuses", async () => {
    const script = [{ calls: [...LINES, "find . -name '*.log'"].map(bash) }, say("A plan.")];
    const place = await scratch({ files: { "b.log": "" }, script });
    expect((await place.belay(["-p", "go", "--permission-mode", "plan"])).exitCode).toBe(0);
    const denied = expect.stringContaining("Permission denied: plan mode");
    expect(place.results()).toEqual([denied, denied, "./b.log"]);
    expect([place.exists("a.txt"), place.exists("b.log")]).toEqual([false, true]);
  });

  test.each(LINES)("which otherwise waits for approval: %s", async (command) => {
    const place = await scratch({ files: { "b.log": "" }, script: [callTool("Bash", { command })] });
    expect((await place.belay(["-p", "go", "--permission-mode", "default"])).exitCode).toBe(3);
    expect([place.exists("a.txt"), place.exists("b.log")]).toEqual([false, true]);
  });
});

test("files that may not be read are left out of every tool's results", async () => {
  const calls = [
    { name: "Grep", input: { pattern: "needle", output_mode: "content" } },
    { name: "Glob", input: { pattern: "**/*.txt" } },
    { name: "Read", input: { file_path: "link" } },
    bash("cat priv*/*"),
  ];
  const place = await scratch({
    files: { "private/a.txt": "needle hidden\n", "public/b.txt": "needle shown\n" },
    settings: { permissions: { deny: ["Read(private/**)"] } },
    script: [{ calls }, say("ok")],
  });
  symlinkSync("private/a.txt", place.path("link"));
  await place.belay(["-p", "go", "-y"]);
  const denied = expect.stringContaining("Read(private/**) denies it");
  expect(place.results()).toEqual(["public/b.txt\n1:needle shown", "public/b.txt", denied, denied]);
});

test.each([
  ["cd src && cp a ../b", "allow", /allows/],
  ["cd src && npm test && cd .. && git add .", "allow", /allows/],
  ["cd src; cp a ../b", "ask", /outside the project/],
  ["cd src && true; cp a ../b", "ask", /outside the project/],
  ["cd src || true && cp a ../b", "ask", /outside the project/],
  ["! cd src && cp a ../b", "ask", /outside the project/],
])("'%s' is judged in the folders that it can really be in", async (line, decision, reason) => {
  const place = await scratch({ files: { "src/a": "" } });
  const { items } = (await place.belay(["permissions", "check", line, "--json", "--trust"])).json;
  expect(items).toMatchObject([{ decision, reason: expect.stringMatching(reason) }]);
});

test("a pattern of * in --allowed-tools hides no other tool", async () => {
  const place = await scratch({ script: [{ text: "ok" }] });
  await place.belay(["-p", "go", "--allowed-tools", "Bash(*)"]);
  expect(place.model.requests[0].body.tools.map(({ name }) => name)).toContain("Read");
});
