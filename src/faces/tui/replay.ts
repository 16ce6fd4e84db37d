import chalk from "chalk";
import type { Agent } from "../../agent/agent.ts";
import { plural } from "../../core/text.ts";
import { callsOf, type Message, textOf, typedText } from "../../models/message.ts";
import { type FinishedCall, resultLines } from "./output/calls.ts";
import { foldedLines, isLookup } from "./output/lookups.ts";
import { indented, renderMarkdown } from "./output/markdown.ts";
import { BLANK, brief, linesOf, note, safe, type TranscriptLine } from "./output/style.ts";
import { tints, toEdge } from "./output/tints.ts";

const MAX_REPLAYED = 30;
const MAX_PROMPT_LINES = 20;

/** What the person sent. */
export function promptLines(text: string): TranscriptLine[] {
  const tint = tints()?.prompt;
  const band = tint && ((row: string) => toEdge(tint, row));
  const lines = linesOf(chalk.bold(safe(text)), chalk.cyan.bold("› ")).map((line) => ({ ...line, band }));
  const more =
    lines.length > MAX_PROMPT_LINES ? note(`… ${plural(lines.length - MAX_PROMPT_LINES, "more line")}`) : [];
  return [BLANK, ...lines.slice(0, MAX_PROMPT_LINES), ...more];
}

/** Belay's notes to the model are in the user's role too. These record an event that the person should see. */
const EVENTS: [note: RegExp, shown: string][] = [
  [/^\[The user rewound (\d+ files?)/, "You rewound $1."],
  [/^\[The user ran: (.*?)\]?$/, "You ran: $1"],
  [/^\[The user edited the plan/, "You edited the plan."],
  [/^\[The earlier conversation was replaced/, "The earlier conversation was summarised."],
  [/^\[From Belay, not from the user\. A subagent's report/, "A background subagent reported."],
];

function eventBehind(text: string): string | undefined {
  const [heading = ""] = text.split("\n", 1);
  for (const [pattern, shown] of EVENTS) {
    const found = pattern.exec(heading);
    if (found) return found[0].replace(pattern, shown);
  }
  return undefined;
}

function spokenLines(message: Message, { session }: Agent, width: number): TranscriptLine[] {
  if (message.role === "tool") return [];
  if (message.role === "assistant") {
    const lines = renderMarkdown(textOf(message), width - 2);
    return lines.length ? [BLANK, ...indented(lines, "● ")] : [];
  }
  const text = typedText(message);
  if (session.userMessages.includes(message)) return promptLines(text);
  const event = eventBehind(text);
  return event ? [BLANK, ...note(brief(event, width - 2))] : [];
}

function callsFinishedBy(message: Message, previous: Message | undefined): FinishedCall[] {
  if (message.role !== "tool") return [];
  return callsOf(previous).flatMap((call) => {
    const result = message.results.find(({ callId }) => callId === call.id);
    return result ? { call, result } : [];
  });
}

/** The end of a resumed session, as it looked. */
export function replay(agent: Agent, width: number): TranscriptLine[] {
  const { messages } = agent.session;
  const layout = { cwd: agent.workspace.cwd, width };
  const start = Math.max(0, messages.length - MAX_REPLAYED);
  const blocks = start ? [[BLANK, ...note(`… ${plural(start, "earlier message")}`)]] : [];
  const lookups: FinishedCall[] = [];
  function add(lines: TranscriptLine[]): void {
    if (lines.length) blocks.push(foldedLines(lookups.splice(0), layout), lines);
  }
  for (const [index, message] of messages.slice(start).entries()) {
    add(spokenLines(message, agent, width));
    for (const finished of callsFinishedBy(message, messages[start + index - 1]))
      if (isLookup(finished)) lookups.push(finished);
      else add(resultLines(finished, layout));
  }
  return [...blocks.flat(), ...foldedLines(lookups, layout)];
}
