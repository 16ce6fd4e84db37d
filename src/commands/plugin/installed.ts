import type { Context } from "../../core/context.ts";
import type { Program } from "../../program/program.ts";
import { readManifest } from "../../project/manifest.ts";
import { trustedInstall } from "../../project/programs/installs.ts";
import { openProject } from "../../project/project.ts";
import { installedToolProgram } from "../../run/tools/installed.ts";

/** The program installed under `head`. There is none for a server, which would have to start, or a script, which has no tree. */
export async function installedTree(head: string, context: Context): Promise<Program | undefined> {
  const project = await openProject(context, false);
  const manifest = await readManifest(project.cwd);
  const entry = manifest?.entries.find((each) => each.head === head);
  if (!manifest || !entry) return installedToolProgram(head, project);
  if (entry.kind === "mcp" || entry.kind === "script") return undefined;
  const install = await trustedInstall(entry, manifest, project);
  return install?.open({ forHelp: true });
}
