import { CLIError, UsageError } from "../../core/errors.ts";
import { runInterface } from "../../faces/tui/start.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import type { Program } from "../../program/program.ts";
import type { RunRequest } from "../../run/run.ts";
import type { PromptFlags } from "./options.ts";

function refuseHeadlessFlags({ image, timeout, output, outputVersion, verbose }: PromptFlags): void {
  const given = {
    "--image": image.length > 0,
    "--timeout": timeout !== undefined,
    "--output": output !== undefined,
    "--output-version": outputVersion !== undefined,
    "--verbose": verbose,
  };
  const [flag] = Object.entries(given).find(([, isGiven]) => isGiven) ?? [];
  if (flag) throw new UsageError(`${flag} is for a single run. Give a prompt with -p, or leave it out.`);
}

export async function openInterface(inv: CLIInvocation<PromptFlags>, request: RunRequest, belay: Program) {
  const { cwd, env, secrets, signal, flags } = inv;
  const streams = inv.terminal?.streams;
  refuseHeadlessFlags(flags);
  if (!streams || env.TERM === "dumb")
    throw new CLIError("USAGE", "This terminal cannot move its cursor, so give Belay a prompt with -p.");
  await runInterface({
    site: { cwd, env, secrets, signal },
    request,
    streams,
    belay,
    onboarding: flags.onboarding,
  });
  return new IOResult();
}
