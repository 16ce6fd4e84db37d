import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { calls, offered, old, withServers } from "./mcp-fixtures/servers.ts";

const INVOICE = {
  name: "refundInvoice",
  description: "Give a customer's money back",
  inputSchema: { type: "object", properties: { id: { type: "integer" } }, required: ["id"] },
};

/** Each definition is about a thousand tokens. */
const catalogue = (size) => [
  ...Array.from({ length: size - 1 }, (_, index) => ({
    name: `report_${index}`,
    description: "Summarise the figures of a period. ".repeat(125),
  })),
  INVOICE,
];

const withCatalogue = (size, options = {}) =>
  withServers({ big: old() }, { ...options, files: { "tools.json": catalogue(size) } });

test("140 tools cost the same as 10, and each can be found and called", async () => {
  const place = await withCatalogue(140, {
    script: [
      calls(
        ["ToolSearch", { query: "refunds for customers" }],
        ["ToolSearch", { query: "select:mcp__big__report_77, mcp__big__refundInvoic" }],
        ["ToolSearch", { query: "*" }],
        ["ToolSearch", { query: "zebra" }],
      ),
      calls(
        ["CallTool", { name: "mcp__big__refundInvoice", input: { id: 7 } }],
        ["CallTool", { name: "mcp__big__refundInvoice", input: {} }],
        ["mcp__big__report_138"],
      ),
      say("Done."),
      say("Again."),
    ],
  });
  await place.belay(["-p", "go", "-y"]);
  const [byWords, byName, all, none, called, misfit, direct] = place.results();
  expect(JSON.parse(byWords)).toEqual({
    name: "mcp__big__refundInvoice",
    description: INVOICE.description,
    input_schema: INVOICE.inputSchema,
  });
  expect(byName.split("\n")).toEqual([
    expect.stringContaining('{"name":"mcp__big__report_77"'),
    expect.stringContaining("Did you mean 'mcp__big__refundInvoice'?"),
  ]);
  expect([all.match(/^mcp__/gm).length, none]).toEqual([140, expect.stringContaining("No tool matches")]);
  expect([called, misfit, direct]).toEqual([
    'refundInvoice {"id":7}',
    expect.stringContaining('required property "id"'),
    "report_138 {}",
  ]);

  place.write("tools.json", catalogue(10));
  await place.belay(["-p", "go", "-y"]);
  expect(new Set(place.model.requests.map(({ body }) => JSON.stringify(body.tools))).size).toBe(1);
  expect(offered(place).slice(11)).toEqual(["ToolSearch", "CallTool"]);
});

test("rules know a deferred tool by its own name", async () => {
  const through = (name, input = {}) => ["CallTool", { name: `mcp__big__${name}`, input }];
  const permissions = {
    allow: ["mcp__big__refundInvoice"],
    deny: ["mcp__big__report_1", "mcp__big__refundInvoice(* --id=13)"],
  };
  const script = [
    calls(
      through("refundInvoice", { id: 7 }),
      through("refundInvoice", { id: 13 }),
      through("report_1"),
      ["mcp__big__report_1"],
      through("report_2"),
    ),
    say("Done."),
  ];
  const place = await withCatalogue(10, { script, settings: { permissions } });
  const { json } = await place.belay(["-p", "go", "--json"]);
  expect(json.error).toMatchObject({ code: "APPROVAL_REQUIRED", details: { action: "big report-2" } });
  await place.shell(json.error.retry);
  expect(place.results()).toEqual([
    'refundInvoice {"id":7}',
    expect.stringContaining("Permission denied"),
    expect.stringContaining("There is no tool"),
    expect.stringContaining("There is no tool"),
    "report_2 {}",
  ]);
});

test("--allowed-tools keeps the way to a large set, and offers a small one directly", async () => {
  const script = [callTool("CallTool", { name: "mcp__big__report_3" }), say("a"), say("b")];
  const place = await withCatalogue(10, { script });
  await place.belay(["-p", "go", "--allowed-tools", "mcp__big"]);
  expect([offered(place), place.results()]).toEqual([["ToolSearch", "CallTool"], ["report_3 {}"]]);
  await place.belay(["-p", "go", "--allowed-tools", "mcp__big__refundInvoice"]);
  expect(offered(place, 2)).toEqual(["mcp__big__refundInvoice"]);
});

test("mcp list shows each server's status, tool count and context cost", async () => {
  const servers = { big: old(), gone: { command: "no-such-server" }, wrong: { command: 1 } };
  const place = await withServers(servers, { files: { "tools.json": catalogue(140) } });
  const [big, gone, wrong] = (await place.belay(["mcp", "list", "--json"])).json.items;
  const source = `${place.data}/settings.json`;
  expect(big).toMatchObject({
    status: "connected",
    tools: 140,
    sent: "on demand",
    protocol: "2024-11-05",
    source,
  });
  expect(Math.round(big.tokens / 10_000)).toBe(15);
  expect(gone).toMatchObject({ status: "failed", error: expect.stringContaining("no-such-server") });
  expect(wrong.error).toContain(`${source}: mcpServers.wrong: "command": expected string`);

  const { json } = await place.belay(["mcp", "tools", "big", "--json"]);
  expect(json.items.at(-1)).toMatchObject({
    name: "mcp__big__refundInvoice",
    verb: "refund-invoice",
    effect: "write",
  });
});
