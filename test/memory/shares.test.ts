import { chmodSync } from "node:fs";
import { join } from "node:path";
import { parseXml } from "@rgrove/parse-xml";
import fc from "fast-check";
import { Marked } from "marked";
import { describe, expect, test } from "vitest";
import { secretScrubber } from "../../src/core/secret-patterns.ts";
import { Secrets } from "../../src/core/secrets.ts";
import { renderMarkdown } from "../../src/memory/shares/markdown.ts";
import { widthOf } from "../../src/program/table.ts";
import { createShare, isWorthSharing, listShares, readShare } from "../../src/run/shares.ts";
import { callTool, say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";
import { dataFolder, openFace } from "./support.ts";

const write = (file_path) => callTool("Write", { file_path, content: "x" });

const elementsOf = (node) =>
  (node.children ?? []).flatMap((child) => (child.name ? [child, ...elementsOf(child)] : []));

/** The kinds of token in a Markdown text that would make a renderer run or load something. */
function activeTokens(markdown) {
  const found = [];
  const marked = new Marked();
  marked.walkTokens(marked.lexer(markdown), ({ type, raw, href }) => {
    const isHtml = type === "html" && !/^<\/?code>$/.test(raw);
    if (isHtml || type === "image" || (type === "link" && !/^(https?|mailto):/.test(href))) found.push(raw);
  });
  return found;
}

test("a share holds the stated fields, without secrets or paths", async () => {
  const place = await scratch({ env: { DEPLOY_TOKEN: "plain-looking-value" } });
  const { agent, project, turn } = await openFace(place);
  await turn(
    `Why does ${place.project}/a.js ignore ${place.home}/.toolrc?`,
    callTool("Bash", { command: "echo $DEPLOY_TOKEN $PWD /home/zoe/x" }),
    say("Set `API_KEY=abc123`."),
  );
  const { id, files, markdown } = await createShare(agent, project, { title: "Why", tags: ["env", "env"] });
  expect(id).toMatch(/^[\da-f]{8}$/);
  expect(JSON.parse(place.read(files.json))).toEqual({
    version: 1,
    id,
    created_at: expect.stringMatching(/^\d{4}-.*Z$/),
    session_id: agent.session.id,
    project: "project",
    model: agent.model.name,
    provider: "anthropic",
    title: "Why",
    description: "",
    tags: ["env"],
    exports: { md: `${id}.md`, html: `${id}.html`, svg: `${id}.svg` },
    exchange: {
      user: "Why does ./a.js ignore ~/.toolrc?",
      assistant: "Set `API_KEY=<REDACTED>`.",
      toolCalls: [
        {
          name: "Bash",
          input: { command: "echo $DEPLOY_TOKEN $PWD ~/x" },
          output: expect.stringMatching(/^<REDACTED> \. ~\/x\s*$/),
          isError: false,
        },
      ],
    },
  });
  expect([place.read(files.md), readShare(project, id.slice(0, 4)).markdown]).toEqual([markdown, markdown]);
  expect(place.read(join(dataFolder(place), "shares/SHARES.md"))).toContain(`- [${id}.md](${id}.md) — Why`);
  expect(() => readShare(project, `../shares/${id}`)).toThrow("has no share");

  place.write(join(dataFolder(place), "shares/00000000.json"), "{");
  expect(listShares(project).map((share) => share.id)).toEqual([id]);
});

describe("scrubbing", () => {
  const scrub = secretScrubber({ env: {}, secrets: new Secrets() });
  const tail = "aB3".repeat(12);

  test.each([
    [`key sk-ant-api03-${tail}.`, "key #."],
    [`ghp_${tail} xoxb-${tail} AKIA${"A1".repeat(8)} eyJ${tail}.${tail}.${tail}`, "# # # #"],
    ["a\n-----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY-----\nb", "a\n#\nb"],
    ["-----BEGIN OPENSSH PRIVATE KEY-----\ncut off", "#"],
    [
      "redis://:p@ss@host:1/0 https://x.example/?a=1&access_token=abc&b=2",
      "redis://:#@host:1/0 https://x.example/?a=1&access_token=#&b=2",
    ],
    ["export DB_PASSWORD=letmein; run", "export DB_PASSWORD=#; run"],
    ['{"clientSecret": "two words", "id": "7"}', '{"clientSecret": "#", "id": "7"}'],
    [String.raw`"{\"password\":\"abc\"}"`, String.raw`"{\"password\":\"#\"}"`],
    ["password: letmein\r\naws_secret_access_key = a/b+c", "password: #\r\naws_secret_access_key = #"],
    ['curl -u ada:pw -H "Authorization: Basic YTpi" x', 'curl -u ada:# -H "Authorization: Basic #" x'],
    ["my password is hunter2", "my password is #"],
  ])("hides %j", (text, clean) => expect(scrub(text)).toBe(clean.replaceAll("#", "<REDACTED>")));

  test.each([
    "const token = getToken(); password = process.env.PASSWORD; if (token === other) go()",
    "max_tokens: 16384, token: string, TOKEN=$OTHER",
    'this.token = token; password = ""; name = "a"',
    "The token: see the vault. Use task-runner-with-a-long-name at http://localhost:3000/@me",
  ])("leaves %j", (text) => expect(scrub(text)).toBe(text));
});

describe("text stays text", () => {
  const MARKUP = [
    '<script>alert(1)</script><img src="https://x.example/a.png"></pre></title></text>]]>',
    "![a](https://x.example/b.png) [b](javascript:alert(1)) <javascript:alert(2)> &#27; &#xffff; \0\x07\ufffe",
    "````\n<b>\n```\n\n[c]: javascript:alert(3)\n\n| a |\n|---|\n| `x\\|<i>` |",
    `${"很长的中文句子，".repeat(30)} ${"long".repeat(80)}`,
  ].join("\n\n");

  test("in all three formats", async () => {
    const place = await scratch({ files: { "a.txt": MARKUP.replace("\0", "") } });
    const { agent, project, turn } = await openFace(place);
    const edit = callTool("Write", { file_path: "<b>.txt", content: MARKUP });
    await turn(MARKUP, callTool("Read", { file_path: "a.txt" }), edit, say(MARKUP.replace("````", "```")));
    const options = { title: MARKUP, description: MARKUP, tags: [MARKUP] };
    const { files, markdown } = await createShare(agent, project, options);
    expect(activeTokens(markdown)).toEqual([]);

    const html = place.read(files.html);
    expect(html).toContain("default-src 'none'");
    expect(html).toContain("&lt;script&gt;alert(1)&lt;/script&gt;");
    expect(html.match(/<(script|img|i)\b|<a href="(?!https:)/g)).toBeNull();

    const elements = elementsOf(parseXml(place.read(files.svg)));
    expect(new Set(elements.map(({ name }) => name))).toEqual(
      new Set(["svg", "title", "style", "rect", "text", "tspan"]),
    );
    const lines = elements.filter(({ name }) => name === "text").map(({ text }) => text);
    expect(Math.max(...lines.map(widthOf))).toBe(88);
    expect(lines.join("")).toContain("long".repeat(80));
    for (const path of Object.values(files)) expect(place.read(path)).not.toMatch(/[^\P{Cc}\n\t]/u);
  });

  test("in Markdown, however its pieces are put together", () => {
    const pieces = [
      ..."`\n\n\\|!*_~ \t#",
      "```",
      "~~~",
      "- ",
      "1. ",
      "> ",
      "    ",
      "<img src=x>",
      "[a]",
      "(javascript:x)",
      "(http://a.b)",
      "http://a.b",
      "[a]: x",
      "\n|-|\n",
      "&lt;",
      "a",
    ];
    const text = fc
      .array(fc.constantFrom(...pieces), { maxLength: 25, size: "max" })
      .map((each) => each.join(""));
    const about = { project: "p", model: "m", created_at: "", title: "t", description: "", tags: [] };
    fc.assert(
      fc.property(text, (said) => {
        const toolCalls = [{ name: "Write", input: { file_path: said, content: said }, output: "" }];
        const markdown = renderMarkdown({ ...about, exchange: { user: said, assistant: said, toolCalls } });
        expect(activeTokens(markdown)).toEqual([]);
      }),
      { numRuns: 500 },
    );
  });
});

test("MemoryShare and the command count back from the latest exchange, past requests to share", async () => {
  const place = await scratch({ script: [say("One."), say("Two.")] });
  const session = ["--session-id", "talk"];
  expect((await place.belay(["memory", "share"])).stderr).toContain("no session to share");
  for (const prompt of ["first", "second"]) await place.belay(["-p", prompt, ...session]);
  place.model.steps.push(
    callTool("MemoryShare", { title: "Mine", tags: ["a"], format: "svg" }),
    say("Shared."),
  );
  await place.belay(["-p", "share that", ...session]);
  const [{ id }] = (await place.belay(["memory", "shares", "--json"])).json.items;
  const { exchange, exports } = (await place.belay(["memory", "shares", id, "--json"])).json;
  expect([exchange, exports]).toEqual([
    { user: "second", assistant: "Two.", toolCalls: [] },
    { svg: `${id}.svg` },
  ]);

  // The first program fails, as one without a display does.
  const programs = { pbcopy: "exit 1", "wl-copy": "cat > copied.md" };
  for (const [name, line] of Object.entries(programs)) {
    place.write(`../bin/${name}`, `#!/bin/sh\n${line}\n`);
    chmodSync(place.path(`../bin/${name}`), 0o755);
  }
  const { json } = await place.belay(["memory", "share", "2", "--copy", "--json"]);
  expect([json.title, json.copied, place.read("copied.md")]).toEqual([
    "first",
    true,
    place.read(json.files.md),
  ]);
  const alone = await place.belay(["memory", "share", "--copy", "--json"], { env: { PATH: place.home } });
  expect(alone.json.copied).toBe(false);
  expect(await place.belay(["memory", "share", "3"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("this session has 2 exchanges"),
  });
});

test("a paragraph too long to parse is kept as it was written", async () => {
  const { agent, project, turn } = await openFace(await scratch());
  await turn("go", say(`**a** <b> ${"_x-".repeat(20_000)}`));
  expect((await createShare(agent, project, { format: "md" })).markdown).toContain("\\*\\*a\\*\\* &lt;b> ");
});

test("an exchange that a summary has replaced can still be shared", async () => {
  const { agent, project, turn } = await openFace(await scratch());
  await turn("first", say("One."));
  await turn("second", say("Two."));
  agent.session.append({ type: "compacted", summary: "Counted.", kept: 1 });
  expect((await createShare(agent, project, { exchange: 2 })).exchange.assistant).toBe("One.");
});

test("a fix, three edited files or a clean turn with several tools is worth sharing", async () => {
  const { agent, turn } = await openFace(await scratch());
  const read = (file_path) => callTool("Read", { file_path });
  const turns = [
    [false, "fix it"],
    [true, "fix it", write("a")],
    [false, "add one", write("b")],
    [true, "add three", write("c"), write("d"), write("e")],
    [true, "look", read("a"), read("b"), callTool("Glob", { pattern: "*" })],
    [false, "look", read("a"), read("missing"), callTool("Glob", { pattern: "*" })],
  ];
  expect(isWorthSharing(agent.session)).toBe(false);
  for (const [expected, prompt, ...calls] of turns) {
    await turn(prompt, ...calls, say("Done."));
    expect([prompt, isWorthSharing(agent.session)]).toEqual([prompt, expected]);
  }
});
