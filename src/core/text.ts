/** At most `length` UTF-16 units, never ending in half a character. */
export function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  return text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

export function ellipsize(text: string, length: number): string {
  return text.length <= length ? text : `${cut(text, length - 1)}…`;
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Makes control characters visible, so that foreign text cannot drive the terminal. */
export function printable(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(/[^\n\t -~\u00a0-\uffff]|[\u202a-\u202e\u2066-\u2069]/g, (character) => {
      return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
    });
}

/** A POSIX shell line that splits back into exactly these words. */
export function shellLine(words: readonly string[]): string {
  const quote = (word: string) => `'${word.replaceAll("'", "'\\''")}'`;
  return words.map((word) => (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : quote(word))).join(" ");
}

/** `dry-run` and `dry_run` become `dryRun`. */
export function camelCase(name: string): string {
  return name.replace(/(?<=[^-_])[-_]([^-_])/g, (_, letter: string) => letter.toUpperCase());
}

/**
 * A pattern with Unicode properties, which is compiled at its first use. V8 looks up those of a literal whenever it
 * reads the file, at a cost to every start.
 */
export function unicodePattern(source: string, flags = ""): () => RegExp {
  let pattern: RegExp | undefined;
  return () => (pattern ??= new RegExp(source, `${flags}u`));
}

/** The same for all the names that a Mac's disk takes for one. Going through upper case joins `ſ` to `s`, as it does. */
export const foldName = (name: string): string =>
  isAscii(name) ? name.toLowerCase() : name.toUpperCase().toLowerCase().replaceAll("ς", "σ").normalize();

export const isAscii = (text: string): boolean => /^[ -~]*$/.test(text);

const SEPARATORS = unicodePattern("[^\\p{L}\\p{N}]+", "g");

/** `listPets`, `list_pets` and `List Pets` become `list-pets`. */
export function kebabCase(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, "$1-$2")
    .replace(/([A-Z])([A-Z][a-z]{2})/g, "$1-$2")
    .replace(isAscii(name) ? /[^A-Za-z\d]+/g : SEPARATORS(), "-")
    .replace(/^-|-$/g, "")
    .toLowerCase();
}

/** `baseUrl` and `base-url` become `BASE_URL`. */
export function constantCase(name: string): string {
  return kebabCase(name).replaceAll("-", "_").toUpperCase();
}

/** The choice that `word` spells, whichever way the accents of each are encoded. Failing that, `word`. */
export function asListed(word: string, choices: readonly unknown[] = []): string {
  if (choices.includes(word)) return word;
  const texts = choices.filter((choice) => typeof choice === "string");
  return texts.find((choice) => choice.normalize() === word.normalize()) ?? word;
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

export function editDistance(left: string, right: string): number {
  let row = Array.from({ length: right.length + 1 }, (_, index) => index);
  for (let i = 0; i < left.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < right.length; j++) {
      const replace = (row[j] ?? 0) + (left[i] === right[j] ? 0 : 1);
      next.push(Math.min(replace, (row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1));
    }
    row = next;
  }
  return row[right.length] ?? 0;
}

/** The candidate that `word` is most likely a mistyping of, if any is close. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(word.length / 3)) + 1;
  for (const candidate of candidates) {
    const isPrefix = word.length > 1 && candidate.startsWith(word);
    if (!isPrefix && Math.abs(candidate.length - word.length) >= bestDistance) continue;
    const distance = isPrefix ? 1 : editDistance(word.toLowerCase(), candidate.toLowerCase());
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/** A sentence to append to "unknown NAME", or nothing. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const guess = nearest(word, candidates);
  return guess === undefined ? "" : ` Did you mean '${guess}'?`;
}

/** Nine letters and digits that stand for `text`. It tells names apart; it is no defence against forgery. */
export function shortHash(text: string): string {
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.from(text)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  return hash.toString(36).padStart(9, "0").slice(-9);
}

/** A name that every model provider accepts for a tool. Distinct names stay distinct. */
export function toolName(name: string): string {
  if (/^[\w-]{1,64}$/.test(name)) return name;
  return `${name.replace(/[^\w-]/g, "_").slice(0, 54)}_${shortHash(name)}`;
}
