// A small MCP server on stdio, with the tools of an issue tracker. It has no dependencies, so it starts as fast as Node can.

import { createInterface } from "node:readline";

const tool = (name, description, ...fields) => ({
  name,
  description,
  inputSchema: {
    type: "object",
    properties: Object.fromEntries(fields.map((field) => [field, { type: "string" }])),
    required: fields,
  },
});

const METHODS = {
  initialize: () => ({
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "tracker", version: "1.0.0" },
  }),
  ping: () => ({}),
  "tools/list": () => ({
    tools: [
      tool("search_issues", "Search the tracker's issues by their words.", "query"),
      tool("get_issue", "Give one issue, with its comments.", "id"),
      tool("create_issue", "File a new issue.", "title", "body"),
      tool("add_comment", "Add a comment to an issue.", "id", "body"),
      tool("close_issue", "Close an issue, and say why.", "id", "reason"),
    ],
  }),
  "tools/call": () => ({ content: [{ type: "text", text: "Nothing found." }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = METHODS[method]
    ? { result: METHODS[method]() }
    : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
