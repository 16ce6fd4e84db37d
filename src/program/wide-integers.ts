const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

const isTooWide = (token: string) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));

/** Valid JSON text, with `change` applied to each integer that parsing would round, such as a 64-bit id. */
export function mapWideIntegers(json: string, change: (digits: string) => string): string {
  if (!/\d{16}/.test(json)) return json;
  return json.replace(STRING_OR_NUMBER, (token) => (isTooWide(token) ? change(token) : token));
}

/** Lets `rewrite` parse and print valid JSON text without rounding: wide integers pass through it as marked text. */
export function keepingDigits(json: string, rewrite: (json: string) => string): string {
  const mark = `#${Math.random().toString(36).slice(2)}#`;
  const marked = mapWideIntegers(json, (digits) => `"${mark}${digits}"`);
  if (marked === json) return rewrite(json);
  // A mark is left over where its digits were a secret.
  return rewrite(marked)
    .replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1")
    .replaceAll(mark, "");
}
