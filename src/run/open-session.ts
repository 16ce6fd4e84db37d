import { delimiter, join, relative } from "node:path";
import { CLIError } from "../core/errors.ts";
import { checkoutOf, isInside, keepCheckout, type ProjectPlace } from "../core/folders.ts";
import type { Secrets } from "../core/secrets.ts";
import { shellLine } from "../core/text.ts";
import { isStricter } from "../gate/modes.ts";
import type { Mode } from "../gate/policy.ts";
import type { Project } from "../project/project.ts";
import { DEFAULT_MODE } from "../project/settings/load.ts";
import type { AgentRunOptions, SessionOptions } from "../project/settings/run-options.ts";
import { isPending } from "../sessions/approvals.ts";
import type { JournalEntry, ShellState } from "../sessions/entry.ts";
import { damageNote } from "../sessions/journal.ts";
import { otherCheckoutOf, readVisit, saveVisit, sessionPath } from "../sessions/places.ts";
import { Session } from "../sessions/session.ts";

/** A question that is waiting is about the files of the checkout that asked it. */
function refuseIfParked({ id, parkedOn }: Session, elsewhere: string, { env }: Project): void {
  if (!parkedOn || !isPending(parkedOn, env)) return;
  const message = `Session ${id} is waiting for an answer about ${elsewhere}. Answer that first, or fork the session.`;
  throw new CLIError("SESSION_BUSY", message, { retry: shellLine(["belay", "approvals", "show", parkedOn]) });
}

/** The shell's folder and variables, such as an environment on PATH, with their paths under `from` put under `to`. */
function movedShell(shell: ShellState, from: string, to: string): JournalEntry {
  const move = (path: string) =>
    path.startsWith(from) && isInside(path, from) ? join(to, relative(from, path)) : path;
  const variables = Object.entries(shell.variables).map(([name, value]) => [
    name,
    value?.split(delimiter).map(move).join(delimiter) ?? null,
  ]);
  const folder = shell.folder && move(shell.folder);
  return { type: "shell", folder, variables: Object.fromEntries(variables), secretNames: shell.secretNames };
}

/** Tells the model that the paths in a session's history are no longer the ones to use, and takes its shell along. */
export function movedEntries(
  path: string,
  startedIn: string | undefined,
  shell: ShellState | undefined,
  place: ProjectPlace,
): JournalEntry[] {
  const checkout = checkoutOf(place);
  const elsewhere = otherCheckoutOf(path, checkout);
  const last = readVisit(path)?.root ?? startedIn;
  const before = elsewhere ?? checkout.roots.findLast((root) => last !== undefined && isInside(last, root));
  if (before === undefined || before === place.root) return [];
  const what = elsewhere ? "another checkout" : "its former place";
  const note = `[The project is now at ${place.root}. Earlier paths under ${before} are in ${what}: leave that alone, and read files here again before you change them.]`;
  return [{ type: "moved", note }, ...(shell ? [movedShell(shell, before, place.root)] : [])];
}

/** A session goes on in the checkout where it is resumed. */
function noteMove(session: Session, project: Project): void {
  const { id, path, startedIn } = session;
  const elsewhere = otherCheckoutOf(path, checkoutOf(project));
  if (elsewhere) {
    refuseIfParked(session, elsewhere, project);
    project.warn(`Session ${id} last ran in ${elsewhere}. It goes on here, in ${project.root}.`);
  }
  const moved = movedEntries(path, startedIn, session.shell, project);
  for (const entry of moved) session.append(entry);
  if (moved.length > 0 || elsewhere) saveVisit(path, project);
}

/** The mode that a session was left in, if that is stricter than `offered`. A looser one is never inherited. */
export function keptMode({ mode }: Session, offered: Mode, { warn }: Project): Mode {
  if (!mode || !isStricter(mode, offered)) return offered;
  warn(`This session stays in ${mode} mode. To change that, use --permission-mode or /mode.`);
  return mode;
}

/** A run's options, with its session's mode unless they name one. The journal gets any change. */
export function withSessionMode(
  options: AgentRunOptions,
  session: Session,
  project: Project,
): AgentRunOptions {
  const { defaultMode = DEFAULT_MODE } = project.settings.permissions ?? {};
  const mode = options.permissionMode ?? keptMode(session, defaultMode, project);
  if (mode !== (session.mode ?? defaultMode)) session.appendLater({ type: "mode", mode });
  return { ...options, permissionMode: mode };
}

export function openSession(
  project: Project,
  { sessionId, resume }: SessionOptions,
  secrets: Secrets,
): Session {
  keepCheckout(project);
  const session = new Session(sessionPath(project, { id: sessionId, resume }), project.cwd, secrets);
  const { damagedLines, path } = session;
  if (damagedLines.length) project.warn(damageNote(path, damagedLines));
  try {
    noteMove(session, project);
  } catch (error) {
    session.close();
    throw error;
  }
  return session;
}
