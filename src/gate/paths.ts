import { join, relative } from "node:path";
import { isInside } from "../core/folders.ts";
import { foldName } from "../core/text.ts";
import type { Places } from "./policy.ts";
import { isCredentialFile } from "./secret-files.ts";

// Names are compared without case, because the default macOS file system ignores it.

/** Changing one of these changes what runs later, or what the agent may do. */
const PROTECTED_FILES = [
  /\/\.(git|vscode|idea|claude|belay|husky|agents\/skills)(\/|$)/,
  /\/(belay\.yaml|\.mcp\.json|\.gitconfig|\.gitmodules)$/,
  /\/\.(bashrc|bash_profile|bash_login|profile|zshrc|zshenv|zprofile|zlogin|zlogout)$/,
];

/** Where in a project its subagents' worktrees are. */
export const WORKTREES = ".belay/worktrees";

/** A file in a worktree stands for the project's own, whichever agent touches it. */
export function worktreeAliases(project: string): Places["aliases"] {
  const folder = join(project, WORKTREES);
  const [folded, depth] = [foldName(folder), folder.split("/").length];
  return (path) =>
    isInside(foldName(path), folded) ? [join(project, ...path.split("/").slice(depth + 1))] : [];
}

export const withAliases = (path: string, places: Places): string[] => [
  path,
  ...(places.aliases?.(path) ?? []),
];

const ordinaryFolder = (path: string, { memory = [], project }: Places) =>
  [...memory, project].find((folder) => isInside(path, folder));

function isOwn(path: string, { own, memory = [] }: Places): boolean {
  const folded = foldName(path);
  const isInOwn = own.some((folder) => isInside(folded, foldName(folder)));
  return isInOwn && !memory.some((folder) => isInside(path, folder));
}

export function isSecret(path: string, places: Places): boolean {
  const isSkill = places.skills?.some((folder) => isInside(path, folder));
  return isCredentialFile(path) || (isOwn(path, places) && !isSkill);
}

/** Only the part below the project or a memory folder counts, so that either may itself live under `.claude`. */
export function isProtected(path: string, places: Places): boolean {
  // A link in a memory folder's place would bring another folder's files to the model.
  if (places.memory?.includes(path)) return true;
  const relevant = foldName(`/${path.slice(ordinaryFolder(path, places)?.length)}`);
  return (
    isCredentialFile(path) || isOwn(path, places) || PROTECTED_FILES.some((pattern) => pattern.test(relevant))
  );
}

/** In the project, or in a folder that the settings add to it. */
export function isWorkingFolder(path: string, { project, additional = [] }: Places): boolean {
  return [project, ...additional].some((folder) => isInside(path, folder));
}

export function isInWorkspace(path: string, places: Places): boolean {
  const others = [...places.scratch, ...(places.memory ?? [])];
  return isWorkingFolder(path, places) || others.some((folder) => isInside(path, folder));
}

/** Where an agent that is kept to its working folders may still go. */
export function isWithinFence(path: string, places: Places): boolean {
  const own = [...(places.memory ?? []), ...(places.skills ?? [])];
  return isWorkingFolder(path, places) || own.some((folder) => isInside(path, folder));
}

/** In the temporary folder, but not in a folder there that holds the project or the home folder, which is somebody's work. */
export function isScratch(path: string, { scratch, project, home }: Places): boolean {
  return scratch.some((folder) => {
    const top = join(folder, relative(folder, path).split("/")[0] ?? "");
    return isInside(path, folder) && !isInside(project, top) && !isInside(home, top);
  });
}
