import { describe, expect, test } from "vitest";
import { Secrets } from "../../src/core/secrets.ts";
import { textOf } from "../../src/models/message.ts";
import { Session } from "../../src/sessions/session.ts";
import { eventsOf } from "../../src/testing/replies.ts";
import { callTool, say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";
import { logged, logging, textsOf } from "./hooks/support.ts";

const REQUEST = 'Rename "naïve" to $& everywhere,\n  and keep the tests green.';
const overflow = (message = "prompt is too long") => ({ status: 400, body: { error: { message } } });
const read = (file_path) => callTool("Read", { file_path });
const isSummary = (request) => !request.body.tools;
const compactions = (place) => place.journal().filter(({ type }) => type === "compacted");
const windowOf = (contextTokens) => ({ providers: { anthropic: { contextTokens } } });

/** Files f0, f1… of this many bytes, each of which ends in a mark of its own. */
function filesOf(count, bytes) {
  const file = (index) => [`f${index}`, `${`${"x".repeat(99)}\n`.repeat(bytes / 100)}end-of-${index}.`];
  return Object.fromEntries(Array.from({ length: count }, (_, index) => file(index)));
}

/** The same reply, with another count of the tokens that its request held. */
function counted(reply, usage, turn = 0) {
  const events = eventsOf(reply, "messages", turn);
  events[0].message.usage = usage;
  return { events };
}

/** A model that counts what it is sent, and refuses more than `limit` tokens. It plays `steps`, and summarises. */
function countingModel(steps, limit, summarise = (number) => say(`summary ${number}`)) {
  let [turn, summaries] = [0, 0];
  return Array(200).fill((request) => {
    const input_tokens = Math.ceil(request.raw.length / 4);
    if (input_tokens > limit) return overflow();
    request.accepted = true;
    return counted(isSummary(request) ? summarise(++summaries) : steps.shift(), { input_tokens }, ++turn);
  });
}

test("old results are cleared before anything is summarised, in few steps, and stay so after a resume", async () => {
  const files = filesOf(30, 10_000);
  const steps = [
    ...Object.keys(files).map(read),
    say("Read."),
    callTool("Write", { file_path: "f0", content: "" }),
    say("Refused."),
  ];
  const place = await scratch({ files, script: countingModel(steps, 40_000), settings: windowOf(40_000) });
  expect((await place.belay(["-p", "go"])).stdout).toBe("Read.\n");
  await place.belay(["-p", "empty f0", "--resume"]);
  const sent = place.model.requests.map(({ toolResults }) => toolResults);
  const rewritten = sent.filter((results, index) =>
    sent[index - 1]?.some((text, at) => text !== results[at]),
  );
  const clearings = place.journal().filter(({ type }) => type === "cleared");
  expect([compactions(place), rewritten.length]).toEqual([[], clearings.length]);
  expect(clearings.length).toBeLessThanOrEqual(3);
  expect([place.results()[0], ...place.results().slice(-2)]).toEqual([
    expect.stringContaining("was cleared"),
    expect.stringContaining("end-of-29"),
    expect.stringContaining("Write would replace"),
  ]);
});

describe("the threshold", () => {
  // The reply reports 10 tokens of output, and the file adds about 1,050.
  test.each([
    [83_000, {}, 0],
    [84_500, {}, 1],
    [49_500, { compactAtPercent: 50 }, 1],
  ])("counts cached tokens and what was added since: %i and %j", async (tokens, settings, expected) => {
    const usage = { input_tokens: 500, cache_read_input_tokens: tokens - 500 };
    const place = await scratch({
      files: filesOf(1, 4000),
      settings: { ...windowOf(100_000), ...settings },
      script: [counted(read("f0"), usage), say("a"), say("b")],
    });
    expect((await place.belay(["-p", REQUEST])).exitCode).toBe(0);
    expect(compactions(place)).toHaveLength(expected);
  });

  test("is not fooled by the count of a server that truncated the prompt", async () => {
    const place = await scratch({
      files: filesOf(1, 4000),
      settings: windowOf(5000),
      script: [
        read("f0"),
        read("f0"),
        read("f0"),
        ...Array(4).fill((request) => say(isSummary(request) ? "the gist" : "Done.")),
      ],
    });
    // Each scripted reply reports 100 tokens, however much was sent.
    expect((await place.belay(["-p", "go"])).stdout).toBe("Done.\n");
    expect(compactions(place)).toHaveLength(1);
  });

  test("is not judged by a subagent's usage", async () => {
    const delegate = callTool("Agent", { description: "d", prompt: "p", subagent_type: "Plan" });
    const script = [delegate, counted(say("child"), { input_tokens: 99_000 }), say("parent")];
    const place = await scratch({ settings: windowOf(100_000), script });
    expect((await place.belay(["-p", "go"])).stdout).toBe("parent\n");
  });
});

test("a long run keeps its request, instructions and newest pairs, fires hooks, and resumes compacted", async () => {
  const files = filesOf(9, 300);
  // Long results would only be cleared.
  const readAtLength = (name) => ({ ...read(name), text: "x".repeat(8000) });
  const place = await scratch({
    files: {
      ...files,
      "AGENTS.md": "Use tabs.",
      ".claude/rules/f.md": "---\npaths: [f0]\n---\nNever edit f0.",
    },
    settings: { ...windowOf(20_000), ...logging("PreCompact", "PostCompact") },
    script: countingModel([...Object.keys(files).map(readAtLength), say("Done."), say("Again.")], 20_000),
  });
  expect((await place.belay(["-p", REQUEST])).stdout).toBe("Done.\n");
  const { requests } = place.model;
  expect(requests.every(({ accepted }) => accepted)).toBe(true);
  const after = requests[requests.findLastIndex(isSummary) + 1];
  const [entry] = compactions(place);
  expect(entry).toEqual({
    type: "compacted",
    summary: expect.stringMatching(/^summary 2\n\n.*Never edit f0/s),
    kept: 4,
  });
  expect(textsOf(after)[0]).toContain(entry.summary);
  expect(textsOf(after)[0].endsWith(`\n${REQUEST}`)).toBe(true);
  expect(after.body.system).toEqual(requests[0].body.system);
  expect(after.toolResults.map((text) => text.slice(-9))).toEqual(["end-of-6.", "end-of-7."]);
  expect(logged(place)).toMatchObject([
    { hook_event_name: "PreCompact", message_count: 17, threshold: 17_000, input_tokens: expect.any(Number) },
    { hook_event_name: "PostCompact", original_count: 17, summary_length: entry.summary.length },
  ]);

  const before = textsOf(requests.at(-1));
  await place.belay(["--resume", "-p", "more"]);
  expect(textsOf(requests.at(-1))).toEqual([...before, "Done.", "more"]);
  const session = new Session(place.journalPath(), place.project, new Secrets());
  session.close();
  expect(session.userMessages.map(textOf)).toEqual([REQUEST, "more"]);
});

describe("after an overflow", () => {
  test.each([
    ["claude-sonnet-4-6", "prompt is too long: 210000 tokens > 200000 maximum"],
    ["gpt-5.3-codex", "context_length_exceeded"],
    ["vllm/m", "This model's maximum context length is 4096 tokens"],
    ["llamacpp/m", "the request exceeds the available context size"],
    ["ollama/m", "exceeded max context length by 12 tokens"],
  ])("%s compacts and retries", async (model, message) => {
    const place = await scratch({
      files: filesOf(1, 4000),
      env: { OPENAI_API_KEY: "dummy-openai-key" },
      script: [read("f0"), overflow(message), say("the gist"), say("Done.")],
    });
    const run = await place.belay(["-p", "go", "-m", model, "--json"]);
    expect(run.json).toMatchObject({ message: "Done.", turns: 2, usage: { input_tokens: 300 } });
    expect([place.model.requests[3].raw.includes("the gist"), place.results()]).toEqual([true, []]);
  });

  test.each([
    [
      "only in its code",
      "gpt-4o",
      { status: 400, body: { error: { code: "context_length_exceeded", message: "No." } } },
    ],
    ["as a server's fault", "llamacpp/m", { ...overflow("exceeds the available context size"), status: 500 }],
    [
      "inside the stream",
      "sonnet",
      { events: [{ type: "error", error: { message: "prompt is too long" } }] },
    ],
  ])("one that is reported %s is not sent again", async (_name, model, failure) => {
    const place = await scratch({
      files: filesOf(1, 4000),
      env: { OPENAI_API_KEY: "dummy-openai-key" },
      script: [read("f0"), failure, say("the gist"), say("Done.")],
    });
    expect((await place.belay(["-p", "go", "-m", model])).stdout).toBe("Done.\n");
    expect(place.model.requests.map(isSummary)).toEqual([false, false, true, false]);
  });

  test("the request and its image outlast two compactions, and the first summary feeds the second", async () => {
    const image = Buffer.from("89504e470d0a1a0a0000", "hex");
    const place = await scratch({
      files: { ...filesOf(2, 4000), "shot.png": image },
      script: [
        read("f0"),
        overflow(),
        say("first gist"),
        read("f1"),
        overflow(),
        say("second gist"),
        say("Done."),
      ],
    });
    expect((await place.belay(["-p", REQUEST, "--image", "shot.png"])).stdout).toBe("Done.\n");
    const [summary, last] = place.model.requests.slice(-2);
    expect(summary.raw).toContain("first gist");
    expect(last.body.messages[0].content.slice(-2)).toMatchObject([
      { source: { data: image.toString("base64") } },
      { text: REQUEST },
    ]);
  });

  test("a failure in a later piece loses nothing", async () => {
    const place = await scratch({
      files: filesOf(1, 8000),
      script: [read("f0"), overflow(), overflow(), say("half"), { status: 400, body: "broken" }, say("ok")],
    });
    expect((await place.belay(["-p", "go", "--json"])).json.stop_reason).toBe("context_limit");
    await place.belay(["--resume", "-p", "more"]);
    expect([compactions(place), place.results()]).toEqual([[], [expect.stringContaining("end-of-0")]]);
  });

  test("a history larger than the real window is summarised in pieces, all of it", async () => {
    const files = filesOf(3, 40_000);
    const all = { calls: Object.keys(files).flatMap((name) => read(name).calls) };
    const place = await scratch({ files, script: countingModel([all, say("Done.")], 8000) });
    expect((await place.belay(["-p", REQUEST])).stdout).toBe("Done.\n");
    const { requests } = place.model;
    const pieces = requests
      .filter((each) => each.accepted && isSummary(each))
      .map((each) => textsOf(each)[0]);
    expect(pieces.length).toBeGreaterThan(3);
    for (const [index, piece] of pieces.slice(1).entries()) expect(piece).toContain(`summary ${index + 1}\n`);
    const transcript = pieces.map((piece) => /<transcript>\n(.*)\n<\/transcript>/s.exec(piece)[1]).join("");
    for (const result of requests[1].toolResults) expect(transcript.includes(result)).toBe(true);
    expect(new Set(requests.map(({ raw }) => raw)).size).toBe(requests.length);
  });

  test("it stops when nothing is left to compact, and a resume keeps the model", async () => {
    const script = [read("f0"), overflow(), say("the gist"), overflow(), say("Resumed.")];
    const place = await scratch({ files: filesOf(1, 4000), script });
    const run = await place.belay(["-p", "go", "-m", "ollama/m", "--json"]);
    expect([run.exitCode, run.json.stop_reason, place.model.requests.length]).toEqual([
      1,
      "context_limit",
      4,
    ]);
    expect((await place.belay(["--resume", "-p", "more", "--json"])).json.model).toBe("m");
  });

  test.each([
    ["an error", { status: 400, body: "broken" }],
    ["an empty summary", say(" ")],
    ["a summary that is cut off", { text: "half a", cutOff: true }],
  ])("%s loses nothing", async (_name, step) => {
    const place = await scratch({
      files: filesOf(1, 4000),
      script: [read("f0"), overflow(), step, say("ok")],
    });
    const run = await place.belay(["-p", "go", "--json"]);
    expect([run.json.stop_reason, run.stderr]).toEqual([
      "context_limit",
      expect.stringContaining("kept whole"),
    ]);
    await place.belay(["--resume", "-p", "more"]);
    expect(place.results()).toEqual([expect.stringContaining("end-of-0")]);
  });
});

describe("in a window of 4,096 tokens", () => {
  async function reading(extraFiles, summarise) {
    const files = filesOf(12, 2000);
    const script = countingModel([...Object.keys(files).map(read), say("Done.")], Infinity, summarise);
    const place = await scratch({ files: { ...files, ...extraFiles }, settings: windowOf(4096), script });
    expect((await place.belay(["-p", "go"])).stdout).toBe("Done.\n");
    return place;
  }

  test.each([
    ["large results", {}],
    ["instructions that fill it by themselves", { "AGENTS.md": "Be careful. ".repeat(1200) }],
  ])("%s do not bring a summary every turn", async (_name, files) => {
    const count = compactions(await reading(files)).length;
    expect(count).toBeGreaterThan(0);
    expect(count).toBeLessThanOrEqual(4);
  });

  test("a summary that fails does not end the run, and is not asked for every turn", async () => {
    const place = await reading({}, () => say(""));
    expect(place.model.requests.filter(isSummary).length).toBeLessThanOrEqual(4);
    expect(place.results()).toHaveLength(12);
  });
});

test("a damaged journal cannot make the cut fall between a call and its result", async () => {
  const place = await scratch({ files: filesOf(1, 100), script: [read("f0"), say("a"), say("b")] });
  await place.belay(["-p", "go"]);
  const entry = JSON.stringify({ type: "compacted", summary: "the gist", kept: 2 });
  place.write(place.journalPath(), `${place.read(place.journalPath())}${entry}\n`);
  expect([(await place.belay(["--resume", "-p", "more"])).stdout, place.results().length]).toEqual([
    "b\n",
    1,
  ]);
});
