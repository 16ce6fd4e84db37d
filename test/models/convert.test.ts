import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statfsSync } from "node:fs";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { PartialFile } from "../../src/models/embedded/convert/draft.ts";
import { DEFAULT_EMBEDDED_MODEL, modelFile } from "../../src/models/embedded/file.ts";
import { ROOT, scratch, serve, start } from "../support/scratch.ts";
import { FILES, readGguf, TENSORS, TINY } from "./tiny-model.ts";

const WEIGHTS = "1.safetensors";

function sendRange(request, response, bytes) {
  const from = Number(/\d+/.exec(request.headers.range ?? "0")[0]);
  response.writeHead(from ? 206 : 200).end(bytes.subarray(from));
}

/** Sends the start of the weights, then calls `then`. */
function sendPart(response, then = () => {}) {
  response.writeHead(200, { "content-length": FILES[WEIGHTS].length });
  response.write(FILES[WEIGHTS].subarray(0, 100_001), then);
}

const cut = (_request, response) => sendPart(response, () => response.socket.end());
const hang = (_request, response) => sendPart(response);

/** A hub that answers `qwen` for Qwen, and redirects to the tiny model. `faults` answer the first requests for its weights. */
async function setUp({ qwen = 403, files = FILES, faults = [] } = {}) {
  const hub = await serve((request, response) => {
    const name = basename(request.url);
    if (request.url.startsWith("/Qwen/")) response.writeHead(qwen).end();
    else if (request.url.startsWith("/maker/tiny/resolve/abc123/"))
      response.writeHead(302, { location: `/store/${name}` }).end();
    else if (!files[name]) response.writeHead(404).end();
    else ((name === WEIGHTS && faults.shift()) || sendRange)(request, response, files[name]);
  });
  const place = await scratch({ env: { HF_ENDPOINT: hub.url } });
  const folder = join(place.data, "cache/models");
  const events = [];
  const library = { resolveModelFile: vi.fn(async () => "/downloaded.gguf") };
  return {
    ...{ hub, place, folder, events, library },
    get: (name = "embedded", signal = new AbortController().signal) =>
      modelFile(name, library, place.env, { signal, onEvent: (event) => events.push(event) }, TINY),
    left: () => (existsSync(folder) ? readdirSync(folder).sort() : []),
    rangesAsked: () =>
      hub.requests.filter(({ url }) => url === `/store/${WEIGHTS}`).map(({ headers }) => headers.range),
  };
}

const built = async (options) => readFileSync(await (await setUp(options)).get());

const worstError = (actual, expected) =>
  actual.reduce((worst, value, index) => Math.max(worst, Math.abs(value - expected[index])), 0);

test("the file holds the model's settings, vocabulary and chat template", async () => {
  expect(readGguf(await built())).toMatchObject({
    magic: "GGUF",
    version: 3,
    metadata: {
      "general.architecture": "smollm3",
      "general.name": "Tiny",
      "general.file_type": 2,
      "smollm3.block_count": 2,
      "smollm3.attention.head_count_kv": 2,
      "smollm3.rope.dimension_count": 64,
      "smollm3.rope.freq_base": 5_000_000,
      "tokenizer.ggml.tokens": ["7", "Ġ", "Ġ7", "<|end|>", "<tool_call>"],
      "tokenizer.ggml.token_type": [1, 1, 1, 3, 4],
      "tokenizer.ggml.merges": ["Ġ 7", "7 7"],
      "tokenizer.ggml.add_bos_token": false,
      "tokenizer.chat_template": "─{{ text }}",
    },
  });
});

test("each weight is within a step of the original, and norms are exact", async () => {
  const { tensors } = readGguf(await built());
  expect(Object.keys(tensors)).toHaveLength(TENSORS.length);
  for (const { name, shape, values } of TENSORS.filter(({ name }) => !/attn_[qk]/.test(name))) {
    const [type, step] = name.includes("norm") ? [0, 0] : name.includes("embd") ? [14, 1 / 24] : [2, 1 / 8];
    expect(tensors[name], name).toMatchObject({ shape, type });
    expect(worstError(tensors[name].values, values), name).toBeLessThanOrEqual(step);
  }
});

test("the two halves of each query head and key head are interleaved", async () => {
  const { tensors } = readGguf(await built());
  const row = (values, index) => values.subarray(256 * index, 256 * (index + 1));
  for (const { name, shape, values } of TENSORS.filter(({ name }) => /attn_[qk]/.test(name))) {
    for (let head = 0; head < shape[0]; head += 64) {
      for (let pair = 0; pair < 32; pair++) {
        const [first, second] = [0, 1].map((side) => row(tensors[name].values, head + 2 * pair + side));
        expect(worstError(first, row(values, head + pair)), name).toBeLessThanOrEqual(1 / 8);
        expect(worstError(second, row(values, head + 32 + pair)), name).toBeLessThanOrEqual(1 / 8);
      }
    }
  }
});

test.each([401, 403, 404, 451])("HTTP %i for Qwen gives one warning, and the other model", async (qwen) => {
  const { get, hub, events, library, folder, left } = await setUp({ qwen });
  expect(await get()).toBe(join(folder, "tiny.gguf"));
  expect(left()).toEqual(["tiny.gguf"]);
  expect(events.filter(({ type }) => type === "warning")).toEqual([
    { type: "warning", message: expect.stringMatching(`refuses Qwen3-4B \\(HTTP ${qwen}\\).* takes Tiny`) },
  ]);
  const total = Buffer.concat(Object.values(FILES)).length;
  expect(events.at(-1)).toMatchObject({ type: "progress", done: total, total });
  expect(hub.requests.filter(({ url }) => url.startsWith("/Qwen/"))).toHaveLength(1);
  expect(library.resolveModelFile).not.toHaveBeenCalled();
});

test.each([206, 503])("HTTP %i is no refusal, so Qwen is downloaded", async (qwen) => {
  const { get, library, left } = await setUp({ qwen });
  expect(await get()).toBe("/downloaded.gguf");
  expect(library.resolveModelFile.mock.calls[0][0]).toBe(`hf:${DEFAULT_EMBEDDED_MODEL}`);
  expect(left()).toEqual([]);
});

test("a hub that cannot be reached is an error, with no other model", async () => {
  const { get, hub, events } = await setUp();
  await once(hub.server.close(), "close");
  await expect(get()).rejects.toThrow(
    /^Cannot download Qwen.*connection was refused.*\)\. Check the network/,
  );
  expect(events.map(({ type }) => type)).not.toContain("warning");
});

test("a model that the user named is never replaced", async () => {
  const { get, hub, library } = await setUp();
  library.resolveModelFile.mockRejectedValue(new Error("403"));
  await expect(get(DEFAULT_EMBEDDED_MODEL)).rejects.toMatchObject({ code: "DOWNLOAD_FAILED" });
  expect(hub.requests).toEqual([]);
});

test("later runs take what is in the cache, Qwen first, and ask nobody", async () => {
  const { get, hub, place, folder, events } = await setUp();
  const tiny = await get();
  hub.requests.length = events.length = 0;
  expect(await get()).toBe(tiny);
  const qwen = join(folder, "hf_Qwen_Qwen3-4B-Q4_K_M.gguf");
  place.write(qwen, "GGUF");
  expect(await get()).toBe(qwen);
  expect(events).toEqual(["Using Tiny", "Using Qwen3-4B"].map((message) => ({ type: "progress", message })));
  expect(hub.requests).toEqual([]);
});

test.each([
  ["a changed weight", WEIGHTS, (bytes) => Buffer.concat([bytes.subarray(0, -1), Buffer.of(1)])],
  ["weights that end early", "2.safetensors", (bytes) => bytes.subarray(0, -1)],
  ["weights that go on", WEIGHTS, (bytes) => Buffer.concat([bytes, bytes])],
  ["a web page", WEIGHTS, () => Buffer.from("<html>Sign in to this network</html>")],
  ["a changed template", "chat_template.jinja", (bytes) => Buffer.from(bytes).reverse()],
])("%s fails its checksum, and leaves nothing", async (_what, name, change) => {
  const { get, left } = await setUp({ files: { ...FILES, [name]: change(FILES[name]) } });
  await expect(get()).rejects.toThrow(`a ${name} that does not match its checksum`);
  expect(left()).toEqual([]);
});

test("a hub that refuses both models is an error, with no second try", async () => {
  const { get, left, rangesAsked } = await setUp({ files: { ...FILES, [WEIGHTS]: undefined } });
  await expect(get()).rejects.toThrow(/^Cannot download maker\/tiny: .* HTTP 404/);
  expect(rangesAsked()).toHaveLength(1);
  expect(left()).toEqual([]);
});

test.each([
  ["honours ranges", sendRange],
  ["ignores ranges", (_request, response, bytes) => response.end(bytes)],
  ["is then busy", (_request, response) => response.writeHead(503).end()],
])("a cut connection is resumed from a server that %s", async (_what, next) => {
  const { get, rangesAsked } = await setUp({ faults: [cut, next] });
  expect(readFileSync(await get()).equals(await built())).toBe(true);
  expect(rangesAsked()[1]).toMatch(/^bytes=[1-9]\d*-$/);
});

test("an interrupt clears up at once, since the process may exit next", async () => {
  const { get, left, rangesAsked } = await setUp({ faults: [hang] });
  const controller = new AbortController();
  const getting = get("embedded", controller.signal);
  await vi.waitFor(() => expect(rangesAsked()).toHaveLength(1), { timeout: 20_000 });
  expect(left()).not.toEqual([]);
  controller.abort(new Error("Interrupted"));
  expect(left()).toEqual([]);
  await expect(getting).rejects.toThrow(/^Interrupted$/);
});

/** Starts another process that gets the model, and waits until it has asked for the weights. */
async function startOther({ place, rangesAsked }) {
  const contents = `import { modelFile } from "./src/models/embedded/file.ts";
    const watcher = { signal: new AbortController().signal, onEvent() {} };
    modelFile("embedded", {}, process.env, watcher, ${JSON.stringify(TINY)}).then(console.log);`;
  const outfile = place.path("other.cjs");
  await build({ stdin: { contents, resolveDir: ROOT }, bundle: true, platform: "node", outfile });
  const other = start([process.execPath, outfile], { cwd: place.project, env: place.env });
  await vi.waitFor(() => expect(rangesAsked()).toHaveLength(1), { timeout: 20_000 });
  return other;
}

test("a second process waits for the first, and downloads no weights", async () => {
  let carryOn = () => {};
  const hold = (request, response, bytes) => {
    carryOn = () => sendRange(request, response, bytes);
  };
  const site = await setUp({ faults: [hold] });
  const other = await startOther(site);
  const getting = site.get();
  await vi.waitFor(() => expect(site.events.at(-1).message).toMatch(/^Waiting for/), { timeout: 20_000 });
  carryOn();
  expect(await other.done).toMatchObject({ exitCode: 0, stdout: `${await getting}\n` });
  expect(site.rangesAsked()).toHaveLength(1);
  expect(site.left()).toEqual(["tiny.gguf"]);
});

test("what a killed run left is cleared", async () => {
  const site = await setUp({ faults: [hang] });
  const other = await startOther(site);
  other.child.kill("SIGKILL");
  await other.done;
  expect(site.left()).not.toEqual([]);
  await site.get();
  expect(site.left()).toEqual(["tiny.gguf"]);
});

test("a file that the disk has no room for is refused before it is written", async () => {
  const { project, path } = await scratch();
  const { blocks, bsize } = statfsSync(project);
  const draft = new PartialFile(path("huge.gguf"));
  expect(() => draft.setSize(2 * blocks * bsize)).toThrow(/needs [\d.]+ GB, and the disk has [\d.]+ GB free/);
  draft.close();
});

test("a disk that fills up later is named as the cause, and leaves nothing", async () => {
  const { get, left } = await setUp();
  const write = vi.spyOn(PartialFile.prototype, "write").mockImplementation(() => {
    throw Object.assign(new Error("write"), { code: "ENOSPC" });
  });
  onTestFinished(() => write.mockRestore());
  await expect(get()).rejects.toThrow(/tiny\.gguf: the disk is full\. Free some space/);
  expect(left()).toEqual([]);
});
