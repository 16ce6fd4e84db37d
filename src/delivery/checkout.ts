import { existsSync } from "node:fs";
import { join } from "node:path";
import { CLIError } from "../core/errors.ts";
import { makeFolder } from "../core/files.ts";
import type { Secrets } from "../core/secrets.ts";
import { shortCommit } from "./repository.ts";
import { type JobContext, runQuietly } from "./tools.ts";

const SHA1_LENGTH = 40;

/** Where a service's code comes from. */
export interface CodeSource {
  /** Whatever `git fetch` takes: a path or a URL. */
  repository: string;
  commit: string;
  /** The service's folder in it. */
  path: string;
}

/** Makes `folder` hold the commit and nothing else, and gives the service's folder there. */
export async function checkOut(
  { repository, commit, path }: CodeSource,
  folder: string,
  where: JobContext & { secrets: Secrets },
): Promise<string> {
  const isReused = existsSync(folder);
  makeFolder(folder, 0o700);
  const git = (...args: string[]) =>
    runQuietly("CHECKOUT_FAILED", { run: ["git", ...args], cwd: folder }, where);
  await git(
    "init",
    "--quiet",
    "--template=",
    `--object-format=${commit.length > SHA1_LENGTH ? "sha256" : "sha1"}`,
  );
  await git("fetch", "--quiet", "--no-auto-gc", "--depth=1", "--", repository, commit);
  await git("checkout", "--quiet", "--force", "--detach", commit);
  if (isReused) await git("clean", "--quiet", "-ffdx");
  return folderIn(folder, path, commit);
}

/** A folder that `belay.yaml` names, which the commit must have. */
export function folderIn(base: string, path: string, commit: string): string {
  const folder = join(base, path);
  if (existsSync(folder)) return folder;
  const message = `Commit ${shortCommit(commit)} has no '${path}'. Commit and push it, or correct belay.yaml.`;
  throw new CLIError("NOT_FOUND", message, { retry: "git status" });
}
