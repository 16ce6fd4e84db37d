// What the engine, which is engine/ at the top of the repository, and this process say to each other.

/** bashkit's own record of a shell. */
export interface EngineState {
  cwd: string;
  env: Record<string, string>;
  variables: Record<string, string>;
  var_attrs: Record<string, number>;
  namerefs: Record<string, string>;
  arrays: Record<string, Record<string, string>>;
  assoc_arrays: Record<string, Record<string, string>>;
  functions: Record<string, { source?: string }>;
  aliases: Record<string, string>;
  traps: Record<string, string>;
  dir_stack: string[];
  last_exit_code: number;
}

/** One run of a script. engine/src/shell.rs explains the fields. */
export interface ShellStart {
  script: string;
  words: readonly string[];
  state: EngineState;
  hasInput: boolean;
  native: readonly string[];
  watched: readonly string[];
  commands: readonly string[];
  sharesVariables: boolean;
  isPaced: boolean;
  steps: number;
  scriptBytes: number;
  heldBytes: number;
}

export interface ShellOutcome {
  status: number;
  /** Absent if the script was cut short. */
  state?: EngineState;
  /** Why it was, unless the host stopped it. */
  problem?: string;
}

export interface FileRequest {
  operation: string;
  path: string;
  argument: string | number | boolean | null;
}

export interface CommandWords {
  name: string;
  args: string[];
  cwd: string;
}

export interface CommandRequest extends CommandWords {
  env: Record<string, string>;
  variables: Record<string, string> | null;
  hasInput: boolean;
  isInputFile: boolean;
  outputPath: string | null;
}

export type Stream = "stdout" | "stderr";

/** A message with a `shell` is about that shell, and its answer goes to `id`. Any other is about the command `id`. */
export type EngineMessage =
  | ({ type: "file"; shell: number; id: number } & FileRequest)
  | ({ type: "run"; shell: number; id: number } & CommandRequest)
  | ({ type: "builtin"; shell: number } & CommandWords)
  | { type: "print"; shell: number; id?: number; stream: Stream }
  | ({ type: "end"; shell: number } & ShellOutcome)
  | { type: "input" | "loaded" | "written" | "over"; id: number };

/** A message as it crosses between threads. */
export interface Packet {
  json: string;
  bytes: Uint8Array;
}

/** The places in the array that the two threads share. */
export const SLOT = { sent: 0, verdict: 1, memoryMiB: 2 } as const;

export const VERDICT = { pending: 0, yes: 1, no: 2 } as const;
