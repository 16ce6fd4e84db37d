import { copyFileSync, existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { CLIError } from "../core/errors.ts";
import { realPath } from "../core/files.ts";
import type { Job } from "../operations/job.ts";
import { checkLinks, hashFolder, storeFolder } from "./archive.ts";
import { checkOut } from "./checkout.ts";
import { deployBuild, previewBuild } from "./deploy-job.ts";
import { followUp, type StepInput, stepJob } from "./job.ts";
import type { Rollout } from "./release.ts";
import { shortCommit } from "./repository.ts";
import type { Build, ProductStore } from "./store.ts";
import { runLogged } from "./tools.ts";

/** What a preview's build is called. No stored build has this number. */
const PREVIEW_VERSION = "0";

export interface BuildInput extends StepInput {
  branch?: string;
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

async function sourceOf(job: Job<BuildInput>): Promise<string> {
  const { source } = job.input;
  job.progress(`Checking out ${shortCommit(source.commit)}`);
  return checkOut(source, join(job.folder(), "source"), job);
}

function recordOf({ input }: Job<BuildInput>, made: Pick<Build, "version" | "sha256" | "archive">): Build {
  const { source, branch } = input;
  const createdAt = new Date().toISOString();
  return { ...made, commit: source.commit, path: source.path, branch, createdAt, wasDeployed: false };
}

async function build(job: Job<BuildInput>, store: ProductStore): Promise<Build> {
  const { service } = job.input;
  const folder = await sourceOf(job);
  const version = await store.nextBuildNumber(service);
  job.progress(`Building version ${version}`);
  const artifact = await make(job, folder, version);
  job.progress("Storing the artifact");
  const sha256 = await hashFolder(artifact);
  const archive = await storeFolder(artifact, job.artifacts, job.folder());
  const built = recordOf(job, { version, sha256, archive });
  // A build that was cancelled must not become the latest.
  job.signal.throwIfAborted();
  await store.addVersion("builds", service, built);
  return built;
}

/** Builds and plans. It takes no number and stores nothing, so no later deploy can take it for a version. */
async function preview(job: Job<BuildInput>, store: ProductStore, rollout: Rollout) {
  const folder = await sourceOf(job);
  job.progress("Building a preview");
  const artifact = await make(job, folder, PREVIEW_VERSION);
  checkLinks(artifact);
  const built = recordOf(job, { version: PREVIEW_VERSION, sha256: await hashFolder(artifact), archive: "" });
  await job.report({ artifacts: [{ commit: built.commit, sha256: built.sha256 }] });
  await store.noteOperation("deploy", job.input.service, job.name);
  return previewBuild(job, store, built, rollout, artifact);
}

export const buildJob = stepJob<BuildInput>("build", async (job, store) => {
  const { service, config, rollout, firstEnvironment } = job.input;
  if (rollout?.planOnly) return preview(job, store, rollout);
  const built = await build(job, store);
  const { version, branch, commit, sha256 } = built;
  await job.report({ version, artifacts: [{ branch, commit, sha256 }] });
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
