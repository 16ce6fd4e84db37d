// Sends one prompt through Belay's bridge, with a tool of its own. Before Node 22.18, run it with `npx tsx`.
//
//   node client.mts "How many ropes are in stock? Write it to stock.txt." [BELAY FLAGS]

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

type ToolUse = { type: "tool_use"; id: string; name: string; input: { item: string } };
type PermissionRequest = { type: "permission_request"; request_id: string; message: string };

/** The lines that this client reads. It skips all others. */
type Event =
  | { type: "ready" }
  | { type: "stream"; data: { text: string; is_trace?: boolean } }
  | ToolUse
  | PermissionRequest
  | { type: "error"; error: string }
  | { type: "response"; stop_reason: string };

const STOCK = new Map(Object.entries({ rope: 12, helmet: 3 }));

const COUNT_STOCK = {
  name: "count_stock",
  description: "How many of an item the shop has",
  input_schema: { type: "object", properties: { item: { type: "string" } }, required: ["item"] },
};

const keyboard = createInterface({ input: process.stdin, terminal: false });
const typedLines = keyboard[Symbol.asyncIterator]();

function countStock({ id, input: { item } }: ToolUse): object {
  const content = STOCK.get(item)?.toString() ?? `The shop sells no ${item}.`;
  return { type: "tool_result", id, content, is_error: !STOCK.has(item) };
}

async function askPerson({ request_id, message }: PermissionRequest): Promise<object> {
  process.stderr.write(`\n${message}\nAllow this? [y/N] `);
  const { value = "" } = await typedLines.next();
  return { type: "permission_response", request_id, allow: value.trim().toLowerCase() === "y" };
}

/** Resolves to what went wrong, if anything. */
async function converse(prompt: string, flags: string[]): Promise<string | undefined> {
  const belay = spawn("belay", ["--ndjson", "--permission-callbacks", ...flags], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const send = (message: object) => belay.stdin.write(`${JSON.stringify(message)}\n`);
  try {
    for await (const line of createInterface({ input: belay.stdout })) {
      const event: Event = JSON.parse(line);
      if (event.type === "ready") send({ type: "message", content: prompt, tools: [COUNT_STOCK] });
      if (event.type === "stream" && !event.data.is_trace) process.stdout.write(event.data.text);
      if (event.type === "tool_use" && event.name === COUNT_STOCK.name) send(countStock(event));
      if (event.type === "permission_request") send(await askPerson(event));
      if (event.type === "error") return event.error;
      if (event.type === "response") {
        console.log();
        return event.stop_reason === "end_turn" ? undefined : `Stopped at ${event.stop_reason}.`;
      }
    }
    return "Belay ended without an answer.";
  } finally {
    belay.stdin.end();
  }
}

const [prompt, ...flags] = process.argv.slice(2);
const problem = prompt ? await converse(prompt, flags) : "Usage: node client.mts PROMPT [BELAY FLAGS]";
keyboard.close();
if (problem) console.error(problem);
process.exitCode = problem ? 1 : 0;
