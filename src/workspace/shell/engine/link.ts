import { setMaxListeners } from "node:events";
import type { Stream } from "./protocol.ts";

/** A long write goes in parts, so that a reader who has left is noticed. */
const MAX_WRITE_BYTES = 2 ** 20;

/** How far a command may write ahead of its reader. */
const MAX_UNWRITTEN_BYTES = 2 ** 18;

/** Why a command stops when the shell no longer wants it: its reader left, or `timeout` or `kill` ended it. */
class CommandDropped extends Error {}

/** A running command's connection to the shell that started it. */
export class CommandLink {
  readonly #over = new AbortController();
  /** Aborts once the shell has finished with the command. */
  readonly signal: AbortSignal = this.#over.signal;
  readonly #awaited = { input: [] as Waiter[], loaded: [] as Waiter[], written: [] as Waiter[] };
  #unwrittenBytes = 0;

  constructor(readonly send: (fields: object, bytes?: Uint8Array) => void) {
    setMaxListeners(0, this.signal);
  }

  receive(type: "input" | "loaded" | "written" | "over", bytes: Uint8Array): void {
    if (type !== "over") {
      this.#awaited[type].shift()?.resolve(bytes);
      return;
    }
    this.#over.abort(new CommandDropped());
    for (const waiter of Object.values(this.#awaited).flat()) waiter.reject(this.signal.reason);
  }

  /** The next piece of standard input, which is empty at its end. */
  read(): Promise<Uint8Array> {
    return this.#exchange("input", { type: "read" });
  }

  async write(stream: Stream, bytes: Uint8Array): Promise<void> {
    for (let start = 0; start < bytes.length; start += MAX_WRITE_BYTES) {
      const part = bytes.subarray(start, start + MAX_WRITE_BYTES);
      // Each write counts for something, so that many small ones wait too.
      const weight = part.length + 4096;
      this.#unwrittenBytes += weight;
      const settle = () => {
        this.#unwrittenBytes -= weight;
      };
      const written = this.#exchange("written", { type: stream }, part).then(settle, settle);
      if (this.#unwrittenBytes > MAX_UNWRITTEN_BYTES) await written;
      this.signal.throwIfAborted();
    }
  }

  /** The content of a `<(…)`. */
  load(path: string): Promise<Uint8Array> {
    return this.#exchange("loaded", { type: "load", path });
  }

  /** Adds to the input of a `>(…)`. */
  store(path: string, bytes: Uint8Array): void {
    this.send({ type: "store", path }, bytes);
  }

  /** `unread` goes back to standard input. In `changes`, null unsets a variable. */
  exit(status: number, unread: Uint8Array, changes: Record<string, string | null>): void {
    this.send({ type: "exit", status, changes }, unread);
  }

  #exchange(answer: "input" | "loaded" | "written", fields: object, bytes?: Uint8Array): Promise<Uint8Array> {
    return new Promise((resolve, reject) => {
      this.signal.throwIfAborted();
      this.#awaited[answer].push({ resolve, reject });
      this.send(fields, bytes);
    });
  }
}

interface Waiter {
  resolve(bytes: Uint8Array): void;
  reject(reason: unknown): void;
}
