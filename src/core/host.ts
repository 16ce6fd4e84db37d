import type { Readable, Writable } from "node:stream";
import type { ReadStream, WriteStream } from "node:tty";
import type { Crashes } from "./crashes.ts";

export type Env = Readonly<Record<string, string | undefined>>;

/** A person at a keyboard. */
export interface Terminal {
  /** Resolves to the line typed. A secret one is not echoed. `signal` takes the question back. */
  ask(question: string, options?: { secret?: boolean; signal?: AbortSignal }): Promise<string>;
  /** A real terminal's streams, for an interface that takes it over. */
  readonly streams?: { input: ReadStream; output: WriteStream };
}

/** Standard input and output, for a command that speaks a protocol on them. */
export interface Stdio {
  readonly input: Readable;
  readonly output: Writable;
  readonly errors: Writable;
  /** For a server, which must outlive a stray error. */
  readonly crashes?: Crashes;
}

/** What standard input held. `silent` is an open pipe on which nothing arrived in time. */
export type PipedInput = Uint8Array | "none" | "silent";

/** The world outside a program. Everything below the entry point is handed one. */
export interface Host {
  readonly env: Env;
  readonly cwd: string;
  /** Aborts when the process is asked to stop. */
  readonly signal: AbortSignal;
  readonly stdin: Readable;
  readonly stdout: Writable;
  /** The width of the terminal that `stdout` leads to, if it leads to one. */
  readonly columns?: number;
  readonly stderr: Writable & { isTTY?: boolean; columns?: number };
  /** Present when both stdin and stdout are terminals. */
  readonly terminal: Terminal | undefined;
  /** Present when the whole process belongs to this program. */
  readonly crashes?: Crashes;
  /** Reads standard input to its end, giving up if the first byte takes longer than `patienceMs`. */
  readPipedInput(patienceMs: number): PipedInput;
  /** Whether standard input is a shell's pipe, which unlike a socket is seldom left open by chance. */
  hasPipe?(): boolean;
  /** Writes a run's last output, without the cost of opening `stdout` where that can be spared. */
  printLast?(output: string | Uint8Array): void;
  /** Moves the whole process, so that a handler's own relative paths follow `--cwd`. */
  changeDirectory(path: string): void;
}

/** For when stdout belongs to a protocol, which a program's console.log would break. */
export function divertConsole(host: Host): void {
  const { Console } = process.getBuiltinModule("node:console");
  globalThis.console = new Console(host.stderr);
}

/** Resolves once the reader has room for more, to whether it is still there. */
export function writeTo(stream: Writable, chunk: string | Uint8Array): Promise<boolean> {
  return new Promise((resolve) => stream.write(chunk, (error) => resolve(!error)));
}
