import { describe, expect, test } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { scratch, serve } from "../support/scratch.ts";
import { PICKS } from "./support.ts";

const NO_KEY = { ANTHROPIC_API_KEY: undefined };
const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");

test.each([
  ["claude-opus-4-6[1m]", "ANTHROPIC", "Anthropic", "claude-opus-4-6", "/v1/messages"],
  ["4o", "OPENAI", "OpenAI", "gpt-4o", "/v1/chat/completions"],
  ["codex", "OPENAI", "OpenAI Responses", "gpt-5.3-codex", "/v1/responses"],
  ["gemini-2.5-pro", "GEMINI", "Google Gemini", "gemini-2.5-pro", "/v1/chat/completions"],
  ["deepseek-r1", "DEEPSEEK", "DeepSeek", "deepseek-flash", "/v1/chat/completions"],
  ["codestral", "MISTRAL", "Mistral", "codestral-latest", "/v1/chat/completions"],
  ["groq/openai/gpt-oss-20b", "GROQ", "Groq", "openai/gpt-oss-20b", "/v1/chat/completions"],
  ["ollama/deepseek-r1:8b", "OLLAMA", "Ollama (local)", "deepseek-r1:8b", "/api/chat"],
  ["local/llama", "OLLAMA", "Ollama (local)", "llama", "/api/chat"],
  ["lmstudio/openai/gpt-oss", "LMSTUDIO", "LM Studio (local)", "openai/gpt-oss", "/v1/chat/completions"],
  ["vllm/my-codex", "VLLM", "vLLM", "my-codex", "/v1/chat/completions"],
  ["jan/nano", "JAN", "Jan (local)", "nano", "/v1/chat/completions"],
  ["MiniMax-M2", "MINIMAX", "MiniMax", "MiniMax-M2", "/v1/chat/completions"],
  ["llamacpp/any", "LLAMACPP", "llama.cpp", "any", "/v1/chat/completions"],
  ["openrouter/z-ai/glm-5.3", "OPENROUTER", "OpenRouter", "z-ai/glm-5.3", "/v1/chat/completions"],
  ["grok-4.7", "XAI", "xAI", "grok-4.7", "/v1/chat/completions"],
  ["kimi-k3", "MOONSHOT", "Moonshot", "kimi-k3", "/v1/chat/completions"],
  ["glm-5.4", "ZAI", "Z.ai", "glm-5.4", "/v1/chat/completions"],
  ["cerebras/gpt-oss-120b", "CEREBRAS", "Cerebras", "gpt-oss-120b", "/v1/chat/completions"],
  ["together/zai-org/GLM-5.3", "TOGETHER", "Together", "zai-org/GLM-5.3", "/v1/chat/completions"],
  ["fireworks/any", "FIREWORKS", "Fireworks", "any", "/v1/chat/completions"],
  ["qwen/qwen3-coder", "OPENAI", "OpenAI-compatible", "qwen/qwen3-coder", "/v1/chat/completions"],
])("-m %s runs a tool with %s_API_KEY", async (name, prefix, provider, model, path) => {
  const place = await scratch({
    files: { "a.txt": "hello" },
    env: { ...NO_KEY, [`${prefix}_API_KEY`]: "dummy-own-key" },
    script: [callTool("Read", { file_path: "a.txt" }), say("ok")],
  });
  const run = await place.belay(["-p", "go", "-m", name, "--json"]);
  expect(run.json).toMatchObject({ provider, model, message: "ok" });
  const request = place.model.requests[1];
  expect([request.path, request.body.model, request.toolResults]).toEqual([path, model, ["1\thello"]]);
  expect(request.headers["x-api-key"] ?? request.headers.authorization).toMatch(/^(Bearer )?dummy-own-key$/);
});

describe("URLs and keys", () => {
  test.each([
    ["", "/v1/chat/completions"],
    ["/v1", "/v1/chat/completions"],
    ["/v1/", "/v1/chat/completions"],
    ["/openai", "/openai/v1/chat/completions"],
    ["/v1beta/openai", "/v1beta/openai/chat/completions"],
  ])("a base URL ending in '%s'", async (ending, path) => {
    const place = await scratch({ script: [say("ok")] });
    await place.belay(["-p", "go", "-m", "gemini", "--api-key", "k", "--api-url", place.model.url + ending]);
    expect(place.model.requests[0].path).toBe(path);
  });

  test("ANTHROPIC_BASE_URL and a bearer token work", async () => {
    const place = await scratch({ script: [say("ok")] });
    const env = {
      ...NO_KEY,
      ANTHROPIC_API_URL: undefined,
      ANTHROPIC_BASE_URL: place.model.url,
      ANTHROPIC_AUTH_TOKEN: "token\n",
    };
    await place.belay(["-p", "go"], { env });
    const { headers } = place.model.requests[0];
    expect([headers.authorization, headers["x-api-key"]]).toEqual(["Bearer token", undefined]);
  });

  test("--provider wins over the name, and flags over the environment", async () => {
    const place = await scratch({ script: [say("ok")], env: { OPENAI_API_KEY: "from-environment" } });
    const flags = ["--openai-api-key", "from-flag", "--openai-api-url", `${place.model.url}/gateway`];
    await place.belay(["-p", "go", "-m", "claude-x", "--provider", "openai", ...flags]);
    const { path, headers } = place.model.requests[0];
    expect([path, headers.authorization]).toEqual(["/gateway/v1/chat/completions", "Bearer from-flag"]);
  });

  test("settings add a provider and an alias", async () => {
    const place = await scratch({ script: [say("ok")], env: { ROUTER_KEY: "dummy-router-key" } });
    const router = {
      name: "Router",
      url: `${place.model.url}/api/v1`,
      apiKeyEnv: "ROUTER_KEY",
      headers: { "x-title": "t" },
      extraBody: { seed: 1 },
    };
    place.write(`${place.data}/settings.json`, {
      model: "best",
      aliases: { best: "router/anthropic/claude-x" },
      providers: { router },
    });
    expect((await place.belay(["-p", "go", "--json"])).json.provider).toBe("Router");
    expect(place.model.requests[0]).toMatchObject({
      path: "/api/v1/chat/completions",
      headers: { authorization: "Bearer dummy-router-key", "x-title": "t" },
      body: { model: "anthropic/claude-x", seed: 1 },
    });
  });

  test("HTTPS_PROXY is asked for a tunnel, and NO_PROXY goes round it", async () => {
    const proxy = await serve(() => {});
    const tunnels = [];
    proxy.server.on("connect", (request, socket) => {
      tunnels.push(request.url);
      socket.end("HTTP/1.1 407 Proxy Authentication Required\r\ncontent-length: 0\r\n\r\n");
    });
    const place = await scratch({ env: { HTTPS_PROXY: proxy.url } });
    const secure = place.model.url.replace("http:", "https:");
    const through = await place.belay(["-p", "go", "--api-url", secure]);
    const around = await place.belay(["-p", "go", "--api-url", secure], { env: { NO_PROXY: "127.0.0.1" } });
    expect(tunnels).toEqual([new URL(secure).host]);
    expect([through.stderr, around.stderr]).toEqual([
      expect.stringContaining("407"),
      expect.stringContaining("Cannot reach"),
    ]);
  });
});

describe("with no model named", () => {
  test("the provider that has credentials is used", async () => {
    const place = await scratch({ script: [say("ok")], env: { ...NO_KEY, MISTRAL_API_KEY: "dummy" } });
    expect((await place.belay(["-p", "go", "--json"])).json.model).toBe("mistral-large-latest");
  });

  test("and no credentials, it exits 4 with the three ways to start", async () => {
    const run = await (await scratch({ env: NO_KEY })).belay(["-p", "go"]);
    expect(run).toMatchObject({
      exitCode: 4,
      stderr: expect.stringMatching(/1\..*API_KEY.*\n.*2\..*ollama.*\n.*3\..*-m embedded/),
    });
  });
});

describe("a failure gives one message that names its cause", () => {
  test("a wrong key, which is not repeated even if the server echoes it", async () => {
    const place = await scratch({
      script: [{ status: 401, body: { error: { message: "bad key dummy-anthropic-key" } } }],
    });
    const run = await place.belay(["-p", "go", "--json"]);
    expect([run.exitCode, run.json.error.code, run.json.error.details.status]).toEqual([
      4,
      "UNAUTHENTICATED",
      401,
    ]);
    expect(run.json.error.message).toBe(
      "Anthropic rejected the credentials from ANTHROPIC_API_KEY (HTTP 401): bad key <REDACTED>",
    );
    expect(place.model.requests).toHaveLength(1);
  });

  test("a missing key", async () => {
    const run = await (await scratch()).belay(["-p", "go", "-m", "gpt-4o"]);
    expect(run).toMatchObject({ exitCode: 4, stderr: expect.stringContaining("OPENAI_API_KEY") });
  });

  test("a server that has stopped", async () => {
    const place = await scratch();
    const gone = await serve(() => {});
    gone.server.close();
    const run = await place.belay(["-p", "go", "-m", "vllm/x", "--api-url", gone.url, "--json"]);
    expect([run.exitCode, run.json.error.code]).toEqual([1, "NETWORK_ERROR"]);
    expect(run.json.error.message).toMatch(/connection was refused.*Start vLLM/);
  });

  test("a model that the provider does not have", async () => {
    const place = await scratch({
      script: [{ status: 404, body: { error: { message: "model: claude-9" } } }],
    });
    const run = await place.belay(["-p", "go", "-m", "claude-9"]);
    expect(run).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("has no model 'claude-9'") });
  });

  test("a URL that serves a web page", async () => {
    const site = await serve((_request, response) => response.end("<html>Welcome</html>\n"));
    const run = await (await scratch()).belay(["-p", "go", "--api-url", site.url]);
    expect([run.exitCode, site.requests.length, run.stderr]).toEqual([
      1,
      1,
      expect.stringContaining("Check its URL"),
    ]);
  });

  test("an embedded model file that is not there", async () => {
    const run = await (await scratch()).belay(["-p", "go", "-m", "embedded/./none.gguf"]);
    expect(run).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("There is no model file") });
  });
});

test.each([
  [
    "claude-sonnet-4-6",
    "20000",
    { thinking: { type: "enabled", budget_tokens: 20000 }, max_tokens: 128_000 },
  ],
  ["claude-opus-4-8", "2000", { thinking: { type: "adaptive" }, output_config: { effort: "low" } }],
  ["gpt-5.3-codex", "20000", { reasoning: { effort: "high" } }],
  ["o3", "8000", { reasoning_effort: "medium", messages: [{ role: "developer" }, {}] }],
])("--thinking reaches %s in its own terms", async (model, budget, fields) => {
  const place = await scratch({ script: [say("ok")], env: { OPENAI_API_KEY: "dummy" } });
  await place.belay(["-p", "go", "-m", model, "--thinking", budget]);
  expect(place.model.requests[0].body).toMatchObject(fields);
});

describe("images", () => {
  test.each(["claude-sonnet-4-6", "gpt-4o", "gpt-5.3-codex"])(
    "reach %s from --image and from Read",
    async (model) => {
      const script = [callTool("Read", { file_path: "shot.png" }), say("ok")];
      const place = await scratch({ files: { "shot.png": PNG }, script, env: { OPENAI_API_KEY: "dummy" } });
      await place.belay(["-p", "look", "--image", "shot.png", "-m", model]);
      expect(place.model.requests.map(({ raw }) => raw.split(PNG.toString("base64")).length - 1)).toEqual([
        1, 2,
      ]);
    },
  );

  test("are replaced by a note once a model turns them down", async () => {
    const refusal = { status: 500, body: { error: { message: "image input is not supported" } } };
    const place = await scratch({ files: { "shot.png": PNG }, script: [refusal, say("ok")] });
    await place.belay(["-p", "look", "--image", "shot.png", "-m", "llamacpp/x"]);
    expect(place.model.requests[1].body.messages[1].content).toMatch(/image was left out.*\nlook/);
  });
});

test("cached tokens are counted apart from input", async () => {
  const usage = { prompt_tokens: 1000, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 900 } };
  const events = [{ choices: [{ delta: { content: "hi" }, finish_reason: "stop" }] }, { choices: [], usage }];
  const run = await (await scratch({ script: [{ events }] })).belay(["-p", "go", "-m", "vllm/x", "--json"]);
  expect(run.json.usage).toEqual({
    input_tokens: 100,
    output_tokens: 7,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: 900,
  });
});

test("belay models shows what is usable now, and no key", async () => {
  const ollama = await serve((_request, response) => response.end('{"data":[{"id":"qwen3:8b"}]}'));
  const run = await (await scratch({ env: { OLLAMA_API_URL: ollama.url } })).belay(["models", "--json"]);
  const usable = run.json.items.filter((item) => item.usable).map(({ id, models }) => [id, ...models]);
  expect(run.json.count).toBe(24);
  expect(usable).toEqual([
    ["anthropic", PICKS.anthropic.main],
    ["ollama", "ollama/qwen3:8b"],
    ["embedded", "embedded"],
  ]);
  expect(run.stdout).not.toContain("dummy-anthropic-key");
});

test("belay addons lists, and names the choices for an unknown add-on", async () => {
  const place = await scratch();
  const names = "embedded embeddings monty cluster postgres sqlite ssh azure bedrock s3 vertex".split(" ");
  expect((await place.belay(["addons", "list", "--json"])).json.items).toMatchObject(
    names.map((name) => ({ name, installed: false })),
  );
  expect(await place.belay(["addons", "install", "x"])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("embedded"),
  });
});
