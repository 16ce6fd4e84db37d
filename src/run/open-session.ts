import { CLIError } from "../core/errors.ts";
import { checkoutOf, isInside, keepCheckout } from "../core/folders.ts";
import { shellLine } from "../core/text.ts";
import type { Project } from "../project/project.ts";
import type { SessionOptions } from "../project/settings/run-options.ts";
import { isPending } from "../sessions/approvals.ts";
import type { JournalEntry } from "../sessions/entry.ts";
import { damageNote } from "../sessions/journal.ts";
import { otherCheckoutOf, readVisit, saveVisit, sessionPath } from "../sessions/places.ts";
import { Session } from "../sessions/session.ts";

/** A question that is waiting is about the files of the checkout that asked it. */
function refuseIfParked({ id, parkedOn }: Session, elsewhere: string, { env }: Project): void {
  if (!parkedOn || !isPending(parkedOn, env)) return;
  const message = `Session ${id} is waiting for an answer about ${elsewhere}. Answer that first, or fork the session.`;
  throw new CLIError("SESSION_BUSY", message, { retry: shellLine(["belay", "approvals", "show", parkedOn]) });
}

/** Tells the model that the paths in its history are no longer the ones to use. */
export function movedEntry(
  before: string,
  what: "another checkout" | "its former place",
  { root }: Pick<Project, "root">,
): JournalEntry {
  const note = `[The project is now at ${root}. Earlier paths under ${before} are in ${what}: leave that alone, and read files here again before you change them.]`;
  return { type: "moved", note };
}

/** A session goes on in the checkout where it is resumed. */
function noteMove(session: Session, project: Project): void {
  const { root } = project;
  const elsewhere = otherCheckoutOf(session.path, project);
  const last = readVisit(session.path)?.root ?? session.startedIn;
  const former = checkoutOf(project).roots.findLast((each) => last !== undefined && isInside(last, each));
  const before = elsewhere ?? former;
  if (before === undefined || (!elsewhere && before === root)) return;
  if (elsewhere) {
    refuseIfParked(session, elsewhere, project);
    project.warn(`Session ${session.id} last ran in ${elsewhere}. It goes on here, in ${root}.`);
  }
  session.append(movedEntry(before, elsewhere ? "another checkout" : "its former place", project));
  saveVisit(session.path, project);
}

export function openSession(project: Project, { sessionId, resume }: SessionOptions): Session {
  keepCheckout(project);
  const session = new Session(sessionPath(project, { id: sessionId, resume }), project.cwd, project.secrets);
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
