import { basename, dirname, relative } from "node:path";
import type { AgentWorkspace } from "../../../workspace/workspace.ts";

const MAX_SUGGESTIONS = 50;
const MAX_FILES = 100_000;
const FILES_FRESH_MS = 10_000;

interface Suggestion {
  /** Replaces what was typed. */
  text: string;
  detail?: string;
}

export interface Completion {
  /** Where the word being completed starts in the draft. */
  start: number;
  suggestions: Suggestion[];
}

export interface Completable {
  name: string;
  summary: string;
  /** The words that may follow it. */
  choices?: readonly string[];
}

function hasLettersOf(query: string, text: string): boolean {
  let place = 0;
  for (const letter of query) {
    place = text.indexOf(letter, place) + 1;
    if (place === 0) return false;
  }
  return true;
}

/** Lower is better. Infinity is no match. */
function rankOf(query: string, path: string): number {
  if (path.startsWith(query) || basename(path).startsWith(query)) return 0;
  if (path.includes(query)) return 1;
  return hasLettersOf(query, path) ? 2 : Infinity;
}

function matchFiles(typed: string, paths: string[]): Suggestion[] {
  const query = typed.toLowerCase();
  return paths
    .map((path) => ({ path, rank: rankOf(query, path.toLowerCase()) }))
    .filter(({ path, rank }) => rank < Infinity && !(path === typed && path.endsWith("/")))
    .sort((a, b) => a.rank - b.rank || a.path.length - b.path.length || (a.path < b.path ? -1 : 1))
    .slice(0, MAX_SUGGESTIONS)
    .map(({ path }) => ({ text: /\s/.test(path) ? `@"${path}"` : `@${path}` }));
}

/** Suggests `/commands`, their arguments and `@files` for the word before the caret. */
export class Completer {
  #paths: string[] = [];
  #listedAt = 0;
  #skills: { lists: Completable[][]; listedAt: number } = { lists: [], listedAt: 0 };

  constructor(
    readonly commands: () => readonly Completable[],
    /** Each list is offered as soon as it is known. Undefined until there is a session. */
    readonly skills: () => Promise<Completable[]>[] | undefined,
    readonly workspace: () => AgentWorkspace | undefined,
    readonly signal: AbortSignal,
    /** Called when there may be other suggestions than before. */
    readonly onChange: () => void,
  ) {}

  complete(before: string): Completion | undefined {
    const [, name, argument] = /^\/([\w-]*)(?: (\S*))?$/.exec(before) ?? [];
    if (name !== undefined) return this.#command(name, argument);
    const [mention, path] = /(?<=^|\s)@([^\s"]*)$/.exec(before.slice(-500)) ?? [];
    if (mention === undefined || path === undefined) return undefined;
    this.#refresh();
    return { start: before.length - mention.length, suggestions: matchFiles(path, this.#paths) };
  }

  #command(typed: string, argument: string | undefined): Completion {
    const commands = this.commands();
    if (argument === undefined) {
      this.#refreshSkills();
      const skills = this.#skills.lists
        .flat()
        .filter(({ name }) => !commands.some((each) => each.name === name));
      const matching = [...commands, ...skills].filter(({ name }) => name.startsWith(typed));
      matching.sort((a, b) => Number(b.name === typed) - Number(a.name === typed));
      return {
        start: 0,
        suggestions: matching.map(({ name, summary }) => ({ text: `/${name}`, detail: summary })),
      };
    }
    const choices = commands.find(({ name }) => name === typed)?.choices ?? [];
    const suggestions = choices.filter((each) => each.startsWith(argument)).map((text) => ({ text }));
    return { start: typed.length + 2, suggestions };
  }

  #refreshSkills(): void {
    const listings = Date.now() - this.#skills.listedAt < FILES_FRESH_MS ? undefined : this.skills();
    if (!listings) return;
    this.#skills.listedAt = Date.now();
    // /skills says what is wrong with a folder that cannot be listed.
    for (const [index, listing] of listings.entries())
      void listing
        .catch(() => [])
        .then((list) => {
          this.#skills.lists[index] = list;
          this.onChange();
        });
  }

  #refresh(): void {
    const workspace = this.workspace();
    if (!workspace || Date.now() - this.#listedAt < FILES_FRESH_MS) return;
    this.#listedAt = Date.now();
    const paths = new Set<string>();
    function visit(file: string): boolean {
      const path = relative(workspace?.cwd ?? "/", file);
      paths.add(path);
      for (let folder = dirname(path); folder !== "."; folder = dirname(folder)) paths.add(`${folder}/`);
      return paths.size < MAX_FILES;
    }
    // What could be listed is still worth suggesting.
    const listed = workspace.listFiles(workspace.cwd, visit, this.signal).catch(() => {});
    void listed.then(() => {
      this.#paths = [...paths];
      this.onChange();
    });
  }
}
