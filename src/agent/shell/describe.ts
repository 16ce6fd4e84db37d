import type { ShellAction, ShellPart } from "../../gate/action.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";
import type { Preview } from "../../program/caller.ts";
import type { ToolContext } from "../agent.ts";
import { withPrograms } from "./predict.ts";
import { type Survey, surveyLine } from "./survey/survey.ts";

export interface DescribedLine extends Omit<Survey, "parts"> {
  action: ShellAction;
  fingerprint?: string;
  forecast?: Preview;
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
    startingPath: caller.agent.workspace.env.PATH,
    signal,
    isCheckpointed: (path: string) => checkpoints?.leavesOut(path) === false,
    keep: programs.keep,
    memo: new Map(),
  };
  return surveyLine(action.line, action.parts, place);
}

/** A line for the gate, as it would run in the context's workspace. One that runs `asTyped` gets no words added. */
export async function describeLine(
  command: string,
  context: ToolContext,
  asTyped = false,
): Promise<DescribedLine> {
  const { policy, programs } = context.caller.agent;
  const parts = analyseShell(command, { ...context.workspace, isPersonOnly: policy.agent.isPersonOnly });
  const callsPrograms = parts.some(({ words: [head = ""] }) => programs.heads.includes(head));
  const plain: ShellAction = { kind: "shell", tool: "Bash", line: command, parts };
  const { action, ...found } = callsPrograms ? await withPrograms(command, context) : { action: plain };
  if (asTyped) return { action, ...found, line: command, notes: [] };
  const survey = await surveyOf(action, context);
  return { action: { ...action, parts: survey.parts }, ...found, line: survey.line, notes: survey.notes };
}
