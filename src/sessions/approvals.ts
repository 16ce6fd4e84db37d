import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isPresent } from "../core/checkouts/identify.ts";
import { CheckoutRecords, nameForPath, rebase } from "../core/checkouts/records.ts";
import { CLIError } from "../core/errors.ts";
import { realPath, storedNames } from "../core/files.ts";
import { ancestors, belayFolders, checkoutOf, isInside, projectRoot } from "../core/folders.ts";
import type { JsonObject } from "../core/formats/json.ts";
import { readRecord } from "../core/formats/records.ts";
import type { Env } from "../core/host.ts";
import { writeRecord } from "../core/write-file.ts";
import type { Need } from "../gate/action.ts";

export const APPROVAL_VERSION = 1;

/** A question that a parked run left for a person. The session's journal says whether it still stands. */
export interface Approval {
  version: typeof APPROVAL_VERSION;
  id: string;
  sessionId: string;
  cwd: string;
  /** The name of the stored folder of the checkout that it is about. Older records lack it. */
  checkout?: string;
  /** Whose call it is: the session's own id, or a subagent's. Older records lack it. */
  agentId?: string;
  callId: string;
  tool: string;
  input: JsonObject;
  /** What would happen, in one line, and in full where there is more to show. */
  action: string;
  preview?: string;
  reason: string;
  needs: Need;
  /** Stands for everything that the answer depends on. If it changes, the person is asked again. */
  fingerprint: string;
  createdAt: string;
  expiresAt: string;
  /** How to continue the run. It holds no credentials. */
  run: JsonObject;
}

const folderOf = (env: Env) => join(belayFolders(env).data, "approvals");
const pathOf = (id: string, env: Env) => join(folderOf(env), `${id}.json`);

export const hasExpired = (approval: Approval): boolean => Date.parse(approval.expiresAt) <= Date.now();

export const isPending = (id: string, env: Env): boolean => existsSync(pathOf(id, env));

export function saveApproval(approval: Approval, env: Env): void {
  writeRecord(pathOf(approval.id, env), approval);
}

export function readApproval(id: string, env: Env): Approval {
  const approval = /^[\w-]{1,64}$/.test(id)
    ? readRecord<Approval>(pathOf(id, env), APPROVAL_VERSION)
    : undefined;
  if (approval) return approval;
  const message = `No approval '${id}' is waiting. It may have been answered already.`;
  throw new CLIError("NOT_FOUND", message, { retry: "belay approvals list" });
}

/** Oldest first. */
export function listApprovals(env: Env): Approval[] {
  const names = storedNames(folderOf(env)).filter((name) => name.endsWith(".json"));
  const approvals = names.flatMap(
    (name) => readRecord<Approval>(join(folderOf(env), name), APPROVAL_VERSION) ?? [],
  );
  return approvals.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}

export function checkoutNameOf({ checkout, cwd }: Approval, env: Env): string {
  if (checkout) return checkout;
  const records = new CheckoutRecords(belayFolders(env).data);
  const root = existsSync(cwd) ? projectRoot(cwd, env) : undefined;
  const candidates = (root ? [root] : ancestors(cwd)).map((folder) => nameForPath(folder));
  return candidates.find((name) => records.has(name)) ?? nameForPath(cwd);
}

/** The folder in which an approval's run goes on: where it was asked, or where that has moved to. */
export function folderToContinueIn(approval: Approval, { cwd, env }: { cwd: string; env: Env }): string {
  const name = checkoutNameOf(approval, env);
  // A move comes to light when a checkout is looked up.
  for (const folder of [cwd, approval.cwd]) checkoutOf({ root: projectRoot(realPath(folder), env), env });
  const { record } = new CheckoutRecords(belayFolders(env).data).read(name);
  if (!record) return approval.cwd;
  if (!isPresent(record)) {
    const message = `Approval ${approval.id} is about ${record.root}, which is no longer there. If it has moved, answer from its new place. If it is gone for good, 'belay storage forget' clears what is stored for it.`;
    throw new CLIError("NOT_FOUND", message);
  }
  const asked = [record.root, ...record.formerRoots].find((root) => isInside(approval.cwd, root));
  return rebase(approval.cwd, asked ?? record.root, record.root);
}

export function removeApproval(id: string, env: Env): void {
  rmSync(pathOf(id, env), { force: true });
}
