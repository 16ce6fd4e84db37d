import { digest } from "../../src/core/digest.ts";

// A made-up model of SmolLM3's architecture, and a reader of GGUF that shares no code with the converter.

const CONFIG = {
  num_hidden_layers: 2,
  max_position_embeddings: 512,
  hidden_size: 256,
  intermediate_size: 96,
  num_attention_heads: 4,
  num_key_value_heads: 2,
  rope_theta: 5_000_000,
  rms_norm_eps: 2 ** -20,
  vocab_size: 5,
  bos_token_id: 3,
  eos_token_id: 3,
};

const TOKENIZER = {
  model: { vocab: { Ġ: 1, 7: 0, Ġ7: 2 }, merges: [["Ġ", "7"], "7 7"] },
  added_tokens: [
    { id: 3, content: "<|end|>", special: true },
    { id: 4, content: "<tool_call>", special: false },
  ],
};

/** Repeatable values between -1 and 1 that a bfloat16 holds exactly. The first 256 of a matrix are zero. */
function madeUp(count, seed) {
  let state = seed;
  return Float32Array.from({ length: count }, (_, index) => {
    state = (state * 48_271) % 2_147_483_647;
    return count > 256 && index < 256 ? 0 : ((state % 255) - 127) / 128;
  });
}

const layer = (n) => [
  [`blk.${n}.attn_norm`, `layers.${n}.input_layernorm`, [256]],
  [`blk.${n}.attn_q`, `layers.${n}.self_attn.q_proj`, [256, 256]],
  [`blk.${n}.attn_k`, `layers.${n}.self_attn.k_proj`, [128, 256]],
  [`blk.${n}.attn_v`, `layers.${n}.self_attn.v_proj`, [128, 256]],
  [`blk.${n}.attn_output`, `layers.${n}.self_attn.o_proj`, [256, 256]],
  [`blk.${n}.ffn_norm`, `layers.${n}.post_attention_layernorm`, [256]],
  [`blk.${n}.ffn_gate`, `layers.${n}.mlp.gate_proj`, [96, 256]],
  [`blk.${n}.ffn_up`, `layers.${n}.mlp.up_proj`, [96, 256]],
  [`blk.${n}.ffn_down`, `layers.${n}.mlp.down_proj`, [256, 96]],
];

export const TENSORS = [
  ["token_embd", "embed_tokens", [5, 256]],
  ...layer(0),
  ...layer(1),
  ["output_norm", "norm", [256]],
].map(([name, key, shape], index) => ({
  name: `${name}.weight`,
  key: `model.${key}.weight`,
  shape,
  values: madeUp(shape[0] * (shape[1] ?? 1), index + 1),
}));

/** The header lists the tensors in another order than their data has. */
function safetensors(tensors) {
  let end = 0;
  const entries = tensors.map(({ key, shape, values }) => {
    end += 2 * values.length;
    return [key, { dtype: "BF16", shape, data_offsets: [end - 2 * values.length, end] }];
  });
  const header = JSON.stringify({ __metadata__: { format: "pt" }, ...Object.fromEntries(entries.reverse()) });
  const data = tensors.map(({ values }) =>
    Uint16Array.from(new Uint32Array(values.buffer), (bits) => bits >>> 16),
  );
  const parts = [BigUint64Array.of(BigInt(header.length)), new TextEncoder().encode(header), ...data];
  return Buffer.concat(parts.map((part) => Buffer.from(part.buffer)));
}

export const FILES = {
  "config.json": Buffer.from(JSON.stringify(CONFIG)),
  "tokenizer.json": Buffer.from(JSON.stringify(TOKENIZER)),
  "chat_template.jinja": Buffer.from("─{% generation %}{{ text }}{% endgeneration %}"),
  "1.safetensors": safetensors(TENSORS.slice(0, 13)),
  "2.safetensors": safetensors(TENSORS.slice(13)),
};

const [config, tokenizer, template, ...weights] = Object.entries(FILES).map(([path, bytes]) => ({
  path,
  bytes: bytes.length,
  sha256: digest(bytes),
}));

export const TINY = {
  ...{ title: "Tiny", name: "maker/tiny", revision: "abc123", cachedAs: "tiny.gguf" },
  ...{ config, tokenizer, template, weights },
};

function half(bits) {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  return (bits >> 15 ? -1 : 1) * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

/** For each of ggml's types, the value of weight `n`. */
const DECODERS = {
  0: (data, n) => data.readFloatLE(4 * n),
  2(data, n) {
    const at = 18 * (n >> 5);
    return half(data.readUInt16LE(at)) * (((data[at + 2 + (n % 16)] >> (n & 16 ? 4 : 0)) & 15) - 8);
  },
  14(data, n) {
    const [at, side, quarter] = [210 * (n >> 8), (n >> 7) & 1, (n >> 5) & 3];
    const low = (data[at + 64 * side + (n % 64)] >> (quarter > 1 ? 4 : 0)) & 15;
    const high = (data[at + 128 + 32 * side + (n % 32)] >> (2 * quarter)) & 3;
    return (
      half(data.readUInt16LE(at + 208)) * data.readInt8(at + 192 + ((n >> 4) & 15)) * (16 * high + low - 32)
    );
  },
};

export function readGguf(bytes) {
  let at = 0;
  function take(length) {
    at += length;
    return bytes.subarray(at - length, at);
  }
  const times = (count, read) => Array.from({ length: count }, () => read());
  const uint32 = () => take(4).readUInt32LE();
  const uint64 = () => Number(take(8).readBigUInt64LE());
  const string = () => take(uint64()).toString();
  const readers = {
    4: uint32,
    5: () => take(4).readInt32LE(),
    6: () => take(4).readFloatLE(),
    7: () => take(1)[0] === 1,
    8: string,
    9() {
      const item = readers[uint32()];
      return times(uint64(), item);
    },
  };
  const [magic, version, tensorCount, keyCount] = [take(4).toString(), uint32(), uint64(), uint64()];
  const metadata = Object.fromEntries(times(keyCount, () => [string(), readers[uint32()]()]));
  const table = times(tensorCount, () => [string(), times(uint32(), uint64).reverse(), uint32(), uint64()]);
  const tensors = table.map(([name, shape, type, offset]) => {
    const data = bytes.subarray(Math.ceil(at / 32) * 32 + offset);
    const values = Float32Array.from({ length: shape[0] * (shape[1] ?? 1) }, (_, n) =>
      DECODERS[type](data, n),
    );
    return [name, { shape, type, values }];
  });
  return { magic, version, metadata, tensors: Object.fromEntries(tensors) };
}
