// Whether a provider takes a key, by a request that costs nothing.

import { isCLIError } from "../core/errors.ts";
import { isObject, parseJson } from "../core/formats/json.ts";
import { readBody, sendRequest } from "../core/http/request.ts";
import { MIB } from "../core/limits.ts";
import { VERSION } from "../core/package.ts";
import { REDACTED } from "../core/secrets.ts";
import { addressOf, type Endpoint } from "./endpoint.ts";
import { Failure } from "./failure.ts";
import { COMPATIBLE, type Provider } from "./providers.ts";
import { messagesWire } from "./wires/messages.ts";
import { apiUrl, bearer, type Credential } from "./wires/wire.ts";

const TIMEOUT_MS = 10_000;

/** `why` is a sentence that never holds the key. */
export type KeyVerdict = { kind: "valid" } | { kind: "refused" | "unchecked"; why: string };

/** The key is known, but may not list models or has nothing to spend. OpenAI says the first with a 401. */
const LIMITED =
  /missing scopes?|insufficient[ _](permissions?|scopes?)|lacks (the )?permission|(any|no) credits|spending limit/i;

/** Gemini and xAI refuse a key with a 400. */
const WRONG_KEY =
  /(incorrect|invalid|valid|expired)[ _]api[ _-]?key|api[ _-]?key[^.]{0,30}(invalid|not valid|expired|leaked|revoked|blocked|disabled)/i;

interface Answer {
  status: number;
  text: string;
}

export const unchecked = (why: string): KeyVerdict => ({ kind: "unchecked", why });

async function ask(
  provider: Provider,
  endpoint: Endpoint,
  credential: Credential | undefined,
  signal: AbortSignal,
): Promise<Answer> {
  const headersOf = provider.wire === "messages" ? messagesWire.headers : bearer;
  const usual = { url: apiUrl(endpoint.url, provider.keyCheck || "/models"), headers: headersOf(credential) };
  const { url, headers } = await addressOf(usual, endpoint, credential);
  const response = await sendRequest({
    url,
    headers: { "user-agent": `belay/${VERSION}`, ...headers, ...provider.headers },
    env: endpoint.env,
    signal,
    firstByteTimeoutMs: TIMEOUT_MS,
    idleTimeoutMs: TIMEOUT_MS,
  });
  const text = String(await readBody(response, 16 * MIB));
  return { status: response.status, text };
}

/** A network's own sign-in page answers 200 too, and so do some servers' errors. */
function isListing({ status, text }: Answer): boolean {
  const body = status === 200 ? parseJson(text) : undefined;
  return Array.isArray(body) || (isObject(body) && !body.error && body.success !== false);
}

function judgeRefusal({ status, text }: Answer, key: string): KeyVerdict {
  const failure = new Failure(text.replaceAll(key, REDACTED), { status, headers: {} });
  const isAboutKey = [400, 401, 403].includes(status);
  const why = `HTTP ${status}${failure.message ? `: ${failure.message}` : ""}`.replace(/\.?$/, ".");
  if (isAboutKey && LIMITED.test(text)) return { kind: "valid" };
  if (status === 401 || (isAboutKey && WRONG_KEY.test(text))) return { kind: "refused", why };
  return failure.isSpentQuota ? { kind: "valid" } : unchecked(`The server answered ${why}`);
}

/** What says nothing about the key, such as an outage, leaves it unchecked. */
export async function checkKey(
  key: string,
  provider: Provider,
  endpoint: Endpoint,
  signal: AbortSignal,
): Promise<KeyVerdict> {
  const credential: Credential = { kind: "key", value: key, source: "the key given" };
  try {
    const answer = await ask(provider, endpoint, credential, signal);
    if (!isListing(answer)) return judgeRefusal(answer, key);
    const mayBeOpen = provider.keyless || provider === COMPATIBLE;
    const isOpen = mayBeOpen && isListing(await ask(provider, endpoint, undefined, signal));
    return isOpen ? unchecked("The server lists its models with no key too.") : { kind: "valid" };
  } catch (error) {
    signal.throwIfAborted();
    if (!isCLIError(error)) throw error;
    return unchecked(error.message);
  }
}
