import { withTimeout } from "../../core/abort.ts";
import { CLIError } from "../../core/errors.ts";
import { plural } from "../../core/text.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { OwnPage } from "../../program/results/pages.ts";
import { type ApiEndpoint, isRead } from "./api.ts";
import { chooseCredentials } from "./auth.ts";
import { buildPayload } from "./body.ts";
import type { ApiInstall } from "./config.ts";
import { type ApiPage, atCursor, cursorAfter, everyRow, isPaged } from "./pages.ts";
import { buildHeaders, buildUrl, readArguments, serverOf } from "./request.ts";
import { jsonOf, toError, toResult } from "./result.ts";
import { type ApiRequest, send } from "./send.ts";

const DEFAULT_TIMEOUT_SECONDS = 120;
const NOT_MODIFIED = 304;

async function buildRequest(
  endpoint: ApiEndpoint,
  inv: CLIInvocation,
  install: ApiInstall,
): Promise<ApiRequest> {
  const { config, where } = install;
  const { method, path, body, security, accept = "application/json, */*;q=0.8" } = endpoint;
  const args = readArguments(endpoint, inv);
  const url = buildUrl(serverOf(endpoint, install), path, args);
  const credentials = chooseCredentials(security, config, where, inv.secrets);
  return {
    method,
    url,
    accept,
    headers: buildHeaders(args, credentials, config),
    queryKeys: credentials.filter((each) => each.in === "query"),
    payload: body && (await buildPayload(body, inv)),
  };
}

/** Sends one request, within the time limit. A reply that is no success is thrown. */
async function exchange(
  endpoint: ApiEndpoint,
  request: ApiRequest,
  inv: CLIInvocation,
  install: ApiInstall,
): Promise<ApiPage> {
  const seconds = install.config.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  const caution = isRead(endpoint.method)
    ? ""
    : " The change may have been made: check before you repeat it.";
  const reason = () =>
    new CLIError("TIMEOUT", `${request.url.origin} took over ${plural(seconds, "second")}.${caution}`);
  const limit = { timeoutMs: seconds * 1000, reason, signal: inv.signal };
  const reply = await withTimeout(limit, (signal) => send(request, install.env, signal));
  if (reply.status >= 300 && reply.status !== NOT_MODIFIED)
    throw toError(reply, endpoint, install.where, inv.secrets);
  return { url: request.url, reply, value: jsonOf(reply) };
}

/** Runs one operation. Nothing is sent until the whole line has been checked, and nothing is retried. */
export async function call(endpoint: ApiEndpoint, inv: CLIInvocation, install: ApiInstall): Promise<unknown> {
  const request = await buildRequest(endpoint, inv, install);
  const fetchPage = (url: URL) => exchange(endpoint, { ...request, url }, inv, install);
  if (!isPaged(endpoint)) return toResult(await fetchPage(request.url), endpoint, inv);
  const page = await fetchPage(
    inv.cursor === undefined ? request.url : atCursor(endpoint, request.url, inv.cursor),
  );
  const rows = inv.globals.all ? everyRow(endpoint, page, fetchPage) : undefined;
  if (rows) return new OwnPage(rows);
  return new OwnPage(toResult(page, endpoint, inv), cursorAfter(endpoint, page, request.url));
}
