import { untilAborted, withTimeout } from "../../core/abort.ts";
import { CLIError, messageOf } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import type { Secrets } from "../../core/secrets.ts";
import type { UnknownConfig } from "../infer.ts";

const CLOSE_SECONDS = 5;

/** What a client is opened from. It outlives the call that opens it, so it gets nothing of that call's own. */
export interface ClientContext<Config = UnknownConfig> {
  readonly config: Config;
  /** The name under which the program is installed. */
  readonly head: string;
  readonly env: Env;
  readonly secrets: Secrets;
}

/** How a program connects to its service. */
export interface ClientDeclaration<Config = UnknownConfig, Client = unknown> {
  open(context: ClientContext<Config>): Client | PromiseLike<Client>;
  close?(client: NoInfer<Client>): unknown;
}

function closeInTime(opened: Promise<unknown>, declaration: ClientDeclaration): Promise<void> {
  const closing = opened.then(
    async (client) => void (await declaration.close?.(client)),
    // The call that asked for it has had that error.
    () => {},
  );
  const reason = () => new CLIError("TIMEOUT", `it took over ${CLOSE_SECONDS} seconds`);
  const limit = { timeoutMs: CLOSE_SECONDS * 1000, reason, signal: new AbortController().signal };
  return withTimeout(limit, (signal) => untilAborted(closing, signal)).catch((cause) => {
    throw new CLIError("FAILED", `The program's client did not close: ${messageOf(cause)}`, { cause });
  });
}

const OPEN = new Set<ClientHolder>();

/** One install's client. It is opened when a handler first asks for it, and again after a failure or a `close`. */
export class ClientHolder {
  #opened: Promise<unknown> | undefined;
  #closed: Promise<void> | undefined;

  /** `lifetime` aborts when the install is no longer in use. */
  constructor(
    readonly declaration: ClientDeclaration,
    readonly lifetime?: AbortSignal,
  ) {}

  get(context: ClientContext): Promise<unknown> {
    this.#opened ??= this.#open(context).catch((error) => {
      this.#opened = undefined;
      throw error;
    });
    return this.#opened;
  }

  /** Rejects if the client's own `close` fails, or takes too long. */
  async close(): Promise<void> {
    this.#startClosing();
    const closed = this.#closed;
    this.#closed = undefined;
    OPEN.delete(this);
    await closed;
  }

  async #open(context: ClientContext): Promise<unknown> {
    OPEN.add(this);
    this.lifetime?.addEventListener("abort", this.#startClosing);
    return this.declaration.open(context);
  }

  /** A holder stays among the open ones until it has closed, or `close` has been told why it did not. */
  readonly #startClosing = () => {
    if (!this.#opened) return;
    this.lifetime?.removeEventListener("abort", this.#startClosing);
    this.#closed = closeInTime(this.#opened, this.declaration);
    this.#opened = undefined;
    this.#closed.then(() => this.#opened ?? OPEN.delete(this)).catch(() => {});
  };
}

/** Closes these clients, or else all that this process has open. Resolves to what went wrong. */
export async function closeClients(holders: Iterable<ClientHolder> = OPEN): Promise<string[]> {
  const ended = await Promise.allSettled([...holders].map((holder) => holder.close()));
  return ended.flatMap((each) => (each.status === "rejected" ? [messageOf(each.reason)] : []));
}
