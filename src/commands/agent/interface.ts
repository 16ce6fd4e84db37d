import { CLIError, UsageError } from "../../core/errors.ts";
import { drawFirstFrame } from "../../faces/tui/first-frame.ts";
import type { InterfaceOptions } from "../../faces/tui/interface.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import type { PromptFlags } from "./options.ts";

function refuseHeadlessFlags({ timeout, output, outputVersion, verbose }: PromptFlags): void {
  const given = {
    "--timeout": timeout !== undefined,
    "--output": output !== undefined,
    "--output-version": outputVersion !== undefined,
    "--verbose": verbose,
  };
  const [flag] = Object.entries(given).find(([, isGiven]) => isGiven) ?? [];
  if (flag) throw new UsageError(`${flag} is for a single run. Give a prompt with -p, or leave it out.`);
}

type Prepared = Pick<InterfaceOptions, "request" | "belay" | "images" | "worktree">;

export async function openInterface(inv: CLIInvocation<PromptFlags>, prepared: Prepared) {
  const { cwd, env, secrets, signal, flags } = inv;
  const streams = inv.terminal?.streams;
  refuseHeadlessFlags(flags);
  if (!streams || env.TERM === "dumb")
    throw new CLIError("USAGE", "This terminal cannot move its cursor, so give Belay a prompt with -p.");
  const drawn = drawFirstFrame({ cwd, env }, streams);
  const { runInterface } = await import("../../faces/tui/start.ts");
  await runInterface({
    site: { cwd, env, secrets, signal },
    ...prepared,
    streams,
    drawn,
    prompt: inv.texts[0],
    picksSession: flags.pick,
    onboarding: flags.onboarding,
  });
  return new IOResult();
}
