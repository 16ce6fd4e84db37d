import type { Host } from "../core/host.ts";
import { runCommandJob } from "../operations/command-job.ts";
import { detach } from "../operations/detach.ts";
import type { Job } from "../operations/job.ts";
import { OPERATION_VARIABLE } from "../operations/local.ts";
import { workLocally } from "../operations/local-worker.ts";
import type { Program } from "../program/program.ts";
import { withBuiltins } from "./builtins.ts";
import { runProgram } from "./run-program.ts";

async function work(program: Program, host: Host): Promise<number> {
  await workLocally(host, { command: async () => (job: Job) => runCommandJob(program, job) });
  return 0;
}

/** Runs a standalone program that has long-running leaves. Its worker is the same script, started the same way. */
export function runDetaching(program: Program, argv: readonly string[], host: Host): Promise<number> {
  const { env, cwd } = host;
  if (env[OPERATION_VARIABLE]) return work(program, host);
  const workerArgs = [...process.execArgv, ...process.argv.slice(1)];
  // These two describe the program, so they are made again for the one that has the new verb.
  const builtins = program.builtins?.filter(({ name }) => name !== "completions" && name !== "docs");
  const detached = detach({ ...program, builtins }, { kind: "command", env, cwd, workerArgs });
  return runProgram(withBuiltins(detached), argv, host);
}
