// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are belay.yaml's variables

import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { BELAY } from "../../../src/commands/belay.ts";
import { AGENT_VARIABLE } from "../../../src/consent/variables.ts";
import { claimOf } from "../../../src/gate/shell/claims.ts";
import { personOnlyTest } from "../../../src/program/person-only.ts";
import { scratch, serve } from "../../support/scratch.ts";

const TOKEN = "dummy-token-0123456789";
const AS_AGENT = { env: { [AGENT_VARIABLE]: "balanced" } };

const PAGER = `
  import { CLISpec, secret } from "belay";
  import * as z from "zod";
  const configModel = z.object({ account: z.string(), token: secret(z.string()) });
  export const PAGER = new CLISpec({ name: "pager", configModel, fn: ({ config }) => config.account });`;

const pager = (account) => ({ cli: "./pager.mjs:PAGER", config: { account, token: "${PAGER_TOKEN}" } });
const folder = (resource, root) => ({ resource, mode: "write", config: { root } });

/** Every command is given --trust, and `ok` expects it to succeed. */
async function project(manifest, files = {}) {
  const place = await scratch({
    files: { ...(manifest && { "belay.yaml": manifest }), ...files },
    env: { PAGER_TOKEN: TOKEN },
  });
  async function ok(...args) {
    const result = await place.belay([...args, "--trust"]);
    expect(result, args.join(" ")).toMatchObject({ exitCode: 0 });
    return result;
  }
  return { ...place, ok, exec: async (...args) => (await ok("exec", ...args)).stdout };
}

test("a plain snapshot and restore bring back files and shells, and the backup undoes it", async () => {
  const place = await project();
  await place.exec(
    "--session-id=one",
    "echo first > a; ln -s /workspace/a link; mkdir d; cd d; f() { echo kept; }",
  );
  expect((await place.belay(["workspace", "snapshot", "x.tar"])).stdout).toContain(place.path("x.tar"));
  await place.exec("--session-id=two", "echo second > a; rm link; rmdir d; touch later");
  const restored = await place.belay(["workspace", "restore", "x.tar"]);
  expect(restored).toMatchObject({ exitCode: 0, stderr: "" });
  expect(restored.stdout).toContain("Restored 1 mount and 1 shell session.");
  const shown = (await place.ok("workspace", "show", "--json")).json;
  expect(shown).toMatchObject({ sessions: [{ name: "one", cwd: "/workspace/d" }], historyLines: 1 });
  expect(await place.exec("--session-id=one", "f; cat ../link; ls ..")).toBe("kept\nfirst\na\nd\nlink\n");
  expect((await place.shell(/^undo +(.*)$/m.exec(restored.stdout)[1])).exitCode).toBe(0);
  expect(await place.exec("cat a; ls")).toBe("second\na\nlater\n");
});

test("a bad archive changes nothing", async () => {
  const place = await project();
  await place.ok("workspace", "snapshot", "x.tar");
  await place.exec("echo mine > a");
  place.write("cut.tar", place.read("x.tar", null).subarray(0, -1024));
  const before = place.stored();
  const { exitCode, json } = await place.belay(["workspace", "restore", "cut.tar", "--json"]);
  expect([exitCode, json.error.code]).toEqual([1, "INVALID_SNAPSHOT"]);
  expect(place.stored()).toEqual(before);
});

test("restore takes mounts and programs from belay.yaml, and says what it left out", async () => {
  const ram = { resource: "ram" };
  const place = await project(
    { mounts: { "/kept": ram, "/gone": ram }, clis: { pager: pager("old"), other: pager("other") } },
    { "pager.mjs": PAGER },
  );
  await place.exec("--session-id=one", `echo a > /kept/a; T=${TOKEN}; f() { echo ${TOKEN}; }`);
  await place.ok("workspace", "snapshot", "x.tar");
  expect(place.read("x.tar")).not.toContain(TOKEN);
  place.write("belay.yaml", { mounts: { "/kept": ram, "/new": ram }, clis: { pager: pager("new") } });
  expect((await place.belay(["workspace", "restore", "x.tar", "--json"])).json.error.code).toBe(
    "TRUST_REQUIRED",
  );
  const { json } = await place.ok("workspace", "restore", "x.tar", "--json");
  expect(json.restored).toEqual(["/kept"]);
  expect(json.leftOut.map(({ name }) => name)).toEqual(["/gone", "/new", "other"]);
  expect(await place.exec("--session-id=one", "pager; cat /kept/a")).toBe("new\na\n");
});

test("a disk is restored only with --disk, and only by a person", async () => {
  const place = await project({ mounts: { "/data": folder("disk", "./data") } }, { "data/a": "saved" });
  await place.belay(["trust"]);
  await place.ok("workspace", "snapshot", "data/x.tar");
  place.write("data/a", "later");
  place.write("data/b", "later");
  expect((await place.ok("workspace", "restore", "data/x.tar")).stdout).toContain("only --disk restores");
  const refused = await place.belay(["workspace", "restore", "data/x.tar", "--disk"], AS_AGENT);
  expect(refused).toMatchObject({ exitCode: 3, stderr: expect.stringContaining("Only a person") });
  expect(place.read("data/a")).toBe("later");
  const { json } = await place.ok("workspace", "restore", "data/x.tar", "--disk", "--json");
  expect([place.read("data/a"), readdirSync(place.path("data"))]).toEqual(["saved", ["a", "x.tar"]]);
  await place.shell(json.undo);
  expect([place.read("data/a"), place.read("data/b")]).toEqual(["later", "later"]);
});

test("drift is noticed across processes", async () => {
  let state = "open";
  const { url } = await serve((_request, response) =>
    response.end(JSON.stringify([{ id: 1, name: "a", state }])),
  );
  const config = { baseUrl: url, token: "${PAGER_TOKEN}", collections: { items: null } };
  const place = await project({ mounts: { "/api": { resource: "http", config } } });
  await place.exec("cat /api/items/*");
  await place.ok("workspace", "snapshot", "x.tar");
  await place.ok("workspace", "restore", "x.tar");
  state = "closed";
  const { exitCode, json } = await place.belay(["workspace", "restore", "x.tar", "--trust", "--json"]);
  const drift = [{ path: "/api/items/a__1.json", change: "changed" }];
  expect([exitCode, json.error.details]).toEqual([1, { drift }]);
  expect((await place.shell(json.error.retry)).json.drift).toEqual(drift);
  expect(JSON.stringify(place.stored())).not.toContain(TOKEN);
});

test("an overlay's changes are shown, saved, discarded and applied", async () => {
  const place = await project({ mounts: { "/src": folder("overlay", "./src") } }, { "src/a": "old\n" });
  await place.belay(["trust"]);
  await place.exec("echo new > /src/a; mkdir /src/empty");
  expect(await place.ok("workspace", "diff", "/src")).toMatchObject({
    stdout: expect.stringContaining("-old\n+new\n"),
    stderr: "Folder added: /src/empty\n",
  });
  expect((await place.belay(["workspace", "diff", "/tmp"])).stderr).toContain("Use one of: /src");
  await place.ok("workspace", "snapshot", "x.tar");
  expect((await place.belay(["workspace", "discard"])).exitCode).toBe(3);
  await place.ok("workspace", "discard", "--approve");
  expect((await place.ok("workspace", "diff", "--json")).json).toMatchObject({ count: 0, patch: "" });
  await place.ok("workspace", "restore", "x.tar");

  const autonomous = { env: { [AGENT_VARIABLE]: "autonomous", BELAY_TIER: "autonomous" } };
  expect((await place.belay(["workspace", "apply"], autonomous)).stderr).toContain("Only a person");
  place.write("src/a", "theirs\n");
  expect((await place.belay(["workspace", "apply", "--approve", "--json"])).json.error.code).toBe(
    "OVERLAY_CONFLICT",
  );
  const { json } = await place.ok("workspace", "apply", "--approve", "--force", "--json");
  expect(json.items).toContainEqual({ mount: "/src", path: "a", change: "modified", kind: "file" });
  expect([place.read("src/a"), place.exists("src/empty")]).toEqual(["new\n", true]);
});

test("show works without trust, runs nothing and prints no secret", async () => {
  const clis = {
    pager: pager("eng"),
    server: { mcp: { command: "touch", args: ["ran", "--key=literal-dummy-key"] } },
  };
  const mounts = { "/data": folder("disk", "./missing"), "/notes": { resource: "ram" } };
  const place = await project({ mounts, clis }, { "pager.mjs": PAGER });
  const untrusted = await place.belay(["workspace", "show"]);
  expect(untrusted.stdout).toMatch(/\/data +disk +write +waits for trust/);
  expect(untrusted.stdout).toMatch(/belay\.yaml: clis\.server.*Next: belay trust/s);
  const trusted = await place.ok("workspace", "show", "--json");
  expect(trusted.json.mounts.map(({ status }) => status)).toEqual(["broken", "ready", "ready"]);
  expect(trusted.json).toMatchObject({
    waiting: [],
    installs: [{ head: "pager", status: "ready" }, { kind: "mcp" }],
  });
  expect(untrusted.stdout + trusted.stdout).not.toContain("dummy");
  expect(place.exists("ran")).toBe(false);
});

test.each([
  ["workspace apply /src", "approval"],
  ["workspace restore x.tar --disk", "approval"],
  ["--cwd . workspace restore --dis x.tar", "approval"],
  ["workspace restore x.tar", undefined],
  ["workspace diff", undefined],
])("the agent's 'belay %s' claims %s", (line, claim) => {
  expect(claimOf(["belay", ...line.split(" ")], "", personOnlyTest(BELAY))).toBe(claim);
});

test("a snapshot leaves out secret files and what is excluded, and a restore leaves them alone", async () => {
  const files = {
    ".env": "A=old",
    ".env.example": "A=",
    "keys/id_rsa": "key",
    "a.log": "log",
    "lib/node_modules/x": "x",
    "dist/x": "x",
    "lib/dist/x": "x",
  };
  const mounts = { "/d": folder("disk", "d"), "/o": folder("overlay", "d"), "/r": { resource: "ram" } };
  const place = await project(
    { mounts },
    Object.fromEntries(Object.entries(files).map(([name, text]) => [`d/${name}`, text])),
  );
  await place.exec("echo A=mi''ne > /o/.env; echo 1 > /o/in; mkdir /r/.env; echo 1 > /r/.env/activate");
  const excluding = ["*.log", "node_modules/", "/d/dist"].flatMap((glob) => ["--exclude", glob]);
  expect((await place.ok("workspace", "snapshot", "s.tar", "--json", ...excluding)).json).toMatchObject({
    excluded: ["/d/a.log", "/d/dist", "/d/lib/node_modules"],
    secretsLeftOut: ["/d/.env", "/d/keys/id_rsa", "/o/.env"],
  });
  expect(place.read("s.tar")).not.toMatch(/A=old|A=mine/);

  await place.exec(
    "for m in d o r; do mkdir /$m/$m; echo B > /$m/$m/.env; echo 2 > /$m/$m/f; done; rm -r /d/lib/dist /r/.env /o/in",
  );
  await place.ok("workspace", "restore", "s.tar", "--disk");
  expect(
    await place.exec(
      "ls -A /d/d; ls -A /o/o; ls -A /r/r; cat /o/.env /o/in /r/.env/activate /d/.env /d/a.log /d/dist/x /d/lib/*/x",
    ),
  ).toBe(".env\n.env\n.env\nA=mine\n1\n1\nA=oldlogxxx");

  const all = ["workspace", "snapshot", "all.tar", "--secret-files"];
  expect((await place.belay([...all, "--trust"], AS_AGENT)).stderr).toContain("Only a person");
  await place.ok(...all);
  expect(place.read("all.tar")).toContain("A=old");
});

test("a patch that holds a credential, in text or in a binary file, goes only to a file, and is exact", async () => {
  const manifest = { mounts: { "/workspace": folder("overlay", ".") }, clis: { pager: pager("eng") } };
  const place = await project(manifest, { "pager.mjs": PAGER, old: `\0${TOKEN}`, plain: TOKEN });
  await place.exec("cp old new");
  expect((await place.belay(["workspace", "diff", "--trust"])).stderr).toContain("--output");
  await place.exec("cp plain text");
  await place.ok("workspace", "diff", "--output", "changes.patch");
  await place.shell("git apply changes.patch");
  expect([place.read("new"), place.read("text")]).toEqual([`\0${TOKEN}`, TOKEN]);
});
