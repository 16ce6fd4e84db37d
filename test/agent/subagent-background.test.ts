import { expect, onTestFinished, test, vi } from "vitest";
import { runLoop } from "../../src/agent/loop.ts";
import { Secrets } from "../../src/core/secrets.ts";
import { userMessage } from "../../src/models/message.ts";
import { openRun } from "../../src/run/open.ts";
import { callTool, say } from "../../src/testing.ts";
import { isRunning, scratch } from "../support/scratch.ts";
import { bash, logged, logging, textsOf } from "./hooks/support.ts";
import { ASKING, byPrompt, latch, requestsOf, resultsOf, task, together } from "./subagent-support.ts";

const behind = (prompt, fields = {}) => task(prompt, { run_in_background: true, ...fields });
const append = (word) => bash(`sh -c 'echo ${word} >> ../count'`);
const never = () => new Promise(() => {});
const idIn = (request) => /^Started (\w+)/.exec(request.toolResults[0])[1];
const control = (verb) => (request) =>
  callTool("Agent", { description: verb, prompt: "", [verb]: idIn(request) });
const lastText = (place) => textsOf(requestsOf(place, "go").at(-1)).at(-1);

test("a one-shot run waits, tells the model in a new message, and counts the cost", async () => {
  const ended = latch();
  const script = byPrompt({
    go: [behind("a"), ended.opening(say("Waiting.")), say("It found 42.")],
    a: [ended.after(say("42"))],
  });
  const place = await scratch({ script, settings: logging("SubagentStop", "Stop") });
  const run = await place.belay(ASKING);
  expect(run.json).toMatchObject({ message: "It found 42.", turns: 3, usage: { input_tokens: 400 } });
  const [, before, after] = requestsOf(place, "go");
  expect(lastText(place)).toContain(`${idIn(after)} (part a): done.\n42`);
  const bare = ({ body }) =>
    JSON.stringify(body.messages, (key, value) => (key === "cache_control" ? undefined : value));
  expect(bare(after).startsWith(bare(before).slice(0, -1))).toBe(true);
  expect(logged(place).map((each) => each.hook_event_name)).toEqual(["SubagentStop", "Stop"]);
});

test("a fork in the background has the conversation up to its call", async () => {
  const isFork = (request) => textsOf(request).join().includes("forked work");
  const step = (request) => say(isFork(request) ? "from the fork" : "ok");
  const place = await scratch({ script: [behind("forked work", { subagent_type: "" }), step, step, step] });
  await place.belay(ASKING);
  expect(textsOf(place.model.requests.find(isFork)).join()).toMatch(/^go,?forked work/);
  expect(lastText(place)).toContain("from the fork");
});

test("the model can wait for one, and is given its report once", async () => {
  const asked = latch();
  const script = byPrompt({
    go: [
      behind("a"),
      asked.opening(control("wait")),
      control("wait"),
      task("", { wait: "nope" }),
      say("Done."),
    ],
    a: [asked.after(callTool("Glob", { pattern: "x" })), say("42")],
  });
  const place = await scratch({ script });
  expect((await place.belay(ASKING)).json.turns).toBe(5);
  expect(place.results().slice(1)).toEqual([
    "42",
    expect.stringContaining("you have had its report"),
    expect.stringMatching(/no background subagent 'nope'. Yours are: \w+ \(done\)/),
  ]);
});

test("the model can stop one, which ends its command", async () => {
  const place = await scratch({ settings: logging("SubagentStop") });
  const started = () => vi.waitUntil(() => place.exists("pid") && place.read("pid"), 20_000);
  const stop = (request) => started().then(() => control("stop")(request));
  place.model.steps.push(
    ...byPrompt({ go: [behind("a"), stop, say("Done.")], a: [bash("echo $$ > pid; exec sleep 60")] }),
  );
  expect((await place.belay(["-p", "go", "-y"])).stdout).toBe("Done.\n");
  expect([place.results()[1], isRunning(Number(place.read("pid")))]).toEqual([
    expect.stringContaining("was stopped"),
    false,
  ]);
  expect(logged(place)).toMatchObject([{ stop_reason: "interrupted" }]);
});

test("their questions park the run one by one, and each stored call runs once", async () => {
  const script = byPrompt({
    go: [together(behind("a"), behind("b")), say("Waiting."), say("One."), say("Both.")],
    a: [append("x"), say("A")],
    b: [append("x"), say("B")],
  });
  const place = await scratch({ script });
  const first = await place.belay(ASKING);
  expect([first.exitCode, place.exists("../count")]).toEqual([3, false]);
  const second = await place.shell(first.json.error.retry);
  expect([second.exitCode, place.read("../count")]).toEqual([3, "x\n"]);
  const last = await place.shell(second.json.error.retry);
  expect([last.json.message, place.read("../count"), place.model.requests.length]).toEqual([
    "Both.",
    "x\nx\n",
    8,
  ]);
});

test("a question parks a model that waits for it, and an answer ends the wait", async () => {
  const script = byPrompt({ go: [behind("a"), control("wait"), say("Done.")], a: [append("x"), say("A")] });
  const place = await scratch({ script });
  const run = await place.shell((await place.belay(ASKING)).json.error.retry);
  expect([run.json.message, place.results()[1], place.read("../count")]).toEqual(["Done.", "A", "x\n"]);
});

test("when the parent parks, one that is running finishes first, and its report is kept", async () => {
  const asked = latch();
  const script = byPrompt({
    go: [behind("a"), asked.opening(append("x")), say("Done.")],
    a: [asked.after(bash("sleep 0.3")), say("42")],
  });
  const place = await scratch({ script });
  const parked = await place.belay([...ASKING, "--allowed-tools", "Bash(sleep *)"]);
  expect([parked.exitCode, requestsOf(place, "a").length]).toEqual([3, 2]);
  expect((await place.shell(parked.json.error.retry)).json.message).toBe("Done.");
  expect([lastText(place), requestsOf(place, "a").length]).toEqual([expect.stringContaining("done.\n42"), 2]);
});

test("a question lapses if the conversation goes on", async () => {
  const script = byPrompt({ go: [behind("a"), say("Waiting."), say("Fine.")], a: [append("x")] });
  const place = await scratch({ script });
  const parked = await place.belay(ASKING);
  expect((await place.belay(["--resume", "-p", "never mind"])).stdout).toBe("Fine.\n");
  expect(lastText(place)).toContain("when the conversation went on");
  expect([(await place.shell(parked.json.error.retry)).exitCode, place.exists("../count")]).toEqual([
    1,
    false,
  ]);
});

test.each([
  ["SIGKILL", /: lost\./],
  ["SIGINT", /: (lost|stopped)\./],
])("after %s, a resumed session is told what became of it", async (signal, fate) => {
  const place = await scratch({
    script: byPrompt({ go: [behind("a"), say("Waiting."), say("I see.")], a: [never] }),
  });
  const { child, done } = place.start(ASKING);
  const hasReplied = () => Object.values(place.stored()).join().includes("Waiting.");
  await vi.waitUntil(() => requestsOf(place, "a").length && hasReplied(), 20_000);
  child.kill(signal);
  await done;
  await place.belay(["--resume", "-p", "and?"]);
  expect(lastText(place)).toMatch(fate);
});

/** A face with many turns, as a terminal is. */
async function liveRun(scripts) {
  const place = await scratch({ script: byPrompt(scripts) });
  const { signal } = new AbortController();
  const site = { cwd: place.project, env: place.env, secrets: new Secrets(), signal, warn() {} };
  const events = [];
  const asked = [];
  const ask = (_question, withdrawn) => {
    asked.push(withdrawn);
    return never();
  };
  const request = { options: { permissionMode: "acceptEdits" }, session: {}, keys: {} };
  const run = await openRun(site, request, { emit: (event) => events.push(event), ask });
  onTestFinished(run.close);
  const turn = (text, own = signal) => runLoop({ ...run.agent }, text && userMessage(text), own);
  const ended = () => vi.waitUntil(() => events.find(({ type }) => type === "subagent_end"), 20_000);
  return { place, run, asked, turn, ended };
}

test("one outlives its turn and a later interruption, follows a tightened mode, and is not the user", async () => {
  const tightened = latch();
  const esc = new AbortController();
  const { place, run, asked, turn, ended } = await liveRun({
    go: [behind("a"), say("Waiting."), append("x"), say("Noted.")],
    a: [tightened.after(callTool("Write", { file_path: "f", content: "" })), say("Could not.")],
  });
  const { background, policy, session } = run.agent;
  expect(await turn("go")).toMatchObject({ message: "Waiting." });
  const interrupted = turn("more", esc.signal);
  await vi.waitUntil(() => asked.length, 20_000);
  esc.abort(new Error("Esc"));
  await expect(interrupted).rejects.toThrow("Esc");
  expect(background.list()).toMatchObject([
    { type: "general-purpose", description: "part a", status: "running" },
  ]);

  policy.agent = { ...policy.agent, mode: "plan" };
  tightened.open();
  expect([await ended(), background.hasNews()]).toMatchObject([{ status: "done", background: true }, true]);
  expect([resultsOf(place, "a"), place.exists("f")]).toEqual([[expect.stringContaining("plan mode")], false]);
  expect(await turn(undefined)).toMatchObject({ message: "Noted." });
  expect(resultsOf(place, "go")[1]).toMatch(/^Interrupted/);
  expect([session.userMessages.length, background.hasNews()]).toEqual([2, false]);
});

test("stopping one withdraws its question, and closing the run stops the rest", async () => {
  const { run, asked, turn } = await liveRun({
    go: [together(behind("a"), behind("b")), say("Waiting.")],
    a: [append("x")],
    b: [never],
  });
  const { background } = run.agent;
  const statuses = () => background.list().map(({ status }) => status);
  await turn("go");
  await vi.waitUntil(() => asked.length, 20_000);
  await background.stop(background.list()[0].id);
  expect([statuses(), asked[0].aborted]).toEqual([["stopped", "running"], true]);
  await run.close();
  expect(statuses()).toEqual(["stopped", "stopped"]);
});

test("a ninth is refused", async () => {
  const { place, turn } = await liveRun({
    go: [together(...Array(9).fill(behind("a"))), say("Waiting.")],
    a: [never],
  });
  await turn("go");
  expect(resultsOf(place, "go").slice(7)).toEqual([
    expect.stringMatching(/^Started/),
    expect.stringMatching(/^8 subagents/),
  ]);
});
