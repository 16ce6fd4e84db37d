import { CLIError, errorCode, isCLIError, messageOf } from "../../core/errors.ts";
import type { Secrets } from "../../core/secrets.ts";
import { ellipsize, oneLine, plural } from "../../core/text.ts";
import { BROKEN_OFF } from "./http-transport.ts";
import {
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SseError,
  UrlElicitationRequiredError,
} from "./sdk.ts";

const MAX_REASON_LENGTH = 500;

export const silence = (seconds: number, setting: string): CLIError =>
  new CLIError("TIMEOUT", `It did not answer within ${plural(seconds, "second")} ("${setting}").`);

/** Whether a request was left with no word from the server on whether it ran. */
export function wasCutOff(thrown: unknown): boolean {
  if (thrown instanceof SdkHttpError) return thrown.status >= 500;
  if (thrown instanceof SdkError) return thrown.code === SdkErrorCode.ConnectionClosed;
  return errorCode(thrown) === "NETWORK_ERROR" || messageOf(thrown).includes(BROKEN_OFF);
}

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
  if (thrown instanceof UrlElicitationRequiredError) {
    const pages = thrown.elicitations.map(({ message, url }) => `${brief(message)} ${url}`);
    return new CLIError(
      "MCP_ERROR",
      `A person must visit this first, and then the call can be repeated: ${pages.join(" ")}`,
    );
  }
  const details = thrown instanceof ProtocolError ? { rpcCode: thrown.code } : undefined;
  return new CLIError("MCP_ERROR", brief(messageOf(thrown)), { details });
}

interface FailedServer {
  name: string;
  /** Why it is gone, if it is. */
  fate: string | undefined;
  lastWords(): string;
  secrets: Secrets;
}

/** Names the server and the cause. When a process died or went silent, its stderr usually says why. */
export function explain(thrown: unknown, { name, fate, lastWords, secrets }: FailedServer): CLIError {
  const cause = fate ? new CLIError("MCP_ERROR", fate) : causeOf(thrown, secrets);
  const stderr = fate || cause.code === "TIMEOUT" ? lastWords() : "";
  const message = `MCP server '${name}' failed. ${cause.message}${stderr && ` Its stderr ended:\n${stderr}`}`;
  const { retry, agent, details } = cause;
  return new CLIError(cause.code, secrets.redactText(message), { retry, agent, details });
}
