import { UsageError } from "../../core/errors.ts";
import { runBridge } from "../../faces/bridge/start.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import type { RunRequest } from "../../run/open.ts";
import type { PromptFlags } from "./options.ts";

function refuseOtherFaces({ flags, globals }: CLIInvocation<PromptFlags>): void {
  const given = {
    "-p": flags.print !== undefined,
    "--image": flags.image.length > 0,
    "--json-schema": flags.jsonSchema !== undefined,
    "--output": flags.output !== undefined,
    "--json": globals.json,
    "--onboarding": flags.onboarding,
  };
  const flag = Object.entries(given).find(([, isGiven]) => isGiven)?.[0];
  if (flag)
    throw new UsageError(`${flag} cannot go with --ndjson, whose prompts and answers are lines of JSON.`);
}

export async function openBridge(inv: CLIInvocation<PromptFlags>, request: RunRequest): Promise<IOResult> {
  refuseOtherFaces(inv);
  return new IOResult({ exitCode: await runBridge(inv, request, inv.flags.permissionCallbacks) });
}
