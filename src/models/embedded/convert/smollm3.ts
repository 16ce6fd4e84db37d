import { type Metadata, type Tensor, value } from "./gguf.ts";
import { F32, Q4_0, Q6_K } from "./quantise.ts";

// What llama.cpp expects of a SmolLM3 file, in the order in which its own quantiser writes it.

/** The part of config.json that is used. */
export interface NetworkConfig {
  num_hidden_layers: number;
  max_position_embeddings: number;
  hidden_size: number;
  intermediate_size: number;
  num_attention_heads: number;
  num_key_value_heads: number;
  rope_theta: number;
  rms_norm_eps: number;
  vocab_size: number;
  bos_token_id: number;
  eos_token_id: number;
}

/** The part of tokenizer.json that is used. */
export interface Tokenizer {
  model: { vocab: Record<string, number>; merges: (string | string[])[] };
  added_tokens: { id: number; content: string; special: boolean }[];
}

export interface SourceTensor extends Tensor {
  /** Its name in the maker's files. */
  key: string;
  /** Whether its rows are heads that the position embedding rotates. */
  isRotated: boolean;
}

const TOKEN_TYPES = { normal: 1, control: 3, userDefined: 4 };
const QUANTISATION_VERSION = 2;
const MOSTLY_Q4_0 = 2;

export const headSize = (config: NetworkConfig): number => config.hidden_size / config.num_attention_heads;

function vocabulary({ model, added_tokens }: Tokenizer, size: number): Metadata {
  const texts = new Array<string>(size).fill("");
  const types = new Array<number>(size).fill(TOKEN_TYPES.normal);
  for (const [text, id] of Object.entries(model.vocab)) texts[id] = text;
  for (const { id, content, special } of added_tokens) {
    texts[id] = content;
    types[id] = special ? TOKEN_TYPES.control : TOKEN_TYPES.userDefined;
  }
  const merges = model.merges.map((pair) => (typeof pair === "string" ? pair : pair.join(" ")));
  return {
    "tokenizer.ggml.model": value.string("gpt2"),
    // llama.cpp's name for the pattern by which this tokenizer splits text.
    "tokenizer.ggml.pre": value.string("smaug-bpe"),
    "tokenizer.ggml.tokens": value.strings(texts),
    "tokenizer.ggml.token_type": value.int32s(types),
    "tokenizer.ggml.merges": value.strings(merges),
  };
}

export function metadataOf(
  title: string,
  config: NetworkConfig,
  tokenizer: Tokenizer,
  template: string,
): Metadata {
  return {
    "general.architecture": value.string("smollm3"),
    "general.name": value.string(title),
    "smollm3.block_count": value.uint32(config.num_hidden_layers),
    "smollm3.context_length": value.uint32(config.max_position_embeddings),
    "smollm3.embedding_length": value.uint32(config.hidden_size),
    "smollm3.feed_forward_length": value.uint32(config.intermediate_size),
    "smollm3.attention.head_count": value.uint32(config.num_attention_heads),
    "smollm3.attention.head_count_kv": value.uint32(config.num_key_value_heads),
    "smollm3.rope.freq_base": value.float32(config.rope_theta),
    "smollm3.rope.dimension_count": value.uint32(headSize(config)),
    "smollm3.attention.layer_norm_rms_epsilon": value.float32(config.rms_norm_eps),
    "smollm3.vocab_size": value.uint32(config.vocab_size),
    ...vocabulary(tokenizer, config.vocab_size),
    "tokenizer.ggml.bos_token_id": value.uint32(config.bos_token_id),
    "tokenizer.ggml.eos_token_id": value.uint32(config.eos_token_id),
    "tokenizer.ggml.add_bos_token": value.bool(false),
    // These tags mark text for training, and are not part of Jinja.
    "tokenizer.chat_template": value.string(template.replace(/\{% (end)?generation %\}/g, "")),
    "general.quantization_version": value.uint32(QUANTISATION_VERSION),
    "general.file_type": value.uint32(MOSTLY_Q4_0),
  };
}

function tensor(name: string, key: string, shape: number[]): SourceTensor {
  return {
    name: `${name}.weight`,
    key: `model.${key}.weight`,
    shape,
    encoding: shape.length === 1 ? F32 : Q4_0,
    isRotated: /\.attn_[qk]$/.test(name),
  };
}

function layerTensors(config: NetworkConfig, layer: number): SourceTensor[] {
  const { hidden_size: width, intermediate_size: inner } = config;
  const keyRows = config.num_key_value_heads * headSize(config);
  const part = (name: string, key: string, shape: number[]) =>
    tensor(`blk.${layer}.${name}`, `layers.${layer}.${key}`, shape);
  return [
    part("attn_k", "self_attn.k_proj", [keyRows, width]),
    part("attn_norm", "input_layernorm", [width]),
    part("attn_output", "self_attn.o_proj", [width, width]),
    part("attn_q", "self_attn.q_proj", [width, width]),
    part("attn_v", "self_attn.v_proj", [keyRows, width]),
    part("ffn_down", "mlp.down_proj", [width, inner]),
    part("ffn_gate", "mlp.gate_proj", [inner, width]),
    part("ffn_norm", "post_attention_layernorm", [width]),
    part("ffn_up", "mlp.up_proj", [inner, width]),
  ];
}

/** Every tensor follows from the config, so the header can be written before any weight arrives. */
export function tensorsOf(config: NetworkConfig): SourceTensor[] {
  return [
    tensor("output_norm", "norm", [config.hidden_size]),
    // The embedding is also the output layer, where errors cost most, so it gets more bits.
    { ...tensor("token_embd", "embed_tokens", [config.vocab_size, config.hidden_size]), encoding: Q6_K },
    ...Array.from({ length: config.num_hidden_layers }, (_, layer) => layerTensors(config, layer)).flat(),
  ];
}

/** Reorders one head's rows. llama.cpp rotates neighbouring pairs, where the original rotates the two halves. */
export function interleave(head: Uint16Array, columns: number): Uint16Array {
  const out = new Uint16Array(head.length);
  const rows = head.length / columns;
  for (let row = 0; row < rows; row++) {
    const from = (row >> 1) + (row & 1) * (rows / 2);
    out.set(head.subarray(from * columns, (from + 1) * columns), row * columns);
  }
  return out;
}
