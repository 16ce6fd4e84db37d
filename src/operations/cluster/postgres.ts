import type { Env } from "../../core/host.ts";
import type { RecordName } from "../store.ts";
import { type BullMq, loadPackage, type PostgresClient } from "./library.ts";
import { CHANNEL, CONNECT_TIMEOUT_MS, Server, topicOf } from "./server.ts";

const QUERY_TIMEOUT_MS = 30_000;

/** For each of the store and the queue. A server allows 100 in all by default. */
const MAX_CONNECTIONS = 3;

/** Sent as one text, this is one transaction. The lock keeps two first users from racing. */
const SCHEMA = `
select pg_advisory_xact_lock(hashtext('belay'));
create schema if not exists belay;
create table if not exists belay.records (collection text, key text, value text not null, primary key (collection, key));
create table if not exists belay.logs (id text, position bigserial, bytes bytea not null, primary key (id, position));
create table if not exists belay.artifacts (key text primary key, bytes bytea not null);
create table if not exists belay.leases (name text primary key, until timestamptz not null);`;

/** The statement that makes a change only if the value is still `before`, and its values after the collection and key. */
function swapStatement(before?: string, after?: string): [string, ...(string | undefined)[]] {
  const where = "where collection = $2 and key = $3 and value = $4";
  if (before === undefined)
    return ["insert into belay.records values ($2, $3, $4) on conflict do nothing", after];
  if (after === undefined) return [`delete from belay.records ${where}`, before];
  return [`update belay.records set value = $5 ${where}`, before, after];
}

export class PostgresServer extends Server {
  readonly #pg;
  readonly #options: object;
  readonly #pool: PostgresClient;
  #listener: { client: PostgresClient; ready: Promise<unknown> } | undefined;

  constructor(url: string, env: Env) {
    super();
    this.#pg = loadPackage("pg", env);
    this.#options = {
      connectionString: url,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      max: MAX_CONNECTIONS,
    };
    // An idle connection that breaks is replaced at the next query.
    this.#pool = new this.#pg.Pool({ ...this.#options, query_timeout: QUERY_TIMEOUT_MS }).on(
      "error",
      () => {},
    );
  }

  async #rows<Row>(text: string, ...values: unknown[]): Promise<Row[]> {
    return (await this.#pool.query<Row>(text, values)).rows;
  }

  async connect(): Promise<void> {
    // Once the tables are there, a user needs no right to create any.
    const found = await this.#rows("select 1 where to_regclass('belay.leases') is not null");
    if (found.length === 0) await this.#pool.query(SCHEMA);
  }

  async close(): Promise<void> {
    await Promise.all([this.#pool.end(), this.#listener?.client.end()]);
  }

  queueAccess({ createPostgresBackend }: BullMq) {
    const connection = { ...this.#options, schema: "belay_queue", migrate: true };
    return { options: { connection }, backend: createPostgresBackend };
  }

  async get(collection: string, key: string): Promise<string | undefined> {
    const query = "select value from belay.records where collection = $1 and key = $2";
    return (await this.#rows<{ value: string }>(query, collection, key))[0]?.value;
  }

  async list(collection: string): Promise<string[]> {
    const query = "select value from belay.records where collection = $1";
    return (await this.#rows<{ value: string }>(query, collection)).map(({ value }) => value);
  }

  async names(prefix: string): Promise<RecordName[]> {
    const query = "select collection, key from belay.records where starts_with(collection, $1)";
    const rows = await this.#rows<{ collection: string; key: string }>(query, prefix);
    return rows.map(({ collection, key }) => [collection, key]);
  }

  protected async swap(collection: string, key: string, before?: string, after?: string): Promise<boolean> {
    const [statement, ...values] = swapStatement(before, after);
    const query = `with changed as (${statement} returning 1) select pg_notify('${CHANNEL}', $1) from changed`;
    return (await this.#rows(query, topicOf(collection, key), collection, key, ...values)).length === 1;
  }

  protected async listen(): Promise<void> {
    this.#listener ??= this.#startListening();
    await this.#listener.ready;
  }

  /** If it breaks, the next watcher starts another. Those there are also look at intervals. */
  #startListening() {
    const client = new this.#pg.Client(this.#options);
    const forget = () => {
      if (this.#listener?.client === client) this.#listener = undefined;
    };
    client.on("error", forget).on("notification", ({ payload }) => this.heard(payload));
    const ready = client.connect().then(() => client.query(`listen ${CHANNEL}`));
    ready.catch(forget);
    return { client, ready };
  }

  async appendLog(id: string, text: string): Promise<void> {
    // As bytes, because a text column cannot hold a NUL.
    await this.#rows("insert into belay.logs (id, bytes) values ($1, $2)", id, Buffer.from(text));
  }

  async readLog(id: string): Promise<string> {
    const query = "select bytes from belay.logs where id = $1 order by position";
    return (await this.#rows<{ bytes: Buffer }>(query, id)).map(({ bytes }) => bytes).join("");
  }

  async removeLog(id: string): Promise<void> {
    await this.#rows("delete from belay.logs where id = $1", id);
  }

  async getBlob(key: string): Promise<Uint8Array | undefined> {
    return (await this.#rows<{ bytes: Buffer }>("select bytes from belay.artifacts where key = $1", key))[0]
      ?.bytes;
  }

  async putBlob(key: string, bytes: Uint8Array): Promise<void> {
    const query = "insert into belay.artifacts values ($1, $2) on conflict (key) do update set bytes = $2";
    await this.#rows(query, key, Buffer.from(bytes));
  }

  async renewLease(name: string, lifeMs: number): Promise<void> {
    const query = `insert into belay.leases values ($1, now() + $2 * interval '1 millisecond')
      on conflict (name) do update set until = excluded.until`;
    await this.#rows(query, name, lifeMs);
    await this.#rows("delete from belay.leases where until < now() - interval '1 hour'");
  }

  async hasLease(name: string): Promise<boolean> {
    return (
      (await this.#rows("select 1 from belay.leases where name = $1 and until > now()", name)).length === 1
    );
  }
}
