import { withTimeout } from "../../core/abort.ts";
import { CLIError, configError } from "../../core/errors.ts";
import { type JsonObject, own } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { type HttpRequest, sendRequest } from "../../core/http/request.ts";
import { VERSION } from "../../core/package.ts";
import { cut } from "../../core/text.ts";
import { parseExact } from "../openapi/values.ts";
import { type ToolCallContext, timeoutError } from "./call.ts";
import { expand } from "./credentials.ts";
import { DEFINITION_FILE, type HttpDefinition, sendsBody } from "./definition.ts";
import { ToolText } from "./output.ts";
import { isPlaceholder, parseTemplate } from "./template.ts";
import { fillUrl } from "./url.ts";

const MAX_ERROR_CHARACTERS = 500;

type Request = Pick<HttpRequest, "method" | "headers" | "body"> & { url: URL };

/** One request and its whole reply, within `timeoutMs`. */
export function exchange(request: Request, timeoutMs: number, { env, signal }: ToolCallContext) {
  const reason = () => timeoutError(`The request to ${request.url.origin}`, timeoutMs);
  return withTimeout({ timeoutMs, reason, signal }, async (limited) => {
    const response = await sendRequest({
      ...request,
      headers: { "user-agent": `belay/${VERSION}`, ...request.headers },
      env,
      signal: limited,
      firstByteTimeoutMs: Infinity,
      idleTimeoutMs: Infinity,
    });
    const body = new ToolText();
    for await (const chunk of response.body) body.add(chunk);
    return { status: response.status, location: response.headers.location, body: body.text() };
  });
}

export function headersOf(definition: HttpDefinition, env: Env): Record<string, string> {
  const headers = expand(definition.headers ?? {}, env);
  for (const [name, value] of Object.entries(headers)) {
    if (/[^\t -~\x80-\xff]/.test(value))
      throw configError(
        DEFINITION_FILE,
        `"headers.${name}" holds a line break, or a character that no header can carry.`,
      );
  }
  return sendsBody(definition) ? { "content-type": "application/json", ...headers } : headers;
}

function failure(
  definition: HttpDefinition,
  reply: Awaited<ReturnType<typeof exchange>>,
  call: ToolCallContext,
) {
  const { status, location } = reply;
  // Secrets go first, since a cut through one would leave a part that no longer matches.
  const text = call.secrets.redactText(reply.body);
  const start = cut(text, MAX_ERROR_CHARACTERS).trim();
  // Following it would take the headers to an address that the definition does not name.
  const redirect = status < 400 && location ? `redirects to ${location}, which is not followed` : undefined;
  const message = own(definition.error_map, `${status}`) ?? redirect ?? (start || "(no body)");
  const code = status === 401 ? "UNAUTHENTICATED" : "UPSTREAM_ERROR";
  return new CLIError(code, `HTTP ${status}: ${message}`, {
    details: { status, body: parseExact(text) ?? text },
  });
}

export async function callHttp(definition: HttpDefinition, input: JsonObject, call: ToolCallContext) {
  const { env } = call;
  const parts = parseTemplate(definition.url, definition.input_schema).map((part) => {
    return isPlaceholder(part) ? part : expand(part, env);
  });
  const request = {
    url: fillUrl(parts, input, DEFINITION_FILE),
    method: definition.method,
    headers: headersOf(definition, env),
    body: sendsBody(definition) ? JSON.stringify(input) : undefined,
  };
  const reply = await exchange(request, definition.timeout, call);
  if (reply.status >= 400 || (reply.status >= 300 && reply.location)) throw failure(definition, reply, call);
  return { stdout: reply.body.replace(/[^\n]$/, "$&\n"), stderr: "" };
}
