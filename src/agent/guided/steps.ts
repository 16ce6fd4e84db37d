import { callsOf, type Message, type ToolCall, type ToolResult } from "../../models/message.ts";
import type { Session } from "../../sessions/session.ts";

/** One call of the current request, with what came of it. */
export interface GuidedStep {
  call: ToolCall;
  result: ToolResult;
  /** What the model wrote that the call was made from. */
  draft: string;
}

export const pathOf = ({ call }: GuidedStep): string => String(call.input.file_path ?? "");

export const isCallOf = (name: string) => (step: GuidedStep) => step.call.name === name;

export const changesFile = ({ call, result }: GuidedStep): boolean =>
  (call.name === "Edit" || call.name === "Write") && !result.isError;

export const wasRefused = ({ result }: GuidedStep): boolean =>
  Boolean(result.isError) && /^(Permission denied:|Blocked by one of the user's hooks:)/m.test(result.text);

function stepsIn(message: Message, next: Message | undefined): GuidedStep[] {
  if (message.role !== "assistant" || next?.role !== "tool") return [];
  const draft = message.content.findLast((part) => part.type === "reasoning")?.text ?? "";
  return callsOf(message).flatMap((call, index) => {
    const result = next.results[index];
    return result ? [{ call, result, draft }] : [];
  });
}

/** The messages before the current request, and those after it. A summary may have taken the request's place. */
export function splitAtRequest({ messages, userMessages }: Session): {
  earlier: Message[];
  later: Message[];
} {
  const index = messages.lastIndexOf(userMessages.at(-1) as Message);
  return { earlier: messages.slice(0, Math.max(0, index)), later: messages.slice(index + 1) };
}

const undoes = (step: GuidedStep, edit: GuidedStep) =>
  changesFile(step) &&
  pathOf(step) === pathOf(edit) &&
  step.call.input.old_string === edit.call.input.new_string &&
  step.call.input.new_string === edit.call.input.old_string;

/** The steps that still hold. An edit that was taken back is gone, with whatever followed it. */
export function standingSteps(session: Session): GuidedStep[] {
  const { later } = splitAtRequest(session);
  const standing: GuidedStep[] = [];
  for (const step of later.flatMap((message, index) => stepsIn(message, later[index + 1]))) {
    const last = standing.findLastIndex(changesFile);
    const edit = standing[last];
    if (edit?.call.name === "Edit" && undoes(step, edit)) standing.length = last;
    else standing.push(step);
  }
  return standing;
}
