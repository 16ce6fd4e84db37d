import { CLIError, type ErrorEnvelope, isCLIError, toEnvelope } from "../../core/errors.ts";
import { type Output, renderError } from "../../program/output.ts";
import { runShell } from "../shell/run.ts";
import type { ShellEnd } from "../shell/runner.ts";
import type { Ask, Core } from "./core.ts";
import { hostGate, type LineGate } from "./gate.ts";
import { LineHalted, VirtualLine } from "./line.ts";
import type { Refusal } from "./policies.ts";
import { DEFAULT_SESSION, MAX_HISTORY, newShellState } from "./sessions.ts";

export interface ExecuteOptions {
  /** The shell whose folder, variables and functions the line uses. Default `default`. Null is one of its own. */
  session?: string | null;
  stdin?: string | Uint8Array;
  /** Stops the line, which then ends with status 130. */
  signal?: AbortSignal;
  /** In place of the workspace's. Zero is no limit. */
  timeoutSeconds?: number;
  /** In place of the workspace's. */
  ask?: Ask;
}

export interface ExecuteResult {
  stdout: string;
  stderr: string;
  exitCode: number;
  stdoutBytes: Uint8Array;
  stderrBytes: Uint8Array;
  /** What was not allowed, and why. */
  refusals: Refusal[];
  /** Why the line was stopped before its end: for want of a person, at its time limit, or by its signal. */
  stopped?: ErrorEnvelope["error"];
}

type Ending = Pick<ShellEnd, "stdout" | "stderr" | "exitCode">;

function stopOf(reason: unknown): CLIError {
  if (reason instanceof LineHalted) return reason.error;
  return isCLIError(reason) ? reason : new CLIError("INTERRUPTED", "The line was cancelled.");
}

function toResult({ secrets }: Core, end: Ending, refusals: Refusal[], signal: AbortSignal): ExecuteResult {
  const { aborted, reason } = signal;
  const stop = aborted ? stopOf(reason) : undefined;
  const notice: Output | undefined =
    reason instanceof LineHalted
      ? reason.output
      : stop && renderError(stop, "bash", { json: false, secrets });
  const stream = (name: "stdout" | "stderr") =>
    Buffer.from(secrets.redactBytes(Buffer.concat([end[name], Buffer.from(notice?.[name] ?? "")])));
  const [stdoutBytes, stderrBytes] = [stream("stdout"), stream("stderr")];
  return {
    stdout: stdoutBytes.toString(),
    stderr: stderrBytes.toString(),
    stdoutBytes,
    stderrBytes,
    refusals,
    exitCode: stop?.exitCode ?? end.exitCode,
    ...(stop && { stopped: secrets.redact(toEnvelope(stop).error) }),
  };
}

async function run(core: Core, text: string, options: ExecuteOptions, gate: LineGate, signal: AbortSignal) {
  const { session = DEFAULT_SESSION, stdin, timeoutSeconds = core.limits.timeoutSeconds } = options;
  const { sessions, history, secrets } = core;
  const saved = (session !== null && sessions.states.get(session)) || newShellState(core.cwd, core.env);
  const line = new VirtualLine(text, core, gate, timeoutSeconds, signal);
  try {
    const end = await runShell(line, saved, typeof stdin === "string" ? Buffer.from(stdin) : stdin);
    const result = toResult(core, end, line.refusals, line.signal);
    const { exitCode } = result;
    if (session !== null) sessions.states.set(session, { ...end.state, status: exitCode });
    history.push({ line: secrets.redactText(text), session, exitCode, at: new Date().toISOString() });
    history.splice(0, history.length - MAX_HISTORY);
    return result;
  } finally {
    line.end();
  }
}

/** The one way to run a line in a virtual workspace. A failure or a refusal is a result, and does not throw. */
export async function execute(
  core: Core,
  text: string,
  options: ExecuteOptions = {},
  gate: LineGate = hostGate(core, options.ask ?? core.ask),
): Promise<ExecuteResult> {
  const { session = DEFAULT_SESSION, signal = new AbortController().signal } = options;
  const work = () => run(core, text, options, gate, signal);
  if (session === null) return work();
  return core.sessions.inTurn(session, signal, work).catch((error) => {
    if (!signal.aborted || error !== signal.reason) throw error;
    return toResult(core, { stdout: Buffer.of(), stderr: Buffer.of(), exitCode: 0 }, [], signal);
  });
}
