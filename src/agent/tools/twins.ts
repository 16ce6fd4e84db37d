// For a path that does not exist, finds those that were probably meant.

import { basename, dirname, join, parse, relative } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { ancestors, isInside } from "../../core/folders.ts";
import { editDistance } from "../../core/text.ts";
import type { ToolContext } from "../agent.ts";
import { endsWithin, shownPath } from "./listing.ts";

const MAX_TWINS = 3;
const MAX_NAMES = 50_000;
const MAX_NAME_LENGTH = 255;
const TIMEOUT_MS = 2000;

/** What cannot be told by eye from a plain space, hyphen, quote or letter, or cannot be seen at all. */
const DECEPTIVE = /(?! )[\p{Z}\p{Cf}\p{M}\u2010-\u2015\u2018\u2019\u201c\u201d]/gu;

/** A name less all that a reader could get wrong: case, accents, and the kind of space, dash or quote. */
function folded(name: string): string {
  return name
    .normalize("NFKD")
    .replace(/[\p{M}\p{Cf}]/gu, "")
    .replace(/[\u2018\u2019]/g, "'")
    .replace(/[\u201c\u201d]/g, '"')
    .trim()
    .replace(/[\s\p{Pd}_]+/gu, " ")
    .toLowerCase();
}

/** How far one folded name is from another: 0 if they look alike, 1 by extension, more by a slip. */
function distance(wanted: string, name: string): number | undefined {
  if (name === wanted) return 0;
  const [stem, wantedStem] = [parse(name).name, parse(wanted).name];
  if (stem === wantedStem || stem === wanted || name === wantedStem) return 1;
  // In a very short name, one letter is no slip but the whole difference.
  const allowed = Math.min(2, Math.floor(wantedStem.length / 2));
  if (Math.abs(name.length - wanted.length) > allowed) return undefined;
  const slips = editDistance(wanted, name);
  const isSwap = [...name].sort().join("") === [...wanted].sort().join("");
  return slips <= (wantedStem.length > 5 || isSwap ? allowed : Math.min(allowed, 1)) ? 1 + slips : undefined;
}

/** The closest first. Beside a look-alike, nothing else is worth offering. */
function namesLike(wanted: string, names: string[]): string[] {
  const target = folded(wanted);
  const scored = names.slice(0, MAX_NAMES).flatMap((name) => {
    const score = distance(target, folded(name));
    return score === undefined ? [] : [{ name, score }];
  });
  scored.sort((a, b) => a.score - b.score || (a.name < b.name ? -1 : 1));
  return scored.filter(({ score }) => score === 0 || scored[0]?.score !== 0).map(({ name }) => name);
}

class TwinSearch {
  readonly twins = new Set<string>();

  constructor(
    private readonly path: string,
    private readonly context: ToolContext,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    for (const folder of ancestors(dirname(this.path))) {
      if ((await this.#kindOf(folder)) !== "directory") continue;
      await this.#mend(folder, relative(folder, this.path).split("/"), signal);
      break;
    }
    if (this.twins.size === 0) await this.#lookElsewhere(signal);
  }

  /** A sandbox refuses what it hides. */
  async #kindOf(path: string) {
    return (await this.context.workspace.stat(path).catch(() => undefined))?.kind;
  }

  async #offer(path: string): Promise<void> {
    const { mayRead } = this.context;
    if (this.twins.size === MAX_TWINS || !mayRead(path)) return;
    const kind = await this.#kindOf(path);
    if (kind === "file" || (kind === "directory" && mayRead(join(path, "*")))) this.twins.add(path);
  }

  async #namesIn(folder: string, signal: AbortSignal): Promise<string[]> {
    const { workspace } = this.context;
    if (workspace.namesIn) return workspace.namesIn(folder);
    const paths: string[] = [];
    await workspace.listFiles(folder, (path) => paths.push(path) < MAX_NAMES, signal, { except: [] });
    return [...new Set(paths.map((path) => relative(folder, path).replace(/\/.*/s, "")))];
  }

  /** Follows the rest of the path down from a folder, through the names that are like each of its parts. */
  async #mend(folder: string, [wanted = "", ...rest]: string[], signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (wanted.length > MAX_NAME_LENGTH) return;
    for (const name of namesLike(wanted, await this.#namesIn(folder, signal))) {
      const path = join(folder, name);
      if (rest.length === 0) await this.#offer(path);
      else if ((await this.#kindOf(path)) === "directory") await this.#mend(path, rest, signal);
    }
  }

  /** The same name in another folder of the project. Those that share most of the wanted path come first. */
  async #lookElsewhere(signal: AbortSignal): Promise<void> {
    const { workspace } = this.context;
    const wanted = folded(basename(this.path));
    const seen = new Set<string>();
    const found: string[] = [];
    function visit(file: string): boolean {
      for (let path = file; path !== workspace.cwd && isInside(path, workspace.cwd); path = dirname(path)) {
        if (seen.has(path)) break;
        seen.add(path);
        if (folded(basename(path)) === wanted) found.push(path);
      }
      return seen.size < MAX_NAMES;
    }
    await workspace.listFiles(workspace.cwd, visit, signal);
    const parts = new Set(this.path.split("/"));
    const shared = (path: string) =>
      relative(workspace.cwd, path)
        .split("/")
        .filter((part) => parts.has(part)).length;
    found.sort((a, b) => shared(b) - shared(a) || a.length - b.length || (a < b ? -1 : 1));
    for (const path of found) await this.#offer(path);
  }
}

/** As a JSON string, which is how the model must write it, with what deceives the eye spelled out. */
function spelledOut(name: string): string {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(name).replace(DECEPTIVE, (character) => character.split("").map(escaped).join(""));
}

/** A sentence to append to "there is no PATH", or nothing. It names only what Read would open unasked. */
export async function twinsOf(path: string, context: ToolContext): Promise<string> {
  const search = new TwinSearch(path, context);
  // This is only a hint, so a folder that cannot be listed is no error.
  await endsWithin(TIMEOUT_MS, context.signal, (signal) => search.run(signal)).catch(() => {});
  context.signal.throwIfAborted();
  const names = [...search.twins].map((twin) => spelledOut(shownPath(twin, context.workspace)));
  return names.length ? ` Did you mean ${names.join(" or ")}?` : "";
}

export async function missingPath(path: string, context: ToolContext): Promise<Error> {
  return new Error(`${path} does not exist.${await twinsOf(path, context)}`);
}

/** Makes a change to a file. If it is refused and there is no such file, the error goes on to suggest twins. */
export async function withTwins<File extends { path: string; bytes: Buffer | undefined }, Result>(
  change: (file: File) => Result,
  file: File,
  context: ToolContext,
): Promise<Result> {
  try {
    return change(file);
  } catch (error) {
    throw file.bytes ? error : new Error(messageOf(error) + (await twinsOf(file.path, context)));
  }
}
