// The files that a plan runs. A plan needs no consent, so against production they need trust.

import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { CLIError } from "../core/errors.ts";
import { ifExists } from "../core/files.ts";
import { ancestors, isInside } from "../core/folders.ts";
import { own } from "../core/formats/json.ts";
import { type DeployConfig, infraPathOf } from "./config.ts";
import { filesIn } from "./files-in.ts";
import { type Repository, shortCommit } from "./repository.ts";

/** A commit, or the working tree. Paths are absolute, as if the commit were checked out. */
export interface SourceTree {
  readonly root: string;
  kindOf(path: string): "file" | "link" | "folder" | undefined;
  filesIn(folder: string): string[];
  /** A link reads as its target. */
  read(path: string): Promise<string>;
}

/** With an extension added, it must still fit in a file's name. */
const MAX_WORD_BYTES = 250;
const LINK_MODE = "120000";

/** What an import leaves off. */
const EXTENSIONS = ["", ".js", ".mjs", ".cjs", ".ts", ".py"];

/** What tools leave in a working tree. */
const LEFT_BY_TOOLS = /^(\.git|\.terraform|node_modules|__pycache__)$/;

/** What a word runs without naming it. */
const IMPLIED: Record<string, string> = {
  npm: "package.json",
  pnpm: "package.json",
  yarn: "package.json",
  make: "Makefile",
};

export function workingTree(root: string): SourceTree {
  return {
    root,
    kindOf(path) {
      const stats = ifExists(() => lstatSync(path));
      if (stats?.isSymbolicLink()) return "link";
      if (stats?.isDirectory()) return "folder";
      return stats?.isFile() ? "file" : undefined;
    },
    filesIn: (folder) => filesIn(folder, LEFT_BY_TOOLS),
    read: async (path) =>
      lstatSync(path).isSymbolicLink() ? readlinkSync(path) : readFileSync(path, "utf8"),
  };
}

export async function commitTree(repository: Repository, commit: string): Promise<SourceTree> {
  const listing = await repository.ask("ls-tree", "-r", "-z", commit);
  if (listing === undefined)
    throw new CLIError("NOT_FOUND", `This clone lacks commit ${shortCommit(commit)}.`, {
      retry: "git fetch",
    });
  const { root } = repository;
  const files = new Map<string, "file" | "link">();
  for (const [, mode, name = ""] of listing.matchAll(/(\d+) blob \w+\t([^\0]+)\0/g))
    files.set(join(root, name), mode === LINK_MODE ? "link" : "file");
  const folders = new Set([...new Set([...files.keys()].map(dirname))].flatMap(ancestors));
  return {
    root,
    kindOf: (path) => files.get(path) ?? (folders.has(path) ? "folder" : undefined),
    filesIn: (folder) => [...files.keys()].filter((file) => isInside(file, folder)),
    read: async (path) =>
      (await repository.ask("cat-file", "blob", `${commit}:${relative(root, path)}`)) ?? "",
  };
}

/** Each word of a text that could be a path, and each quoted one with spaces in it. */
function mentionsIn(text: string): Set<string> {
  const words = text.match(/[\p{L}\p{N}_./@+-]+/gu) ?? [];
  const quoted = [...text.matchAll(/(["'])([^"'\n\0]+)\1/g)].map((match) => match[2] ?? "");
  const paths = [...words, ...quoted].filter((word) => Buffer.byteLength(word) <= MAX_WORD_BYTES);
  return new Set(paths.map((word) => own(IMPLIED, word) ?? word));
}

/** The file at a path, or the link on the way to it. With `entering`, a folder gives the files below it. */
function filesAt(path: string, tree: SourceTree, entering: boolean): string[] {
  if (!isInside(path, tree.root)) return [];
  const way = ancestors(path).filter((each) => isInside(each, tree.root));
  const end = way.findLast((each) => tree.kindOf(each) !== "folder");
  if (end === undefined) return entering ? tree.filesIn(path) : [];
  return tree.kindOf(end) === "link" || (end === path && tree.kindOf(end)) ? [end] : [];
}

/** A bare word that happens to be a folder's name does not bring the folder in. `../modules/db` does. */
function filesNamed(word: string, base: string, tree: SourceTree): string[] {
  const path = resolve(join(base, word));
  if (isInside(base, path)) return [];
  return EXTENSIONS.flatMap((extension) => filesAt(path + extension, tree, word.includes("/")));
}

/**
 * The infrastructure folder or the files that the plan command names, then the files that those name, and so on.
 * Gives each one's text by its path.
 */
export async function planCode(
  folder: string,
  deploy: DeployConfig,
  tree: SourceTree,
): Promise<Map<string, string>> {
  const named = (text: string, bases: string[]) =>
    [...mentionsIn(text)].flatMap((word) => bases.flatMap((base) => filesNamed(word, base, tree)));
  const infra = infraPathOf(deploy);
  const cwd = resolve(folder, infra ?? ".");
  const paths = new Set(infra ? filesAt(cwd, tree, true) : named(deploy.plan ?? "", [cwd]));
  const code = new Map<string, string>();
  for (const path of paths) {
    // Git may have converted line endings between the commit and the working tree.
    const text = (await tree.read(path)).replaceAll("\r\n", "\n");
    code.set(path, text);
    const isLink = tree.kindOf(path) === "link";
    const others = isLink
      ? filesAt(resolve(dirname(path), text), tree, true)
      : named(text, [...new Set([cwd, dirname(path)])]);
    for (const other of others) paths.add(other);
  }
  return code;
}
