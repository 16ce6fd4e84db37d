import {
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SseError,
  type Transport,
} from "@modelcontextprotocol/client";
import { CLIError, isCLIError, messageOf } from "../../core/errors.ts";
import type { Secrets } from "../../core/secrets.ts";
import { ellipsize, oneLine, plural } from "../../core/text.ts";
import { overflowed } from "./http-transport.ts";
import { OVERFLOW, ProcessTransport } from "./process-transport.ts";

const MAX_REASON_LENGTH = 500;

export const silence = (seconds: number, setting: string): CLIError =>
  new CLIError("TIMEOUT", `It did not answer within ${plural(seconds, "second")} ("${setting}").`);

export const timedOut = (thrown: unknown): boolean =>
  thrown instanceof SdkError && thrown.code === SdkErrorCode.RequestTimeout;

function httpFailure(status: number, body: string): CLIError {
  const details = { status, body };
  const answer = `It answered HTTP ${status}${body && ` (${body})`}.`;
  if (status !== 401) return new CLIError("UPSTREAM_ERROR", answer, { details });
  return new CLIError("UNAUTHENTICATED", `${answer} Put a valid credential in its "headers".`, { details });
}

function causeOf(thrown: unknown, secrets: Secrets): CLIError {
  const brief = (text: string) => ellipsize(oneLine(secrets.redactText(text)), MAX_REASON_LENGTH);
  if (isCLIError(thrown)) return thrown;
  if (thrown instanceof SdkHttpError)
    return httpFailure(thrown.status, brief(`${thrown.data.text || thrown.message}`));
  if (thrown instanceof SseError && thrown.code) return httpFailure(thrown.code, "");
  const details = thrown instanceof ProtocolError ? { rpcCode: thrown.code } : undefined;
  return new CLIError("MCP_ERROR", brief(messageOf(thrown)), { details });
}

/** Names the server and the cause. When a process died or went silent, its stderr usually says why. */
export function explain(
  thrown: unknown,
  { name, transport, secrets }: { name: string; transport?: Transport; secrets: Secrets },
): CLIError {
  const child = transport instanceof ProcessTransport ? transport : undefined;
  const fate = transport && overflowed.has(transport) ? OVERFLOW : child?.fate;
  const cause = fate ? new CLIError("MCP_ERROR", fate) : causeOf(thrown, secrets);
  const stderr = child?.fate || cause.code === "TIMEOUT" ? child?.lastWords() : undefined;
  const message = `MCP server '${name}' failed. ${cause.message}${stderr ? ` Its stderr ended:\n${stderr}` : ""}`;
  return new CLIError(cause.code, secrets.redactText(message), { details: cause.details });
}
