import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { BoundedOutput } from "../../core/bounded-output.ts";
import type { Context } from "../../core/context.ts";
import { amend, CLIError, isCLIError } from "../../core/errors.ts";
import { ifExists } from "../../core/files.ts";
import { tempFolder } from "../../core/folders.ts";
import { MIB, tooLarge } from "../../core/limits.ts";
import { NO_OTHER_REPOSITORY } from "../../core/process/git.ts";
import { runProcess } from "../../core/process/run.ts";
import { oneLine } from "../../core/text.ts";

const GIT_TIMEOUT_SECONDS = 300;

/** For what is fetched, and again for what is checked out, since a small pack can hold a vast tree. */
const MAX_BYTES = 1024 * MIB;
const MAX_FILES = 200_000;
const POLL_MS = 200;

/** No hook runs, no helper program is a transport, and the bytes are the author's on every machine. */
const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "protocol.ext.allow=never",
  "core.autocrlf=false",
  // What arrives stays one file, whose size can be watched.
  "fetch.unpackLimit=1",
];

const UNREACHABLE = /could not resolve|failed to connect|couldn't connect|unreachable|timed out/i;

export interface RemoteRepository {
  url: string;
  /** A branch, a tag or a whole commit id. */
  ref?: string;
  /** A folder or a file in it. */
  path?: string;
  /** Names it in errors. */
  shown: string;
}

function packedBytes(folder: string): number {
  const packs = join(folder, ".git/objects/pack");
  const sizes = ifExists(() => readdirSync(packs).map((name) => statSync(join(packs, name)).size)) ?? [];
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** Takes the output of `git ls-tree -r --long` as it comes, and stops it at the limits. */
function treeMeter(shown: string, stopper: AbortController): (chunk: Buffer) => void {
  let files = 0;
  let bytes = 0;
  let unfinished = "";
  return (chunk) => {
    const lines = `${unfinished}${chunk}`.split("\n");
    unfinished = lines.pop() ?? "";
    files += lines.length;
    for (const line of lines) bytes += Number(/ (\d+)\t/.exec(line)?.[1] ?? 0);
    if (bytes > MAX_BYTES) stopper.abort(tooLarge(shown, MAX_BYTES));
    if (files > MAX_FILES)
      stopper.abort(new CLIError("TOO_LARGE", `${shown} is over the limit of ${MAX_FILES} files.`));
  };
}

async function checkOut(
  { url, ref = "HEAD", shown }: RemoteRepository,
  folder: string,
  site: Context,
): Promise<void> {
  const env = {
    ...site.env,
    ...NO_OTHER_REPOSITORY,
    GIT_OBJECT_DIRECTORY: undefined,
    GIT_TERMINAL_PROMPT: "0",
  };
  const stopper = new AbortController();
  async function git(cwd: string, args: string[], onStdout = (_chunk: Buffer) => {}): Promise<void> {
    const errors = new BoundedOutput(2000);
    const { exitCode, timedOut } = await runProcess(
      ["git", ...SETTINGS.flatMap((each) => ["-c", each]), ...args],
      {
        cwd,
        env,
        signal: AbortSignal.any([site.signal, stopper.signal]),
        timeoutMs: GIT_TIMEOUT_SECONDS * 1000,
        onStdout,
        onStderr: errors.add,
      },
    );
    stopper.signal.throwIfAborted();
    if (timedOut)
      throw new CLIError("TIMEOUT", `Fetching ${shown} took over ${GIT_TIMEOUT_SECONDS} seconds.`);
    if (exitCode !== 0 && UNREACHABLE.test(errors.text()))
      throw new CLIError(
        "FAILED",
        `Cannot reach ${shown}. Is this machine offline? Git says: ${oneLine(errors.text())}`,
      );
    if (exitCode !== 0)
      throw new CLIError("FAILED", `Cannot fetch ${shown}. Git says: ${oneLine(errors.text())}`);
  }
  await git("/", ["init", "--quiet", "--template=", folder]);
  const watch = setInterval(() => {
    if (packedBytes(folder) > MAX_BYTES) stopper.abort(tooLarge(shown, MAX_BYTES));
  }, POLL_MS);
  // Unlike a clone, a fetch takes a commit's id too.
  await git(folder, ["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, ref]).finally(() =>
    clearInterval(watch),
  );
  await git(folder, ["ls-tree", "-r", "--long", "FETCH_HEAD"], treeMeter(shown, stopper));
  await git(folder, ["checkout", "--quiet", "FETCH_HEAD"]);
}

/**
 * Checks a repository out for as long as `work` takes. Git's own credentials apply, so it may be private.
 * `renamed` takes the temporary folder out of a message.
 */
export async function withCheckout<Result>(
  repository: RemoteRepository,
  site: Context,
  work: (root: string, renamed: (text: string) => string) => Promise<Result>,
): Promise<Result> {
  const temp = mkdtempSync(join(tempFolder(site.env), "belay-skills-"));
  const remove = () => rmSync(temp, { recursive: true, force: true });
  // An interrupted command exits without waiting for its handler.
  process.on("exit", remove);
  // A skill at the top of a repository may be known only by that repository's name.
  const name = posix.basename(repository.url.replace(/(\/?\.git)?\/*$/, "")).replace(/^\.*$|[^\w.-]/g, "-");
  const root = join(temp, name);
  const renamed = (text: string) => text.replaceAll(`${temp}/`, "");
  try {
    await checkOut(repository, root, site);
    return await work(root, renamed);
  } catch (error) {
    throw isCLIError(error) ? amend(error, { message: renamed(error.message) }) : error;
  } finally {
    process.off("exit", remove);
    remove();
  }
}
