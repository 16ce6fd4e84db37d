import { expect, onTestFinished, test } from "vitest";
import { openAgent } from "../../src/agent.ts";
import { callTool, say } from "../../src/testing.ts";
import { silence, write } from "../faces/support.ts";
import { scratch } from "../support/scratch.ts";

async function open(script, options = {}) {
  const place = await scratch({ script });
  const agent = await openAgent({ cwd: place.project, env: place.env, ...options });
  onTestFinished(agent.close);
  return { place, agent };
}

test("prompts queue, and a tool's value or failure reaches the model", async () => {
  const script = [callTool("add", { a: 2 }), say("One."), callTool("add", { a: -1 }), say("Two.")];
  const { place, agent } = await open(script, { allowedTools: ["Read"] });
  function run({ a }) {
    if (a < 0) throw new Error("Too low.");
    return { sum: a + 1 };
  }
  const tools = [{ name: "add", deferred: true, run }];
  const outcomes = await Promise.all([agent.send({ text: "one", tools }), agent.send("two")]);
  expect(outcomes.map(({ message }) => message)).toEqual(["One.", "Two."]);
  expect(place.results()).toEqual(['{"sum":3}', expect.stringContaining("Too low.")]);
  expect(place.model.requests[0].body.tools.map(({ name }) => name)).toEqual([
    "Read",
    "ToolSearch",
    "CallTool",
  ]);
});

test("always, a change of mode and model, typed events and a rewind", async () => {
  const [events, questions] = [[], []];
  const script = [write("a.txt"), write("b.txt"), say("ok"), write("c.txt"), say("ok")];
  const { place, agent } = await open(script, {
    permissionMode: "default",
    isWatched: true,
    onEvent: (event) => events.push(event),
    async ask(question) {
      questions.push(question.always);
      return { allow: true, always: true };
    },
  });
  await agent.send("write");
  expect(questions).toEqual([["Edit", "Write"]]);
  expect(events.find(({ type }) => type === "diff").patch).toContain("+new");

  expect(() => agent.setMode("yolo")).toThrow("There is no mode 'yolo'");
  await expect(agent.setModel("gemini")).rejects.toThrow("needs a key");
  agent.setMode("plan");
  agent.setBrief(true);
  await agent.setModel("ollama/small");
  await agent.send("more");
  expect(place.model.requests.at(-1)).toMatchObject({
    body: { model: "small" },
    raw: expect.stringContaining("Be terse"),
  });
  expect(place.exists("c.txt")).toBe(false);

  const [{ id }] = await agent.checkpoints();
  const plan = await agent.planRewind(id);
  expect([plan.created, place.exists("a.txt")]).toEqual([["a.txt", "b.txt"], true]);
  await plan.apply();
  expect(place.exists("a.txt")).toBe(false);
});

test("a later prompt withdraws a parked question, and closing interrupts a turn", async () => {
  const { step, asked } = silence();
  const { place, agent } = await open([write("a.txt"), step], { permissionMode: "default", isWatched: true });
  const approvals = () => Object.entries(place.stored()).filter(([path]) => path.includes("/approvals/"));
  const { approvalId } = await agent.send("write");
  expect(approvals()).toEqual([[expect.stringContaining(approvalId), expect.not.stringContaining("always")]]);
  const turns = Promise.allSettled([agent.send("wait"), agent.send("never")]);
  await asked;
  await agent.close();
  expect((await turns).map(({ reason }) => reason.message)).toEqual([
    "The agent is closed.",
    "The agent is closed.",
  ]);
  expect([approvals(), place.model.requests.length]).toEqual([[], 2]);
});

test("steer joins the prompt under way, and a compaction keeps both word for word", async () => {
  const script = [
    callTool("wait", {}),
    callTool("Glob", { pattern: "*" }),
    say("Done."),
    say("SUMMARY"),
    say("ok"),
  ];
  const { place, agent } = await open(script);
  const steered = [];
  const tools = [{ name: "wait", run: () => steered.push(agent.steer("use pnpm"), agent.steer("and tabs")) }];
  await agent.send({ text: "install it", tools });
  expect([...(await Promise.all(steered)), await agent.steer("too late")]).toEqual([true, true, false]);
  await agent.compact();
  await agent.send("next");
  const [summary] = place.model.requests.at(-1).body.messages;
  expect(JSON.stringify(summary)).toMatch(/SUMMARY.*install it.*use pnpm.*and tabs/);
  expect(place.model.requests.at(-1).raw).not.toContain("too late");
});
