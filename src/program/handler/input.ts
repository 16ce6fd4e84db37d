import { UsageError } from "../../core/errors.ts";
import type { CallContext } from "../caller.ts";
import type { SpecNode } from "../node.ts";
import type { ParsedCommand } from "../scan.ts";

/** How long an open pipe may stay silent before a read goes on without it. */
const PATIENCE_MS = 1000;

/** A write waits this much longer, and then fails. Some callers leave the pipe open and never write to it. */
const WRITE_PATIENCE_SECONDS = 30;

/** What was piped to a command: null for nothing, and `silent` for a pipe that was given up on. With `isNeeded` it waits as a write does. */
export function readInput(
  where: CallContext,
  { path, globals, argv }: ParsedCommand,
  isNeeded = false,
): Uint8Array | null | "silent" {
  const leaf = path.at(-1) as SpecNode;
  const { warn } = where.reporter(globals);
  // A lone dash asks for standard input as plainly as --stdin does.
  const isWanted = leaf.stdin !== undefined || globals.stdin || argv.includes("-");
  let input = where.readPipedInput(isWanted ? Infinity : PATIENCE_MS);
  if (input === "silent" && (leaf.write || isNeeded)) {
    warn("Waiting for standard input. If there is none, end the line with </dev/null.");
    input = where.readPipedInput(WRITE_PATIENCE_SECONDS * 1000);
    if (input === "silent")
      throw new UsageError(
        `Nothing arrived on standard input in ${WRITE_PATIENCE_SECONDS} seconds, and this command ${isNeeded ? "reads it" : "makes changes"}. Pass --stdin to wait, or </dev/null to go without.`,
      );
  }
  if (input === "silent")
    warn("Nothing arrived on standard input, so it is ignored. Pass --stdin to wait for it.");
  if (input === "none" && globals.stdin)
    throw new UsageError("--stdin was given, but nothing was piped. Pipe the input, or leave the flag out.");
  const bytes = typeof input === "string" ? null : input;
  if (leaf.stdin === "required" && !bytes?.length)
    throw new UsageError("This command needs standard input, and none was piped to it. Nothing ran.");
  return input === "silent" ? input : bytes;
}
