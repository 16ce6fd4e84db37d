import type { Env } from "../../core/host.ts";
import { httpUrl, sendRequest } from "../../core/http/request.ts";
import { VERSION } from "../../core/package.ts";
import { substitute } from "../../core/variables.ts";
import type { HookPayload } from "./events.ts";
import type { WebhookHook } from "./hook.ts";
import { webhookBody } from "./webhook-body.ts";

/** Whatever the server answers, it blocks nothing. Redirects are not followed, since headers may hold a token. */
export async function sendWebhook(
  hook: WebhookHook,
  payload: HookPayload,
  env: Env,
  signal: AbortSignal,
): Promise<undefined> {
  const url = httpUrl(substitute(hook.url, env, '"url"').trim(), '"url"');
  const given = Object.entries(substitute(hook.headers ?? {}, env, '"headers"'));
  const headers = Object.fromEntries(given.map(([name, value]) => [name.toLowerCase(), value.trim()]));
  const method = hook.method?.toUpperCase() ?? "POST";
  const body =
    method === "GET" ? undefined : webhookBody(url, hook.template, payload, headers["content-type"]);
  const response = await sendRequest({
    url,
    method,
    headers: { "user-agent": `belay/${VERSION}`, ...(body && { "content-type": body.type }), ...headers },
    body: body?.text,
    env,
    signal,
    // The signal carries the hook's own limit.
    firstByteTimeoutMs: Infinity,
  });
  response.discard();
  if (response.status >= 300) throw new Error(`${url.origin} answered HTTP ${response.status}.`);
  return undefined;
}
