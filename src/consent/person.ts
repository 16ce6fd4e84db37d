import { CLIError } from "../core/errors.ts";
import type { Env } from "../core/host.ts";
import { inAgentShell } from "./judge.ts";

/** Refuses, in the agent's shell, what only a person may do. */
export function requirePerson(env: Env, what: string): void {
  if (!inAgentShell(env)) return;
  const agent = "Do not try this another way. Tell the person what you need.";
  throw new CLIError("APPROVAL_REQUIRED", `Only a person can ${what}, and this is the agent's shell.`, {
    agent,
  });
}
