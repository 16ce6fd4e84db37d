import chalk from "chalk";
import type { Agent } from "../../agent/agent.ts";
import { plural } from "../../core/text.ts";
import { callsOf, type Message, textOf, typedText } from "../../models/message.ts";
import { resultLines } from "./output/calls.ts";
import { indented, renderMarkdown } from "./output/markdown.ts";
import { BLANK, brief, linesOf, note, safe, type TranscriptLine } from "./output/style.ts";

const MAX_REPLAYED = 30;
const MAX_PROMPT_LINES = 20;

/** What the person sent. */
export function promptLines(text: string): TranscriptLine[] {
  const lines = linesOf(chalk.bold(safe(text)), chalk.cyan.bold("› "));
  const more =
    lines.length > MAX_PROMPT_LINES ? note(`… ${plural(lines.length - MAX_PROMPT_LINES, "more line")}`) : [];
  return [BLANK, ...lines.slice(0, MAX_PROMPT_LINES), ...more];
}

function messageLines(
  message: Message,
  previous: Message | undefined,
  cwd: string,
  width: number,
): TranscriptLine[] {
  if (message.role === "user") return promptLines(typedText(message));
  if (message.role === "assistant") {
    const lines = renderMarkdown(textOf(message), width - 2);
    return lines.length ? [BLANK, ...indented(lines, "● ")] : [];
  }
  return callsOf(previous).flatMap((call) => {
    const result = message.results.find(({ callId }) => callId === call.id);
    return result ? resultLines(call, result, { cwd, width }) : [];
  });
}

/** The end of a resumed session, as it looked. */
export function replay(
  { session: { messages, userMessages }, workspace }: Agent,
  width: number,
): TranscriptLine[] {
  const start = Math.max(0, messages.length - MAX_REPLAYED);
  const lines = messages.slice(start).flatMap((message, index) => {
    // A summary or a subagent's report is in the user's role too.
    const isBelays = message.role === "user" && !userMessages.includes(message);
    if (isBelays) return [BLANK, ...note(brief(typedText(message), width - 2))];
    return messageLines(message, messages[start + index - 1], workspace.cwd, width);
  });
  return start ? [BLANK, ...note(`… ${plural(start, "earlier message")}`), ...lines] : lines;
}
