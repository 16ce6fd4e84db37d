// Belay's own workers, with one kind of job whose input says what it does. The tests bundle this file.

import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runWorker } from "../../src/commands/operations/worker.ts";
import { sleep } from "../../src/core/abort.ts";
import { CLIError } from "../../src/core/errors.ts";
import { runProcess } from "../../src/core/process/run.ts";
import { processHost } from "../../src/core/process-host.ts";
import { workLocally } from "../../src/operations/local-worker.ts";
import { WORKER_OPTIONS } from "../../src/operations/options.ts";
import { CLISpec } from "../../src/program/spec.ts";
import { runProgram } from "../../src/serve/run-program.ts";

const STEPS = {
  progress: (job, notes) => job.progress(notes),
  report: (job, outcome) => job.report(outcome),
  forbidRepeat: (job) => job.forbidRepeat(),
  fail(_job, message) {
    throw new CLIError("BUILD_FAILED", message, { retry: "belay build" });
  },
  /** Leaves a trace that a test can read, with who left it. */
  mark: (job, word) =>
    job.records.update("marks", word, (marks = []) => [...marks, { name: job.name, pid: process.pid }]),
  async until(job, file) {
    while (!existsSync(file)) await sleep(10, job.signal);
  },
  shell(job, line) {
    const [onStdout, onStderr] = [job.logStream(), job.logStream()];
    return runProcess(["sh", "-c", line], {
      cwd: job.folder(),
      env: job.env,
      signal: job.signal,
      onStdout,
      onStderr,
    });
  },
  /** Prints a value that only the job knows to be secret, a byte at a time. */
  leak(job, variable) {
    job.mask(job.env[variable]);
    const write = job.logStream();
    for (const byte of Buffer.from(`é ${job.env[variable]} é`)) write(Buffer.of(byte));
  },
  async copy(job, digest) {
    const path = join(job.folder(), "copy");
    await job.artifacts.fetch(digest, path);
    writeFileSync(path, "!", { flag: "a" });
    await job.report({ artifacts: [await job.artifacts.put(path)] });
  },
};

async function script(job) {
  for (const [step, argument] of job.input.steps) await STEPS[step](job, argument);
  return { result: { attempt: job.attempt, consent: job.consent } };
}

const kinds = { script: async () => script };
const host = processHost();
const spec = new CLISpec({ name: "shop", options: WORKER_OPTIONS, fn: (inv) => runWorker(inv, kinds) });
const ended = host.env.BELAY_OPERATION
  ? workLocally(host, kinds).then(() => 0)
  : runProgram({ head: "shop", spec }, process.argv.slice(2), host);
ended.then(host.exit);
