import { parseJson } from "../core/formats/json.ts";
import type { Redactor } from "../core/redaction/redactor.ts";
import { asText, type Output } from "../program/output.ts";

const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

/** A picture or a file, in which a token's shape would be chance, and a marker damage. */
const isBase64 = (text: string) => text.length > 1000 && !/[^A-Za-z\d+/=]/.test(text);

/** A call's JSON with each string redacted. It is not parsed whole, which would round its wide integers. */
export function redactResult(output: Output, redactor: Redactor, cwd: string): Output {
  redactor.files.look();
  const stdout = asText(output.stdout).replace(JSON_STRING, (literal) => {
    const text = parseJson(literal);
    if (typeof text !== "string" || isBase64(text)) return literal;
    redactor.learnFilesQuotedIn(text, cwd);
    const clean = redactor.redactOutput(text);
    return clean === text ? literal : JSON.stringify(clean);
  });
  return { ...output, stdout };
}
