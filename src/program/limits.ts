import { StringDecoder } from "node:string_decoder";
import { CLIError } from "../core/errors.ts";
import { isObject, type JsonObject, parseJson } from "../core/formats/json.ts";
import { keepingDigits } from "../core/formats/wide-integers.ts";
import { plural } from "../core/text.ts";
import type { Limit } from "./node.ts";
import { asText, jsonLine, type Output } from "./output.ts";

function describe({ maxLines, maxBytes }: Limit): string {
  return [maxLines && plural(maxLines, "line"), maxBytes && plural(maxBytes, "byte")]
    .filter(Boolean)
    .join(" or ");
}

/** What to say of output that has passed its limit. Throws if the limit makes that an error. */
export function overLimit(limit: Limit): string {
  if (limit.onExceed === "error")
    throw new CLIError("OUTPUT_LIMIT", `output is over the limit of ${describe(limit)}`);
  return `output truncated at ${describe(limit)}`;
}

function keptLength(bytes: Buffer, { maxLines, maxBytes = Infinity }: Limit): number {
  let end = maxLines ? 0 : bytes.length;
  for (let line = 0; line < (maxLines ?? 0) && end < bytes.length; line++) {
    end = bytes.indexOf("\n", end) + 1 || bytes.length;
  }
  return Math.min(end, maxBytes);
}

/** JSON must stay whole, so a list loses items from its end and anything else becomes a preview. */
function truncateDocument(document: JsonObject, limit: Limit, message: string): JsonObject {
  const { maxLines = Infinity, maxBytes = Infinity } = limit;
  const bytes = Buffer.from(JSON.stringify(document));
  if (!Array.isArray(document.items)) {
    return { truncated: true, message, preview: new StringDecoder().write(bytes.subarray(0, maxBytes)) };
  }
  const frame = { ...document, items: [], truncated: true, message };
  let room = maxBytes - Buffer.byteLength(jsonLine(frame));
  const items = document.items.slice(0, maxLines).filter((item) => {
    room -= Buffer.byteLength(JSON.stringify(item)) + 1;
    return room >= 0;
  });
  return { ...frame, items };
}

/** Bounds what a leaf printed. Under `--json`, `maxLines` counts a list's items. */
export function applyLimit(output: Output, limit: Limit, prog: string, json: boolean): Output {
  const bytes = Buffer.from(output.stdout);
  const kept = keptLength(bytes, limit);
  const document = json ? parseJson(asText(output.stdout)) : undefined;
  const items = isObject(document) && Array.isArray(document.items) ? document.items : [];
  if (kept === bytes.length && items.length <= (limit.maxLines ?? Infinity)) return output;
  const notice = overLimit(limit);
  const truncate = (text: string) => jsonLine(truncateDocument(JSON.parse(text), limit, notice));
  if (isObject(document)) return { ...output, stdout: keepingDigits(asText(output.stdout), truncate) };
  const head = bytes.subarray(0, kept);
  const stdout = typeof output.stdout === "string" ? new StringDecoder().write(head) : head;
  return { ...output, stdout, stderr: `${asText(output.stderr)}${prog}: ${notice}\n` };
}
