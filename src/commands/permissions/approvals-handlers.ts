import type { Answer } from "../../agent/outcome.ts";
import { CLIError, UsageError } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { printable } from "../../core/text.ts";
import { runOneShot } from "../../faces/oneshot.ts";
import { approveLine } from "../../faces/question.ts";
import { runInterface } from "../../faces/tui/start.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { personOnlyTest } from "../../program/person-only.ts";
import type { Program } from "../../program/program.ts";
import type { Keys } from "../../project/models/credentials.ts";
import {
  type Approval,
  folderToContinueIn,
  hasExpired,
  listApprovals,
  readApproval,
} from "../../sessions/approvals.ts";
import {
  listOpenQuestions,
  mayAllowFromElsewhere,
  type OpenQuestion,
  readOpenQuestion,
  sendAnswer,
} from "../../sessions/open-questions.ts";
import { answerInBackground, continueInBackground } from "../agent/async.ts";
import { listing } from "../listing.ts";

const NOTHING_WAITS = "Nothing is waiting for approval.";

const statusOf = (approval: Approval) => (hasExpired(approval) ? "expired" : "waiting");

export function list(env: Env): object {
  const items = listApprovals(env).map((approval) => {
    const { id, needs, action, cwd, sessionId, expiresAt } = approval;
    return { id, status: statusOf(approval), needs, action, cwd, sessionId, expiresAt };
  });
  return listing(items, NOTHING_WAITS);
}

function itemOf(question: Approval | OpenQuestion) {
  const { id, needs, tool, action, reason, preview, cwd, sessionId, createdAt } = question;
  const state =
    "run" in question ? { status: statusOf(question), expiresAt: question.expiresAt } : { status: "open" };
  return {
    id,
    ...state,
    needs,
    tool,
    action,
    reason,
    preview,
    cwd,
    sessionId,
    createdAt,
    next: "run" in question || mayAllowFromElsewhere(question) ? approveLine(question, false) : undefined,
  };
}

/** Oldest first. A diff would not fit a table, so each is a paragraph. */
export function listAll(env: Env): IOResult {
  const items = [...listApprovals(env), ...listOpenQuestions(env)]
    .map(itemOf)
    .sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  const paragraphs = items.map(({ id, status, cwd, action, reason, preview, next }) =>
    [
      `${id}  ${status}  ${cwd}`,
      action,
      `It asks because ${reason}.`,
      preview?.trimEnd(),
      next && `Next: ${next}`,
    ]
      .filter(Boolean)
      .join("\n"),
  );
  const data = listing(items, NOTHING_WAITS);
  return new IOResult({
    stdout: printable(`${data.message ?? paragraphs.join("\n\n")}\n`),
    data,
  });
}

export async function openInbox(inv: CLIInvocation, belay: Program): Promise<IOResult> {
  const { cwd, env, secrets, signal } = inv;
  const streams = inv.terminal?.streams;
  if (!streams || env.TERM === "dumb" || inv.globals.json)
    throw new CLIError("TTY_REQUIRED", "The inbox needs a terminal.", {
      retry: "belay approvals list --all",
    });
  const request = { options: {}, session: {}, keys: {}, isPersonOnly: personOnlyTest(belay) };
  await runInterface({
    site: { cwd, env, secrets, signal },
    request,
    streams,
    belay,
    images: [],
    picksSession: false,
    onboarding: false,
    isInbox: true,
  });
  return new IOResult();
}

export function show(id: string, env: Env): object {
  const open = readOpenQuestion(id, env);
  if (open) return itemOf(open);
  const approval = readApproval(id, env);
  const { version: _version, run: _run, checkout: _checkout, fingerprint: _fingerprint, ...shown } = approval;
  return { ...shown, status: statusOf(approval), next: approveLine(approval, false) };
}

export const touchesProduction = (id: string, env: Env): boolean =>
  (readOpenQuestion(id, env) ?? readApproval(id, env)).needs === "production";

export async function answer(
  inv: CLIInvocation<Keys & { async: boolean }>,
  id: string,
  given: Answer,
  belay: Program,
): Promise<object> {
  const open = readOpenQuestion(id, inv.env);
  if (open) {
    if (given.allow && !mayAllowFromElsewhere(open))
      throw new UsageError(
        `Confirm this change to production in the interface that asks for it, in ${open.cwd}.`,
      );
    await sendAnswer(id, given, inv.env, inv.signal);
    return { id, message: "The interface that asked has the answer, and goes on." };
  }
  const stored = readApproval(id, inv.env);
  const approval = { ...stored, cwd: folderToContinueIn(stored, inv) };
  const { apiKey, authToken, openaiApiKey } = inv.flags;
  const request = {
    options: approval.run,
    session: { sessionId: approval.sessionId, resume: true },
    keys: { apiKey, authToken, openaiApiKey },
    isPersonOnly: personOnlyTest(belay),
  };
  const opening = { approval, answer: given };
  if (inv.flags.async) return answerInBackground(inv, request, opening);
  const continued = await continueInBackground(inv, request, opening);
  return continued ?? runOneShot(inv, request, opening);
}
