import { mapStrings } from "./formats/json.ts";

export const REDACTED = "<REDACTED>";

/** Shorter values are placeholders such as `none`, and hiding them would garble ordinary text. */
const MIN_SECRET_LENGTH = 8;

const SECRET_NAME =
  /key|token|secret|passw|credential|authorization|webhook|cookie|(^|[-_])(auth|pat|pass|dsn|sig)([-_]|$)/i;

/** Whether a variable, header or parameter of this name is likely to hold a credential. */
export const looksSecret = (name: string): boolean => SECRET_NAME.test(name);

/** The part of a text from `start` up to `end`. */
export type Span = [start: number, end: number];

/** Wherever one of `values` stands in a text. */
export function spansOf(values: Iterable<string>, text: string): Span[] {
  const spans: Span[] = [];
  for (const value of values)
    for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length))
      spans.push([at, at + value.length]);
  return spans;
}

/** The spans in order. Those that overlap become one, so that no part of either secret is left. */
export function joinSpans(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const [start, end] of spans.toSorted(([left], [right]) => left - right)) {
    const last = joined.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else joined.push([start, end]);
  }
  return joined;
}

export function hideSpans(text: string, spans: Span[]): string {
  if (spans.length === 0) return text;
  const joined = joinSpans(spans);
  const kept = joined.map(([start], index) => text.slice(joined[index - 1]?.[1], start));
  return [...kept, text.slice(joined.at(-1)?.[1])].join(REDACTED);
}

/** The secret values that this process knows, so that none is shown, stored or sent to a model. */
export class Secrets {
  readonly #values = new Set<string>();

  /** These also hide whatever `base` does, and add nothing to it. */
  constructor(readonly base?: Secrets) {}

  add(value: string | undefined, minLength = MIN_SECRET_LENGTH): void {
    if (!value || value.length < minLength) return;
    // Servers echo a secret as it travelled: inside JSON, or in a URL.
    const spellings = [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())];
    for (const spelling of spellings) this.#values.add(spelling);
  }

  /** Every spelling of every secret. */
  spellings(): string[] {
    return [...(this.base?.spellings() ?? []), ...this.#values];
  }

  redactText(text: string): string {
    return hideSpans(text, spansOf(this.spellings(), text));
  }

  /** A copy of a JSON value with the secrets in its strings hidden. */
  redact<T>(value: T): T {
    const spellings = this.spellings();
    return mapStrings(value, (text) => hideSpans(text, spansOf(spellings, text)));
  }

  /** Every other byte is kept, whatever the encoding. */
  redactBytes(bytes: Uint8Array): Uint8Array {
    const asBytes = (value: string | Uint8Array) => Buffer.from(value).toString("latin1");
    const spellings = this.spellings().map(asBytes);
    if (spellings.length === 0) return bytes;
    const text = asBytes(bytes);
    return Buffer.from(hideSpans(text, spansOf(spellings, text)), "latin1");
  }
}
