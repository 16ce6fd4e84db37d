// A handler, or a driver that it uses, may print. That must not land in a JSON document or in a protocol.

import type { AsyncLocalStorage } from "node:async_hooks";
import type { Writable } from "node:stream";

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

let consoles: AsyncLocalStorage<() => Console> | undefined;
let router: Console | undefined;

/** For a process that programs share: `console` leads to `print` in `work` and in all that it starts, and nowhere else. */
export function capturePrinting<T>(print: Print, work: () => T): T {
  consoles ??= new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)();
  if (globalThis.console !== router) {
    router = new Proxy(console, {
      get: (outer, name) => Reflect.get(consoles?.getStore()?.() ?? outer, name),
    });
    globalThis.console = router;
  }
  let own: Console | undefined;
  return consoles.run(() => (own ??= consoleFor(print)), work);
}
