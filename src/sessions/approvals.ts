import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CLIError } from "../core/errors.ts";
import { ifExists } from "../core/files.ts";
import { belayFolders } from "../core/folders.ts";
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
  const names = ifExists(() => readdirSync(folderOf(env)))?.filter((name) => name.endsWith(".json")) ?? [];
  const approvals = names.flatMap(
    (name) => readRecord<Approval>(join(folderOf(env), name), APPROVAL_VERSION) ?? [],
  );
  return approvals.sort((a, b) => a.createdAt.localeCompare(b.createdAt));
}

export function removeApproval(id: string, env: Env): void {
  rmSync(pathOf(id, env), { force: true });
}
