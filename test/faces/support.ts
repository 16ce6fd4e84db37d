import { createInterface } from "node:readline";
import { expect } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";

export const write = (file_path, content = "new\n") => callTool("Write", { file_path, content });

/** A step that never answers, and a promise for when it has been asked. */
export function silence() {
  let step = () => undefined;
  const asked = new Promise((resolve) => {
    step = () => void resolve(undefined);
  });
  return { step, asked };
}

/** A reply that reasons before it answers, on the Chat wire. */
export const reasoned = (thought, text) => ({
  events: [
    { choices: [{ index: 0, delta: { reasoning_content: thought } }] },
    { choices: [{ index: 0, delta: { content: text }, finish_reason: "stop" }] },
  ],
});

/** Starts `belay --ndjson`, and waits until it is ready. */
export async function openBridge(place, flags = []) {
  const { child, done } = place.start(["--ndjson", ...flags], { stdin: "open" });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const bridge = {
    child,
    done,
    send: (...messages) => child.stdin.write(messages.map((each) => `${JSON.stringify(each)}\n`).join("")),
    /** The lines up to the first of one of these types, with that one. */
    async until(...types) {
      const seen = [];
      while (!types.includes(seen.at(-1)?.type)) {
        const { value } = await lines.next();
        if (value === undefined)
          throw new Error(`It ended after ${JSON.stringify(seen)}: ${(await done).stderr}`);
        seen.push(JSON.parse(value));
      }
      return seen;
    },
    next: async (type) => (await bridge.until(type)).at(-1),
    /** Plays one turn. `answer` gives the reply to a line, if it has one. */
    async turn(steps, fields = {}, answer = (_line) => undefined) {
      place.model.steps.push(...steps);
      bridge.send({ type: "message", content: "go", ...fields });
      const seen = [];
      while (!["response", "error"].includes(seen.at(-1)?.type)) {
        seen.push(...(await bridge.until("response", "error", "tool_use", "permission_request")));
        const reply = answer(seen.at(-1));
        if (reply) bridge.send(reply);
      }
      return seen;
    },
    end() {
      child.stdin.end();
      return done;
    },
  };
  return Object.assign(bridge, { ready: await bridge.next("ready") });
}

export const ofType = (lines, type) => lines.filter((line) => line.type === type);

/** Runs one of the clients in examples/bridge, with a person who says yes and then no. */
export async function checkExampleClient(argvIn) {
  const place = await scratch({
    script: [
      callTool("count_stock", { item: "rope" }),
      callTool("count_stock", { item: "piano" }),
      write("stock.txt", "12\n"),
      write("other.txt"),
      say("There are 12, café included."),
    ],
  });
  const line = `${await argvIn(place)} 'How many ropes?' --permission-mode default`;
  const run = await place.shell(line, { stdin: "y\nn\n" });
  expect(run).toMatchObject({ exitCode: 0, stdout: "There are 12, café included.\n" });
  expect(run.stderr).toMatch(/Write .*stock.txt\nAllow this\?/);
  expect(place.results()).toEqual([
    "12",
    expect.stringContaining("The shop sells no piano."),
    expect.stringContaining("stock.txt"),
    expect.stringContaining("the user declined"),
  ]);
  expect([place.read("stock.txt"), place.exists("other.txt")]).toEqual(["12\n", false]);
}
