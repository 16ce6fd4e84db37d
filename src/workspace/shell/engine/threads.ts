import { existsSync } from "node:fs";
import type { Worker, WorkerOptions } from "node:worker_threads";
import { CLIError } from "../../../core/errors.ts";
import { packageFile } from "../../../core/package.ts";

const MAX_IDLE = 2;
const IDLE_MS = 30_000;

/** Starts one of the programs in `dist/runtimes`. It gets none of this process's variables or flags. */
export function startThread(name: string, options: WorkerOptions = {}): Worker {
  const file = packageFile("dist", "runtimes", `${name}.cjs`);
  if (!existsSync(file))
    throw new CLIError(
      "NO_RUNTIME",
      `There is no ${file}. A bundle that runs lines must keep "belay" external.`,
    );
  // Every toolkit program holds this module, and few start a thread.
  const threads = process.getBuiltinModule("node:worker_threads");
  return new threads.Worker(file, { env: { TZ: "UTC" }, execArgv: [], ...options });
}

/** Threads that wait for more work, since starting one takes far longer than most lines. They keep no process alive. */
export class IdleThreads<Thread extends { worker: Worker }> {
  readonly #timers = new Map<Thread, NodeJS.Timeout>();

  take(): Thread | undefined {
    for (const [thread, timer] of this.#timers) {
      clearTimeout(timer);
      this.#timers.delete(thread);
      thread.worker.ref();
      return thread;
    }
    return undefined;
  }

  keep(thread: Thread): void {
    const end = () => {
      this.#timers.delete(thread);
      void thread.worker.terminate();
    };
    thread.worker.unref();
    if (this.#timers.size >= MAX_IDLE) end();
    else this.#timers.set(thread, setTimeout(end, IDLE_MS).unref());
  }
}
