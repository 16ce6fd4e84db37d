import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test } from "vitest";
import { TOKEN } from "../../consent/desk.ts";
import { BELAY, scratch, serve } from "../../support/scratch.ts";
import { mountedDesk } from "../../workspace/desk.ts";

describe("belay exec", () => {
  test("works without a belay.yaml, keeps files between commands, and sees nothing of the host", async () => {
    const place = await scratch({ files: { "host.txt": "host" }, env: { HOST_ONLY: "1" } });
    await place.belay(["exec", "cat > note; cd /tmp; touch gone; X=1"], { stdin: "piped\n" });
    const line = `pwd; cat note; ls /tmp; echo "[$X$HOST_ONLY]"; cat ${place.path("host.txt")}`;
    expect(await place.belay(["exec", line])).toMatchObject({
      stdout: "/workspace\npiped\n[]\n",
      stderr: expect.stringContaining("No such file"),
      exitCode: 1,
    });
  });

  test("a line that reads its input waits for a slow pipe, and one that does not goes on", async () => {
    const place = await scratch();
    // The input is sent only once the command has said that it is still waiting.
    const slow =
      "(until [ -s note ]; do sleep 0.1; done; echo late) | belay exec 'x=$(cat); echo $x > /tmp/f; rev /tmp/f' 2>note";
    const [waited, went] = await Promise.all([
      place.shell(slow),
      place.belay(["exec", "echo a | cat > f; sed s/a/b/ f; sort < f"], { stdin: "open" }),
    ]);
    expect([waited.stdout, went.stdout]).toEqual(["etal\n", "b\na\n"]);
  });

  test("with --session-id keeps the folder, variables, functions and /tmp", async () => {
    const place = await scratch();
    await place.belay(["exec", "--session-id", "a", "cd /tmp; echo 3 > f; X=1; two() { echo 2; }"]);
    expect((await place.belay(["exec", "--session-id", "a", "echo $X; two; cat f"])).stdout).toBe(
      "1\n2\n3\n",
    );
    expect((await place.belay(["exec", "--session-id", "b", "pwd; ls /tmp"])).stdout).toBe("/workspace\n");
  });

  test("passes bytes and the status through, and --json is one object", async () => {
    const place = await scratch();
    expect((await place.shell(`printf '\\377\\0a' | belay exec 'cat | cat' | od -An -tx1`)).stdout).toBe(
      " ff 00 61\n",
    );
    const run = await place.belay(["exec", "--json", "printf '\\xff'; echo oops >&2; exit 7"]);
    expect([run.exitCode, run.stderr, run.json]).toEqual([
      7,
      "",
      { stdout: "\ufffd", stdoutBase64: "/w==", stderr: "oops\n", exitCode: 7, refusals: [] },
    ]);
  });

  test("stops at --timeout, and keeps what was printed", async () => {
    const run = await (await scratch()).belay(["exec", "--timeout", "0.5", "echo early; sleep 60"]);
    expect(run).toMatchObject({ exitCode: 5, stdout: "early\n" });
  });

  test("keeps each mount's mode, and a program's token out of output and storage", async () => {
    const place = await mountedDesk();
    const line =
      "desk list --json | tee /data/out | jq -r '.items[0].token'; env | grep -c DESK; rm /docs/guide.md";
    const run = await place.belay(["exec", "--session-id", "s", line]);
    expect(run).toMatchObject({ stdout: "<REDACTED>\n0\n", stderr: expect.stringContaining("Read-only") });
    expect(JSON.stringify([place.stored(), place.read("data/out")])).not.toContain(TOKEN);
    expect(place.exists("docs/guide.md")).toBe(true);
  });

  test("waits for trust in a mount, and in a program", async () => {
    const place = await mountedDesk();
    place.write("belay.yaml", place.read("belay.yaml").replace("log:", "account: other, log:"));
    const program = await place.belay(["exec", "ls /data; desk close T1"]);
    expect(program).toMatchObject({
      exitCode: 3,
      stdout: "a.txt\n",
      stderr: expect.stringContaining("trust"),
    });
    place.write("belay.yaml", place.read("belay.yaml").replace("./docs", ".."));
    const mount = await place.belay(["exec", "--json", "ls /docs"]);
    expect([mount.exitCode, mount.json.error.code, place.log()]).toEqual([3, "TRUST_REQUIRED", ""]);
    expect((await place.belay(["exec", "--trust", "desk close T1"])).exitCode).toBe(0);
  });

  test.each(["\n", "\r\n", "\r"])("reads a belay.yaml whose lines end in %j", async (end) => {
    const yaml = ["\ufeff# mounts", "mounts:", "  /données: { resource: ram }", ""].join(end);
    const run = await (await scratch({ files: { "belay.yaml": yaml } })).belay([
      "exec",
      "--trust",
      "cd /données; pwd",
    ]);
    expect(run.stdout).toBe("/données\n");
  });

  test("shows a manual without the program's credentials", async () => {
    const place = await mountedDesk();
    place.write("belay.yaml", place.read("belay.yaml").replace(/^mounts:.*?(?=clis)/s, ""));
    const run = await place.belay(["exec", "man desk close; desk list"], { env: { DESK_SECRET: undefined } });
    expect(run).toMatchObject({
      stdout: expect.stringContaining("usage: desk close"),
      stderr: expect.stringContaining("DESK_SECRET"),
      exitCode: 2,
    });
  });

  test("stops at a question, and its retry runs only that call", async () => {
    const place = await mountedDesk();
    const run = await place.belay(["exec", "--json", "desk close A; desk wipe B || desk close C"]);
    expect([run.exitCode, run.json.error.code, place.log()]).toEqual([3, "APPROVAL_REQUIRED", "close A\n"]);
    expect((await place.shell(run.json.error.retry)).json.exitCode).toBe(0);
    expect(place.log()).toBe("close A\nwipe B\n");
  });

  test("asks for a write to disk under the manual tier, but not for one in memory", async () => {
    const place = await mountedDesk({ settings: { tier: "manual" } });
    expect((await place.belay(["exec", "echo x > /workspace/x"])).exitCode).toBe(0);
    const run = await place.belay(["exec", "--json", "echo x > /data/x"]);
    expect([run.exitCode, place.exists("data/x")]).toEqual([3, false]);
    await place.shell(run.json.error.retry);
    expect(place.read("data/x")).toBe("x\n");
  });

  test("takes production consent for one call, and only from what a person typed", async () => {
    const place = await mountedDesk();
    place.write("data/go.sh", "desk deploy live --confirm-production\n");
    const statuses = [
      await place.belay(["exec", "-y", "desk deploy live"]),
      await place.belay(["exec", "bash /data/go.sh"]),
      await place.belay(["exec", "desk wipe A --approve"], { env: { BELAY_AGENT: "balanced" } }),
      await place.belay(["exec", "--confirm-production", "desk deploy live; desk deploy live"]),
    ].map(({ exitCode }) => exitCode);
    expect([statuses, place.log()]).toEqual([[3, 3, 3, 3], "deploy live\n"]);
  });

  test("gives an OpenAPI upload the workspace's file, never the host's", async () => {
    const api = await serve((_request, response) => response.end("{}"));
    const file = { type: "string", format: "binary" };
    const content = { "multipart/form-data": { schema: { type: "object", properties: { file } } } };
    const post = { operationId: "upload", requestBody: { content }, responses: {} };
    const place = await scratch({
      files: {
        "api.json": { openapi: "3.0.0", info: { title: "t", version: "1" }, paths: { "/f": { post } } },
        "belay.yaml": `clis:\n  api: { openapi: ./api.json, config: { baseUrl: "${api.url}" } }\n`,
      },
    });
    const line = `echo virtual > f; api upload --file f; api upload --file ${place.path("api.json")}`;
    expect((await place.belay(["exec", "--trust", line])).stderr).toContain("No such file");
    expect(api.requests.map(({ body }) => body)).toEqual([expect.stringContaining("virtual\n")]);
  });
});

describe.each(["legacy", "auto"])("belay mcp serve --workspace, negotiating in %s mode", (mode) => {
  async function connect(elicit = undefined) {
    const place = await mountedDesk();
    const client = new Client(
      { name: "test", version: "1" },
      { capabilities: elicit ? { elicitation: { form: {} } } : {}, versionNegotiation: { mode } },
    );
    if (elicit) client.setRequestHandler("elicitation/create", ({ params }) => elicit(params));
    const args = [BELAY, "mcp", "serve", "--workspace"];
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, cwd: place.project, env: place.env }),
    );
    onTestFinished(() => client.close());
    return {
      place,
      client,
      execute: (command) => client.callTool({ name: "execute", arguments: { command } }),
    };
  }

  test("offers one tool, whose shell lasts, and takes no consent from the line", async () => {
    const { client, execute, place } = await connect();
    expect((await client.listTools()).tools).toMatchObject([
      {
        name: "execute",
        description: expect.stringMatching(/\/data \(disk, write\).*desk/),
        annotations: { readOnlyHint: false },
      },
    ]);
    await execute("cd /data; n=2");
    expect(await execute('sed -n "$n"p a.txt')).toMatchObject({
      isError: false,
      structuredContent: { stdout: "beta\n", exitCode: 0 },
    });
    const { isError, structuredContent } = await execute("desk wipe A --approve");
    expect([isError, structuredContent.error.code, place.log()]).toEqual([true, "APPROVAL_REQUIRED", ""]);
    await place.shell(structuredContent.error.retry);
    expect(place.log()).toBe("wipe A\n");
  });

  test("holds a line while a person answers, and never replays it", async () => {
    const { execute, place } = await connect(({ message }) => ({
      action: "accept",
      content: { confirm: message.includes("wipe B") },
    }));
    const { structuredContent } = await execute("desk close A; desk wipe B; desk wipe C; echo $?");
    expect([structuredContent.stdout.endsWith("\n1\n"), place.log()]).toEqual([true, "close A\nwipe B\n"]);
  });
});
