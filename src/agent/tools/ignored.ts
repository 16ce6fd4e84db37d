// Tells the model when a search would have found more in the files that the project ignores.

import type { IgnoredFiles, Visitor } from "../../workspace/workspace.ts";
import type { ToolContext } from "../agent.ts";
import { endsWithin, shownPath } from "./listing.ts";

const MAX_NAMED = 3;

/** A search that found nothing is worth a longer second look, since it would mislead. */
const AFTER_NOTHING = { timeoutMs: 5000, ignored: { except: [] } };

/** Nearly every word occurs among a project's dependencies and compiled files. That is no news beside real results. */
const AFTER_RESULTS = {
  timeoutMs: 1000,
  ignored: { except: ["node_modules", ".venv", "venv", "vendor", "target", "__pycache__"] },
};

/** The same search again, through ignored files too. It visits the path of each file that matches. */
type SecondLook = (ignored: IgnoredFiles, visit: Visitor<string>, signal: AbortSignal) => Promise<void>;

/** A note to follow the results, or none. `found` is all that the search gave. What Read would refuse never counts. */
export async function ignoredNotes(
  found: ReadonlySet<string>,
  look: SecondLook,
  { workspace, signal, mayRead }: ToolContext,
): Promise<string[]> {
  const { timeoutMs, ignored } = found.size ? AFTER_RESULTS : AFTER_NOTHING;
  const names: string[] = [];
  function visit(path: string): boolean {
    if (!found.has(path) && mayRead(path)) names.push(shownPath(path, workspace));
    return names.length <= MAX_NAMED;
  }
  // A fault among files that nobody asked for must not cost the results.
  const hasEnded = await endsWithin(timeoutMs, signal, (own) => look(ignored, visit, own)).catch(() => false);
  signal.throwIfAborted();
  const advice = "Set no_ignore to include them.";
  if (names.length === 0) return hasEnded || found.size ? [] : [`[Ignored files were left out. ${advice}]`];
  const named = names.sort().slice(0, MAX_NAMED).join(", ");
  return [`[Ignored files match: ${named}${names.length > MAX_NAMED ? " and more" : ""}. ${advice}]`];
}
