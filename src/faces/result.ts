import type { Outcome } from "../agent/outcome.ts";
import { CLIError, toEnvelope } from "../core/errors.ts";
import { plural, printable, shellLine } from "../core/text.ts";
import { addUsage, NO_USAGE, type Usage } from "../models/message.ts";
import { totalCost } from "../models/prices.ts";
import { IOResult } from "../program/invocation.ts";
import type { Run } from "../run/run.ts";
import type { Session } from "../sessions/session.ts";
import type { CheckedAnswer } from "./answer-schema.ts";

const OUTPUT_VERSION = "1";

export type Stopped = Extract<Outcome, { status: "stopped" }> & { answer?: CheckedAnswer };

type FlagValue = string | number | boolean | string[] | undefined;

/** `options` holds no key, and its `trust` is what was relied on, not what was typed. */
function flagsOf({ options, project }: Run): Record<string, FlagValue> {
  return {
    "--cwd": project.cwd !== project.env.PWD && project.cwd,
    "--model": options.model,
    "--provider": options.provider,
    "--api-url": options.apiUrl,
    "--openai-api-url": options.openaiApiUrl,
    "--oauth": options.oauth,
    "--openai": options.openai,
    "--permission-mode": options.permissionMode,
    "--allowed-tools": options.allowedTools,
    "--disallowed-tools": options.disallowedTools,
    "--trust": project.trust.given === true,
    "--sandbox": options.sandbox,
    "--workspace": options.workspace,
    "--add-dir": options.addDir,
    "--mcp-config": options.mcpConfig,
    "--max-turns": options.maxTurns,
    "--fallback-model": options.fallbackModels,
    "--until": options.until,
    "--effort": options.effort,
    "--max-cost": options.maxCost,
    "--max-tokens": options.maxTokens,
    "--timeout": options.timeout,
    "--thinking": options.thinking,
    "--system-prompt": options.systemPrompt,
    "--append-system-prompt": options.appendSystemPrompt,
    "--json-schema": options.jsonSchema && JSON.stringify(options.jsonSchema),
    "--brief": options.brief,
    "--verbose": options.verbose,
  };
}

function wordsOf(flag: string, value: FlagValue): string[] {
  if (value === undefined || typeof value === "boolean") return value ? [flag] : [];
  const texts = [value].flat().map(String);
  return texts.flatMap((text) => (text.startsWith("-") ? [`${flag}=${text}`] : [flag, text]));
}

/** The line that continues a run under the same restrictions, but without the limit that it hit. */
export function resumeLine(
  run: Run,
  hit: "--max-turns" | "--max-tokens" | "--timeout" | undefined,
  json: boolean,
): string {
  const flags = Object.entries({ ...flagsOf(run), "--json": json, ...(hit && { [hit]: undefined }) });
  const words = flags.flatMap(([flag, value]) => wordsOf(flag, value));
  const line = ["belay", "--resume", "--session-id", run.agent.session.id, ...words, "-p", "Continue."];
  return shellLine(line.map((word) => run.project.secrets.redactText(word)));
}

/** Why a run that stopped has not done its job. */
function shortfall(
  { stop, turns, answer, explanation }: Stopped,
  run: Run,
  json: boolean,
): CLIError | undefined {
  switch (stop) {
    case "max_turns":
      return new CLIError(
        "MAX_TURNS",
        `Stopped unfinished after ${plural(turns, "turn")}. Raise --max-turns, or resume.`,
        { retry: resumeLine(run, "--max-turns", json) },
      );
    case "max_cost":
      return new CLIError(
        "MAX_COST",
        `Stopped unfinished at the limit of $${run.agent.limits.maxCostUsd}. Resuming spends as much again.`,
        {
          retry: resumeLine(run, undefined, json),
        },
      );
    case "stuck":
      return new CLIError("STUCK", "Stopped unfinished, because the agent was getting nowhere.");
    case "check_failed":
      return new CLIError("CHECK_FAILED", "Stopped unfinished: the check still fails.");
    case "hook":
      return new CLIError("STOPPED_BY_HOOK", `A hook stopped the run: ${explanation}`);
    case "max_tokens":
      return new CLIError(
        "MAX_TOKENS",
        "The answer was cut off at the output limit. Raise --max-tokens, or resume.",
        { retry: resumeLine(run, "--max-tokens", json) },
      );
    case "context_limit":
      return new CLIError(
        "CONTEXT_LIMIT",
        "The conversation no longer fits the model. Start a new session, or use a larger model.",
      );
    case "refusal":
      return new CLIError("REFUSAL", `The model refused to answer${explanation ? `: ${explanation}` : "."}`);
    case "end_turn":
      if (!answer?.problems.length) return undefined;
      return new CLIError(
        "SCHEMA_MISMATCH",
        `The answer does not fit --json-schema: ${answer.problems.join(" ")}`,
      );
  }
}

export const usageFields = (usage: Usage) => ({
  input_tokens: usage.inputTokens,
  output_tokens: usage.outputTokens,
  cache_creation_input_tokens: usage.cacheWriteTokens,
  cache_read_input_tokens: usage.cacheReadTokens,
});

export function spendingFields(spending: Session["spending"]) {
  const usage = spending.map((entry) => entry.usage).reduce(addUsage, NO_USAGE);
  return { usage: usageFields(usage), cost_usd: totalCost(spending) };
}

function toDocument(stopped: Stopped, { agent }: Run, spending: Session["spending"]) {
  return {
    version: OUTPUT_VERSION,
    message: stopped.message,
    model: agent.model.name,
    provider: agent.model.provider.name,
    ...spendingFields(spending),
    stop_reason: stopped.stop,
    turns: stopped.turns,
    session_id: agent.session.id,
    ...(stopped.answer && {
      result: stopped.answer.result,
      schema_valid: stopped.answer.problems.length === 0,
    }),
  };
}

/** What a finished run prints. `spending` is this run's alone, not the whole session's. */
export function toResult(stopped: Stopped, run: Run, spending: Session["spending"], json: boolean): IOResult {
  const error = shortfall(stopped, run, json);
  const exitCode = error?.exitCode;
  if (json)
    return new IOResult({
      data: { ...toDocument(stopped, run, spending), ...(error && toEnvelope(error)) },
      exitCode,
    });
  const text = printable(stopped.message).trimEnd();
  const stderr = error && printable(`belay: ${error.message}\n${error.retry ? `Run: ${error.retry}\n` : ""}`);
  return new IOResult({ stdout: text && `${text}\n`, stderr, exitCode });
}
