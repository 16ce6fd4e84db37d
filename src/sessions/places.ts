// Where a project's sessions are. Each journal stays in the folder of the checkout that began it, and all are one list.

import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { ProjectCheckout } from "../core/checkouts/checkout.ts";
import { CLIError, UsageError } from "../core/errors.ts";
import { readText, storedNames } from "../core/files.ts";
import { checkoutOf, type ProjectPlace } from "../core/folders.ts";
import { isObject, parseJson } from "../core/formats/json.ts";
import { shellLine } from "../core/text.ts";
import { writeRecord } from "../core/write-file.ts";
import { JOURNAL_EXTENSION, randomId } from "./session.ts";

const VISIT_VERSION = 1;

/** Beside the journal of a session that has gone on somewhere other than where it began. */
export interface Visit {
  version: typeof VISIT_VERSION;
  /** The name of the stored folder of the checkout that it last ran in, and where that was. */
  checkout: string;
  root: string;
}

export interface StoredSession {
  id: string;
  path: string;
  updatedAt: Date;
  bytes: number;
}

/** Where this checkout's new sessions go. */
const sessionsFolder = (place: ProjectPlace): string => join(checkoutOf(place).folder, "sessions");

/** Those of all the project's checkouts, this one's first. */
export const sessionsFolders = (place: ProjectPlace): string[] =>
  checkoutOf(place)
    .allFolders()
    .map((folder) => join(folder, "sessions"));

export const visitFile = (path: string): string => `${path.slice(0, -JOURNAL_EXTENSION.length)}.visit`;

export function readVisit(path: string): Visit | undefined {
  const visit = existsSync(visitFile(path)) ? parseJson(readText(visitFile(path)) ?? "") : undefined;
  return isObject(visit) && visit.version === VISIT_VERSION ? (visit as unknown as Visit) : undefined;
}

/** Call while holding the session. */
export function saveVisit(path: string, place: ProjectPlace): void {
  const visit: Visit = { version: VISIT_VERSION, checkout: checkoutOf(place).name, root: place.root };
  writeRecord(visitFile(path), visit);
}

/** The name of the stored folder of the checkout that a session last ran in. */
export const lastCheckoutOf = (path: string): string =>
  readVisit(path)?.checkout ?? basename(dirname(dirname(path)));

/** Where the checkout that a session last ran in is. Undefined if that is this one. */
export function otherCheckoutOf(path: string, { name, records }: ProjectCheckout): string | undefined {
  const last = lastCheckoutOf(path);
  return last === name ? undefined : (records.read(last).record?.root ?? last);
}

export const newestFirst = (a: { updatedAt: Date }, b: { updatedAt: Date }): number =>
  b.updatedAt.getTime() - a.updatedAt.getTime();

export function sessionsIn(folder: string): StoredSession[] {
  const names = storedNames(folder).filter((name) => name.endsWith(JOURNAL_EXTENSION));
  return names.flatMap((name) => {
    const path = join(folder, name);
    // Another process may have deleted it since the folder was read.
    const stats = statSync(path, { throwIfNoEntry: false });
    const id = basename(name, JOURNAL_EXTENSION);
    return stats ? { id, path, updatedAt: stats.mtime, bytes: stats.size } : [];
  });
}

/** Newest first. */
export const listSessions = (place: ProjectPlace): StoredSession[] =>
  sessionsFolders(place).flatMap(sessionsIn).sort(newestFirst);

function checkId(id: string): string {
  if (/^[A-Za-z0-9_-]{1,128}$/.test(id)) return id;
  throw new UsageError(`'${id}' is not a session id. Use 1 to 128 letters, digits, '-' and '_'.`);
}

/** Another worktree's work is never taken up unasked. */
function latestSession(place: ProjectPlace): StoredSession {
  const all = listSessions(place);
  const { name } = checkoutOf(place);
  const latest = all.find(({ path }) => lastCheckoutOf(path) === name);
  if (latest) return latest;
  if (all.length === 0) throw new CLIError("NOT_FOUND", "This project has no session yet.");
  const message = "This checkout has no session yet. To use one from another worktree, give its id.";
  throw new CLIError("NOT_FOUND", message, { retry: "belay sessions list" });
}

/** Earlier releases let each worktree have a session of the same id. It then means the checkout's own. */
function journalNamed(place: ProjectPlace, id: string): string | undefined {
  const paths = sessionsFolders(place).map((folder) => join(folder, `${checkId(id)}${JOURNAL_EXTENSION}`));
  const [first, ...others] = paths.filter(existsSync);
  if (!first || others.length === 0 || first === paths[0]) return first;
  const roots = [first, ...others].map((path) => otherCheckoutOf(path, checkoutOf(place)) ?? place.root);
  if (roots.includes(place.root)) return [first, ...others][roots.indexOf(place.root)];
  // A checkout that is gone cannot be named, so it gives way.
  const present = [first, ...others].filter((_path, index) => existsSync(roots[index] ?? ""));
  if (present.length < 2) return present[0] ?? first;
  const lines = roots.map((root) => shellLine(["--cwd", root])).join(" or ");
  throw new UsageError(`Several worktrees have a session '${id}'. Choose one with ${lines}.`);
}

/** The session that has this id, or the only one whose id starts with it. Without an id, this checkout's latest. */
export function findSession(place: ProjectPlace, id?: string): StoredSession {
  if (id === undefined) return latestSession(place);
  const all = listSessions(place);
  const exact = journalNamed(place, id);
  const matches = all.filter((session) => (exact ? session.path === exact : session.id.startsWith(id)));
  const [found] = matches;
  if (!found)
    throw new CLIError("NOT_FOUND", `This project has no session '${id}'.`, { retry: "belay sessions list" });
  if (matches.length === 1) return found;
  throw new UsageError(`'${id}' starts several sessions' ids: ${matches.map((each) => each.id).join(", ")}.`);
}

/** The journal that the flags name. An id alone starts a session or continues it; `resume` needs one that exists. */
export function sessionPath(place: ProjectPlace, { id, resume }: { id?: string; resume?: boolean }): string {
  if (resume) return findSession(place, id).path;
  const existing = id === undefined ? undefined : journalNamed(place, id);
  return existing ?? join(sessionsFolder(place), `${id ?? randomId(16)}${JOURNAL_EXTENSION}`);
}
