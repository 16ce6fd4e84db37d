import { BoundedOutput } from "../../core/bounded-output.ts";
import type { ProcessEnd } from "../../core/run-process.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";
import type { Plan, ToolContext, ToolOutput } from "../tool.ts";
import { asOwnChanges } from "./freshness.ts";

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 600_000;
const MAX_OUTPUT_BYTES = 30_000;

/** Linux refuses a longer argument. */
const MAX_COMMAND_BYTES = 128_000;

function failureOf({ timedOut, exitCode, signal }: ProcessEnd, timeoutMs: number): string | undefined {
  if (timedOut) return `Timed out after ${timeoutMs} ms, and was stopped.`;
  if (signal) return `Killed by ${signal}.`;
  return exitCode === 0 ? undefined : `Exit code ${exitCode}.`;
}

async function runLine(line: string, timeoutMs: number, context: ToolContext): Promise<ToolOutput> {
  const output = new BoundedOutput(Math.min(MAX_OUTPUT_BYTES, context.maxResultBytes));
  const end = await context.workspace.shell(line, {
    signal: context.signal,
    timeoutMs,
    onOutput: output.add,
  });
  const failure = failureOf(end, timeoutMs);
  return {
    text: [output.text().trimEnd(), failure].filter(Boolean).join("\n"),
    isError: failure !== undefined,
  };
}

export function planBash(
  { command, timeout }: { command: string; timeout?: number },
  context: ToolContext,
): Plan {
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new Error(
      `The command is over the limit of ${MAX_COMMAND_BYTES} bytes. Write it to a file, and run that.`,
    );
  }
  const parts = analyseShell(command, context.workspace);
  const run = () => runLine(command, Math.min(timeout || DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS), context);
  return {
    action: { kind: "shell", tool: "Bash", line: command, parts },
    run: parts.every((part) => part.effect === "read") ? run : () => asOwnChanges(context, run),
  };
}
