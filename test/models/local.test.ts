import { describe, expect, test } from "vitest";
import { Secrets } from "../../src/core/secrets.ts";
import { PROVIDERS } from "../../src/models/providers.ts";
import { baseUrlOf } from "../../src/project/models/connect.ts";
import { eventsOf, toStream } from "../../src/testing/replies.ts";
import { callTool, say } from "../../src/testing.ts";
import { scratch, serve } from "../support/scratch.ts";

const NATIVE = "/api/chat";
const COMPATIBLE = "/v1/chat/completions";

/** A server with only these paths, where a function answers by the request's body. A text is sent as it is. */
async function localServer(paths) {
  const server = await serve(({ url, body }, response) => {
    const given = paths[url];
    if (!given) return response.writeHead(404).end("404 page not found");
    const answer = typeof given === "function" ? given(JSON.parse(body), response) : given;
    response.end(typeof answer === "string" ? answer : JSON.stringify(answer));
  });
  const sentTo = (path) =>
    server.requests.filter(({ url }) => url === path).map(({ body }) => JSON.parse(body));
  return { url: server.url, sentTo };
}

function playing(wire, ...replies) {
  let turn = 0;
  return () => toStream(eventsOf(replies[turn++] ?? say("ok"), wire, turn), wire);
}

/** What Ollama shows of a model that is large enough to be left to itself. */
const shown = (changes = {}) => ({
  capabilities: ["completion", "tools"],
  model_info: {
    "general.architecture": "qwen3",
    "general.parameter_count": 30e9,
    "qwen3.context_length": 262_144,
  },
  ...changes,
});

const loadedWith = (context_length) => ({ models: [{ name: "qwen3:latest", context_length }] });

async function withOllama(paths = {}, { env = {}, settings = undefined } = {}) {
  const server = await localServer({
    "/api/show": shown(),
    "/api/ps": { models: [] },
    [NATIVE]: playing("ollama"),
    ...paths,
  });
  const place = await scratch({
    files: { "a.txt": "A" },
    env: { OLLAMA_API_URL: server.url, ...env },
    settings,
  });
  const ask = (prompt = "go", ...flags) => place.belay(["-p", prompt, "-m", "ollama/qwen3", ...flags]);
  return { ...server, place, ask };
}

describe("Ollama", () => {
  test("is asked on its own API, with a window and with no sampling option", async () => {
    const { ask, sentTo } = await withOllama({
      [NATIVE]: playing("ollama", callTool("Read", { file_path: "a.txt" })),
    });
    expect(await ask()).toMatchObject({ stdout: "ok\n", stderr: "" });
    const [first, second] = sentTo(NATIVE);
    expect([first.options, first.think, first.truncate]).toEqual([{ num_ctx: 32_768 }, undefined, false]);
    expect(second.messages.slice(-2)).toMatchObject([
      { tool_calls: [{ function: { name: "Read", arguments: { file_path: "a.txt" } } }] },
      { role: "tool", tool_name: "Read", content: "1\tA" },
    ]);
  });

  test.each([
    [
      "the Modelfile's",
      { "/api/show": shown({ parameters: "top_k 20\nnum_ctx                        8192" }) },
      {},
      8192,
    ],
    ["the variable's", {}, { env: { OLLAMA_CONTEXT_LENGTH: "12000" } }, 12_000],
    ["the one in settings", {}, { settings: { providers: { ollama: { contextTokens: 50_000 } } } }, 50_000],
    ["a larger one that is loaded", { "/api/ps": loadedWith(65_536) }, {}, 65_536],
    ["not a smaller one that is loaded", { "/api/ps": loadedWith(4096) }, {}, 32_768],
    ["never more than the model's", {}, { env: { OLLAMA_CONTEXT_LENGTH: "999999" } }, 262_144],
  ])("its window is %s", async (_name, paths, setup, window) => {
    const { ask, sentTo } = await withOllama(paths, setup);
    await ask();
    expect(sentTo(NATIVE)[0].options.num_ctx).toBe(window);
  });

  test("a model that can think is asked to, at the effort given", async () => {
    const { ask, sentTo } = await withOllama({ "/api/show": shown({ capabilities: ["tools", "thinking"] }) });
    for (const flags of [[], ["--effort", "max"], ["--thinking", "0"]]) await ask("go", ...flags);
    expect(sentTo(NATIVE).map(({ think }) => think)).toEqual([true, "high", false]);
  });

  test("a model that has not been pulled is reported, and not asked for on /v1", async () => {
    const missing = (_body, response) => {
      response.statusCode = 404;
      return { error: "model 'qwen3' not found" };
    };
    const { ask, sentTo } = await withOllama({
      "/api/show": missing,
      [NATIVE]: missing,
      [COMPATIBLE]: missing,
    });
    expect(await ask()).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("has no model 'qwen3'"),
    });
    expect(sentTo(COMPATIBLE)).toEqual([]);
  });

  test("behind a proxy that has only /v1, it is asked there", async () => {
    const paths = {
      "/api/show": undefined,
      "/api/ps": undefined,
      [NATIVE]: undefined,
      [COMPATIBLE]: playing("chat"),
    };
    expect(await (await withOllama(paths)).ask()).toMatchObject({ stdout: "ok\n", stderr: "" });
  });

  test("on /v1, a prompt that it cut short gets a warning that says how to raise the window", async () => {
    const usage = { prompt_tokens: 2050, completion_tokens: 1 };
    const reply = toStream(
      [{ choices: [{ delta: { content: "ok" }, finish_reason: "stop" }], usage }],
      "chat",
    );
    const { ask } = await withOllama({
      [NATIVE]: undefined,
      "/api/ps": loadedWith(4096),
      [COMPATIBLE]: reply,
    });
    expect((await ask("word ".repeat(12_000))).stderr).toMatch(
      /truncated.*2050.*4096.*OLLAMA_CONTEXT_LENGTH/,
    );
    expect(await ask("hi")).toMatchObject({ stdout: "ok\n", stderr: "" });
  });

  test("OLLAMA_HOST leads to it", async () => {
    const { url, place, ask } = await withOllama();
    Object.assign(place.env, { OLLAMA_API_URL: undefined, OLLAMA_HOST: new URL(url).host });
    expect((await ask()).stdout).toBe("ok\n");
  });

  test.each([
    ["0.0.0.0", "http://127.0.0.1:11434/"],
    [":11500", "http://127.0.0.1:11500/"],
    ["[::]:11500", "http://127.0.0.1:11500/"],
    ["::1", "http://[::1]:11434/"],
    [' "box" ', "http://box:11434/"],
    ["https://box.example/ollama", "https://box.example/ollama"],
  ])("OLLAMA_HOST=%s means %s", (host, url) => {
    const ollama = PROVIDERS.find(({ id }) => id === "ollama");
    expect(baseUrlOf(ollama, {}, { env: { OLLAMA_HOST: host }, secrets: new Secrets() }).href).toBe(url);
  });
});

test.each([
  ["llamacpp", { "/props": { default_generation_settings: { n_ctx: 20_000 } } }],
  [
    "vllm",
    {
      "/v1/models": {
        data: [
          { id: "other", max_model_len: 900_000 },
          { id: "x", max_model_len: 20_000 },
        ],
      },
    },
  ],
  [
    "lmstudio",
    { "/api/v0/models": { data: [{ id: "x", max_context_length: 900_000, loaded_context_length: 20_000 }] } },
  ],
])("%s is asked for its window, which sets when the conversation is summarised", async (id, paths) => {
  const server = await localServer({ ...paths, [COMPATIBLE]: playing("chat") });
  const hooks = { PreCompact: [{ hooks: [{ type: "command", command: "cat > compacting.json" }] }] };
  const place = await scratch({ env: { [`${id.toUpperCase()}_API_URL`]: server.url }, settings: { hooks } });
  for (const prompt of ["word ".repeat(14_000), "go"])
    await place.belay(["-p", prompt, "-m", `${id}/x`, "--session-id", "s"]);
  expect(JSON.parse(place.read("compacting.json")).threshold).toBe(17_000);
});
