import { isInside } from "../core/folders.ts";
import { decide } from "../gate/decide.ts";
import { policyOf } from "./policy.ts";
import type { Project } from "./project.ts";
import type { AgentRunOptions } from "./settings/run-options.ts";

/** Whether the agent could read a file without asking, whatever its mode. */
export function mayReadUnasked(
  project: Project,
  { disallowedTools }: AgentRunOptions,
): (path: string) => boolean {
  // Working it out follows several links, and a run with no instruction file never asks.
  let policy: ReturnType<typeof policyOf> | undefined;
  return (path) => {
    policy ??= policyOf({ ...project, warn() {} }, { disallowedTools, permissionMode: "default" });
    return decide({ kind: "file", tool: "instructions", effect: "read", path }, policy).verdict === "allow";
  };
}

/**
 * Whether a file that the project points to may be shown to the model. Whatever the mode, a link or an import
 * must not bring it one that the agent would have to ask for.
 */
export function mayShow(project: Project, options: AgentRunOptions): (path: string) => boolean {
  const { root, trust } = project;
  const mayRead = mayReadUnasked(project, options);
  return (path) => mayRead(path) && (isInside(path, root) || trust.allows(`import of ${path}`, path));
}
