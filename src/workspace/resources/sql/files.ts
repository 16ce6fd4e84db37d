import { unescape as percentDecode } from "node:querystring";
import type { ByteRange, Pieces } from "../../../program/doors.ts";
import { gather, piecesOf, within } from "../pieces.ts";
import { FileError, type ListedEntry, MAX_FILE_BYTES, MAX_FILE_SIZE } from "../resource.ts";
import {
  type Database,
  type DatabaseOperation,
  quoteTable,
  type Row,
  records,
  rowAsFile,
  rowAsLine,
  type TableName,
  type TableSchema,
} from "./database.ts";

const DEFAULT_PAGE_SIZE = 1000;

const ALL_ROWS = "rows.jsonl";
const PAGES = "rows";
const SCHEMA = "schema.json";

/** Percent-encodes what a path or a shell would misread, and a first character that would hide the file. */
function toSegment(name: string): string {
  return name.replace(/[^\p{L}\p{M}\p{N}_.:@+=-]|^\./gu, (character) =>
    Buffer.from(character).toString("hex").toUpperCase().replace(/../g, "%$&"),
  );
}

/** Undefined for a spelling that no listing gives. A rule about a path must not be got round by another. */
function fromSegment(segment: string): string | undefined {
  const name = percentDecode(segment);
  return toSegment(name) === segment ? name : undefined;
}

const folder = (name: string): ListedEntry => ({ name, kind: "directory" });

function file(name: string, text: string): ListedEntry {
  const content = Buffer.from(text);
  return { name, kind: "file", size: content.length, content };
}

/** The values of its primary key, or else its number. */
function rowName(row: Row, { primaryKey }: TableSchema, number: number): string {
  const values = new Map(row);
  const parts = primaryKey
    .map((column) => values.get(column) ?? "")
    .map((json) => toSegment(json.startsWith('"') ? JSON.parse(json) : json));
  return parts.join(",") || String(number);
}

export const allRowsPath = ({ schema, name }: TableName): string =>
  `/${toSegment(schema)}/${toSegment(name)}/${ALL_ROWS}`;

/** `/SCHEMA/TABLE` holds `schema.json`, `rows.jsonl`, and a file for each row in `rows/PAGE`. */
export class DatabaseFiles {
  constructor(
    readonly database: Database,
    readonly pageSize = DEFAULT_PAGE_SIZE,
  ) {}

  async list(path: string, signal: AbortSignal): Promise<ListedEntry[] | undefined> {
    const operation = { path, signal };
    const [, schema, name, part, page, ...deeper] = path.split("/");
    if (!schema) return (await this.database.schemas(operation)).map(toSegment).map(folder);
    if (!name) return this.#tablesIn(fromSegment(schema), operation);
    if (deeper.length > 0 || (part && part !== PAGES)) return undefined;
    const table = await this.#tableAt(operation);
    if (!table) return undefined;
    if (!part)
      return [
        file(SCHEMA, `${JSON.stringify(table, null, 2)}\n`),
        { name: ALL_ROWS, kind: "file" },
        folder(PAGES),
      ];
    if (!page) return this.#pagesOf(table, operation);
    return /^[1-9]\d{0,11}$/.test(page) ? this.#rowsOn(Number(page), table, operation) : undefined;
  }

  async read(path: string, signal: AbortSignal): Promise<Uint8Array | undefined> {
    const names = path.split("/");
    const name = names.pop();
    const entry = (await this.list(names.join("/") || "/", signal))?.find((each) => each.name === name);
    if (entry?.kind !== "file") return undefined;
    return entry.content ?? gather(this.readStream(path, {}, signal), path);
  }

  async *readStream(path: string, range: ByteRange, signal: AbortSignal): Pieces {
    const operation = { path, signal };
    const table = path.split("/").slice(3).join("/") === ALL_ROWS && (await this.#tableAt(operation));
    if (table) return yield* within(this.#linesOf(table, operation), range);
    const content = await this.read(path, signal);
    if (!content) throw new FileError("ENOENT", path);
    yield* piecesOf(content, range);
  }

  close(): Promise<void> {
    return this.database.close();
  }

  async #tablesIn(schema: string | undefined, operation: DatabaseOperation) {
    if (schema === undefined || !(await this.database.schemas(operation)).includes(schema)) return undefined;
    const tables = await this.database.tables(operation);
    return tables.filter((table) => table.schema === schema).map(({ name }) => folder(toSegment(name)));
  }

  async #tableAt(operation: DatabaseOperation): Promise<TableSchema | undefined> {
    const [, schema, name] = operation.path.split("/").map(fromSegment);
    return schema && name ? this.database.describe({ schema, name }, operation) : undefined;
  }

  async *#linesOf(table: TableSchema, operation: DatabaseOperation): Pieces {
    // Without a key, an order would cost a sort of the whole table before its first row.
    const text = this.database.selectAll(table, table.primaryKey.length > 0);
    for await (const rows of this.database.query({ text }, operation))
      yield Buffer.from(rows.map(rowAsLine).join(""));
  }

  async #pagesOf(table: TableSchema, operation: DatabaseOperation): Promise<ListedEntry[]> {
    const text = `SELECT count(*) AS count FROM ${quoteTable(table)}`;
    const [total] = await records<{ count: number }>(this.database.query({ text }, operation));
    const length = Math.ceil((total?.count ?? 0) / this.pageSize);
    return Array.from({ length }, (_, index) => folder(String(index + 1)));
  }

  async #rowsOn(page: number, table: TableSchema, operation: DatabaseOperation) {
    const offset = (page - 1) * this.pageSize;
    const text = `${this.database.selectAll(table, true)} LIMIT ${this.pageSize} OFFSET ${offset}`;
    const entries = new Map<string, ListedEntry>();
    let bytes = 0;
    for await (const rows of this.database.query({ text }, operation)) {
      for (const row of rows) {
        const number = offset + entries.size + 1;
        const key = rowName(row, table, number);
        // In SQLite, 1 and '1' are two keys, and several may be null.
        const name = entries.has(key) ? `${key}~${number}` : key;
        const entry = file(`${name}.json`, rowAsFile(row));
        bytes += entry.size ?? 0;
        if (bytes > MAX_FILE_BYTES)
          throw new FileError(
            "EFBIG",
            operation.path,
            `the page is over ${MAX_FILE_SIZE}. Read ${ALL_ROWS}, or lower "pageSize"`,
          );
        entries.set(name, entry);
      }
    }
    return entries.size > 0 ? [...entries.values()] : undefined;
  }
}
