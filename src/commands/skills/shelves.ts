import { UsageError } from "../../core/errors.ts";
import { currentRoot } from "../../project/place.ts";
import { userSkillsFolder } from "../../project/policy.ts";
import { projectSkillsFolder } from "../../project/skills.ts";
import type { Invocation } from "./target.ts";

export interface Destination {
  project?: boolean;
  folder?: string;
}

export function shelfFor({ project, folder }: Destination, inv: Invocation): string {
  if (project && folder) throw new UsageError("Give --project or --folder, not both.");
  return folder ?? (project ? projectSkillsFolder(currentRoot(inv)) : userSkillsFolder(inv.env));
}

/** The folders of skills that Belay may change, the user's first. */
export function ownShelves(flags: Destination, inv: Invocation): string[] {
  const shelves = [shelfFor(flags, inv)];
  return flags.project || flags.folder
    ? shelves
    : [...new Set([...shelves, shelfFor({ project: true }, inv)])];
}
