import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT, scratch, serve } from "../support/scratch.ts";
import { httpTool, resultsOf, schemaOf, TEXT, withTools } from "./tool-json-support.ts";

const TOKEN = "dummy-service-token";

/** A reference to a variable, as a definition writes it. */
const variable = (name) => `\${${name}}`;

const echoingUrl = () => serve((request, response) => response.end(request.url));

describe("the request", () => {
  test("POST, PUT and PATCH send the input as JSON, and other methods send no body", async () => {
    const { url } = await serve(({ method, headers, body }, response) => {
      response.end(`${method} ${headers["content-type"]} ${body}`);
    });
    const input_schema = schemaOf({ city: TEXT });
    const tools = [
      ...["POST", "put", "GET", "DELETE"].map((method) =>
        httpTool(url, { name: method, method, input_schema }),
      ),
      httpTool(url, {
        name: "PATCH",
        method: "PATCH",
        headers: { "Content-Type": "application/merge-patch+json" },
      }),
    ];
    const calls = tools.map(({ name }) => [name, { city: "Zürich" }]);
    expect(await resultsOf(tools, calls)).toEqual([
      'POST application/json {"city":"Zürich"}',
      'PUT application/json {"city":"Zürich"}',
      "GET undefined",
      "DELETE undefined",
      'PATCH application/merge-patch+json {"city":"Zürich"}',
    ]);
  });

  test("inputs are percent-encoded, and neither they nor variables are expanded twice", async () => {
    const { url } = await echoingUrl();
    const input_schema = schemaOf({ id: TEXT });
    const tools = [
      httpTool(`${variable("BASE")}/items/$ID?mode=${variable("MODE")}`, { input_schema }),
      httpTool(`${url}/find?q=$INPUT_JSON`, { name: "whole", input_schema }),
    ];
    const calls = [
      ["demo", { id: "../a b?c=d#e\r\n" }],
      ["demo", { id: variable("MODE") }],
      ["demo", { id: "%2e%2e" }],
      ["demo", {}],
      ["whole", { id: "a&b" }],
    ];
    expect(await resultsOf(tools, calls, { BASE: url, MODE: "$ID" })).toEqual([
      "/items/..%2Fa%20b%3Fc%3Dd%23e%0D%0A?mode=$ID",
      "/items/%24%7BMODE%7D?mode=$ID",
      "/items/%252e%252e?mode=$ID",
      expect.stringContaining("cannot be empty or left out"),
      "/find?q=%7B%22id%22%3A%22a%26b%22%7D",
    ]);
  });

  test("an input that would lead to another path or host sends nothing", async () => {
    const { url, requests } = await echoingUrl();
    const input_schema = schemaOf({ id: TEXT, ext: TEXT });
    const tools = [
      httpTool(`${url}/items/$ID$EXT/notes`, { input_schema }),
      httpTool(`${variable("BASE")}$ID`, { name: "open", input_schema }),
    ];
    const calls = [
      ...[{ id: ".." }, { id: "." }, { id: "" }, { id: ".", ext: "." }].map((input) => ["demo", input]),
      ["open", { id: "" }],
    ];
    const refusal = (value) =>
      `An input in the URL's path cannot be ${value}: the request would go to another path.`;
    expect(await resultsOf(tools, calls, { BASE: url })).toEqual([
      ...["'..'", "'.'", "empty or left out", "'..'"].map(refusal),
      expect.stringContaining("an input cannot choose the host"),
    ]);
    expect(requests).toEqual([]);
  });

  test("headers take variables but no input, and auth_env adds none", async () => {
    const { url, requests } = await echoingUrl();
    const headers = { "X-Key": `key ${variable("KEY")}`, "X-City": "$CITY" };
    const tool = httpTool(url, { headers, auth_env: "LOGIN", input_schema: schemaOf({ city: TEXT }) });
    const place = await withTools([tool]);
    const run = (env) => place.belay(["run", "demo", "--city", "Paris"], { env });

    expect(await run({ KEY: TOKEN })).toMatchObject({
      stderr: expect.stringContaining("needs LOGIN"),
      exitCode: 4,
    });
    expect(await run({ LOGIN: "me" })).toMatchObject({
      stderr: expect.stringContaining("needs KEY"),
      exitCode: 2,
    });
    expect(await run({ LOGIN: "me", KEY: "a\r\nX-More: b" })).toMatchObject({
      stderr: expect.stringContaining('"headers.X-Key" holds a line break'),
      exitCode: 2,
    });
    expect(requests).toEqual([]);

    await run({ LOGIN: "me", KEY: `${TOKEN}\r\n` });
    expect(requests[0].headers).toEqual({
      "x-key": `key ${TOKEN}`,
      "x-city": "$CITY",
      "user-agent": expect.stringMatching(/^belay\//),
      host: expect.any(String),
      connection: expect.any(String),
    });
  });
});

describe("the reply", () => {
  test("a failure gives its mapped message or the body's start, and a redirect is not followed", async () => {
    const { url, requests } = await serve((request, response) => {
      response
        .writeHead(Number(request.url.slice(1)), { location: "/200" })
        .end(`${"x".repeat(495)}${TOKEN}`);
    });
    const place = await withTools([
      httpTool(`${url}/$STATUS`, {
        auth_env: "LOGIN",
        error_map: { 404: "No such city." },
        input_schema: schemaOf({ status: TEXT }),
      }),
    ]);
    const run = (status) =>
      place.belay(["run", "demo", "--status", status, "--json"], { env: { LOGIN: TOKEN } });
    const body = `${"x".repeat(495)}<REDACTED>`;
    expect(await run("404")).toMatchObject({
      json: {
        error: { code: "UPSTREAM_ERROR", message: "HTTP 404: No such city.", details: { status: 404, body } },
      },
      exitCode: 1,
    });
    expect((await run("500")).json.error.message).toBe(`HTTP 500: ${body.slice(0, 500)}`);
    expect((await run("401")).exitCode).toBe(4);
    expect((await run("302")).json.error.message).toBe("HTTP 302: redirects to /200, which is not followed");
    expect(requests).toHaveLength(4);
  });

  test("the timeout covers a body that never ends", async () => {
    const { url } = await serve((_request, response) => response.write("start"));
    const place = await withTools([httpTool(url, { timeout: 300 })]);
    expect(await place.belay(["run", "demo"])).toMatchObject({
      stderr: `demo: The request to ${url} timed out after 300 ms.\n`,
      exitCode: 5,
    });
  });
});

test("tool test passes a healthcheck below 500, sends it no credential, and says when there is none", async () => {
  const { url, requests } = await serve((request, response) =>
    response.writeHead(Number(request.url.slice(1))).end(),
  );
  const headers = { Authorization: variable("KEY") };
  const place = await withTools(
    [
      httpTool(url, { headers, healthcheck_url: `${url}/${variable("STATUS")}` }),
      httpTool(url, { name: "bare", headers }),
    ],
    { env: { KEY: TOKEN } },
  );
  const check = (name, env) => place.belay(["tool", "test", name], { env });
  const outcome = (row, exitCode) => ({ stdout: expect.stringMatching(row), exitCode });
  expect(await check("demo", { STATUS: "404" })).toMatchObject(outcome(/healthcheck +passed +HTTP 404/, 0));
  expect(await check("demo", { STATUS: "503" })).toMatchObject(outcome(/healthcheck +failed +HTTP 503/, 1));
  expect(await check("bare", {})).toMatchObject(outcome(/healthcheck +skipped +None is configured/, 0));
  expect(await check("bare", { KEY: "" })).toMatchObject(outcome(/variables +failed .*needs KEY/, 1));
  expect(requests.map((request) => [request.method, request.headers.authorization])).toEqual([
    ["GET", undefined],
    ["GET", undefined],
  ]);
});

test("credentials typed into a definition are not shown", async () => {
  const { url } = await echoingUrl();
  const headers = { Authorization: "Bearer dummy-header-token" };
  const place = await withTools([httpTool(`${url}/?api_key=${TOKEN}&units=kilometres`, { headers })]);
  expect((await place.belay(["tool", "info", "demo", "--json"])).json).toMatchObject({
    url: `${url}/?api_key=<REDACTED>&units=kilometres`,
    headers: { Authorization: "Bearer <REDACTED>" },
  });
  expect((await place.belay(["run", "demo"])).stdout).toBe("/?api_key=<REDACTED>&units=kilometres\n");
});

test("the latest-release example calls its API", async () => {
  const { url, requests } = await serve((_request, response) => response.end('{"tag_name":"v2"}'));
  const place = await scratch({ env: { GITHUB_API_URL: url, GITHUB_TOKEN: TOKEN } });
  await place.belay(["tool", "install", join(ROOT, "examples/tool-json/latest-release/TOOL.json")]);
  const run = await place.belay(["run", "latest-release", "--owner", "acme", "--repo", "shop", "--json"]);
  expect(run.json).toEqual({ tag_name: "v2" });
  expect(requests).toMatchObject([
    { url: "/repos/acme/shop/releases/latest", headers: { authorization: `Bearer ${TOKEN}` } },
  ]);
});
