// A question that an open interface is showing. It is stored while it waits, so that the inbox can answer it too.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { sleep } from "../core/abort.ts";
import { CLIError } from "../core/errors.ts";
import { storedNames } from "../core/files.ts";
import { belayFolders } from "../core/folders.ts";
import { readRecord } from "../core/formats/records.ts";
import type { Env } from "../core/host.ts";
import { isHeld, tryLock } from "../core/lock.ts";
import { writeRecord } from "../core/write-file.ts";
import type { Approval } from "./approvals.ts";
import { randomId } from "./session.ts";

const VERSION = 1;
const POLL_MS = 200;

/** A process that has been suspended takes no answer. */
const PATIENCE_MS = 10_000;

export type AskedQuestion = Pick<
  Approval,
  "sessionId" | "cwd" | "tool" | "action" | "preview" | "reason" | "needs"
>;

export interface OpenQuestion extends AskedQuestion {
  version: typeof VERSION;
  id: string;
  createdAt: string;
}

interface StoredAnswer {
  allow: boolean;
  reason?: string;
}

const folderOf = (env: Env) => join(belayFolders(env).data, "approvals", "open");

function pathsOf(id: string, env: Env) {
  const base = join(folderOf(env), id);
  return { question: `${base}.json`, answer: `${base}.answer`, lock: `${base}.lock` };
}

/** An answer is only a file, which a command of the agent's could write, so it never stands for consent to production. */
export const mayAllowFromElsewhere = ({ needs }: AskedQuestion): boolean => needs !== "production";

/** Stores a question, and resolves if it is answered from elsewhere. It is taken away once `settled`. */
export async function awaitAnswer(
  asked: AskedQuestion,
  env: Env,
  settled: AbortSignal,
): Promise<StoredAnswer> {
  const id = randomId(10);
  const paths = pathsOf(id, env);
  const question: OpenQuestion = { version: VERSION, id, createdAt: new Date().toISOString(), ...asked };
  writeRecord(paths.question, question);
  const unlock = tryLock(paths.lock);
  try {
    while (!existsSync(paths.answer)) await sleep(POLL_MS, settled);
    const { allow, reason } = readRecord<StoredAnswer & { version: number }>(paths.answer, VERSION) ?? {};
    rmSync(paths.answer, { force: true });
    return { allow: allow === true && mayAllowFromElsewhere(asked), reason };
  } finally {
    rmSync(paths.question, { force: true });
    unlock?.();
  }
}

/** Undefined if there is none, or if the process that asked has died, in which case its files are cleared. */
export function readOpenQuestion(id: string, env: Env): OpenQuestion | undefined {
  if (!/^\w{1,64}$/.test(id)) return undefined;
  const paths = pathsOf(id, env);
  const isWaiting = isHeld(paths.lock);
  if (isWaiting) return readRecord<OpenQuestion>(paths.question, VERSION);
  if (isWaiting === false) {
    for (const path of [paths.question, paths.answer]) rmSync(path, { force: true });
    tryLock(paths.lock)?.();
  }
  return undefined;
}

export function listOpenQuestions(env: Env): OpenQuestion[] {
  const names = storedNames(folderOf(env));
  return names.flatMap((name) => (name.endsWith(".json") && readOpenQuestion(name.slice(0, -5), env)) || []);
}

/** Resolves once the process that asked has taken the answer, and throws if it did not. */
export async function sendAnswer(
  id: string,
  answer: StoredAnswer,
  env: Env,
  signal: AbortSignal,
): Promise<void> {
  const paths = pathsOf(id, env);
  writeRecord(paths.answer, { version: VERSION, ...answer });
  try {
    const deadline = Date.now() + PATIENCE_MS;
    while (readOpenQuestion(id, env) && Date.now() < deadline) await sleep(POLL_MS / 4, signal);
    const isTaken = !existsSync(paths.answer) && !existsSync(paths.question);
    if (!isTaken)
      throw new CLIError(
        "NOT_FOUND",
        `Question ${id} was answered in its own window, or that window has stopped.`,
      );
  } finally {
    rmSync(paths.answer, { force: true });
  }
}
