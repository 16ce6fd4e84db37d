import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { serve } from "../support/scratch.ts";
import { answer, documentOf, ID, install, LIST, OBJECT, refusal, single, TEXT } from "./openapi-support.ts";

const query = (name, schema = TEXT, rest = {}) => ({ name, in: "query", schema, ...rest });

describe("a path parameter", () => {
  test("is one segment, whatever it holds", async () => {
    const pets = await install(single("GET /pets/{id}/toys"));
    const pieces = fc.constantFrom(
      "/",
      ".",
      "..",
      "?",
      "#",
      "%2e",
      "%2F",
      "\\",
      " ",
      "\n",
      "{id}",
      "$&",
      "é",
      "a",
      "-",
    );
    const ids = fc.string({ unit: pieces, minLength: 1 }).filter((id) => id !== "." && id !== "..");
    const property = fc.asyncProperty(ids, async (id) => {
      const { url } = await pets.sent(["go", "--", id]);
      expect(url).not.toMatch(/[?#\\]/);
      expect(url.split("/").map(decodeURIComponent)).toEqual(["", "pets", id, "toys"]);
    });
    await fc.assert(property, { seed: 3, numRuns: 150 });
  });

  test.each([
    ["/pets/{id}", [""], "ID cannot be empty"],
    ["/pets/{id}", ["."], "ID would put '.' in the path"],
    ["/pets/{id}/toys", [".."], "ID would put '..' in the path"],
    ["/files/{name}.{type}", [".", ""], "TYPE cannot be empty"],
    ["/files/.{type}", ["."], "TYPE would put '..' in the path"],
  ])("in %s cannot be %j", async (path, words, cause) => {
    expect(await refusal(await install(single(`GET ${path}`)), ["go", ...words])).toContain(cause);
  });

  test.each([
    [{ schema: LIST }, "a,b c", "a,b%20c"],
    [{ schema: LIST }, '["a,b"]', "a%2Cb"],
    [{ schema: OBJECT }, '{"r":1,"g":2}', "r,1,g,2"],
    [{ schema: OBJECT, explode: true }, '{"r":1,"g":2}', "r=1,g=2"],
    [{ schema: LIST, style: "label" }, "a,b", ".a,b"],
    [{ schema: LIST, style: "label", explode: true }, "a,b", ".a.b"],
    [{ schema: LIST, style: "matrix" }, "a,b", ";v=a,b"],
    [{ schema: LIST, style: "matrix", explode: true }, "a,b", ";v=a;v=b"],
    [{ schema: ID }, "9007199254740993", "9007199254740993"],
  ])("declared as %j sends %s as %s", async (declared, word, segment) => {
    const pets = await install(
      single("GET /a/{v}", { parameters: [{ name: "v", in: "path", ...declared }] }),
    );
    expect((await pets.sent(["go", word])).url).toBe(`/a/${segment}`);
  });

  test("takes its place from the path, and keeps to its enum", async () => {
    const parameters = [query("q"), { name: "kind", in: "path", schema: { enum: ["cat", "dog"] } }];
    const pets = await install(single("GET /{owner}/{kind}?fixed=1#variant", { parameters }));
    expect((await pets.sent(["go", "ada", "cat", "--q=x"])).url).toBe("/ada/cat?fixed=1&q=x");
    expect(await refusal(pets, ["go", "ada", "cow"])).toBe("KIND must be one of cat, dog, not 'cow'.\n");
  });
});

describe("an option", () => {
  test.each([
    [query("v"), ["--v=a&b=c #+é"], "?v=a%26b%3Dc%20%23%2B%C3%A9"],
    [query("v"), ["--v="], "?v="],
    [query("v", TEXT, { allowReserved: true }), ["--v=a/b:c&d#e"], "?v=a/b:c%26d%23e"],
    [query("v", { type: "integer", default: 20 }), [], ""],
    [query("v", { type: ["integer", "null"] }), ["--v", "0"], "?v=0"],
    [query("v", { type: "boolean", default: true }), ["--v=false"], "?v=false"],
    [query("v", { type: "boolean" }), ["--v"], "?v=true"],
    [query("v", LIST), ["--v=a", "--v=b"], "?v=a&v=b"],
    [query("v", LIST, { explode: false }), ["--v=a,b", "--v=c"], "?v=a%2Cb,c"],
    [query("v", LIST, { style: "spaceDelimited" }), ["--v=a", "--v=b"], "?v=a%20b"],
    [query("v", LIST, { style: "pipeDelimited" }), ["--v=a", "--v=b"], "?v=a%7Cb"],
    [query("v", OBJECT), ['--v={"r":1,"g":2}'], "?r=1&g=2"],
    [query("v", OBJECT, { explode: false }), ['--v={"r":1}'], "?v=r,1"],
    [query("v", OBJECT, { style: "deepObject" }), ['--v={"a":{"b":1}}'], "?v%5Ba%5D%5Bb%5D=1"],
    [
      { name: "v", in: "query", content: { "application/json": { schema: OBJECT } } },
      ['--v={"a":1}'],
      "?v=%7B%22a%22%3A1%7D",
    ],
    [query("__proto__"), ["--proto=1"], "?__proto__=1"],
    [query("constructor"), [], ""],
    [query("page[size]"), ["--page-size=1"], "?page%5Bsize%5D=1"],
    [query("$"), ["--query=1"], "?%24=1"],
  ])("declared as %j sends %j", async (parameter, words, search) => {
    const pets = await install(single("GET /a", { parameters: [parameter] }));
    expect((await pets.sent(["go", ...words])).url).toBe(`/a${search}`);
  });

  test.each([
    [query("v", { type: "integer" }), ["--v=1.5"], "invalid int value: '1.5' for '--v'"],
    [query("v", ID), ["--v=x"], "--v must be an integer, not 'x'"],
    [query("v", { type: "array", items: { enum: ["a", "b"] } }), ["--v=a", "--v=c"], "'c'"],
    [query("v", { type: "boolean" }), ["--v=maybe"], "'maybe'"],
    [query("v", OBJECT), ["--v=[1]"], "--v must be a JSON object"],
    [query("v", TEXT, { required: true }), [], "option '--v' is required"],
    [
      { name: "X-V", in: "header" },
      ["--x-v=1\r\nX-Admin: 1"],
      "--x-v is a header, so it cannot hold a line break",
    ],
    [{ name: "X-V", in: "header", schema: OBJECT }, ['--x-v={"a\\nX-Admin":1}'], "--x-v is a header"],
    [{ name: "Host", in: "header" }, ["--host=x"], "unrecognized option '--host'"],
  ])("declared as %j refuses %j", async (parameter, words, cause) => {
    const pets = await install(single("GET /a", { parameters: [parameter] }));
    expect(await refusal(pets, ["go", ...words])).toContain(cause);
  });

  test("never takes the spelling of a global flag, or of another option", async () => {
    const names = ["json", "cwd", "approve", "yes", "help", "quiet", "confirm_production", "trust", "stdin"];
    const parameters = [
      ...names.map((name) => query(name)),
      query("a1"),
      query("a_1"),
      query("id"),
      { name: "ID", in: "header" },
    ];
    const pets = await install(single("DELETE /a", { parameters }));
    const words = [
      "go",
      ...names.map((name) => `--query-${name.replace("_", "-")}=1`),
      "--query-a-1=2",
      "--header-id=3",
    ];
    expect((await pets.run([...words, "--json"])).json.error.code).toBe("APPROVAL_REQUIRED");
    const { url, headers } = await pets.sent([...words, "--approve", "--json", "--quiet"]);
    expect([url, headers.id]).toEqual([`/a?${names.map((name) => `${name}=1`).join("&")}&a_1=2`, "3"]);
  });

  test("fills a header or a cookie, unless the config has fixed it", async () => {
    const parameters = [
      { name: "X-Ids", in: "header", schema: LIST },
      { name: "X-Tenant", in: "header", required: true },
      { name: "theme", in: "cookie" },
    ];
    const config = { headers: { "x-tenant": "acme", Cookie: "a=1" } };
    const pets = await install(single("GET /a", { parameters }), { config });
    const { headers } = await pets.sent(["go", "--x-ids=1", "--x-ids=2 3", "--theme=dark; admin=1"]);
    expect(headers).toMatchObject({
      "x-ids": "1,2 3",
      "x-tenant": "acme",
      cookie: "a=1; theme=dark%3B%20admin%3D1",
    });
    expect(await refusal(pets, ["go", "--x-tenant=other"])).toContain("unrecognized option");
  });
});

test("without baseUrl, the nearest server in the document is used", async () => {
  const { url, requests } = await serve(answer(204));
  const servers = (prefix) => [{ url: `${url}/{stage}`, variables: { stage: { default: prefix } } }];
  const paths = {
    "/a": { get: {} },
    "/b": { servers: servers("path"), get: {}, put: { servers: servers("own") } },
    "/c": { get: { servers: [{ url: "/v2" }] } },
  };
  const pets = await install(documentOf(paths, { servers: servers("root") }), {
    config: { baseUrl: undefined },
  });
  for (const verb of ["get-a", "get-b", "put-b"]) await pets.run([verb]);
  expect(requests.map((request) => request.url)).toEqual(["/root/a", "/path/b", "/own/b"]);
  expect(await refusal(pets, ["get-c"])).toContain(`server '/v2' is not a whole URL. Set "baseUrl"`);
});
