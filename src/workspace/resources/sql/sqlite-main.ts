// Runs SQLite's statements, one at a time, for the process that started this one. A statement cannot be interrupted
// from JavaScript, so ending this process is how one is cancelled.

import { createRequire } from "node:module";
import { messageOf } from "../../../core/errors.ts";
import { watchOwnProcess } from "../../runtimes/guest/watchdog.ts";
import { distinctNames, type Row, type Statement } from "./database.ts";

export interface SQLiteRequest extends Statement {
  /** The URL of the add-on. */
  driver: string;
  file: string;
  writes: boolean;
}

export interface SQLiteReply {
  rows: Row[];
  /** Present in the last reply. Until then, each waits for a message that asks for the next. */
  changed?: number;
  error?: string;
}

type Value = null | number | bigint | string | Uint8Array;

/** What is used of the driver, whose interface is that of `node:sqlite`. */
interface Connection {
  prepare(text: string): {
    columns(): { name: string }[];
    iterate(...parameters: Value[]): Iterable<Value[]>;
  };
  setAuthorizer(judge: (action: number, subject: string | null) => number): void;
  close(): void;
}

const BATCH_BYTES = 256 * 2 ** 10;
/** How many digits SQLite keeps when it turns a fraction into text. */
const REAL_DIGITS = 15;
const BUSY_TIMEOUT_MS = 10_000;
const [SQLITE_OK, SQLITE_DENY, SQLITE_PRAGMA, SQLITE_ATTACH] = [0, 1, 19, 24];

/** A quoted text or name, a comment, a word, the place of a value, or one other character. */
const TOKEN = /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)|[?:@]?[\w$]+|\S/g;

/** The driver's iterator does not hold on to its statement, and crashes if that is collected. */
const prepared = new Set<object>();

function toJson(value: Value): string {
  if (typeof value === "bigint") return String(value);
  if (value instanceof Uint8Array) return JSON.stringify(`\\x${Buffer.from(value).toString("hex")}`);
  return JSON.stringify(value === Infinity || value === -Infinity ? String(value) : value);
}

/**
 * A typed value as SQLite takes it. It ranks any text above any number, so `count(*) < '5'` would always hold. A number
 * that a text column would store in another spelling, such as `007` or `1.10`, stays text.
 */
function toValue(text: string): Value {
  if (/^(0|-?[1-9]\d*)$/.test(text))
    return BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? BigInt(text) : text;
  const isDecimal = /^-?(0(?!\.0000)|[1-9]\d*)\.\d*[1-9]$/.test(text);
  return isDecimal && text.replace(/\D/g, "").length <= REAL_DIGITS ? Number(text) : text;
}

function open({ driver, file, writes }: SQLiteRequest): Connection {
  const { DatabaseSync } = createRequire(driver)("@photostructure/sqlite");
  const options = { readOnly: !writes, timeout: BUSY_TIMEOUT_MS, readBigInts: true, returnArrays: true };
  const connection: Connection = new DatabaseSync(file, options);
  // These name other files of this machine, and so does `VACUUM INTO`. A plain `VACUUM` attaches one with no name.
  connection.setAuthorizer((action, subject) => {
    const namesFile =
      action === SQLITE_ATTACH
        ? subject !== ""
        : action === SQLITE_PRAGMA && /_store_directory$/i.test(subject ?? "");
    return namesFile ? SQLITE_DENY : SQLITE_OK;
  });
  return connection;
}

function prepare(connection: Connection, text: string) {
  const statement = connection.prepare(text);
  prepared.add(statement);
  return statement;
}

function isWhole(connection: Connection, text: string): boolean {
  try {
    return Boolean(prepare(connection, text));
  } catch {
    return false;
  }
}

/** SQLite would run the first of several statements, and pass over the rest. A trigger has semicolons of its own. */
function checkSingle(connection: Connection, text: string): void {
  const tokens = [...text.matchAll(TOKEN)].filter(([token]) => !/^(--|\/\*)/.test(token));
  while (tokens.at(-1)?.[0] === ";") tokens.pop();
  if (tokens.some(({ 0: token, index }) => token === ";" && isWhole(connection, text.slice(0, index))))
    throw new Error("give one statement at a time");
}

/** SQLite would take NULL for each value that is missing. */
function checkValues(text: string, given: number): void {
  let needed = 0;
  for (const [token] of text.matchAll(TOKEN)) {
    if (/^[$:@]\w/.test(token)) throw new Error(`write ? for a value, not ${token}`);
    if (token.startsWith("?")) needed = Math.max(needed, Number.parseInt(token.slice(1), 10) || needed + 1);
  }
  if (given !== needed) throw new Error(`give one value for each ?: it takes ${needed}, and got ${given}`);
}

function* repliesFrom(
  connection: Connection,
  { text, parameters = [] }: Statement,
): Generator<SQLiteReply, SQLiteReply> {
  const statement = prepare(connection, text);
  checkSingle(connection, text);
  checkValues(text, parameters.length);
  const names = distinctNames(statement.columns().map(({ name }) => name));
  let rows: Row[] = [];
  let bytes = 0;
  for (const values of statement.iterate(...parameters.map(toValue))) {
    const row: Row = values.map((value, at) => [names[at] ?? "", toJson(value)]);
    rows.push(row);
    for (const [name, json] of row) bytes += name.length + json.length;
    if (bytes < BATCH_BYTES) continue;
    yield { rows };
    [rows, bytes] = [[], 0];
  }
  const [[changed] = []] = prepare(connection, "SELECT changes()").iterate();
  return { rows, changed: Number(changed) };
}

function* replies(request: SQLiteRequest): Generator<SQLiteReply, SQLiteReply> {
  let connection: Connection | undefined;
  try {
    connection = open(request);
    return yield* repliesFrom(connection, request);
  } catch (error) {
    return { rows: [], changed: 0, error: messageOf(error) };
  } finally {
    connection?.close();
    prepared.clear();
  }
}

watchOwnProcess(process.ppid, Infinity);
let current: Generator<SQLiteReply, SQLiteReply> | undefined;
process.on("message", (request: SQLiteRequest | "more") => {
  if (request !== "more") current = replies(request);
  process.send?.(current?.next().value);
});
