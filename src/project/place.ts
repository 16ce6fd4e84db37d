import { realPath } from "../core/files.ts";
import { projectRoot } from "../core/folders.ts";
import type { Site } from "./project.ts";

export function currentRoot({ cwd, env }: Pick<Site, "cwd" | "env">): string {
  return projectRoot(realPath(cwd), env);
}

/** Finds the project but reads no settings, so a broken settings file keeps nobody from their sessions or memory. */
export function placeOf(site: Site) {
  const { env, secrets, signal, warn } = site;
  const cwd = realPath(site.cwd);
  return { root: projectRoot(cwd, env), cwd, env, secrets, signal, warn };
}
