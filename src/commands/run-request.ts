import { modeOfFlags } from "../app/modes.ts";
import type { RunRequest } from "../app/open-run.ts";
import type { RunOptions } from "../app/run-options.ts";
import { UsageError } from "../core/errors.ts";
import { splitRuleList } from "../gate/rules.ts";
import type { CLIInvocation } from "../program/invocation.ts";
import { requirePerson } from "./person.ts";
import type { PromptFlags, RunFlags } from "./prompt.ts";

type RequestFlags = RunFlags & Partial<PromptFlags>;

function checkRanges({ maxTurns, maxTokens, thinking, timeout }: RequestFlags): void {
  const ranges = {
    "--max-turns": [maxTurns, 1],
    "--max-tokens": [maxTokens, 1],
    "--thinking": [thinking, 0],
    "--timeout": [timeout, 0],
  };
  for (const [name, [value, least = 0]] of Object.entries(ranges)) {
    if (value !== undefined && value < least)
      throw new UsageError(`${name} must be ${least} or more, not ${value}.`);
  }
}

async function optionsOf(inv: CLIInvocation<RequestFlags>): Promise<RunOptions> {
  const { flags, globals } = inv;
  // A second agent would answer to a policy of the first one's choosing.
  requirePerson(inv.env, "start another agent");
  checkRanges(flags);
  const permissionMode = modeOfFlags(globals.yes, flags.permissionMode);
  if (flags.workspace === "virtual" && flags.sandbox)
    throw new UsageError("--sandbox is for the host's shell, so it cannot go with --workspace virtual.");
  const { model, provider, apiUrl, openaiApiUrl, maxTurns, maxTokens, thinking, timeout } = flags;
  const { systemPrompt, appendSystemPrompt, brief, verbose, jsonSchema } = flags;
  return {
    ...{ model, provider, apiUrl, openaiApiUrl, maxTurns, maxTokens, thinking, timeout },
    ...{ systemPrompt, appendSystemPrompt, brief, verbose, trust: globals.trust },
    oauth: flags.oauth || undefined,
    openai: flags.openai || undefined,
    permissionMode,
    sandbox: flags.sandbox,
    workspace: flags.workspace,
    mcpConfig: flags.mcpConfig,
    allowedTools: flags.allowedTools.flatMap(splitRuleList),
    disallowedTools: flags.disallowedTools.flatMap(splitRuleList),
    jsonSchema:
      jsonSchema === undefined
        ? undefined
        : (await import("../faces/answer-schema.ts")).parseAnswerSchema(jsonSchema),
  };
}

export async function requestOf(inv: CLIInvocation<RequestFlags>): Promise<RunRequest> {
  const { resume, apiKey, authToken, openaiApiKey } = inv.flags;
  return {
    options: await optionsOf(inv),
    session: { resume, sessionId: inv.globals.sessionId },
    keys: { apiKey, authToken, openaiApiKey },
  };
}
