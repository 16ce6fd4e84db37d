import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { loadWorkspace } from "../../src/index.ts";
import { BELAY, scratch, serve } from "../support/scratch.ts";
import { answer, documentOf } from "./openapi-support.ts";

const operation = (operationId, tag) => ({ operationId, tags: [tag] });

const SHOP = documentOf({
  "/orders": { get: operation("listOrders", "Order Book"), post: operation("addOrder", "Order Book") },
  "/orders/purge": { post: operation("purgeOrders", "Order Book") },
  "/orders/find": { post: operation("findOrders", "Order Book") },
  "/admin/users": { get: operation("adminListUsers", "admin") },
});

async function shop(entry, document = SHOP) {
  const server = await serve(answer(200, { done: true }));
  const clis = { shop: { openapi: "./shop.json", config: { baseUrl: server.url }, ...entry } };
  return { ...server, ...(await scratch({ files: { "shop.json": document, "belay.yaml": { clis } } })) };
}

/** What each of the shop's commands comes to without a person: its exit code. */
async function outcomes(entry) {
  const { project } = await shop(entry);
  const workspace = await loadWorkspace(`${project}/belay.yaml`);
  onTestFinished(() => workspace.close());
  const lines = ["list-orders", "add-order", "purge-orders", "find-orders"].map(
    (verb) => `order-book ${verb}`,
  );
  const codes = [];
  for (const line of [...lines, "admin list-users"])
    codes.push((await workspace.execute(`shop ${line}`)).exitCode);
  return codes.join(" ");
}

test.each([
  [{}, "0 0 0 0 0"],
  [{ include: ["Order Book"] }, "0 0 0 0 2"],
  [{ include: ["listOrders", "admin list-*"] }, "0 2 2 2 0"],
  [{ include: "order-book", exclude: ["POST /orders/*"] }, "0 0 2 2 2"],
  [{ exclude: ["adminListUsers", "*-orders"] }, "2 0 2 2 2"],
  [{ effects: { purgeOrders: "destructive" } }, "0 0 3 0 0"],
  [{ effects: null }, "0 0 0 0 0"],
  [{ production: true, effects: { "POST /orders/find": "read" } }, "0 3 3 0 0"],
])("an install with %j", async (entry, codes) => {
  expect(await outcomes(entry)).toBe(codes);
});

test.each([
  [{ exclude: ["admni"] }, `"exclude" has 'admni', which names no command. Did you mean 'admin'?`],
  [{ include: ["admin"], exclude: ["admin"] }, "leave no command"],
  [{ include: [{ tag: "admin" }] }, '"include" must be a list of commands'],
  [{ effects: { purgeOrders: "delete" } }, "must be one of: read, write, destructive"],
  [{ production: "yes" }, '"production" must be true or false'],
])("an install with %j is refused", async (entry, cause) => {
  await expect(outcomes(entry)).rejects.toThrow(cause);
});

test("a document by URL is fetched when it is trusted, and that copy is used until it is trusted again", async () => {
  let paths = { "/a": { get: { operationId: "first" } } };
  const { url, requests } = await serve((request, response) => {
    const body =
      request.url === "/docs/api.json" ? { swagger: "2.0", basePath: "/v1", paths } : { done: true };
    answer(200, body)(request, response);
  });
  const { belay } = await scratch({
    files: { "belay.yaml": { clis: { api: { openapi: `${url}/docs/api.json` } } } },
  });
  expect((await belay(["run", "api", "first", "--json"])).json.error.code).toBe("TRUST_REQUIRED");
  expect(requests).toEqual([]);

  await belay(["trust"]);
  paths = { "/b": { get: { operationId: "second" } } };
  await belay(["run", "api", "first"]);
  await belay(["trust"]);
  await belay(["run", "api", "second"]);
  expect(requests.map((each) => each.url)).toEqual(["/docs/api.json", "/v1/a", "/docs/api.json", "/v1/b"]);
});

test.each([
  [["run", "--trust", "shop", "--mcp"], ""],
  [["mcp", "serve", "--trust"], "shop_"],
])("a large API is served by %j as search and call, behind the same gate", async (words, prefix) => {
  const filler = Array.from({ length: 60 }, (_, index) => [`/thing${index}`, { get: {} }]);
  const document = documentOf({ ...SHOP.paths, ...Object.fromEntries(filler) });
  const {
    env,
    project: cwd,
    requests,
  } = await shop({ effects: { purgeOrders: "destructive" }, exclude: ["admin"] }, document);
  const client = new Client({ name: "test", version: "1.0.0" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [BELAY, ...words], env, cwd }),
  );
  onTestFinished(() => client.close());
  const use = async (verb, input) =>
    (await client.callTool({ name: prefix + verb, arguments: input })).structuredContent;

  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names.filter((name) => name.startsWith(prefix))).toEqual([`${prefix}search`, `${prefix}call`]);
  const [best] = (await use("search", { query: "list the orders" })).items;
  expect(best).toMatchObject({ name: `${prefix}order-book_list-orders`, inputSchema: { type: "object" } });
  expect(await use("call", { name: best.name })).toEqual({ done: true });

  const refusal = async (name, input) => (await use("call", { name: prefix + name, input })).error.code;
  expect(await refusal("order-book_list-orders", { approve: true })).toBe("USAGE");
  expect(await refusal("order-book_purge-orders")).toBe("APPROVAL_REQUIRED");
  expect(await refusal("admin_list-users")).toBe("USAGE");
  expect(requests.map(({ url }) => url)).toEqual(["/orders"]);
});
