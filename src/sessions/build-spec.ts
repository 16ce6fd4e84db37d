import { isObject, mapStrings } from "../core/formats/json.ts";
import { ellipsize, oneLine, printable } from "../core/text.ts";
import { filesEdited } from "./edits.ts";
import { fenced } from "./fence.ts";
import type { Transcript, TranscriptMessage } from "./transcript.ts";

const MAX_TITLE_LENGTH = 60;
const MAX_COMMANDS = 20;

/** Says how much of a session a specification holds already. */
const MARK = /^<!-- belay-spec 1: session ([\w-]+), to message (\d+) -->$/gm;

/** One request, and the replies up to the next. */
interface Step {
  request: string;
  replies: TranscriptMessage[];
}

/** Of a prompt, this leaves its attachments out. */
const firstText = ({ content }: TranscriptMessage) =>
  content.find((part) => part.type === "text")?.text.trim() ?? "";

const quoted = (text: string) => printable(text).replace(/^/gm, "> ").replace(/^> $/gm, ">");

/** The first line with words in it, less any heading marks. */
export function specTitle(text: string): string {
  const line = text.split("\n").find((each) => /[\p{L}\p{N}]/u.test(each)) ?? "Untitled";
  return ellipsize(printable(oneLine(line.replace(/^\s*#+/, ""))), MAX_TITLE_LENGTH);
}

function stepsOf(messages: TranscriptMessage[]): Step[] {
  const steps: Step[] = [];
  for (const message of messages) {
    if (message.role === "user") steps.push({ request: firstText(message), replies: [] });
    // Work that went on after the specification was last written has no request of its own.
    else if (steps.length === 0) steps.push({ request: "", replies: [message] });
    else steps.at(-1)?.replies.push(message);
  }
  return steps;
}

/** What `pick` takes from each call that succeeded, without repeats. */
function inputsOf(replies: TranscriptMessage[], pick: typeof filesEdited): string[] {
  const values = replies.flatMap(({ content, results = [] }) =>
    content.flatMap((part) => {
      if (part.type !== "call" || !isObject(part.input)) return [];
      const succeeded = results.some(({ callId, isError }) => callId === part.id && !isError);
      return succeeded ? pick({ name: part.name, input: part.input }) : [];
    }),
  );
  return [...new Set(values)];
}

function stepText({ request, replies }: Step, root: string): string[] {
  const last = replies.at(-1);
  const isFinished = last && !last.content.some(({ type }) => type === "call");
  const files = inputsOf(replies, filesEdited).map((path) => path.replace(`${root}/`, ""));
  const commands = inputsOf(replies, ({ name, input }) =>
    name === "Bash" ? [String(input.command)] : [],
  ).slice(-MAX_COMMANDS);
  const listed = (lines: string[], language: string) =>
    lines.length ? fenced(printable(lines.join("\n")), language) : "";
  const sections = {
    Requirement: request && quoted(request),
    Outcome: isFinished ? quoted(firstText(last)) : "Not finished.",
    "Files changed": listed([...new Set(files)], "text"),
    "Commands that succeeded": listed(commands, "sh"),
  };
  return [
    `## ${request ? specTitle(request) : "Continued"}`,
    ...Object.entries(sections).flatMap(([heading, text]) => (text ? [`### ${heading}`, text] : [])),
  ];
}

/**
 * What a session adds to the specification `existing`: each request with what came of it. Tool results, thinking and
 * attachments stay out. Empty if all of the session is there already.
 */
export function sessionPart(
  { id, messages }: Transcript,
  existing: string,
  root: string,
  scrub: (text: string) => string,
): string {
  const marks = [...existing.matchAll(MARK)].filter(([, session]) => session === id);
  const fresh = messages.slice(Number(marks.at(-1)?.[2] ?? 0));
  const steps = stepsOf(mapStrings(fresh, scrub));
  if (steps.length === 0) return "";
  const mark = `<!-- belay-spec 1: session ${id}, to message ${messages.length} -->`;
  return [...steps.flatMap((step) => stepText(step, root)), mark].join("\n\n");
}
