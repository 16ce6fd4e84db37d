import type { Context } from "../core/context.ts";
import { realPath } from "../core/files.ts";
import { projectRoot } from "../core/folders.ts";

export function currentRoot({ cwd, env }: Pick<Context, "cwd" | "env">): string {
  return projectRoot(realPath(cwd), env);
}

/** Finds the project but reads no settings, so a broken settings file keeps nobody from their sessions or memory. */
export function placeOf(context: Context) {
  const { env, secrets, signal, warn } = context;
  const cwd = realPath(context.cwd);
  return { root: projectRoot(cwd, env), cwd, env, secrets, signal, warn };
}
