import { readBody, sendRequest } from "../core/http/request.ts";
import { VERSION } from "../core/package.ts";
import { newDraft, toReply } from "./draft.ts";
import { addressOf, type Endpoint } from "./endpoint.ts";
import { Failure } from "./failure.ts";
import type { ModelRequest, Reply } from "./model.ts";
import type { BodyEncoder } from "./request-body.ts";
import { readStream } from "./stream.ts";
import type { Credential } from "./wires/wire.ts";

const FIRST_BYTE_SECONDS = 600;
const LOCAL_FIRST_BYTE_SECONDS = 1800;
const IDLE_SECONDS = 300;
const MAX_ERROR_BYTES = 2 ** 20;

/** Sends one request, once, and reads its reply. Throws a `Failure` if the provider refuses it. */
export async function exchange(
  request: ModelRequest,
  encoder: BodyEncoder,
  endpoint: Endpoint,
  credential: Credential | undefined,
): Promise<Reply> {
  const { wire, target } = encoder;
  const { provider } = target;
  const {
    firstByteTimeoutSeconds = provider.local ? LOCAL_FIRST_BYTE_SECONDS : FIRST_BYTE_SECONDS,
    idleTimeoutSeconds = IDLE_SECONDS,
  } = endpoint.limits;
  const timeouts = {
    firstByteTimeoutMs: 1000 * firstByteTimeoutSeconds,
    idleTimeoutMs: 1000 * idleTimeoutSeconds,
  };
  encoder.prepareTools(request);
  const body = encoder.encode(request);
  const usual = { url: wire.url(endpoint.url), headers: wire.headers(credential) };
  const { url, headers } = await addressOf(usual, endpoint, credential, body);
  const sentAt = Date.now();
  const received = await sendRequest({
    url,
    method: "POST",
    headers: {
      "content-type": "application/json",
      accept: wire.framing === "lines" ? "application/x-ndjson" : "text/event-stream",
      "user-agent": `belay/${VERSION}`,
      ...headers,
      ...provider.headers,
    },
    body,
    env: endpoint.env,
    signal: request.signal,
    ...timeouts,
  });
  const response = (await endpoint.route?.translate?.(received)) ?? received;
  if (response.status >= 300) throw new Failure(String(await readBody(response, MAX_ERROR_BYTES)), response);
  const draft = newDraft();
  const reader = wire.reader(draft, request.onEvent);
  const read: typeof reader = (event) => {
    const isWhole = reader(event);
    const part = draft.parts.at(-1);
    if (part?.type === "call" && !isWhole) request.onDraft?.(part);
    return isWhole;
  };
  await readStream(response.body, read, draft, { sentAt, ...timeouts }, wire.framing);
  return toReply(draft, request, target);
}
