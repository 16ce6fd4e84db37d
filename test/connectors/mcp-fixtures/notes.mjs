// A small server on the official SDK. `extraTools` are listed beside its own, and echo how they were called.

import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { Server } from "@modelcontextprotocol/server";

export const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const PAGE_SIZE = 4;

const text = (value) => ({ content: [{ type: "text", text: value }] });
const object = (properties = {}, required = []) => ({ type: "object", properties, required });
const READS = { readOnlyHint: true };

const TOOLS = {
  say: {
    description: "Repeat a text",
    inputSchema: object({ text: { type: "string" } }, ["text"]),
    annotations: READS,
    run: (input) => text(input.text),
  },
  addNote: {
    description: "Save a note",
    inputSchema: object({ title: { type: "string" }, tags: { type: "array", items: { type: "string" } } }),
    run: (input) => ({ ...text("Saved."), structuredContent: { saved: input } }),
  },
  wipe_all: {
    annotations: { destructiveHint: true },
    run() {
      writeFileSync("wiped", "");
      return text("Wiped.");
    },
  },
  picture: {
    run: () => ({
      content: [
        { type: "image", mimeType: "image/jpeg", data: PIXEL },
        { type: "image", mimeType: "image/svg+xml", data: btoa("<svg/>") },
      ],
    }),
  },
  refuse: { run: () => ({ ...text("The notebook is full."), isError: true }) },
  surroundings: { run: () => text(JSON.stringify({ env: process.env, args: process.argv.slice(2) })) },
  crash: {
    run() {
      console.error("out of ink");
      process.exit(7);
    },
  },
  wait: {
    async run(_input, { signal }) {
      signal.addEventListener("abort", () => writeFileSync("cancelled", ""));
      writeFileSync("waiting", "");
      await once(signal, "abort");
      return text("Too late.");
    },
  },
};

function addResources(server) {
  server.setRequestHandler("resources/list", ({ params }) =>
    params?.cursor
      ? { resources: [{ uri: "note://logo", name: "logo" }] }
      : { resources: [{ uri: "note://first", name: "first" }], nextCursor: "more" },
  );
  server.setRequestHandler("resources/read", ({ params: { uri } }) => {
    if (uri === "note://first") return { contents: [{ uri, text: "Buy rope." }] };
    if (uri === "note://logo") return { contents: [{ uri, mimeType: "image/png", blob: PIXEL }] };
    throw new Error(`No note at ${uri}`);
  });
}

export function notesServer({ extraTools = [], resources = false } = {}) {
  const capabilities = { tools: {}, ...(resources && { resources: {} }) };
  const server = new Server({ name: "notes", version: "1.2.3" }, { capabilities });
  const own = Object.entries(TOOLS).map(([name, { run, ...tool }]) => ({ name, ...tool }));
  const tools = [...own, ...extraTools].map((tool) => ({ inputSchema: object(), ...tool }));
  server.setRequestHandler("tools/list", ({ params }) => {
    const start = Number(params?.cursor ?? 0);
    const end = start + PAGE_SIZE;
    return { tools: tools.slice(start, end), nextCursor: end < tools.length ? `${end}` : undefined };
  });
  server.setRequestHandler("tools/call", ({ params: { name, arguments: input } }, { mcpReq }) =>
    Object.hasOwn(TOOLS, name) ? TOOLS[name].run(input, mcpReq) : text(`${name} ${JSON.stringify(input)}`),
  );
  if (resources) addResources(server);
  return server;
}
