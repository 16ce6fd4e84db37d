import { mkdirSync, symlinkSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { callTool, say } from "../../../src/testing.ts";
import { eventually } from "../../operations/support.ts";
import { BELAY, ROOT, scratch, start } from "../../support/scratch.ts";
import { CLISpec, longRunning, RAMResource, Workspace } from "../../workspace/library.ts";

const TOKEN = "vault-token-0123456789";

const VAULT = `
  import { appendFileSync, existsSync } from "node:fs";
  import { setTimeout } from "node:timers/promises";
  import { CLIError, CLISpec, longRunning, runCli, secret } from "belay";
  import * as z from "zod";
  const leaf = (name, fn, fields, options) => longRunning(new CLISpec({ name, fn, ...fields }), options);
  async function backup(inv) {
    inv.progress({ message: "Copying", done: 1, total: 2 });
    console.log("using", inv.config.pin, inv.flags.password);
    while (!existsSync("go")) await setTimeout(10);
    return { copied: inv.texts[0] };
  }
  const password = [{ long: "--password", type: "str" }];
  export const VAULT = new CLISpec({
    name: "vault",
    configModel: z.object({ pin: secret(z.string()) }),
    subcommands: [
      leaf("backup", backup, { write: true, positional: [{ name: "WHAT", type: "str" }], options: password }, { lane: "disk" }),
      leaf("restore", (inv) => appendFileSync("restored", inv.stdin ?? "nothing"), { production: true }, { readsStdin: true }),
      leaf("count", (inv) => ({ bytes: inv.stdin.length })),
      leaf("refuse", (inv) => { throw new CLIError("LOCKED", "No: " + inv.config.pin); }),
      leaf("crash", () => new Promise(() => setImmediate(() => { throw new Error("stray"); }))),
    ],
  });
  await runCli(VAULT);`;

async function open() {
  const place = await scratch({
    env: { VAULT_PIN: TOKEN },
    files: {
      "vault.mjs": VAULT,
      "belay.yaml": `clis:\n  vault: { cli: ./vault.mjs, config: { pin: "\${VAULT_PIN}" } }\n`,
    },
  });
  mkdirSync(place.path("node_modules"));
  symlinkSync(ROOT, place.path("node_modules/belay"));
  symlinkSync(`${ROOT}/node_modules/zod`, place.path("node_modules/zod"));
  return Object.assign(place, { vault: (args, options) => place.node(["vault.mjs", ...args], options) });
}

test("a standalone leaf outlives its killed caller, and its program has the commands to follow it", async () => {
  const place = await open();
  const caller = start(
    [process.execPath, "vault.mjs", "backup", "photos", "--password", "typed-password", "--json"],
    { cwd: place.project, env: place.env },
  );
  await eventually(() => expect(caller.output.stderr).toContain('"notes":"Copying","done":1,"total":2'));
  caller.child.kill("SIGKILL");
  const second = (await place.vault(["backup", "mail", "--async", "--json"])).json;
  const noConfig = { env: { VAULT_PIN: "" } };
  const { items } = (await place.vault(["operations", "list", "--active", "--json"], noConfig)).json;
  expect(items).toMatchObject([
    { name: second.name, status: "queued" },
    { title: "vault backup", status: "running" },
  ]);
  place.write("go", "");
  expect((await place.shell(second.next)).json).toMatchObject({
    status: "succeeded",
    result: { copied: "mail" },
  });
  expect((await place.belay(["logs", items[1].name])).stdout).toBe("Copying\nusing <REDACTED> <REDACTED>\n");
  expect(JSON.stringify(place.stored())).not.toMatch(/vault-token|typed-password/);
});

test("the gate comes before the queue, and input goes with the call", async () => {
  const place = await open();
  const refused = await place.vault(["restore", "--async", "--approve", "--json"]);
  expect([refused.exitCode, place.stored()]).toEqual([3, {}]);
  const { next } = (await place.shell(`echo data | ${refused.json.error.retry}`)).json;
  expect([(await place.shell(next)).exitCode, place.read("restored")]).toEqual([0, "data\n"]);
  expect((await place.vault(["count", "--stdin", "--json"], { stdin: "abc" })).json.result).toEqual({
    bytes: 3,
  });
});

test.each([
  ["refuse", "LOCKED", "No: <REDACTED>"],
  ["crash", "FAILED", "Uncaught error: stray"],
  ["count", "INVALID_CONFIG", "readsStdin"],
])("'%s' fails its operation with %s", async (verb, code, words) => {
  const { exitCode, json } = await (await open()).vault([verb, "--json"]);
  expect([exitCode, json]).toMatchObject([
    1,
    { status: "failed", error: { code, message: expect.stringContaining(words) } },
  ]);
});

test("an installed leaf runs the trusted copy, under belay run and in the agent's shell", async () => {
  const place = await open();
  place.write("go", "");
  const { next } = (await place.belay(["--trust", "run", "vault", "backup", "a", "--async", "--json"])).json;
  expect((await place.shell(next)).json.result).toEqual({ copied: "a" });

  await place.belay(["trust"]);
  place.write("vault.mjs", VAULT.replace("copied", "changed"));
  const commands = ["vault backup b --json", "vault restore --async --confirm-production </dev/null"];
  place.model.steps.push(...commands.map((command) => callTool("Bash", { command })), say("done"));
  const run = await place.belay(["-p", "go", "-y", "--json"]);
  expect(place.results()[0]).toContain('"result":{"copied":"b"}');
  expect([run.json.error.code, place.exists("restored")]).toEqual([
    "PRODUCTION_CONFIRMATION_REQUIRED",
    false,
  ]);
  await place.shell(run.json.error.retry);
  await eventually(() => expect(place.read("restored")).toBe("nothing"));
});

test("an MCP client starts and follows a program's operations, and sees no agent's", async () => {
  const place = await open();
  async function connect(script) {
    const client = new Client({ name: "test", version: "1" });
    await client.connect(
      new StdioClientTransport({
        command: process.execPath,
        args: [script, "--mcp"],
        cwd: place.project,
        env: place.env,
      }),
    );
    onTestFinished(() => client.close());
    return async (name, input) => (await client.callTool({ name, arguments: input })).structuredContent;
  }
  const call = await connect("vault.mjs");
  const { name } = await call("backup", { what: "c", async: true });
  place.write("go", "");
  expect((await call("operations_wait", { name })).result).toEqual({ copied: "c" });

  place.model.steps.push(say("private"));
  await place.shell((await place.belay(["-p", "go", "--async", "--json"])).json.next);
  expect((await (await connect(BELAY))("operations_list", {})).items).toMatchObject([{ name }]);
});

test("a program that is one command has --operations", async () => {
  const place = await open();
  place.write(
    "one.mjs",
    `import { CLISpec, longRunning, runCli } from "belay";
    await runCli(longRunning(new CLISpec({ name: "one", fn: () => ({ cwd: process.cwd() }) })));`,
  );
  const { next } = (await place.node(["one.mjs", "--async", "--cwd", "..", "--json"])).json;
  expect(next).toContain("one.mjs --operations wait operations/");
  expect((await place.shell(next)).json.result).toEqual({ cwd: place.root });
});

test("in a virtual workspace the leaf runs in place", async () => {
  const subcommands = [longRunning(new CLISpec({ name: "sum", fn: () => ({ sum: 3 }) }))];
  const workspace = new Workspace({ "/workspace": new RAMResource() });
  workspace.registerCli("calc", new CLISpec({ name: "calc", subcommands }));
  expect((await workspace.execute("calc sum --json")).stdout).toBe('{"sum":3}\n');
  expect(await workspace.execute("calc sum --async")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("no workers"),
  });
});
