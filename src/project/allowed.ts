// The allow rules that a person gave "for this project" at a question. They are kept in Belay's own folder, so they
// need no trust, no clone can bring any, and the agent can no more write them than it can the user's settings.

import { join } from "node:path";
import { ALLOWED_FILE } from "../core/checkouts/records.ts";
import { configError, messageOf } from "../core/errors.ts";
import { checkoutOf, keepCheckout, type ProjectPlace } from "../core/folders.ts";
import { damagedError, readRecord } from "../core/formats/records.ts";
import { type ChangeContext, changeFile } from "../core/storage/change-file.ts";
import { parseRule } from "../gate/rules.ts";

const ALLOWED_VERSION = 1;

/** A repository's worktrees share one. */
export function allowedFile(place: ProjectPlace): string {
  const { records, project } = checkoutOf(place);
  return join(records.folder(project), ALLOWED_FILE);
}

/** People edit the file, to take a rule back. */
export function allowedRules(place: ProjectPlace): string[] {
  const path = allowedFile(place);
  const { allow = [] } = readRecord<{ version: number; allow?: unknown }>(path, ALLOWED_VERSION) ?? {};
  if (!Array.isArray(allow) || !allow.every((rule) => typeof rule === "string")) throw damagedError(path);
  try {
    for (const rule of allow) parseRule(rule);
  } catch (error) {
    throw configError(path, messageOf(error));
  }
  return allow;
}

export async function keepAllowed(place: ProjectPlace & ChangeContext, rules: string[]): Promise<void> {
  keepCheckout(place);
  function change(): string {
    const allow = [...new Set([...allowedRules(place), ...rules])];
    return `${JSON.stringify({ version: ALLOWED_VERSION, allow }, null, 2)}\n`;
  }
  await changeFile(allowedFile(place), place, change, 0o600);
}
