import { describe, expect, test } from "vitest";
import { effectOf, leafPaths } from "../../src/program/node.ts";
import { documentOf, install, refusal, single } from "./openapi-support.ts";

/** Each command's words, with its aliases, by the route that its help ends with. */
async function commands(paths) {
  const { spec } = await install(documentOf(paths));
  const words = (path) => path.slice(1).map(({ name, aliases }) => [name, ...aliases].join("|"));
  return Object.fromEntries(leafPaths(spec).map((path) => [path.at(-1).epilog, words(path).join(" ")]));
}

describe("names", () => {
  test("come from the id and the first tag, or else from the route", async () => {
    expect(
      await commands({
        "/": { get: {} },
        "/pets": {
          get: { operationId: "listPets" },
          post: { operationId: "add_pet", tags: ["Pet Store", "x"] },
        },
        "/pets/{petId}/toys": { put: {}, get: { operationId: "???", tags: ["!"] } },
        "/issues": { get: { operationId: "issues/list-for-repo", tags: ["issues"] } },
        "/odd": { get: { operationId: "__proto__", tags: ["constructor"] } },
      }),
    ).toEqual({
      "GET /": "get",
      "GET /pets": "list-pets",
      "POST /pets": "pet-store add-pet",
      "PUT /pets/{petId}/toys": "put-pets-by-pet-id-toys",
      "GET /pets/{petId}/toys": "get-pets-by-pet-id-toys",
      "GET /issues": "issues list-for-repo|issues-list-for-repo",
      "GET /odd": "constructor proto",
    });
  });

  test("that clash are settled the same way in any order", async () => {
    const paths = {
      "/a": { get: { operationId: "find" } },
      "/b": { get: { operationId: "Find" }, post: { operationId: "find" } },
      "/c": { get: { operationId: "findGet" }, put: { operationId: "pets" } },
      "/d": { get: {} },
      "/e": { get: { operationId: "getD" } },
      "/f": {
        get: { operationId: "pets/list", tags: ["pets"] },
        put: { operationId: "list", tags: ["Pets"] },
      },
    };
    const expected = {
      "GET /a": "find",
      "GET /b": "find-get-2",
      "POST /b": "find-post",
      "GET /c": "find-get",
      "PUT /c": "pets-put",
      "GET /d": "get-d-2",
      "GET /e": "get-d",
      "GET /f": "pets pets-list",
      "PUT /f": "pets list",
    };
    expect(await commands(paths)).toEqual(expected);
    expect(await commands(Object.fromEntries(Object.entries(paths).reverse()))).toEqual(expected);
  });
});

test("GET and HEAD read, DELETE is destructive, and other methods write", async () => {
  const item = { get: {}, head: {}, delete: {}, post: {}, put: {}, patch: {}, options: {}, trace: {} };
  const { spec } = await install(documentOf({ "/": item }));
  expect(spec.subcommands.map(effectOf)).toEqual(["read", "read", "destructive", ...Array(5).fill("write")]);
});

test("references are followed through paths, parameters, escapes and cycles", async () => {
  const ref = (name) => ({ $ref: `#/components/${name}` });
  const pets = await install(
    documentOf(
      { "/nodes": ref("pathItems/nodes") },
      {
        components: {
          pathItems: {
            nodes: {
              parameters: [ref("parameters/a~1b%20c"), { name: "depth", in: "query", required: true }],
              post: {
                operationId: "go",
                parameters: [{ name: "depth", in: "query" }],
                requestBody: ref("requestBodies/node"),
              },
            },
          },
          parameters: { "a/b c": ref("parameters/page"), page: { name: "page", in: "query" } },
          requestBodies: { node: { content: { "application/json": { schema: ref("schemas/Node") } } } },
          schemas: {
            Node: {
              allOf: [
                ref("schemas/Node"),
                { properties: { next: ref("schemas/Node"), nest: ref("schemas/Nest") } },
              ],
            },
            Nest: { type: "array", items: ref("schemas/Nest"), example: { $ref: "./only-data.json" } },
          },
        },
      },
    ),
  );
  const { url, body } = await pets.sent(["go", "--page=2", '--next={"next":{}}', "--nest=[[]]"]);
  expect([url, body]).toEqual(["/nodes?page=2", '{"next":{"next":{}},"nest":[[]]}']);
});

test("YAML may leave keys blank and numbers unquoted, and may contain itself", async () => {
  const pets = await install(`openapi: 3.0
paths:
  /a:
    get:
      operationId: 404
      description:
      parameters:
        - { name: v, in: query, schema: &v { type: string, enum: [1, true, null], not: *v } }
      responses:
        200:
`);
  expect((await pets.sent(["404", "--v", "1"])).url).toBe("/a?v=1");
});

test("hundreds of operations may share one YAML anchor", async () => {
  const paths = Array.from({ length: 300 }, (_, index) => `  /p${index}: { get: { parameters: [*page] } }\n`);
  const pets = await install(
    `openapi: 3.1.0\nx-page: &page { name: page, in: query }\npaths:\n${paths.join("")}`,
  );
  expect((await pets.sent(["get-p299", "--page=2"])).url).toBe("/p299?page=2");
});

test("a document's text cannot drive the terminal", async () => {
  const pets = await install(single("GET /a", { summary: "Red \u001b[31m[link](https://x.example)" }));
  expect((await pets.run(["go", "--help"])).stdout).toContain("\nRed \\u001b[31mlink\n");
});

const withParameter = (parameter, rest) => single("GET /a", { parameters: [parameter] }, rest);

test("an operation with a fault says so, and costs no other", async () => {
  const elsewhere = { $ref: "./common.yaml#/thing" };
  const pets = await install(
    documentOf({
      "/a": { get: { operationId: "good", responses: { 200: elsewhere } }, gte: {} },
      "/b": { post: { operationId: "bad", tags: ["toys"], requestBody: elsewhere } },
      "/c": elsewhere,
    }),
  );
  expect((await pets.sent(["good"])).url).toBe("/a");
  expect((await pets.run(["--help"])).stdout).toContain("faults in the document: gte-a, any-c, toys bad.");
  expect(await refusal(pets, ["toys", "bad", "--name", "Rex"])).toContain(
    "requestBody: $ref './common.yaml#/thing' is external",
  );
});

test.each([
  [{ swagger: "1.2" }, 'pets.json: "swagger" is 1.2'],
  [{ openapi: "3.2.0" }, '"openapi" is 3.2.0, and Belay reads 3.0 and 3.1'],
  [{ openapi: "3.10.0" }, '"openapi" is 3.10.0'],
  ["", "pets.yaml: is not an OpenAPI document"],
  [[], "is not an OpenAPI document"],
  ["openapi: 3.1.0\npaths: [\n  x: {", "pets.yaml:3: not valid YAML"],
  [Buffer.from("openapi: 3.1.0", "utf16le"), "Save it as UTF-8"],
  [documentOf({}), "paths: there is no operation to call"],
  [single("GTE /a"), "paths./a.gte: this is not a method"],
  [Buffer.from("openapi: 3.1.0 # café", "latin1"), "Save it as UTF-8"],
  [documentOf([]), '"paths": expected a map'],
  [documentOf({ "@other.example/a": { get: {} } }), "a path starts with a slash"],
  [single("GET /a", { tags: "pets" }), 'paths./a.get: "tags": expected array, received string'],
  [single("GET /a", { security: [{ key: [] }] }), "paths./a.get.security: there is no scheme 'key'"],
  [
    single("GET /a", {}, { components: { securitySchemes: { k: { type: "key" } } } }),
    'securitySchemes.k: "type"',
  ],
  [withParameter({ in: "query" }), 'paths./a.get.parameters.0: "name": expected text'],
  [withParameter({ $ref: "#/constructor" }), "parameters.0: $ref '#/constructor' points to nothing"],
  [withParameter({ $ref: "#/loop" }, { loop: { $ref: "#/loop" } }), "$ref '#/loop' leads only to itself"],
  [withParameter({ $ref: "./common.yaml#/page" }), "parameters.0: $ref './common.yaml#/page' is external"],
])("bad document %# is refused with its cause", async (document, cause) => {
  await expect(install(document)).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringContaining(cause),
  });
});

test("a document over the size limit is refused", async () => {
  await expect(install(Buffer.alloc(65 * 2 ** 20, " "))).rejects.toThrow("is over the limit of 64 MiB");
});

test.each([
  [{ tokn: "x" }, `unknown config key "tokn". Did you mean 'token'?`],
  [{ baseUrl: "pets.example" }, '"baseUrl" must be a URL starting with http'],
  [{ baseUrl: "http://me:pw@127.0.0.1" }, '"baseUrl" holds a login'],
  [{ username: "me", password: 1234 }, '"password": must be text. Put it in quotes.'],
  [{ password: "pw" }, '"password" needs a "username"'],
  [{ username: "a:b" }, '"username" cannot hold a colon'],
  [{ token: "abc\n" }, '"token" holds a line break'],
  [{ apiKey: "abc" }, "the document declares no apiKey scheme"],
  [{ credentials: { berer: "abc" } }, `"credentials.berer" names no security scheme. Did you mean 'bearer'?`],
  [{ headers: { "X-A": "1\r\nX-B: 2" } }, '"X-A" holds a line break'],
  [{ headers: { "X A": "1" } }, "'X A', which is not a header name"],
  [{ timeout_seconds: 0 }, "must be a number of seconds above zero"],
])("the config %j is refused", async (config, cause) => {
  await expect(install(single("GET /a"), { config })).rejects.toMatchObject({
    exitCode: 2,
    message: expect.stringContaining(cause),
  });
});
