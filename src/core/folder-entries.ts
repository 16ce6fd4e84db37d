// The folder of a tool or a skill, as a list that can be checked, copied and compared.

import {
  chmodSync,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import { digest } from "./digest.ts";
import { configError } from "./errors.ts";
import { realPath } from "./files.ts";
import { isInside } from "./folders.ts";

export const MAX_ENTRIES = 2000;
export const MAX_MIB = 32;

/** `name` is its path inside the folder. */
export type FolderEntry =
  | { kind: "file"; name: string; path: string; mode: number }
  | { kind: "folder"; name: string }
  | { kind: "link"; name: string; target: string };

/** A link that left the folder would let its code change without an update. */
function linkTarget(path: string, folder: string, owner: string): string {
  const target = realPath(path);
  if (isInside(target, folder)) return relative(dirname(path), target) || ".";
  throw configError(
    path,
    `is a link that leads out of the ${owner}'s folder. Replace it with a copy, or remove it.`,
  );
}

/** Everything below a real `folder` but `.git` and the skipped paths. It stops as soon as a limit is passed. */
export function listFiles(
  folder: string,
  isSkipped = (_path: string) => false,
  owner = "tool",
): FolderEntry[] {
  const files: FolderEntry[] = [];
  let bytes = 0;
  function visit(path: string): void {
    const name = relative(folder, path);
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) files.push({ kind: "link", name, target: linkTarget(path, folder, owner) });
    if (stats.isFile()) files.push({ kind: "file", name, path, mode: stats.mode & 0o777 });
    if (stats.isDirectory()) files.push({ kind: "folder", name });
    bytes += stats.isFile() ? stats.size : 0;
    if (files.length > MAX_ENTRIES || bytes > MAX_MIB * 2 ** 20) {
      const limit = `${MAX_ENTRIES} files or ${MAX_MIB} MiB`;
      throw configError(
        folder,
        `is over a ${owner}'s limit of ${limit}. Give the ${owner} a folder of its own.`,
      );
    }
    if (stats.isDirectory()) visitChildren(path);
  }
  function visitChildren(parent: string): void {
    for (const child of readdirSync(parent).sort()) {
      if (child !== ".git" && !isSkipped(join(parent, child))) visit(join(parent, child));
    }
  }
  visitChildren(folder);
  return files;
}

export function copyFiles(files: FolderEntry[], folder: string): void {
  mkdirSync(folder);
  for (const file of files) {
    const copy = join(folder, file.name);
    if (file.kind === "folder") mkdirSync(copy);
    else if (file.kind === "link") symlinkSync(file.target, copy);
    else {
      copyFileSync(file.path, copy);
      chmodSync(copy, file.mode);
    }
  }
}

/** Changes with any file's name, mode or content. */
export function digestFiles(files: FolderEntry[]): string {
  const describe = (file: FolderEntry) =>
    file.kind === "file" ? [file.name, file.mode, digest(readFileSync(file.path))] : file;
  return digest(JSON.stringify(files.map(describe)));
}
