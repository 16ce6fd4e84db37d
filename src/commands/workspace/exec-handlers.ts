import { isUtf8 } from "node:buffer";
import { inAgentShell, tierFor } from "../../consent/judge.ts";
import { checkAtLeast } from "../../core/limits.ts";
import { shellLine } from "../../core/text.ts";
import type { CommandAction, FileAction, Need } from "../../gate/action.ts";
import { decide } from "../../gate/decide.ts";
import { strictest } from "../../gate/policy.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { openProject } from "../../project/project.ts";
import { openWorkspace, type ProjectWorkspace } from "../../project/workspace/workspace.ts";
import { wantsInput } from "../../workspace/shell/wants-input.ts";
import { closeCore } from "../../workspace/virtual/core.ts";
import { type ExecuteOptions, type ExecuteResult, execute } from "../../workspace/virtual/execute.ts";
import type { LineGate, ProgramCall } from "../../workspace/virtual/gate.ts";
import { isShared } from "../../workspace/virtual/mounts.ts";
import { trustFlag } from "../person.ts";

export type LineInvocation = CLIInvocation<{ timeout?: number }, unknown, [string, ...string[]]>;

/** What a person has granted for an action. `call` is there when the action is a program's. */
type Consent = (action: CommandAction | FileAction, call?: ProgramCall) => Need | undefined;

interface LineRequest extends Pick<ExecuteOptions, "session" | "stdin"> {
  consent?: Consent;
  /** What holds beyond the tier. */
  restrictions?: Pick<LineGate, "command" | "file">;
  /** The words that reach this same workspace from a terminal. */
  launcher: string[];
}

export async function workspaceFor(inv: Omit<CLIInvocation, "flags" | "config">): Promise<ProjectWorkspace> {
  return openWorkspace(await openProject(inv, trustFlag(inv)), inv.globals.sessionId);
}

type Located = Pick<CLIInvocation, "globals" | "cwd">;

/** The flags with which another command reaches this same workspace. */
export function workspaceFlags({ globals, cwd }: Located): string[] {
  return [
    ...(globals.trust ? ["--trust"] : []),
    ...(globals.cwd === undefined ? [] : ["--cwd", cwd]),
    ...(globals.sessionId === undefined ? [] : [`--session-id=${globals.sessionId}`]),
  ];
}

export const launcherFor = (inv: Located): string[] => ["belay", "exec", ...workspaceFlags(inv)];

/** The flags that a person typed, inside the line or around it. */
function typedConsent({ globals, texts: [line] }: LineInvocation): Consent {
  let mayConfirm = globals.confirmProduction;
  return (action, call) => {
    // A file or a function in the workspace may be an agent's work, so this flag counts only from the line itself.
    if (call?.consentFlag === "production" && line.includes("--confirm-production")) return "production";
    if (mayConfirm && action.kind === "command" && action.production) {
      mayConfirm = false;
      return "production";
    }
    return globals.approve || globals.yes || call?.consentFlag === "approval" ? "approval" : undefined;
  };
}

/** Runs the invocation's line under the person's tier, and keeps what it leaves. */
export async function runExecLine(
  { core, state }: ProjectWorkspace,
  inv: LineInvocation,
  { consent, restrictions, launcher, ...options }: LineRequest,
): Promise<ExecuteResult> {
  const { timeout } = inv.flags;
  checkAtLeast("--timeout", timeout, 0);
  const policy = {
    tier: await tierFor(inv.env),
    isShared: (path: string) => isShared(core.mounts, path),
    isRemoteAgent: inv.overMcp || inAgentShell(inv.env),
  };
  const judge = (action: CommandAction | FileAction, call?: ProgramCall) =>
    decide(action, { ...policy, granted: consent?.(action, call) });
  const gate: LineGate = {
    command: async (action, call) =>
      strictest(judge(action, call), await restrictions?.command(action, call)),
    file: async (action) => strictest(judge(action), await restrictions?.file(action)),
    ask: inv.confirm,
    isInputLate: inv.isStdinLate,
    retry: (line, flags) => shellLine([...launcher, ...flags, line]),
  };
  const result = await execute(
    core,
    inv.texts[0],
    { ...options, signal: inv.signal, timeoutSeconds: timeout },
    gate,
  );
  state.saveLastLine();
  return result;
}

/** What `--json` prints. Output that is not text comes in base64 too. */
export function toDocument({ stdout, stdoutBytes, stderr, exitCode, refusals, stopped }: ExecuteResult) {
  const stdoutBase64 = isUtf8(stdoutBytes) ? undefined : Buffer.from(stdoutBytes).toString("base64");
  return { stdout, stdoutBase64, stderr, exitCode, refusals, error: stopped };
}

export async function runExec(inv: LineInvocation): Promise<IOResult> {
  const { sessionId, json } = inv.globals;
  if (wantsInput(inv.texts[0])) inv.expectStdin?.();
  const closing = new AbortController();
  const workspace = await workspaceFor({ ...inv, signal: AbortSignal.any([inv.signal, closing.signal]) });
  try {
    const result = await runExecLine(workspace, inv, {
      session: sessionId ?? null,
      stdin: inv.stdin ?? undefined,
      consent: inAgentShell(inv.env) ? undefined : typedConsent(inv),
      launcher: [...launcherFor(inv), ...(json ? ["--json"] : [])],
    });
    if (sessionId !== undefined) workspace.state.saveShell(sessionId);
    const { stdoutBytes, stderrBytes, exitCode } = result;
    if (json) return new IOResult({ data: toDocument(result), exitCode });
    return new IOResult({ stdout: stdoutBytes, stderr: stderrBytes, exitCode });
  } finally {
    closing.abort();
    await closeCore(workspace.core);
  }
}
