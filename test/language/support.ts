import { callTool, say } from "../../src/testing.ts";
import { openFace } from "../memory/support.ts";

export const edit = (file_path, old_string, new_string) =>
  callTool("Edit", { file_path, old_string, new_string });
export const write = (file_path, content) => callTool("Write", { file_path, content });
export const bash = (command) => callTool("Bash", { command });
export const lsp = (operation, file_path, more = {}) =>
  callTool("LSP", { operation, file_path, wait_seconds: 100, ...more });

/** The lines of these results that are errors, each of which follows a heading. */
export const errorsIn = (...results) =>
  results
    .flatMap((text) => text.split("\n\n"))
    .filter((paragraph) => paragraph.startsWith("New errors"))
    .flatMap((paragraph) => paragraph.split("\n").slice(1));

/** An agent whose project is trusted. `call` plays one call, and gives its result. */
export async function coder(place, options = { trust: true }) {
  const face = await openFace(place, options);
  async function calls(...replies) {
    await face.turn("go", ...replies, say("done"));
    return place.results().slice(-replies.length);
  }
  return {
    ...face,
    calls,
    call: async (reply) => (await calls(reply))[0],
    /** However slow the machine, a question to the server is answered only after the edit has been checked. */
    errorsAfter: async (reply, file = reply.calls[0].input.file_path) =>
      errorsIn(...(await calls(reply, lsp("symbols", file)))),
  };
}
