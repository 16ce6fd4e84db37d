import { readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { configError, messageOf } from "../core/errors.ts";
import { ifExists, realPath } from "../core/files.ts";
import { markdownFiles } from "../core/markdown-files.ts";
import { VERSION } from "../core/package.ts";
import { shortHash } from "../core/text.ts";
import { readCache, writeCache } from "./cache.ts";
import { readCommand } from "./command.ts";
import { indexText, type TextIndex } from "./full-text.ts";
import {
  parseLooseSkill,
  parseSkill,
  readSkill,
  SKILL_FILE,
  type Skill,
  type SkillSummary,
  skillFiles,
  summaryOf,
} from "./skill.ts";
import type { OpenSkill, SkillFolder } from "./source.ts";

const INDEX_VERSION = 2;

export interface IndexedSkill extends SkillSummary {
  /** Of a command, its file's path from the folder of commands. */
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

/** The file that defines one of a folder's skills. */
export const fileIn = ({ path, holds }: SkillFolder, name: string): string =>
  holds === "commands" ? `${path}/${name}` : `${path}/${name}/${SKILL_FILE}`;

function readIn({ path, holds, plugin }: SkillFolder, name: string): Skill {
  const skill =
    holds === "commands"
      ? readCommand(path, name)
      : readSkill(join(path, name), holds ? parseLooseSkill : parseSkill);
  return plugin ? { ...skill, id: `${basename(plugin)}:${skill.id}` } : skill;
}

function stampOf(parent: SkillFolder, names: string[]): string {
  const times = Float64Array.from(names, (name) => changeTime(fileIn(parent, name)));
  return `${VERSION}/${names.join("/")}/${Buffer.from(times.buffer).toString("latin1")}`;
}

function buildIndex(parent: SkillFolder, names: string[], stamp: string): FolderIndex {
  const skills = new Map<string, Skill & IndexedSkill>();
  const faults: SkillFault[] = [];
  for (const folderName of names.toSorted()) {
    try {
      const skill = readIn(parent, folderName);
      const twin = skills.get(skill.id)?.folderName;
      if (twin)
        throw configError(join(parent.path, folderName), `'${skill.id}' is already the name of ${twin}.`);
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

const emptyIndex = (): FolderIndex => buildIndex({ name: "", path: "" }, [], "");

/** By folder, for a process that searches again. */
const latest = new Map<string, FolderIndex>();

function storedIndex(parent: SkillFolder, names: string[], stamp: string, cacheFolder: string): FolderIndex {
  const file = `${cacheFileOf(cacheFolder, parent.path)}.index`;
  const cached = readCache<StoredIndex>(file, INDEX_VERSION);
  if (cached?.stamp === stamp) return { ...cached, skills: JSON.parse(cached.skills) };
  const built = buildIndex(parent, names, stamp);
  const stored: StoredIndex = { ...built, skills: JSON.stringify(built.skills) };
  writeCache(file, stored);
  return built;
}

/** What is in a folder now. Each SKILL.md is checked for a change, and none is read unless one has changed. */
export function indexFolder(parent: SkillFolder, cacheFolder: string): FolderIndex {
  let names: string[];
  try {
    names = parent.holds === "commands" ? markdownFiles(parent.path) : folderNames(parent.path);
  } catch (error) {
    // One folder that cannot be listed must not hide the others.
    return { ...emptyIndex(), faults: [{ message: messageOf(error) }] };
  }
  if (names.length === 0) return emptyIndex();
  const stamp = stampOf(parent, names);
  const known = latest.get(parent.path);
  const index = known?.stamp === stamp ? known : storedIndex(parent, names, stamp, cacheFolder);
  latest.set(parent.path, index);
  return index;
}

/** Reads a skill afresh, and checks its whole folder. */
export function openIn(parent: SkillFolder, folderName: string): OpenSkill {
  const { mayRead = () => true, plugin } = parent;
  const given = join(parent.path, folderName);
  const folder = realPath(given);
  const file = parent.holds === "commands" ? folder : join(folder, SKILL_FILE);
  if (!mayRead(file))
    throw configError(given, "is denied by a rule, or leads out of a project that is not trusted yet.");
  const skill = { ...readIn(parent, folderName), file, plugin };
  if (skill.isCommand) return { ...skill, resources: [], read: () => readFileSync(file) };
  const isResource = (name: string) => {
    const path = realPath(join(folder, name));
    return name !== SKILL_FILE && ifExists(() => statSync(path).isFile()) && mayRead(path);
  };
  const resources = skillFiles(folder)
    .map(({ name }) => name)
    .filter(isResource);
  return { ...skill, folder, resources, read: (path) => readFileSync(join(folder, path)) };
}
