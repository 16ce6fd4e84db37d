import { type JsonObject, parseJson } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { readBody, sendRequest } from "../core/http/request.ts";
import { MIB } from "../core/limits.ts";
import type { Address, CloudRoute } from "./clouds/cloud.ts";
import { bearer, type Credential } from "./wires/wire.ts";

const LOOK_UP_TIMEOUT_MS = 5000;

interface NetworkLimits {
  firstByteTimeoutSeconds?: number;
  idleTimeoutSeconds?: number;
  maxAttempts?: number;
}

/** Where a provider's requests go, and with what credentials. */
export interface Endpoint {
  url: URL;
  /** The user gave the URL, so it may be a server that only imitates the vendor's. */
  isUsersOwn: boolean;
  /** Called for each request, so that a token can be refreshed in a long run. */
  credential(): Promise<Credential | undefined>;
  /** What a cloud changes in each exchange. */
  route?: CloudRoute;
  /** Where the proxy variables are read. */
  env: Env;
  limits: NetworkLimits;
}

/** The wire's own address for a request, unless a cloud has another. */
export async function addressOf(
  usual: Address,
  { route }: Endpoint,
  credential: Credential | undefined,
  body?: Buffer[],
): Promise<Address> {
  return route && credential ? route.address(usual.url, credential, body && Buffer.concat(body)) : usual;
}

interface LookUp extends Pick<Endpoint, "credential" | "env"> {
  headers?: Record<string, string>;
  body?: JsonObject;
  signal: AbortSignal;
}

/** A server's JSON answer to a question about itself. Undefined if it is down, slow or does not know the path. */
export async function lookUp(url: URL, { credential, env, headers, body, signal }: LookUp): Promise<unknown> {
  try {
    const response = await sendRequest({
      url,
      method: body ? "POST" : "GET",
      headers: { "content-type": "application/json", ...bearer(await credential()), ...headers },
      body: body && JSON.stringify(body),
      env,
      signal,
      firstByteTimeoutMs: LOOK_UP_TIMEOUT_MS,
      idleTimeoutMs: LOOK_UP_TIMEOUT_MS,
    });
    const answer = await readBody(response, 16 * MIB);
    return response.status === 200 ? parseJson(String(answer)) : undefined;
  } catch {
    signal.throwIfAborted();
    return undefined;
  }
}
