import type { Env } from "../../core/host.ts";
import type { RecordName } from "../store.ts";
import { loadPackage, type RedisClient } from "./library.ts";
import { CHANNEL, CONNECT_TIMEOUT_MS, Server, topicOf } from "./server.ts";

const COMMAND_TIMEOUT_MS = 30_000;

/** No record is empty, so the empty string stands for none. */
const SWAP = `
if (redis.call("HGET", KEYS[1], ARGV[1]) or "") ~= ARGV[2] then return 0 end
if ARGV[3] == "" then redis.call("HDEL", KEYS[1], ARGV[1]) else redis.call("HSET", KEYS[1], ARGV[1], ARGV[3]) end
redis.call("PUBLISH", ARGV[4], ARGV[5])
return 1`;

export class RedisServer extends Server {
  readonly #client: RedisClient;
  readonly #subscriber: RedisClient;
  #listening: Promise<unknown> | undefined;

  constructor(
    private readonly url: string,
    env: Env,
  ) {
    super();
    const { Redis } = loadPackage("ioredis", env);
    const options = {
      lazyConnect: true,
      connectTimeout: CONNECT_TIMEOUT_MS,
      commandTimeout: COMMAND_TIMEOUT_MS,
    };
    // Each failure also rejects the commands that it concerns.
    this.#client = new Redis(url, options).on("error", () => {});
    this.#subscriber = new Redis(url, options).on("error", () => {});
    this.#subscriber.on("message", (_channel, topic) => this.heard(topic));
  }

  connect(): Promise<void> {
    // The driver's own rejection says only that the connection closed. The cause comes as an event.
    return new Promise((resolve, reject) => this.#client.on("error", reject).connect().then(resolve, reject));
  }

  async close(): Promise<void> {
    this.#client.disconnect();
    this.#subscriber.disconnect();
  }

  queueAccess() {
    return { options: { connection: { url: this.url }, prefix: "belay:queue" }, backend: undefined };
  }

  async get(collection: string, key: string): Promise<string | undefined> {
    return (await this.#client.call<string | null>("HGET", `belay:records:${collection}`, key)) ?? undefined;
  }

  list(collection: string): Promise<string[]> {
    return this.#client.call("HVALS", `belay:records:${collection}`);
  }

  async names(prefix: string): Promise<RecordName[]> {
    const names: RecordName[] = [];
    for (const hash of await this.#client.call<string[]>("KEYS", `belay:records:${prefix}*`)) {
      const collection = hash.slice("belay:records:".length);
      for (const key of await this.#client.call<string[]>("HKEYS", hash)) names.push([collection, key]);
    }
    return names;
  }

  protected async swap(collection: string, key: string, before = "", after = ""): Promise<boolean> {
    const args = [key, before, after, CHANNEL, topicOf(collection, key)];
    return (await this.#client.call("EVAL", SWAP, 1, `belay:records:${collection}`, ...args)) === 1;
  }

  protected async listen(): Promise<void> {
    // The driver subscribes again whenever it has reconnected.
    this.#listening ??= this.#subscriber.subscribe(CHANNEL).catch((error) => {
      this.#listening = undefined;
      throw error;
    });
    await this.#listening;
  }

  appendLog(id: string, text: string): Promise<void> {
    return this.#client.call("RPUSH", `belay:logs:${id}`, text);
  }

  async readLog(id: string): Promise<string> {
    return (await this.#client.call<string[]>("LRANGE", `belay:logs:${id}`, 0, -1)).join("");
  }

  removeLog(id: string): Promise<void> {
    return this.#client.call("DEL", `belay:logs:${id}`);
  }

  async getBlob(key: string): Promise<Uint8Array | undefined> {
    return (await this.#client.getBuffer(`belay:artifacts:${key}`)) ?? undefined;
  }

  putBlob(key: string, bytes: Uint8Array): Promise<void> {
    return this.#client.call("SET", `belay:artifacts:${key}`, Buffer.from(bytes));
  }

  renewLease(name: string, lifeMs: number): Promise<void> {
    return this.#client.call("SET", `belay:leases:${name}`, 1, "PX", Math.ceil(lifeMs));
  }

  async hasLease(name: string): Promise<boolean> {
    return (await this.#client.call("EXISTS", `belay:leases:${name}`)) === 1;
  }
}
