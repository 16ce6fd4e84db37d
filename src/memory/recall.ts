import { messageOf } from "../core/errors.ts";
import { secretScrubber } from "../core/secret-patterns.ts";
import { ellipsize, plural } from "../core/text.ts";
import type { MemoryContext } from "./context.ts";
import { indexLines, readScope, storedIndex } from "./folder.ts";
import { MEMORY_SCOPES, type MemoryScope, memoryFolder } from "./scopes.ts";

const MAX_LINES = 200;
const MAX_BYTES = 25_000;
const MAX_LINE_LENGTH = 1000;

function bounded(lines: string[]): string[] {
  let bytes = 0;
  const shown = lines
    .slice(0, MAX_LINES)
    .map((line) => ellipsize(line, MAX_LINE_LENGTH))
    .filter((line) => {
      bytes += Buffer.byteLength(line) + 1;
      return bytes <= MAX_BYTES;
    });
  const rest = lines.length - shown.length;
  return rest ? [...shown, `[${plural(rest, "more line")}. MemoryList finds every entry.]`] : shown;
}

/** The entries can be listed without the stored index, so a fault in it need not stop a session. */
function readableIndex(context: MemoryContext, folder: string): string[] {
  try {
    return storedIndex(folder);
  } catch (error) {
    context.warn(`Your own lines in the memory index are left out. ${messageOf(error)}`);
    return [];
  }
}

function indexOf(context: MemoryContext, scope: MemoryScope): string {
  const folder = memoryFolder(context, scope);
  const lines = indexLines(folder, readableIndex(context, folder), readScope(context, scope));
  if (lines.length === 0) return "";
  const scrubbed = secretScrubber(context)(lines.join("\n")).split("\n");
  return [`<memory scope="${scope}">`, ...bounded(scrubbed), "</memory>"].join("\n");
}

/** The start of each scope's index, for a system prompt. Empty if nothing is remembered. */
export function recall(context: MemoryContext): string {
  return MEMORY_SCOPES.map((scope) => indexOf(context, scope))
    .filter(Boolean)
    .join("\n");
}
