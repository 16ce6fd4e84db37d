import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { configError, messageOf } from "../core/errors.ts";
import { ifExists, realPath } from "../core/files.ts";
import { VERSION } from "../core/package.ts";
import { shortHash } from "../core/text.ts";
import { readCache, writeCache } from "./cache.ts";
import { indexText, type TextIndex } from "./full-text.ts";
import { readSkill, SKILL_FILE, type Skill, type SkillSummary, skillFiles, summaryOf } from "./skill.ts";
import type { OpenSkill, SkillFolder } from "./source.ts";

const INDEX_VERSION = 1;

export interface IndexedSkill extends SkillSummary {
  folderName: string;
}

/** A folder that is not a sound skill. `message` names it, and says why. */
export interface SkillFault {
  /** Absent if it is the whole folder. */
  folderName?: string;
  message: string;
}

export interface FolderIndex {
  version: typeof INDEX_VERSION;
  /** Changes when any SKILL.md does. */
  stamp: string;
  skills: IndexedSkill[];
  faults: SkillFault[];
  text: TextIndex;
}

/** Many small objects load faster from JSON than from the cache's own format. */
type StoredIndex = Omit<FolderIndex, "skills"> & { skills: string };

function folderNames(parent: string): string[] {
  const entries = ifExists(() => readdirSync(parent, { withFileTypes: true })) ?? [];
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

function stampOf(parent: string, names: string[]): string {
  const times = Float64Array.from(names, (name) => changeTime(`${parent}/${name}/${SKILL_FILE}`));
  return `${VERSION}/${names.join("/")}/${Buffer.from(times.buffer).toString("latin1")}`;
}

function buildIndex(parent: string, names: string[], stamp: string): FolderIndex {
  const skills = new Map<string, Skill & IndexedSkill>();
  const faults: SkillFault[] = [];
  for (const folderName of names.toSorted()) {
    try {
      const skill = readSkill(join(parent, folderName));
      const twin = skills.get(skill.id)?.folderName;
      if (twin) throw configError(join(parent, folderName), `'${skill.id}' is already the name of ${twin}.`);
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

const emptyIndex = (): FolderIndex => buildIndex("", [], "");

/** By folder, for a process that searches again. */
const latest = new Map<string, FolderIndex>();

function storedIndex(parent: string, names: string[], stamp: string, cacheFolder: string): FolderIndex {
  const file = `${cacheFileOf(cacheFolder, parent)}.index`;
  const cached = readCache<StoredIndex>(file, INDEX_VERSION);
  if (cached?.stamp === stamp) return { ...cached, skills: JSON.parse(cached.skills) };
  const built = buildIndex(parent, names, stamp);
  const stored: StoredIndex = { ...built, skills: JSON.stringify(built.skills) };
  writeCache(file, stored);
  return built;
}

/** What is in a folder now. Each SKILL.md is checked for a change, and none is read unless one has changed. */
export function indexFolder(parent: string, cacheFolder: string): FolderIndex {
  let names: string[];
  try {
    names = folderNames(parent);
  } catch (error) {
    // One folder that cannot be listed must not hide the others.
    return { ...emptyIndex(), faults: [{ message: messageOf(error) }] };
  }
  if (names.length === 0) return emptyIndex();
  const stamp = stampOf(parent, names);
  const known = latest.get(parent);
  const index = known?.stamp === stamp ? known : storedIndex(parent, names, stamp, cacheFolder);
  latest.set(parent, index);
  return index;
}

/** Reads a skill afresh, and checks its whole folder. */
export function openFolder(given: string, mayRead: SkillFolder["mayRead"] = () => true): OpenSkill {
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
