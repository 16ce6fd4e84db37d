import type { JsonObject } from "../core/formats/json.ts";
import type { Env, Stdio, Terminal } from "../core/host.ts";
import type { Secrets } from "../core/secrets.ts";
import type { Doors, UserFiles } from "./doors.ts";
import type { ArgValue, FlagValue, UnknownConfig } from "./infer.ts";

/** The flags that every program accepts, before or after its verb. */
export interface Globals {
  /** Also true under `--jsonl`. */
  readonly json: boolean;
  readonly jsonl?: boolean;
  readonly fields?: string;
  readonly quiet: boolean;
  readonly stdin: boolean;
  readonly approve: boolean;
  readonly yes: boolean;
  readonly confirmProduction: boolean;
  readonly help: boolean;
  readonly version: boolean;
  readonly schema: boolean;
  readonly mcp: boolean;
  readonly cwd?: string;
  /** Only a `paged` leaf takes these two. */
  readonly all?: boolean;
  readonly cursor?: string;
  /** Only a standalone program with a `configModel` takes this. */
  readonly account?: string;
  /** Only Belay's own command line declares these two. */
  readonly trust?: boolean;
  readonly sessionId?: string;
}

/** Everything that a handler is given. */
export interface CLIInvocation<
  Flags = Readonly<Record<string, FlagValue>>,
  Config = UnknownConfig,
  Texts extends readonly string[] = readonly string[],
  Paths extends readonly string[] = readonly string[],
  Args = Readonly<Record<string, ArgValue>>,
  Client = unknown,
> {
  /** The name under which the program is installed, or its own name when it runs by itself. */
  readonly head: string;
  /** All words after the head, unaltered. */
  readonly argv: readonly string[];
  /** Group and leaf options. An absent boolean is false, a count 0 and a list empty. */
  readonly flags: Flags;
  /** Operands by name, with their types: `ISSUE_ID` fills `args.issueId`. */
  readonly args: Args;
  /** Text and numeric operands, in slot order. */
  readonly texts: Readonly<Texts>;
  /** Path operands, absolute. */
  readonly paths: Readonly<Paths>;
  /** This install's validated config, or null if the root has no `configModel`. */
  readonly config: Config;
  /** This install's client, which the root's `client` opens at the first call and closes at the end. */
  client(): Promise<Client>;
  /** The user's files, on the host or in a workspace. */
  readonly files: UserFiles;
  /** For a `paged` leaf: the `nextCursor` of the page before. Undefined for the first page. */
  readonly cursor: string | undefined;
  /** Piped bytes, or null. They are read when first asked for. */
  readonly stdin: Uint8Array | null;
  /** For a command that runs others: `stdin` was null only because its pipe stayed silent. */
  readonly isStdinLate?: boolean;
  /** For a command that runs others, one of which reads `stdin`: waits for a slow pipe as a write does, or throws. */
  expectStdin?(): void;
  /** Takes over the process's streams, and sends `console` to stderr. Throws unless it runs as an executable. */
  takeStdio(): Stdio;
  /** A frozen copy of the environment. */
  readonly env: Env;
  readonly cwd: string;
  readonly globals: Globals;
  /** The files and variables of the workspace that it runs in. Absent outside one, where paths are the host's. */
  readonly doors?: Doors;
  /** True when an MCP client is calling, so that the reader is a model. */
  readonly overMcp?: boolean;
  /** Aborts on Ctrl-C, on cancellation and at `limit.timeoutSeconds`. */
  readonly signal: AbortSignal;
  /** Present only when a person is there to answer: never when headless, under `--json` or over MCP. */
  readonly terminal: Terminal | undefined;
  /** Add a secret that is not in the config, such as a fetched token, to keep it out of all output. */
  readonly secrets: Secrets;
  /**
   * For a command that runs others: puts the gate's question about one of them to a person, at the terminal or
   * through the MCP client. Resolves to undefined when nobody is there.
   */
  confirm(question: string): Promise<boolean | undefined>;
  /** Reports a change of state: NDJSON on stderr under `--json`, or a status line on a terminal. */
  progress(event: string | JsonObject): void;
  /** A note on stderr that stays visible. */
  warn(message: string): void;
}

export interface IOResultFields {
  stdout?: string | Uint8Array;
  stderr?: string | Uint8Array;
  /** Default 0. */
  exitCode?: number;
  /** Whether this run changed anything. Default: the leaf's `write`. It never affects the gate. */
  mutated?: boolean;
  /** What `--json` prints in place of `stdout`. */
  data?: object;
}

// A program file may bring its own copy of this module, so `instanceof` cannot recognise its results.
const BRAND = Symbol.for("belay.io-result");

/** Raw output, for a handler that formats its own. */
export class IOResult {
  readonly [BRAND] = true;
  readonly stdout: string | Uint8Array;
  readonly stderr: string | Uint8Array;
  readonly exitCode: number;
  readonly mutated?: boolean;
  readonly data?: object;

  constructor(fields: IOResultFields = {}) {
    this.stdout = fields.stdout ?? "";
    this.stderr = fields.stderr ?? "";
    this.exitCode = fields.exitCode ?? 0;
    this.mutated = fields.mutated;
    this.data = fields.data;
  }
}

export function isIOResult(value: unknown): value is IOResult {
  return typeof value === "object" && value !== null && BRAND in value;
}
