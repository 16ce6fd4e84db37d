import { boundText } from "../../core/bounded-output.ts";
import { CLIError } from "../../core/errors.ts";
import { VERSION } from "../../core/package.ts";
import type { Redactor } from "../../core/redaction/redactor.ts";
import { printable, shellLine } from "../../core/text.ts";
import type { Decision } from "../../gate/policy.ts";
import { consentError } from "../../program/consent.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import type { Program } from "../../program/program.ts";
import { CLISpec } from "../../program/spec.ts";
import type { Project } from "../../project/project.ts";
import { openWorkspace, type ProjectWorkspace } from "../../project/workspace/workspace.ts";
import { describeWorkspace } from "../../workspace/virtual/describe.ts";
import { LINE_OPTIONS } from "../workspace/exec.ts";
import { type LineInvocation, launcherFor, runExecLine, toDocument } from "../workspace/exec-handlers.ts";
import { WorkspaceRestrictions } from "./workspace-restrictions.ts";

/** For each stream, since all of it goes to a model. */
const MAX_OUTPUT_BYTES = 60_000;

type Serving = Omit<CLIInvocation, "flags">;

/** Throws unless the rules, or the person whom they ask, let a line start. */
async function admit(line: string, { verdict, reason }: Decision, inv: LineInvocation, launcher: string[]) {
  if (verdict === "allow") return;
  if (verdict === "deny")
    throw new CLIError("PERMISSION_DENIED", `Permission denied: ${reason}`, { details: { reason } });
  const answer = await inv.confirm(printable(`Run \`${line}\`? It needs you because ${reason}.`));
  if (answer === false) throw new CLIError("DECLINED", "Declined. Nothing ran.");
  const message = `The line needs a person, because ${reason}.`;
  if (!answer) throw consentError("approval", message, shellLine([...launcher, line]), {});
}

function executeCommand(
  workspace: ProjectWorkspace,
  restrictions: WorkspaceRestrictions,
  serving: Serving,
): CLISpec {
  const { sessionId } = serving.globals;
  // The client chose the server's folder, so a person's retry has to name it.
  const launcher = launcherFor({ cwd: serving.cwd, globals: { ...serving.globals, cwd: serving.cwd } });
  return new CLISpec({
    name: "execute",
    description: `Run a line of Bash. The folder, variables and functions last between calls. ${describeWorkspace(workspace.core)}`,
    options: LINE_OPTIONS,
    positional: [{ name: "COMMAND", type: "str", required: true, description: "The whole line" }],
    async fn(inv) {
      const [line] = inv.texts;
      await admit(line, restrictions.ofLine(line), inv, launcher);
      const result = await runExecLine(workspace, inv, {
        session: sessionId ?? `mcp-${process.pid}`,
        launcher,
        restrictions: restrictions.within(line),
      });
      if (sessionId !== undefined) workspace.state.saveShell(sessionId);
      const [stdout, stderr] = [result.stdout, result.stderr].map((text) =>
        boundText(restrictions.redact(text), MAX_OUTPUT_BYTES),
      );
      const data = { ...toDocument(result), stdout, stderr, stdoutBase64: undefined };
      return new IOResult({ data, exitCode: result.exitCode });
    },
  });
}

/** The workspace as a program with one command. */
export async function workspaceServer(
  project: Project,
  serving: Serving,
  redactor: Redactor,
): Promise<Program> {
  const workspace = await openWorkspace(project, serving.globals.sessionId);
  const restrictions = new WorkspaceRestrictions(project, workspace.core, redactor);
  if (workspace.untrusted.length)
    serving.warn(`Waiting for trust: ${workspace.untrusted.join(", ")}. Review, then run 'belay trust'.`);
  return {
    head: "belay",
    spec: new CLISpec({
      name: "belay",
      version: VERSION,
      description: "A virtual workspace of mounts and installed programs.",
      subcommands: [executeCommand(workspace, restrictions, serving)],
    }),
    // The gate judges what is in the line, but a client must not take the tool for a harmless one.
    serveAs: (_leaf, derived) => ({ ...derived, effect: "destructive" }),
  };
}
