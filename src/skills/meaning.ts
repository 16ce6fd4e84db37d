import type { Embedder } from "../models/embeddings/embedder.ts";
import { readCache, writeCache } from "./cache.ts";
import type { SkillSummary } from "./skill.ts";

const VECTORS_VERSION = 1;
const BATCH_SIZE = 64;

/** Building takes minutes for a large shelf, so what is done is kept now and then. */
const BATCHES_PER_SAVE = 32;

interface StoredVectors {
  version: typeof VECTORS_VERSION;
  texts: string[];
  /** One vector after another, in the order of `texts`. */
  values: Float32Array;
}

type Vectors = Map<string, Float32Array>;

const textOf = ({ id, description }: SkillSummary) => `${id.replace(/[-_]/g, " ")}: ${description}`;

function readVectors(file: string): Vectors {
  const { texts = [], values = new Float32Array() } = readCache<StoredVectors>(file, VECTORS_VERSION) ?? {};
  const width = values.length / texts.length;
  return new Map(texts.map((text, row) => [text, values.subarray(row * width, (row + 1) * width)]));
}

function writeVectors(file: string, wanted: string[], vectors: Vectors, width: number): void {
  const texts = wanted.filter((text) => vectors.has(text));
  const values = new Float32Array(texts.length * width);
  for (const [row, text] of texts.entries()) values.set(vectors.get(text) ?? [], row * width);
  const stored: StoredVectors = { version: VECTORS_VERSION, texts, values };
  writeCache(file, stored);
}

function dot(left: Float32Array, right: Float32Array | undefined): number {
  let sum = 0;
  for (let index = 0; right && index < left.length; index++) sum += (left[index] ?? 0) * (right[index] ?? 0);
  return sum;
}

export interface Comparison {
  embedder: Embedder;
  query: Float32Array;
  /** Where these skills' vectors are kept. Only a skill that is new or changed is embedded again. */
  file?: string;
  onProgress?(done: number, total: number): void;
}

/** How close each skill is to the query, from -1 to 1. */
export async function scoreMeaning(skills: SkillSummary[], comparison: Comparison): Promise<number[]> {
  const { embedder, query, file, onProgress } = comparison;
  const texts = skills.map(textOf);
  const vectors = file ? readVectors(file) : new Map<string, Float32Array>();
  // A server may put another model behind the same name.
  const missing = texts.filter((text) => vectors.get(text)?.length !== query.length);
  for (const text of missing) vectors.delete(text);

  for (let start = 0, batches = 1; start < missing.length; start += BATCH_SIZE, batches++) {
    onProgress?.(start, missing.length);
    const batch = missing.slice(start, start + BATCH_SIZE);
    for (const [row, vector] of (await embedder.embed(batch)).entries())
      vectors.set(batch[row] ?? "", vector);
    const isLast = start + BATCH_SIZE >= missing.length;
    if (file && (isLast || batches % BATCHES_PER_SAVE === 0))
      writeVectors(file, texts, vectors, query.length);
  }
  return texts.map((text) => dot(query, vectors.get(text)));
}
