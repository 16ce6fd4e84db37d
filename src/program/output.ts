import { isUtf8 } from "node:buffer";
import { type CLIError, type ErrorEnvelope, toEnvelope } from "../core/errors.ts";
import { decodeText } from "../core/files.ts";
import { type JsonObject, parseJson, stringsIn } from "../core/formats/json.ts";
import { keepingDigits, withDigits } from "../core/formats/wide-integers.ts";
import { checkNesting } from "../core/limits.ts";
import type { Secrets } from "../core/secrets.ts";
import { ellipsize, oneLine, printable } from "../core/text.ts";
import { type IOResult, isIOResult } from "./invocation.ts";
import { toDocument, toJson } from "./results/plain.ts";
import { renderTable } from "./table.ts";

/** What an invocation printed, whichever route it took. */
export interface Output {
  stdout: string | Uint8Array;
  stderr: string | Uint8Array;
  exitCode: number;
  /** The handler's own word on whether it changed anything. */
  mutated?: boolean;
}

export interface OutputFormat {
  json: boolean;
  secrets: Secrets;
  /** The width that tables must fit. */
  columns?: number;
}

const MAX_BODY_LENGTH = 2000;

export const asText = (output: string | Uint8Array): string =>
  typeof output === "string" ? output : decodeText(output);

export const jsonLine = (value: unknown): string => `${withDigits(JSON.stringify(value))}\n`;

function rawDocument(text: string, { stderr, exitCode }: IOResult): JsonObject {
  const parsed = checkNesting(parseJson(text), "The output");
  const document = toDocument(typeof parsed === "object" ? parsed : text && { stdout: text });
  if (exitCode === 0 || "error" in document) return text ? document : { ok: true };
  const message = asText(stderr).trim() || `Failed with exit code ${exitCode}.`;
  return { error: { code: "FAILED", message, details: text ? document : undefined } };
}

function rawJson(result: IOResult, secrets: Secrets): string {
  if (result.data) return jsonLine(secrets.redact(toDocument(result.data)));
  if (result.exitCode === 0 && typeof result.stdout !== "string" && !isUtf8(result.stdout))
    return jsonLine({ stdoutBase64: Buffer.from(secrets.redactBytes(result.stdout)).toString("base64") });
  const print = (text: string) => jsonLine(secrets.redact(rawDocument(text, result)));
  const text = asText(result.stdout);
  return typeof parseJson(text) === "object" ? keepingDigits(text, print) : print(text);
}

function renderRaw(result: IOResult, { json, secrets }: OutputFormat): Output {
  const { exitCode, mutated } = result;
  const redact = (bytes: string | Uint8Array) => {
    return typeof bytes === "string" ? secrets.redactText(bytes) : secrets.redactBytes(bytes);
  };
  if (!json) return { stdout: redact(result.stdout), stderr: redact(result.stderr), exitCode, mutated };
  const note = exitCode === 0 ? asText(redact(result.stderr)).trim() : "";
  const stderr = note && jsonLine({ type: "warning", message: note });
  return { stdout: rawJson(result, secrets), stderr, exitCode, mutated };
}

export function renderResult(result: unknown, format: OutputFormat): Output {
  if (isIOResult(result)) return renderRaw(result, format);
  const document = format.secrets.redact(toDocument(result));
  if (format.json) return { stdout: jsonLine(document), stderr: "", exitCode: 0 };
  return {
    stdout: result === undefined ? "" : renderTable(document, format.columns),
    stderr: "",
    exitCode: 0,
  };
}

/** An upstream body, unless the message has quoted it. A client's own message seldom does. */
function unquotedBody(body: unknown, message: string): string | undefined {
  if (body === undefined || body === null) return undefined;
  const texts = stringsIn(body).map((text) => oneLine(text).slice(0, 80));
  if (texts.length && texts.every((text) => message.includes(text))) return undefined;
  return ellipsize(typeof body === "string" ? body.trim() : JSON.stringify(body), MAX_BODY_LENGTH);
}

function errorText({ code, message, retry, details = {} }: ErrorEnvelope["error"], prog: string): string {
  const { status, body, detail, hint, stack } = details;
  const isUpstream = typeof status === "number" && (code === "UPSTREAM_ERROR" || code === "UNAUTHENTICATED");
  const marks = [
    isUpstream && !message.includes(`${status}`) && `HTTP ${status}`,
    typeof details.code === "string" && !message.includes(details.code) && details.code,
  ].filter(Boolean);
  const headline =
    code === "USAGE" ? message : `${prog}: ${message}${marks.length ? ` (${marks.join(", ")})` : ""}`;
  const notes = [unquotedBody(body, message), detail, hint].filter(
    (note) => typeof note === "string" && !message.includes(note),
  );
  return `${[headline, ...notes, retry && `Run: ${retry}`, stack].filter(Boolean).join("\n")}\n`;
}

/** Details that are not data, such as a client's whole response, must not take the place of the error itself. */
function envelopeOf(error: CLIError): ErrorEnvelope {
  const envelope = toEnvelope(error);
  try {
    return toJson(envelope) as ErrorEnvelope;
  } catch {
    return { error: { ...envelope.error, details: { omitted: "The details cannot be printed as JSON." } } };
  }
}

export function renderError(error: CLIError, prog: string, { json, secrets }: OutputFormat): Output {
  const { exitCode } = error;
  // Secrets go before anything is shortened, since half of one would not be recognised.
  const envelope = secrets.redact(envelopeOf(error));
  // Whoever starts a program without a terminal is not a person, and may not know about --json yet.
  if (json || error.code === "TTY_REQUIRED") return { stdout: jsonLine(envelope), stderr: "", exitCode };
  return { stdout: "", stderr: printable(secrets.redactText(errorText(envelope.error, prog))), exitCode };
}
