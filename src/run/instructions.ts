import { type Instructions, loadInstructions } from "../agent/instructions/load.ts";
import { realPath } from "../core/files.ts";
import { belayFolders, homeFolder } from "../core/folders.ts";
import { mayReadUnasked, mayShow } from "../project/may-show.ts";
import type { Project } from "../project/project.ts";
import { isExcluded } from "../project/settings/restrictions.ts";
import type { AgentRunOptions } from "../project/settings/run-options.ts";

export function instructionsOf(project: Project, options: AgentRunOptions): Promise<Instructions> {
  const { root, cwd, env } = project;
  const mayRead = mayReadUnasked(project, options);
  const isShown = mayShow(project, options);
  return loadInstructions({
    project: root,
    cwd,
    home: realPath(homeFolder(env)),
    personalFolder: belayFolders(env).config,
    // The user's own prose needs no trust, but may well name a key file in order to forbid it.
    mayInclude: (path, isPersonal) => (isPersonal ? path.endsWith(".md") || mayRead(path) : isShown(path)),
    // A project that nobody has trusted does not silence the user.
    isExcluded: (path, isPersonal) =>
      isExcluded(path, project.settings) && (!isPersonal || project.trust.allowsCode()),
    leaveOut: (path, why, what = "instructions") => project.leftOut.add(path, what, why),
  });
}
