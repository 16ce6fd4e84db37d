// A real Gitea, through the program in examples/gitea and through its own Swagger description.

import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { example } from "../audit/support.ts";
import { scriptCalls } from "../support/calls.ts";
import { npm } from "../support/installed.ts";
import { freePort } from "../support/ports.ts";
import { ROOT, scratch } from "../support/scratch.ts";
import { NOT_ROOT, START_TIMEOUT_MS, startServer } from "./stores.ts";

const PASSWORD = "a-dummy-password";
const ISSUES = 7;

const settings = (port) => `
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
MIN_PASSWORD_LENGTH = 6
[oauth2]
ENABLED = false
[api]
DEFAULT_PAGING_NUM = 3
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn`;

let url = "";
let stop = async () => {};
const tokens = {};

/** Gitea's API, by a client that is not Belay's. */
async function api(route, body = undefined, authorization = `token ${tokens.ada}`) {
  const [method, path] = route.split(" ");
  const headers = { authorization, "content-type": "application/json" };
  const response = await fetch(`${url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
  return { status: response.status, json: await response.json() };
}

async function newToken(user) {
  const basic = `Basic ${btoa(`${user}:${PASSWORD}`)}`;
  return (await api(`POST /users/${user}/tokens`, { name: "test", scopes: ["all"] }, basic)).json.sha1;
}

/** The first account to sign up is the administrator. */
async function signUp(user) {
  const fields = { user_name: user, email: `${user}@example.com`, password: PASSWORD, retype: PASSWORD };
  const body = new URLSearchParams(fields);
  await (await fetch(`${url}/user/sign_up`, { method: "POST", body, redirect: "manual" })).text();
  tokens[user] = await newToken(user);
}

beforeAll(async () => {
  const port = await freePort();
  url = `http://127.0.0.1:${port}`;
  stop = await startServer(
    "gitea",
    (folder) => ["web", "--work-path", folder, "--config", join(folder, "app.ini")],
    { "app.ini": settings(port) },
    async () => expect((await fetch(`${url}/api/healthz`)).ok).toBe(true),
    { user: NOT_ROOT, env: { PATH: `${process.env.BELAY_TEST_TOOLS}:/usr/bin:/bin`, USER: "gitea" } },
  );
  for (const user of ["ada", "bob"]) await signUp(user);
  for (const name of ["shop", "van"]) {
    await api("POST /user/repos", { name });
    for (let number = 1; number <= ISSUES; number++)
      await api(`POST /repos/ada/${name}/issues`, { title: `Issue ${number}`, body: `Text ${number}` });
  }
}, START_TIMEOUT_MS);

afterAll(() => stop());

const NEWEST_FIRST = Array.from({ length: ISSUES }, (_each, index) => ISSUES - index);
const numbersIn = (items) => items.map(({ number }) => number).toSorted((left, right) => right - left);

/** Gives the function that calls a tool. A person behind the client says no to each question, which is kept. */
async function connect(place, [command, ...args]) {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } } });
  const questions = [];
  client.setRequestHandler("elicitation/create", ({ params }) => {
    questions.push(params.message);
    return { action: "decline" };
  });
  await client.connect(new StdioClientTransport({ command, args, cwd: place.project, env: place.env }));
  onTestFinished(() => client.close());
  const call = async (name, input) =>
    JSON.parse((await client.callTool({ name, arguments: input })).content[0].text);
  return { call, questions, tools: (await client.listTools()).tools };
}

/** The example as its author ships it: type-checked, tested and packed. Only the tarball is left. */
async function packExample() {
  const author = await scratch();
  await author.belay(["new", "forge"]);
  const folder = author.path("forge");
  cpSync(example("gitea"), folder, { recursive: true });
  const tsc = [
    join(ROOT, "node_modules/typescript/bin/tsc"),
    "--typeRoots",
    join(ROOT, "node_modules/@types"),
  ];
  expect(await author.node(tsc, { cwd: folder })).toMatchObject({ exitCode: 0, stdout: "" });
  await npm(["test"], folder);
  await npm(["pack", "--pack-destination", author.root], folder);
  rmSync(folder, { recursive: true });
  return join(author.root, "forge-0.1.0.tgz");
}

test("the example is packed, installed elsewhere, and used from a shell, over MCP and by the agent", async () => {
  const files = { "package.json": {}, "log.txt": "it broke\n" };
  const place = await scratch({ files, env: { FORGE_REPO: "ada/shop" } });
  await npm(["install", await packExample()], place.project);
  expect(place.exists("node_modules/belay")).toBe(false);
  place.env.PATH = `${place.path("node_modules/.bin")}:${place.env.PATH}`;
  const issue = async (path) => (await api(`GET /repos/ada/shop/issues/${path}`)).json;

  for (const [user, token] of Object.entries(tokens)) {
    const line = `forge config set url ${url} --account ${user} && forge login --stdin --account ${user}`;
    expect(await place.shell(line, { stdin: token })).toMatchObject({ exitCode: 0 });
  }
  expect((await place.shell("forge me --json --account bob")).json.login).toBe("bob");
  await place.shell("forge accounts select ada");
  const page = (await place.shell("forge issues list --limit 4 --json")).json;
  expect(numbersIn([...page.items, ...(await place.shell(page.next)).json.items])).toEqual(NEWEST_FIRST);
  await place.shell("(sleep 2; echo slow text) | forge issues create 'Rope is frayed' --account bob");
  expect(await issue(8)).toMatchObject({ body: "slow text\n", user: { login: "bob" } });
  expect((await place.shell("forge issues attach 8 log.txt --json")).json.bytes).toBe(9);
  const refused = await place.shell("forge me --json", { env: { FORGE_TOKEN: "not-the-token" } });
  expect([refused.exitCode, refused.json.error.details.status]).toEqual([4, 401]);

  const { call, questions } = await connect(place, ["forge", "--mcp"]);
  await call("issues_comment", { number: 8, stdin: "Seen it" });
  const every = await call("issues_list", { all: true, limit: 3, fields: "number" });
  expect(numbersIn(every.items)).toEqual([8, ...NEWEST_FIRST]);
  await call("issues_delete", { number: 8 });
  expect(questions).toEqual([expect.stringContaining("Rope is frayed")]);
  expect((await place.shell("forge issues thread 8 --jsonl --fields author")).stdout).toBe(
    '{"author":"bob"}\n{"author":"ada"}\n',
  );

  const as = (user, cli) => ({ cli, config: { url, token: `\${${user}_TOKEN}` } });
  place.write("belay.yaml", { clis: { "as-ada": as("ADA", "forge"), "as-bob": as("BOB", "forge:PROGRAM") } });
  Object.assign(place.env, { ADA_TOKEN: tokens.ada, BOB_TOKEN: tokens.bob });
  scriptCalls(place, [
    ["Bash", { command: "as-ada me --jsonl --fields login; as-bob me --jsonl --fields login" }],
    ["Bash", { command: "as-ada issues thread 1 --jsonl | as-bob issues comment 2 >/dev/null" }],
    ["Bash", { command: "as-ada issues delete 8" }],
  ]);
  const flags = ["--trust", "--json", "--permission-mode", "default", "--allowed-tools", "Bash"];
  const parked = await place.belay(["-p", "go", ...flags]);
  expect(place.results()[0]).toBe('{"login":"ada"}\n{"login":"bob"}');
  expect(await issue("2/comments")).toMatchObject([
    { user: { login: "bob" }, body: expect.stringContaining("Text 1") },
  ]);
  expect([parked.exitCode, parked.stdout]).toEqual([3, expect.stringContaining("Rope is frayed")]);
  expect((await issue(8)).number).toBe(8);
  expect(await place.shell(parked.json.error.retry)).toMatchObject({ exitCode: 0 });
  expect((await api("GET /repos/ada/shop/issues/8")).status).toBe(404);
}, 400_000);

test("Gitea's own description installs unchanged, by URL and with only a token", async () => {
  const install = { openapi: `${url}/swagger.v1.json`, config: { token: tokens.ada } };
  const clis = {
    gitea: { ...install, effects: { issueEditIssue: "destructive" } },
    live: { ...install, production: true, include: ["issue"], exclude: ["DELETE /repos/*"] },
  };
  const place = await scratch({
    files: { "belay.yaml": { clis }, "photo.png": Buffer.from([0x89, 0, 0xff]) },
  });
  await place.belay(["trust"]);
  const run = async (line) => (await place.shell(`belay run ${line} --json`)).json;

  expect(numbersIn((await run("live issue list-issues ada van --all")).items)).toEqual(NEWEST_FIRST);
  expect((await run("gitea issue create-issue ada van --title 'Flat tyre' --body 'Left rear'")).number).toBe(
    8,
  );
  const upload = await run("gitea issue create-issue-attachment ada van 8 --attachment photo.png");
  const uploaded = await fetch(upload.browser_download_url);
  expect([...new Uint8Array(await uploaded.arrayBuffer())]).toEqual([0x89, 0, 0xff]);

  // Gitea sends no Link header with labels.
  const names = ["a", "b", "c", "d"];
  for (const name of names) await api("POST /repos/ada/van/labels", { name, color: "#000000" });
  const labels = await run("gitea issue list-labels ada van --all --fields name");
  expect(labels.items).toEqual(names.map((name) => ({ name })));

  const codeOf = async (line) => (await run(line)).error.code;
  expect(await codeOf("gitea issue edit-issue ada van 8 --title Lost")).toBe("APPROVAL_REQUIRED");
  expect(await codeOf("live issue edit-issue ada van 8 --title Lost -y")).toBe(
    "PRODUCTION_CONFIRMATION_REQUIRED",
  );
  expect(await codeOf("live issue delete ada van 8 --confirm-production")).toBe("USAGE");

  const { call, tools, questions } = await connect(place, ["belay", "run", "gitea", "--mcp"]);
  expect(tools.map(({ name }) => name)).toEqual(["search", "call"]);
  const [found] = (await call("search", { query: "list a repository's issues" })).items;
  const input = { owner: "ada", repo: "van", all: true, fields: "number" };
  expect(numbersIn((await call("call", { name: found.name, input })).items)).toEqual([8, ...NEWEST_FIRST]);
  await call("call", { name: "issue_delete", input: { owner: "ada", repo: "van", index: "8" } });
  expect([questions.length, (await api("GET /repos/ada/van/issues/8")).json.title]).toEqual([1, "Flat tyre"]);
}, 240_000);
