import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { ADDONS, addonFolder, loadAddon } from "../../core/addons.ts";
import type { Env } from "../../core/host.ts";
import { type Embedder, toUnit } from "./embedder.ts";

/** The length that the model was trained on. */
const MAX_TOKENS = 128;

interface Session {
  run(inputs: Record<string, unknown>): Promise<{ last_hidden_state: { data: Float32Array } }>;
}

/** What Belay uses of the add-on's packages. */
interface Library {
  InferenceSession: { create(path: string, options: object): Promise<Session> };
  Tensor: new (type: "int64", data: BigInt64Array, shape: number[]) => unknown;
  Tokenizer: new (tokenizer: unknown, config: unknown) => { encode(text: string): { ids: number[] } };
}

/** A text's vector is the mean of its tokens', and a sum points the same way. */
function pool(values: Float32Array, tokens: number): Float32Array {
  const sum = new Float32Array(values.length / tokens);
  for (let index = 0; index < values.length; index++)
    sum[index % sum.length] = (sum[index % sum.length] ?? 0) + (values[index] ?? 0);
  return toUnit(sum);
}

async function load(env: Env): Promise<Embedder> {
  // The runtime reports to its makers unless it finds this, and it reads only the real environment.
  process.env.ORT_DISABLE_TELEMETRY = "1";
  const { InferenceSession, Tensor, Tokenizer } = (await loadAddon("embeddings", env)) as Library;
  const folder = addonFolder("embeddings", env);
  const json = (name: string): unknown => JSON.parse(readFileSync(join(folder, name), "utf8"));
  const tokenizer = new Tokenizer(json("tokenizer.json"), json("tokenizer_config.json"));
  const options = { logSeverityLevel: 3, intraOpNumThreads: Math.min(4, availableParallelism()) };
  const session = await InferenceSession.create(join(folder, "model_quantized.onnx"), options);

  async function embedOne(text: string): Promise<Float32Array> {
    const { ids } = tokenizer.encode(text);
    // The last token marks the end.
    const kept = [...ids.slice(0, -1).slice(0, MAX_TOKENS - 1), ...ids.slice(-1)];
    const row = (value: (id: number) => number) =>
      new Tensor("int64", BigInt64Array.from(kept.map(value), BigInt), [1, kept.length]);
    const inputs = { input_ids: row((id) => id), attention_mask: row(() => 1), token_type_ids: row(() => 0) };
    return pool((await session.run(inputs)).last_hidden_state.data, kept.length);
  }
  return {
    name: ADDONS.embeddings.model.name,
    // One at a time: this model scales its numbers to each batch, so a text's vector would depend on its company.
    async embed(texts) {
      const vectors: Float32Array[] = [];
      for (const text of texts) vectors.push(await embedOne(text));
      return vectors;
    },
  };
}

/** A server runs each search as a command of its own, and should not load the model for each. */
let loaded: Embedder | undefined;

/** The model of the `embeddings` add-on, in this process. */
export async function openAddonEmbedder(env: Env): Promise<Embedder> {
  loaded ??= await load(env);
  return loaded;
}
