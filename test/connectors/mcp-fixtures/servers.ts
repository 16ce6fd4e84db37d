import { join } from "node:path";
import { Readable } from "node:stream";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { scratch, serve } from "../../support/scratch.ts";
import { notesServer } from "./notes.mjs";

const entryFor = (file, args) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, file), ...args],
});

/** Both also list the tools in the project's tools.json. */
export const notes = (...args) => entryFor("stdio.mjs", args);
export const old = (...args) => entryFor("old.mjs", args);

/** A scratch project whose user has these servers in their settings. */
export const withServers = (mcpServers, options = {}) =>
  scratch({ ...options, settings: { mcpServers, ...options.settings } });

export const calls = (...list) => ({ calls: list.map(([name, input = {}]) => ({ name, input })) });

export const offered = (place, turn = 0) =>
  place.model.requests[turn].body.tools.map((tool) => tool.name ?? tool.function.name);

/** Puts a handler of web requests behind `serve`. */
export function relayTo(handle) {
  return async ({ method, url, headers, body }, response) => {
    const request = new Request(`http://${headers.host}${url}`, { method, headers, body: body || undefined });
    const answer = await handle(request);
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    Readable.from(answer.body ?? []).pipe(response);
  };
}

/** The notes server over streamable HTTP. With a `token`, it answers only requests that bear it. */
export function serveNotes({ token = undefined, legacy = "stateless" } = {}) {
  const handler = createMcpHandler(() => notesServer(), { legacy });
  function handle(request) {
    const given = request.headers.get("authorization");
    if (token && given !== `Bearer ${token}`) return new Response(`Unknown: ${given}`, { status: 401 });
    return handler.fetch(request);
  }
  return serve(relayTo(handle));
}
