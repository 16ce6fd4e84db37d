import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished } from "vitest";
import { openAgent } from "../../src/agent.ts";
import { callTool, say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";

export const bash = (command, more = {}) => ["Bash", { command, ...more }];
export const failed = expect.stringContaining("Exit code");

/** Gives a scratch project a machine that has a sandbox. */
export function withBubblewrap(place) {
  place.env.PATH += `:${process.env.BELAY_TEST_TOOLS}`;
  delete place.env.BELAY_SANDBOX;
  return place;
}

/** An untrusted project with one commit, whose user has a name. */
export async function repository(given = {}) {
  const identity = { "../home/.gitconfig": "[user]\nname = Tess\nemail = tess@example.com\n" };
  const place = await scratch({ ...given, files: { "a.txt": "a\n", ...identity, ...given.files } });
  await place.shell("git init -q -b main && git add -A && git commit -qm first");
  return withBubblewrap(place);
}

/**
 * An agent, with a person who allows every line. `answer` is what they say when the sandbox asks, which `asked` lists.
 * Whatever is stopped here is therefore stopped by the sandbox.
 */
export async function attended(place, options = {}) {
  const person = {
    answer: false,
    asked: [],
    warnings: [],
    call,
    run: (command, more) => call(...bash(command, { workdir: ".", ...more })),
  };
  const agent = await openAgent({
    cwd: place.project,
    env: place.env,
    permissionMode: "acceptEdits",
    ...options,
    onEvent: (event) => event.type === "warning" && person.warnings.push(event.message),
    async ask({ action, reason }) {
      if (reason !== "the sandbox blocks it") return { allow: true };
      person.asked.push(/^Let commands (.*), for the rest/.exec(action)[1]);
      return { allow: person.answer };
    },
  });
  onTestFinished(() => agent.close());
  async function call(name, input) {
    place.model.steps.push(callTool(name, input), say("done"));
    await agent.send("go");
    return place.results().at(-1);
  }
  return Object.assign(person, { agent });
}

/** A server that the sandbox takes for another machine, since it is not at the usual loopback address. */
export async function farServer(handle = (_request, response) => response.end("reached")) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    handle(request, response);
  });
  await once(server.listen(0, "127.0.0.2"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.2:${server.address().port}`;
  return { host, url: `http://${host}`, requests };
}
