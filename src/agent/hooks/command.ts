import { BoundedOutput } from "../../core/bounded-output.ts";
import { own } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { runProcess } from "../../core/process/run.ts";
import { oneLine } from "../../core/text.ts";
import type { HookPayload } from "./events.ts";
import type { CommandHook } from "./hook.ts";
import { type HookOutput, readOutput } from "./output.ts";

const BLOCKING_EXIT_CODE = 2;
const MAX_STDERR_BYTES = 16_000;

/** Enough for the whole of a Write's input, or of a result. */
export const MAX_OUTPUT_BYTES = 8_000_000;

const FOLDER_VARIABLE = /\$\{((?:CLAUDE|BELAY)_\w+_(?:DIR|ROOT))\}/g;

function argvOf({ command, args, shell }: CommandHook, env: Env): string[] {
  const filled = (word: string) => word.replace(FOLDER_VARIABLE, (whole, name) => own(env, name) ?? whole);
  if (args) return [command, ...args].map(filled);
  if (shell === "powershell") return ["pwsh", "-NoProfile", "-Command", command];
  return shell ? ["bash", "--norc", "-c", command] : ["/bin/sh", "-c", command];
}

/** Exit code 2 blocks, whatever was printed beside it. */
function blocking(stdout: string, stderr: string, payload: HookPayload): HookOutput {
  try {
    const { block, halt, message } = readOutput(stdout, payload);
    return { block: block || stderr, halt, message };
  } catch {
    return { block: stderr };
  }
}

/** The payload goes to the command's stdin, never into its line. */
export async function runCommand(
  hook: CommandHook,
  payload: HookPayload,
  given: Env,
  signal: AbortSignal,
): Promise<HookOutput> {
  const env = hook.projectFolder ? { ...given, CLAUDE_PROJECT_DIR: hook.projectFolder } : given;
  const stdout = new BoundedOutput(MAX_OUTPUT_BYTES);
  const stderr = new BoundedOutput(MAX_STDERR_BYTES);
  const end = await runProcess(argvOf(hook, env), {
    cwd: payload.cwd,
    env,
    signal,
    input: `${JSON.stringify(payload)}\n`,
    onStdout: stdout.add,
    onStderr: stderr.add,
  });
  if (end.exitCode === BLOCKING_EXIT_CODE) return blocking(stdout.text(), stderr.text(), payload);
  const output = readOutput(stdout.text(), payload);
  if (end.exitCode === 0) return output;
  // A refusal holds however the command ends.
  const { block, halt, ask, message } = output;
  if ((block ?? halt ?? ask) !== undefined) return { block, halt, ask, message };
  // A guard that is missing or has crashed lets everything through, and its owner should know.
  const how = end.signal ? `it was killed by ${end.signal}.` : `it exited with ${end.exitCode}.`;
  throw new Error(oneLine(`${how} ${stderr.text()}`));
}
