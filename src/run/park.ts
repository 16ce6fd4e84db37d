import type { Question } from "../agent/outcome.ts";
import { CLIError } from "../core/errors.ts";
import { checkoutOf } from "../core/folders.ts";
import {
  APPROVAL_VERSION,
  type Approval,
  hasExpired,
  removeApproval,
  saveApproval,
} from "../sessions/approvals.ts";
import { randomId } from "../sessions/session.ts";
import type { Run } from "./run.ts";

const DEFAULT_EXPIRY_HOURS = 24;

/** Leaves a question for a person, with all that another process needs to continue the run. */
export function park({ agent, project, options }: Run, question: Question): Approval {
  const { call, always: _always, ...asked } = question;
  const now = Date.now();
  const hours = project.settings.approvalExpiryHours ?? DEFAULT_EXPIRY_HOURS;
  const approval: Approval = {
    version: APPROVAL_VERSION,
    id: randomId(10),
    sessionId: agent.session.id,
    cwd: project.cwd,
    checkout: checkoutOf(project).name,
    callId: call.id,
    tool: call.name,
    input: call.input,
    ...asked,
    createdAt: new Date(now).toISOString(),
    expiresAt: new Date(now + hours * 3_600_000).toISOString(),
    run: project.secrets.redact({ ...options }),
  };
  saveApproval(approval, project.env);
  agent.session.append({ type: "parked", callId: call.id, approvalId: approval.id, agentId: asked.agentId });
  return approval;
}

/**
 * Takes an approval for this run alone. The run holds the session's lock, and the journal shows whether
 * the question still stands, so of two processes that race for it only one can go on.
 */
export function claim({ agent, project }: Run, approval: Approval, allow: boolean): void {
  if (allow && hasExpired(approval)) {
    const message = `Approval ${approval.id} expired at ${approval.expiresAt}. Nothing ran.`;
    throw new CLIError("APPROVAL_EXPIRED", message, { retry: `belay approvals deny ${approval.id}` });
  }
  removeApproval(approval.id, project.env);
  if (agent.session.parkedOn !== approval.id) {
    throw new CLIError("NOT_FOUND", `Approval ${approval.id} is no longer waiting: its session has gone on.`);
  }
}
