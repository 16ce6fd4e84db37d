import { createReadStream, statSync } from "node:fs";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { callTool, say } from "../../src/testing.ts";
import { openTerminal } from "../faces/tui/terminal.ts";
import { scratch, serve } from "../support/scratch.ts";
import { startLlamaCpp, startOllama } from "./servers.ts";

const servers = {};

beforeAll(async () => {
  servers.ollama = await startOllama();
  servers.llamacpp = await startLlamaCpp(servers.ollama.gguf);
});

afterAll(() => Promise.all(Object.values(servers).map(({ stop }) => stop())));

const EXAMPLES = { "apple.txt": "red", "sky.txt": "blue", "lemon.txt": "yellow", "snow.txt": "white" };
const FLAGS = [
  "--session-id",
  "live",
  "--allowed-tools",
  "Read",
  "--system-prompt",
  "Use the Read tool to read files.",
];

/**
 * A model of 135 million parameters calls a tool only by imitation, so the session opens with scripted examples.
 * The last request names a file that none of them does: the call for it is the real model's own.
 */
async function expectRealCall(place, modelFlags) {
  place.write("grass.txt", "green");
  for (const [name, colour] of Object.entries(EXAMPLES)) {
    place.write(name, colour);
    place.model.steps.push(callTool("Read", { file_path: name }), say(`It says ${colour}.`));
    await place.belay(["-p", `Read the file ${name}`, ...FLAGS, "-m", "vllm/scripted"]);
  }
  const seeded = place.journal().length;
  const run = await place.belay([
    "-p",
    "Read the file grass.txt",
    ...FLAGS,
    ...modelFlags,
    "--max-tokens",
    "64",
    "--json",
  ]);
  expect(run.json).toMatchObject({
    stop_reason: "end_turn",
    turns: 2,
    message: expect.stringContaining("green"),
  });
  expect(run.json.usage.output_tokens).toBeGreaterThan(10);
  const results = place
    .journal()
    .slice(seeded)
    .filter(({ type }) => type === "result");
  expect(results).toMatchObject([{ result: { text: "1\tgreen" } }]);
  return run;
}

test.each([
  ["ollama", "ollama"],
  ["ollama", "anthropic"],
  ["ollama", "openai-responses"],
  ["llamacpp", "llamacpp"],
  ["llamacpp", "anthropic"],
  ["llamacpp", "openai-responses"],
])("a real model on %s calls a tool through the %s provider's wire", async (server, provider) => {
  // Ollama's compatible endpoints ignore the Modelfile's temperature.
  const providers = { [provider]: { extraBody: { temperature: 0 }, guided: false } };
  const place = await scratch({ settings: { providers } });
  await expectRealCall(place, [
    "-m",
    "smol",
    "--provider",
    provider,
    "--api-url",
    servers[server].url,
    "--api-key",
    "none",
  ]);
});

/** Serves one file at every path, with the ranges that a downloader asks for. */
function serveAsHub(file) {
  const { size } = statSync(file);
  return serve(({ method, headers }, response) => {
    const [range, start = 0, end] = /(\d+)-(\d+)?/.exec(headers.range ?? "") ?? [];
    const part = { start: Number(start), end: Number(end ?? size - 1) };
    const lengths = {
      "content-length": part.end - part.start + 1,
      "content-range": `bytes ${part.start}-${part.end}/${size}`,
    };
    response.writeHead(range ? 206 : 200, { "accept-ranges": "bytes", ...lengths });
    if (method === "HEAD") response.end();
    else createReadStream(file, part).pipe(response);
  });
}

test("-m embedded installs its add-on, downloads a model once, and it calls a tool in-process", async () => {
  const hub = await serveAsHub(servers.ollama.gguf);
  // npm may need this machine's certificates to reach its registry.
  const place = await scratch({
    settings: { providers: { embedded: { guided: false } } },
    env: { HF_ENDPOINT: hub.url, NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS },
  });
  const { stderr } = await expectRealCall(place, ["-m", "embedded"]);
  const progress = stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(progress).toContainEqual(
    expect.objectContaining({ done: expect.any(Number), total: statSync(servers.ollama.gguf).size }),
  );
  expect(hub.requests[0].url).toMatch(/^\/Qwen\/Qwen3-4B-GGUF\/resolve\/main\/Qwen3-4B-Q4_K_M\.gguf/);

  const downloads = hub.requests.length;
  for (const model of ["embedded", `embedded/${servers.ollama.gguf}`]) {
    const again = await place.belay([
      "-p",
      "Hello",
      "-m",
      model,
      "--allowed-tools",
      "Read",
      "--max-tokens",
      "4",
      "--json",
    ]);
    expect(again.json.usage.output_tokens).toBeGreaterThan(0);
  }
  expect(hub.requests).toHaveLength(downloads);
  const { items } = (await place.belay(["addons", "list", "--json"])).json;
  expect(items.filter(({ installed }) => installed)).toMatchObject([{ name: "embedded" }]);
  expect((await place.belay(["addons", "remove", "embedded", "--json"])).json.removed).toBe(true);
});

test("a first start with no credentials leads to an answer from the embedded model", async () => {
  const hub = await serveAsHub(servers.ollama.gguf);
  const { NODE_EXTRA_CA_CERTS = "" } = process.env;
  const env = { HF_ENDPOINT: hub.url, NODE_EXTRA_CA_CERTS, ANTHROPIC_API_KEY: "" };
  const place = await scratch({ env });
  const terminal = openTerminal(place, ["--allowed-tools", "Read", "--max-tokens", "20"]);
  await terminal.sees("(3) Use the embedded model");
  terminal.type("3");
  await terminal.idle();
  await terminal.send("Hello.");
  await vi.waitFor(() => expect(terminal.all()).toMatch(/^● \S/m), { timeout: 300_000 });
  expect(terminal.raw).toMatch(/Downloading.*\(\d+%\)/);
  expect(place.model.requests).toEqual([]);
});

test("Ollama refuses a prompt that is longer than its window, and cuts nothing in silence", async () => {
  const settings = { providers: { ollama: { contextTokens: 2048, guided: false } } };
  const place = await scratch({ settings, env: { OLLAMA_HOST: servers.ollama.url, OLLAMA_API_URL: "" } });
  const run = await place.belay(["-p", "one two three ".repeat(3000), "-m", "ollama/smol", "--json"]);
  expect([run.exitCode, run.json.stop_reason]).toEqual([1, "context_limit"]);
});

test.each(["ollama", "llamacpp"])("%s reports a small model, and holds it to a grammar", async (provider) => {
  const place = await scratch({ files: { "a.txt": "hello" } });
  const model = ["-m", `${provider}/smol`, "--api-url", servers[provider].url];
  await place.belay(["-p", "Rename the variable colour to color", ...model, "--json"]);
  const calls = place.journal().flatMap(({ message }) => message?.content ?? []);
  // The two names can only be words of the prompt, and the first of them is searched for.
  const searches = calls.filter(({ name }) => name === "Grep").map(({ input }) => input.pattern);
  expect(place.journal().filter(({ type }) => type === "usage")[0].usage.inputTokens).toBeLessThan(200);
  for (const pattern of searches) expect(pattern).toMatch(/\((Rename|the|variable|colour|to|color)\)/);
});
