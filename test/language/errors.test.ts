import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { together } from "../agent/subagent-support.ts";
import { isRunning, scratch } from "../support/scratch.ts";
import { bash, coder, edit, errorsIn, lsp, write } from "./support.ts";

const WORDS = {
  command: [process.execPath, join(import.meta.dirname, "word-server.mjs")],
  extensions: [".words"],
};
const settings = { languageServers: { words: WORDS } };
const withWords = (files = {}, more = {}) =>
  scratch({ files: { "a.words": "one\ntwo\n", ...files }, settings, ...more });
const starts = (place) =>
  place
    .read("started.log")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

describe("with no server", () => {
  test("an edit that breaks a file's syntax says where, and no other edit says anything", async () => {
    const cases = [
      ["a.json", '{\n"a": 1,\n"b": 2\n}', "1,", "1", "a.json:3: not valid JSON (comma expected)"],
      [
        "package.json",
        '{\n"a": 1\n}',
        "1",
        "1 // why",
        "package.json:2: not valid JSON (invalid comment token)",
      ],
      ["tsconfig.json", '{\n"a": 1\n}', "1", "1, // why", undefined],
      ["noted.json", '{ // note\n"a": 1\n}', "1", "2", undefined],
      [
        "noted2.json",
        '{ // note\n"a": 1\n}',
        "1",
        "",
        expect.stringMatching(/^noted2.json:\d: not valid JSON/),
      ],
      ["marked.json", '\ufeff{\r\n"a": 1\r\n}', "1", "2", undefined],
      ["was-broken.json", '{"a": 1', "1", "2", undefined],
      ["a.yml", "a: 1\n---\nb: 2\nc: 3\n", "c:", "b:", "a.yml:4: not valid YAML (Map keys must be unique)"],
      ["b.yaml", "a: 1\n", "1", "!Ref x\n---\nb: 2", undefined],
      ["a.ts", "let a: number;\nlet b = 1;\n", "1", "(", 'a.ts:2: Unexpected ";"'],
      ["b.ts", "class A { b = 1 }\n", "b = 1", "constructor(@In() b: B) {}", undefined],
      ["a.d.ts", "export {};\n", "{}", "const a: number", undefined],
      ["a.js", "let a = 1;\n", "1", "<b>{await c}</b>", undefined],
      ["b.mjs", "let a = 1;\n", "a", "a: number", 'b.mjs:1: Expected ";" but found ":"'],
    ];
    const place = await scratch({ files: Object.fromEntries(cases), settings: { languageServers: false } });
    const { calls } = await coder(place);
    const results = await calls(...cases.map(([name, , from, to]) => edit(name, from, to)));
    expect(results.filter((text) => !text.startsWith("Made 1"))).toEqual([]);
    expect(results.map((text) => errorsIn(text)[0])).toEqual(cases.map((each) => each[4]));
  });

  test("a new file is checked, unless it is a template or may not be read", async () => {
    const place = await scratch({ settings: { permissions: { deny: ["Read(closed.json)"] } } });
    const { calls } = await coder(place);
    const results = await calls(
      write("new.json", "{"),
      write("chart.yaml", "{{- if .on }}\na: 1\n{{- end }}\n"),
      write("closed.json", "{"),
    );
    expect(errorsIn(...results)).toEqual(["new.json:1: not valid JSON (close brace expected)"]);
  });
});

test("only new errors are told: not old ones that moved, nor warnings, nor more than ten", async () => {
  const place = await withWords({ "a.words": "bad1\ntwo\n" });
  const { errorsAfter } = await coder(place);
  expect(await errorsAfter(edit("a.words", "bad1", "odd\nbad1 too"))).toEqual([]);
  expect(await errorsAfter(edit("a.words", "odd", "bad1 again"))).toEqual(["a.words:1: bad1 is no word"]);
  const many = await errorsAfter(write("b.words", `bad${"x".repeat(1000)}\n${"bad\n".repeat(14)}`));
  expect(many).toHaveLength(11);
  expect(many[0]).toMatch(/^b.words:1: badx+ \[line cut: \d+ more characters\]$/);
  expect(many[10]).toBe("… and 5 more");
  expect(starts(place)).toHaveLength(1);
});

test("an error in another file is told, though the server speaks only of open ones", async () => {
  const place = await withWords({ "user.words": "bad\nuse a\n" });
  const { errorsAfter } = await coder(place);
  expect(await errorsAfter(edit("a.words", "one\ntwo", ""))).toEqual(["user.words:2: bad-use is no word"]);
});

test("a server is not handed a file that the agent may not read, and a secret in its error is hidden", async () => {
  const closed = { ...settings, permissions: { deny: ["Read(closed.words)"] } };
  const files = { "closed.words": "a crash\n", "user.words": "use a\n" };
  const place = await withWords(files, { settings: closed, env: { SHOP_TOKEN: "kq83hf72ks91mz04" } });
  const { errorsAfter, warnings } = await coder(place);
  const [error] = await errorsAfter(edit("a.words", "two", "bad-kq83hf72ks91mz04"));
  expect(error).toBe("a.words:2: bad-<REDACTED> is no word");
  expect(warnings).toEqual([]);
});

test("a slow server holds no edit, and what it finds comes with a later result, unless that was mended", async () => {
  const place = await withWords({ hold: "" });
  const { turn } = await coder(place, { permissionMode: "bypassPermissions" });
  await turn(
    "go",
    together(edit("a.words", "one", "bad1"), edit("a.words", "two", "bad2"), write("b.words", "bad3\n")),
    together(edit("a.words", "bad1", "one"), bash("echo fine > b.words; rm hold")),
    lsp("symbols", "a.words"),
    say("done"),
  );
  const results = place.results();
  expect(results[0]).toContain("[The words language server is still checking.");
  expect(errorsIn(...results)).toEqual(["a.words:2: bad2 is no word"]);
});

test("errors that come after the last result are told before the agent finishes", async () => {
  const place = await withWords({ hold: "" });
  const { turn, agent } = await coder(place);
  async function afterTheCheck() {
    rmSync(place.path("hold"));
    await [...agent.languageServers.servers.values()][0].use(async () => {});
    return say("done");
  }
  const outcome = await turn("go", edit("a.words", "two", "bad"), afterTheCheck, say("I will mend it"));
  expect(outcome.message).toBe("I will mend it");
  expect(JSON.stringify(place.model.requests.at(-1).body.messages.at(-1))).toContain(
    "a.words:2: bad is no word",
  );
});

test("a question to a slow server ends, with advice that works", async () => {
  const place = await withWords({ hold: "" });
  const { call } = await coder(place);
  const question = { operation: "symbols", file_path: "a.words" };
  expect(await call(callTool("CallTool", { name: "LSP", input: question }))).toContain("wait_seconds: 60");
  rmSync(place.path("hold"));
  expect(await call(lsp("symbols", "a.words"))).toBe("The server knows no symbols in that file.");
});

test("a server that dies is named, and starts again", async () => {
  const place = await withWords();
  const { calls, errorsAfter, warnings } = await coder(place);
  const results = await calls(write("b.words", "crash\n"), lsp("symbols", "a.words"));
  expect(results.join()).toContain("[The words language server checked nothing: it stopped.]");
  expect(warnings).toEqual(["The words language server checked nothing: it stopped."]);
  rmSync(place.path("b.words"));
  expect(await errorsAfter(edit("a.words", "two", "bad"))).toEqual(["a.words:2: bad is no word"]);
});

test.each([
  ["echo 'no such component' >&2", "it stopped (no such component)"],
  ["printf 'Welcome\\r\\n\\r\\n'; exec sleep 100", "it does not speak the protocol"],
])("a server that runs `%s` is tried once, and syntax is still checked", async (line, reason) => {
  const broken = { command: ["sh", "-c", `echo {} >> started.log; ${line}`], extensions: [".ts"] };
  const place = await scratch({ settings: { languageServers: { typescript: broken } } });
  const { calls } = await coder(place);
  const results = await calls(write("a.ts", "let = ("), lsp("symbols", "a.ts"), write("b.ts", "let b;"));
  expect(errorsIn(...results)).toEqual(["a.ts:1: Unexpected end of file"]);
  expect(results[1]).toContain(reason);
  expect(results[2]).not.toContain("server");
  expect(starts(place)).toHaveLength(1);
});

test("a server starts only with trust, gets no key, and ends with the run", async () => {
  const place = await withWords();
  async function run(...flags) {
    place.model.steps.push(write(`${flags.length}.words`, "one\n"), lsp("symbols", "a.words"), say("done"));
    expect((await place.belay(["-p", "go", ...flags])).exitCode).toBe(0);
  }
  await run();
  expect(place.results().at(-1)).toContain("starts only in a trusted project or in the sandbox");
  expect(place.exists("started.log")).toBe(false);

  await run("-y");
  const [{ pid, env }] = starts(place);
  expect(env.HOME).toBe(place.home);
  expect(JSON.stringify(env)).not.toContain(place.env.ANTHROPIC_API_KEY);
  await expect.poll(() => isRunning(pid), { timeout: 20_000 }).toBe(false);
});

test("a server that a project's settings name waits for trust, even with -y", async () => {
  const place = await scratch({ files: { ".belay/settings.json": settings, "a.words": "one\n" } });
  const { call } = await coder(place, { permissionMode: "bypassPermissions" });
  expect(await call(lsp("symbols", "a.words"))).toContain("No language server is set up for a.words.");
  const { stdout } = await place.belay(["doctor", "--trust"]);
  expect(stdout).toContain(`words: ${process.execPath}`);
});

test("a server that is badly declared is refused by its key", async () => {
  const place = await scratch({
    settings: { languageServers: { ruby: { command: "ruby-lsp", extensions: [".rb"] } } },
  });
  const { exitCode, stdout, stderr } = await place.belay(["-p", "go"]);
  expect(exitCode).not.toBe(0);
  expect(stdout + stderr).toContain("languageServers.ruby.command");
});
