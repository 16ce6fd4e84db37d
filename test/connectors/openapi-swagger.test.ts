import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { install, LIST } from "./openapi-support.ts";

const swagger = (paths, rest = {}) => ({
  swagger: "2.0",
  info: { title: "Pets", version: "1" },
  paths,
  ...rest,
});
const go = (method, operation, rest) =>
  swagger({ "/a": { [method]: { operationId: "go", ...operation } } }, rest);

test("a body is found through references, and a path's parameters wherever they stand", async () => {
  const pets = await install(
    swagger(
      {
        "/pets/{id}": {
          put: { operationId: "go", produces: ["text/plain"], parameters: [{ $ref: "#/parameters/dry" }] },
          parameters: [{ name: "id", in: "path", type: "integer" }, { $ref: "#/parameters/pet" }],
          "x-owner": "pets",
        },
      },
      {
        produces: ["application/json"],
        parameters: {
          dry: { name: "dry", in: "query", type: "boolean" },
          pet: { name: "pet", in: "body", schema: { $ref: "#/definitions/Pet" } },
        },
        definitions: {
          Pet: { properties: { age: { type: "integer" }, mother: { $ref: "#/definitions/Pet" } } },
        },
      },
    ),
  );
  const { url, body, headers } = await pets.sent(["go", "7", "--dry", "--age", "3"]);
  expect([url, body, headers.accept]).toEqual(["/pets/7?dry=true", '{"age":3}', "text/plain"]);
});

test("lists are written in their collectionFormat, which is commas unless it says otherwise", async () => {
  const list = (name, place, collectionFormat) => ({ name, in: place, ...LIST, collectionFormat });
  const parameters = [
    list("a", "query"),
    list("b", "query", "multi"),
    list("c", "formData"),
    list("d", "formData", "multi"),
  ];
  const pets = await install(go("post", { parameters }));
  const { url, body, headers } = await pets.sent(
    ["go", ..."abcd"].flatMap((name, index) => (index ? [`--${name}=1`, `--${name}=2`] : name)),
  );
  expect([url, body, headers["content-type"]]).toEqual([
    "/a?a=1,2&b=1&b=2",
    "c=1,2&d=1&d=2",
    "application/x-www-form-urlencoded",
  ]);
  await expect(install(go("get", { parameters: [list("a", "query", "tsv")] }))).rejects.toThrow("as 'tsv'");
});

test("a form with a file is multipart, and its fields keep their choices", async () => {
  const parameters = [
    { name: "photo", in: "formData", type: "file" },
    { name: "size", in: "formData", type: "string", enum: ["s", "l"] },
  ];
  const pets = await install(go("post", { parameters }));
  const photo = join(pets.home, "rex.txt");
  writeFileSync(photo, "woof");
  expect((await pets.sent(["go", "--photo", photo])).body).toMatch(/name="photo"; filename="rex.txt".*woof/s);
  expect((await pets.run(["go", "--size", "xl"])).exitCode).toBe(2);
});

const key = (place, name, description) => ({ type: "apiKey", in: place, name, description });

test.each([
  [{ q: key("query", "token"), s: key("header", "Sudo"), h: key("header", "X-Token") }, "x-token", "dummy"],
  [
    { q: key("query", "token"), h: key("header", "Authorization", 'Put "token" first') },
    "authorization",
    "token dummy",
  ],
  [{ Bearer: key("header", "Authorization") }, "authorization", "Bearer dummy"],
  [{ h: key("header", "Authorization", "Your API token") }, "authorization", "dummy"],
])(
  "a token goes in a header rather than the query, with the word that is asked for: %#",
  async (securityDefinitions, name, value) => {
    const security = Object.keys(securityDefinitions).map((id) => ({ [id]: [] }));
    const pets = await install(go("get", {}, { securityDefinitions, security }), {
      config: { token: "dummy" },
    });
    const { url, headers } = await pets.sent(["go"]);
    expect([url, headers[name], headers.sudo]).toEqual(["/a", value, undefined]);
  },
);

test("YAML may leave the edition unquoted", async () => {
  const pets = await install("swagger: 2.0\npaths:\n  /a:\n    get:\n");
  expect((await pets.sent(["get-a"])).url).toBe("/a");
});
