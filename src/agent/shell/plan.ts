import { LOST_INPUT_VARIABLE } from "../../consent/variables.ts";
import type { ShellAction, ShellPart } from "../../gate/action.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";
import type { Halt } from "../../sessions/entry.ts";
import type { Plan, ToolContext, ToolOutput } from "../agent.ts";
import { asOwnChanges } from "../tools/freshness.ts";
import { describeInvocation, lineOf } from "./invocation.ts";
import { runAgentLine } from "./line.ts";
import { withPrograms } from "./predict.ts";
import { type Survey, surveyLine } from "./survey/survey.ts";

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 600_000;

/** Linux refuses a longer argument. */
const MAX_COMMAND_BYTES = 128_000;

/** A line is never replayed. Of one that was killed at a question, only the invocation that asked can still run. */
async function planHalted(
  { invocation, report }: Halt,
  timeoutMs: number,
  context: ToolContext,
): Promise<Plan> {
  const plan = await describeInvocation(invocation, context);
  const input = invocation.input === undefined ? undefined : Buffer.from(invocation.input, "base64");
  const env = invocation.lostInput && { [LOST_INPUT_VARIABLE]: "1" };
  const earlier = `${report}\nThat one command was then allowed, and ran by itself:`;
  const run = () =>
    runAgentLine(lineOf(invocation), { timeoutMs, action: plan.action, input, env, earlier }, context);
  return { ...plan, history: report, run: () => asOwnChanges(context, run) };
}

/** A virtual shell puts each file to the gate as it is opened, but no checkpoint is sure to hold what it discards. */
async function virtualSurvey({ line, parts }: ShellAction, { workspace }: ToolContext): Promise<Survey> {
  async function withLoss(part: ShellPart): Promise<ShellPart> {
    const stats = await Promise.all(part.replaces.map((path) => workspace.stat(path).catch(() => undefined)));
    return { ...part, runsProject: false, loses: part.replaces.find((_, index) => stats[index]) };
  }
  return { parts: await Promise.all(parts.map(withLoss)), line, notes: [] };
}

function surveyOf(action: ShellAction, context: ToolContext): Promise<Survey> {
  const { workspace, caller, signal } = context;
  const { policy, checkpoints, programs } = caller.agent;
  if (!programs.keep) return virtualSurvey(action, context);
  const place = {
    policy,
    env: workspace.env,
    signal,
    hasCheckpoints: checkpoints !== undefined,
    keep: programs.keep,
    memo: new Map(),
  };
  return surveyLine(action.line, action.parts, place);
}

/** A line that `isUsersOwn` runs exactly as it was typed. */
export async function planBash(
  { command, timeout }: { command: string; timeout?: number },
  context: ToolContext,
  isUsersOwn = false,
): Promise<Plan> {
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new Error(
      `The command is over the limit of ${MAX_COMMAND_BYTES} bytes. Write it to a file, and run that.`,
    );
  }
  const { workspace, session, caller } = context;
  await workspace.prepare?.(context.signal);
  const timeoutMs = Math.min(timeout || DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS);
  const halt = session.halts.get(caller.call.id);
  if (halt) return planHalted(halt, timeoutMs, context);

  const { isPersonOnly } = caller.agent.policy.agent;
  const plain: ShellAction = {
    kind: "shell",
    tool: "Bash",
    line: command,
    parts: analyseShell(command, { ...workspace, isPersonOnly }),
  };
  const callsPrograms = plain.parts.some(({ words: [head = ""] }) =>
    caller.agent.programs.heads.includes(head),
  );
  const { action: typed, fingerprint } = callsPrograms
    ? await withPrograms(command, context)
    : { action: plain, fingerprint: undefined };
  const { parts, line, notes }: Survey = isUsersOwn
    ? { ...typed, notes: [] }
    : await surveyOf(typed, context);
  const action = { ...typed, parts };
  async function run(): Promise<ToolOutput> {
    const output = await runAgentLine(line, { timeoutMs, action }, context);
    const due = notes.filter(({ about }) => about?.test(output.text) ?? true).map(({ text }) => text);
    return { ...output, text: [output.text, ...new Set(due)].filter(Boolean).join("\n") };
  }
  const onlyReads = action.parts.every((part) => part.effect === "read");
  return { action, fingerprint, run: onlyReads ? run : () => asOwnChanges(context, run) };
}
