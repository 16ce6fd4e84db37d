import { symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { old, withServers } from "../connectors/mcp-fixtures/servers.ts";
import { scratch, serve } from "../support/scratch.ts";
import { bash } from "./hooks/support.ts";
import { task } from "./subagent-support.ts";

const use = (subagent_type, fields = {}) => task("work", { subagent_type, ...fields });
const typeFile = (header, body = "You deploy.") => `---\n${header}\n---\n${body}\n`;
const toolsOf = ({ body }) => body.tools.map(({ name }) => name);

test("types are found in each folder, listed on a miss, and named to the model", async () => {
  const place = await scratch({ script: [say("ok"), use("?"), say("ok")] });
  await place.belay(["-p", "go"]);
  const files = {
    [`${place.data}/agents/mine.md`]: typeFile("description: My own"),
    [`${place.home}/.claude/agents/theirs.md`]: typeFile("description: Not ours to read"),
    ".claude/agents/x.md": `\uFEFF${typeFile("name: deploy\ndescription: Deploy: staging only")}`.replaceAll(
      "\n",
      "\r\n",
    ),
    ".claude/agents/twice.md": typeFile("description: Replaced"),
    ".belay/agents/twice/AGENT.md": typeFile("description: >\n  In a\n  folder"),
    ".belay/agents/README.md": "About these.",
  };
  for (const [path, text] of Object.entries(files)) place.write(path, text);
  await place.belay(["-p", "go"]);
  const [before, after] = place.model.requests.map(({ body }) => body);
  expect(after.tools).toEqual(before.tools);
  expect(after.system[0].text).toMatch(/subagent_type:\n- mine: My own\n- twice: In a folder\n- deploy: .*$/);
  expect(place.results()[0].split("\n").slice(7)).toEqual([
    "- security-reviewer: Review code for weaknesses",
    "- mine: My own",
    "- twice: In a folder",
    "- deploy: Deploy: staging only",
  ]);
});

test("an untrusted type's text and restrictions apply, and its model waits for trust", async () => {
  const header = "model: haiku\ntools: Read, Bash, Write\ndisallowed_tools: [Write, Bash(touch *)]";
  const turn = [use("deploy"), bash("touch a"), callTool("Glob", { pattern: "*" }), say("child"), say("ok")];
  const place = await scratch({
    files: { ".claude/agents/deploy.md": typeFile(header) },
    script: [...turn, ...turn, ...turn],
  });
  const { requests } = place.model;
  expect((await place.belay(["-p", "go", "-y"])).stderr).toContain("deploy.md is not trusted yet");
  expect([requests[1].body.model, toolsOf(requests[1])]).toEqual([
    requests[0].body.model,
    ["Bash", "Job", "Read"],
  ]);
  expect(requests[1].body.system[0].text).toMatch(/You deploy\.$/);
  expect(requests[3].toolResults).toEqual([
    expect.stringContaining("the rule Bash(touch *) denies it"),
    expect.stringContaining("no tool 'Glob'"),
  ]);

  await place.belay(["trust"]);
  await place.belay(["-p", "go", "-y"]);
  place.write(".claude/agents/deploy.md", typeFile(header.replace("haiku", "opus")));
  await place.belay(["-p", "go", "-y"]);
  expect([requests[6].body.model, requests[11].body.model]).toEqual([
    expect.stringContaining("haiku"),
    requests[0].body.model,
  ]);
});

test.each([
  ["audit", "read_only: yes"],
  ["Explore", "read_only: false"],
])("%s with '%s' cannot write", async (name, header) => {
  const files = { [`.belay/agents/${name}.md`]: typeFile(header) };
  const place = await scratch({ files, script: [use(name), bash("touch a"), say("child"), say("ok")] });
  await place.belay(["-p", "go", "-y"]);
  expect(place.model.requests[2].toolResults).toEqual([expect.stringContaining("may only read")]);
});

test("a type's tools also limit those that are reached through CallTool", async () => {
  const tools = ["kept", "other"].map((name) => ({ name, description: "Long. ".repeat(1000) }));
  const call = (name) => callTool("CallTool", { name: `mcp__big__${name}` });
  const place = await withServers(
    { big: old() },
    {
      files: { "tools.json": tools, ".belay/agents/narrow.md": typeFile("tools: mcp__big__kept") },
      script: [use("narrow"), call("kept"), call("other"), say("child"), say("ok")],
    },
  );
  await place.belay(["-p", "go", "-y"]);
  const last = place.model.requests[3];
  expect(toolsOf(last)).toEqual(["ToolSearch", "CallTool"]);
  expect(last.toolResults.map((text) => text.startsWith("Permission denied"))).toEqual([false, true]);
});

test("a light workload runs on the cheaper model", async () => {
  const files = { ".belay/agents/scout.md": typeFile("model: inherit\nworkload: exploration") };
  const place = await scratch({ files, script: [use("scout"), say("child"), say("ok")] });
  await place.belay(["-p", "go"]);
  expect(place.model.requests[1].body.model).toContain("haiku");
});

test("a call can name a provider, which gets its own key", async () => {
  const other = await serve((_request, response) => response.writeHead(400).end("no"));
  const place = await scratch({
    env: { GROQ_API_URL: other.url, GROQ_API_KEY: "dummy-groq-key" },
    script: [
      use("Plan", { provider: "groq", model: "any-model" }),
      use("Plan", { provider: "grok!" }),
      say("ok"),
    ],
  });
  await place.belay(["-p", "go"]);
  expect(other.requests.map(({ headers, body }) => [headers.authorization, JSON.parse(body).model])).toEqual([
    ["Bearer dummy-groq-key", "any-model"],
  ]);
  expect(place.results()[1]).toContain("Unknown provider");
});

test("a file that cannot be followed is refused with its cause, and the others still work", async () => {
  const faults = [
    [typeFile("read_only: maybe"), "Write true or false"],
    ["---\nread_only: true\nYou deploy.", "no closing '---'"],
    [typeFile("disallowedTools: bash"), "Write 'Bash'"],
    [typeFile("tools: Read(src/**)"), "Put patterns in disallowed_tools"],
    [Buffer.from(typeFile("name: x"), "utf16le"), "Save it as UTF-8"],
    [undefined, "secret or denied"],
  ];
  const script = [...faults.map((_, index) => use(`t${index}`)), use("Plan"), say("child"), say("ok")];
  const place = await scratch({ files: { ".env": "KEY=1" }, script });
  for (const [index, [text]] of faults.entries()) {
    const path = place.path(`.claude/agents/t${index}.md`);
    if (text) place.write(path, text);
    else symlinkSync(place.path(".env"), path);
  }
  await place.belay(["-p", "go"]);
  expect(place.results()).toEqual([...faults.map(([, cause]) => expect.stringContaining(cause)), "child"]);
});
