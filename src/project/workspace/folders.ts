import { dirname, join } from "node:path";
import { projectDataFolder } from "../../core/folders.ts";
import { shortHash } from "../../core/text.ts";
import type { Manifest } from "../manifest.ts";
import type { TrustedContext } from "../project.ts";

type Place = Pick<TrustedContext, "root" | "env">;

/** The version of the layout below. Each record in it has one of its own too. */
const LAYOUT = "v1";

/** Where a project's workspace is kept from one command to the next. There is one for each `belay.yaml`. */
export function workspaceFolder(manifest: Manifest | undefined, { root, env }: Place): string {
  return join(projectDataFolder(manifest ? dirname(manifest.path) : root, env), "workspace", LAYOUT);
}

/** What a session's agent sees as `/tmp`. */
export function scratchFolder(manifest: Manifest | undefined, place: Place, session: string): string {
  return join(workspaceFolder(manifest, place), "tmp", nameFor(session));
}

/** A file name that a person can recognise, and that no other name shares. */
export function nameFor(name: string, ...alsoDistinctBy: string[]): string {
  const slug = name.replace(/[^A-Za-z0-9]+/g, "-").replace(/^-|-$/g, "");
  return `${slug.slice(-60) || "root"}-${shortHash(JSON.stringify([name, ...alsoDistinctBy]))}`;
}
