import { posix } from "node:path";
import { amend, CLIError, errorCode, messageOf, toCLIError, UsageError } from "../core/errors.ts";
import { realPath } from "../core/files.ts";
import { didYouMean, ellipsize } from "../core/text.ts";
import type { Embedder } from "../models/embeddings/embedder.ts";
import { commandId } from "./command.ts";
import {
  cacheFileOf,
  type FolderIndex,
  fileIn,
  type IndexedSkill,
  indexFolder,
  openIn,
  type SkillFault,
} from "./folder-index.ts";
import { indexText } from "./full-text.ts";
import { type RankGroup, rank } from "./rank.ts";
import { isSkillId, SKILL_FILE, type SkillSummary, summaryOf } from "./skill.ts";
import type { OpenSkill, SkillFolder, SkillSource } from "./source.ts";

const DEFAULT_LIMIT = 5;

export const MAX_QUERY_LENGTH = 2000;

export interface LibraryOptions {
  /** A skill in a later folder replaces one of the same name in an earlier one. */
  folders: SkillFolder[];
  remote?: SkillSource;
  /** Makes an outdated remote source an error, which this command gets round. Otherwise it is a warning. */
  retryIfOutdated?: string;
  cacheFolder: string;
  /** Resolves to undefined where there is no embedding model. */
  embedder?(): Promise<Embedder | undefined>;
  signal: AbortSignal;
  warn(message: string): void;
  onProgress?(done: number, total: number): void;
}

export type ListedSkill = SkillSummary & { source: string };
export type LoadedSkill = OpenSkill & { source: string };

export interface SearchResult {
  items: ListedSkill[];
  /** The model that ranked them by meaning. Absent when only their words counted. */
  model?: string;
  /** Why the remote source's skills are missing, for a reader who sees no warnings. */
  incomplete?: string;
}

/** A folder, with what is in it now. */
type IndexedFolder = FolderIndex & { folder: SkillFolder };

/** Every skill that can be used here. It sees a change to a folder at once, so one may serve a whole session. */
export class SkillLibrary {
  readonly #warned = new Set<string>();
  #remoteFailure: string | undefined;
  #embedder: Promise<Embedder | undefined> | undefined;

  constructor(readonly options: LibraryOptions) {}

  /** The skills on this machine, by name. */
  local(): ListedSkill[] {
    return listingOf(this.#indexed());
  }

  async list(): Promise<ListedSkill[]> {
    const folders = this.#indexed();
    this.#warnOfFaults(folders);
    const local = listingOf(folders);
    const ids = new Set(local.map(({ id }) => id));
    const remote = (await this.#fromRemote((source) => source.list())) ?? [];
    return [
      ...local,
      ...remote.filter(({ id }) => !ids.has(id)).map((skill) => listed(skill, this.options.remote)),
    ];
  }

  /** `forAgent` leaves out the skills that only a person may start. */
  async search(typed: string, { limit = DEFAULT_LIMIT, forAgent = false } = {}): Promise<SearchResult> {
    const query = typed.trim().normalize();
    if (!query) throw new UsageError("The query is empty. Describe the task in a few words.");
    if (query.length > MAX_QUERY_LENGTH)
      throw new UsageError(`The query is over the limit of ${MAX_QUERY_LENGTH} characters.`);
    const folders = this.#indexed();
    this.#warnOfFaults(folders);
    const offered = (await this.#fromRemote((source) => source.search(query, limit))) ?? [];
    const remote = offered.filter(({ id }) => !lookUp(id, folders));
    const { ranked, model } = await this.#rank(
      [...folders, { skills: remote, text: indexText(remote) }],
      query,
    );

    const items: ListedSkill[] = [];
    // A registry has seen its skills' bodies, so what it offers counts as a match whatever the ranking says.
    for (const match of [...ranked, ...remote.filter((skill) => !ranked.includes(skill))]) {
      if (items.length >= limit) break;
      const local = lookUp(match.id, folders);
      const isHidden = local && (local.skill !== match || !isReadable(local.skill, local.folder));
      if (!isHidden && !(forAgent && match.personOnly))
        items.push(listed(match, local?.folder ?? this.options.remote));
    }
    return { items, model, incomplete: this.#remoteFailure };
  }

  /** Undefined if no folder on this machine has it. Throws if the one that has it is too large or malformed. */
  openLocal(typed: string): LoadedSkill | undefined {
    const id = typed.normalize();
    const folders: IndexedFolder[] = [];
    for (const folder of this.options.folders.toReversed()) {
      const index = indexFolder(folder, this.options.cacheFolder);
      const found = index.skills.find((skill) => skill.id === id);
      if (found) return { ...openIn(folder, found.folderName), source: folder.name };
      const fault = index.faults.find(({ folderName }) => folderName && commandId(folderName) === id);
      if (fault) throw new CLIError("INVALID_CONFIG", fault.message);
      folders.push({ ...index, folder });
    }
    for (const { folder, skills } of folders) {
      const found = skills.find((skill) => otherNames(skill, folder).includes(id));
      if (found) return { ...openIn(folder, found.folderName), source: folder.name };
    }
    return undefined;
  }

  /** What is in the folders, and is not a sound skill. */
  faults(): (SkillFault & { folder: SkillFolder })[] {
    return this.#indexed().flatMap(({ folder, faults }) => faults.map((fault) => ({ ...fault, folder })));
  }

  /** Undefined if there is no such skill, or if only a remote source that is down could have it. */
  async find(id: string): Promise<LoadedSkill | undefined> {
    return this.openLocal(id) ?? this.#fromRemote(() => this.#openRemote(id));
  }

  async #openRemote(id: string): Promise<LoadedSkill | undefined> {
    const { remote } = this.options;
    if (!remote || !isSkillId(id)) return undefined;
    const fetched = await remote.open(id);
    return fetched && { ...fetched, source: remote.name };
  }

  async load(id: string): Promise<LoadedSkill> {
    const skill = this.openLocal(id) ?? (await this.#openRemote(id));
    if (skill) return skill;
    const ids = this.local().map((each) => each.id);
    const message = `There is no skill '${ellipsize(id, 80)}'.${didYouMean(id, ids)}`;
    throw new CLIError("NOT_FOUND", message, { retry: "belay skills list" });
  }

  #indexed(): IndexedFolder[] {
    return this.options.folders.map((folder) => ({
      ...indexFolder(folder, this.options.cacheFolder),
      folder,
    }));
  }

  #warn(message: string): void {
    if (!this.#warned.has(message)) this.options.warn(message);
    this.#warned.add(message);
  }

  #warnOfFaults(folders: IndexedFolder[]): void {
    for (const { faults } of folders)
      for (const { message } of faults) this.#warn(`A skill is left out. ${message}`);
  }

  /** A registry that is down must not take the local skills with it. */
  async #fromRemote<Answer>(ask: (source: SkillSource) => Promise<Answer>): Promise<Answer | undefined> {
    const { remote, signal, retryIfOutdated } = this.options;
    this.#remoteFailure = undefined;
    try {
      return remote && (await ask(remote));
    } catch (error) {
      signal.throwIfAborted();
      if (retryIfOutdated && errorCode(error) === "BACKEND_OUTDATED")
        throw amend(toCLIError(error), { retry: retryIfOutdated });
      this.#remoteFailure = `The ${remote?.name}'s skills are left out. ${messageOf(error)}`;
      this.#warn(this.#remoteFailure);
      return undefined;
    }
  }

  async #rank(groups: (RankGroup<SkillSummary> & { folder?: SkillFolder })[], query: string) {
    const { cacheFolder, onProgress, signal } = this.options;
    try {
      this.#embedder ??= this.options.embedder?.();
      const embedder = await this.#embedder;
      const [vector] = (await embedder?.embed([query])) ?? [];
      if (embedder && vector) {
        const fileOf = (folder: SkillFolder) =>
          `${cacheFileOf(cacheFolder, folder.path, embedder.name)}.vectors`;
        const kept = groups.map((group) => ({ ...group, file: group.folder && fileOf(group.folder) }));
        return {
          ranked: await rank(kept, query, { embedder, query: vector, onProgress }),
          model: embedder.name,
        };
      }
    } catch (error) {
      signal.throwIfAborted();
      this.#embedder = undefined;
      this.#warn(`The embedding model failed, so only words are matched. ${messageOf(error)}`);
    }
    return { ranked: await rank(groups, query) };
  }
}

/** The skill that a name stands for: the one in the last folder that has it. */
function lookUp(
  id: string,
  folders: IndexedFolder[],
): { skill: IndexedSkill; folder: SkillFolder } | undefined {
  for (const { folder, skills } of folders.toReversed()) {
    const skill = skills.find((each) => each.id === id);
    if (skill) return { skill, folder };
  }
  return undefined;
}

/** Its folder's name, which also drops a plugin's, and `project:NAME` or `user:NAME` for one that another hides. */
const otherNames = ({ id, folderName }: IndexedSkill, { name }: SkillFolder) => [
  commandId(folderName),
  `${name}:${id}`,
];

const listed = (skill: SkillSummary, source: { name: string } | undefined): ListedSkill => ({
  ...summaryOf(skill),
  source: source?.name ?? "",
});

const isReadable = ({ folderName }: IndexedSkill, folder: SkillFolder) =>
  folder.mayRead?.(realPath(fileIn(folder, folderName))) ?? true;

function listingOf(folders: IndexedFolder[]): ListedSkill[] {
  const placed = folders.flatMap(({ folder, skills }) => skills.map((skill) => ({ folder, skill })));
  return [...new Map(placed.map((each) => [each.skill.id, each])).values()]
    .filter(({ skill, folder }) => isReadable(skill, folder))
    .map(({ skill, folder }) => listed(skill, folder))
    .sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** One of a skill's own files. No path leads anywhere else, since only a name in its list is ever opened. */
export function readResource(skill: OpenSkill, typed: string): Uint8Array {
  // A body's ${CLAUDE_SKILL_DIR} gives its reader whole paths.
  const isWhole = skill.folder !== undefined && typed.startsWith(`${skill.folder}/`);
  const wanted = posix.normalize(isWhole ? typed.slice(`${skill.folder}/`.length) : typed).normalize();
  const name = [SKILL_FILE, ...skill.resources].find((each) => each.normalize() === wanted);
  if (name !== undefined) return skill.read(name);
  const leaves = wanted.startsWith("/") || wanted.startsWith("../");
  const problem = leaves
    ? `'${typed}' is outside the skill '${skill.id}'.`
    : `The skill '${skill.id}' has no resource '${typed}'.`;
  const offer = skill.resources.length
    ? `It has: ${ellipsize(skill.resources.join(", "), 1000)}`
    : "It has none.";
  throw new CLIError("NOT_FOUND", `${problem} ${offer}`);
}
