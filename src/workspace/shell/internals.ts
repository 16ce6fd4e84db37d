import type {
  CommandNode,
  ExecOptions,
  ExecResult,
  PipelineNode,
  ScriptNode,
  StatementNode,
} from "just-bash";

// The parts of just-bash that it does not export, as far as Belay uses them. Its version is pinned, and
// scripts/shell-patches.mjs adds the one hook that leads to them.

export type FunctionNode = Extract<CommandNode, { type: "FunctionDef" }>;

export const ATTRIBUTES = [
  "exportedVars",
  "readonlyVars",
  "associativeArrays",
  "integerVars",
  "lowercaseVars",
  "uppercaseVars",
  "namerefs",
] as const;

export interface InterpreterState extends Partial<Record<(typeof ATTRIBUTES)[number], Set<string>>> {
  env: Map<string, string>;
  arrays?: Map<string, { kind: "indexed" | "associative"; elements: Map<string, string> }>;
  functions: Map<string, FunctionNode>;
  cwd: string;
  previousDir: string;
  directoryStack?: string[];
  lastExitCode: number;
  options: Record<string, boolean>;
  shoptOptions: Record<string, boolean>;
  /** The descriptor that the input of the enclosing loop or group was copied from. */
  groupStdinSourceFd?: number;
  /** That input, one character to a byte. */
  groupStdin?: string;
  /** While this is set, `set -e` ends nothing. */
  inCondition: boolean;
  signal?: AbortSignal;
}

export type CommandCall = [
  name: string,
  args: string[],
  quoted: boolean[],
  stdin: string,
  skipsFunctions?: boolean,
  usesDefaultPath?: boolean,
  stdinDescriptor?: number,
  isStdinRedirected?: boolean,
];

/** The error thrown at a limit. It ends a whole script, and each construct that it passes through adds what was printed until then. */
export declare class LimitError extends Error {
  constructor(message: string);
  stderr: string;
}

export declare class Interpreter {
  constructor(options: unknown, state: InterpreterState);
  readonly ctx: {
    state: InterpreterState;
    /** How a command such as `timeout` runs another, in an interpreter of its own. */
    execFn(script: string, options?: ExecOptions, ...rest: unknown[]): Promise<ExecResult>;
  };
  buildExportedEnv(): Record<string, string>;
  executeScript(node: ScriptNode): Promise<ExecResult>;
  executeStatement(node: StatementNode): Promise<ExecResult>;
  executePipeline(node: PipelineNode): Promise<ExecResult>;
  executeCommand(node: CommandNode, stdin: string, ownsStdin?: boolean): Promise<ExecResult>;
  /** A file that is started by its path, or found on PATH. */
  executeUserScript(path: string, args: string[], stdin?: string): Promise<ExecResult>;
  /** Any simple command, once its words are expanded and its redirections open. */
  runCommand(...call: CommandCall): Promise<ExecResult>;
}
