import { renameSync } from "node:fs";
import { join } from "node:path";
import { entryAt, readableEntries } from "../../core/files.ts";
import type { Env } from "../../core/host.ts";
import { gitConfig, gitSettings, mainFolderOf, pointedAt } from "./git-routes.ts";

/** Settings that ordinary git commands write, none of which names a program or another file of settings. */
const HARMLESS_SETTINGS = [
  /^core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)$/,
  /^core\.(autocrlf|safecrlf|eol|quotepath|sparsecheckout\w*)$/,
  /^remote\..*\.(url|pushurl|fetch|push|tagopt|mirror|prune|promisor|partialclonefilter)$/,
  /^submodule\.(active|.*\.(url|active|branch))$/,
  /^branch\..*\.(remote|pushremote|merge|rebase|description)$/,
  /^(user|extensions|advice|color|index|push|fetch)\./,
  /^(init\.defaultbranch|pull\.(rebase|ff)|(commit|tag)\.gpgsign|gc\.auto|lfs\.repositoryformatversion)$/,
];

/** Something in a repository by which git would start a program. */
export interface Hazard {
  name: string;
  /** The file that it is in. */
  path: string;
  /** The same for as long as it is unchanged. */
  stamp: string;
  /** Resolves to what became of it. */
  undo(): Promise<string>;
}

/** Renames a file so that nothing reads it, and loses nothing. */
export function setAside(path: string): string {
  let target = `${path}.blocked`;
  for (let count = 2; entryAt(target); count++) target = `${path}.${count}.blocked`;
  renameSync(path, target);
  return `was renamed to ${target}`;
}

export const fileHazard = (path: string): Hazard => ({
  name: path,
  path,
  stamp: String(entryAt(path)?.ctimeMs),
  undo: async () => setAside(path),
});

function hookHazards(folder: string): Hazard[] {
  if (entryAt(folder)?.isSymbolicLink()) return [fileHazard(folder)];
  // No name of a hook has a dot.
  const hooks = readableEntries(folder).filter(({ name }) => !name.includes("."));
  return hooks.map(({ name }) => fileHazard(join(folder, name)));
}

async function settingHazards(file: string, env: Env): Promise<Hazard[]> {
  const entry = entryAt(file);
  if (!entry) return [];
  if (!entry.isFile()) return [fileHazard(file)];
  const scope = ["config", "--file", file];
  // Git gives a submodule's folder a work tree. Anywhere else, that would have a checkout write where it was told to.
  const isHarmless = (key: string) =>
    key === "core.worktree"
      ? file.includes("/.git/modules/")
      : HARMLESS_SETTINGS.some((pattern) => pattern.test(key));
  const risky = (await gitSettings(scope, env)).filter(({ key }) => !isHarmless(key));
  return [...new Set(risky.map(({ key }) => key))].map((key) => ({
    name: `${key} in ${file}`,
    path: file,
    stamp: JSON.stringify(risky.filter((setting) => setting.key === key)),
    async undo() {
      await gitConfig([...scope, "--unset-all", "--", key], env);
      // A lock that a command left behind stops git from changing the file.
      const remains = (await gitSettings(scope, env)).some((setting) => setting.key === key);
      return remains ? `is in a file that ${setAside(file)}` : "was removed";
    },
  }));
}

/** A repository that commands made. They may go on changing or deleting it, so it is checked and not mounted. */
export class NewRepository {
  #stamp = "";
  #settings: Hazard[] = [];

  constructor(
    readonly folder: string,
    readonly env: Env,
  ) {}

  async hazards(): Promise<Hazard[]> {
    const { folder, env } = this;
    const configs = [join(folder, "config"), join(folder, "config.worktree")];
    const stamp = JSON.stringify(configs.map(entryAt));
    if (stamp !== this.#stamp)
      this.#settings = (await Promise.all(configs.map((file) => settingHazards(file, env)))).flat();
    this.#stamp = stamp;
    const pointer = join(folder, "commondir");
    const isAstray =
      entryAt(pointer) && (!mainFolderOf(folder) || pointedAt(pointer) !== mainFolderOf(folder));
    return [
      ...hookHazards(join(folder, "hooks")),
      ...this.#settings,
      ...(isAstray ? [fileHazard(pointer)] : []),
    ];
  }
}
