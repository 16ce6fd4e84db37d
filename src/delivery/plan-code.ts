// The files that a plan runs. A plan needs no consent, so against production they need trust.

import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { CLIError } from "../core/errors.ts";
import { ifExists } from "../core/files.ts";
import { isInside } from "../core/folders.ts";
import { own } from "../core/json.ts";
import { filesIn } from "./files-in.ts";
import type { DeployConfig } from "./config.ts";
import { type Repository, shortCommit } from "./repository.ts";

/** A commit, or the working tree. Paths are absolute, as if the commit were checked out. */
export interface Tree {
  /** The file at this path, or those below it. */
  filesAt(path: string): string[];
  /** A link reads as its target. */
  read(path: string): Promise<string>;
}

/** What tools leave in a working tree. */
const LEFT_BY_TOOLS = /^(\.git|\.terraform|node_modules|__pycache__)$/;

/** What a word runs without naming it. */
const IMPLIED: Record<string, string> = {
  npm: "package.json",
  pnpm: "package.json",
  yarn: "package.json",
  make: "Makefile",
};

export function workingTree(root: string): Tree {
  return {
    filesAt(path) {
      const stats = isInside(path, root) ? ifExists(() => lstatSync(path)) : undefined;
      if (stats?.isDirectory()) return filesIn(path, LEFT_BY_TOOLS);
      return stats?.isFile() || stats?.isSymbolicLink() ? [path] : [];
    },
    read: async (path) => (lstatSync(path).isSymbolicLink() ? readlinkSync(path) : readFileSync(path, "utf8")),
  };
}

export async function commitTree(repository: Repository, commit: string): Promise<Tree> {
  const listing = await repository.ask("ls-tree", "-r", "-z", "--name-only", commit);
  if (listing === undefined)
    throw new CLIError("NOT_FOUND", `This clone lacks commit ${shortCommit(commit)}.`, { retry: "git fetch" });
  const { root } = repository;
  const files = listing.split("\0").flatMap((name) => (name ? [join(root, name)] : []));
  return {
    filesAt: (path) => (isInside(path, root) ? files.filter((file) => isInside(file, path)) : []),
    read: async (path) => (await repository.ask("cat-file", "blob", `${commit}:${relative(root, path)}`)) ?? "",
  };
}

/** Each word of a text that could be a path, and each quoted one with spaces in it. */
function mentionsIn(text: string): Set<string> {
  const words = text.match(/[\p{L}\p{N}_./@+-]+/gu) ?? [];
  const quoted = [...text.matchAll(/(["'])([^"'\n\0]+)\1/g)].map((match) => match[2] ?? "");
  const paths = [...words, ...quoted].filter((word) => Buffer.byteLength(word) < 256);
  return new Set(paths.map((word) => own(IMPLIED, word) ?? word));
}

/** A bare word that happens to be a folder's name does not bring the folder in. `../modules/db` does. */
function filesNamed(word: string, base: string, tree: Tree): string[] {
  const path = join(base, word).replace(/\/$/, "");
  if (isInside(base, path)) return [];
  const files = tree.filesAt(path);
  return files[0] === path || word.includes("/") ? files : [];
}

/**
 * The infrastructure folder or the files that the plan command names, then the files that those name, and so on.
 * Gives each one's text by its path.
 */
export async function planCode(folder: string, deploy: DeployConfig, tree: Tree): Promise<Map<string, string>> {
  const named = (text: string, bases: string[]) =>
    [...mentionsIn(text)].flatMap((word) => bases.flatMap((base) => filesNamed(word, base, tree)));
  const infra = deploy.tofu ?? deploy.terraform;
  const cwd = join(folder, infra ?? ".").replace(/\/$/, "");
  const paths = new Set(infra ? tree.filesAt(cwd) : named(deploy.plan ?? "", [cwd]));
  const code = new Map<string, string>();
  for (const path of paths) {
    // Git may have converted line endings between the commit and the working tree.
    const text = (await tree.read(path)).replaceAll("\r\n", "\n");
    code.set(path, text);
    for (const other of named(text, [...new Set([cwd, dirname(path)])])) paths.add(other);
  }
  return code;
}
