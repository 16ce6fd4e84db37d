import { describe, expect, onTestFinished, test } from "vitest";
import { callTool, say, startScriptedModel } from "../../src/testing.ts";
import { ofType, openBridge } from "../faces/support.ts";
import { freePort } from "../support/ports.ts";
import { scratch } from "../support/scratch.ts";
import { always, badRequest, bash, chat, fragment, open, PICKS, readA, turn } from "./support.ts";

const QUOTA = badRequest("Your credit balance is too low");
const OUTAGE = { ...badRequest("Overloaded", 529), headers: { "retry-after": "0" } };
const TO_GPT = ["--fallback-model", "gpt"];

/** The place's own model stands for the first provider, and `other` for OpenAI. */
async function twoProviders(first, second, settings = undefined) {
  const other = await startScriptedModel(second);
  onTestFinished(other.close);
  const env = { OPENAI_API_URL: other.url, OPENAI_API_KEY: "dummy-openai-key", DEEPSEEK_API_KEY: "dummy" };
  const place = await scratch({ files: { "a.txt": "A" }, script: first, env, settings });
  const ask = (...flags) => place.belay(["-p", "go", "--session-id", "s", "--json", ...flags]);
  return { place, other, ask };
}

describe("another provider takes over, and says so", () => {
  const brokenOff = (_request, response) => {
    const event = { type: "content_block_start", index: 0, content_block: { type: "text", text: "frag" } };
    response.writeHead(200).write(`data: ${JSON.stringify(event)}\n\n`, () => response.destroy());
  };

  test.each([
    ["a spent quota", QUOTA, 1],
    ["an outage", OUTAGE, 3],
    ["a long wait", { ...badRequest("Slow down", 429), headers: { "retry-after": "120" } }, 1],
    ["a stream that keeps breaking off", brokenOff, 3],
    ["a model that is gone", badRequest("model: gone", 404), 1],
  ])("at %s", async (_name, failure, tries) => {
    const read = callTool("Read", { file_path: "a.txt" });
    const { place, other, ask } = await twoProviders([read, ...always(failure)], [read, say("whole")]);
    const { json, stderr } = await ask(...TO_GPT);
    expect(json).toMatchObject({ message: "whole", model: PICKS.openai.main, provider: "OpenAI", turns: 3 });
    expect(stderr).toContain(`Going on with ${PICKS.openai.main}, from OpenAI.`);
    expect([place.model.requests.length, other.requests[0].toolResults]).toEqual([1 + tries, ["1\tA"]]);
  });

  test("at a server that is down, through each of several in order, as settings name them", async () => {
    const settings = { fallbackModels: ["sonnet", "gpt"], network: { maxAttempts: 1 } };
    const { ask } = await twoProviders([QUOTA], [say("ok")], settings);
    const { json, stderr } = await ask("-m", "vllm/x", "--api-url", `http://127.0.0.1:${await freePort()}`);
    expect([json.message, stderr]).toEqual(["ok", expect.stringMatching(/from Anthropic.*from OpenAI/s)]);
  });

  test("with the calls so far, and none of another vendor's reasoning", async () => {
    const reasoned = chat(
      { reasoning_content: "PRIVATE-PLAN" },
      fragment({ id: "fn.Read:0" }, "Read", readA),
    );
    const place = await open([reasoned, QUOTA, callTool("Read", { file_path: "b.txt" }), QUOTA, say("ok")]);
    const { json } = await turn(
      place,
      "deepseek",
      "--fallback-model",
      "sonnet",
      "--fallback-model",
      "gemini",
    );
    const [, , second, , third] = place.model.requests;
    expect([json.message, second.wire, third.toolResults]).toEqual(["ok", "messages", ["1\tA", "1\tB"]]);
    expect(second.raw + third.raw).not.toContain("PRIVATE-PLAN");
  });

  describe("between a model that is guided and one that is not", () => {
    const GUIDED = { providers: { ollama: { guided: true } } };

    test("the small one is led from its first request", async () => {
      const place = await open([QUOTA, ...always(say("Hello."))], GUIDED);
      await turn(place, "sonnet", "--fallback-model", "ollama/tiny", "--max-turns", "2");
      const [, ...later] = place.model.requests;
      expect(later.length).toBeGreaterThan(0);
      expect(later.filter(({ body }) => body.tools)).toEqual([]);
    });

    test("the large one is given the tools, and none of the small one's questions", async () => {
      const place = await open([badRequest("model 'tiny' not found", 404), say("ok")], GUIDED);
      expect((await turn(place, "ollama/tiny", "--fallback-model", "sonnet")).json.message).toBe("ok");
      expect(place.model.requests[1].body.tools).toBeDefined();
    });
  });

  test("for a subagent, and then for its parent too", async () => {
    const task = callTool("Agent", { description: "look", prompt: "look", subagent_type: "general-purpose" });
    const { place, ask } = await twoProviders([task, QUOTA], [say("found"), say("ok")]);
    expect([(await ask(...TO_GPT)).json.message, place.model.requests.length]).toEqual(["ok", 2]);
  });

  test("in the bridge, whose caller is told to drop what was streamed", async () => {
    const { place } = await twoProviders([], [say("one"), say("two")]);
    const bridge = await openBridge(place, TO_GPT);
    const lines = await bridge.turn([QUOTA]);
    expect(ofType(lines, "stream")[0]).toMatchObject({
      event_type: "retry",
      data: { reason: expect.stringContaining("Going on") },
    });
    expect((await bridge.turn([])).at(-1)).toMatchObject({ content: "two", model: PICKS.openai.main });
  });
});

describe("nothing takes over", () => {
  test.each([
    ["unless a model is named", [], QUOTA, "QUOTA_EXHAUSTED"],
    ["at a wrong key", TO_GPT, badRequest("bad key", 401), "UNAUTHENTICATED"],
    ["at a request that is refused", TO_GPT, badRequest("No."), "PROVIDER_ERROR"],
  ])("%s", async (_name, flags, failure, code) => {
    const { other, ask } = await twoProviders([failure], []);
    expect([(await ask(...flags)).json.error.code, other.requests]).toEqual([code, []]);
  });

  test("on the word of a project that is not trusted", async () => {
    const { place, other, ask } = await twoProviders([QUOTA], []);
    place.write(".belay/settings.json", { fallbackModels: ["gpt"] });
    expect([(await ask()).json.error.code, other.requests]).toEqual(["QUOTA_EXHAUSTED", []]);
  });

  test("when the fallback has no key, which is said before any request", async () => {
    const { place, ask } = await twoProviders([], []);
    const { json } = await ask("--fallback-model", "gemini");
    expect([json.error.message, place.model.requests]).toEqual([
      expect.stringMatching(/fallback.*needs a key/),
      [],
    ]);
  });
});

describe("afterwards", () => {
  const keysSent = ({ requests }) => [
    ...new Set(requests.map(({ headers }) => headers["x-api-key"] ?? headers.authorization)),
  ];

  test("a session resumes on the model that took over", async () => {
    const { ask } = await twoProviders([QUOTA], [say("one"), say("two")]);
    await ask(...TO_GPT);
    expect((await ask()).json).toMatchObject({ message: "two", provider: "OpenAI" });
  });

  test("a key and a URL from flags stay with the first provider, on a resumed session too", async () => {
    const { place, other, ask } = await twoProviders([QUOTA, say("back")], [say("one"), say("two")]);
    const flags = ["--api-key", "dummy-flag-key", "--api-url", place.model.url];
    expect((await ask(...flags, ...TO_GPT)).json.message).toBe("one");
    expect((await ask(...flags)).json).toMatchObject({ message: "back", provider: "Anthropic" });
    expect([keysSent(place.model), keysSent(other)]).toEqual([
      ["dummy-flag-key"],
      ["Bearer dummy-openai-key"],
    ]);
  });

  test("a run that parked does not send the other provider's key to --api-url", async () => {
    const { place, ask } = await twoProviders(always(QUOTA), [bash("touch made"), say("done")]);
    const { json } = await ask("--api-url", place.model.url, "--permission-mode", "default", ...TO_GPT);
    expect((await place.shell(json.error.retry)).json.message).toBe("done");
    expect(keysSent(place.model)).toEqual(["dummy-anthropic-key"]);
  });
});

test.each([
  badRequest("The model is not available.", 404),
  badRequest("The model has been decommissioned"),
  badRequest("This key may not use that model", 403),
])("a side model that answers %j gives way to the main one, and is not asked again", async (gone) => {
  const allowed = say('{"shouldBlock": false, "reason": "fine"}');
  const place = await open([bash("./tidy.sh a"), gone, allowed, bash("./tidy.sh b"), allowed, say("done")]);
  place.write("tidy.sh", '#!/bin/sh\ntouch "ran-$1"\n');
  await place.shell("chmod +x tidy.sh && belay trust");
  expect((await turn(place, "gemini")).json.message).toBe("done");
  expect([place.exists("ran-a"), place.exists("ran-b")]).toEqual([true, true]);
  expect(place.model.requests.filter(({ body }) => body.model === PICKS.google.side)).toHaveLength(1);
});
