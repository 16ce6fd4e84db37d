import { basename, dirname, resolve } from "node:path";
import { ancestors } from "../../core/folders.ts";
import { escapeRegExp, foldName } from "../../core/text.ts";
import type { PersonOnlyTest } from "../policy.ts";
import { KNOWN_FOLDER, type ShellWord } from "./words.ts";

const MAX_FOLDERS = 16;

/** How many names the globs of one line may look at. */
const MAX_NAMES = 20_000;

/** How many commands and words one line may hold, with the lines inside it. */
const MAX_WORDS = 5000;

/** No system opens a longer one, though `mkdir -p` may make its first folders. */
const MAX_PATH_LENGTH = 4096;

/** The time that a match takes grows with each wildcard. */
const MAX_WILDCARDS = 4;

/** Where a line would run. */
export interface LinePlace {
  cwd: string;
  home: string;
  /** The names in a folder. Without it, a glob is judged only by its text. */
  namesIn?(folder: string): string[];
  /** Whether this is a call of an installed program that only reads. */
  isInstalledRead?(head: string, args: ShellWord[], folders: string[]): boolean;
  /** Without it, every `belay` command is taken to need a person. */
  isPersonOnly?: PersonOnlyTest;
}

function tidy(path: string): string {
  const goesUp = path.length <= MAX_PATH_LENGTH && /\/\.\.(\/|$)/.test(path);
  return goesUp ? path : resolve(path).slice(0, MAX_PATH_LENGTH);
}

/** Where the commands of a line may be, as its `cd`s move them. */
export class ShellScope {
  /** A `cd` may fail or sit in a branch, so each one adds to where later commands may run. */
  folders: string[];
  /** After a `cd` to somewhere that the text does not show. */
  lost = false;
  #namesLeft = MAX_NAMES;
  #wordsLeft = MAX_WORDS;

  constructor(readonly where: LinePlace) {
    this.folders = [where.cwd];
  }

  /** Counts words that are about to be judged. False once the line has had too many. */
  hasRoomFor(words: number): boolean {
    this.#wordsLeft -= words;
    return this.#wordsLeft >= 0;
  }

  /** Every absolute path that a word may mean. `..` is kept, since after a link it leads somewhere else. */
  locate(word: string, folders = this.folders): string[] {
    const path = word
      .replace(/^~(?=\/|$)/, () => this.where.home)
      .replace(KNOWN_FOLDER, (variable) => (variable.includes("HOME") ? this.where.home : "."));
    const paths = path.startsWith("/") ? [path] : folders.map((folder) => `${folder}/${path}`);
    return [...new Set(paths.map(tidy))];
  }

  /** Whether a word names something, on a disk that ignores case. Undefined where the files cannot be seen. */
  exists(word: string, folders = this.folders): boolean | undefined {
    const { namesIn } = this.where;
    if (!namesIn || this.lost) return undefined;
    return this.locate(word, folders).some((path) =>
      namesIn(dirname(path))
        .map(foldName)
        .includes(foldName(basename(path))),
    );
  }

  /** Whether a word is known to name a folder with something in it. */
  holdsFiles(word: string): boolean {
    return this.locate(word).every((path) => this.where.namesIn?.(path).length);
  }

  /** `certain` means that the commands which follow run only if the `cd` has succeeded. */
  enter(given: ShellWord | undefined, certain: boolean): void {
    const target = this.#repositoryTop(given) ?? given;
    const reached = this.locate(target?.text ?? "~");
    // `cd` itself takes `..` by the text, unless it is told otherwise or that fails.
    const folders = [
      ...new Set([...(certain ? [] : this.folders), ...reached, ...reached.map((path) => resolve(path))]),
    ];
    const unseen = target && (!target.known || target.glob || /^(-|[-+]\d+)$/.test(target.text));
    if (unseen || folders.length > MAX_FOLDERS) this.lost = true;
    else this.folders = folders;
  }

  /** The folder that git would give for the usual way to the top of a repository. */
  #repositoryTop(word: ShellWord | undefined): ShellWord | undefined {
    const [folder = "", ...others] = this.folders;
    if (word?.text !== "$(git rev-parse --show-toplevel)" || others.length > 0 || this.lost) return undefined;
    const text = ancestors(resolve(folder)).find((each) => this.where.namesIn?.(each).includes(".git"));
    return text === undefined ? undefined : { text, known: true };
  }

  /** After a chain of `&&`, the shell may be wherever the chain stopped. */
  widen(folders: string[]): void {
    const all = [...new Set([...folders, ...this.folders])];
    if (all.length > MAX_FOLDERS) this.lost = true;
    else this.folders = all;
  }

  /** Words with each glob replaced by what it may match. Undefined if that is too much to look at. */
  expand(words: ShellWord[]): ShellWord[] | undefined {
    if (!words.some((word) => word.glob)) return words;
    const expanded = words.flatMap((word) => (word.glob && word.known ? this.#matches(word) : [word]));
    return this.#namesLeft < 0 ? undefined : expanded;
  }

  #matches(word: ShellWord): ShellWord[] {
    const mayBeOption = /^[-*?[]/.test(word.text);
    if (!this.where.namesIn || this.lost) return [{ ...word, loose: mayBeOption, splits: true }];
    let prefixes = [""];
    for (const segment of word.text.split("/")) {
      prefixes = prefixes.flatMap((prefix) =>
        this.#namesFor(segment, prefix).map((name) => `${prefix}${name}/`),
      );
    }
    // A glob that matches nothing is passed on as it is.
    if (prefixes.length === 0) return [word];
    return prefixes.map((path) => ({ ...word, text: path.slice(0, -1), loose: path.startsWith("-") }));
  }

  /** It may give more names than Bash would, but never fewer. */
  #namesFor(segment: string, prefix: string): string[] {
    const pieces = segment.split(/(\[.*\]|\*+|\?)/s);
    if (pieces.length === 1) return [segment];
    if (pieces.length > 2 * MAX_WILDCARDS + 1) this.#namesLeft = -1;
    if (this.#namesLeft < 0) return [];
    const source = pieces.map((piece, index) => {
      if (index % 2 === 0) return escapeRegExp(piece);
      // Outside a UTF-8 locale, `?` is one byte of a character.
      return piece === "?" ? ".?" : ".*";
    });
    const pattern = new RegExp(`^${source.join("")}$`, "s");
    const names = this.locate(prefix).flatMap((folder) => this.where.namesIn?.(folder) ?? []);
    this.#namesLeft -= names.length + 1;
    return [...new Set(names)].filter(
      (name) => (segment.startsWith(".") || !name.startsWith(".")) && pattern.test(name),
    );
  }
}
