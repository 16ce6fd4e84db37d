import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { entryAt, makeFolder, realPath } from "../../core/files.ts";
import { ancestors, isInside } from "../../core/folders.ts";
import type { Widening } from "../../gate/action.ts";
import type { Enclosure } from "./confinement.ts";
import type { Guard } from "./guard.ts";
import { loopbackPortsIn, pathsIn, rowsWith } from "./symptoms.ts";
import type { SandboxTemp } from "./temp.ts";
import { accessOf, pathsWith, type View } from "./view.ts";

/** Something that stopped a line. */
export interface Obstacle {
  /** What the model is told. */
  explanation: string;
  /** What a person could allow, and whatever must be done first if they do. */
  widening?: Widening;
  prepare?(): void;
}

export interface EndedLine {
  line: string;
  cwd: string;
  /** None for a line that only reads, whose output may well quote an error without having met it. */
  worksIn: string[];
  output: string;
  hasFailed: boolean;
}

export interface Surroundings {
  view: View;
  guard: Guard;
  temp: SandboxTemp;
  enclosure: Enclosure;
  allowsSockets: boolean;
}

const SYSTEM_FOLDERS = ["/proc", "/sys", "/dev"];

/**
 * What to open so that a path can be written: the guarded path that it is in, or else its folder. The home folder, /tmp and
 * those above the project are too much to ask for, so there it is the one name in them.
 */
function pathToOpen(path: string, { view, guard }: Surroundings): string {
  const { home, project } = guard.confinement;
  const guarded = pathsWith(view, "readOnly").find((each) => isInside(path, each));
  if (guarded) return guarded;
  const chain = ancestors(path);
  const index = chain.findIndex((each) => entryAt(each)?.isDirectory());
  const folder = chain[index] ?? path;
  return [home, project, "/tmp"].some((each) => isInside(each, folder)) ? (chain[index - 1] ?? path) : folder;
}

function blockedWrite(rows: string[], folders: string[], around: Surroundings): Obstacle | undefined {
  const { view, guard, temp } = around;
  const isInOwnTemp = (path: string) =>
    temp.replacesTmp && isInside(path, "/tmp") && !temp.lent.some((each) => isInside(path, each));
  const isBlocked = (path: string) =>
    accessOf(path, view) !== "writable" &&
    !isInOwnTemp(path) &&
    !SYSTEM_FOLDERS.some((folder) => isInside(path, folder));
  const named = rows.flatMap((row) => pathsIn(row, folders).map((path) => ({ row, path: realPath(path) })));
  const { row = "", path } = named.find((each) => isBlocked(each.path)) ?? {};
  if (!path) {
    const explanation =
      "Commands can write only in the project and $TMPDIR, and not git's hooks or settings.";
    return rows.some((each) => /read-only|EROFS|\.git\b/i.test(each)) ? { explanation } : undefined;
  }
  const opened = pathToOpen(path, around);
  if (guard.isSealed(path) || guard.isSealed(opened) || isInside(guard.confinement.home, opened))
    return { explanation: `Commands cannot change ${path}. If it has to change, ask the user to do it.` };
  function prepare(): void {
    // Only what exists can be mounted.
    if (entryAt(opened)) return;
    makeFolder(opened !== path || /mkdir|directory/i.test(row) ? opened : dirname(opened));
    if (!entryAt(opened)) writeFileSync(opened, "", { flag: "wx" });
  }
  return {
    explanation: `A write to ${path} was blocked.`,
    widening: { kind: "write", path: opened },
    prepare,
  };
}

function hiddenPath(rows: string[], folders: string[], { view }: Surroundings): Obstacle | undefined {
  // Git looks for a .gitattributes in every folder, warns, and goes on.
  const failures = rows.filter((row) => !row.startsWith("warning: unable to access"));
  const paths = failures.flatMap((row) => pathsIn(row, folders));
  const path = paths.find((each) => accessOf(realPath(each), view) === "hidden");
  if (!path) return undefined;
  const isSocket = entryAt(realPath(path))?.isSocket();
  return {
    explanation: isSocket
      ? `Commands cannot reach the service at ${path}.`
      : `A deny rule hides ${path}. Leave it out of your commands.`,
  };
}

function hostServer(
  { line, output, hasFailed }: EndedLine,
  { enclosure }: Surroundings,
): Obstacle | undefined {
  const named = [...rowsWith("loopback", output), hasFailed ? line : ""].join("\n");
  const port = loopbackPortsIn(named).find((each) => enclosure.isOnlyOnHost?.(each));
  if (!port) return undefined;
  const explanation = `Its localhost is its own, and the server on port ${port} is outside it.`;
  return { explanation, widening: { kind: "host", host: `localhost:${port}` } };
}

const SOCKETS: Obstacle = { explanation: "Unix sockets are blocked.", widening: { kind: "sockets" } };

const NO_ROUTE: Obstacle = {
  explanation: "Only a program that uses $HTTPS_PROXY can reach the network, as curl, git, npm and pip do.",
};

/** What the sandbox seems to have done to a line, going by its output. */
export function obstaclesTo(ended: EndedLine, around: Surroundings): Obstacle[] {
  const { output, cwd, worksIn } = ended;
  const ownErrors = worksIn.length ? output : "";
  const found = [
    blockedWrite(rowsWith("write", ownErrors), worksIn, around),
    hiddenPath(rowsWith("read", output), [cwd, ...worksIn], around),
    hostServer(ended, around),
    !around.allowsSockets && rowsWith("socket", ownErrors).length > 0 ? SOCKETS : undefined,
    rowsWith("lookup", ownErrors).length > 0 ? NO_ROUTE : undefined,
  ];
  return found.filter((obstacle) => obstacle !== undefined);
}
