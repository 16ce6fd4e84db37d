import { basename, join } from "node:path";
import { readText, storedNames } from "../../core/files.ts";
import { packageFile } from "../../core/package.ts";
import type { Topics } from "../../serve/manual.ts";

/** The pages under docs/, which are the one copy of the manual: the overview, and then the rest as it links to them. */
export function belayTopics(): Topics {
  const folder = packageFile("docs");
  const textOf = (name: string) => readText(join(folder, name)) ?? "";
  const names = storedNames(folder).filter((name) => name.endsWith(".md"));
  const linked = textOf("overview.md").match(/(?<=\]\()[\w-]+\.md/g) ?? [];
  const ordered = new Set(["overview.md", ...linked, ...names.sort()]);
  return Object.fromEntries([...ordered].map((name) => [basename(name, ".md"), textOf(name)]));
}
