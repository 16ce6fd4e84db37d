import { setTimeout as sleep } from "node:timers/promises";
import { RE2JS } from "re2js";
import { messageOf } from "../../core/errors.ts";
import type { Job } from "./job.ts";

const POLL_MS = 50;

/** After typing, a program has answered once it has printed something and then been silent this long. */
const QUIET_MS = 400;
const ANSWER_MS = 5000;

export type TextTest = (text: string) => boolean;

/** The pattern is a model's, so it runs in an engine that cannot take long. */
export function patternTest(pattern: string): TextTest {
  try {
    const compiled = RE2JS.compile(pattern, RE2JS.MULTILINE);
    return (text) => compiled.matcher(text).find();
  } catch (error) {
    throw new Error(
      `wait_for is not a regular expression (${messageOf(error)}). Escape signs such as ( and [.`,
    );
  }
}

/** Looks at a job's unread output until `isDone` or the job has ended. False if the time ran out first. */
async function watch(job: Job, limitMs: number, isDone: TextTest, signal: AbortSignal): Promise<boolean> {
  const deadline = Date.now() + limitMs;
  while (!job.ending && !isDone(await job.display.peek())) {
    if (Date.now() >= deadline) return false;
    await Promise.race([job.ended, sleep(POLL_MS)]);
    signal.throwIfAborted();
  }
  return true;
}

/** Waits for the end of a job, or for output that `matches`. */
export async function waitFor(
  job: Job,
  limitMs: number,
  matches: TextTest | undefined,
  signal: AbortSignal,
): Promise<boolean> {
  let hasMatched = false;
  let tested = "";
  job.display.onText = (text) => {
    hasMatched ||= matches?.(text) ?? false;
  };
  function isDone(text: string): boolean {
    if (text !== tested) hasMatched ||= matches?.(text) ?? false;
    tested = text;
    return hasMatched;
  }
  return watch(job, limitMs, isDone, signal).finally(() => {
    job.display.onText = undefined;
  });
}

/** Waits a little for a program to start, or to answer what was typed. `before` is what it showed until then. */
export async function waitForAnswer(job: Job, before: string, signal: AbortSignal): Promise<void> {
  let last = { text: before, since: Date.now() };
  function isQuiet(text: string): boolean {
    if (text !== last.text) last = { text, since: Date.now() };
    return text !== before && Date.now() - last.since >= QUIET_MS;
  }
  await watch(job, ANSWER_MS, isQuiet, signal);
}
