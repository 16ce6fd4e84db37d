import { copyFileSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { CLIError } from "../core/errors.ts";
import { realPath } from "../core/files.ts";
import type { Job } from "../operations/job.ts";
import { hashFolder, storeFolder } from "./archive.ts";
import { checkOut } from "./checkout.ts";
import { deployBuild, type Rollout } from "./deploy-job.ts";
import { followUp, type StepInput, stepJob } from "./job.ts";
import { shortCommit } from "./repository.ts";
import type { Build, ProductStore } from "./store.ts";
import { runLogged } from "./tools.ts";

export interface BuildInput extends StepInput {
  /** With `--deploy`. */
  rollout?: Rollout;
  /** What the follow-up `deploy` suggests. */
  firstEnvironment?: string;
}

/** The image stays with Docker. The artifact names it, in the files `image` and `image-id`. */
function dockerBuild(tag: string, output: string): string[] {
  writeFileSync(join(output, "image"), tag);
  return ["docker", "build", "--tag", tag, "--iidfile", join(output, "image-id"), "."];
}

/** The folder that `artifact` names. A single file is put in `output`. */
function declaredArtifact(folder: string, artifact: string, output: string): string {
  const path = realPath(join(folder, artifact));
  if (!existsSync(path))
    throw new CLIError(
      "BUILD_FAILED",
      `The build left no '${artifact}', which belay.yaml names as its artifact.`,
    );
  if (statSync(path).isDirectory()) return path;
  copyFileSync(path, join(output, basename(artifact)));
  return output;
}

/** Runs the build in a checkout, and gives the artifact's folder. */
async function make(job: Job<BuildInput>, folder: string, version: string): Promise<string> {
  const { service, name, config, source } = job.input;
  const { run, artifact } = config.build ?? {};
  const output = join(job.folder(), "artifact");
  mkdirSync(output);
  const isDocker = !run && !artifact;
  if (isDocker && !existsSync(join(folder, "Dockerfile"))) {
    const message = `Nothing says how to build ${service}. Give it "build: { run: COMMAND, artifact: FOLDER }" in belay.yaml, or commit a Dockerfile.`;
    throw new CLIError("NOT_CONFIGURED", message, { retry: "belay docs dbd" });
  }
  const command = isDocker
    ? dockerBuild(`${name.toLowerCase().replaceAll(".", "-")}:${version}`, output)
    : run;
  const variables = {
    BELAY_SERVICE: service,
    BELAY_VERSION: version,
    BELAY_COMMIT: source.commit,
    BELAY_ARTIFACT: output,
  };
  if (command) await runLogged("BUILD_FAILED", { run: command, cwd: folder, variables }, job);
  return artifact ? declaredArtifact(folder, artifact, output) : output;
}

async function build(job: Job<BuildInput>, store: ProductStore): Promise<Build> {
  const { service, source } = job.input;
  const { commit, path } = source;
  job.progress(`Checking out ${shortCommit(commit)}`);
  const folder = await checkOut(source, join(job.folder(), "source"), job);
  const version = await store.nextBuildNumber(service);
  job.progress(`Building version ${version}`);
  const artifact = await make(job, folder, version);
  job.progress("Storing the artifact");
  const sha256 = await hashFolder(artifact);
  const archive = await storeFolder(artifact, job.artifacts, job.folder());
  const built = {
    version,
    commit,
    path,
    sha256,
    archive,
    createdAt: new Date().toISOString(),
    wasDeployed: false,
  };
  // A build that was cancelled must not become the latest.
  job.signal.throwIfAborted();
  await store.addVersion("builds", service, built);
  return built;
}

export const buildJob = stepJob<BuildInput>("build", async (job, store) => {
  const { service, config, rollout, firstEnvironment } = job.input;
  const built = await build(job, store);
  const { version, commit, sha256 } = built;
  await job.report({ version, artifacts: [{ commit, sha256 }] });
  if (rollout) {
    await store.noteOperation("deploy", service, job.name);
    return deployBuild(job, store, built, rollout);
  }
  const next =
    config.deploy && firstEnvironment
      ? followUp(job.input, "deploy", service, "--version", version, "-e", firstEnvironment)
      : undefined;
  return { message: `Built ${service} version ${version}.`, next };
});
