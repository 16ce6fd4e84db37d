import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { newHash } from "../core/digest.ts";
import { configError } from "../core/errors.ts";
import { ifExists } from "../core/files.ts";
import { MAX_ENTRIES, MAX_MIB } from "../core/folder-entries.ts";
import { decodeConfig } from "../core/formats/config-file.ts";
import { ellipsize } from "../core/text.ts";
import {
  isLitter,
  MAX_SKILL_FILE_KIB,
  parseSkill,
  readSkill,
  SKILL_FILE,
  type Skill,
  skillFiles,
} from "./skill.ts";

export interface BundleFile {
  /** Inside the skill's folder. */
  path: string;
  content: Buffer;
  executable?: boolean;
}

/** A whole skill in memory, so that what is scanned is exactly what is then installed or sent. */
export interface SkillBundle {
  skill: Skill;
  files: BundleFile[];
  /** What a person should know before they install it. */
  notes?: string[];
}

const foldersOf = (path: string) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

function isPlainPath(path: string): boolean {
  const isPlainName = (name: string) => !/^(\.{0,2}|\.git)$/i.test(name) && Buffer.byteLength(name) <= 255;
  return path.length <= 512 && !/[\\\p{Cc}\p{Cf}]/u.test(path) && path.split("/").every(isPlainName);
}

function checkPaths(paths: string[], where: string): void {
  const odd = paths.find((path) => !isPlainPath(path));
  if (odd !== undefined)
    throw configError(
      where,
      `${JSON.stringify(ellipsize(odd, 80))} is not a plain path inside the skill's folder.`,
    );
  // On macOS, names that differ only in case or accents' form are one file.
  const folded = paths.map((path) => path.normalize().toLowerCase());
  const taken = new Set(folded.flatMap(foldersOf));
  for (const [index, path] of folded.entries()) {
    if (taken.has(path))
      throw configError(where, `'${paths[index]}' clashes with another file or folder. Rename one.`);
    taken.add(path);
  }
}

function checkSize(sizes: number[], where: string): void {
  const bytes = sizes.reduce((sum, size) => sum + size, 0);
  if (sizes.length > MAX_ENTRIES || bytes > MAX_MIB * 2 ** 20)
    throw configError(where, `is over a skill's limit of ${MAX_ENTRIES} files or ${MAX_MIB} MiB.`);
}

export function checkFiles(files: BundleFile[], where: string): void {
  checkSize(
    files.map(({ content }) => content.length),
    where,
  );
  checkPaths(
    files.map(({ path }) => path),
    where,
  );
}

/** Checks files that came from anywhere. `where` names them in errors, and `name` stands in for a missing one. */
export function bundleOf(files: BundleFile[], where: string, name: string): SkillBundle {
  checkFiles(files, where);
  const main = files.find(({ path }) => path === SKILL_FILE)?.content;
  if (!main) throw configError(where, `is not a skill: it has no ${SKILL_FILE}.`);
  if (main.length > MAX_SKILL_FILE_KIB * 1024)
    throw configError(where, `its ${SKILL_FILE} is over the limit of ${MAX_SKILL_FILE_KIB} KiB.`);
  return {
    skill: parseSkill(decodeConfig(main, `${where}: ${SKILL_FILE}`), where, name),
    files: files.filter(({ path }) => !path.split("/").some(isLitter)),
  };
}

/** A skill that is one file. */
export const singleFile = (content: string | Buffer): BundleFile[] => [
  { path: SKILL_FILE, content: Buffer.from(content) },
];

/** A link to one of the skill's own files becomes a copy of it. */
export function readFiles(folder: string, isSkipped?: (path: string) => boolean): BundleFile[] {
  const entries = skillFiles(folder, isSkipped)
    .filter(({ kind }) => kind !== "folder")
    .map(({ name }) => {
      const stats = ifExists(() => statSync(join(folder, name)));
      if (!stats?.isFile())
        throw configError(join(folder, name), "is a link to no file. Replace it with a copy, or remove it.");
      return { path: name, stats };
    });
  checkSize(
    entries.map(({ stats }) => stats.size),
    folder,
  );
  return entries.map(({ path, stats }) => ({
    path,
    content: readFileSync(join(folder, path)),
    executable: (stats.mode & 0o100) !== 0,
  }));
}

export function readBundle(folder: string): SkillBundle {
  // Its errors name the file and line, and come before a large folder is read.
  readSkill(folder);
  return bundleOf(readFiles(folder), folder, basename(folder));
}

/** SHA-256 over each path and then its content, in the order of the paths, cut to 16 digits. It shows damage, and is no signature. */
export function checksumOf({ files }: Pick<SkillBundle, "files">): string {
  const hash = newHash();
  for (const { path, content } of files.toSorted((a, b) => (a.path < b.path ? -1 : 1)))
    hash.update(path).update(content);
  return hash.digest("hex").slice(0, 16);
}
