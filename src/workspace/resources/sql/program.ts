import { join, resolve } from "node:path";
import { CLIError, UsageError } from "../../../core/errors.ts";
import { isInside } from "../../../core/folders.ts";
import { pipedText } from "../../../core/formats/encoding.ts";
import { plural } from "../../../core/text.ts";
import type { MountMode } from "../../../program/doors.ts";
import { type CLIInvocation, IOResult } from "../../../program/invocation.ts";
import { CLISpec } from "../../../program/spec.ts";
import { FileError, MAX_FILE_BYTES, MAX_FILE_SIZE } from "../resource.ts";
import { type Database, type DatabaseOperation, type Row, rowAsLine, type Statement } from "./database.ts";
import { allRowsPath } from "./files.ts";

export interface DatabaseMount {
  path: string;
  kind: string;
  mode: MountMode;
  isProduction: boolean;
  open(): Promise<Database>;
}

type Invocation = Pick<CLIInvocation, "texts" | "cwd" | "signal" | "doors" | "stdin" | "globals">;

const OPERANDS = {
  positional: [
    { name: "MOUNT", type: "str", required: true, description: "a database mount's path" },
    {
      name: "SQL",
      type: "str",
      required: true,
      description: "one statement, or - to read it from standard input",
    },
  ],
  rest: {
    name: "VALUE",
    type: "str",
    description: "fills $1, $2 and so on in PostgreSQL, or each ? in SQLite",
  },
} as const;

/** Each would be undone at once, since every call has a session of its own. */
const SESSION_STATEMENT = /^\s*(begin|start|commit|end|rollback|savepoint|release|set|reset)\b/i;

function mountAt(mounts: readonly DatabaseMount[], { texts: [typed = ""], cwd }: Invocation): DatabaseMount {
  const mount = mounts.find(({ path }) => isInside(resolve(cwd, typed), path));
  if (mount) return mount;
  throw new UsageError(
    `'${typed}' is not a database mount. Use one of: ${mounts.map(({ path }) => path).join(", ")}.`,
  );
}

function statementOf({ texts: [, typed = "", ...parameters], stdin }: Invocation): Statement {
  const text = typed === "-" ? pipedText(stdin) : typed;
  if (!text.trim()) throw new UsageError("The statement is empty.");
  if (SESSION_STATEMENT.test(text))
    throw new UsageError("Each call is one statement, in a transaction and a session of its own.");
  return { text, parameters };
}

/** A statement can read any table, so the caller must be free to read them all. */
async function use<Result>(
  mount: DatabaseMount,
  inv: Invocation,
  work: (database: Database, statement: Statement, operation: DatabaseOperation) => Promise<Result>,
): Promise<Result> {
  const statement = statementOf(inv);
  const operation = { path: mount.path, signal: inv.signal };
  try {
    const database = await mount.open();
    for (const table of await database.tables(operation))
      await inv.doors?.dispatch("checkRead", join(mount.path, allRowsPath(table)));
    return await work(database, statement, operation);
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    if (error.code === "EACCES") throw new CLIError("PERMISSION_DENIED", `${error.path}: ${error.problem}.`);
    const advice = error.code === "EROFS" ? " To change data, use 'sql exec'." : "";
    throw new CLIError("FAILED", `${error.detail ?? error.problem}.${advice}`);
  }
}

async function toLines(batches: AsyncIterable<Row[]> | Row[][]): Promise<string[]> {
  const lines: string[] = [];
  let size = 0;
  for await (const rows of batches) {
    for (const line of rows.map(rowAsLine)) {
      size += line.length;
      lines.push(line);
    }
    if (size > MAX_FILE_BYTES)
      throw new CLIError(
        "TOO_LARGE",
        `The result is over ${MAX_FILE_SIZE}. Add a LIMIT, or read the table's rows.jsonl.`,
      );
  }
  return lines;
}

/** The JSON is put together as text, since parsing a row would round its wide numbers. */
function toResult(lines: string[], { globals }: Invocation, changed?: number): IOResult {
  const summary = changed === undefined ? "" : `${plural(changed, "row")} changed.\n`;
  if (!globals.json) return new IOResult({ stdout: lines.join("") || summary });
  const items = lines.map((line) => line.trimEnd()).join(",");
  const opening = changed === undefined ? "" : `"changed":${changed},`;
  return new IOResult({ stdout: `{${opening}"count":${lines.length},"items":[${items}]}\n` });
}

/** The program that a workspace with a database mount has. `mounts` has the deepest first. */
export function sqlSpec(mounts: readonly DatabaseMount[]): CLISpec {
  const query = new CLISpec({
    name: "query",
    description: "Run a statement that only reads, and print each row as a line of JSON",
    ...OPERANDS,
    async fn(inv) {
      const lines = await use(mountAt(mounts, inv), inv, (database, ...call) =>
        toLines(database.query(...call)),
      );
      return toResult(lines, inv);
    },
  });
  const exec = new CLISpec({
    name: "exec",
    description: "Run a statement that changes data, on a mount whose mode is write",
    destructive: true,
    ...OPERANDS,
    // This comes before the gate, so nobody is asked about what would be refused anyway.
    production(inv) {
      const { path, mode, isProduction } = mountAt(mounts, inv);
      if (mode !== "read") return isProduction;
      throw new CLIError(
        "PERMISSION_DENIED",
        `${path} is mounted to be read. Only "mode: write" lets it be changed.`,
      );
    },
    async fn(inv) {
      const { changed, rows } = await use(mountAt(mounts, inv), inv, (database, ...call) =>
        database.execute(...call),
      );
      return toResult(await toLines([rows]), inv, changed);
    },
  });
  return new CLISpec({
    name: "sql",
    description: "Query the workspace's databases",
    epilog: `Databases: ${mounts.map(({ path, kind }) => `${path} (${kind})`).join(", ")}. Each table's columns are in MOUNT/SCHEMA/TABLE/schema.json.`,
    serves: [...new Set(mounts.map(({ kind }) => kind))],
    subcommands: [query, exec],
  });
}
