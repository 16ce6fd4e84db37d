import { join } from "node:path";
import { CLIError } from "../../core/errors.ts";
import { belayFolders, keepCheckout } from "../../core/folders.ts";
import { didYouMean, shellLine } from "../../core/text.ts";
import { memoryFolder } from "../../memory/scopes.ts";
import { currentRoot } from "../../project/place.ts";
import { importSettings } from "./cloclo-settings.ts";
import { importSkills, ownFolder } from "./files.ts";
import { type ImportJob, namesIn, skipped } from "./job.ts";
import { importMemory } from "./memory.ts";
import { projectOf } from "./projects.ts";
import { importSessions } from "./sessions.ts";
import { importTools } from "./tools.ts";

async function importProject(job: ImportJob, slug: string, isCurrent: boolean): Promise<void> {
  const folder = join(job.data, "projects", slug);
  if (["sessions", "memory"].every((name) => namesIn(join(folder, name)).length === 0)) return;
  const found = isCurrent ? { root: currentRoot(job.site) } : projectOf(slug, job.site);
  if ("problem" in found) {
    const line = shellLine(["belay", "import", "cloclo", `--project=${slug}`]);
    return job.report(
      { kind: "project", name: slug },
      skipped(`${found.problem} In the project, run: ${line}`),
    );
  }
  const { root } = found;
  const place = { root, env: job.site.env };
  if (!job.dryRun) keepCheckout(place);
  await importMemory(job, join(folder, "memory"), memoryFolder(place, "project"), root);
  await importSessions(job, join(folder, "sessions"), root);
}

function reportLeftovers(job: ImportJob, slugs: string[]): void {
  const leftovers = [
    ...["CLAUDE.md", "agents", "commands", "rules", "settings.local.json"].map((name) =>
      join(job.config, name),
    ),
    ...["file-history", "skill-data"].map((name) => join(job.data, name)),
    ...slugs.map((slug) => join(job.data, "projects", slug, "shares")),
  ];
  job.reportLeftovers(leftovers);
}

/** Brings over what cloclo keeps in the home folder. `project` has those of its folders that are the current project's. */
export async function importCloclo(job: ImportJob, project: readonly string[]): Promise<void> {
  const { env } = job.site;
  const slugs = namesIn(join(job.data, "projects"));
  const unknown = project.find((slug) => !slugs.includes(slug));
  if (unknown !== undefined)
    throw new CLIError(
      "NOT_FOUND",
      `${job.data}/projects has no folder '${unknown}'.${didYouMean(unknown, slugs)}`,
    );

  // Settings come first, so that the secrets found in them are hidden in all the rest.
  await importSettings(job);
  await importTools(job);
  await importSkills(job, [join(job.config, "skills"), ownFolder(job, "skills")]);
  await importMemory(job, join(job.data, "user-memory"), join(belayFolders(env).data, "user-memory"));
  for (const slug of slugs) await importProject(job, slug, project.includes(slug));
  reportLeftovers(job, slugs);
}
