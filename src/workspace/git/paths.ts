// The paths that a command is limited to, and how a path is printed.

import { join, relative, resolve } from "node:path";
import { isInside } from "../../core/folders.ts";
import { globMatcher } from "../globs.ts";
import { GitError, type GitOptions, notImplemented } from "./call.ts";
import type { Repository } from "./repository.ts";

const ESCAPES = new Map(
  Object.entries({
    "\x07": "a",
    "\b": "b",
    "\t": "t",
    "\n": "n",
    "\v": "v",
    "\f": "f",
    "\r": "r",
    '"': '"',
    "\\": "\\",
  }),
);

/** In the order of their bytes, as git sorts them. */
export const comparePaths = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

export function quotePath(repository: Repository, path: string, { spaces = false } = {}): string {
  const odd = repository.isSet("core.quotepath", true) ? /["\\]|[^ -~]/gu : /["\\]|[^ -~\u0080-\u{10ffff}]/gu;
  const octal = (character: string) =>
    [...Buffer.from(character)].map((byte) => byte.toString(8).padStart(3, "0")).join("\\");
  const escaped = path.replace(odd, (character) => `\\${ESCAPES.get(character) ?? octal(character)}`);
  return escaped !== path || (spaces && path.includes(" ")) ? `"${escaped}"` : path;
}

/** A typed path, from the checkout's top. */
export function fromTop({ folders: { top }, call }: Repository, typed: string): string {
  const path = resolve(call.cwd, typed);
  if (!isInside(path, top)) throw new GitError(`'${typed}' is outside repository at '${top}'`);
  return relative(top, path);
}

const isWild = (path: string) => /[*?[]/.test(path);

/** In a pathspec a wildcard also fits a slash, so for the match a slash becomes a character that no name has. */
function pathTest(pattern: string): (path: string) => boolean {
  const flat = (text: string) => `_${text.replaceAll("/", "\uffff")}`;
  const fits = isWild(pattern)
    ? globMatcher(
        flat(
          pattern
            .replace(/[{}()!+@|]/g, "\\$&")
            .replaceAll("[\\!", "[!")
            .replace(/\*+/g, "*"),
        ),
      )
    : () => false;
  return (path) => !pattern || path === pattern || path.startsWith(`${pattern}/`) || fits(flat(path));
}

export class Pathspec {
  readonly wanted: string[] = [];
  readonly isLimited: boolean;
  readonly #tests: { wanted: ((path: string) => boolean)[]; excluded: ((path: string) => boolean)[] } = {
    wanted: [],
    excluded: [],
  };

  /** One that starts with `:/` starts at the top. */
  constructor(repository: Repository, typed: readonly string[]) {
    for (const word of typed) {
      const [, magic = "", rest = ""] = /^(:(?:[!^/]|\(exclude\)|\(top\)))?(.*)$/s.exec(word) ?? [];
      if (rest.startsWith(":") || !word) throw notImplemented(`the pathspec '${word}'`);
      const path = /\/|top/.test(magic) ? rest.replace(/\/$/, "") : fromTop(repository, rest);
      const excludes = /[!^]|exclude/.test(magic);
      this.#tests[excludes ? "excluded" : "wanted"].push(pathTest(path));
      if (!excludes) this.wanted.push(path);
    }
    if (typed.length > 0 && this.wanted.length === 0) this.#tests.wanted.push(pathTest(repository.prefix));
    this.isLimited = typed.length > 0;
  }

  has(path: string): boolean {
    const { wanted, excluded } = this.#tests;
    return !this.isLimited || (wanted.some((fits) => fits(path)) && !excluded.some((fits) => fits(path)));
  }

  mayHaveBelow(folder: string): boolean {
    const overlaps = (path: string) =>
      !path || isWild(path) || isInside(`/${path}`, `/${folder}`) || isInside(`/${folder}`, `/${path}`);
    return this.wanted.length === 0 || this.wanted.some(overlaps);
  }
}

/** Without `--`, revisions come first, and each path must exist. */
export async function splitOperands(repository: Repository, { operands, paths }: GitOptions) {
  if (paths) return { revisions: operands, paths };
  const { files, cwd } = repository.call;
  const exists = async (word: string) =>
    Boolean(await files.lstat(word.startsWith("/") ? word : join(cwd, word)));
  let count = 0;
  for (const word of operands) {
    const names = word
      .replace(/^\^|:.*/gs, "")
      .split(/\.{2,3}/)
      .filter(Boolean);
    const found = await Promise.all(
      names.map((name) => (/^[./]|[*?[]/.test(name) ? undefined : repository.find(name))),
    );
    if (names.length === 0 || found.includes(undefined)) break;
    if (await exists(word)) throw new GitError(`ambiguous argument '${word}': both revision and filename`);
    count++;
  }
  for (const word of operands.slice(count))
    if (!isWild(word) && !/^:[!^/(]/.test(word) && !(await exists(word)))
      throw new GitError(`ambiguous argument '${word}': unknown revision or path not in the working tree.`);
  return { revisions: operands.slice(0, count), paths: operands.slice(count) };
}
