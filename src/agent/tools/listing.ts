// What the tools that name files have in common: how a path is shown, and how long a look may take.

import { relative } from "node:path";
import { untilAborted, withTimeout } from "../../core/abort.ts";
import { isCLIError } from "../../core/errors.ts";
import { isInside } from "../../core/folders.ts";
import { tookTooLong } from "../../workspace/workspace.ts";

/** After this, Grep and Glob give what they have found. */
export const SEARCH_MS = 30_000;

export const STOPPED_NOTE =
  "[The search took too long and was stopped, so there may be more. Narrow the path.]";

/** Relative inside the working directory, which saves tokens on every line of a listing. */
export function shownPath(path: string, { cwd }: { cwd: string }): string {
  return isInside(path, cwd) ? relative(cwd, path) : path;
}

/** Stops `look` when time is up, and says whether it had ended by then. */
export async function endsWithin(
  timeoutMs: number,
  signal: AbortSignal,
  look: (signal: AbortSignal) => Promise<void>,
): Promise<boolean> {
  try {
    await withTimeout({ timeoutMs, reason: tookTooLong, signal }, (own) => untilAborted(look(own), own));
    return true;
  } catch (error) {
    signal.throwIfAborted();
    if (isCLIError(error) && error.code === "TIMEOUT") return false;
    throw error;
  }
}
