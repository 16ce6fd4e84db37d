import type { Answer } from "../../agent/outcome.ts";
import type { Env } from "../../core/host.ts";
import { runOneShot } from "../../faces/oneshot.ts";
import { approveLine } from "../../faces/question.ts";
import type { CLIInvocation, IOResult } from "../../program/invocation.ts";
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
import { continueInBackground } from "../agent/async.ts";

const statusOf = (approval: Approval) => (hasExpired(approval) ? "expired" : "waiting");

export function list(env: Env): object {
  const items = listApprovals(env).map((approval) => {
    const { id, needs, action, cwd, sessionId, expiresAt } = approval;
    return { id, status: statusOf(approval), needs, action, cwd, sessionId, expiresAt };
  });
  return {
    count: items.length,
    items,
    message: items.length ? undefined : "Nothing is waiting for approval.",
  };
}

export function show(id: string, env: Env): object {
  const approval = readApproval(id, env);
  const { version: _version, run: _run, checkout: _checkout, fingerprint: _fingerprint, ...shown } = approval;
  return { ...shown, status: statusOf(approval), next: approveLine(approval, false) };
}

export const touchesProduction = (id: string, env: Env): boolean =>
  readApproval(id, env).needs === "production";

export async function answer(
  inv: CLIInvocation<Keys>,
  id: string,
  given: Answer,
  belay: Program,
): Promise<IOResult> {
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
  const continued = await continueInBackground(inv, request, opening);
  return continued ?? runOneShot(inv, request, opening);
}
