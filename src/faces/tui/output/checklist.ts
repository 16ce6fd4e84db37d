import chalk from "chalk";
import { isUnfinished, progressOf } from "../../../agent/tools/checklist.ts";
import type { ChecklistStep } from "../../../sessions/entry.ts";
import { brief } from "./style.ts";

const STYLES: Record<ChecklistStep["status"], (text: string) => string> = {
  completed: (text) => `${chalk.green("✓")} ${chalk.dim(text)}`,
  in_progress: (text) => `${chalk.cyan("▸")} ${chalk.bold(text)}`,
  pending: (text) => `${chalk.dim("○")} ${text}`,
};

/** The agent's checklist while any of it is open. A long one shows the part where the work is. */
export function checklistRows(steps: ChecklistStep[], columns: number, rows: number): string[] {
  if (!isUnfinished(steps)) return [];
  const most = Math.max(2, Math.floor(rows / 4));
  const current = steps.findIndex(({ status }) => status !== "completed");
  const start = Math.max(0, Math.min(current - 1, steps.length - most));
  const shown = steps
    .slice(start, start + most)
    .map(({ status, content }) => `  ${STYLES[status](brief(content, columns - 4))}`);
  return ["", chalk.dim(`  Checklist: ${progressOf(steps)} · ctrl+t hides`), ...shown];
}
