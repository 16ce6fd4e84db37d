// The conversation as a small model is shown it: plain files and failures, with no calls and no line numbers.
// Each token costs it a twentieth of a second on two cores, and each rendering extends the last, so that they stay cached.

import { basename } from "node:path";
import { boundText } from "../../core/bounded-output.ts";
import { ellipsize, escapeRegExp } from "../../core/text.ts";
import {
  callsOf,
  imagesIn,
  type Message,
  textOf,
  type UserMessage,
  userMessage,
} from "../../models/message.ts";
import { isSource, isTest } from "./project.ts";
import { changesFile, type GuidedStep, pathOf } from "./steps.ts";

const MAX_FAILURE_BYTES = 900;
const MAX_OUTPUT_BYTES = 3000;
const MAX_TEST_LENGTH = 1000;
const MAX_LISTED_FILES = 40;
const LINES_AROUND_FAILURE = { before: 6, after: 2 };

/** Lines of a test runner's report that say nothing of the fault. */
const NOISE =
  /node:|site-packages|\/lib\/python|^(TAP version|ok \d|1\.\.\d|[#ℹ] (Subtest|tests|suites|pass|fail|cancelled|skipped|todo|duration)|duration_ms|type:|failureType|code:|name: '|stack:|operator:|generatedMessage|location:|npm (ERR|error|notice)|> |Node\.js v|Ran \d|Traceback|Exit code|✔)|^[\s\W]*$/;

export const editRequest = (paths: string[]): string =>
  paths.every((path) => isSource(path) || isTest(path))
    ? `Write the corrected code for ${paths.join(" or ")}. Reply with only the changed functions, whole, in one code block.`
    : `Write the whole of ${paths[0]}, with that change. Reply with only its content, in one code block.`;

const fenced = (text: string): string => `\`\`\`\n${text.trimEnd()}\n\`\`\``;

/** Read's result as the file has it. */
export const withoutNumbers = (text: string): string => text.replace(/^\d+\t/gm, "");

/** A failure's telling lines, each once. */
function briefFailure(output: string, cwd: string): string {
  const relative = output.replaceAll(`file://${cwd}/`, "").replaceAll(`${cwd}/`, "");
  const lines = relative.split("\n").map((line) => ellipsize(line.trim(), 200));
  const telling = [...new Set(lines.filter((line) => !NOISE.test(line)))];
  return boundText(telling.join("\n") || output, MAX_FAILURE_BYTES);
}

/** Of a long test, only the lines around its first failures. */
function testExcerpt(path: string, code: string, failure: string): string {
  if (code.length <= MAX_TEST_LENGTH) return code;
  const places = failure.matchAll(new RegExp(`${escapeRegExp(basename(path))}(?::|", line )(\\d+)`, "g"));
  const numbers = [...new Set([...places].map(([, number]) => Number(number)))].slice(0, 3);
  const { before, after } = LINES_AROUND_FAILURE;
  const isNear = (index: number) =>
    numbers.some((number) => index >= number - before && index < number + after);
  const lines = code.split("\n").filter((_, index) => isNear(index));
  return boundText(lines.length ? lines.join("\n") : code, MAX_TEST_LENGTH);
}

export interface Scene {
  /** Earlier requests and their answers. */
  earlier: Message[];
  request: UserMessage;
  /** Absent where the files that matter are shown anyway. */
  listing?: string[];
  steps: GuidedStep[];
  check?: string;
  /** Tests are what is being changed, so they are shown whole. */
  showsTestsWhole: boolean;
  cwd: string;
}

function describe(step: GuidedStep, { steps, check, showsTestsWhole, cwd }: Scene): string {
  const { call, result } = step;
  if (call.name === "Bash") {
    const output =
      call.input.command === check
        ? briefFailure(result.text, cwd)
        : boundText(result.text, MAX_OUTPUT_BYTES);
    return `$ ${call.input.command}\n${call.input.command === check && !result.isError ? "(passes)" : output || "(done)"}`;
  }
  if (result.isError)
    return `${call.name} ${pathOf(step)} failed: ${ellipsize(result.text, MAX_FAILURE_BYTES)}`;
  if (call.name !== "Read") return "";
  const [path, code] = [pathOf(step), withoutNumbers(result.text)];
  const failure = steps.find((each) => each.call.input.command === check)?.result.text ?? "";
  return `${path}:\n${fenced(isTest(path) && !showsTestsWhole ? testExcerpt(path, code, failure) : code)}`;
}

function listingText(files: string[]): string {
  const more = files.length > MAX_LISTED_FILES ? `, and ${files.length - MAX_LISTED_FILES} more` : "";
  return `Files here: ${files.slice(0, MAX_LISTED_FILES).join(", ") || "none"}${more}`;
}

const said = (text: string): Message => {
  return { role: "assistant", content: [{ type: "text", text }], origin: { provider: "", model: "" } };
};

/** The failure comes after the files that were opened because of it, where the model weighs it most. */
function inReadingOrder(steps: GuidedStep[]): GuidedStep[] {
  const firstChange = steps.findIndex(changesFile);
  const opening = firstChange < 0 ? steps : steps.slice(0, firstChange);
  const isRead = ({ call }: GuidedStep) => call.name === "Read";
  return [
    ...opening.filter(isRead),
    ...opening.filter((step) => !isRead(step)),
    ...steps.slice(opening.length),
  ];
}

/** The messages that put `question` to the model. `answered` is an exchange that leads up to it. */
export function transcriptOf(
  scene: Scene,
  question: string,
  answered?: [question: string, answer: string],
): Message[] {
  const { earlier, request, listing, steps } = scene;
  const messages = earlier
    .filter((message) => message.role !== "tool" && callsOf(message).length === 0)
    .map((message) => (message.role === "assistant" ? said(textOf(message)) : message));
  let images = imagesIn(request);
  let paragraphs = [textOf(request), listing ? listingText(listing) : ""];
  function exchange(asked: string, answer?: string): void {
    messages.push(userMessage([...paragraphs, asked].filter(Boolean).join("\n\n"), images));
    if (answer !== undefined) messages.push(said(answer));
    [paragraphs, images] = [[], []];
  }
  for (const step of inReadingOrder(steps)) {
    const isFirstOfDraft = step.draft && steps.find(({ draft }) => draft === step.draft) === step;
    if (changesFile(step) && isFirstOfDraft) exchange(editRequest([pathOf(step)]), step.draft);
    else paragraphs.push(changesFile(step) ? `${pathOf(step)} has been changed.` : describe(step, scene));
  }
  if (answered) exchange(...answered);
  exchange(question);
  return messages;
}
