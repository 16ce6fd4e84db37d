import { callTool } from "../../src/testing.ts";
import { ROOT } from "../support/scratch.ts";
import { textsOf } from "./hooks/support.ts";

export const ASKING = ["-p", "go", "--permission-mode", "acceptEdits", "--json"];

export const task = (prompt, fields = {}) =>
  callTool("Agent", { description: `part ${prompt}`, prompt, subagent_type: "general-purpose", ...fields });

export const together = (...replies) => ({ calls: replies.flatMap(({ calls }) => calls) });

const promptOf = (request) => textsOf(request)[0].split("\n")[0];

/** A script for agents that run in any order. Each has its own replies, under the first line of its prompt. */
export function byPrompt(scripts) {
  function step(request, response) {
    const turn = request.body.messages.filter(({ role }) => role === "assistant").length;
    const reply = scripts[promptOf(request)][turn];
    return typeof reply === "function" ? reply(request, response) : reply;
  }
  return Array(100).fill(step);
}

export const requestsOf = (place, prompt) =>
  place.model.requests.filter((request) => promptOf(request) === prompt);

export const resultsOf = (place, prompt) => requestsOf(place, prompt).at(-1).toolResults;

/** Orders agents' replies: one that is given `after` waits until another's `opening` has been asked for. */
export function latch() {
  let open = () => {};
  const opened = new Promise((resolve) => (open = resolve));
  const play = (reply, request) => (typeof reply === "function" ? reply(request) : reply);
  return {
    open,
    opened,
    after: (reply) => (request) => opened.then(() => play(reply, request)),
    opening: (reply) => (request) => {
      open();
      return play(reply, request);
    },
  };
}

/** Runs a program in which `openAgent` and `site` are defined. */
export function embedded(place, code) {
  place.write(
    "../embed.mjs",
    `import { openAgent } from ${JSON.stringify(`${ROOT}/dist/lib/agent.js`)};
     const site = { cwd: process.cwd(), env: process.env, permissionMode: "acceptEdits" };
     ${code}`,
  );
  return place.node(["../embed.mjs"]);
}
