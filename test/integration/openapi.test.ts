import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { leafPaths } from "../../src/program/node.ts";
import { answer, install } from "../connectors/openapi-support.ts";
import { scratch, serve } from "../support/scratch.ts";

// Every install here has a loopback baseUrl, so nothing reaches the hosts that these documents name.

const GITHUB = join(import.meta.dirname, "node_modules/@octokit/openapi/generated/api.github.com.json");
const EXAMPLES = join(import.meta.dirname, "node_modules/@readme/oas-examples");
const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];

const REFUSALS = {
  "3.0/openapi-workshop/title": "there is no operation to call",
  "3.0/response-http-behavior": "there is no scheme 'api_key'",
  "3.1/webhooks": "there is no operation to call",
};

const examples = (edition) =>
  readdirSync(join(EXAMPLES, edition), { recursive: true })
    .filter((name) => /\.(json|yaml)$/.test(name))
    .map((name) => `${edition}/${name}`);

const routesOf = ({ paths }) =>
  Object.entries(paths).flatMap(([path, item]) =>
    METHODS.filter((method) => item[method]).map((method) => `${method.toUpperCase()} ${path}`),
  );

const routeOf = (path) => path.at(-1).epilog.split("\n")[0];

/** A word that the help of an operand or option allows. */
function sampleFor({ choices, metavar, description = "" }) {
  const listed = /\(one of: ([^,)]+)/.exec(description)?.[1];
  return String(
    choices?.[0] ?? listed ?? (metavar === "JSON" || description.endsWith("(JSON)") ? '{"a":1}' : 1),
  );
}

/** Calls every operation with the least that it needs. Gives those that did not arrive as their route says. */
async function callEverything(api) {
  const failures = {};
  for (const path of leafPaths(api.spec)) {
    const { options, positional } = path.at(-1);
    const flags = options.filter(({ required }) => required).map((each) => `${each.long}=${sampleFor(each)}`);
    const argv = [
      ...path.slice(1).map(({ name }) => name),
      ...positional.map(sampleFor),
      ...flags,
      "--approve",
    ];
    const { exitCode, stderr } = await api.run(argv, { stdin: "{}" });
    const [method, template] = routeOf(path).split(" ");
    const pattern = new RegExp(`^${method} ${template.split("#")[0].replace(/\{.*?\}/g, "[^/]+")}(\\?|$)`);
    const request = api.requests.at(-1);
    if (exitCode !== 0 || !pattern.test(`${request.method} ${request.url}`)) failures[routeOf(path)] = stderr;
  }
  return failures;
}

test("GitHub's description works from belay.yaml", async () => {
  const server = await serve(answer(200, [{ number: 7 }]));
  const gh = { openapi: GITHUB, config: { baseUrl: server.url, token: "dummy-github-token" } };
  const place = await scratch({ files: { "belay.yaml": { clis: { gh } } } });
  const run = (line) => place.belay(["run", "--trust", "gh", ...line.split(" ")]);

  expect((await run("issues list-for-repo --help")).stdout).toContain("\nList repository issues\n");
  expect((await run("issues list-for-repo acme shop --state closed --per-page 5 --json")).json).toEqual({
    count: 1,
    items: [{ number: 7 }],
  });
  await run("issues issues-list-for-repo acme shop");
  await run("issues create acme shop --title Crash --body Details --labels bug --labels ui");
  await run("pulls create acme shop --head fix --base main --draft=false");
  await run("repos get-content acme shop src/main.ts");
  expect((await run("repos delete acme shop")).exitCode).toBe(3);
  expect(server.requests.map(({ method, url, body }) => `${method} ${url} ${body}`.trim())).toEqual([
    "GET /repos/acme/shop/issues?state=closed&per_page=5",
    "GET /repos/acme/shop/issues",
    'POST /repos/acme/shop/issues {"title":"Crash","body":"Details","labels":["bug","ui"]}',
    'POST /repos/acme/shop/pulls {"head":"fix","base":"main","draft":false}',
    "GET /repos/acme/shop/contents/src%2Fmain.ts",
  ]);
  expect(server.requests[0].headers.authorization).toBe("Bearer dummy-github-token");
});

test("each of GitHub's operations is one verb, and reaches its route", async () => {
  const bytes = readFileSync(GITHUB);
  const api = await install(bytes);
  expect(leafPaths(api.spec).map(routeOf).sort()).toEqual(routesOf(JSON.parse(bytes)).sort());
  expect(await callEverything(api)).toEqual({});
});

/** Credentials for every scheme that a document declares. */
function configFor({ components, securityDefinitions }) {
  const ids = Object.keys(components?.securitySchemes ?? securityDefinitions ?? {});
  return {
    credentials: Object.fromEntries(ids.map((id) => [id, "dummy"])),
    headers: { Authorization: "dummy" },
  };
}

test.each([...examples("2.0"), ...examples("3.0"), ...examples("3.1")])(
  "%s installs, or is refused for a known reason",
  async (name) => {
    const bytes = readFileSync(join(EXAMPLES, name));
    const refusal = REFUSALS[name.replace(/(json|yaml)\/|\.\w+$/g, "")];
    if (refusal) return expect(install(bytes)).rejects.toThrow(refusal);

    const document = parse(bytes.toString());
    const api = await install(bytes, { config: configFor(document) });
    expect(leafPaths(api.spec).map(routeOf)).toEqual(expect.arrayContaining(routesOf(document)));
    const failures = Object.values(await callEverything(api));
    expect(failures.filter((message) => !message.includes("a client certificate"))).toEqual([]);
  },
);
