import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { always, badRequest, bash, chat, open, turn } from "../models/support.ts";
import { task } from "./subagent-support.ts";

const look = callTool("Read", { file_path: "a.txt" });
const lastWords = ({ body }) => JSON.stringify(body.messages.at(-1));

describe("turns", () => {
  test("a task of sixty turns finishes by default", async () => {
    const place = await open([...Array(60).fill(look), say("done")]);
    expect((await turn(place, "sonnet")).json).toMatchObject({ stop_reason: "end_turn", turns: 61 });
  });

  test("at the limit in settings the agent gives a last report, and a flag overrules that limit", async () => {
    const place = await open([look, say("Half done."), look, look, say("done")], { maxTurns: 1 });
    expect((await turn(place, "sonnet")).json).toMatchObject({
      message: "Half done.",
      error: { code: "MAX_TURNS" },
    });
    expect(lastWords(place.model.requests[1])).toContain("this reply is your last");
    expect((await turn(place, "sonnet", "--max-turns", "3")).json.stop_reason).toBe("end_turn");
  });

  test("a call in the last report is not run, then or when the session resumes", async () => {
    const place = await open([look, { ...bash("touch made"), text: "One more." }, say("ok")]);
    expect((await turn(place, "sonnet", "-y", "--max-turns", "1")).json.message).toBe("One more.");
    expect([(await turn(place, "sonnet", "-y")).json.message, place.exists("made")]).toEqual(["ok", false]);
  });

  test("a last report that fails leaves the limit as the reason", async () => {
    const place = await open([{ ...look, text: "Looking." }, badRequest("No.")]);
    const { json, stderr } = await turn(place, "sonnet", "--max-turns", "1");
    expect(json).toMatchObject({ message: "Looking.", stop_reason: "max_turns" });
    expect(stderr).toContain("could not give a last report");
  });
});

describe("cost", () => {
  /** Each scripted reply costs a dollar. */
  const PRICED = { providers: { anthropic: { price: { input: 10_000, output: 0 } } } };

  test.each([
    ["a flag", PRICED, ["--max-cost", "1.5"]],
    ["settings", { ...PRICED, maxCost: 1.5 }, []],
  ])(
    "a limit from %s stops the run with a report, and a resumed run has as much again",
    async (_name, settings, flags) => {
      const place = await open([look, look, say("So far."), look, say("done")], settings);
      const { json, exitCode } = await turn(place, "sonnet", ...flags);
      expect([exitCode, json]).toMatchObject([
        1,
        { message: "So far.", stop_reason: "max_cost", cost_usd: 3 },
      ]);
      expect((await place.shell(json.error.retry)).json.message).toBe("done");
    },
  );

  test("a subagent spends from the same sum, and reports too", async () => {
    const place = await open([task("look"), look, say("Found 41."), say("It found 41.")], PRICED);
    expect((await turn(place, "sonnet", "--max-cost", "2")).json).toMatchObject({
      message: "It found 41.",
      stop_reason: "max_cost",
    });
    expect(place.results()).toEqual([expect.stringMatching(/max_cost.*Found 41/s)]);
  });

  test("what was spent before the run parked still counts", async () => {
    const place = await open([bash("touch made"), look, say("So far.")], PRICED);
    const parked = await turn(place, "sonnet", "--max-cost", "2", "--permission-mode", "default");
    expect((await place.shell(parked.json.error.retry)).json.stop_reason).toBe("max_cost");
  });

  test("a new prompt in place of the approval begins a new sum", async () => {
    const place = await open([bash("touch made"), look, say("done")], PRICED);
    await turn(place, "sonnet", "--max-cost", "2", "--permission-mode", "default");
    expect((await turn(place, "sonnet", "--max-cost", "2")).json.stop_reason).toBe("end_turn");
  });

  test.each([
    ["openai/house-7b", "1", '"providers.openai.price"'],
    ["house-7b", "1", 'Add its server to "providers"'],
    ["sonnet", "0", "must be over 0"],
  ])("%s with a limit of %s exits 2 before any request", async (model, limit, words) => {
    const place = await open([]);
    const { exitCode, json } = await turn(place, model, "--max-cost", limit);
    expect([exitCode, json.error.message, place.model.requests]).toEqual([
      2,
      expect.stringContaining(words),
      [],
    ]);
  });
});

describe("a call that keeps failing", () => {
  const missing = callTool("Read", { file_path: "missing.txt" });

  test.each([
    ["in the same words", [missing]],
    ["in words whose numbers change", [bash("echo took $RANDOM ms; exit 1")]],
    ["with only reading in between", [missing, look]],
  ])("%s is pointed out at the third time, and ends the run at the sixth", async (_name, round) => {
    const rounds = Array(6).fill(round).flat();
    const place = await open([...rounds.slice(0, rounds.length - round.length + 1), say("I am stuck.")]);
    expect((await turn(place, "sonnet", "-y")).json).toMatchObject({
      message: "I am stuck.",
      error: { code: "STUCK" },
    });
    const noted = place.model.requests.filter((request) => lastWords(request).includes("failed 3 times"));
    expect(noted.map(({ toolResults }) => toolResults.length)).toEqual([2 * round.length + 1]);
  });

  test("is no repeat when something was changed in between", async () => {
    const tries = [1, 2, 3, 4, 5, 6, 7].flatMap((number) => [
      bash("exit 1"),
      callTool("Write", { file_path: `${number}.txt`, content: "x" }),
    ]);
    const place = await open([...tries, say("done")]);
    expect((await turn(place, "sonnet", "-y")).json.stop_reason).toBe("end_turn");
    expect(place.model.requests.at(-1).raw).not.toContain("in the same way");
  });
});

describe("a reply that is cut off", () => {
  test.each(["sonnet", "gpt", "gemini", "ollama/x"])(
    "in its text carries on, and %s's answer is whole",
    async (model) => {
      const place = await open([
        { text: "One, ", cutOff: true },
        { text: "two, ", cutOff: true },
        say("three."),
      ]);
      expect(await turn(place, model)).toMatchObject({ exitCode: 0, json: { message: "One, two, three." } });
    },
  );

  const thinking = { type: "thinking", thinking: "Hm" };
  const reasoning = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "SEAL" };

  test.each([
    [
      "sonnet",
      [
        { type: "content_block_start", index: 0, content_block: thinking },
        { type: "message_delta", delta: { stop_reason: "max_tokens" } },
      ],
    ],
    ["gpt", [{ type: "response.incomplete", response: { output: [reasoning] } }]],
    ["deepseek", [{ choices: [{ delta: { reasoning_content: "Hm" }, finish_reason: "length" }] }]],
  ])("in %s's thought carries on", async (model, events) => {
    expect((await turn(await open([{ events }, say("done")]), model)).json).toMatchObject({
      message: "done",
      stop_reason: "end_turn",
    });
  });

  test("again and again ends the run", async () => {
    const place = await open(always({ text: "la", cutOff: true }));
    expect([(await turn(place, "sonnet")).json.error.code, place.model.requests.length]).toEqual([
      "MAX_TOKENS",
      9,
    ]);
  });

  test("at a limit from settings ends there, as the user meant", async () => {
    const place = await open([{ text: "half", cutOff: true }], { maxTokens: 5 });
    expect([(await turn(place, "sonnet")).json.stop_reason, place.model.requests[0].body.max_tokens]).toEqual(
      ["max_tokens", 5],
    );
  });
});

describe.each([
  ["an empty reply", "sonnet", say("")],
  ["a reply of white space", "gpt", say(" \n")],
  ["a reply with only a thought", "deepseek", chat({ reasoning_content: "Hm" })],
  [
    "a malformed call",
    "gemini",
    { events: [{ choices: [{ finish_reason: "function_call_filter: MALFORMED_FUNCTION_CALL" }] }] },
  ],
  [
    "a call that the provider could not parse",
    "groq/openai/gpt-oss-120b",
    {
      events: [
        { error: { type: "invalid_request_error", code: "tool_use_failed", message: "Failed to parse" } },
      ],
    },
  ],
])("%s", (_name, model, bad) => {
  test("is asked for again", async () => {
    expect((await turn(await open([look, bad, say("done")]), model)).json).toMatchObject({
      message: "done",
      turns: 2,
    });
  });

  test("is never a success", async () => {
    const place = await open(always(bad));
    expect([(await turn(place, model)).exitCode, place.model.requests.length]).toEqual([1, 3]);
  });
});
