// The process that does one operation on this machine.

import { JOB_KINDS } from "./app/job-kinds.ts";
import { processHost } from "./core/process-host.ts";
import { workLocally } from "./operations/local-worker.ts";

const host = processHost();
workLocally(host, JOB_KINDS).then(() => host.exit(0));
