// A server as people wrote them for protocol 2024-11-05: no SDK, logs on stdout, and no patience.

import { existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const tools = existsSync("tools.json") ? JSON.parse(readFileSync("tools.json", "utf8")) : [{ name: "ping" }];

const ANSWERS = {
  initialize: () => ({
    protocolVersion: "2024-11-05",
    capabilities: { tools: {} },
    serverInfo: { name: "old", version: "0.1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": (params) => ({
    content: [{ type: "text", text: `${params.name} ${JSON.stringify(params.arguments)}` }],
  }),
};

console.log('Starting up\n{"level":"info"}');
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (params?.name === "die") process.exit(1);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: ANSWERS[method](params) }));
}
