import { once } from "node:events";
import { statSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { inProcess, listening, overHttp, overStdio, TOKEN, WITH_DESK } from "../../commands/mcp/support.ts";
import { PIXEL } from "../../connectors/mcp-fixtures/notes.mjs";
import { ROOT, scratch, serve } from "../../support/scratch.ts";

const INITIALIZE = JSON.stringify({
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } },
});

/** `fetch` would not send a `Host` of our choosing. */
async function statusOf(url, headers, body = INITIALIZE) {
  const usual = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const sent = request(url, { method: "POST", headers: { ...usual, ...headers }, agent: false });
  const [response] = await once(sent.end(body), "response");
  sent.on("error", () => {}).destroy();
  return response.statusCode;
}

test("on stdio, it serves installed programs of every kind, and installed tools", async () => {
  const notes = join(ROOT, "test/connectors/mcp-fixtures/stdio.mjs");
  const manifest = `${WITH_DESK["belay.yaml"]}
  notes: { mcp: { command: node, args: ["${notes}"] } }
  args: { script: ./args.js }
  broken: { mcp: { command: "\${NOT_SET}" } }`;
  const place = await scratch({
    files: {
      ...WITH_DESK,
      "belay.yaml": manifest,
      "args.js": "print(JSON.stringify({ got: scriptArgs.slice(1) }))",
    },
    env: { OPENAI_API_KEY: "sk-not-a-real-key" },
  });
  await inProcess(place, ["tool", "install", join(ROOT, "examples/tool-json/top-words")]);
  const { call, result, names, stderr } = await overStdio(place, ["--trust"]);

  expect(await names()).toEqual(
    expect.arrayContaining(["SpecIt", "desk_list", "notes_say", "args", "top-words"]),
  );
  expect(stderr()).toMatch(/'broken' is not served: .*NOT_SET/);
  expect(await call("desk_list")).toEqual({ key: "<REDACTED>", open: 2 });
  expect(await call("args", { arg: ["--json", "a b"] })).toEqual({ got: ["--json", "a b"] });
  expect(JSON.stringify(await call("top-words", { text: "rope knot rope", count: 1 }))).toContain("rope");
  expect((await result("notes_picture")).content[0]).toEqual({
    type: "image",
    mimeType: "image/jpeg",
    data: PIXEL,
  });
  expect((await call("notes_wipe-all")).error.code).toBe("APPROVAL_REQUIRED");
  expect(place.exists("wiped")).toBe(false);

  await inProcess(place, ["tool", "disable", "top-words"]);
  expect((await call("top-words", { text: "rope" })).error.code).toBe("DISABLED");
});

test("a project's programs wait for trust, and a gated call gives the person a line to run", async () => {
  const place = await scratch({ files: WITH_DESK, settings: { tier: "manual" } });
  const before = await overStdio(place);
  expect(await before.names()).not.toContain("desk_list");
  expect(before.stderr()).toContain("belay trust");

  await inProcess(place, ["trust"]);
  const { call } = await overStdio(place);
  expect((await call("SpecIt", { notes: "A rope" })).error.retry).toBe(
    `belay --cwd ${place.project} sessions spec '--notes=A rope' --approve`,
  );
  expect((await call("desk_note", { id: "T-1", approve: true })).error.code).toBe("USAGE");
  const { error } = await call("desk_note", { id: "--approve" });
  expect([error.code, place.read("log")]).toEqual(["APPROVAL_REQUIRED", ""]);
  expect((await place.shell(error.retry, { cwd: place.home })).exitCode).toBe(0);
  expect(place.read("log")).toBe("--approve\n");
});

test("over HTTP, clients of both eras get progress, and their person is asked", async () => {
  const place = await scratch({ files: WITH_DESK });
  const server = await listening(place, ["--trust"]);
  expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/mcp$/);
  for (const mode of ["legacy", "auto"]) {
    const answers = [false, true];
    const questions = [];
    const elicit = ({ message }) => {
      questions.push(message);
      return { action: "accept", content: { confirm: answers.shift() } };
    };
    const { call, client } = await overHttp(server.url, { mode, elicit });
    expect(client.getNegotiatedProtocolVersion()).toBe(mode === "auto" ? "2026-07-28" : "2025-11-25");
    const progress = [];
    const onprogress = ({ message }) => progress.push(message);
    expect([await call("desk_list", {}, { onprogress }), progress]).toMatchObject([{ open: 2 }, ["looking"]]);
    expect(await call("desk_list")).not.toHaveProperty("token");
    expect((await call("desk_stray")).error.message).toContain("out of ink");
    expect((await call("desk_erase", { id: "live" })).error.code).toBe("DECLINED");
    expect(await call("desk_erase", { id: "live" })).toEqual({ done: "live" });
    expect(questions[1]).toBe("Run `desk erase live`? It needs you because it touches production.");

    const alone = await overHttp(server.url, { mode });
    expect((await alone.call("desk_erase", { id: "live" })).error.code).toBe(
      "PRODUCTION_CONFIRMATION_REQUIRED",
    );
  }
  expect(place.read("log")).toBe("live\nlive\n");
  server.child.kill("SIGTERM");
  const { exitCode, stdout, stderr } = await server.done;
  expect([exitCode, `${stdout}${stderr}`.includes(TOKEN)]).toEqual([130, false]);
});

test("over HTTP, a request needs the token, a known Host and Origin, and a body within the limit", async () => {
  const place = await scratch();
  const { url, tokenSource, output } = await listening(
    place,
    ["--workspace", "--allow-host", "Build.Test"],
    {},
  );
  const token = place.read(tokenSource).trim();
  expect([statSync(tokenSource).mode & 0o777, output.stderr.includes(token)]).toEqual([0o600, false]);
  const authorization = `Bearer ${token}`;
  const cases = [
    [{ authorization }, 200],
    [{ authorization, host: "build.test:80", origin: "https://build.test" }, 200],
    [{ authorization, origin: "http://localhost:5173" }, 200],
    [{}, 401],
    [{ authorization: `${authorization}x` }, 401],
    [{ authorization: `Basic ${token}` }, 401],
    [{ authorization, host: "localhost.other.test" }, 403],
    [{ authorization, origin: "http://other.test" }, 403],
    [{ authorization, origin: "null" }, 403],
    [{ authorization, "mcp-session-id": "gone" }, 404],
    [{ authorization, "content-type": "text/plain" }, 415],
    [{ authorization, "content-length": 4 * 2 ** 20 + 1 }, 413],
  ];
  for (const [headers, status] of cases)
    expect([headers, await statusOf(url, headers)]).toEqual([headers, status]);
  expect(await statusOf(url, { authorization }, "{not json")).toBe(400);
  expect(await statusOf(`${url}/other`, { authorization })).toBe(404);

  const { call } = await overHttp(url, { token });
  expect(await call("execute", { command: "echo hi" })).toMatchObject({ stdout: "hi\n" });
  const again = await place.belay(["mcp", "serve", "--http", "--port", new URL(url).port]);
  expect([again.exitCode, again.stderr]).toEqual([1, expect.stringContaining("it is in use")]);
  expect(place.read(tokenSource).trim()).toBe(token);
});

test.each([
  [["--port", "1"], {}, "need --http"],
  [["--json"], {}, "--json needs --http"],
  [["--http", "--port", "65536"], {}, "from 0 to 65535"],
  [["--http", "--host", "0.0.0.0"], {}, "needs --allow-host"],
  [["--http", "--allow-host", "https://build.test"], {}, "no scheme or port"],
  [["--http", "--port", "0"], { BELAY_MCP_TOKEN: "short" }, "BELAY_MCP_TOKEN: a token needs 16"],
])("%j is refused before anything listens", async (flags, env, message) => {
  const { exitCode, stdout, stderr } = await inProcess(await scratch(), ["mcp", "serve", ...flags], { env });
  expect([exitCode, stdout + stderr]).toEqual([2, expect.stringContaining(message)]);
});

test("a client finds a skill, loads it and reads its files, but nothing beside them", async () => {
  const place = await scratch({
    files: {
      ".belay/skills/splice/SKILL.md":
        "---\nname: splice\ndescription: Splice a frayed rope\n---\nUnlay the strands.\n",
      ".belay/skills/splice/references/eye.md": "Three tucks.",
      ".belay/skills/private.md": "not the skill's",
      ".belay/skills/cut/SKILL.md": "---\ndescription: Cut a cable\ndisable-model-invocation: true\n---\n",
    },
    env: { BELAY_REGISTRY_URL: (await serve((_request, response) => response.writeHead(404).end())).url },
  });
  const { call } = await overStdio(place);
  expect((await call("SearchSkills", { query: "--json frayed rope", limit: 1 })).items).toMatchObject([
    { id: "splice" },
  ]);
  expect(await call("SearchSkills", { query: "cable" })).toMatchObject({
    items: [],
    incomplete: expect.stringContaining("it is outdated"),
  });
  expect((await call("LoadSkill", { id: "cut" })).error.code).toBe("PERMISSION_DENIED");
  expect(await call("LoadSkill", { id: "splice" })).toMatchObject({
    content: "Unlay the strands.",
    resources: ["references/eye.md"],
  });
  const read = (path) => call("LoadSkillResources", { id: "splice", path });
  expect((await read("references/eye.md")).content).toBe("Three tucks.");
  expect(Object.keys(await read("../private.md"))).toEqual(["error"]);
});
