import { join } from "node:path";
import type { Context } from "../../core/context.ts";
import { readableEntries, realPath } from "../../core/files.ts";
import { projectRoot } from "../../core/folders.ts";
import { currentRoot } from "../../project/place.ts";

const MAX_SLUG_LENGTH = 100;

/** cloclo's name for a working directory. `my-app`, `my_app` and `my/app` all get the same one. */
const slugOf = (folder: string) => folder.replace(/[^A-Za-z0-9]+/g, "-").slice(0, MAX_SLUG_LENGTH);

/** Links are not followed, since a working directory is a real path. */
function subfolders(folder: string): string[] {
  return readableEntries(folder)
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => join(folder, name));
}

/** The folders that have this slug. Only those whose own slug is the start of it are looked into. */
function foldersNamed(slug: string, folder = "/"): string[] {
  const own = slugOf(folder);
  if (!slug.startsWith(own)) return [];
  const below = subfolders(folder).flatMap((child) => foldersNamed(slug, child));
  return own === slug ? [folder, ...below] : below;
}

/** The root of the project that a slug stands for, or why that cannot be told. */
export function projectOf(slug: string, site: Context): { root: string } | { problem: string } {
  const root = currentRoot(site);
  // cloclo itself would show this folder's sessions here, whoever else shares the slug.
  if ([root, realPath(site.cwd)].some((folder) => slugOf(folder) === slug)) return { root };
  if (slug.length >= MAX_SLUG_LENGTH) return { problem: "cloclo cut its path short." };
  const [first, ...others] = new Set(foldersNamed(slug).map((folder) => projectRoot(folder, site.env)));
  if (first === undefined) return { problem: "No folder has this name now." };
  return others.length ? { problem: `It could be ${[first, ...others].join(" or ")}.` } : { root: first };
}
