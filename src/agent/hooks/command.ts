import { BoundedOutput } from "../../core/bounded-output.ts";
import type { Env } from "../../core/host.ts";
import { runProcess } from "../../core/process/run.ts";
import { oneLine } from "../../core/text.ts";
import type { HookPayload } from "./events.ts";
import type { CommandHook } from "./hook.ts";

const BLOCKING_EXIT_CODE = 2;
const MAX_STDERR_BYTES = 16_000;

/** Resolves to the command's stderr if it blocks. The payload goes to its stdin, never into its line. */
export async function runCommand(
  { command }: CommandHook,
  payload: HookPayload,
  env: Env,
  signal: AbortSignal,
): Promise<string | undefined> {
  const stderr = new BoundedOutput(MAX_STDERR_BYTES);
  const end = await runProcess(["/bin/sh", "-c", command], {
    cwd: payload.cwd,
    env,
    signal,
    input: `${JSON.stringify(payload)}\n`,
    onStdout() {},
    onStderr: stderr.add,
  });
  if (end.exitCode === BLOCKING_EXIT_CODE) return stderr.text();
  if (end.exitCode === 0) return undefined;
  // A guard that is missing or has crashed lets everything through, and its owner should know.
  const how = end.signal ? `it was killed by ${end.signal}.` : `it exited with ${end.exitCode}.`;
  throw new Error(oneLine(`${how} ${stderr.text()}`));
}
