import type { Question } from "../agent/outcome.ts";
import type { CLIError } from "../core/errors.ts";
import { ellipsize } from "../core/text.ts";
import { consentError } from "../program/consent.ts";
import type { Approval } from "../sessions/approvals.ts";

const MAX_PREVIEW_LENGTH = 8000;

export const describeQuestion = ({ action, preview }: Pick<Question, "action" | "preview">): string =>
  preview ? `${action}\n${ellipsize(preview, MAX_PREVIEW_LENGTH).trimEnd()}` : action;

/** The command with which a person says yes. */
export function approveLine({ id, needs }: Pick<Approval, "id" | "needs">, json: boolean): string {
  return `belay approvals approve ${id}${needs === "production" ? " --confirm-production" : ""}${json ? " --json" : ""}`;
}

/** Says that a run has parked, with the line that lets it go on. */
export function parkedError(approval: Approval, json: boolean): CLIError {
  const { id, expiresAt, tool, input, action, preview, reason, needs } = approval;
  const message = `The agent needs a person, because ${reason}: ${describeQuestion(approval)}`;
  const details = { approvalId: id, expiresAt, tool, input, action, preview };
  return consentError(needs, message, approveLine(approval, json), details);
}
