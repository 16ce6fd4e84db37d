import type { ShellAction, ShellPart } from "../../gate/action.ts";
import { decide } from "../../gate/decide.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";
import type { Halt } from "../../sessions/entry.ts";
import type { Plan, ToolContext } from "../tool.ts";
import { asOwnChanges } from "../tools/freshness.ts";
import { runLine, type Ticket } from "./line.ts";

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 600_000;

/** Linux refuses a longer argument. */
const MAX_COMMAND_BYTES = 128_000;

const endsWith = ({ words }: ShellPart, argv: readonly string[]) =>
  argv.length > 0 && words.slice(-argv.length).join("\0") === argv.join("\0");

/** Call when the action is about to run. If the gate asked about it, a person has seen its invocations and agreed. */
function ticketsFor(action: ShellAction, { caller }: ToolContext): Ticket[] {
  const decision = decide(action, caller.agent.policy);
  if (decision.verdict !== "ask" || decision.classifiable) return [];
  const { needs } = decision;
  const { commands = [], parts } = action;
  const standalone = parts.filter(
    (part) => part.claims && !caller.agent.programs.heads.includes(part.words[0] ?? ""),
  );
  return [
    ...commands.map(
      (seen): Ticket => ({
        needs: seen.production ? needs : "approval",
        fits: ({ line }) => line === seen.line,
      }),
    ),
    ...standalone.map(
      (part): Ticket => ({
        needs: part.claims === "production" ? needs : "approval",
        fits: (_action, argv) => endsWith(part, argv),
      }),
    ),
  ];
}

/** A line is never replayed. Of one that was killed at a question, only the invocation that asked can still run. */
async function planHalted(
  { invocation, report }: Halt,
  timeoutMs: number,
  context: ToolContext,
): Promise<Plan> {
  const { describeInvocation, lineOf } = await import("./invocation.ts");
  const plan = await describeInvocation(invocation, context);
  const input = invocation.input === undefined ? undefined : Buffer.from(invocation.input, "base64");
  const earlier = `${report}\nThat one command was then allowed, and ran by itself:`;
  const run = () =>
    runLine(
      lineOf(invocation),
      { timeoutMs, tickets: ticketsFor(plan.action, context), input, earlier },
      context,
    );
  return { ...plan, history: report, run: () => asOwnChanges(context, run) };
}

export async function planBash(
  { command, timeout }: { command: string; timeout?: number },
  context: ToolContext,
): Promise<Plan> {
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new Error(
      `The command is over the limit of ${MAX_COMMAND_BYTES} bytes. Write it to a file, and run that.`,
    );
  }
  const { workspace, session, caller } = context;
  const timeoutMs = Math.min(timeout || DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS);
  const halt = session.halts.get(caller.call.id);
  if (halt) return planHalted(halt, timeoutMs, context);

  const plain: ShellAction = {
    kind: "shell",
    tool: "Bash",
    line: command,
    parts: analyseShell(command, workspace),
  };
  const callsPrograms = plain.parts.some(({ words: [head = ""] }) =>
    caller.agent.programs.heads.includes(head),
  );
  const { action, fingerprint } = callsPrograms
    ? await (await import("./foresee.ts")).withPrograms(command, context)
    : { action: plain, fingerprint: undefined };
  const run = () => runLine(command, { timeoutMs, tickets: ticketsFor(action, context) }, context);
  const onlyReads = action.parts.every((part) => part.effect === "read");
  return { action, fingerprint, run: onlyReads ? run : () => asOwnChanges(context, run) };
}
