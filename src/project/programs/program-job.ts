import { CLIError } from "../../core/errors.ts";
import { runCommandJob } from "../../operations/command-job.ts";
import type { Job } from "../../operations/job.ts";
import type { JobOutcome } from "../../operations/operation.ts";
import { readManifest } from "../manifest.ts";
import { openProject } from "../project.ts";
import { type HandedInstall, trustedInstall } from "./installs.ts";

/** Runs a long-running leaf of a program that `belay.yaml` installs, if that is still the one whose gate was passed. */
export async function programJob(job: Job): Promise<JobOutcome> {
  const { head, folder, grants, fingerprint } = job.handoff as HandedInstall;
  const { env, secrets, signal, log } = job;
  const project = await openProject({ cwd: folder, env, secrets, signal, warn: log }, grants);
  const manifest = await readManifest(folder);
  const entry = manifest?.entries.find((each) => each.head === head);
  const program = manifest && entry && (await (await trustedInstall(entry, manifest, project))?.open());
  if (!program || program.fingerprint !== fingerprint)
    throw new CLIError(
      "CONSENT_MISMATCH",
      `'${head}' or its config has changed since it was called. Nothing ran.`,
    );
  return runCommandJob(program, job);
}
