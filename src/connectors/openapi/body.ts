import { isUtf8 } from "node:buffer";
import { messageOf, UsageError } from "../../core/errors.ts";
import { decodeText } from "../../core/files.ts";
import { isObject, parseJson } from "../../core/formats/json.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import type { ApiInput, Body } from "./api.ts";
import { fitsHeader } from "./config.ts";
import { encodeMultipart, filePart, valueParts } from "./multipart.ts";
import { formPairs, textOf } from "./styles.ts";
import { parseExact, toJson, wordsFor } from "./values.ts";

export interface RequestBody {
  contentType: string;
  content: string | Uint8Array;
}

interface Given {
  field: ApiInput;
  words: string[];
}

const fieldNamed = (name: string, { fields }: Body) => fields.find((field) => field.name === name);

function encodeForm(entries: [string, unknown][], body: Body): RequestBody {
  const pairs = entries.flatMap(([name, value]) => {
    const field = fieldNamed(name, body) ?? { name, style: undefined, explode: undefined };
    // In a form, an object is JSON unless the document gives it a style.
    const isStyled = field.style !== undefined || field.explode !== undefined;
    return formPairs(field, isObject(value) && !isStyled ? textOf(value) : value);
  });
  return { contentType: body.contentType, content: pairs.join("&") };
}

/** Where `--body` is one field, a whole body given there would be published as that field's text. */
function refuseMisplacedBody(given: Given[], body: Body): void {
  const text = given.find(({ field }) => field.label === "--body" && field.types.includes("string"))
    ?.words[0];
  const parsed = parseJson(text ?? "");
  const keys = isObject(parsed) ? Object.keys(parsed) : [];
  if (keys.length === 0 || !keys.every((key) => fieldNamed(key, body))) return;
  throw new UsageError(
    `--body is the field "body" here, but its value looks like a whole request. Pass the whole request with ${body.label}.`,
  );
}

async function fromFields(given: Given[], body: Body, inv: CLIInvocation): Promise<RequestBody> {
  refuseMisplacedBody(given, body);
  const missing = body.fields.filter((each) => each.required && !given.some(({ field }) => field === each));
  if (missing.length) {
    const labels = missing.map(({ label }) => label).join(" and ");
    throw new UsageError(
      `The body needs ${labels}. Or give all of it with ${body.label}, or on standard input.`,
    );
  }
  if (body.format === "json") {
    const members = given.map(({ field, words }) => `${JSON.stringify(field.name)}:${toJson(words, field)}`);
    return { contentType: body.contentType, content: `{${members.join(",")}}` };
  }
  const value = ({ field, words }: Given) => parseExact(toJson(words, field));
  if (body.format === "form")
    return encodeForm(
      given.map((each) => [each.field.name, value(each)]),
      body,
    );
  const parts = given.map(({ field, words }) =>
    field.file
      ? Promise.all(words.map((path) => filePart(path, field, inv)))
      : valueParts(field.name, value({ field, words }), field),
  );
  return encodeMultipart((await Promise.all(parts)).flat());
}

function checkJson(text: string, source: string): string {
  try {
    JSON.parse(text);
    return text;
  } catch (error) {
    throw new UsageError(`${source} is not valid JSON: ${messageOf(error)}.`);
  }
}

function fromWhole(bytes: Uint8Array, source: string, body: Body): RequestBody {
  const { format, contentType } = body;
  if (format === "raw") return { contentType, content: bytes };
  if (!isUtf8(bytes)) throw new UsageError(`${source} is not UTF-8 text. Save it as UTF-8.`);
  const text = decodeText(bytes).trim();
  if (format === "json") return { contentType, content: checkJson(text, source) };
  if (format === "form" && !/^[{[]/.test(text)) return { contentType, content: text };
  const fields = parseExact(checkJson(text, source));
  if (!isObject(fields))
    throw new UsageError(`${source} must be a JSON object, with one key for each field.`);
  const entries = Object.entries(fields);
  if (format === "form") return encodeForm(entries, body);
  return encodeMultipart(entries.flatMap(([name, value]) => valueParts(name, value, fieldNamed(name, body))));
}

/** A body of a type that the caller chose is the caller's to encode. */
function withChosenType(body: Body, inv: CLIInvocation): Body {
  const [contentType] = body.choice ? wordsFor(body.choice.label, inv) : [];
  if (contentType === undefined || contentType === body.contentType) return body;
  if (!fitsHeader(contentType) || !contentType.includes("/"))
    throw new UsageError(`${body.choice?.label} must be a media type, such as ${body.contentType}.`);
  return { ...body, format: "raw", contentType };
}

/** The body that the line gives or, only if it gives none, the one that is piped. */
export async function buildPayload(declared: Body, inv: CLIInvocation): Promise<RequestBody | undefined> {
  const body = withChosenType(declared, inv);
  const [whole] = wordsFor(body.label, inv);
  const given = body.fields
    .map((field) => ({ field, words: wordsFor(field.label, inv) }))
    .filter(({ words }) => words.length > 0);
  const [first] = given;
  if (first && (whole !== undefined || body !== declared)) {
    const other = whole === undefined ? body.choice?.label : body.label;
    throw new UsageError(
      `${first.field.label} sets one field, and ${other} is for a whole body. Use one or the other.`,
    );
  }
  if (first) return fromFields(given, body, inv);
  if (whole !== undefined && whole !== "-") return fromWhole(Buffer.from(whole), body.label, body);
  if (inv.stdin) return fromWhole(inv.stdin, "Standard input", body);
  if (whole === "-") throw new UsageError(`${body.label} is '-', but nothing was piped.`);
  if (!body.required) return undefined;
  if (body.format !== "raw" && body.fields.some(({ required }) => required)) return fromFields([], body, inv);
  const fields = body.format !== "raw" && body.fields.length ? "options for its fields, " : "";
  throw new UsageError(`This needs a body. Give it with ${fields}${body.label} or standard input.`);
}
