import { type ChildProcess, type StdioOptions, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import { startTimer } from "../abort.ts";
import { CLIError, errorCode, messageOf } from "../errors.ts";
import type { Env } from "../host.ts";
import {
  forgetGroupIfEmpty,
  killGroup,
  prepareToTrack,
  releaseGroup,
  stopGroup,
  trackGroup,
} from "./groups.ts";

/** How long output may trail the exit. A background child can hold the pipes open for ever. */
const DRAIN_MS = 200;

export interface ProcessOptions {
  cwd: string;
  env: Env;
  signal: AbortSignal;
  /** Without it, standard input is closed. With a stream, it stays open until that ends. */
  input?: string | Uint8Array | Readable;
  timeoutMs?: number;
  /** These end the program, with a second's grace or at once, without making the run reject. */
  stop?: AbortSignal;
  kill?: AbortSignal;
  /** If the program ends by itself, what it started in the background is left running. */
  leavesRunning?: boolean;
  onStdout(chunk: Buffer): void;
  onStderr(chunk: Buffer): void;
}

export interface ProcessEnd {
  /** Null when a signal ended it. */
  exitCode: number | null;
  signal: NodeJS.Signals | null;
  timedOut: boolean;
}

/** Starts a program in a session of its own: it has no terminal, and is stopped with all its descendants. */
export async function startProcess(
  [program = "", ...args]: readonly string[],
  options: { cwd: string; env: Env; stdio: StdioOptions },
): Promise<ChildProcess & { pid: number }> {
  prepareToTrack();
  const child = spawn(program, args, { ...options, detached: true });
  const { pid } = child;
  if (pid === undefined) {
    const [error] = await once(child, "error");
    const missing = errorCode(error) === "ENOENT";
    const problem = missing ? "it is not installed, or not on PATH" : messageOf(error);
    throw new CLIError(missing ? "NOT_FOUND" : "FAILED", `Cannot start '${program}': ${problem}.`);
  }
  trackGroup(pid);
  child.once("exit", () => forgetGroupIfEmpty(pid));
  return Object.assign(child, { pid });
}

/** Runs a program without a shell. Rejects with the signal's reason once an abort has stopped it. */
export async function runProcess(argv: readonly string[], options: ProcessOptions): Promise<ProcessEnd> {
  const { cwd, env, signal, input } = options;
  signal.throwIfAborted();
  const child = await startProcess(argv, {
    cwd,
    env,
    stdio: [input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
  });
  // A program need not read its input.
  const stdin = child.stdin?.on("error", () => {});
  if (typeof input !== "object" || input instanceof Uint8Array) stdin?.end(input);
  else if (stdin) input.pipe(stdin);
  child.stdout?.on("data", options.onStdout);
  child.stderr?.on("data", options.onStderr);

  let stopping: Promise<void> | undefined;
  const stop = () => {
    stopping ??= stopGroup(child.pid);
  };
  const timer = options.timeoutMs ? startTimer(options.timeoutMs, stop) : undefined;
  signal.addEventListener("abort", stop);
  options.stop?.addEventListener("abort", stop);
  // It may have been asked to stop while it was starting.
  if (signal.aborted || options.stop?.aborted) stop();
  options.kill?.addEventListener("abort", () => killGroup(child.pid));
  child.once("exit", () => clearTimeout(timer));

  await ended(child);
  signal.removeEventListener("abort", stop);
  await stopping;
  signal.throwIfAborted();
  if (options.leavesRunning) releaseGroup(child.pid);
  return { exitCode: child.exitCode, signal: child.signalCode, timedOut: stopping !== undefined };
}

/** Waits for a process to exit, and for its output to arrive. */
export async function ended(child: ChildProcess): Promise<void> {
  let drain: NodeJS.Timeout | undefined;
  await new Promise((resolve) => {
    child.once("close", resolve);
    child.once("exit", () => {
      // The extra turn of the event loop reads what arrived while this process was busy.
      drain = setTimeout(() => setImmediate(resolve), DRAIN_MS);
    });
  });
  clearTimeout(drain);
  // Keep discarding: closing the pipes would kill a background job at its next print.
  for (const pipe of [child.stdout, child.stderr])
    (pipe as Socket).removeAllListeners("data").resume().unref();
}
