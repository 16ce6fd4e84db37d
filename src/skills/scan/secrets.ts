import { KEY_HEADER, LONG_NAMED_VALUE, TOKEN } from "../../core/secret-patterns.ts";

/** What authors write where a reader's own key belongs. */
const PLACEHOLDER = /x{4}|0{8}|your|placeholder|redacted|dummy|fake|changeme|[-_](?:here|key|token)\b/i;

/** Keys from manuals, or too short to be real. They open nothing, but only a person can be sure. */
const SAMPLE = /example|sample|_test_|^eyJ|^sk-.{0,19}$/i;

/** A file among a skill's tests, where a made-up key may have to look real. */
const TEST_FILE = /(^|\/)tests?\//;
const MADE_UP = /abcdefgh|12345678/i;

const KEY_BODY = /^(?:\\n|\s)*(?:[A-Za-z\d+/]{16}|Proc-Type|Version:)/;

/** Whether a value changes between letters and digits as often as random text does. Names and phrases do not. */
const looksRandom = (value: string) => (value.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= 4;

export interface Secret {
  isSample: boolean;
}

/** Whether a line holds a credential. A private key's header counts only if the key follows, on it or on the `next`. */
export function secretIn(path: string, line: string, next: string): Secret | undefined {
  const afterHeader = KEY_HEADER.exec(line)?.[1];
  if (afterHeader !== undefined && KEY_BODY.test(afterHeader.trim() || next)) return { isSample: false };
  const assigned = [...line.matchAll(LONG_NAMED_VALUE)].map(([, value, bearer]) => value ?? bearer ?? "");
  const values = [...(line.match(TOKEN) ?? []), ...assigned.filter(looksRandom)].filter(
    (value) => !PLACEHOLDER.test(value),
  );
  const isSample = (value: string) => SAMPLE.test(value) || (TEST_FILE.test(path) && MADE_UP.test(value));
  return values.length ? { isSample: values.every(isSample) } : undefined;
}
