import { cpSync, lstatSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { digest } from "../core/digest.ts";
import { ifExists, makeFolder, realPath, storedNames } from "../core/files.ts";
import { belayFolders } from "../core/folders.ts";
import { own } from "../core/formats/json.ts";
import { readRecord } from "../core/formats/records.ts";
import type { Env } from "../core/host.ts";
import { shortHash } from "../core/text.ts";
import { writeRecord } from "../core/write-file.ts";
import { type BundleFile, readFiles, type SkillBundle } from "./bundle.ts";
import type { Reading } from "./sources/formats.ts";

/** Where a skill came from, which is all that an update needs. */
export interface Origin extends Reading {
  /** It may hold a credential. */
  source: string;
  /** Its name among the source's skills. */
  pick: string;
}

/** It is kept in the data folder: a skill's own folder holds only the author's files, and cannot forge it. */
export interface SkillInstall extends Origin {
  version: 1;
  folder: string;
  installedAt: string;
  /** Each file's SHA-256, as it was installed. */
  files: Record<string, string>;
}

export interface SkillChange {
  path: string;
  change: "added" | "changed" | "removed";
}

export const digestsOf = (files: BundleFile[]): SkillInstall["files"] =>
  Object.fromEntries(files.map(({ path, content }) => [path, digest(content)]));

export function changesBetween(before: SkillInstall["files"], after: SkillInstall["files"]): SkillChange[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])]
    .sort()
    .flatMap((path): SkillChange[] => {
      const [old, now] = [own(before, path), own(after, path)];
      if (old === now) return [];
      if (old === undefined) return [{ path, change: "added" }];
      return [{ path, change: now === undefined ? "removed" : "changed" }];
    });
}

/** A link counts, even one that leads nowhere. */
export const isTaken = (folder: string): boolean => ifExists(() => lstatSync(folder)) !== undefined;

function writeFiles(files: BundleFile[], folder: string): void {
  for (const { path, content, executable } of files) {
    makeFolder(dirname(join(folder, path)));
    writeFileSync(join(folder, path), content, { flag: "wx", mode: executable ? 0o777 : 0o666 });
  }
}

/** Makes a new folder in one step, since half of one would be taken for the whole. */
export function writeFolder(files: BundleFile[], folder: string): void {
  makeFolder(dirname(folder));
  const draft = mkdtempSync(join(dirname(folder), ".import-"));
  try {
    writeFiles(files, join(draft, "copy"));
    renameSync(join(draft, "copy"), folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** The skills that Belay has copied, wherever it put them. */
export class Installs {
  readonly #records: string;
  readonly #backups: string;

  constructor(env: Env) {
    const { data } = belayFolders(env);
    this.#records = join(data, "skill-installs");
    this.#backups = join(data, "skill-backups");
  }

  find(folder: string): SkillInstall | undefined {
    return isTaken(folder) ? readRecord<SkillInstall>(this.#recordPath(folder), 1) : undefined;
  }

  /** Those in one folder of skills. */
  inside(parent: string): SkillInstall[] {
    const names = storedNames(parent);
    return names.sort().flatMap((name) => this.find(join(parent, name)) ?? []);
  }

  /** Whether a folder holds nothing but what was installed there, so that it can be fetched again. */
  isUntouched(folder: string): boolean {
    const install = this.find(folder);
    if (!install || isTaken(join(folder, ".git"))) return false;
    try {
      return changesBetween(install.files, digestsOf(readFiles(folder))).length === 0;
    } catch {
      // It has outgrown the limits or gained a link, and either is a change.
      return false;
    }
  }

  /** The skill appears whole or not at all. Returns where a person's own work in its place was kept. */
  put(folder: string, { files }: SkillBundle, origin: Origin): string | undefined {
    makeFolder(dirname(folder));
    const staging = mkdtempSync(join(dirname(folder), ".install-"));
    try {
      writeFiles(files, join(staging, "new"));
      const backup = this.#backUp(folder);
      ifExists(() => renameSync(folder, join(staging, "old")));
      renameSync(join(staging, "new"), folder);
      const install: SkillInstall = {
        version: 1,
        ...origin,
        folder,
        installedAt: new Date().toISOString(),
        files: digestsOf(files),
      };
      writeRecord(this.#recordPath(folder), install);
      return backup;
    } finally {
      rmSync(staging, { recursive: true, force: true });
    }
  }

  /** Returns where a person's own work was kept. */
  remove(folder: string): string | undefined {
    const backup = this.#backUp(folder);
    rmSync(this.#recordPath(folder), { force: true });
    rmSync(folder, { recursive: true });
    return backup;
  }

  /** Only a link goes, so what it leads to needs no copy. */
  #backUp(folder: string): string | undefined {
    if (!isTaken(folder) || lstatSync(folder).isSymbolicLink() || this.isUntouched(folder)) return undefined;
    makeFolder(this.#backups, 0o700);
    const backup = join(
      mkdtempSync(join(this.#backups, `${new Date().toISOString().slice(0, 10)}-`)),
      basename(folder),
    );
    cpSync(folder, backup, { recursive: true, verbatimSymlinks: true });
    return backup;
  }

  #recordPath(folder: string): string {
    return join(this.#records, `${shortHash(join(realPath(dirname(folder)), basename(folder)))}.json`);
  }
}
