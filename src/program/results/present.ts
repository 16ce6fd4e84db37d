// From what a handler returned to what its caller is shown.

import { UsageError } from "../../core/errors.ts";
import { isObject, type JsonObject } from "../../core/formats/json.ts";
import { keepingDigits } from "../../core/formats/wide-integers.ts";
import type { Reporter } from "../caller.ts";
import { isIOResult } from "../invocation.ts";
import { applyLimit } from "../limits.ts";
import type { Limit } from "../node.ts";
import { asText, jsonLine, type Output, type OutputFormat, renderResult } from "../output.ts";
import { renderTable } from "../table.ts";
import type { Fields } from "./fields.ts";
import { fitForModel } from "./fit.ts";
import { parseExactly } from "./returned.ts";

/** How one call's result is to be shown. */
export interface Presentation extends OutputFormat {
  /** The head and the verbs. */
  prog: string;
  jsonl: boolean;
  fields?: Fields;
  limit?: Limit;
  /** The command can be run again without harm, so a result may be refused or cut. */
  isRead: boolean;
  isForModel: boolean;
  reporter: Reporter;
}

function withFields(document: JsonObject, { fields, isRead, reporter }: Presentation): JsonObject {
  if (!fields) return document;
  const picked = fields.ofDocument(document);
  const { complaint, metNone } = fields;
  if (complaint === undefined) return picked;
  if (metNone && isRead) throw new UsageError(complaint);
  reporter.warn(complaint);
  return metNone ? document : picked;
}

/** One line for each item of a list. What stands beside the list goes to stderr. */
function asLines(output: Output): Output {
  let stderr = asText(output.stderr);
  const stdout = keepingDigits(asText(output.stdout), (text) => {
    const { items, count, ...others } = JSON.parse(text) as JsonObject;
    if (!Array.isArray(items)) return text;
    const summary = count === undefined || count === items.length ? others : { count, ...others };
    if (items.length && Object.keys(summary).length) stderr += jsonLine({ type: "summary", ...summary });
    return items.map(jsonLine).join("");
  });
  return { ...output, stdout, stderr };
}

function hasData(result: unknown): boolean {
  if (!isIOResult(result)) return true;
  return result.data !== undefined || typeof parseExactly(asText(result.stdout)) === "object";
}

function render(result: unknown, format: Presentation): Output {
  const { json, fields, limit, isForModel, isRead } = format;
  const mustFit = isForModel && isRead && limit?.maxBytes === undefined;
  const hasFailed = isIOResult(result) && result.exitCode !== 0;
  if (hasFailed || (!fields && !mustFit)) return renderResult(result, format);
  if (!hasData(result)) {
    if (fields) format.reporter.warn("This command prints plain text, so --fields has no effect.");
    return renderResult(result, format);
  }
  const output = renderResult(result, { ...format, json: true });
  const reshape = (text: string) => {
    const document = withFields(JSON.parse(text), format);
    return jsonLine(mustFit ? fitForModel(document, fields !== undefined) : document);
  };
  const stdout = keepingDigits(asText(output.stdout), reshape);
  if (json) return { ...output, stdout };
  const shown = parseExactly(stdout);
  const { stderr } = renderResult(result, format);
  return { ...output, stderr, stdout: isObject(shown) ? renderTable(shown, format.columns) : stdout };
}

/** A whole result, with its fields chosen and its limit applied. */
export function present(result: unknown, format: Presentation): Output {
  const { limit, prog, json, jsonl } = format;
  const output = render(result, format);
  const bounded = limit ? applyLimit(output, limit, prog, json) : output;
  return jsonl ? asLines(bounded) : bounded;
}
