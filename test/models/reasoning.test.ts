import { describe, expect, test } from "vitest";
import { say } from "../../src/testing.ts";
import { always, assistants, badRequest, chat, fragment, open, readA, turn } from "./support.ts";

async function firstBody(model, flags = [], settings = undefined) {
  const place = await open([say("ok")], settings);
  await turn(place, model, ...flags);
  return place.model.requests[0].body;
}

describe("effort", () => {
  test("by default Claude may write its whole limit, and its thinking is shown", async () => {
    expect(await firstBody("sonnet")).toMatchObject({
      max_tokens: 128_000,
      thinking: { type: "adaptive", display: "summarized" },
    });
  });

  test.each([
    ["sonnet", "--effort xhigh", { output_config: { effort: "xhigh" } }],
    ["sonnet", "--thinking 32000", { max_tokens: 128_000, thinking: { display: "summarized" } }],
    ["claude-haiku-4-5", "--effort high", { thinking: { type: "enabled", budget_tokens: 16_384 } }],
    ["gpt", "--effort low", { reasoning: { effort: "low", summary: "auto" } }],
    ["gpt-5.5", "--thinking 20000", { reasoning: { effort: "high" } }],
    [
      "gemini",
      "--thinking 20000",
      { extra_body: { google: { thinking_config: { thinking_level: "high" } } } },
    ],
    ["deepseek", "--effort medium", { thinking: { type: "enabled" }, reasoning_effort: "high" }],
    ["groq/openai/gpt-oss-120b", "--effort max", { reasoning_effort: "high" }],
    ["mistral", "--thinking 20000", { reasoning_effort: "high" }],
  ])("reaches %s from %s as the nearest that it takes", async (model, flags, fields) => {
    expect(await firstBody(model, flags.split(" "))).toMatchObject(fields);
  });

  test("is a setting, which either flag overrules", async () => {
    const effortWith = async (...flags) =>
      (await firstBody("gpt", flags, { effort: "high" })).reasoning.effort;
    expect([
      await effortWith(),
      await effortWith("--effort", "low"),
      await effortWith("--thinking", "8000"),
    ]).toEqual(["high", "low", "medium"]);
  });

  test("is not sent to a model that does not reason, and the user is told", async () => {
    const place = await open([say("ok")]);
    expect((await turn(place, "4o", "--effort", "high")).stderr).toContain("does not reason");
    expect(place.model.requests[0].raw).not.toContain("reasoning_effort");
  });

  test.each(["--effort huge", "--effort low --thinking 9"])("%s exits 2", async (flags) => {
    expect((await turn(await open([]), "sonnet", ...flags.split(" "))).exitCode).toBe(2);
  });
});

describe("reasoning goes back", () => {
  const details = [{ type: "reasoning.encrypted", data: "SEAL", format: "google-gemini-v1", index: 0 }];
  const chunks = [{ type: "thinking", thinking: [{ type: "text", text: "PLAN" }] }];
  const withCall = (delta) => chat(delta, fragment({ id: "call00001" }, "Read", readA));

  test.each([
    ["openrouter/google/gemini-3.8-flash", { reasoning_details: details }],
    ["moonshot/kimi-k3", { reasoning_content: "PLAN" }],
    ["mistral", { content: chunks }],
  ])("to %s as it came, with the provider's URL in settings too", async (model, delta) => {
    const place = await open([withCall(delta), say("ok")]);
    const url = place.model.url;
    place.write(`${place.data}/settings.json`, { providers: { openrouter: { url }, moonshot: { url } } });
    await turn(place, model);
    expect(assistants(place.model.requests[1])[0]).toMatchObject(delta);
  });

  test("to a server that demands it, even for a call that came with none", async () => {
    const demand = badRequest("reasoning_content is missing in assistant tool call message at index 2");
    const place = await open([withCall({}), demand, say("ok")]);
    expect((await turn(place, "vllm/x")).json.message).toBe("ok");
    expect(assistants(place.model.requests[2])[0].reasoning_content).toBeTruthy();
  });

  test("on Responses, with the phase of each text", async () => {
    const output = [
      { type: "message", phase: "commentary", content: [{ type: "output_text", text: "Looking." }] },
      { type: "function_call", call_id: "c1", name: "Read", arguments: readA },
    ];
    const place = await open([{ events: [{ type: "response.completed", response: { output } }] }, say("ok")]);
    await turn(place, "codex");
    expect(place.model.requests[1].body.input[1]).toMatchObject({ content: "Looking.", phase: "commentary" });
  });
});

describe("caching and counting", () => {
  test.each([
    ["openrouter/anthropic/claude-sonnet-5.5", true],
    ["gateway/claude-sonnet-5-5", true],
    ["openrouter/google/gemini-3.8-flash", false],
  ])("on Chat, %s gets cache marks: %s", async (model, isMarked) => {
    const place = await open([say("ok")]);
    place.write(`${place.data}/settings.json`, { providers: { gateway: { url: place.model.url } } });
    await turn(place, model);
    expect(place.model.requests[0].raw.includes("cache_control")).toBe(isMarked);
  });

  test.each(["codex", "4o"])("%s gets the session as its cache key", async (model) => {
    expect((await firstBody(model)).prompt_cache_key).toBe("s");
  });

  const onChat = (usage) => ({ choices: [{ delta: { content: "ok" }, finish_reason: "stop" }], usage });
  const output = [{ type: "message", content: [{ type: "output_text", text: "ok" }] }];
  const onResponses = (usage) => ({ type: "response.completed", response: { output, usage } });

  test.each([
    [
      "gpt",
      onResponses({ input_tokens: 900, input_tokens_details: { cache_write_tokens: 800 } }),
      { input_tokens: 100, cache_creation_input_tokens: 800 },
    ],
    [
      "4o",
      onChat({ prompt_tokens: 900, prompt_tokens_details: { cache_write_tokens: 800 } }),
      { cache_creation_input_tokens: 800 },
    ],
    [
      "gemini",
      onChat({ prompt_tokens: 900, completion_tokens: 20, total_tokens: 2920 }),
      { output_tokens: 2020 },
    ],
    [
      "deepseek",
      onChat({ prompt_tokens: 900, prompt_cache_hit_tokens: 850 }),
      { input_tokens: 50, cache_read_input_tokens: 850 },
    ],
  ])("all of the tokens of %s are counted", async (model, event, usage) => {
    expect((await turn(await open([{ events: [event] }]), model)).json.usage).toMatchObject(usage);
  });
});

describe("an error shows its cause", () => {
  test.each(["The tool schema is wrong.", '{"error":{"message":"The tool schema is wrong."}}'])(
    "from behind a gateway: %s",
    async (raw) => {
      const error = {
        code: 400,
        message: "Provider returned error",
        metadata: { provider_name: "Google", raw },
      };
      const { json } = await turn(
        await open([{ status: 400, body: { error } }]),
        "openrouter/google/gemini-3.8-flash",
      );
      expect(json.error.message).toContain("(Google): The tool schema is wrong.");
    },
  );

  test("when Claude refuses", async () => {
    const delta = {
      stop_reason: "refusal",
      stop_details: { category: "cyber", explanation: "Looks like exploit work." },
    };
    const { json } = await turn(await open([{ events: [{ type: "message_delta", delta }] }]), "sonnet");
    expect(json.error).toMatchObject({ code: "REFUSAL", message: expect.stringContaining("exploit work") });
  });

  test("when a plan allows no requests at all, though the provider says to retry", async () => {
    const message = "Quota exceeded for metric: free_tier_requests, limit: 0. Please retry in 0.05s.";
    const place = await open(always({ status: 429, body: [{ error: { code: 429, message } }] }));
    expect([(await turn(place, "gemini-pro")).json.error.code, place.model.requests.length]).toEqual([
      "QUOTA_EXHAUSTED",
      1,
    ]);
  });
});
