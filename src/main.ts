import { BELAY } from "./commands/belay.ts";
import { processHost } from "./core/process-host.ts";
import { runProgram } from "./serve/run-program.ts";

/** Runs `belay`. It is a function because a worker and a shim load the same pack, and must not run it. */
export function main(): void {
  const host = processHost();
  runProgram(BELAY, process.argv.slice(2), host).then(host.exit);
}
