import { fstatSync, writeSync } from "node:fs";
import type { Writable } from "node:stream";
import { processCrashes } from "./crashes.ts";
import { CLIError, errorCode } from "./errors.ts";
import type { Host, Terminal } from "./host.ts";
import { hasPipe, readStandardInput } from "./stdin.ts";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

const terminal: Terminal = {
  async ask(question, options) {
    const { askAtTerminal } = await import("./terminal.ts");
    return askAtTerminal(question, options);
  },
  get streams() {
    return { input: process.stdin, output: process.stdout };
  },
};

function flushed(stream: Writable): Promise<unknown> {
  return new Promise((resolve) => stream.write("", resolve));
}

export interface ProcessHost extends Host {
  /** Ends the process once all output has reached its reader, however slow. */
  exit(code: number): Promise<never>;
}

export function processHost(): ProcessHost {
  const stopping = new AbortController();
  const stop = (signal: string) => stopping.abort(new CLIError("INTERRUPTED", `Interrupted by ${signal}.`));
  const watchSignals = (method: "on" | "off") => {
    for (const signal of STOP_SIGNALS) process[method](signal, stop);
  };
  watchSignals("on");

  // Node opens each standard stream on first use, at a cost that a quiet run need not pay.
  const opened = new Set<Writable>();
  let writeFailed = false;
  // A reader that left early, like `head`, wanted no more. Any other lost output is a failure.
  function noteLoss(error: unknown) {
    writeFailed ||= errorCode(error) !== "EPIPE" && errorCode(error) !== "ECONNRESET";
  }
  function open<Stream extends Writable>(stream: Stream): Stream {
    if (opened.has(stream)) return stream;
    opened.add(stream);
    return stream.on("error", noteLoss);
  }

  // `process.stdout` may be replaced later, to keep a handler's printing out of the result.
  const original = Object.getOwnPropertyDescriptor(process, "stdout");
  const stdout = (): NodeJS.WriteStream => open(original?.get?.call(process) ?? original?.value);

  /** Opening the stream loads much of Node, so the descriptor is written to unless earlier output may be waiting. */
  function printLast(output: string | Uint8Array): void {
    let rest = Buffer.from(output);
    const isWaiting =
      opened.size > 0 || process.getActiveResourcesInfo().some((kind) => kind.includes("Write"));
    try {
      while (rest.length && !isWaiting && process.platform !== "win32")
        rest = rest.subarray(writeSync(1, rest));
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") return noteLoss(error);
    }
    if (rest.length) stdout().write(rest);
  }

  return {
    env: process.env,
    signal: stopping.signal,
    crashes: processCrashes((error) => stopping.abort(error)),
    get cwd() {
      return process.cwd();
    },
    get stdin() {
      return process.stdin;
    },
    get stdout() {
      return stdout();
    },
    get columns() {
      return (fstatSync(1).isCharacterDevice() && stdout().columns) || undefined;
    },
    printLast,
    get stderr() {
      return open(process.stderr);
    },
    get terminal() {
      // Most runs that have no terminal can tell without loading that module.
      if (!fstatSync(1).isCharacterDevice()) return undefined;
      const { isatty } = process.getBuiltinModule("node:tty");
      return isatty(0) && isatty(1) ? terminal : undefined;
    },
    readPipedInput(patienceMs) {
      // The read blocks the event loop, so only the default action can honour a signal meanwhile.
      watchSignals("off");
      try {
        return readStandardInput(patienceMs);
      } finally {
        watchSignals("on");
      }
    },
    hasPipe,
    changeDirectory: (path) => process.chdir(path),
    async exit(code) {
      if (opened.size > 0) {
        watchSignals("off");
        await Promise.all([...opened].map(flushed));
        await new Promise((resolve) => process.nextTick(resolve));
      }
      // A handler may have said that it failed in the way that Node offers.
      process.exit(code || Number(process.exitCode) || Number(writeFailed));
    },
  };
}
