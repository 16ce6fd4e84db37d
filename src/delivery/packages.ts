// Brings a definition's generated code into the service, to be committed with it.

import { cpSync, existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CLIError } from "../core/errors.ts";
import { storedNames } from "../core/files.ts";
import { ancestors, isInside } from "../core/folders.ts";
import type { Secrets } from "../core/secrets.ts";
import type { Artifacts } from "../operations/artifacts.ts";
import { fetchFolder } from "./archive.ts";
import type { PackageDefinition } from "./store.ts";
import { inTempFolder } from "./temp-folder.ts";
import { type JobContext, runQuietly } from "./tools.ts";

/** Marks a folder as one that an install may replace. */
const MARKER = ".belay-package";

const LOCK_FILES: Record<string, (path: string) => string[]> = {
  "package-lock.json": npmInstall,
  "pnpm-lock.yaml": (path) => ["pnpm", "add", `file:${path}`],
  "yarn.lock": (path) => ["yarn", "add", `file:${path}`],
};

function npmInstall(path: string): string[] {
  return ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", path];
}

export interface Installation extends JobContext {
  secrets: Secrets;
  artifacts: Artifacts;
  definition: PackageDefinition;
  languages: string[];
  serviceFolder: string;
  /** The project's root, above which no lock file is looked for. */
  root: string;
}

const pathOf = (language: string) => `./gen/${language}`;

function installCommand(path: string, { serviceFolder, root }: Installation): string[] {
  for (const folder of ancestors(serviceFolder).filter((each) => isInside(each, root))) {
    const found = Object.entries(LOCK_FILES).find(([name]) => existsSync(join(folder, name)));
    if (found) return found[1](path);
  }
  return npmInstall(path);
}

function checkReplaceable(folder: string): void {
  const names = storedNames(folder);
  if (names.length && !names.includes(MARKER))
    throw new CLIError(
      "ALREADY_EXISTS",
      `${folder} holds files that Belay did not put there. Move them away first.`,
    );
}

async function install(language: string, from: string, installation: Installation) {
  const { serviceFolder, definition } = installation;
  const folder = join(serviceFolder, pathOf(language));
  rmSync(folder, { recursive: true, force: true });
  cpSync(from, folder, { recursive: true });
  writeFileSync(join(folder, MARKER), `${definition.packageId} ${definition.version}\n`);
  if (![folder, serviceFolder].every((each) => existsSync(join(each, "package.json"))))
    return { language, folder };
  const run = installCommand(pathOf(language), installation);
  await runQuietly("INSTALL_FAILED", { run, cwd: serviceFolder }, installation);
  return { language, folder, packageManager: run[0] };
}

export async function installPackages(installation: Installation) {
  const { serviceFolder, definition, artifacts, languages, env } = installation;
  for (const language of languages) checkReplaceable(join(serviceFolder, pathOf(language)));
  return inTempFolder(env, async (scratch) => {
    const unpacked = join(scratch, "package");
    await fetchFolder(definition.archive, artifacts, unpacked);
    const installed = [];
    for (const language of languages)
      installed.push(await install(language, join(unpacked, language), installation));
    return installed;
  });
}
