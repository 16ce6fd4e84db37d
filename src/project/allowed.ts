// The allow rules that a person gave "for this project" at a question. They are kept in Belay's own folder, so they
// need no trust, no clone can bring any, and the agent can no more write them than it can the user's settings.

import { join } from "node:path";
import { ALLOWED_FILE } from "../core/checkouts/records.ts";
import { configError, messageOf } from "../core/errors.ts";
import { checkoutOf, keepCheckout, type ProjectPlace } from "../core/folders.ts";
import { readJsonFile } from "../core/formats/config-file.ts";
import { isObject } from "../core/formats/json.ts";
import { checkVersion } from "../core/formats/records.ts";
import { withLock } from "../core/lock.ts";
import { writeRecord } from "../core/write-file.ts";
import { parseRule } from "../gate/rules.ts";
import type { Project } from "./project.ts";

const ALLOWED_VERSION = 1;

/** A repository's worktrees share one. */
export function allowedFile(place: ProjectPlace): string {
  const { records, project } = checkoutOf(place);
  return join(records.folder(project), ALLOWED_FILE);
}

/** People edit the file to take a rule back, so it is read as leniently as settings are. */
export async function allowedRules(place: ProjectPlace): Promise<string[]> {
  const path = allowedFile(place);
  const stored = (await readJsonFile(path)) ?? {};
  const { version = ALLOWED_VERSION, allow = [] } = isObject(stored) ? stored : { allow: stored };
  checkVersion(path, version, ALLOWED_VERSION);
  if (!Array.isArray(allow) || !allow.every((rule) => typeof rule === "string"))
    throw configError(path, '"allow" must be a list of rules.');
  try {
    for (const rule of allow) parseRule(rule);
  } catch (error) {
    throw configError(path, messageOf(error));
  }
  return allow;
}

/** The project, with those rules among its settings. */
export async function withAllowedRules(project: Project): Promise<Project> {
  const { permissions } = project.settings;
  const allow = [...(permissions?.allow ?? []), ...(await allowedRules(project))];
  return { ...project, settings: { ...project.settings, permissions: { ...permissions, allow } } };
}

export async function keepAllowed(project: Project, rules: string[]): Promise<void> {
  keepCheckout(project);
  const path = allowedFile(project);
  await withLock(`${path}.lock`, project.signal, async () => {
    const record = {
      version: ALLOWED_VERSION,
      allow: [...new Set([...(await allowedRules(project)), ...rules])],
    };
    writeRecord(path, record);
  });
}
