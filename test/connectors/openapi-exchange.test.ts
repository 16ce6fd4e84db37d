import { describe, expect, test } from "vitest";
import { serve } from "../support/scratch.ts";
import { answer, install, single } from "./openapi-support.ts";

const securitySchemes = {
  bearer: { type: "http", scheme: "Bearer" },
  basic: { type: "http", scheme: "basic" },
  digest: { type: "http", scheme: "digest" },
  oauth: { type: "oauth2", flows: {} },
  oidc: { type: "openIdConnect" },
  header: { type: "apiKey", in: "header", name: "X-Key" },
  query: { type: "apiKey", in: "query", name: "key" },
  cookie: { type: "apiKey", in: "cookie", name: "sid" },
};

/** `"a+b c"` needs both a and b, or else c. A dash stands for no credentials. */
function secured(requirements, route = "GET /a", operation = {}) {
  const names = (requirement) => (requirement === "-" ? [] : requirement.split("+"));
  const security = requirements
    .split(" ")
    .map((each) => Object.fromEntries(names(each).map((name) => [name, []])));
  return single(route, operation, { security, components: { securitySchemes } });
}

const credentialsIn = ({ url, headers }) =>
  [url.split("?")[1], headers.authorization, headers["x-key"], headers.cookie].filter(Boolean);

describe("credentials", () => {
  const token = { token: "T" };
  test.each([
    ["bearer", token, ["Bearer T"]],
    ["oauth", token, ["Bearer T"]],
    ["oidc", token, ["Bearer T"]],
    ["header", token, ["T"]],
    ["query", { api_key: "K&=" }, ["key=K%26%3D"]],
    ["cookie", { apiKey: "K==" }, ["sid=K=="]],
    ["basic", { username: "zoë", password: "p:w" }, ["Basic em/DqzpwOnc="]],
    ["basic", { username: "key" }, ["Basic a2V5Og=="]],
    ["header bearer", token, ["Bearer T"]],
    ["header bearer", { ...token, apiKey: "K" }, ["K"]],
    ["header+bearer", { ...token, apiKey: "K" }, ["Bearer T", "K"]],
    ["header+query", { apiKey: "K", credentials: { query: "Q" } }, ["key=Q", "K"]],
    ["bearer", { headers: { Authorization: "token T" } }, ["token T"]],
    ["- bearer", token, ["Bearer T"]],
    ["- bearer", {}, []],
  ])("for %s come from %j", async (requirements, config, expected) => {
    const pets = await install(secured(requirements), { config });
    expect(credentialsIn(await pets.sent(["go"]))).toEqual(expected);
  });

  test.each([
    ["bearer basic", { token: "" }, '"token", or "username" and "password"'],
    ["header+bearer", token, '"apiKey" with "token"'],
    ["header+query", { apiKey: "K" }, '"credentials.header" with "credentials.query"'],
    ["digest", token, "HTTP digest authentication (which Belay does not support)"],
  ])("for %s are missing from %j", async (requirements, config, advice) => {
    const pets = await install(secured(requirements), { config });
    const { exitCode, json } = await pets.run(["go", "--json"]);
    expect([exitCode, pets.requests.length]).toEqual([4, 0]);
    expect(json.error.message).toBe(
      `This needs credentials: ${advice}. Set them in the config of belay.yaml: clis.pets.`,
    );
    expect((await pets.run(["go", "--help"])).exitCode).toBe(0);
  });

  test.each([
    ["declares no scheme", single("GET /a"), ["Bearer T"]],
    [
      "never applies its scheme",
      single("GET /a", {}, { components: { securitySchemes: { key: securitySchemes.query } } }),
      ["key=T"],
    ],
    ["makes the operation public", secured("bearer", "GET /a", { security: [] }), []],
  ])("when the document %s", async (_what, document, expected) => {
    expect(credentialsIn(await (await install(document, { config: token })).sent(["go"]))).toEqual(expected);
  });

  test("cannot be replaced from the line", async () => {
    const parameters = [
      { name: "key", in: "query", required: true },
      { name: "filter", in: "query", schema: { type: "object" } },
    ];
    const pets = await install(secured("query", "GET /a", { parameters }), { config: token });
    expect((await pets.sent(["go", '--filter={"key":"other","a":1}'])).url).toBe("/a?a=1&key=T");
  });
});

describe("a redirect", () => {
  const config = {
    token: "dummy-token",
    credentials: { header: "dummy-header", query: "dummy-query", cookie: "dummy-cookie" },
    headers: { "X-Tenant": "dummy-tenant" },
  };
  const everything = (route, operation) => secured("bearer+header+query+cookie", route, operation);
  const moving = (status, location) => (request, response) => {
    const isFirst = request.url.startsWith("/a");
    (isFirst ? answer(status, "", { location: location(request) }) : answer(200, { done: true }))(
      request,
      response,
    );
  };

  test("within the origin keeps the credentials", async () => {
    const pets = await install(everything(), { config, handle: moving(301, () => "/b") });
    expect(credentialsIn(await pets.sent(["go"]))).toEqual([
      "key=dummy-query",
      "Bearer dummy-token",
      "dummy-header",
      "sid=dummy-cookie",
    ]);
  });

  test("to another origin loses them for good, even a key copied into its URL", async () => {
    const other = await serve(moving(302, () => `${pets.url}/back`));
    const pets = await install(everything(), {
      config,
      handle: moving(302, ({ url }) => `${other.url}${url}&sig=a%2fb+c`),
    });
    const back = await pets.sent(["go"]);
    expect([other.requests[0].url, back.url]).toEqual(["/a?sig=a%2fb+c", "/back"]);
    expect(JSON.stringify([other.requests[0].headers, back.headers])).not.toContain("dummy");
  });

  const writing = everything("POST /a", { requestBody: { content: { "text/plain": {} } } });
  test.each([
    [303, ["POST x", "GET "], 0],
    [307, ["POST x", "POST x"], 0],
    [301, ["POST x"], 1],
    [302, ["POST x"], 1],
  ])("of a write with %i sends %j", async (status, expected, exitCode) => {
    const pets = await install(writing, { config, handle: moving(status, () => "/b") });
    expect((await pets.run(["go", "--body=x"])).exitCode).toBe(exitCode);
    expect(pets.requests.map(({ method, body }) => `${method} ${body}`)).toEqual(expected);
  });

  test("never takes a write to another origin", async () => {
    const other = await serve(answer(204));
    const pets = await install(writing, { config, handle: moving(307, () => other.url) });
    expect((await pets.run(["go", "--body=x", "--json"])).json.error.details).toEqual({
      status: 307,
      location: other.url,
    });
    expect(other.requests).toEqual([]);
  });

  test("in a circle ends", async () => {
    const pets = await install(single("GET /a"), { handle: moving(302, () => "/a") });
    expect((await pets.run(["go"])).stderr).toContain("redirects more than 5 times");
  });
});

describe("a response", () => {
  const typed = (type) => ({ "content-type": type });
  const call = async (handle, argv = ["--json"], options = {}) =>
    (await install(single("GET /a"), { handle })).run(["go", ...argv], options);

  test.each([
    ["an object", answer(200, { snake_case: null }), { snake_case: null }],
    ["an empty array", answer(200, []), { count: 0, items: [], message: "No results." }],
    [
      "a page",
      answer(200, [1], { link: '</a?p=0>; rel="prev", </a?p=2>; rel="next"' }),
      { count: 1, items: [1], nextPage: "/a?p=2", nextCursor: "p=2", next: "pets go --json --cursor=p=2" },
    ],
    ["a number", answer(200, 7), { value: 7 }],
    [
      "a 64-bit id",
      answer(
        200,
        '{"id":9007199254740993,"n":9007199254740991,"s":"\\" 9007199254740993"}',
        typed("application/hal+json"),
      ),
      { id: "9007199254740993", n: 9007199254740991, s: '" 9007199254740993' },
    ],
    ["nothing", answer(201, "", { location: "/a/1" }), { ok: true, status: 201, location: "/a/1" }],
    ["no change", answer(304), { ok: true, status: 304 }],
    [
      "text",
      answer(200, "[1]", typed("text/plain")),
      { status: 200, contentType: "text/plain", text: "[1]" },
    ],
    [
      "broken JSON",
      answer(200, "{", typed("application/json")),
      { status: 200, contentType: "application/json", text: "{" },
    ],
    [
      "bytes",
      answer(200, Buffer.from([0, 255]), typed("image/png")),
      { status: 200, contentType: "image/png", bytes: 2, base64: "AP8=" },
    ],
  ])("of %s is one object under --json", async (_what, handle, expected) => {
    const { exitCode, json } = await call(handle);
    expect([exitCode, json]).toEqual([0, expected]);
  });

  test("is exact in a pipe, and harmless at a terminal", async () => {
    const text = answer(200, "a\u001b[2J\r\n", typed("text/plain"));
    expect((await call(text, [])).stdout).toBe("a\u001b[2J\r\n");
    expect((await call(text, [], { answers: [] })).stdout).toBe("a\\u001b[2J\n");
    expect(await call(answer(200, "\u001b", typed("image/png")), [], { answers: [] })).toMatchObject({
      stdout: "",
      stderr: "The response is 1 byte of image/png. Redirect the output to a file to keep it.\n",
    });
  });

  test("to HEAD is its headers, without cookies", async () => {
    const pets = await install(single("HEAD /a"), {
      handle: answer(200, "", { etag: "v1", "set-cookie": "s=1" }),
    });
    const { headers } = (await pets.run(["go", "--json"])).json;
    expect([headers.etag, headers["set-cookie"]]).toEqual(["v1", undefined]);
  });

  test.each([
    [404, { message: "No such pet" }, ": No such pet"],
    [422, { message: "Invalid", errors: [{ field: "name" }] }, ': Invalid [{"field":"name"}]'],
    [403, { error: { message: "Not yours" } }, ": Not yours"],
    [400, { code: { n: 7 } }, ': {"code":{"n":7}}'],
    [502, "Bad\ngateway", ": Bad gateway"],
    [500, undefined, ""],
  ])("of %i keeps its status and body", async (status, body, reason) => {
    const { exitCode, json } = await call(answer(status, body));
    const message = `GET /a answered HTTP ${status}${reason}`;
    expect([exitCode, json]).toEqual([
      1,
      { error: { code: "UPSTREAM_ERROR", message, details: { status, body } } },
    ]);
  });

  test("that echoes a login shows none of it, even where the message is cut", async () => {
    const handle = (request, response) =>
      answer(400, "x".repeat(280) + request.headers.authorization)(request, response);
    const pets = await install(secured("basic"), {
      config: { username: "ada", password: "dummy-password" },
      handle,
    });
    expect((await pets.run(["go"])).stderr).toMatch(/xBasic <REDACTED>\n$/);
  });

  test("that never comes is exit 5", async () => {
    const pets = await install(single("POST /a"), { config: { timeoutSeconds: 0.05 }, handle() {} });
    expect(await pets.run(["go"])).toMatchObject({
      exitCode: 5,
      stderr: expect.stringContaining("may have been made"),
    });
  });
});
