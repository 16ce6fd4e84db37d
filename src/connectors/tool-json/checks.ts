import { CLIError, messageOf } from "../../core/errors.ts";
import type { ToolCallContext } from "./call.ts";
import { findBinary, findProgram, launch } from "./cli.ts";
import { addCredentials, expand, requireVariables, variablesOf } from "./credentials.ts";
import {
  type CliDefinition,
  DEFINITION_FILE,
  type HttpDefinition,
  healthcheckOf,
  type ToolDefinition,
} from "./definition.ts";
import { exchange, headersOf } from "./http.ts";
import { toUrl } from "./url.ts";

const CHECK_TIMEOUT_MS = 5000;

export interface CheckResult {
  check: string;
  status: "passed" | "failed" | "skipped";
  detail: string;
}

async function attempt(
  check: string,
  call: ToolCallContext,
  run: () => string | Promise<string>,
): Promise<CheckResult> {
  try {
    return { check, status: "passed", detail: await run() };
  } catch (error) {
    call.signal.throwIfAborted();
    return { check, status: "failed", detail: messageOf(error) };
  }
}

function checkVariables(definition: ToolDefinition, call: ToolCallContext): string {
  requireVariables(definition, call.env);
  if (definition.type === "http") headersOf(definition, call.env);
  return variablesOf(definition).join(", ") || "None is needed.";
}

async function runHealthcheck(definition: CliDefinition, call: ToolCallContext): Promise<string> {
  const [label = "", ...args] = healthcheckOf(definition);
  const program = findProgram(label, call, `"healthcheck" starts with the program to run.`);
  const command = { label, argv: [program, ...args] as [string], timeoutMs: CHECK_TIMEOUT_MS };
  const { exitCode, stdout, failure } = await launch(definition, command, call);
  if (exitCode !== 0) throw new CLIError("TOOL_FAILED", failure());
  return stdout.text().trim().split("\n")[0] || "Exited with code 0.";
}

/** It sends none of the tool's headers, since the address may belong to someone else. */
async function getHealthcheck(
  { healthcheck_url = "" }: HttpDefinition,
  call: ToolCallContext,
): Promise<string> {
  const url = toUrl(expand(healthcheck_url, call.env), "healthcheck_url", DEFINITION_FILE);
  const { status } = await exchange({ url }, CHECK_TIMEOUT_MS, call);
  if (status >= 500) throw new CLIError("UPSTREAM_ERROR", `HTTP ${status}`);
  return `HTTP ${status}`;
}

/** Checks that a tool could run, without calling it. */
export async function checkTool(definition: ToolDefinition, call: ToolCallContext): Promise<CheckResult[]> {
  addCredentials(definition, call.env, call.secrets);
  const isCli = definition.type === "cli";
  const results = [
    ...(isCli ? [await attempt("binary", call, () => findBinary(definition, call))] : []),
    await attempt("variables", call, () => checkVariables(definition, call)),
  ];
  const check = "healthcheck";
  if (!(isCli ? definition.healthcheck?.length : definition.healthcheck_url))
    return [...results, { check, status: "skipped", detail: "None is configured." }];
  const run = () => (isCli ? runHealthcheck(definition, call) : getHealthcheck(definition, call));
  return [...results, await attempt(check, call, run)];
}
