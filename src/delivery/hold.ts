// A lane is freed when a worker falls silent. A worker that is only frozen still has its programs running, so a deploy
// also holds its environment, and nothing but its own end, its certain death or a person lets the next one in.

import { sleep } from "../core/abort.ts";
import { CLIError } from "../core/errors.ts";
import { formatMark, here, isRunning, isVisible, markOf, parseMark } from "../core/process/mark.ts";
import type { Job } from "../operations/job.ts";
import { followUp, type StepInput } from "./job.ts";
import type { Hold, ProductStore } from "./store.ts";

/** The programs of a worker that has died get a second to stop before they are killed. */
const REAPING_MS = 1500;

function isOver({ operation, process }: Hold, job: Job<StepInput>): boolean {
  // An earlier run of this job cannot have begun to apply.
  if (operation === job.name) return true;
  const mark = parseMark(process);
  // On one machine, in whichever container, a lane waits for its worker's death.
  if (!job.keys.isCluster && (mark.boot === here().boot || mark.host === here().host)) return true;
  return isVisible(mark) && !isRunning(mark);
}

export const describeHold = ({ operation, process }: Hold): string =>
  `${operation}, in process ${parseMark(process).pid} on ${parseMark(process).host}`;

function heldError(hold: Hold, environment: string, { input }: Job<StepInput>): CLIError {
  const message = `An earlier deploy may still be changing ${environment}: ${describeHold(hold)}, which has fallen silent. Nothing was applied. Deploy again once that worker is back, or make sure that it and its programs have stopped, and unlock the environment.`;
  return new CLIError("ENVIRONMENT_LOCKED", message, {
    retry: followUp(input, "environment", "unlock", "-e", environment),
  });
}

export async function holding<Result>(
  job: Job<StepInput>,
  store: ProductStore,
  environment: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const ours: Hold = { operation: job.name, attempt: job.attempt, process: formatMark(markOf(process.pid)) };
  let former: Hold | undefined;
  await store.changeHold(environment, (now) => {
    const isLater = now?.operation === ours.operation && now.attempt > ours.attempt;
    if (now && (isLater || !isOver(now, job))) throw heldError(now, environment, job);
    former = now;
    return ours;
  });
  try {
    if (former) await sleep(REAPING_MS, job.signal);
    return await work();
  } finally {
    const isOurs = (now?: Hold) => now?.operation === ours.operation && now.attempt === ours.attempt;
    // If the server is away, the hold stays, and the next deploy says what to do.
    await store.changeHold(environment, (now) => (isOurs(now) ? undefined : now)).catch(() => {});
  }
}
