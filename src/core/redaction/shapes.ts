// Recognises secrets in a tool's output by their shape. That output is often source which the agent goes on to edit,
// so only what is very likely a secret counts.

import { TOKEN } from "../secret-patterns.ts";
import { isDistinctive, isOrdinary, looksRandom } from "./values.ts";

/** The group of each is a secret if it looks random. */
const INTRODUCED = [
  /:\/\/[^\s/:@"']{0,200}:([^\s/@"'`]{8,500})@/g,
  /hooks\.slack\.com\/services\/\w+\/\w+\/(\w{16,})/g,
  /discord(?:app)?\.com\/api\/webhooks\/\d+\/([\w-]{16,})/g,
  /\b(?:Bearer|[Aa]uthorization["']?: ["']?(?:Basic|[Tt]oken)) ([\w.~+/-]{16,}={0,2})/g,
  /(?:password|secret|(?:api|access|secret)[_-]?key)["']? ?[:=] ?["']?([\w+/-]{20,200}={0,2})(?![\w(.])/gi,
];

/** A line of a key in base64: a full one, one after an escaped line end as in JSON, or the short last one. */
const KEY_LINE =
  /(?<![\w+/\\])[A-Za-z\d+/]{40,}={0,2}|(?<=\\n)[A-Za-z\d+/]{8,}={0,2}|(?<![\w+/\\])[A-Za-z\d+/]{8,}={0,2}(?=\s*$)/gm;
const KEY_EDGE = /-----(BEGIN|END) [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,20}-----/g;
const MAX_KEY_LENGTH = 16_384;

/** A name such as `sk-fading-circle-2` or `pypi-publish-release-notes` starts as a token does. */
const isToken = (word: string) => !isOrdinary(word) && (looksRandom(word) || /[A-Za-z\d]{16}/.test(word));

const tokensIn = (text: string): string[] => (text.match(TOKEN) ?? []).filter(isToken);

/** The lines of key that come first among `lines`. A header or two may stand before them. */
function leadingKeyLines(lines: string[]): string[] {
  const found: string[] = [];
  let misses = 0;
  for (const line of lines) {
    const parts = (line.match(KEY_LINE) ?? []).filter((part) => looksRandom(part) || part.endsWith("="));
    found.push(...parts);
    misses = parts.length ? 0 : misses + 1;
    if (misses > (found.length ? 1 : 4)) break;
  }
  return found;
}

/** The lines of private keys. Either end of one may have been cut off, and code that only names the ends has none. */
function keyLinesIn(text: string): string[] {
  const edges = [...text.matchAll(KEY_EDGE)];
  return edges.flatMap(({ 0: edge, 1: kind, index }, position) => {
    const start = index + edge.length;
    const end = Math.min(start + MAX_KEY_LENGTH, edges[position + 1]?.index ?? text.length);
    if (kind === "BEGIN") return leadingKeyLines(text.slice(start, end).split("\n"));
    const from = Math.max(index - MAX_KEY_LENGTH, edges[position - 1]?.index ?? 0);
    return leadingKeyLines(text.slice(from, index).split("\n").reverse());
  });
}

/** The end of a text, from the start of a private key that has not ended. Empty if there is none. */
export function openKeyIn(text: string): string {
  const last = [...text.matchAll(KEY_EDGE)].at(-1);
  return last?.[1] === "BEGIN" && text.length - last.index < MAX_KEY_LENGTH ? text.slice(last.index) : "";
}

/** Whatever in a text has the shape of a secret. */
export function shapedSecretsIn(text: string): string[] {
  const introduced = INTRODUCED.flatMap((pattern) =>
    [...text.matchAll(pattern)].map(([, value = ""]) => value),
  );
  return [
    ...tokensIn(text),
    ...introduced.filter((value) => looksRandom(value) && isDistinctive(value)),
    ...keyLinesIn(text),
  ];
}
