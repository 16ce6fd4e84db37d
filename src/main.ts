import { BELAY } from "./commands/belay.ts";
import { processHost } from "./core/process-host.ts";
import { runProgram } from "./serve/run-program.ts";

const host = processHost();
runProgram(BELAY, process.argv.slice(2), host).then(host.exit);
