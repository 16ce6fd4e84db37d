import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { configError, messageOf } from "../core/errors.ts";
import { ifExists, realPath } from "../core/files.ts";
import { VERSION } from "../core/package.ts";
import { shortHash } from "../core/text.ts";
import { readCache, writeCache } from "./cache.ts";
import { indexText, type TextIndex } from "./full-text.ts";
import { readSkill, SKILL_FILE, type Skill, type SkillSummary, skillFiles, summaryOf } from "./skill.ts";
import type { OpenSkill, Shelf } from "./source.ts";

const INDEX_VERSION = 1;

export interface Shelved extends SkillSummary {
  folderName: string;
}

/** A folder that is not a sound skill. `message` names it, and says why. */
export interface Fault {
  /** Absent if it is the whole shelf. */
  folderName?: string;
  message: string;
}

export interface ShelfIndex {
  version: typeof INDEX_VERSION;
  /** Changes when any SKILL.md does. */
  stamp: string;
  skills: Shelved[];
  faults: Fault[];
  text: TextIndex;
}

/** Many small objects load faster from JSON than from the cache's own format. */
type StoredIndex = Omit<ShelfIndex, "skills"> & { skills: string };

function folderNames(shelf: string): string[] {
  const entries = ifExists(() => readdirSync(shelf, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => !entry.isFile() && !entry.name.startsWith(".")).map(({ name }) => name);
}

/** Every write moves it, and nothing can set it back. */
function changeTime(path: string): number {
  try {
    return statSync(path).ctimeMs;
  } catch {
    // Reading the skill will say what is wrong.
    return 0;
  }
}

function stampOf(shelf: string, names: string[]): string {
  const times = Float64Array.from(names, (name) => changeTime(`${shelf}/${name}/${SKILL_FILE}`));
  return `${VERSION}/${names.join("/")}/${Buffer.from(times.buffer).toString("latin1")}`;
}

function buildIndex(shelf: string, names: string[], stamp: string): ShelfIndex {
  const skills = new Map<string, Skill & Shelved>();
  const faults: Fault[] = [];
  for (const folderName of names.toSorted()) {
    try {
      const skill = readSkill(join(shelf, folderName));
      const twin = skills.get(skill.id)?.folderName;
      if (twin) throw configError(join(shelf, folderName), `'${skill.id}' is already the name of ${twin}.`);
      skills.set(skill.id, { ...skill, folderName });
    } catch (error) {
      faults.push({ folderName, message: messageOf(error) });
    }
  }
  const sound = [...skills.values()];
  const summaries = sound.map((skill) => ({ ...summaryOf(skill), folderName: skill.folderName }));
  return { version: INDEX_VERSION, stamp, skills: summaries, faults, text: indexText(sound) };
}

export const cacheFileOf = (cacheFolder: string, ...key: string[]): string =>
  join(cacheFolder, shortHash(JSON.stringify(key)));

const emptyIndex = (): ShelfIndex => buildIndex("", [], "");

/** By shelf, for a process that searches again. */
const latest = new Map<string, ShelfIndex>();

function storedIndex(shelf: string, names: string[], stamp: string, cacheFolder: string): ShelfIndex {
  const file = `${cacheFileOf(cacheFolder, shelf)}.index`;
  const cached = readCache<StoredIndex>(file, INDEX_VERSION);
  if (cached?.stamp === stamp) return { ...cached, skills: JSON.parse(cached.skills) };
  const built = buildIndex(shelf, names, stamp);
  const stored: StoredIndex = { ...built, skills: JSON.stringify(built.skills) };
  writeCache(file, stored);
  return built;
}

/** What is on a shelf now. Each SKILL.md is checked for a change, and none is read unless one has changed. */
export function indexShelf(shelf: string, cacheFolder: string): ShelfIndex {
  let names: string[];
  try {
    names = folderNames(shelf);
  } catch (error) {
    // One shelf that cannot be listed must not hide the others.
    return { ...emptyIndex(), faults: [{ message: messageOf(error) }] };
  }
  if (names.length === 0) return emptyIndex();
  const stamp = stampOf(shelf, names);
  const known = latest.get(shelf);
  const index = known?.stamp === stamp ? known : storedIndex(shelf, names, stamp, cacheFolder);
  latest.set(shelf, index);
  return index;
}

/** Reads a skill afresh, and checks its whole folder. */
export function openFolder(given: string, mayRead: Shelf["mayRead"] = () => true): OpenSkill {
  const folder = realPath(given);
  if (!mayRead(join(folder, SKILL_FILE)))
    throw configError(given, "is denied by a rule, or leads out of a project that is not trusted yet.");
  const skill = readSkill(given);
  const isResource = (name: string) => {
    const path = realPath(join(folder, name));
    return name !== SKILL_FILE && ifExists(() => statSync(path).isFile()) && mayRead(path);
  };
  const resources = skillFiles(folder)
    .map(({ name }) => name)
    .filter(isResource);
  return { ...skill, folder, resources, read: (path) => readFileSync(join(folder, path)) };
}
