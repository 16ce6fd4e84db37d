import { UsageError } from "../../core/errors.ts";
import { currentRoot } from "../../project/place.ts";
import { userSkillsFolder } from "../../project/policy.ts";
import { projectSkillsFolder } from "../../project/skills.ts";
import { pluginsFolder } from "../../skills/plugins.ts";
import type { SkillsInvocation } from "./target.ts";

export interface SkillDestination {
  project?: boolean;
  folder?: string;
  plugins?: boolean;
}

export function destinationFolder(
  { project, folder, plugins }: SkillDestination,
  inv: SkillsInvocation,
): string {
  if (plugins && (project || folder))
    throw new UsageError("Plugins are installed for all your projects. Leave out --project and --folder.");
  if (plugins) return pluginsFolder(inv.env);
  if (project && folder) throw new UsageError("Give --project or --folder, not both.");
  return folder ?? (project ? projectSkillsFolder(currentRoot(inv)) : userSkillsFolder(inv.env));
}

/** The folders of skills that Belay may change, the user's first. */
export function ownSkillFolders(flags: SkillDestination, inv: SkillsInvocation): string[] {
  const parents = [destinationFolder(flags, inv)];
  return flags.project || flags.folder
    ? parents
    : [...new Set([...parents, destinationFolder({ project: true }, inv), pluginsFolder(inv.env)])];
}
