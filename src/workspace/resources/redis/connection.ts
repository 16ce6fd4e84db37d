import { createClient, MultiErrorReply } from "@redis/client";
import { untilAborted, withTimeout } from "../../../core/abort.ts";
import { messageOf } from "../../../core/errors.ts";
import { quoteServer } from "../remote/quote.ts";
import { FileError, type FileErrorCode } from "../resource.ts";

const CONNECT_TIMEOUT_MS = 5000;
const OPERATION_TIMEOUT_MS = 60_000;

/** By the first word of Redis's reply. */
const ERROR_CODES = new Map<string, FileErrorCode>([
  ["NOAUTH", "EACCES"],
  ["WRONGPASS", "EACCES"],
  ["NOPERM", "EACCES"],
  ["OOM", "ENOSPC"],
  ["READONLY", "EROFS"],
]);

const FOREIGN_KEY = 'a key that the mount needs holds a value that Belay did not write. Check "prefix"';

function newClient(url: string) {
  const client = createClient({
    url,
    // Every server and proxy speaks this version.
    RESP: 2,
    // The driver would retry for ever. Here an operation fails, and the next one connects afresh.
    socket: { reconnectStrategy: false, connectTimeout: CONNECT_TIMEOUT_MS },
    commandOptions: { timeout: OPERATION_TIMEOUT_MS },
  });
  // Each failure also rejects the commands that it concerns.
  client.on("error", () => {});
  // While there is work, the timer of its time limit keeps the process alive.
  client.unref();
  return client;
}

export type Client = ReturnType<typeof newClient>;

/** Gives up on a server that has gone silent, and on its connection. */
function within<T>(timeoutMs: number, client: Client, work: Promise<T>, signal: AbortSignal): Promise<T> {
  function reason() {
    queueMicrotask(() => client.destroy());
    return new Error(`no answer in ${timeoutMs / 1000} seconds`);
  }
  return withTimeout({ timeoutMs, reason, signal }, (limited) => untilAborted(work, limited));
}

/** One connection, opened when it is needed and again whenever it has been lost or closed. */
export class RedisConnection {
  readonly #url: string;
  readonly #check: (client: Client) => Promise<void>;
  readonly #running = new Set<Promise<unknown>>();
  #current?: { client: Client; ready: Promise<void> };

  /** `check` runs on each new connection, and throws if it should not be used. */
  constructor(url: string, check: (client: Client) => Promise<void>) {
    this.#url = url;
    this.#check = check;
  }

  /** `path` is for errors. */
  async use<T>(path: string, signal: AbortSignal, work: (client: Client) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const running = this.#run(work, signal);
    this.#running.add(running);
    try {
      return await running;
    } catch (error) {
      signal.throwIfAborted();
      throw error instanceof FileError ? error : this.#explain(error, path);
    } finally {
      this.#running.delete(running);
    }
  }

  /** Waits for work under way, which may be that of another workspace. */
  async close(): Promise<void> {
    const client = this.#current?.client;
    this.#current = undefined;
    await Promise.allSettled(this.#running);
    client?.destroy();
  }

  async #run<T>(work: (client: Client) => Promise<T>, signal: AbortSignal): Promise<T> {
    if (!this.#current?.client.isOpen) this.#current = this.#open();
    const { client, ready } = this.#current;
    await within(CONNECT_TIMEOUT_MS, client, ready, signal);
    return within(OPERATION_TIMEOUT_MS, client, work(client), signal);
  }

  #open() {
    const client = newClient(this.#url);
    const ready = client.connect().then(() => this.#check(client));
    ready.catch(() => client.destroy());
    return { client, ready };
  }

  #explain(thrown: unknown, path: string): FileError {
    const { host, password } = new URL(this.#url);
    const cause = thrown instanceof MultiErrorReply ? [...thrown.errors()][0] : thrown;
    // A server that does not know AUTH repeats its arguments.
    const message = messageOf(cause).replace(/, with args beginning with.*/s, "");
    const [word = ""] = message.split(" ");
    const problem = word === "WRONGTYPE" ? FOREIGN_KEY : quoteServer(message, [decodeURIComponent(password)]);
    return new FileError(ERROR_CODES.get(word) ?? "EIO", path, `Redis at ${host}: ${problem}`);
  }
}
