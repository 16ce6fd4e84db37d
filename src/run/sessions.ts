import { existsSync, readdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isPresent } from "../core/checkouts/identify.ts";
import { CLIError } from "../core/errors.ts";
import { ifExists } from "../core/files.ts";
import { checkoutOf, keepCheckout, type ProjectPlace } from "../core/folders.ts";
import { WORKTREES } from "../gate/paths.ts";
import type { Project } from "../project/project.ts";
import { scratchFolder } from "../project/workspace/folders.ts";
import { checkoutNameOf, listApprovals, removeApproval } from "../sessions/approvals.ts";
import { Conversation } from "../sessions/conversation.ts";
import type { JournalEntry } from "../sessions/entry.ts";
import { forkEntries, untilPrompt, upTo } from "../sessions/fork.ts";
import { createJournal, damageNote, lockJournal, readJournal } from "../sessions/journal.ts";
import {
  findSession,
  lastCheckoutOf,
  type StoredSession,
  sessionPath,
  visitFile,
} from "../sessions/places.ts";
import { agentsFolder, headerOf } from "../sessions/session.ts";
import { type SessionSummary, summariesOf } from "../sessions/summaries.ts";
import { type Transcript, transcriptOf } from "../sessions/transcript.ts";
import { listCheckpoints, removeCheckpoints } from "./checkpoints.ts";
import { movedEntries } from "./open-session.ts";

/** All that it takes to reach a project's sessions. A `Project` is one. */
export type SessionContext = Pick<Project, "root" | "cwd" | "env" | "warn">;

/** Newest first. */
export const sessionSummaries = (project: Pick<Project, "root" | "env">): SessionSummary[] =>
  summariesOf(project);

/** Takes no lock, so a run may be in the middle of writing the last line. */
function readEntries(path: string, { warn }: SessionContext): JournalEntry[] {
  const { entries, damagedLines, lineCount } = readJournal(path);
  const damaged = damagedLines.filter((line) => line <= lineCount);
  if (damaged.length) warn(damageNote(path, damaged));
  return entries;
}

/** Here and below, `id` may be the start of one. Without it, the session is the latest. */
export function readTranscript(project: SessionContext, id?: string): Transcript {
  const session = findSession(project, id);
  return transcriptOf(session, readEntries(session.path, project));
}

/** The model that replied last in a session, as a resumed run would choose it. */
export function lastModel(project: SessionContext, id: string): Conversation["origin"] {
  const conversation = new Conversation();
  for (const entry of readJournal(findSession(project, id).path).entries) conversation.apply(entry);
  return conversation.origin;
}

export interface ForkOptions {
  id?: string;
  /** The number of the last message to keep. Default: all of them. */
  at?: number;
  /** In place of `at`: the number of the first of the user's own messages to leave out. */
  beforePrompt?: number;
  /** Entries to end the fork with. */
  closing?: JournalEntry[];
  /** The fork's id. Default: a random one. */
  name?: string;
}

export function forkSession(project: SessionContext, options: ForkOptions = {}) {
  const { id, at, beforePrompt, name, closing = [] } = options;
  keepCheckout(project);
  const original = findSession(project, id);
  const entries = readEntries(original.path, project);
  const path = sessionPath(project, { id: name });
  const start = entries.find((entry) => entry.type === "session");
  // The date is in the system prompt. With the original's, the provider's cache serves the fork too.
  const createdAt = start?.createdAt ?? new Date().toISOString();
  const header = { ...headerOf(path, createdAt, project.cwd), forkedFrom: original.id };
  const taken = beforePrompt ? untilPrompt(entries, beforePrompt) : entries;
  const inherited = [...forkEntries(entries, at === undefined ? taken : upTo(entries, at)), ...closing];
  const shell = inherited.findLast((entry) => entry.type === "shell");
  inherited.push(...movedEntries(original.path, start?.cwd, shell, project));
  if (!createJournal(path, [header, ...inherited]))
    throw new CLIError("ALREADY_EXISTS", `There is already a session '${header.id}'. Choose another name.`);
  const messages = inherited.filter(({ type }) => type === "message").length;
  return { id: header.id, forkedFrom: original.id, messages };
}

/** A worktree is named after its subagent, as that subagent's journal is. */
function worktreesOf(path: string, root: string): string[] {
  const names = ifExists(() => readdirSync(agentsFolder(path), { recursive: true, encoding: "utf8" })) ?? [];
  const ids = names.filter((name) => name.endsWith(".jsonl")).map((name) => basename(name, ".jsonl"));
  return ids.map((id) => join(root, WORKTREES, id)).filter(existsSync);
}

/** A stored checkout as a place to work in, if it is still where it was last seen. */
function placeNamed(name: string, project: ProjectPlace): ProjectPlace | undefined {
  const { records, name: own } = checkoutOf(project);
  if (name === own) return project;
  const { record } = records.read(name);
  return record && isPresent(record) ? { root: record.root, env: project.env } : undefined;
}

/** The checkout that a session's checkpoints are of: this one if it has any here, and otherwise the one where it last ran. */
export async function placeOfCheckpoints<Place extends SessionContext & Pick<Project, "secrets">>(
  project: Place,
  { id, path }: StoredSession,
): Promise<Place> {
  const last = placeNamed(lastCheckoutOf(path), project);
  if (!last || last.root === project.root || (await listCheckpoints(project, id)).length > 0) return project;
  return { ...project, root: last.root, cwd: last.root };
}

/** The names of the checkouts in which this journal is the one that its id stands for. */
function checkoutsUsing({ id, path }: StoredSession, project: ProjectPlace): string[] {
  const hasItsOwn = (folder: string) =>
    folder !== dirname(dirname(path)) && existsSync(join(folder, "sessions", `${id}.jsonl`));
  return checkoutOf(project)
    .allFolders()
    .filter((folder) => !hasItsOwn(folder))
    .map((folder) => basename(folder));
}

/** Removes a session with all that is kept for it, and returns its whole id. Throws if it is in use. */
export async function deleteSession(project: SessionContext, prefix: string): Promise<string> {
  const { env } = project;
  const session = findSession(project, prefix);
  const { id, path } = session;
  const unlock = lockJournal(path);
  try {
    const checkouts = checkoutsUsing(session, project);
    // Another project may have a session of the same name.
    for (const approval of listApprovals(env))
      if (approval.sessionId === id && checkouts.includes(checkoutNameOf(approval, env)))
        removeApproval(approval.id, env);
    for (const place of checkouts.flatMap((name) => placeNamed(name, project) ?? [])) {
      rmSync(scratchFolder(undefined, place, id), { recursive: true, force: true });
      await removeCheckpoints(place, id);
      for (const worktree of worktreesOf(path, place.root))
        project.warn(
          `A subagent's worktree stays, since it may hold work: ${worktree}. 'git worktree remove' clears it.`,
        );
    }
    // The journal goes last, so that a deletion that was cut short can be repeated.
    for (const each of [agentsFolder(path), visitFile(path), path])
      rmSync(each, { recursive: true, force: true });
  } finally {
    unlock();
  }
  // This drops its title from the list's cache.
  sessionSummaries(project);
  return id;
}
