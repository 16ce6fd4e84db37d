// For work on a whole resource, outside any shell line.

import { printable } from "../../core/text.ts";

/** No line is running, so there is nothing to cancel. */
export const NEVER: AbortSignal = new AbortController().signal;

/** For something that was given no mode. */
export const USUAL_MODES = { file: 0o644, directory: 0o755, link: 0o777 };

const MAX_NAMED = 20;

/** A list of files for a message. */
export function nameSome(names: readonly string[]): string {
  const named = printable(names.slice(0, MAX_NAMED).join(", "));
  return names.length > MAX_NAMED ? `${named}, and ${names.length - MAX_NAMED} more` : named;
}
