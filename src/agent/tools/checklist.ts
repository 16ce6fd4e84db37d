import { oneLine } from "../../core/text.ts";
import { type ChecklistStep, isChecklistStep, STEP_STATUSES } from "../../sessions/entry.ts";
import { defineTool } from "../tool.ts";

const MAX_STEPS = 100;
const MAX_STEP_LENGTH = 500;

export const isUnfinished = (steps: ChecklistStep[]): boolean =>
  steps.some(({ status }) => status !== "completed");

export const progressOf = (steps: ChecklistStep[]): string =>
  `${steps.filter(({ status }) => status === "completed").length} of ${steps.length} done`;

/** For a summary, which would otherwise paraphrase it or leave it out. */
export function checklistNote(steps: ChecklistStep[]): string[] {
  const lines = steps.map(({ status, content }) => `- (${status}) ${content}`);
  return isUnfinished(steps)
    ? [["[Your checklist, as you last wrote it with TodoWrite:]", ...lines].join("\n")]
    : [];
}

function stepOf(given: unknown): ChecklistStep {
  if (!isChecklistStep(given) || !given.content.trim())
    throw new Error("Each step needs its content and its status.");
  if (given.content.length > MAX_STEP_LENGTH)
    throw new Error(`A step takes at most ${MAX_STEP_LENGTH} characters.`);
  return { content: oneLine(given.content), status: given.status };
}

/** It has the name and the shape that models know from Claude Code. */
export const checklistTool = defineTool({
  name: "TodoWrite",
  description: "For a task of several steps, show the user a checklist. Send it whole at each change.",
  required: {
    todos: {
      type: "array",
      items: {
        type: "object",
        properties: { content: { type: "string" }, status: { type: "string", enum: STEP_STATUSES } },
      },
    },
  },
  optional: {},
  plan({ todos }, { session }) {
    if (todos.length > MAX_STEPS) throw new Error(`A checklist takes at most ${MAX_STEPS} steps.`);
    const steps = todos.map(stepOf);
    async function run() {
      session.append({ type: "checklist", steps });
      return steps.length ? `${progressOf(steps)}.` : "The checklist is cleared.";
    }
    return { action: { kind: "lookup", tool: "TodoWrite" }, run };
  },
});
