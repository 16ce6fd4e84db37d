import type { ChildProcess } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { untilAborted } from "../../../core/abort.ts";
import type { Env } from "../../../core/host.ts";
import { packageFile } from "../../../core/package.ts";
import { startProcess } from "../../../core/process/run.ts";
import { createQueue } from "../../../core/queue.ts";
import { driverUrl } from "../remote/driver.ts";
import { quoteServer } from "../remote/quote.ts";
import { FileError } from "../resource.ts";
import {
  type Database,
  type DatabaseOperation,
  type Outcome,
  quoteName,
  quoteTable,
  type Row,
  records,
  type Statement,
  type TableName,
  type TableSchema,
} from "./database.ts";
import type { SQLiteReply, SQLiteRequest } from "./sqlite-main.ts";

const SCHEMA = "main";

const TABLES = `SELECT '${SCHEMA}' AS schema, name, type FROM sqlite_schema
  WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite!_%' ESCAPE '!'`;

/** The last three are JSON in a string. A hidden column of the first kind is a virtual table's own. */
const DESCRIPTION = `SELECT t.schema, t.name, t.type AS kind,
  (SELECT json_group_array(json_object('name', c.name, 'type', c.type,
      'nullable', json(iif(c."notnull", 'false', 'true')), 'default', c.dflt_value) ORDER BY c.cid)
    FROM pragma_table_xinfo(t.name) c WHERE c.hidden <> 1) AS columns,
  (SELECT json_group_array(c.name ORDER BY c.pk) FROM pragma_table_info(t.name) c WHERE c.pk) AS primaryKey,
  (SELECT json_group_array(json(entry)) FROM (SELECT json_object('columns', json_group_array(k."from" ORDER BY k.seq),
      'schema', t.schema, 'table', k."table", 'references', json_group_array(k."to" ORDER BY k.seq)) AS entry
    FROM pragma_foreign_key_list(t.name) k GROUP BY k.id)) AS foreignKeys
  FROM (${TABLES}) t WHERE t.schema = ? AND t.name = ?`;

/** A process that waits for work does not keep this one alive. */
function setBusy(child: ChildProcess, isBusy: boolean): void {
  for (const handle of [child, child.channel]) handle?.[isBusy ? "ref" : "unref"]();
}

async function exchange(
  child: ChildProcess,
  message: SQLiteRequest | "more",
  { path, signal }: DatabaseOperation,
) {
  let onExit = () => {};
  const reply = new Promise<SQLiteReply>((resolve, reject) => {
    onExit = () => reject(new FileError("EIO", path, "SQLite's process ended before it answered"));
    child.once("message", resolve).once("exit", onExit);
    child.send(message, (error) => error && onExit());
  });
  setBusy(child, true);
  return untilAborted(reply, signal).finally(() => setBusy(child.off("exit", onExit), false));
}

/** The file is opened afresh for each statement, with SQLite's own locks, so other programs may use it meanwhile. */
export class SQLite implements Database {
  readonly #queue = createQueue();
  #idle: ChildProcess | undefined;

  constructor(
    readonly file: string,
    readonly env: Env,
  ) {}

  /** It asks all the same, so that a file which is no database is not shown as one. */
  async schemas(operation: DatabaseOperation): Promise<string[]> {
    await this.tables(operation);
    return [SCHEMA];
  }

  tables(operation: DatabaseOperation): Promise<TableName[]> {
    return records(this.query({ text: TABLES }, operation));
  }

  async describe(
    { schema, name }: TableName,
    operation: DatabaseOperation,
  ): Promise<TableSchema | undefined> {
    type Fields = Record<keyof TableSchema, string>;
    const [found] = await records<Fields>(
      this.query({ text: DESCRIPTION, parameters: [schema, name] }, operation),
    );
    if (!found) return undefined;
    const [columns, primaryKey, foreignKeys] = [found.columns, found.primaryKey, found.foreignKeys].map(
      (text) => JSON.parse(text),
    );
    return { ...found, columns, primaryKey, foreignKeys };
  }

  selectAll(table: TableSchema, isOrdered: boolean): string {
    const order =
      table.primaryKey.map(quoteName).join(", ") || table.columns.map((_, at) => at + 1).join(", ");
    return `SELECT * FROM ${quoteTable(table)}${isOrdered ? ` ORDER BY ${order}` : ""}`;
  }

  async *query(statement: Statement, operation: DatabaseOperation): AsyncGenerator<Row[]> {
    for await (const { rows } of this.#run(statement, false, operation)) yield rows;
  }

  async execute(statement: Statement, operation: DatabaseOperation): Promise<Outcome> {
    const replies: SQLiteReply[] = [];
    for await (const reply of this.#run(statement, true, operation)) replies.push(reply);
    return { changed: replies.at(-1)?.changed ?? 0, rows: replies.flatMap(({ rows }) => rows) };
  }

  async close(): Promise<void> {
    this.#idle?.kill("SIGKILL");
    this.#idle = undefined;
  }

  async *#run(
    statement: Statement,
    writes: boolean,
    operation: DatabaseOperation,
  ): AsyncGenerator<SQLiteReply> {
    const { file, env } = this;
    const { path, signal } = operation;
    // SQLite would make it.
    if (!statSync(file, { throwIfNoEntry: false })?.isFile())
      throw new FileError("EIO", path, 'there is no such SQLite file. Check "path"');
    const request = { ...statement, file, writes, driver: driverUrl("sqlite", env, path) };
    let child: ChildProcess | undefined;
    const next = async (message: SQLiteRequest | "more") => {
      child ??= await this.#take(path);
      const reply = await exchange(child, message, operation);
      if (reply.changed !== undefined) {
        await this.close();
        [this.#idle, child] = [child, undefined];
      }
      if (reply.error)
        throw new FileError(
          /readonly/.test(reply.error) ? "EROFS" : "EIO",
          path,
          `SQLite: ${quoteServer(reply.error, [])}`,
        );
      return reply;
    };
    try {
      // Most statements end with their first reply, so by taking turns a search of many tables needs only one process.
      let reply = await this.#queue(() => next(request), signal);
      yield reply;
      while (reply.changed === undefined) {
        reply = await next("more");
        yield reply;
      }
    } finally {
      child?.kill("SIGKILL");
    }
  }

  async #take(path: string): Promise<ChildProcess> {
    const idle = this.#idle;
    this.#idle = undefined;
    if (idle?.connected) return idle;
    const program = packageFile("dist", "runtimes", "sqlite.cjs");
    if (!existsSync(program))
      throw new FileError("EIO", path, 'a bundle that mounts SQLite must keep "belay" external');
    return startProcess([process.execPath, program], {
      cwd: "/",
      env: {},
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
  }
}
