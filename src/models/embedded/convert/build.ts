import { existsSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { CLIError } from "../../../core/errors.ts";
import { makeFolder } from "../../../core/files.ts";
import type { Env } from "../../../core/host.ts";
import { tryLock, waitForLock } from "../../../core/lock.ts";
import type { Watcher } from "../../model.ts";
import { convert } from "./convert.ts";
import { diskFullError, draftsOf, isDiskFull, PartialFile } from "./draft.ts";
import type { WeightsSource } from "./source.ts";

/** How long another process may hold the lock and write nothing. It outlasts all of a download's retries. */
const STALL_MS = 5 * 60_000;

/** Runs `cleanUp` once: after `work`, or at the moment of an interrupt, since the exit does not wait for `work`. */
async function withCleanUp(
  signal: AbortSignal,
  cleanUp: () => void,
  work: () => Promise<void>,
): Promise<void> {
  const isWatching = !signal.aborted;
  signal.addEventListener("abort", cleanUp);
  try {
    signal.throwIfAborted();
    await work();
  } finally {
    signal.removeEventListener("abort", cleanUp);
    if (!(isWatching && signal.aborted)) cleanUp();
  }
}

function isBeingWritten(path: string): boolean {
  const changedAt = (draft: string) => statSync(draft, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return draftsOf(path).some((draft) => Date.now() - changedAt(draft) < STALL_MS);
}

/** Takes the right to build `path`, waiting for as long as another builder gets on. Returns how to release it. */
async function takeTurn(title: string, path: string, { signal, onEvent }: Watcher): Promise<() => void> {
  const lock = `${path}.lock`;
  let release = tryLock(lock);
  while (!release) {
    onEvent({ type: "progress", message: `Waiting for another Belay process, which is building ${title}` });
    release = await waitForLock(lock, STALL_MS, signal);
    if (!release && !isBeingWritten(path))
      throw new CLIError(
        "TIMEOUT",
        `Another process holds ${lock}, but is not building ${title}. Remove that file.`,
      );
  }
  return release;
}

async function build(source: WeightsSource, path: string, env: Env, watcher: Watcher): Promise<void> {
  // With the lock held, any draft is what a killed run left.
  for (const leftover of draftsOf(path)) rmSync(leftover, { force: true });
  const draft = new PartialFile(path);
  const write = async () => {
    await convert(source, draft, env, watcher);
    await draft.keep();
  };
  await withCleanUp(watcher.signal, () => draft.remove(), write).finally(() => draft.close());
}

/** Builds `source` as the GGUF file `path`, unless another process does so first. A failure leaves nothing. */
export async function buildOnce(
  source: WeightsSource,
  path: string,
  env: Env,
  watcher: Watcher,
): Promise<void> {
  try {
    makeFolder(dirname(path));
    const release = await takeTurn(source.title, path, watcher);
    await withCleanUp(watcher.signal, release, async () => {
      if (!existsSync(path)) await build(source, path, env, watcher);
    });
  } catch (error) {
    throw isDiskFull(error) ? diskFullError(path) : error;
  }
}
