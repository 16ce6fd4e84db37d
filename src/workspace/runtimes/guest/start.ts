import { messageOf } from "../../../core/errors.ts";
import { type GuestJob, OUT_OF_MEMORY } from "../protocol.ts";
import { receive, STDERR, writeAll } from "./channel.ts";
import { watchOwnProcess } from "./watchdog.ts";

/** For Node itself, compiled WebAssembly, standard input and open files. */
const OVERHEAD_BYTES = 512 * 2 ** 20;

export function stopForMemory(): never {
  process.kill(process.pid, OUT_OF_MEMORY);
  // Another thread may take the signal, a moment later.
  for (;;);
}

/** The whole life of a script's process. `run` gives the exit status. */
export async function startGuest(run: (job: GuestJob) => Promise<number>): Promise<never> {
  const job = receive() as GuestJob;
  watchOwnProcess(job.parent, job.memoryBytes + OVERHEAD_BYTES);
  try {
    process.exit(await run(job));
  } catch (error) {
    writeAll(STDERR, `${job.head}: ${messageOf(error)}\n`);
    process.exit(1);
  }
}
