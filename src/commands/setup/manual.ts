import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { readText } from "../../core/files.ts";
import { packageFile } from "../../core/package.ts";
import type { Topics } from "../../serve/manual.ts";

/** The pages under docs/, which are the one copy of the manual. The overview comes first. */
export function belayTopics(): Topics {
  const folder = packageFile("docs");
  const names = readdirSync(folder).filter((name) => name.endsWith(".md"));
  const ordered = ["overview.md", ...names.sort()];
  return Object.fromEntries(
    ordered.map((name) => [basename(name, ".md"), readText(join(folder, name)) ?? ""]),
  );
}
