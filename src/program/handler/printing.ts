// A handler, or a driver that it uses, may print. That must not land in a JSON document or in a protocol.

import type { AsyncLocalStorage } from "node:async_hooks";
import type { Writable } from "node:stream";
import { CLIError } from "../../core/errors.ts";

export type Print = (text: string, stream: "stdout" | "stderr") => void;

function printingTo(print: Print, stream: "stdout" | "stderr"): Writable {
  const { Writable } = process.getBuiltinModule("node:stream");
  return new Writable({
    write(chunk, _encoding, written) {
      print(String(chunk), stream);
      written();
    },
  });
}

function consoleFor(print: Print): Console {
  const { Console } = process.getBuiltinModule("node:console");
  return new Console({ stdout: printingTo(print, "stdout"), stderr: printingTo(print, "stderr") });
}

/** Replaces a global by a value that is made at its first use, which in most runs never comes. */
function replaceLazily(owner: object, name: string, make: () => unknown): void {
  let value: unknown;
  Object.defineProperty(owner, name, {
    configurable: true,
    get: () => (value ??= make()),
    set(given) {
      value = given;
    },
  });
}

/** For a process that is one program's: from here on, `console` and `process.stdout` lead to `print`. */
export function divertPrinting(print: Print): void {
  replaceLazily(globalThis, "console", () => consoleFor(print));
  // A child process that is handed this stream writes to its descriptor.
  replaceLazily(process, "stdout", () => Object.assign(printingTo(print, "stdout"), { fd: 2 }));
}

/** Where one program's printing goes. Each part is made at its first use. */
interface Capture {
  print: Print;
  console?: Console;
  stdout?: Writable;
}

let captures: AsyncLocalStorage<Capture> | undefined;
let router: Console | undefined;

function capturedConsole(): Console | undefined {
  const capture = captures?.getStore();
  if (capture) capture.console ??= consoleFor(capture.print);
  return capture?.console;
}

function capturedStdout(): Writable | undefined {
  const capture = captures?.getStore();
  if (capture) capture.stdout ??= printingTo(capture.print, "stdout");
  return capture?.stdout;
}

/** A program may keep the stream that it is given, so where a write goes is decided at the write. */
function routeStdout(): void {
  const before = Object.getOwnPropertyDescriptor(process, "stdout");
  const outer = (): Writable => before?.get?.call(process) ?? before?.value;
  const write = (...args: Parameters<Writable["write"]>) => (capturedStdout() ?? outer()).write(...args);
  let routed: Writable | undefined;
  const route = () =>
    new Proxy(outer(), { get: (stream, name) => (name === "write" ? write : Reflect.get(stream, name)) });
  Object.defineProperty(process, "stdout", {
    configurable: true,
    get() {
      if (!captures?.getStore()) return outer();
      routed ??= route();
      return routed;
    },
  });
}

function guardExit(): void {
  const { exit } = process;
  process.exit = (code) => {
    if (!captures?.getStore()) return exit.call(process, code);
    const advice = "An installed program shares its process, so it must return or throw.";
    throw new CLIError("FAILED", `The program called process.exit(${code ?? ""}). ${advice}`);
  };
}

/**
 * For a process that programs share. In `work` and in all that it starts, and nowhere else, `console` and
 * `process.stdout` lead to `print`, and `process.exit` throws.
 */
export function capturePrinting<T>(print: Print, work: () => T): T {
  if (!captures) {
    captures = new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)();
    routeStdout();
    guardExit();
  }
  if (globalThis.console !== router) {
    router = new Proxy(console, { get: (outer, name) => Reflect.get(capturedConsole() ?? outer, name) });
    globalThis.console = router;
  }
  return captures.run({ print }, work);
}

/** For a process that programs share: a failure that `work` puts in `process.exitCode` is its own, not the process's. */
export async function claimExitCode<Result extends { exitCode: number }>(
  work: () => Promise<Result>,
): Promise<Result> {
  const before = process.exitCode;
  let claimed = 0;
  const result = await work().finally(() => {
    if (process.exitCode !== before) claimed = Number(process.exitCode ?? 0);
    if (claimed) process.exitCode = before;
  });
  return { ...result, exitCode: result.exitCode || claimed };
}
