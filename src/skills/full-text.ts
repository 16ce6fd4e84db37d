import { stemmer } from "stemmer";
import type { Skill } from "./skill.ts";

// BM25 over three fields. The index is flat arrays, because one that must be parsed or rebuilt into a tree takes
// longer to load than a whole search may.

export interface TextIndex {
  size: number;
  /** A line for each term: the term, and where its postings start and end. */
  terms: string;
  /** For each posting, a document's number and how strongly the term marks it, out of 255. */
  documents: Uint16Array | Uint32Array;
  weights: Uint8Array;
}

type Document = Pick<Skill, "id" | "description"> & { body?: string };

/** `usualLength` is in terms. A fixed one keeps the scores of different indexes comparable. */
const FIELDS = [
  { key: "id", boost: 4, usualLength: 2 },
  { key: "description", boost: 3, usualLength: 25 },
  { key: "body", boost: 0.5, usualLength: 400 },
] as const;

const FULL_WEIGHT = 255;
const SATURATION = 2;
const LENGTH_EFFECT = 0.6;

const FILLERS = new Set(
  "a an and are as at be by can do does for from how i in is it its me my of on or our so that the this to us we what when which why with you your".split(
    " ",
  ),
);

/** Chinese and Japanese put no spaces between words, so each of their characters counts as one. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}]){1,40}/gu;

function wordsOf(text: string): string[] {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return (plain.match(WORD) ?? []).filter((word) => !FILLERS.has(word));
}

export const termsOf = (text: string): string[] => [...new Set(wordsOf(text).map(stemmer))];

function weighTerms(document: Document, stem: (word: string) => string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { key, boost, usualLength } of FIELDS) {
    const terms = wordsOf(document[key] ?? "").map(stem);
    const worth = boost / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * terms.length) / usualLength);
    for (const term of terms) counts.set(term, (counts.get(term) ?? 0) + worth);
  }
  return counts;
}

/** Stemming is most of the cost of indexing, and most words come again. */
function rememberingStemmer(): (word: string) => string {
  const stems = new Map<string, string>();
  return (word) => {
    if (!stems.has(word)) stems.set(word, stemmer(word));
    return stems.get(word) ?? word;
  };
}

export function indexText(documents: Document[]): TextIndex {
  const stem = rememberingStemmer();
  const postings = new Map<string, { documents: number[]; weights: number[] }>();
  for (const [number, document] of documents.entries()) {
    for (const [term, count] of weighTerms(document, stem)) {
      const list = postings.get(term) ?? { documents: [], weights: [] };
      postings.set(term, list);
      list.documents.push(number);
      list.weights.push(Math.ceil((FULL_WEIGHT * count) / (count + SATURATION)));
    }
  }
  const total = [...postings.values()].reduce((sum, list) => sum + list.documents.length, 0);
  const numbers = documents.length > 2 ** 16 ? new Uint32Array(total) : new Uint16Array(total);
  const index = { terms: "", documents: numbers, weights: new Uint8Array(total) };
  let start = 0;
  for (const [term, list] of postings) {
    index.documents.set(list.documents, start);
    index.weights.set(list.weights, start);
    index.terms += `\n${term} ${start} ${start + list.documents.length} `;
    start += list.documents.length;
  }
  return { ...index, size: documents.length };
}

function rangeOf({ terms }: TextIndex, term: string): { start: number; end: number } {
  const found = terms.indexOf(`\n${term} `);
  const [, start = 0, end = 0] = found < 0 ? [] : terms.slice(found, found + term.length + 24).split(" ");
  return { start: Number(start), end: Number(end) };
}

/**
 * For each index, how well each of its documents matches, from 0 to 1.
 * A term's rarity is taken over all of them together.
 */
export function scoreText(indexes: TextIndex[], query: string): Float32Array[] {
  const size = indexes.reduce((sum, index) => sum + index.size, 0);
  const parts = indexes.map((index) => ({ index, scores: new Float32Array(index.size) }));
  let possible = 0;
  for (const term of termsOf(query)) {
    const found = parts.map((part) => ({ ...part, ...rangeOf(part.index, term) }));
    const holders = found.reduce((sum, { start, end }) => sum + end - start, 0);
    const rarity = Math.log(1 + (size - holders + 0.5) / (holders + 0.5));
    possible += rarity * FULL_WEIGHT;
    for (const { index, scores, start, end } of found) {
      for (let posting = start; posting < end; posting++) {
        const document = index.documents[posting] ?? 0;
        scores[document] = (scores[document] ?? 0) + rarity * (index.weights[posting] ?? 0);
      }
    }
  }
  return parts.map(({ scores }) => scores.map((score) => score && score / possible));
}
