import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expandMentions } from "../../src/run/mentions/expand.ts";
import { callTool, say } from "../../src/testing.ts";
import { search } from "../../src/workspace/without-ripgrep.ts";
import { openFace, signal } from "../memory/support.ts";
import { scratch } from "../support/scratch.ts";

const bytes = (text) => Buffer.from(text, "latin1");
const little = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const big = (text) => little(text).swap16();
const marked = (text) => Buffer.from(`\ufeff${text}`);

const read = callTool("Read", { file_path: "f" });
const write = (content) => callTool("Write", { file_path: "f", content });
const edit = (old_string, new_string, replace_all = false) =>
  callTool("Edit", { file_path: "f", old_string, new_string, replace_all });
const grep = (pattern) => callTool("Grep", { pattern, output_mode: "content" });

/** `call` gives a call's result, and `stored` the bytes of `f`. */
async function withFile(content) {
  const place = await scratch({ files: { f: content } });
  const { agent, turn } = await openFace(place, { permissionMode: "acceptEdits" });
  async function call(reply) {
    await turn("go", reply, say("done"));
    return place.results().at(-1);
  }
  return { place, agent, call, stored: () => place.read("f", null) };
}

describe.each([
  ["UTF-16LE", little],
  ["UTF-16BE", big],
  ["UTF-8", marked],
])("%s with a byte-order mark", (_, encode) => {
  test("is read, mentioned, edited and replaced in its own encoding", async () => {
    const { agent, call, stored } = await withFile(encode("naïve 😀\r\n上海\r\n"));
    expect(await call(read)).toBe("1\tnaïve 😀\n2\t上海");
    expect((await expandMentions("@f", agent, signal)).content[1].text).toMatch(/\n1\tnaïve 😀\n2\t上海$/);
    await call(edit("😀\n上", "🎉\nnew\n下"));
    expect(stored()).toEqual(encode("naïve 🎉\r\nnew\r\n下海\r\n"));
    await call(write("Ω\n"));
    expect(stored()).toEqual(encode("Ω\r\n"));
    await call(write("\ufeffonce"));
    expect(stored()).toEqual(encode("once"));
  });

  test("is searched, with ripgrep or without", async () => {
    const { place, call } = await withFile(encode(`été\r\n${"é;".repeat(900)}NEEDLE${"b;".repeat(900)}\r\n`));
    expect(await call(grep("été"))).toBe("f\n1:été");
    expect(await call(grep("NEEDLE"))).toMatch(/^f\n2:\[long line.*\] [é;]+NEEDLE[b;]+$/);
    const hits = [];
    const query = { pattern: "été", path: place.project, want: "lines" };
    await search(query, (hit) => hits.push(hit.text) > 0, { cwd: place.project, signal });
    expect(hits).toEqual(["été"]);
  });

  test("serves for settings and instructions", async () => {
    const place = await scratch({
      files: {
        ".belay/settings.json": encode('{"permissions": {"deny": ["Read(clés/**)"]}}'),
        "AGENTS.md": encode("Écris en français."),
        "clés/f": "hidden",
      },
      script: [callTool("Read", { file_path: "clés/f" }), say("done")],
    });
    await place.belay(["-p", "go"]);
    expect(place.results()).toEqual([expect.stringContaining("Permission denied")]);
    expect(place.model.requests[0].raw).toContain("Écris en français.");
  });
});

test("a character that lies across two pieces of a large file is valid", async () => {
  const { call } = await withFile(`a${"😀😀😀😀\n".repeat(100_000)}`);
  expect(await call(read)).toMatch(/offset 2001\.\]$/);
});

describe.each([
  ["Latin-1", bytes("caf\xe9 = 1\n")],
  ["Shift-JIS", bytes("\x83\x5c\x83\x74\x83\x67 = 1\n")],
  ["GBK", bytes("\xd6\xd0\x81\x40 = 1\n")],
  ["UTF-8 with a stray byte", Buffer.concat([Buffer.from("né "), bytes("\x92 = 1\n")])],
  ["UTF-8 that ends in half a character", Buffer.from("é = 1\né").subarray(0, -1)],
])("%s", (_, content) => {
  test("is said not to be UTF-8, and takes only an edit of its ASCII", async () => {
    const { agent, call, stored } = await withFile(content);
    expect(await call(read)).toMatch(/\ufffd.*\n\[This file is not UTF-8 text/s);
    expect((await expandMentions("@f", agent, signal)).content[1].text).toContain("not UTF-8");
    for (const refused of [write("cafe = 2\n"), edit("1", "é"), edit("\ufffd", "e")])
      expect([await call(refused), stored()]).toEqual([expect.stringMatching(/not UTF-8.*iconv/), content]);
    await call(edit(" = 1", " = 2"));
    expect(stored()).toEqual(bytes(content.toString("latin1").replace("1", "2")));
  });
});

test.each([
  ["Shift-JIS", "\x95\x5c a\\b", edit("\\", "\\\\", true), edit("a\\", "a\\\\"), "\x95\x5c a\\\\b"],
  ["GBK", "\x81\x40 @", edit("@", "at", true), edit(" @", " at"), "\x81\x40 at"],
  ["Big5", "\xa4\x41nd", edit("And", "Or"), edit("nd", "x"), "\xa4\x41x"],
  ["GB18030", "\x81\x30\x81\x30 0", edit("0", "1", true), edit(" 0", " 1"), "\x81\x30\x81\x30 1"],
])("in %s, an edit that may split a character is refused", async (_, before, refused, advised, after) => {
  const { call, stored } = await withFile(bytes(before));
  expect([await call(refused), stored()]).toEqual([expect.stringContaining("second half"), bytes(before)]);
  await call(advised);
  expect(stored()).toEqual(bytes(after));
});

test.each([
  ["UTF-16 with no mark", Buffer.from("a = 1\n", "utf16le"), /byte-order mark/],
  ["UTF-32", bytes("\xff\xfe\0\0a\0\0\0"), /binary/],
  ["UTF-16 with half a pair", little("a = \ud83d\n"), /not UTF-16/],
  ["UTF-16 that is cut short", big("a = 1\n").subarray(0, -1), /not UTF-16/],
])("%s is named by Read, and never changed", async (_, content, said) => {
  const { call, stored } = await withFile(content);
  expect(await call(read)).toMatch(said);
  for (const refused of [write("b"), edit("a", "b")])
    expect([await call(refused), stored()]).toEqual([expect.stringContaining("Bash"), content]);
});

test("Grep says when it shows bytes that are not UTF-8", async () => {
  const { call } = await withFile(bytes("caf\xe9\nplain\n"));
  expect(await call(grep("caf"))).toMatch(/^f\n1:caf\ufffd\n\[.*not UTF-8/);
  expect(await call(grep("plain"))).toBe("f\n2:plain");
});

describe("a Latin-1 file of the user's", () => {
  test.each([
    [".belay/settings.json", '{\n"permissions": {"deny": ["Read(cl\xe9s/**)"]}}'],
    [".mcp.json", '{\n"mcpServers": {"caf\xe9": {"command": "true"}}}'],
    ["belay.yaml", "version: 1\n# caf\xe9"],
    ["CLAUDE.md", "Rules\r\n\xc9cris"],
    ["included.md", "Rules\n\xc9cris"],
    [".claude/rules/style.md", "Rules\n\xc9cris"],
  ])("stops the run, by name and line: %s", async (name, text) => {
    const place = await scratch({ files: { "AGENTS.md": "@included.md", [name]: bytes(text) } });
    const { exitCode, stderr } = await place.belay(["-p", "go", "--trust"]);
    expect([exitCode, place.model.requests]).toEqual([2, []]);
    expect(stderr).toContain(`${place.path(name)}: is not UTF-8 text: line 2 `);
  });

  test("is not installed as a skill", async () => {
    const place = await scratch({ files: { "s/SKILL.md": bytes("---\ndescription: Caf\xe9\n---\nBrew.") } });
    const { exitCode, stderr } = await place.belay(["skills", "install", "./s"]);
    expect([exitCode === 0, stderr]).toEqual([
      false,
      expect.stringMatching(/SKILL\.md: is not UTF-8 text: line 2/),
    ]);
  });

  test("is not saved as a memory, and as a memory index is not rewritten", async () => {
    const place = await scratch();
    const save = ["memory", "save", "Drink", "--scope", "user"];
    expect((await place.belay(save, { stdin: bytes("caf\xe9") })).stderr).toContain(
      "Standard input is not UTF-8",
    );
    const index = join(place.data, "user-memory/MEMORY.md");
    place.write(index, bytes("Mes pr\xe9f\xe9rences\n"));
    expect((await place.belay([...save, "tea"])).stderr).toContain(`${index}: is not UTF-8`);
    expect([place.read(index, null), Object.keys(place.stored())]).toEqual([
      bytes("Mes pr\xe9f\xe9rences\n"),
      [index],
    ]);
  });

  test("that is piped into a prompt is flagged to the user and to the model", async () => {
    const place = await scratch({ script: [say("ok")] });
    const { stderr } = await place.belay(["-p", "go"], { stdin: bytes("caf\xe9") });
    expect([stderr, place.model.requests[0].raw]).toEqual(
      Array(2).fill(expect.stringContaining("is not UTF-8")),
    );
  });
});
