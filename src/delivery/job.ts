import { isAbsolute } from "node:path";
import { amend, toCLIError } from "../core/errors.ts";
import { shellLine } from "../core/text.ts";
import type { Job, JobFunction } from "../operations/job.ts";
import type { JobOutcome } from "../operations/operation.ts";
import type { CodeSource } from "./checkout.ts";
import type { ServiceConfig } from "./config.ts";
import { type DeliveryStep, ProductStore } from "./store.ts";

/** What every step is told. It is all that a worker knows of the project, and was trusted before it was queued. */
export interface StepInput {
  /** Names the product in the store. */
  key: string;
  service: string;
  /** `<org>.<product>.<service>`. */
  name: string;
  config: ServiceConfig;
  source: CodeSource;
  /** What a follow-up command must repeat, such as `--cwd`. */
  flags: string[];
}

export const followUp = ({ flags }: Pick<StepInput, "flags">, ...words: string[]): string =>
  shellLine(["belay", ...words, ...flags]);

/** Makes a job of a step. A failure that names no better command points to the log. */
export function stepJob<Input extends StepInput>(
  step: DeliveryStep,
  work: (job: Job<Input>, store: ProductStore) => Promise<JobOutcome>,
): JobFunction<Input> {
  return async (job) => {
    // A checkout lacks the ignored files of a local clone, but its commands can still reach them.
    if (isAbsolute(job.input.source.repository)) job.maskFilesIn(job.input.source.repository);
    const store = new ProductStore(job, job.input.key);
    await store.noteOperation(step, job.input.service, job.name);
    return work(job, store).catch((thrown) => {
      const error = toCLIError(thrown);
      throw amend(error, { retry: error.retry ?? `belay logs ${step} ${job.name}` });
    });
  };
}
