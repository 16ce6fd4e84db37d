import { rmSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { isRunning, scratch } from "../support/scratch.ts";
import { PIXEL } from "./mcp-fixtures/notes.mjs";
import { calls, notes, offered, old, serveNotes, withServers } from "./mcp-fixtures/servers.ts";

const GO = ["-p", "go", "-y"];
const PATIENTLY = { timeout: 30_000 };

test("text, structured content, images, errors and resources reach the model", async () => {
  const place = await scratch({
    files: { "servers.json": { mcpServers: { notes: notes("--resources") } } },
    script: [
      calls(
        ["mcp__notes__say", { text: "--approve" }],
        ["mcp__notes__addNote", { title: "a", tags: [] }],
        ["mcp__notes__refuse"],
        ["mcp__notes__say", {}],
        ["ListMcpResources"],
        ["ReadMcpResource", { server: "notes", uri: "note://first" }],
        ["ReadMcpResource", { server: "nodes", uri: "note://first" }],
        ["mcp__notes__picture"],
      ),
      say("Done."),
    ],
  });
  expect(await place.belay([...GO, "--mcp-config", "servers.json"])).toMatchObject({
    stderr: "",
    exitCode: 0,
  });
  const results = place.journal().flatMap(({ result }) => result ?? []);
  const byCall = results.toSorted((a, b) => a.callId.localeCompare(b.callId));
  expect(byCall.map(({ callId, ...result }) => result)).toEqual([
    { text: "--approve" },
    { text: 'Saved.\n{"saved":{"tags":[],"title":"a"}}' },
    { text: "The notebook is full.", isError: true },
    { text: expect.stringContaining('required property "text"'), isError: true },
    {
      text: '{"server":"notes","uri":"note://first","name":"first"}\n{"server":"notes","uri":"note://logo","name":"logo"}',
    },
    { text: "Buy rope." },
    { text: "No MCP server 'nodes' has resources. Use one of: notes.", isError: true },
    {
      text: "[image/jpeg, 70 bytes, attached]\n[image/svg+xml, 6 bytes, not shown]",
      images: [{ type: "image", mediaType: "image/png", data: PIXEL }],
    },
  ]);
  expect(place.model.requests[1].raw).toContain(PIXEL);
});

test("a dozen reads at once leave only NDJSON on stderr", async () => {
  const texts = [..."abcdefghijkl"];
  const script = [calls(...texts.map((text) => ["mcp__notes__say", { text }])), say("Done.")];
  const place = await withServers({ notes: { url: (await serveNotes()).url } }, { script });
  const { stderr } = await place.belay([...GO, "--json"]);
  expect(
    stderr
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line).type),
  ).toEqual(texts.map(() => "call"));
  expect(place.results()).toEqual(texts);
});

test("a call parks even if its server says that it only reads, and runs once approved", async () => {
  const script = [callTool("mcp__notes__say", { text: "hi there" }), say("Done.")];
  const place = await withServers({ notes: notes() }, { script });
  const { json, exitCode } = await place.belay(["-p", "go", "--json"]);
  expect([exitCode, json.error.details.action]).toEqual([3, "notes say '--text=hi there'"]);
  expect(offered(place)).not.toContain("ListMcpResources");
  expect((await place.shell(json.error.retry)).json.message).toBe("Done.");
  expect(place.results()).toEqual(["hi there"]);
});

test("an allow rule does not lift the tier gate from a destructive tool", async () => {
  const script = [calls(["mcp__notes__addNote"], ["mcp__notes__wipe_all"])];
  const place = await withServers({ notes: notes() }, { script, env: { BELAY_TIER: "balanced" } });
  const { json } = await place.belay(["-p", "go", "--json", "--allowed-tools", "mcp__notes"]);
  expect(json.error).toMatchObject({ code: "APPROVAL_REQUIRED", details: { action: "notes wipe-all" } });
  expect(place.exists("wiped")).toBe(false);
});

test("a server gets its own variables and no provider key, and its credentials stay hidden", async () => {
  const server = { ...notes("--label", `\${LABEL}`), env: { API_TOKEN: `\${MINE}`, PORT: 8080 } };
  const place = await withServers(
    { notes: server },
    {
      env: { MINE: "dummy-notes-credential", LABEL: `plain-\${label}` },
      script: [
        calls(["mcp__notes__surroundings"], ["Bash", { command: 'echo "[$MINE] $LABEL"' }]),
        say("ok"),
      ],
    },
  );
  await place.belay(GO);
  const [surroundings, shell] = place.results();
  const { PATH, HOME, TMPDIR } = place.env;
  const { env, args } = JSON.parse(surroundings);
  expect(env).toMatchObject({ PATH, HOME, TMPDIR, API_TOKEN: "<REDACTED>", PORT: "8080" });
  expect(Object.keys(env).filter((name) => /API_KEY|API_URL|MINE|BELAY/.test(name))).toEqual(["BELAY_AGENT"]);
  expect([args, shell]).toEqual([["--label", `plain-\${label}`], `[] plain-\${label}`]);
  expect(JSON.stringify(place.stored())).not.toContain("dummy-notes-credential");
});

test("a project's servers start only once it is trusted", async () => {
  const marker = {
    command: "sh",
    args: ["-c", 'touch started; exec "$@"', "sh", old().command, ...old().args],
  };
  const files = { ".mcp.json": { mcpServers: { old: marker } } };
  const place = await scratch({ files, script: [say("a"), say("b")] });
  await place.belay(GO);
  expect((await place.belay(["mcp", "list", "--json"])).json).toMatchObject({
    items: [{ name: "old", status: "untrusted" }],
    next: "belay trust",
  });
  expect(place.exists("started")).toBe(false);
  await place.belay([...GO, "--trust"]);
  expect(offered(place, 1)).toContain("mcp__old__ping");
});

test("a server that a rule denies is not started", async () => {
  const servers = { "my.server": { command: "touch", args: ["started"] } };
  const place = await withServers(servers, { script: [say("hi")] });
  const { stderr } = await place.belay([...GO, "--disallowed-tools", "mcp__my.server"]);
  expect([stderr, place.exists("started")]).toEqual(["", false]);
});

test("awkward names become distinct wire names, and the server hears the original", async () => {
  const names = ["admin.users/list", "admin_users_list", "x".repeat(70), `${"x".repeat(70)}y`, "__proto__"];
  const mcpNames = (request) =>
    request.body.tools.map(({ name }) => name).filter((name) => /^mcp/.test(name));
  const place = await withServers(
    { old: old() },
    {
      files: { "tools.json": names.map((name) => ({ name })) },
      script: [(request) => calls(...mcpNames(request).map((name) => [name])), say("a"), say("b")],
    },
  );
  await place.belay(GO);
  expect(place.results()).toEqual(names.map((name) => `${name} {}`));
  const first = mcpNames(place.model.requests[0]);
  for (const name of first) expect(name).toMatch(/^[\w-]{1,64}$/);

  place.write("tools.json", names.map((name) => ({ name })).reverse());
  rmSync(`${place.data}/cache/mcp`, { recursive: true });
  await place.belay([...GO, "--disallowed-tools", "mcp__old__admin.users*"]);
  expect(mcpNames(place.model.requests[2])).toEqual(first.slice(1).reverse());
});

test("Claude Code's spelling of an awkward name holds in its rules and hooks", async () => {
  const long = "x".repeat(70);
  const guard = { matcher: `mcp__my_db__${long}`, hooks: [{ type: "command", command: "exit 2" }] };
  const permissions = {
    allow: ["mcp__my_db"],
    deny: ["mcp__my_db__rows_drop"],
    ask: ["mcp__my_db__rows_add"],
  };
  const files = {
    "tools.json": [long, "rows.drop", "rows.add"].map((name) => ({ name })),
    ".claude/settings.json": { permissions, hooks: { PreToolUse: [guard] } },
  };
  const names = () => offered(place).filter((name) => /xxx|rows/.test(name));
  const script = [() => calls(...names().map((name) => [name])), say("ok")];
  const place = await withServers({ "my.db": old() }, { files, script });
  await place.belay(["-p", "go", "--trust", "--permission-mode", "dontAsk"]);
  expect(place.results()).toEqual([
    expect.stringContaining("Blocked"),
    expect.stringContaining("mcp__my_db__rows_add"),
  ]);
});

test("two servers cannot arrive at one wire name", async () => {
  const files = { "tools.json": [{ name: "b__c" }, { name: "c" }] };
  const place = await withServers({ a: old(), a__b: old() }, { files, script: [say("hi")] });
  await place.belay(GO);
  expect(new Set(offered(place).filter((name) => name.startsWith("mcp__"))).size).toBe(4);
});

test("silent, missing and dying servers are named, and the healthy one works", async () => {
  const servers = {
    silent: { command: "sh", args: ["-c", "echo thinking >&2; sleep 600"], connectTimeoutSeconds: 1 },
    missing: { command: "no-such-server" },
    dying: { command: "sh", args: ["-c", 'echo "bad key $KEY" >&2; exit 3'], env: { KEY: "dummy-long-key" } },
    off: { command: "no-such-server", disabled: true },
    old: old(),
  };
  const place = await withServers(servers, { script: [callTool("mcp__old__ping", {}), say("Done.")] });
  const { stdout, stderr, exitCode } = await place.belay(GO);
  expect([stdout, exitCode, place.results()]).toEqual(["Done.\n", 0, ["ping {}"]]);
  expect(stderr.split("belay: ").sort()).toEqual([
    "",
    "MCP server 'dying' failed. It exited with code 3. Its stderr ended:\nbad key <REDACTED>\n",
    "MCP server 'missing' failed. Cannot start 'no-such-server': it is not installed, or not on PATH.\n",
    `MCP server 'silent' failed. It did not answer within 1 second ("connectTimeoutSeconds"). Its stderr ended:\nthinking\n`,
  ]);
});

test("servers connect together", async () => {
  const afterOther = (mine, other) => {
    const line = `touch ${mine}; until [ -e ${other} ]; do sleep 0.05; done; exec "$@"`;
    return { command: "sh", args: ["-c", line, "sh", old().command, ...old().args] };
  };
  const servers = { a: afterOther("a", "b"), b: afterOther("b", "a") };
  const place = await withServers(servers, { script: [say("hi")] });
  await place.belay(GO);
  expect(offered(place)).toEqual(expect.arrayContaining(["mcp__a__ping", "mcp__b__ping"]));
});

test("a call that hangs is cancelled, and one that kills its server is not repeated after the restart", async () => {
  const script = [calls(["mcp__notes__wait"], ["mcp__notes__crash"], ["mcp__notes__refuse"]), say("Done.")];
  const place = await withServers({ notes: { ...notes(), callTimeoutSeconds: 1 } }, { script });
  expect((await place.belay(GO)).exitCode).toBe(0);
  const death = "MCP server 'notes' failed. It exited with code 7. Its stderr ended:\nout of ink";
  expect(place.results()).toEqual([
    expect.stringMatching(/did not answer within 1 second.*\nThe call may have run/),
    `${death}\nThe call may have run, and was not sent again. Check its effect before you repeat it.`,
    expect.stringMatching(/^The notebook is full.\n.*had stopped, and was started again/),
  ]);
  expect(place.exists("cancelled")).toBe(true);
});

test("a server that keeps dying stays stopped after five restarts", async () => {
  const script = [calls(...Array(7).fill(["mcp__old__die"])), say("Done.")];
  const place = await withServers({ old: old() }, { script, files: { "tools.json": [{ name: "die" }] } });
  await place.belay(GO);
  const outcomes = place.results().map((result) => /may have run|stays stopped/.exec(result)?.[0]);
  expect(outcomes).toEqual([...Array(6).fill("may have run"), "stays stopped"]);
});

describe("a launcher's grandchild that ignores SIGTERM is killed", () => {
  const STUBBORN = `sh -c 'trap "" TERM; echo $$ > pid.part; mv pid.part pid; while :; do sleep 1; done' &`;
  const launcher = ({ command, args }) => ({
    command: "sh",
    args: ["-c", `${STUBBORN} until [ -e pid ]; do sleep 0.05; done; exec "$@"`, "sh", command, ...args],
  });
  const expectGone = (place) =>
    vi.waitFor(() => expect(isRunning(+place.read("pid"))).toBe(false), PATIENTLY);

  test.each([
    ["the agent", GO],
    ["belay run", ["run", "old", "ping", "-y"]],
  ])("when %s ends", async (_route, args) => {
    const place = await withServers({ old: launcher(old()) }, { script: [say("hi")] });
    expect((await place.belay(args)).exitCode).toBe(0);
    await expectGone(place);
  });

  test.each([
    ["SIGINT", "a call", notes(), "waiting"],
    ["SIGHUP", "connecting", { command: "sleep", args: ["600"] }, "pid"],
  ])("on %s during %s", async (signal, _moment, server, marker) => {
    const place = await withServers(
      { notes: launcher(server) },
      { script: [callTool("mcp__notes__wait", {})] },
    );
    const { child, done } = place.start(GO);
    await vi.waitFor(() => expect(place.exists(marker)).toBe(true), PATIENTLY);
    child.kill(signal);
    expect((await done).exitCode).toBe(130);
    await expectGone(place);
  });
});
