import { untilAborted } from "../../../core/abort.ts";
import { errorCode, messageOf } from "../../../core/errors.ts";
import type { Env } from "../../../core/host.ts";
import { loadDriver } from "../remote/driver.ts";
import { quoteServer } from "../remote/quote.ts";
import { passwordsIn } from "../remote/setup.ts";
import { FileError, type FileErrorCode } from "../resource.ts";
import {
  type Database,
  type DatabaseOperation,
  distinctNames,
  type Outcome,
  quoteName,
  quoteTable,
  type Row,
  records,
  type Statement,
  type TableName,
  type TableSchema,
} from "./database.ts";

// What is used of `pg`.

interface Result {
  fields: { name: string; dataTypeID: number }[];
  rows: (string | null)[][];
  rowCount: number | null;
}

interface Client {
  processID: number;
  query(query: object | string): Promise<Result>;
  release(destroy?: boolean): void;
  on(event: "error", listener: () => void): void;
}

interface Pool {
  connect(): Promise<Client>;
  query(text: string, values: unknown[]): Promise<unknown>;
  end(): Promise<void>;
  on(event: "error" | "connect", listener: (client: Client) => void): Pool;
}

type Send = (statement: Statement | string) => Promise<Result>;

const CONNECT_TIMEOUT_MS = 30_000;
const FIRST_BATCH_ROWS = 20;
const BATCH_BYTES = 2 ** 20;

/** By their ids in `pg_type`. */
const TYPES = { boolean: [16], number: [20, 21, 23, 26, 700, 701, 1700], json: [114, 3802] };

/** By the start of an SQLSTATE. */
const ERROR_CODES: [string, FileErrorCode][] = [
  ["28", "EACCES"],
  ["42501", "EACCES"],
  ["25006", "EROFS"],
];

const SCHEMAS = `SELECT oid, nspname AS name FROM pg_catalog.pg_namespace
  WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND has_schema_privilege(oid, 'USAGE')`;

const TABLES = `SELECT c.oid, s.name AS schema, c.relname AS name, c.relkind, c.relispartition
  FROM pg_catalog.pg_class c JOIN (${SCHEMAS}) s ON s.oid = c.relnamespace WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f')`;

const columnNames = (
  table: string,
  numbers: string,
) => `(SELECT json_agg(attname ORDER BY array_position(${numbers}, attnum))
  FROM pg_catalog.pg_attribute WHERE attrelid = ${table} AND attnum = ANY (${numbers}))`;

const DESCRIPTION = `SELECT t.schema, t.name,
  CASE t.relkind WHEN 'v' THEN 'view' WHEN 'm' THEN 'materialized view' WHEN 'f' THEN 'foreign table' ELSE 'table' END AS kind,
  coalesce((SELECT json_agg(json_build_object('name', attname, 'type', format_type(atttypid, atttypmod),
      'nullable', NOT attnotnull, 'default', pg_get_expr(adbin, adrelid)) ORDER BY attnum)
    FROM pg_catalog.pg_attribute LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum
    WHERE attrelid = t.oid AND attnum > 0 AND NOT attisdropped), '[]') AS columns,
  coalesce((SELECT ${columnNames("conrelid", "conkey")}
    FROM pg_catalog.pg_constraint WHERE conrelid = t.oid AND contype = 'p'), '[]') AS "primaryKey",
  coalesce((SELECT json_agg(json_build_object('columns', ${columnNames("conrelid", "conkey")},
      'schema', nspname, 'table', relname, 'references', ${columnNames("confrelid", "confkey")}) ORDER BY conname)
    FROM pg_catalog.pg_constraint JOIN pg_catalog.pg_class other ON other.oid = confrelid
    JOIN pg_catalog.pg_namespace home ON home.oid = other.relnamespace
    WHERE conrelid = t.oid AND contype = 'f'), '[]') AS "foreignKeys"
  FROM (${TABLES}) t WHERE t.schema::text = $1 AND t.name::text = $2`;

function toJson(text: string | null, type: number): string {
  if (text === null) return "null";
  if (TYPES.boolean.includes(type)) return String(text === "t");
  // In JSON, a line break can only be space between values.
  if (TYPES.json.includes(type)) return text.replace(/[\r\n]+/g, " ");
  return TYPES.number.includes(type) && /^-?\d/.test(text) ? text : JSON.stringify(text);
}

function rowsOf({ fields, rows }: Result): Row[] {
  const names = distinctNames(fields.map(({ name }) => name));
  return rows.map((values) =>
    fields.map(({ dataTypeID }, at) => [names[at] ?? "", toJson(values[at] ?? null, dataTypeID)]),
  );
}

/** A cursor would call these a syntax error. */
const CHANGING = /^(insert|update|delete|merge|truncate|create|alter|drop|grant|revoke)\b/i;

/** A statement from its first word on, past any comments that do not nest. */
const openingOf = ({ text }: Statement) =>
  text.replace(/^(\s+|--[^\r\n]*|\/\*(?:(?!\/\*|\*\/)[\s\S])*\*\/)*/, "");

/** A cursor takes only what selects, which keeps out `COPY`, `DO` and their like. */
async function* fetchRows(send: Send, statement: Statement): AsyncGenerator<Row[]> {
  if (/^(explain|show)\b/i.test(openingOf(statement))) return yield rowsOf(await send(statement));
  await send({ ...statement, text: `DECLARE belay NO SCROLL CURSOR FOR ${statement.text}` });
  for (let wanted = FIRST_BATCH_ROWS; ; ) {
    const result = await send({ text: `FETCH ${wanted} FROM belay` });
    yield rowsOf(result);
    if (result.rows.length < wanted) return;
    const bytes = result.rows.flat().reduce((sum, value) => sum + (value?.length ?? 0) + 16, 1);
    wanted = Math.min(8 * wanted, Math.ceil((wanted * BATCH_BYTES) / bytes));
  }
}

export class Postgres implements Database {
  readonly #url: URL;
  readonly #env: Env;
  #pool?: Promise<Pool>;

  constructor(url: string, env: Env) {
    this.#url = new URL(url);
    // So that `sslmode` means what it does to psql.
    if (this.#url.searchParams.has("sslmode")) this.#url.searchParams.set("uselibpqcompat", "true");
    this.#env = env;
  }

  async schemas(operation: DatabaseOperation): Promise<string[]> {
    return (await records<{ name: string }>(this.query({ text: SCHEMAS }, operation))).map(
      ({ name }) => name,
    );
  }

  /** A partition's rows are in its parent. */
  tables(operation: DatabaseOperation): Promise<TableName[]> {
    return records(this.query({ text: `${TABLES} AND NOT c.relispartition` }, operation));
  }

  async describe({ schema, name }: TableName, operation: DatabaseOperation) {
    const statement = { text: DESCRIPTION, parameters: [schema, name] };
    return (await records<TableSchema>(this.query(statement, operation)))[0];
  }

  selectAll(table: TableSchema, isOrdered: boolean): string {
    const own = (column: string) => `t.${quoteName(column)}`;
    const columns = table.columns.map(({ name }) => `to_json(${own(name)}) AS ${quoteName(name)}`);
    const order = table.primaryKey.map(own).join(", ") || "ROW(t.*)::text";
    return `SELECT ${columns.join(", ")} FROM ${quoteTable(table)} t${isOrdered ? ` ORDER BY ${order}` : ""}`;
  }

  async *query(statement: Statement, operation: DatabaseOperation): AsyncGenerator<Row[]> {
    if (CHANGING.test(openingOf(statement)))
      throw new FileError("EROFS", operation.path, "A query can only read");
    const { send, release } = await this.#connect(operation);
    try {
      await send("BEGIN READ ONLY");
      yield* fetchRows(send, statement);
    } finally {
      await send("ROLLBACK").then(
        () => release(false),
        () => release(true),
      );
    }
  }

  async execute(statement: Statement, operation: DatabaseOperation): Promise<Outcome> {
    const { send, release } = await this.#connect(operation);
    // The statement may have changed the session, so nothing else gets this connection.
    const result = await send(statement).finally(() => release(true));
    return { changed: result.rowCount ?? 0, rows: rowsOf(result) };
  }

  /** It does not wait for connections in use, which may be those of another workspace. */
  async close(): Promise<void> {
    const opening = this.#pool;
    this.#pool = undefined;
    opening?.then((pool) => pool.end()).catch(() => {});
  }

  async #openPool(path: string): Promise<Pool> {
    const { Pool } = await loadDriver<{ Pool: new (options: object) => Pool }>("postgres", this.#env, path);
    const pool = new Pool({
      connectionString: this.#url.href,
      application_name: "belay",
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      allowExitOnIdle: true,
      types: { getTypeParser: () => String },
    });
    // Each failure also rejects the statement that it concerns.
    return pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  }

  async #connect({ path, signal }: DatabaseOperation): Promise<{ send: Send; release: Client["release"] }> {
    this.#pool ??= this.#openPool(path);
    const pool = await this.#pool.catch((error) => {
      this.#pool = undefined;
      throw error;
    });
    const fail = (error: unknown): never => {
      signal.throwIfAborted();
      throw this.#explain(error, path);
    };
    const connecting = pool.connect();
    const client = await untilAborted(connecting, signal).catch((error) => {
      connecting.then(
        (late) => late.release(),
        () => {},
      );
      return fail(error);
    });
    async function send(statement: Statement | string): Promise<Result> {
      signal.throwIfAborted();
      // The extended protocol takes one statement, so a second cannot end the transaction.
      const query =
        typeof statement === "string"
          ? statement
          : { text: statement.text, values: statement.parameters, rowMode: "array", queryMode: "extended" };
      return untilAborted(client.query(query), signal).catch((error) => {
        // The server would go on with it although the connection is closed.
        if (signal.aborted) pool.query("SELECT pg_cancel_backend($1)", [client.processID]).catch(() => {});
        return fail(error);
      });
    }
    return { send, release: (destroy) => client.release(destroy) };
  }

  #explain(thrown: unknown, path: string): FileError {
    const state = errorCode(thrown) ?? "";
    const [, code = "EIO"] = ERROR_CODES.find(([start]) => state.startsWith(start)) ?? [];
    const said = quoteServer(messageOf(thrown) || state, passwordsIn(this.#url.href));
    return new FileError(code, path, `PostgreSQL at ${this.#url.host}: ${said}`);
  }
}
