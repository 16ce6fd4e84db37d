import { stripVTControlCharacters } from "node:util";
import { isObject } from "../core/formats/json.ts";
import { MIB } from "../core/limits.ts";
import { plural } from "../core/text.ts";
import type { AuditFault } from "./rules.ts";
import { MAX_OUTPUT_BYTES, type ProgramRun, type RunnerOptions } from "./runner.ts";

// Checks that need nothing but one run's output.

/** About what a coding agent's shell shows before it cuts the middle out. */
export const MAX_READABLE_BYTES = 30_000;

/** Patterns see only this much of each end of a stream. */
const EDGE_LENGTH = 20_000;

/** A longer text on stdout is data, such as a log, in which the word "error" says nothing about the run. */
const MAX_MESSAGE_LINES = 3;

// biome-ignore lint/suspicious/noControlCharactersInRegex: it is the escape character that is looked for
const ESCAPE_CODE = /\x1b\[[\d;?]*[A-Za-z]/;

/** An object that became text without being serialised, in JavaScript, Python, Go or Java. Quoted code is prose. */
const LOST_OBJECT =
  /(?<!`)\[object [A-Z]\w+\]|<[\w.]+ object at 0x[\da-f]+>|%!\w\(|\bjava\.lang\.Object@[\da-f]+/;

const EMPTY_MESSAGE = /^([\w -]{0,40}:)?\s*(error|failed|undefined|null|none|<nil>|\{\}|-?\d+)?[.!]?$/i;

const STACK_TRACE = new RegExp(
  [
    /^[ \t]+at .{1,300}:\d+(:\d+)?\)?( \{)?$/,
    /Traceback \(most recent call last\)/,
    /^goroutine \d+ \[/,
    /^thread '.{1,100} panicked at /,
    /^[ \t]+from .{1,300}:\d+:in /,
  ]
    .map(({ source }) => source)
    .join("|"),
  "m",
);

const ERROR_LINE =
  /^(\S+( \S+){0,2}: )?[^\w\s]{0,2} ?(error|fatal)(\]|\[\w+\]:|:|!)(?! ?(0|none|null|false)$)/im;

/** Trusted only where the input is known to be wrong. */
const REFUSAL =
  /\b(not found|no such|unknown|unrecognized|invalid|does ?n[o']t exist|(cannot|could not) find)\b/i;

const WARNING = /^.{0,40}\b(warn(ing)?|notice|\w*deprecat\w+)\b/i;

const ENVELOPE_KEYS = /^(errors?|ok|success|status|code|message|details|data|result|hint)$/;

const YES_OR_NO = /[[(]y(es)?\/no?[\])]|press (enter|return|any key)/i;
const ASKS_FOR_INPUT =
  /^(\? |(please )?(enter|type|choose|select|paste)\b.*[:?]$|(are you sure|do you want|continue).*\?$)/i;

/** A prompt that met the end of its input, in Click and in Python. */
const GAVE_UP_ASKING = /[:?] ?\s?Aborted[!.]|EOFError: EOF when reading a line/;

function readable(text: string): string {
  const edges =
    text.length > 2 * EDGE_LENGTH ? `${text.slice(0, EDGE_LENGTH)}\n${text.slice(-EDGE_LENGTH)}` : text;
  return stripVTControlCharacters(edges).replaceAll("\r\n", "\n");
}

/** Both streams, as a reader would see them. */
export function outputOf({ stdout, stderr }: ProgramRun): string {
  return [stderr, stdout]
    .map((text) => readable(text).trim())
    .filter(Boolean)
    .join("\n");
}

/** From the start of the line on which `pattern` is first found, or shortly before it on a long line. */
function around(text: string, pattern: RegExp): string | undefined {
  const index = text.search(pattern);
  if (index < 0) return undefined;
  const start = Math.max(text.lastIndexOf("\n", index) + 1, index - 100);
  return text.slice(start, start + 300).split("\n")[0];
}

/** Drops lines that are about something else than the command's result. */
export const withoutWarnings = (text: string): string =>
  readable(text)
    .split("\n")
    .filter((line) => !WARNING.test(line) || /\b(no|none|nothing|empty)\b/i.test(line))
    .join("\n");

/** A prompt leaves the cursor on its line, or is plain from its words. In a long text, only the end counts. */
function promptIn(stream: string): string | undefined {
  const lines = readable(stream).split("\n");
  const open = lines.at(-1) ?? "";
  if (/[:?>›] $|\w[:?]$/.test(open) && !/^error: ?$/i.test(open)) return open.trim();
  const filled = lines.map((line) => line.trim()).filter(Boolean);
  const candidates = filled.length > MAX_MESSAGE_LINES ? filled.slice(-1) : filled;
  return candidates.find((line) => YES_OR_NO.test(line) || ASKS_FOR_INPUT.test(line));
}

export function checkPrompt(run: ProgramRun): AuditFault | undefined {
  const onStdout = run.json === undefined ? promptIn(run.stdout) : undefined;
  const prompt = onStdout ?? promptIn(run.stderr) ?? around(outputOf(run), GAVE_UP_ASKING);
  return prompt === undefined ? undefined : ["prompt", `It asks for input: ${prompt}`];
}

/** For a run that had to be stopped. */
export function checkEnd(run: ProgramRun, { timeoutSeconds }: RunnerOptions): AuditFault | undefined {
  if (run.end === "flooded")
    return ["hang", `It was stopped after printing over ${MAX_OUTPUT_BYTES / MIB} MiB.`];
  if (run.end !== "hung") return undefined;
  return ["hang", `It was still running after ${plural(timeoutSeconds, "second")}.\n${outputOf(run)}`];
}

/** What is wrong in any output, help included. */
export function checkPresentation(run: ProgramRun): (AuditFault | undefined)[] {
  const coloured = around(`${run.stdout}\n${run.stderr}`, ESCAPE_CODE);
  // On the stdout of a success, a trace is data.
  const suspect = run.exitCode === 0 ? readable(run.stderr) : outputOf(run);
  const text = run.json === undefined ? suspect : suspect.replaceAll("\\n", "\n");
  const frame = around(text, STACK_TRACE);
  const cause = around(text, /\b\w*(Error|Exception): |^panic: /m) ?? "";
  return [
    coloured === undefined ? undefined : ["colour", coloured],
    frame === undefined ? undefined : ["stack-trace", `${cause}\n${frame}`],
  ];
}

export function checkSize({ bytes }: ProgramRun): AuditFault | undefined {
  if (bytes <= MAX_READABLE_BYTES) return undefined;
  return ["too-large", `It prints ${bytes} bytes, and an agent is shown about ${MAX_READABLE_BYTES}.`];
}

function errorMessageIn(json: unknown): string | undefined {
  if (!isObject(json) || !("error" in json)) return undefined;
  const { error } = json;
  const texts = [json.message, ...(isObject(error) ? Object.values(error) : [error])];
  return texts
    .filter((text) => typeof text === "string" || isObject(text))
    .map((text) => (isObject(text) ? JSON.stringify(text) : text))
    .join(" ");
}

export function checkReadable(run: ProgramRun): AuditFault | undefined {
  const output = outputOf(run);
  const lost = around(output, LOST_OBJECT);
  if (lost !== undefined) return ["unreadable-error", lost];
  if (run.exitCode === 0) return undefined;
  const message = errorMessageIn(run.json) ?? output;
  if (!EMPTY_MESSAGE.test(message.trim())) return undefined;
  const end = run.end === "killed" ? "is killed by a signal" : `exits ${run.exitCode}`;
  return ["unreadable-error", `It ${end}, and gives no reason.\n${output}`];
}

/** An object with other fields, such as a job with its `error`, describes a failure without being one. */
function isErrorDocument(json: unknown): boolean {
  if (!isObject(json) || !Object.keys(json).every((key) => ENVELOPE_KEYS.test(key))) return false;
  const hasErrors = Array.isArray(json.errors) && json.errors.length > 0;
  return (
    Boolean(json.error) || hasErrors || json.ok === false || json.success === false || json.status === "error"
  );
}

/** The part of a run's output in which it would tell of a failure. */
function messageIn(run: ProgramRun, isInvented: boolean): string {
  const stdout = readable(run.stdout).trim();
  const lines = stdout.split("\n");
  const isText = run.json === undefined;
  if (!stdout || isInvented) return `${withoutWarnings(run.stderr)}\n${isText ? lines[0] : ""}`;
  // Beside a result, an error on stderr is about some lesser step.
  return isText && lines.length <= MAX_MESSAGE_LINES ? stdout : "";
}

/** For a run that exited 0. `isInvented` says that its input names nothing that exists. */
export function checkExitCode(run: ProgramRun, isInvented: boolean): AuditFault | undefined {
  const message = messageIn(run, isInvented);
  const failed =
    isErrorDocument(run.json) || ERROR_LINE.test(message) || (isInvented && REFUSAL.test(message));
  return failed ? ["exit-code", `It exits 0 after printing: ${outputOf(run)}`] : undefined;
}
