import { boundText } from "../../core/bounded-output.ts";
import { VERSION } from "../../core/package.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import type { Program } from "../../program/program.ts";
import { CLISpec } from "../../program/spec.ts";
import { describeWorkspace } from "../../project/workspace/describe.ts";
import type { ProjectWorkspace } from "../../project/workspace/workspace.ts";
import { LINE_OPTIONS } from "../workspace/exec.ts";
import { launcherFor, runExecLine, toDocument, workspaceFor } from "../workspace/exec-handlers.ts";

/** For each stream, since all of it goes to a model. */
const MAX_OUTPUT_BYTES = 60_000;

type Serving = Omit<CLIInvocation, "flags">;

function executeCommand(workspace: ProjectWorkspace, serving: Serving): CLISpec {
  const { sessionId } = serving.globals;
  // The client chose the server's folder, so a person's retry has to name it.
  const launcher = launcherFor({ cwd: serving.cwd, globals: { ...serving.globals, cwd: serving.cwd } });
  return new CLISpec({
    name: "execute",
    description: `Run a line of Bash. The folder, variables and functions last between calls. ${describeWorkspace(workspace.core)}`,
    options: LINE_OPTIONS,
    positional: [{ name: "COMMAND", type: "str", required: true, description: "The whole line" }],
    async fn(inv) {
      const result = await runExecLine(workspace, inv, {
        session: sessionId ?? `mcp-${process.pid}`,
        launcher,
      });
      if (sessionId !== undefined) workspace.state.saveShell(sessionId);
      const [stdout, stderr] = [result.stdout, result.stderr].map((text) =>
        boundText(text, MAX_OUTPUT_BYTES),
      );
      const data = { ...toDocument(result), stdout, stderr, stdoutBase64: undefined };
      return new IOResult({ data, exitCode: result.exitCode });
    },
  });
}

/** The workspace as a program with one command. */
export async function workspaceServer(serving: Serving): Promise<Program> {
  const workspace = await workspaceFor(serving);
  if (workspace.untrusted.length)
    serving.warn(`Waiting for trust: ${workspace.untrusted.join(", ")}. Review, then run 'belay trust'.`);
  return {
    head: "belay",
    spec: new CLISpec({
      name: "belay",
      version: VERSION,
      description: "A virtual workspace of mounts and installed programs.",
      subcommands: [executeCommand(workspace, serving)],
    }),
    // The gate judges what is in the line, but a client must not take the tool for a harmless one.
    serveAs: (_leaf, derived) => ({ ...derived, effect: "destructive" }),
  };
}
