import type { Tool, ToolOutput } from "../agent/agent.ts";
import { defineTool } from "../agent/tool.ts";
import { boundText } from "../core/bounded-output.ts";
import { createQueue } from "../core/queue.ts";
import { type AllowedLine, allowLine } from "./agent-line.ts";
import type { Audit } from "./audit.ts";
import { MAX_READABLE_BYTES } from "./check-output.ts";
import type { AuditStep } from "./report.ts";

const ENDS = {
  killed: "Killed by a signal.",
  hung: "Stopped: it hung.",
  flooded: "Stopped: it printed too much.",
};

/** The agent's one tool. `steps` gains each line that runs, by the id of its call. */
export function runTool(audit: Audit, steps: Map<string, AuditStep>, maxSteps: number): Tool {
  const { name } = audit.tree;
  // One at a time, so that a verb that hangs is not started again beside itself.
  const inTurn = createQueue();

  async function run(
    { command, args, intent }: AllowedLine,
    callId: string,
    maxBytes: number,
  ): Promise<ToolOutput> {
    if (steps.size >= maxSteps) throw new Error("No steps are left. Give your report.");
    if (audit.hung.has(command)) throw new Error("This command has hung before, so it is not run again.");
    const result = await audit.runner.run(args);
    audit.check(command, result, intent);
    const { line, end, exitCode, bytes, stdout, stderr } = result;
    const note = end === "exited" ? undefined : ENDS[end];
    steps.set(callId, { command: line, exitCode, bytes, note });
    const output = [stdout.trimEnd(), stderr.trim() && `stderr:\n${stderr.trimEnd()}`]
      .filter(Boolean)
      .join("\n");
    return {
      text: `${note ?? `Exit code ${exitCode}.`}\n${boundText(output, maxBytes)}`,
      isError: exitCode !== 0,
    };
  }

  return defineTool({
    name: "Run",
    description: `Run one ${name} command, and get its exit code and output.`,
    required: { command: { type: "string", description: `The whole line, such as: ${name} --help` } },
    optional: {},
    plan({ command }, { caller, maxResultBytes }) {
      const allowed = allowLine(command, audit);
      const line = audit.runner.lineOf(allowed.args);
      return {
        action: { kind: "command", tool: "Run", line, effect: "read", production: false },
        run: () => inTurn(() => run(allowed, caller.call.id, Math.min(MAX_READABLE_BYTES, maxResultBytes))),
      };
    },
  });
}
