import type { Readable, Writable } from "node:stream";
import { CLIError } from "../core/errors.ts";
import type { Env } from "../core/host.ts";
import type { ProcessEnd } from "../core/process/run.ts";
import type { Widening } from "../gate/action.ts";
import type { Decision } from "../gate/policy.ts";
import type { LineGate } from "./virtual/gate.ts";

export interface FileStat {
  kind: "file" | "directory" | "other";
  size: number;
  modifiedMs: number;
  /** Its permission bits, where they are known. */
  mode?: number;
}

export interface ShellOptions {
  /** Stops the line, which then rejects with the signal's reason. */
  signal: AbortSignal;
  /** These end the line, with a second's grace or at once, and it resolves as usual. */
  stop?: AbortSignal;
  kill?: AbortSignal;
  /** Variables for this line alone. */
  env?: Env;
  /** Without it, standard input is closed. */
  input?: Uint8Array;
  /** In its place, input that goes on while the line runs. A virtual workspace takes none. */
  keyboard?: Readable;
  /** In a virtual workspace, judges each program call and file operation of the line. */
  gate?: LineGate;
  /** The folders in which it runs commands that do more than read. A sandbox explains its errors by them. */
  worksIn?: string[];
  /** In a sandbox, judges whether what has blocked the line may be allowed for the rest of the run. */
  widen?(widening: Widening): Promise<Decision>;
  /** Receives stdout and stderr as they arrive. The chunk lasts only for the call, so copy what is to be kept. */
  onOutput(chunk: Buffer): void;
}

/** Brings back what the project's ignore files leave out, apart from folders of these names. */
export interface IgnoredFiles {
  except: string[];
}

export interface LineEnd extends ProcessEnd {
  /** What the model should know of the sandbox's part in it. */
  notes?: string[];
}

/** A program that is spoken to over its standard streams for as long as it runs. */
export interface ServerProcess {
  input: Writable;
  output: Readable;
  /** Resolves, once it has ended, to the start and the end of what it wrote on standard error. */
  ended: Promise<string>;
  kill(): void;
}

export interface SearchQuery {
  pattern: string;
  /** A file or a folder. */
  path: string;
  /** A file in the folder is searched if it fits all of `globs`, and its name fits one of `names`. */
  globs?: string[];
  names?: string[];
  ignored?: IgnoredFiles;
  ignoreCase?: boolean;
  /** A match may span lines, and `.` fits a line break. Matches are then counted, not lines. */
  multiline?: boolean;
  /** `lines` finds lines; `files` and `counts` give one hit for each file. */
  want: "lines" | "files" | "counts";
  before?: number;
  after?: number;
}

export interface SearchHit {
  path: string;
  /** The line's number, or the file's number of matching lines. */
  number: number;
  /** A long line is cut down to the part around its match. */
  text?: string;
  isContext?: boolean;
}

export const tookTooLong = () => new CLIError("TIMEOUT", "The search took too long. Narrow its path.");

/** Return false to stop the listing or search. */
export type Visitor<Item> = (item: Item) => boolean;

/** Files and a shell, as the agent's tools see them. Every path is absolute. */
export interface AgentWorkspace {
  readonly cwd: string;
  readonly home: string;
  /** What every line starts with. */
  readonly env: Env;
  /** These two are present in a sandbox, for what acts outside it on the agent's behalf. */
  mayReach?(url: URL): boolean;
  mayWrite?(path: string): boolean;
  /** These two are present in a virtual workspace. The gate cannot wait, so links are followed ahead of it. */
  followLinks?(path: string): Promise<void>;
  isMounted?(path: string): boolean;
  /** Follows links. Undefined if nothing is there. */
  stat(path: string): Promise<FileStat | undefined>;
  /** In pieces, so that a file of any size can be read in fixed memory. `start` is an offset in bytes. */
  read(path: string, start?: number): AsyncIterable<Buffer>;
  /** All or nothing. Creates folders, and keeps links and modes. `mode` is for a new file. */
  write(path: string, content: Buffer, mode?: number): Promise<void>;
  /** A file, a link or an empty folder. */
  remove(path: string): Promise<void>;
  /** The names in a folder, or none. With it, the gate can see what a shell glob stands for. */
  namesIn?(folder: string): string[];
  /** Leaves out what the project's ignore files do. */
  listFiles(
    folder: string,
    visit: Visitor<string>,
    signal: AbortSignal,
    ignored?: IgnoredFiles,
  ): Promise<void>;
  search(query: SearchQuery, visit: Visitor<SearchHit>, signal: AbortSignal): Promise<void>;
  /** Present while a sandbox may still be starting. Await it before any call is planned. */
  ready?(signal: AbortSignal): Promise<void>;
  /** Settles where lines will run. Call it before the gate judges one. */
  prepare?(signal: AbortSignal): Promise<void>;
  /** The jobs that a line leaves in the background go on until the run ends. */
  shell(line: string, options: ShellOptions): Promise<LineEnd>;
  /** Starts a program where lines run, and with their variables. A virtual workspace cannot. */
  startServer?(argv: string[], cwd: string): ServerProcess;
  /** The same files and shell, from another folder and with more variables. A virtual workspace has none. */
  movedTo?(cwd: string, env: Env): AgentWorkspace;
}

/** Where the host's shell runs: in the sandbox, or out of it. */
export interface ShellPlace {
  workspace: AgentWorkspace;
  isConfined(): boolean;
  close(): Promise<void>;
}
