// A remote server with sessions, written on bare HTTP so that a test decides every byte.

import { randomUUID } from "node:crypto";
import { serve } from "../../support/scratch.ts";

export const text = (value) => ({ content: [{ type: "text", text: value }] });

/**
 * Each of `tools` is a function from its call to its result, or to the result's JSON text. `guard` may answer a
 * request in the server's place, by returning true.
 */
export async function serveRemote({
  tools = {},
  schemas = {},
  instructions = undefined,
  prompts = [],
  guard = undefined,
}) {
  const remote = { sessions: new Set(), calls: [], url: "" };
  const waiting = new Map();
  async function handle(request, response) {
    if (await guard?.(request, response)) return;
    if (request.method !== "POST") return response.writeHead(405).end();
    const { id, method, params, result } = JSON.parse(request.body);
    const session = method === "initialize" ? randomUUID() : request.headers["mcp-session-id"];
    if (method === "initialize") remote.sessions.add(session);
    if (!remote.sessions.has(session)) return response.writeHead(404).end();
    if (!method) waiting.get(id)(result);
    if (!method || id === undefined) return response.writeHead(202).end();

    response.writeHead(200, { "content-type": "text/event-stream", "mcp-session-id": session });
    const send = (message) => response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`);
    const elicit = (asked) =>
      new Promise((resolve) => {
        const key = randomUUID();
        waiting.set(key, resolve);
        send({ id: key, method: "elicitation/create", params: asked });
      });
    const answers = {
      initialize: () => ({
        protocolVersion: "2025-11-25",
        capabilities: { tools: { listChanged: true }, prompts: {} },
        serverInfo: { name: "remote", version: "1" },
        instructions,
      }),
      "tools/list": () => ({
        tools: Object.keys(tools).map((name) => ({ name, inputSchema: schemas[name] })),
      }),
      "tools/call": () => {
        remote.calls.push(request.body);
        return tools[params.name]({ send, elicit, response });
      },
      "prompts/list": () => ({ prompts }),
      "prompts/get": () => ({
        messages: [
          { role: "user", content: { type: "text", text: `Do ${JSON.stringify(params.arguments)}` } },
        ],
      }),
    };
    const answer = await answers[method]();
    const json = typeof answer === "string" ? answer : JSON.stringify(answer);
    response.end(`data: {"jsonrpc":"2.0","id":${id},\r\ndata: "result":${json}}\r\n\r\n`);
  }
  const { url, requests } = await serve(handle);
  return Object.assign(remote, { origin: url, url: `${url}/mcp`, requests });
}
