import { expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";
import { bash } from "./hooks/support.ts";
import {
  ASKING,
  byPrompt,
  embedded,
  latch,
  requestsOf,
  resultsOf,
  task,
  together,
} from "./subagent-support.ts";

const append = (word) => bash(`sh -c 'echo ${word} >> ../count'`);
const write = (content) => callTool("Write", { file_path: "f", content });

test("four run at once, their results keep the calls' order, and all are paid for", async () => {
  const [fourth, fifth] = [latch(), latch()];
  const names = ["a", "b", "c", "d", "e"];
  let endedBeforeFifth = false;
  const script = byPrompt({
    go: [together(...names.map((name) => task(name))), say("Done.")],
    a: [fifth.after(say("A"))],
    b: [fifth.after(say("B"))],
    c: [fifth.after(say("C"))],
    d: [callTool("Glob", { pattern: "x" }), fourth.opening(say("D"))],
    e: [fifth.opening(say("E"))],
  });
  fourth.opened.then(() => (endedBeforeFifth = requestsOf(place, "e").length === 0));
  const place = await scratch({ script });
  expect((await place.belay(ASKING)).json).toMatchObject({ message: "Done.", usage: { input_tokens: 800 } });
  expect([place.results(), endedBeforeFifth]).toEqual([["A", "B", "C", "D", "E"], true]);
});

test("when several park, each answer reaches its own call, and nothing is lost or repeated", async () => {
  const sameId = ({ calls: [call] }) => ({ calls: [{ ...call, id: "call_1" }] });
  const script = byPrompt({
    go: [together(task("a"), task("b"), task("c"), task("d"), write("last")), say("Done.")],
    a: [sameId(append("a")), say("A")],
    b: [say("B")],
    c: [sameId(append("c")), say("C")],
    d: [sameId(append("d")), say("D")],
  });
  const place = await scratch({ script });
  let run = await place.belay(ASKING);
  for (const [word, verb] of [
    ["a", "deny"],
    ["c", "approve"],
    ["d", "approve"],
  ]) {
    const { action, approvalId } = run.json.error.details;
    expect([action, place.exists("f")]).toEqual([expect.stringContaining(`echo ${word}`), false]);
    run = await place.belay(["approvals", verb, approvalId, "--json"]);
  }
  expect([run.json.message, place.read("../count"), place.model.requests.length]).toEqual([
    "Done.",
    "c\nd\n",
    9,
  ]);
  expect(place.results()).toEqual(["A", "B", "C", "D", expect.stringContaining("Created")]);
});

test("with an ask rule, each start and each child's question is answered once", async () => {
  const script = byPrompt({
    go: [together(task("a"), task("b")), say("Done.")],
    a: [append("a"), say("A")],
    b: [append("b"), say("B")],
  });
  const place = await scratch({ script, settings: { permissions: { ask: ["Agent"] } } });
  const asked = [];
  let run = await place.belay(["-p", "go", "--permission-mode", "default", "--json"]);
  while (run.exitCode === 3 && asked.length < 6) {
    asked.push(run.json.error.details.tool);
    run = await place.shell(run.json.error.retry);
  }
  expect([asked, place.read("../count")]).toEqual([["Agent", "Bash", "Agent", "Bash"], "a\nb\n"]);
});

test.each([false, true])(
  "each is held to its type, the rules and production (background: %s)",
  async (run_in_background) => {
    const script = byPrompt({
      go: [
        together(
          task("a", { run_in_background, subagent_type: "Explore" }),
          task("b", { run_in_background }),
        ),
        say("Waiting."),
        say("Waiting."),
      ],
      a: [bash("touch f"), say("A")],
      b: [write("b"), bash("sh deploy.sh --confirm-production")],
    });
    const place = await scratch({ files: { "deploy.sh": "touch f" }, script });
    const run = await place.belay(["-p", "go", "-y", "--json", "--disallowed-tools", "Edit(f)"]);
    expect([run.json.error.code, place.exists("f")]).toEqual(["PRODUCTION_CONFIRMATION_REQUIRED", false]);
    expect([...resultsOf(place, "a"), ...resultsOf(place, "b")]).toEqual([
      expect.stringContaining("may only read"),
      expect.stringContaining("the rule Edit(f) denies it"),
    ]);
  },
);

test("a person is asked one thing at a time, and every event names the call behind it", async () => {
  const script = byPrompt({
    go: [together(task("a"), task("b"), task("c")), say("Done.")],
    a: [append("x"), say("A")],
    b: [append("x"), say("B")],
    c: [callTool("AskUserQuestion", { question: "Which?" }), say("C")],
  });
  const place = await scratch({ script });
  const run = await embedded(
    place,
    `const [steps, events] = [[], []];
     let allCalled, calls = 0;
     const called = new Promise((resolve) => (allCalled = resolve));
     async function answer(value) {
       steps.push("asked");
       await called.then(() => new Promise((resolve) => setTimeout(resolve, 200)));
       steps.push("answered");
       return value;
     }
     function onEvent(event) {
       if (event.event?.type === "call" && ++calls === 3) allCalled();
       if (event.callId === "call_1_1") events.push(event);
     }
     const agent = await openAgent({ ...site, onEvent, ask: () => answer({ allow: true }), askUser: () => answer("1") });
     await agent.send("go");
     await agent.close();
     console.log(JSON.stringify({ steps, events }));`,
  );
  const { steps, events } = run.json;
  expect(steps).toEqual(Array(3).fill(["asked", "answered"]).flat());
  expect([events[0], events.at(-2), events.at(-1)]).toMatchObject([
    { type: "subagent_start", description: "part b", agentType: "general-purpose", background: false },
    { type: "subagent", agentId: events[0].agentId, event: { type: "turn" } },
    { type: "subagent_end", status: "done" },
  ]);
});

test.each([
  ["one that both have read", { f: "old" }],
  ["a new one", {}],
])("of two that write the same file at once, one is refused: %s", async (_name, files) => {
  const [a, b] = [latch(), latch()];
  const read = callTool("Read", { file_path: "f" });
  const script = byPrompt({
    go: [together(task("a"), task("b")), say("Done.")],
    a: [read, a.opening(b.after(write("a"))), say("A")],
    b: [read, b.opening(a.after(write("b"))), say("B")],
  });
  const place = await scratch({ files, script });
  await place.belay(ASKING);
  const [winner, loser] = place.read("f") === "a" ? ["a", "b"] : ["b", "a"];
  expect([resultsOf(place, winner)[1], resultsOf(place, loser)[1]]).toEqual([
    expect.stringMatching(/^(Created|Replaced)/),
    expect.stringContaining("Read it"),
  ]);
});

test("AskUserQuestion is offered only with a way to ask, and its answer is no consent", async () => {
  const question = callTool("AskUserQuestion", { question: "May I?", options: ["Yes", "No"] });
  const place = await scratch({ script: [say("headless"), question, question, append("x")] });
  await place.belay(["-p", "go"]);
  const run = await embedded(
    place,
    `const answers = [(options) => options[0], () => undefined];
     const agent = await openAgent({ ...site, askUser: async (_question, options) => answers.shift()(options) });
     console.log((await agent.send("go")).status);
     await agent.close();`,
  );
  const [headless, asking] = place.model.requests;
  expect([headless, asking].map(({ raw }) => raw.includes("AskUserQuestion"))).toEqual([false, true]);
  expect(place.results()).toEqual(["The user answered: Yes", "The user gave no answer."]);
  expect([run.stdout, place.exists("../count")]).toEqual(["parked\n", false]);
});
