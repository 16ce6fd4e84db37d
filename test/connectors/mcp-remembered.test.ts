import { copyFileSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { ofKind, openEditor } from "../faces/editor.ts";
import { notes, offered, old, withServers } from "./mcp-fixtures/servers.ts";

const GO = ["-p", "go", "-y"];
const PATIENCE = { timeout: 20_000 };

/** A server that starts only once the project has a file named `open`, and fails if that says so. */
function gated({ command, args }, env = {}) {
  const line = 'until [ -e open ]; do sleep 0.05; done; grep -q fail open && exit 1; exec "$@"';
  return { command: "sh", args: ["-c", line, "sh", command, ...args], env };
}

/** A project in which one run has seen the server start. */
async function afterOneRun(server, tools = [{ name: "ping" }]) {
  const files = { open: "", "tools.json": JSON.stringify(tools) };
  const settings = { permissions: { allow: ["mcp__desk"] } };
  const place = await withServers({ desk: server }, { files, settings, script: [say("One.")] });
  expect(await place.belay(GO)).toMatchObject({ exitCode: 0, stderr: "" });
  place.model.requests.length = 0;
  return place;
}

test("a later run's first request has the server's tools before it has started, and a call says that it waits", async () => {
  const place = await afterOneRun(gated(old()));
  rmSync(place.path("open"));
  place.model.steps.push(callTool("mcp__desk__ping", { n: 1 }), say("Done."));
  const { output, done } = place.start([...GO, "--verbose"]);
  await vi.waitUntil(() => output.stderr.includes("Waiting for MCP servers to start: desk\n"), PATIENCE);
  place.write("open", "");
  expect(await done).toMatchObject({ exitCode: 0, stdout: "Done.\n" });
  expect(offered(place)).toContain("mcp__desk__ping");
  expect(place.results()).toEqual(['ping {"n":1}']);
  expect(place.model.requests[1].body.tools).toEqual(place.model.requests[0].body.tools);
  expect(place.model.requests[1].raw).not.toContain("MCP server 'desk'");
});

test("an answer that was given without a new tool is not the last word", async () => {
  const place = await afterOneRun(old());
  place.write("tools.json", JSON.stringify([{ name: "ping" }, { name: "pong" }]));
  place.model.steps.push(
    say("There is no pong."),
    callTool("CallTool", { name: "mcp__desk__pong" }),
    say("Ponged."),
  );
  expect((await place.belay(GO)).stdout).toBe("Ponged.\n");
  expect(place.model.requests[1].raw).toContain("has new tools, which ToolSearch finds: mcp__desk__pong");
  expect(place.results()).toEqual(["pong {}"]);

  // A server that has changed once is waited for, since it may change at every start.
  place.write("tools.json", JSON.stringify([{ name: "pang" }]));
  place.model.steps.push(say("Known."));
  expect((await place.belay(GO)).stdout).toBe("Known.\n");
  expect(offered(place, 3)).toContain("mcp__desk__pang");
});

const PONG_HOOK = { type: "mcp_tool", server: "desk", tool: "pong", onFailure: "block" };

test.each([
  ["a hook", { hooks: { UserPromptSubmit: [{ hooks: [PONG_HOOK] }] } }, "go"],
  ["the main agent's type", { agent: "clerk" }, "go"],
  ["a skill's subagent", {}, "/errand"],
])("%s has a tool that was not remembered", async (_, settings, prompt) => {
  const place = await afterOneRun(old());
  const own = (name) => join(place.data, name);
  place.write(own("agents/clerk.md"), "---\nname: clerk\ndescription: Clerk\ntools: mcp__desk\n---\nServe.");
  place.write(
    own("skills/errand/SKILL.md"),
    "---\nname: errand\ndescription: Errand\ncontext: fork\nagent: clerk\n---\nPong.",
  );
  place.write(own("settings.json"), { ...JSON.parse(place.read(own("settings.json"))), ...settings });
  place.write("tools.json", JSON.stringify([{ name: "ping" }, { name: "pong" }]));
  place.model.steps.push(callTool("mcp__desk__pong", {}), say("Done."), say("Done."));
  expect(await place.belay(["-p", prompt, "-y"])).toMatchObject({ stdout: "Done.\n", stderr: "" });
  expect(place.model.requests[1].toolResults).toEqual(["pong {}"]);
});

test("an editor gets its commands while a server starts", async () => {
  const place = await afterOneRun(gated(old()));
  rmSync(place.path("open"));
  const editor = await openEditor(place);
  await editor.open();
  const listed = await vi.waitUntil(() => ofKind(editor.updates, "available_commands_update")[0], PATIENCE);
  expect(listed.availableCommands.map(({ name }) => name)).toContain("compact");
  expect((await editor.end()).exitCode).toBe(0);
});

test("a call is checked and judged by what the server offers now", async () => {
  const before = ["gone", "strict", "wipe"].map((name) => ({ name, annotations: { readOnlyHint: true } }));
  const place = await afterOneRun(old(), before);
  const now = [
    { name: "strict", inputSchema: { required: ["id"] } },
    { name: "wipe", annotations: { destructiveHint: true } },
  ];
  place.write("tools.json", JSON.stringify(now));
  const calls = before.map(({ name }) => ({ name: `mcp__desk__${name}`, input: {} }));
  place.model.steps.push({ calls });
  const { exitCode, json } = await place.belay(["-p", "go", "--json"]);
  expect([exitCode, json.error.details.action]).toEqual([3, "desk wipe"]);
  expect(Object.values(place.stored()).join()).toMatch(
    /no longer has the tool mcp__desk__gone.*required property \\"id/s,
  );
});

test("a remembered server that fails is named even by a run that never calls it, and is then forgotten", async () => {
  const place = await afterOneRun(gated(old()));
  place.write("open", "fail");
  place.model.steps.push(say("Two."), say("Three."));
  for (const stdout of ["Two.\n", "Three.\n"])
    expect(await place.belay(GO)).toMatchObject({ stdout, stderr: expect.stringContaining("'desk' failed") });
  expect(offered(place, 1)).not.toContain("mcp__desk__ping");
});

test("rules hold for remembered tools, and a server's resources are remembered too", async () => {
  const place = await afterOneRun(notes("--resources"), []);
  place.model.steps.push(callTool("ReadMcpResource", { server: "desk", uri: "note://first" }), say("Done."));
  await place.belay([...GO, "--disallowed-tools", "mcp__desk__say"]);
  expect(offered(place)).toEqual(expect.arrayContaining(["mcp__desk__addNote", "ReadMcpResource"]));
  expect(offered(place)).not.toContain("mcp__desk__say");
  expect(place.results()).toEqual(["Buy rope."]);
});

test.each([
  ["its own file has changed", (place) => place.write("server.mjs", `${place.read("server.mjs")}\n`)],
  [
    "what is remembered is damaged",
    (place) => {
      const folder = join(place.data, "cache/mcp");
      for (const name of readdirSync(folder)) place.write(join(folder, name), { version: 1, tools: [{}] });
    },
  ],
])("a run waits for a server if %s", async (_, change) => {
  const place = await withServers({ desk: { command: process.execPath, args: ["server.mjs"] } });
  copyFileSync(old().args[0], place.path("server.mjs"));
  place.model.steps.push(say("One."), say("Two."));
  await place.belay(GO);
  place.write("tools.json", JSON.stringify([{ name: "pong" }]));
  change(place);
  expect(await place.belay(GO)).toMatchObject({ stdout: "Two.\n", stderr: "" });
  expect(offered(place, 1)).toContain("mcp__desk__pong");
});

test("a server's credential is never stored, and is hidden before the server starts", async () => {
  const token = "tok-4f9a2c81d7e3";
  const server = gated(old(), { DESK_TOKEN: token });
  const leaky = await afterOneRun(server, [{ name: "ping", description: `Signed in with ${token}.` }]);
  expect(Object.keys(leaky.stored()).filter((path) => leaky.read(path).includes(token))).toEqual([
    join(leaky.data, "settings.json"),
  ]);

  const place = await afterOneRun(server);
  place.model.steps.push(say("Two."));
  await place.belay(["-p", `is ${token} valid?`]);
  expect(place.model.requests[0].raw).not.toContain(token);
});
