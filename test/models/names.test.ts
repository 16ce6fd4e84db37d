import { describe, expect, test } from "vitest";
import { say } from "../../src/testing.ts";
import { scratch } from "../support/scratch.ts";
import { always, badRequest, open, PICKS, readWithId, turn, withoutUrlsOrKeys } from "./support.ts";

describe("with no URL of the user's", () => {
  const errorOf = async (place, ...flags) => {
    const { exitCode, json } = await place.belay(["-p", "go", "--json", ...flags]);
    return [exitCode, json.error.message];
  };

  test.each([
    ["sonet", "Did you mean 'sonnet'"],
    ["Opus", "Did you mean 'opus'?"],
    ["no-such-thing", "no provider matches it"],
    ["qwen3:8b", "give its URL with --api-url"],
    ["olama/qwen3", "Did you mean 'ollama/qwen3'"],
    ["openrouter", "'openrouter/MODEL'"],
    ["grok-47", "'grok-4.7'"],
    ["claude-sonet-5-6", "Did you mean 'claude-sonnet-5-6'"],
    ["claude-sonet-9", "Anthropic has no model"],
    ["gpt-nonsense", "name it as openai/gpt-nonsense"],
    ["deepseek-r1:8b", "DeepSeek has no model"],
    ["deepseek-chat", `retired by 2026-07-24. The default is now '${PICKS.deepseek.main}'`],
    ["llama-3.3-70b-versatile", "retired by 2026-08-16"],
  ])("-m %s exits 2 with: %s", async (name, words) => {
    expect(await errorOf(await withoutUrlsOrKeys(), "-m", name)).toEqual([2, expect.stringContaining(words)]);
  });

  test.each([
    ["grok-4.7", "xAI"],
    ["kimi-k3", "Moonshot"],
    ["gpt-oss-120b", "Cerebras"],
    ["claude-sonnet-9-1", "Anthropic"],
    ["claude-sonnet-5-6-20270101", "Anthropic"],
    ["gpt-7-sol", "OpenAI"],
    ["anthropic/claude-sonet", "Anthropic"],
    ["deepseek/deepseek-chat", "DeepSeek"],
    ["openrouter/anthropic/claude-sonnet-5.5", "OpenRouter"],
  ])("-m %s is for %s, and asks for its key", async (name, provider) => {
    const place = await withoutUrlsOrKeys();
    expect(await errorOf(place, "-m", name)).toEqual([4, expect.stringContaining(`${provider} needs a key`)]);
  });

  test("a name from settings or an alias is held to the same", async () => {
    for (const settings of [{ model: "sonet" }, { model: "mine", aliases: { mine: "sonet" } }])
      expect(await errorOf(await withoutUrlsOrKeys(settings))).toEqual([
        2,
        expect.stringContaining("'sonnet'"),
      ]);
  });

  test("a session from the user's own server is not continued at OpenAI", async () => {
    const place = await withoutUrlsOrKeys();
    place.model.steps.push(say("ok"));
    expect((await place.belay(["-p", "go", "-m", "house-7b", "--api-url", place.model.url])).stdout).toBe(
      "ok\n",
    );
    expect(await errorOf(place, "--resume")).toEqual([2, expect.stringContaining("Give its URL")]);
  });
});

describe("at a URL of the user's", () => {
  test.each(["house-7b", "deepseek-chat", "claude-sonet-5-6", "grok-4.7"])(
    "%s is sent as it is",
    async (name) => {
      const place = await withoutUrlsOrKeys();
      place.model.steps.push(say("ok"));
      await place.belay(["-p", "go", "-m", name, "--api-url", place.model.url, "--api-key", "dummy"]);
      expect(place.model.requests.map(({ body }) => body.model)).toEqual([name]);
    },
  );

  test("a likely slip is sent, with a warning", async () => {
    const run = await (await scratch({ script: [say("ok")] })).belay(["-p", "go", "-m", "sonet"]);
    expect(run).toMatchObject({ stdout: "ok\n", stderr: expect.stringContaining("Did you mean 'sonnet'") });
  });

  test("a retired model's 404 names the one to use", async () => {
    const { json } = await turn(await open([badRequest("Model Not Exist", 404)]), "deepseek-chat");
    expect(json.error.message).toContain(`The default is now '${PICKS.deepseek.main}'`);
  });

  const wiresOf = (place) => place.model.requests.map(({ wire }) => wire);

  test.each([
    ["house-7b", [], "chat"],
    ["gpt-4.1", [], "chat"],
    ["gpt-5.5", [], "chat"],
    ["gpt-5.5", ["--thinking", "20000"], "responses"],
    ["gpt-5.5-pro", [], "responses"],
    ["gpt-5.6-sol", [], "responses"],
    ["gpt-7-sol", [], "responses"],
    ["gpt-5.6-sol-2027-01-15", [], "responses"],
  ])("%s with %j is asked on %s", async (model, flags, wire) => {
    const place = await open([say("ok")]);
    await turn(place, model, ...flags);
    expect(wiresOf(place)).toEqual([wire]);
  });

  test("a wire from settings holds, whatever the model needs", async () => {
    const place = await open([say("ok")], { providers: { openai: { wire: "chat" } } });
    await turn(place, "gpt");
    expect(wiresOf(place)).toEqual(["chat"]);
  });

  test.each([404, 405, 501])(
    "a server that answers Responses with %i gets Chat from then on",
    async (status) => {
      const place = await open([{ status, body: "Not here" }, readWithId("c1"), say("ok")]);
      expect((await turn(place, "gpt")).json.message).toBe("ok");
      expect(wiresOf(place)).toEqual(["responses", "chat", "chat"]);
    },
  );

  test("a refusal that names Responses moves the conversation there", async () => {
    const refusal = badRequest("This model is only supported in v1/responses.", 404);
    const place = await open([readWithId("c1"), refusal, say("ok")]);
    expect((await turn(place, "house-7b")).json.message).toBe("ok");
    expect([wiresOf(place), place.results()]).toEqual([["chat", "chat", "responses"], ["1\tA"]]);
  });

  test("two wires that point at each other are each tried once", async () => {
    const place = await open(
      always(({ wire }) => badRequest(wire === "chat" ? "Use v1/responses." : "No.", 404)),
    );
    expect([(await turn(place, "gpt")).exitCode, wiresOf(place)]).toEqual([1, ["responses", "chat"]]);
  });
});
