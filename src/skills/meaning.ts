import { oneLine } from "../core/text.ts";
import type { Embedder } from "../models/embeddings/embedder.ts";
import { readCache, writeCache } from "./cache.ts";
import type { SkillSummary } from "./skill.ts";

const VECTORS_VERSION = 1;
const BATCH_SIZE = 64;

/** Building takes minutes for a large folder, so what is done is kept now and then. */
const BATCHES_PER_SAVE = 32;

interface StoredVectors {
  version: typeof VECTORS_VERSION;
  /** One on each line. */
  texts: string;
  /** One vector after another, in the order of `texts`. */
  values: Float32Array;
}

type Vectors = Map<string, Float32Array>;

export interface Comparison {
  embedder: Embedder;
  query: Float32Array;
  /** Where these skills' vectors are kept. Only a skill that is new or changed is embedded again. */
  file?: string;
  onProgress?(done: number, total: number): void;
}

/** A folder keeps its list of skills until one changes, so a running process reads their vectors once. */
const loaded = new WeakMap<SkillSummary[], Float32Array>();

const textOf = ({ id, description }: SkillSummary) => `${id.replace(/[-_]/g, " ")}: ${oneLine(description)}`;

function unpack({ texts, values }: StoredVectors, width: number): Vectors {
  const lines = texts.split("\n");
  // A server may put another model behind the same name.
  if (values.length !== lines.length * width) return new Map();
  return new Map(lines.map((text, row) => [text, values.subarray(row * width, (row + 1) * width)]));
}

function pack(wanted: string[], vectors: Vectors, width: number): StoredVectors {
  const texts = wanted.filter((text) => vectors.has(text));
  const values = new Float32Array(texts.length * width);
  for (const [row, text] of texts.entries()) values.set(vectors.get(text) ?? [], row * width);
  return { version: VECTORS_VERSION, texts: texts.join("\n"), values };
}

async function vectorsOf(
  texts: string[],
  { embedder, query, file, onProgress }: Comparison,
): Promise<Float32Array> {
  const width = query.length;
  const stored = file ? readCache<StoredVectors>(file, VECTORS_VERSION) : undefined;
  if (stored?.texts === texts.join("\n") && stored.values.length === texts.length * width)
    return stored.values;

  const vectors = stored ? unpack(stored, width) : new Map<string, Float32Array>();
  const missing = texts.filter((text) => !vectors.has(text));
  for (let start = 0, batches = 1; start < missing.length; start += BATCH_SIZE, batches++) {
    onProgress?.(start, missing.length);
    const batch = missing.slice(start, start + BATCH_SIZE);
    for (const [row, vector] of (await embedder.embed(batch)).entries())
      vectors.set(batch[row] ?? "", vector);
    if (file && batches % BATCHES_PER_SAVE === 0) writeCache(file, pack(texts, vectors, width));
  }
  const packed = pack(texts, vectors, width);
  if (file) writeCache(file, packed);
  return packed.values;
}

function dot(query: Float32Array, values: Float32Array, start: number): number {
  let sum = 0;
  for (let index = 0; index < query.length; index++)
    sum += (query[index] ?? 0) * (values[start + index] ?? 0);
  return sum;
}

/** How close each skill is to the query, from -1 to 1. */
export async function scoreMeaning(skills: SkillSummary[], comparison: Comparison): Promise<number[]> {
  const { query } = comparison;
  const known = loaded.get(skills);
  const values =
    known?.length === skills.length * query.length ? known : await vectorsOf(skills.map(textOf), comparison);
  loaded.set(skills, values);
  return skills.map((_, row) => dot(query, values, row * query.length));
}
