// Keeps the marker that stands for a secret from being written in that secret's place. Some files do hold the marker's
// own text, so each marker is judged by its label: the word before it, such as a variable's name.

import { type JsonObject, stringsIn } from "../../core/formats/json.ts";
import { looksSecret, REDACTED } from "../../core/secrets.ts";
import { type Action, filesOf } from "../../gate/action.ts";
import { type Message, textOf, typedText } from "../../models/message.ts";
import { listedEdits } from "../../sessions/edits.ts";
import { type Agent, lineageOf, type ToolContext, topmostOf } from "../agent.ts";
import { redactorOf, smallText } from "./learn.ts";

const MAX_HITS = 2000;

const MARKER_ADVICE =
  `${REDACTED} stands for a secret that is hidden from you, and the real value would be lost. Nothing was changed. ` +
  "Leave hidden values where they are: Edit the text around one, such as its name alone, or append with >>. " +
  "To copy one, let the shell do it, with cp, grep or $NAME. For the marker's own text, print it in two parts in Bash.";

/** The label of each marker in a text. */
function labelsIn(text: string): string[] {
  const before = text.split(REDACTED).slice(0, -1);
  return before.map((part) => /([A-Za-z_]\w*)[^\w\n]{0,6}$/.exec(part.slice(-100))?.[1] ?? "");
}

/** The labels of the secrets that are hidden in a file's text. */
function hiddenLabels(text: string, agent: Agent): string[] {
  return labelsIn(redactorOf(agent).redactOutput(text.replaceAll(REDACTED, "<>")));
}

/** A text that the model was shown. `isRedacted` is false where its markers may be only text. */
interface Shown {
  text: string;
  isRedacted: boolean;
}

function shownIn(message: Message, { session }: Agent): Shown[] {
  const { redacted } = session;
  if (message.role === "tool")
    return message.results.map((result) => ({ text: result.text, isRedacted: redacted.has(result) }));
  // The calls that are being run were written before they were redacted.
  if (message.role === "assistant" && message === session.messages.at(-1)) return [];
  if (redacted.has(message)) return stringsIn(message.content).map((text) => ({ text, isRedacted: true }));
  if (message.role === "assistant") return [];
  // What the user did not type is an attachment, a report or a summary.
  const typed = session.userMessages.includes(message) ? typedText(message) : "";
  return [{ text: textOf(message).slice(typed.length), isRedacted: true }];
}

/** A subagent may have been handed whatever the agents above it have seen. */
const shownTo = (agent: Agent): Shown[] =>
  lineageOf(agent).flatMap((each) => each.session.messages.flatMap((message) => shownIn(message, each)));

/** The labels of the markers that are only text: in the project's files, and in what the user typed. */
async function literalLabels({ caller, workspace, signal }: ToolContext): Promise<string[]> {
  const { session } = topmostOf(caller.agent);
  const lines = session.userMessages.filter((message) => !session.redacted.has(message)).map(typedText);
  const query = { pattern: REDACTED, path: workspace.cwd, want: "lines" } as const;
  await workspace.search(query, ({ text = "" }) => lines.push(text) < MAX_HITS, signal);
  return lines.flatMap(labelsIn);
}

function targetsOf(action: Action): string[] {
  if (action.kind === "shell") return action.parts.flatMap(({ writes }) => writes);
  return filesOf(action).map(({ path }) => path);
}

/** Whether markers with these labels were copied from redacted text. `targets` are the texts of the files written. */
async function areCopied(written: string[], targets: string[], context: ToolContext): Promise<boolean> {
  const { agent } = context.caller;
  const shown = shownTo(agent).filter(({ text }) => text.includes(REDACTED));
  const hidden = [
    ...shown.filter(({ isRedacted }) => isRedacted).flatMap(({ text }) => labelsIn(text)),
    ...targets.flatMap((text) => hiddenLabels(text, agent)),
  ];
  if (shown.length + hidden.length === 0) return false;
  const literal = new Set([...targets.flatMap(labelsIn), ...(await literalLabels(context))]);
  if (literal.size === 0) return true;
  const isSuspect = (label: string) => hidden.includes(label) || (hidden.length > 0 && looksSecret(label));
  return written.some((label) => !literal.has(label) && isSuspect(label));
}

async function standsForSecret(input: JsonObject, action: Action, context: ToolContext): Promise<boolean> {
  const { agent } = context.caller;
  const { old_string: replaced, ...given } = input;
  const written = stringsIn(given).flatMap(labelsIn);
  const targets = await Promise.all(
    targetsOf(action).map(async (path) => (await smallText(path, agent)) ?? ""),
  );
  const atStake = targets.flatMap((text) => hiddenLabels(text, agent));
  if (typeof replaced !== "string")
    return written.some((label) => atStake.includes(label)) || areCopied(written, targets, context);
  const kept = labelsIn(replaced).length;
  const isThere = targets.some((text) => text.replaceAll("\r\n", "\n").includes(replaced));
  // Where the file hides nothing, Edit's own error says more.
  if (kept > 0 && !isThere && atStake.length > 0) return true;
  return written.length > kept && areCopied(written, targets, context);
}

/** Throws if a call that changes something would put a marker where a secret belongs. */
export async function checkMarkers(input: JsonObject, action: Action, context: ToolContext): Promise<void> {
  // Memory is scrubbed on purpose.
  if (action.kind === "file" && action.managed) return;
  for (const change of action.kind === "command" ? [input] : listedEdits(input)) {
    if (JSON.stringify(change).includes(REDACTED) && (await standsForSecret(change, action, context)))
      throw new Error(MARKER_ADVICE);
  }
}

/** Code that was written from the redacted view of `source`, with each line that it left as it was made whole again. */
export function withHiddenLines(code: string, source: string, agent: Agent): string {
  if (!code.includes(REDACTED)) return code;
  const lines = source.split("\n").map((line) => line.trim());
  const shown = lines.map((line) => redactorOf(agent).redactOutput(line));
  return code.replace(/\S.*\S/g, (line) => {
    const originals = new Set(lines.filter((_, index) => shown[index] === line));
    const [original = line] = originals;
    return originals.size === 1 ? original : line;
  });
}
