import { TOKEN } from "../../core/secret-patterns.ts";

/** What authors write where a reader's own key belongs. */
const PLACEHOLDER = /x{4}|0{8}|your|placeholder|redacted|dummy|fake|changeme|[-_](?:here|key|token)\b/i;

/** Keys from manuals, or too short to be real. They open nothing, but only a person can be sure. */
const SAMPLE = /example|sample|_test_|^eyJ|^sk-.{0,19}$/i;

/** A test of code that handles keys needs one that looks real. */
const TEST_FILE = /(^|\/)tests?\//;
const MADE_UP = /abcdefgh|12345678/i;

const ASSIGNED =
  /(?:password|passwd|secret|token|(?:api|access|private)[_-]?key)["']? ?[:=] ?["']?([\w+/-]{20,200}={0,2})(?![\w(.])|\bBearer ([\w+/-]{24,200})/gi;

const KEY_HEADER = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,20}-----(.{0,60})/;
const KEY_BODY = /^(?:\\n|\s)*(?:[A-Za-z\d+/]{16}|Proc-Type|Version:)/;

/** Names and phrases change between letters and digits far less often than random text does. */
const looksRandom = (value: string) => (value.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= 4;

export interface Secret {
  isSample: boolean;
}

/** Whether a line holds a credential. A private key's header counts only if the key follows, on it or on the `next`. */
export function secretIn(path: string, line: string, next: string): Secret | undefined {
  const afterHeader = KEY_HEADER.exec(line)?.[1];
  if (afterHeader !== undefined && KEY_BODY.test(afterHeader.trim() || next)) return { isSample: false };
  const assigned = [...line.matchAll(ASSIGNED)].map(([, value, bearer]) => value ?? bearer ?? "");
  const values = [...(line.match(TOKEN) ?? []), ...assigned.filter(looksRandom)].filter(
    (value) => !PLACEHOLDER.test(value),
  );
  const isSample = (value: string) => SAMPLE.test(value) || (TEST_FILE.test(path) && MADE_UP.test(value));
  return values.length ? { isSample: values.every(isSample) } : undefined;
}
