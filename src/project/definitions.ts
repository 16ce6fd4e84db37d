import { childPath } from "../core/files.ts";
import { ancestors, belayFolders, isInside } from "../core/folders.ts";
import { installedPlugins } from "../skills/plugins.ts";
import type { Project } from "./project.ts";

/** A folder of skills, of commands, or of types of subagent. */
export interface DefinitionFolder {
  kind: "skills" | "commands" | "agents";
  owner: "plugin" | "user" | "project";
  path: string;
  /** The folder of the plugin that it belongs to. */
  plugin?: string;
}

const KINDS = ["commands", "skills", "agents"] as const;

/** Where definitions may be, whether or not the folders exist. Of two with one name, the later holds. */
export function definitionFolders({
  root,
  cwd,
  env,
}: Pick<Project, "root" | "cwd" | "env">): DefinitionFolder[] {
  const under = (parent: string, owner: DefinitionFolder["owner"]) =>
    KINDS.map((kind) => ({ kind, owner, path: childPath(parent, kind) }));
  const inProject = (folder: string): DefinitionFolder[] => [
    { kind: "skills", owner: "project", path: childPath(folder, ".agents/skills") },
    ...under(childPath(folder, ".claude"), "project"),
  ];
  const ofUser = under(belayFolders(env).config, "user");
  const ofProject = [
    ...ancestors(cwd)
      .filter((folder) => isInside(folder, root))
      .reverse()
      .flatMap(inProject),
    ...under(childPath(root, ".belay"), "project"),
  ];
  return [
    ...installedPlugins(env).flatMap((plugin) =>
      under(plugin, "plugin").map((folder) => ({ ...folder, plugin })),
    ),
    // As in Claude Code, a project cannot take over a command of the user's, and a skill wins over a command.
    ...[...ofProject, ...ofUser].filter(({ kind }) => kind === "commands"),
    ...[...ofUser, ...ofProject].filter(({ kind }) => kind !== "commands"),
  ];
}
