import chalk from "chalk";
import type { Question } from "../../agent/outcome.ts";
import type { LiveAnswer } from "../../run/live.ts";
import type { Asking, Choice, Dialogs } from "./input/dialogs.ts";
import { previewLines } from "./output/diff.ts";
import { linesOf, safe, type TranscriptLine } from "./output/style.ts";

/** The cells before a label, for the pointer and the key. */
const LABEL_MARGIN = "❯ (a) ".length;

type Reply = "yes" | "session" | "project" | "no" | "explain";

/** All that would happen, uncut. It goes to the transcript, where one longer than the window can be scrolled to. */
export function questionLines(
  {
    call,
    action,
    preview = "",
    reason,
    needs,
  }: Pick<Question, "action" | "preview" | "reason" | "needs"> & { call: { name: string } },
  asker?: string,
): TranscriptLine[] {
  const heading =
    needs === "production" ? chalk.red.bold("Consent for PRODUCTION") : chalk.bold("Permission");
  const isDiff = preview.startsWith("--- ");
  const details = isDiff ? previewLines(preview) : linesOf(safe(preview), "  ");
  return [
    {
      lead: chalk.yellow.bold("? "),
      text: `${heading} is needed${asker ? ` for ${asker}` : ""}, because ${safe(reason)}.`,
    },
    ...linesOf(chalk.bold(safe(action)), call.name === "Bash" ? "  $ " : "  "),
    ...(preview ? details : []),
  ];
}

const alwaysLabel = (scope: string) => `Always allow ${scope} in this session`;

/** A label has one row. Rules that would be cut short there go in the title, which wraps. */
function scopeOf({ always }: Question, columns: number): { scope: string; legend: string } {
  const rules = always?.join(", ") ?? "exactly this";
  const fits = !always || alwaysLabel(rules).length + LABEL_MARGIN <= columns;
  return fits
    ? { scope: rules, legend: "" }
    : { scope: "these", legend: ` "Always" covers these: ${rules}.` };
}

function choicesFor({ needs, always }: Question, scope: string): Choice<Reply>[] {
  const forSession: Choice<Reply> = {
    key: "a",
    value: "session",
    label: alwaysLabel(scope),
  };
  const forProject: Choice<Reply> = {
    key: "p",
    value: "project",
    label: `Always allow ${scope} in this project`,
  };
  return [
    { key: "y", value: "yes", label: needs === "production" ? "Yes, this once" : "Yes" },
    ...(needs === "production" ? [] : [forSession, ...(always ? [forProject] : [])]),
    { key: "n", value: "no", label: "No" },
    { key: "t", value: "explain", label: "No, and tell the agent what to do" },
  ];
}

/** Undefined if the person dismissed the question, or it was taken back. */
export async function askPermission(
  question: Question,
  dialogs: Dialogs,
  asking: Asking,
  columns: number,
): Promise<LiveAnswer | undefined> {
  const isProduction = question.needs === "production";
  const { scope, legend } = scopeOf(question, columns);
  const title = isProduction ? "Make this change to production?" : `Allow this?${legend}`;
  // A stray Enter must not reach production.
  const reply = await dialogs.choose(title, choicesFor(question, scope), {
    ...asking,
    selected: Number(isProduction),
  });
  if (reply === undefined) return undefined;
  if (reply !== "explain")
    return { allow: reply !== "no", always: reply === "project" ? reply : reply === "session" };
  const reason = await dialogs.ask("What should it do instead?", { signal: asking.signal });
  return reason === undefined ? undefined : { allow: false, reason: reason.trim() || undefined };
}

/** The model's own question. Undefined if the person gives no answer. */
export async function askUser(
  options: string[],
  dialogs: Dialogs,
  asking: Asking,
): Promise<string | undefined> {
  if (options.length === 0) return dialogs.ask("Your answer:", asking);
  const choices = [
    ...options.map((value) => ({ label: value, value })),
    { label: "Something else", value: "" },
  ];
  const chosen = await dialogs.choose("Your answer:", choices, asking);
  return chosen === "" ? dialogs.ask("Your answer:", { signal: asking.signal }) : chosen;
}
