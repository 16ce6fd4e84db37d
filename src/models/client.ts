import { sleep } from "../core/abort.ts";
import { amend, CLIError, isCLIError, messageOf } from "../core/errors.ts";
import type { Env } from "../core/host.ts";
import { readBody, sendRequest } from "../core/http.ts";
import { VERSION } from "../core/package.ts";
import { newDraft, toReply } from "./draft.ts";
import { explainFailure, Failure } from "./failure.ts";
import type { Model, ModelRequest, Reply } from "./model.ts";
import { BodyEncoder } from "./request-body.ts";
import { DEFAULT_MAX_ATTEMPTS, retryDelayMs } from "./retry.ts";
import { contextWindow, type Selection } from "./select.ts";
import { readStream } from "./stream.ts";
import type { Credential, Target, Wire } from "./wires/wire.ts";

const FIRST_BYTE_SECONDS = 600;
const LOCAL_FIRST_BYTE_SECONDS = 1800;
const IDLE_SECONDS = 300;
const MAX_ERROR_BYTES = 2 ** 20;

export interface NetworkLimits {
  firstByteTimeoutSeconds?: number;
  idleTimeoutSeconds?: number;
  maxAttempts?: number;
}

export interface Endpoint {
  url: URL;
  /** Called for each request, so that a token can be refreshed in a long run. */
  credential(): Promise<Credential | undefined>;
  /** Where the proxy variables are read. */
  env: Env;
  limits: NetworkLimits;
}

/** A base URL may or may not end in `/v1`. One that has a version elsewhere, like Gemini's, is left alone. */
export function apiUrl(base: URL, path: string): URL {
  const url = new URL(base);
  const given = url.pathname.replace(/\/+$/, "");
  // People also paste the whole endpoint.
  const root = given.replace(/\/(chat\/completions|messages|responses)$/, "");
  const isComplete = root !== given || /\/v\d+\w*(\/|$)/.test(root);
  url.pathname = `${root}${isComplete ? "" : "/v1"}${path}`;
  return url;
}

/** A model behind any of the three wires. */
export class WireModel implements Model {
  readonly name: string;
  readonly provider: Model["provider"];
  readonly hostedSearch: boolean;
  readonly #target: Target;
  #encoder: BodyEncoder;
  #loadedWindow: number | undefined;
  #credentialSource: string | undefined;

  constructor(
    selection: Selection,
    readonly wire: Wire,
    readonly endpoint: Endpoint,
  ) {
    const { provider, model } = selection;
    this.name = model;
    this.provider = { id: provider.id, name: provider.name };
    this.hostedSearch = Boolean(provider.hostedSearch && wire.searchTool);
    this.#target = {
      ...selection,
      rejected: new Set(provider.omits),
      outputCap: Infinity,
      unsealed: new WeakSet(),
    };
    this.#encoder = new BodyEncoder(wire, this.#target);
  }

  contextTokens(): number {
    return this.#loadedWindow ?? contextWindow(this.#target);
  }

  async complete(request: ModelRequest): Promise<Reply> {
    if (!this.#target.provider.truncatesSilently) return this.#sendWithRetries(request);
    const { loadedWindow, truncationWarning } = await import("./loaded-window.ts");
    const look = () => loadedWindow(this.endpoint.url, this.name, this.endpoint.env, request.signal);
    this.#loadedWindow ??= await look();
    const maxTokens = Math.min(request.maxTokens, Math.floor(this.contextTokens() / 2));
    const reply = await this.#sendWithRetries({ ...request, maxTokens });
    // The first request is what loads the model.
    this.#loadedWindow ??= await look();
    const message = truncationWarning(request, reply.usage, this.#loadedWindow);
    if (message) request.onEvent({ type: "warning", message });
    return reply;
  }

  async #sendWithRetries(request: ModelRequest): Promise<Reply> {
    const { maxAttempts = DEFAULT_MAX_ATTEMPTS } = this.endpoint.limits;
    for (let attempt = 1; ; ) {
      try {
        return await this.#send(request);
      } catch (error) {
        request.signal.throwIfAborted();
        if (error instanceof Failure && (await this.#adapt(error, request))) continue;
        const delayMs = retryDelayMs(error, attempt, maxAttempts);
        const explained = this.#explain(error);
        if (delayMs === undefined) throw explained;
        request.onEvent({ type: "retry", attempt: ++attempt, delayMs, reason: explained.message });
        await sleep(delayMs, request.signal);
      }
    }
  }

  async #adapt(failure: Failure, request: ModelRequest): Promise<boolean> {
    const { adapt } = await import("./adapt.ts");
    if (!adapt(failure, request, this.#encoder.settings(request), this.#target)) return false;
    this.#encoder = new BodyEncoder(this.wire, this.#target);
    return true;
  }

  #explain(error: unknown): CLIError {
    const { name, local, urlVariables } = this.#target.provider;
    if (error instanceof Failure) {
      return explainFailure(error, {
        provider: name,
        model: this.name,
        credentialSource: this.#credentialSource,
      });
    }
    if (!isCLIError(error))
      return new CLIError("PROVIDER_ERROR", `${name} sent a reply that cannot be read: ${messageOf(error)}`);
    if (error.code !== "NETWORK_ERROR" || error.details?.cause === "STALLED") return error;
    const advice = local
      ? `Start ${name}, or set ${urlVariables[0]}.`
      : `Check the network and ${urlVariables[0]}.`;
    return amend(error, { message: `${error.message} ${advice}` });
  }

  async #send(request: ModelRequest): Promise<Reply> {
    const { wire, endpoint } = this;
    const { provider } = this.#target;
    const { firstByteTimeoutSeconds, idleTimeoutSeconds = IDLE_SECONDS } = endpoint.limits;
    const credential = await endpoint.credential();
    this.#credentialSource = credential?.source;
    await this.#encoder.prepareTools(request);
    const timeouts = {
      firstByteTimeoutMs:
        1000 * (firstByteTimeoutSeconds ?? (provider.local ? LOCAL_FIRST_BYTE_SECONDS : FIRST_BYTE_SECONDS)),
      idleTimeoutMs: 1000 * idleTimeoutSeconds,
    };
    const sentAt = Date.now();
    const response = await sendRequest({
      url: apiUrl(endpoint.url, wire.path),
      method: "POST",
      headers: {
        "content-type": "application/json",
        accept: "text/event-stream",
        "user-agent": `belay/${VERSION}`,
        ...wire.headers(credential),
        ...provider.headers,
      },
      body: this.#encoder.encode(request),
      env: endpoint.env,
      signal: request.signal,
      ...timeouts,
    });
    if (response.status >= 300)
      throw new Failure(String(await readBody(response, MAX_ERROR_BYTES)), response);
    const draft = newDraft();
    await readStream(response.body, wire.reader(draft, request.onEvent), draft, { sentAt, ...timeouts });
    return toReply(draft, request, this.#target);
  }
}
