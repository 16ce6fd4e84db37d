// What a mount needs of a database, whichever its kind.

/** Each column's name, and its value as JSON text. It is never parsed, so a number keeps every digit. */
export type Row = [name: string, json: string][];

export interface Statement {
  text: string;
  parameters?: readonly string[];
}

/** The file operation or command that a statement serves. */
export interface DatabaseOperation {
  path: string;
  signal: AbortSignal;
}

export interface TableName {
  schema: string;
  name: string;
}

/** What `schema.json` holds. */
export interface TableSchema extends TableName {
  kind: string;
  columns: { name: string; type: string; nullable: boolean; default: string | null }[];
  primaryKey: string[];
  foreignKeys: { columns: string[]; schema: string; table: string; references: (string | null)[] }[];
}

export interface Outcome {
  changed: number;
  rows: Row[];
}

export interface Database {
  schemas(operation: DatabaseOperation): Promise<string[]>;
  tables(operation: DatabaseOperation): Promise<TableName[]>;
  describe(table: TableName, operation: DatabaseOperation): Promise<TableSchema | undefined>;
  /** The text that selects a table's rows. With `isOrdered`, they come in the same order each time. */
  selectAll(table: TableSchema, isOrdered: boolean): string;
  /** Runs one statement where it can change nothing. Its rows are fetched as they are taken. */
  query(statement: Statement, operation: DatabaseOperation): AsyncIterable<Row[]>;
  /** Runs one statement, which lands whole or not at all. */
  execute(statement: Statement, operation: DatabaseOperation): Promise<Outcome>;
  close(): Promise<void>;
}

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;

export const quoteTable = ({ schema, name }: TableName): string => `${quoteName(schema)}.${quoteName(name)}`;

/** A name that comes twice, as in a join, is numbered, since a reader of JSON would keep only one. */
export function distinctNames(names: readonly string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    let free = name;
    for (let copy = 2; taken.has(free); copy++) free = `${name}~${copy}`;
    taken.add(free);
    return free;
  });
}

const fieldsOf = (row: Row, gap: string) =>
  row.map(([name, json]) => `${JSON.stringify(name)}:${gap}${json}`);

export const rowAsLine = (row: Row): string => `{${fieldsOf(row, "").join(",")}}\n`;

export const rowAsFile = (row: Row): string => `{\n  ${fieldsOf(row, " ").join(",\n  ")}\n}\n`;

/** The rows of a short answer, such as the catalogue gives. */
export async function records<Fields>(batches: AsyncIterable<Row[]>): Promise<Fields[]> {
  const all: Fields[] = [];
  for await (const rows of batches) for (const row of rows) all.push(JSON.parse(rowAsLine(row)));
  return all;
}
