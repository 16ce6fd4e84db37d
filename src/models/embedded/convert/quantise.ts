// ggml's block formats. The scales are chosen as llama.cpp chooses them, and every step is rounded to 32 bits as
// it is there, so that the bytes are the ones that its own quantiser writes.

const { abs, fround, max, min } = Math;

/** One of the ways in which a GGUF file stores a tensor. */
export interface TensorEncoding {
  /** ggml's number for it. */
  type: number;
  blockWeights: number;
  blockBytes: number;
  /** Encodes one block of bfloat16 weights, which starts at `from`, into `out` at `to`. */
  encodeBlock(weights: Uint16Array, from: number, out: DataView, to: number): void;
}

const scratch = new DataView(new ArrayBuffer(4));

/** A bfloat16 is the upper half of a float32. */
function fromBfloat(bits: number): number {
  scratch.setUint32(0, bits << 16);
  return scratch.getFloat32(0);
}

/** A float32 of this size has no room for a fraction. */
const ROUNDER = 1.5 * 2 ** 23;

/** The nearest integer, or the even one of two. */
const nearest = (value: number) => fround(value + ROUNDER) - ROUNDER;

/** The bits of the nearest float16. Node has no such type before version 24. */
function toHalf(value: number): number {
  scratch.setFloat32(0, value);
  const bits = scratch.getInt32(0);
  const sign = (bits >>> 16) & 0x8000;
  const exponent = ((bits >>> 23) & 0xff) - 112;
  if (exponent < 1) return sign | nearest(abs(value) * 2 ** 24);
  // A fraction that rounds up to a whole carries into the exponent.
  return sign | min(0x7c00, (exponent << 10) + nearest((bits & 0x7fffff) / 2 ** 13));
}

function fromHalf(bits: number): number {
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  const size = exponent ? (fraction + 1024) * 2 ** (exponent - 25) : fraction * 2 ** -24;
  return bits & 0x8000 ? -size : size;
}

/** The value of each bfloat16 once it has been a float16, which is the form that llama.cpp quantises. */
const VALUES = Float32Array.from({ length: 2 ** 16 }, (_, bits) => fromHalf(toHalf(fromBfloat(bits))));

/** The values of the block in hand. */
const block = new Float32Array(256);

/** Copies weights to the start of `block`, and gives the first of those that are furthest from zero. */
function load(weights: Uint16Array, from: number, count: number): number {
  let extreme = 0;
  for (let index = 0; index < count; index++) {
    const value = VALUES[weights[from + index] as number] as number;
    block[index] = value;
    if (abs(value) > abs(extreme)) extreme = value;
  }
  return extreme;
}

export const F32: TensorEncoding = {
  type: 0,
  blockWeights: 1,
  blockBytes: 4,
  encodeBlock: (weights, from, out, to) => out.setFloat32(to, fromBfloat(weights[from] as number), true),
};

function fourBits(value: number, inverseScale: number): number {
  const level = fround(fround(value * inverseScale) + 8.5) | 0;
  // The level is at most 16, which becomes 15. A branch here would cost more than the rest.
  return level - (level >> 4);
}

/** A float16 scale, then 32 levels of four bits: weight = scale × (level − 8). Weights 16 apart share a byte. */
export const Q4_0: TensorEncoding = {
  type: 2,
  blockWeights: 32,
  blockBytes: 18,
  encodeBlock(weights, from, out, to) {
    const scale = load(weights, from, 32) / -8;
    const inverse = scale ? fround(1 / scale) : 0;
    out.setUint16(to, toHalf(scale), true);
    for (let index = 0; index < 16; index++) {
      const low = fourBits(block[index] as number, inverse);
      const high = fourBits(block[index + 16] as number, inverse);
      out.setUint8(to + 2 + index, low | (high << 4));
    }
  },
};

/** How many weights share a scale within a Q6_K block, and also how many such groups the block has. */
const GROUP = 16;

/** The levels at which a group's extreme weight is tried: 32, then tenths on either side. */
const TRIALS = Float32Array.from(
  [0, -9, -8, -7, -6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7, 8, 9],
  (tenths) => 32 + fround(fround(0.1) * tenths),
);

const groupScales = new Float32Array(GROUP);
const levels = new Uint8Array(GROUP * GROUP);

function sixBits(scaled: number): number {
  return max(-32, min(31, nearest(scaled) | 0));
}

/** The scale that fits a group best by least squares, where a weight counts by its own square. */
function fitScale(weights: Uint16Array, from: number): number {
  const extreme = load(weights, from, GROUP);
  if (!extreme) return 0;
  let scale = 0;
  let bestFit = 0;
  for (let trial = 0; trial < TRIALS.length; trial++) {
    const inverse = fround(-(TRIALS[trial] as number) / extreme);
    let products = 0;
    let squares = 0;
    for (let index = 0; index < GROUP; index++) {
      const value = block[index] as number;
      const level = sixBits(fround(inverse * value));
      const importance = fround(value * value);
      products = fround(products + fround(fround(importance * value) * level));
      squares = fround(squares + fround(fround(importance * level) * level));
    }
    if (trial === 0 || fround(products * products) > fround(bestFit * squares)) {
      scale = fround(products / squares);
      bestFit = fround(scale * products);
    }
  }
  return scale;
}

function setLevels(group: number, scale: number): void {
  for (let index = group * GROUP; index < (group + 1) * GROUP; index++)
    levels[index] = scale ? sixBits(fround((block[index] as number) / scale)) + 32 : 0;
}

/** In each half of a block, the four levels that lie 32 apart share two bytes of low bits and one of high bits. */
function packLevels(out: DataView, to: number): void {
  for (let half = 0; half < 2; half++) {
    for (let index = 0; index < 32; index++) {
      const first = half * 128 + index;
      const a = levels[first] as number;
      const b = levels[first + 32] as number;
      const c = levels[first + 64] as number;
      const d = levels[first + 96] as number;
      out.setUint8(to + half * 64 + index, (a & 15) | ((c & 15) << 4));
      out.setUint8(to + half * 64 + index + 32, (b & 15) | ((d & 15) << 4));
      out.setUint8(
        to + 128 + half * 32 + index,
        (a >> 4) | ((b >> 4) << 2) | ((c >> 4) << 4) | ((d >> 4) << 6),
      );
    }
  }
}

/**
 * 256 levels of six bits, a signed byte for each group, then a float16 scale:
 * weight = scale × the group's byte × (level − 32).
 */
export const Q6_K: TensorEncoding = {
  type: 14,
  blockWeights: 256,
  blockBytes: 210,
  encodeBlock(weights, from, out, to) {
    for (let group = 0; group < GROUP; group++) groupScales[group] = fitScale(weights, from + group * GROUP);
    const extreme = groupScales.reduce((found, each) => (abs(each) > abs(found) ? each : found), 0);
    const inverse = extreme ? fround(-128 / extreme) : 0;
    const half = extreme ? toHalf(fround(1 / inverse)) : 0;
    const scale = fromHalf(half);
    load(weights, from, 256);
    for (let group = 0; group < GROUP; group++) {
      const factor = min(127, nearest(fround(inverse * (groupScales[group] as number))));
      out.setInt8(to + 192 + group, factor);
      setLevels(group, fround(scale * factor));
    }
    packLevels(out, to);
    out.setUint16(to + 208, half, true);
  },
};

export const encodedBytes = ({ blockWeights, blockBytes }: TensorEncoding, weights: number): number =>
  (weights / blockWeights) * blockBytes;

/** Encodes bfloat16 weights, which must fill whole blocks. */
export function encode(encoding: TensorEncoding, weights: Uint16Array): Uint8Array {
  const { blockWeights, blockBytes, encodeBlock } = encoding;
  const out = new DataView(new ArrayBuffer(encodedBytes(encoding, weights.length)));
  for (let from = 0, to = 0; from < weights.length; from += blockWeights, to += blockBytes)
    encodeBlock(weights, from, out, to);
  return new Uint8Array(out.buffer);
}
