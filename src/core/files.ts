import {
  accessSync,
  closeSync,
  constants,
  type Dirent,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { errorCode } from "./errors.ts";

const MAX_LINK_DEPTH = 40;

/** Runs a file operation, giving undefined if the file is not there. */
export function ifExists<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

/** Runs a file operation, giving undefined if it fails for any reason. */
export function ifReadable<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

/** What is at a path, without following a link. Undefined if nothing is, or if it cannot be looked at. */
export function entryAt(path: string): Stats | undefined {
  return ifReadable(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** What a program wrote, as UTF-8 without its mark. For what a person wrote, see `formats/encoding.ts`. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

export function readText(path: string): string | undefined {
  return ifExists(() => decodeText(readFileSync(path)));
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** What the Finder leaves in a folder that it shows, and what a Mac puts beside a file on a foreign disk or in an archive. */
export const isFinderFile = (name: string): boolean => name === ".DS_Store" || name.startsWith("._");

/** The names in a folder, less the Finder's. None if there is no such folder. */
export const storedNames = (folder: string): string[] =>
  (ifExists(() => readdirSync(folder)) ?? []).filter((name) => !isFinderFile(name));

/** As `join`, for a tidy folder and a name that Belay has chosen. It saves a run's start from tidying a hundred paths. */
export const childPath = (folder: string, name: string): string => `${folder === "/" ? "" : folder}/${name}`;

/** The names in a folder, or none if it cannot be listed. */
export function readableNames(folder: string): string[] {
  return ifReadable(() => readdirSync(folder)) ?? [];
}

/** As `readableNames`, with the folder before each. */
export function readablePaths(folder: string): string[] {
  return readableNames(folder).map((name) => join(folder, name));
}

/** As `readableNames`, with the kind of each. */
export function readableEntries(folder: string): Dirent[] {
  return ifReadable(() => readdirSync(folder, { withFileTypes: true })) ?? [];
}

const isFolder = (path: string) => existsSync(`${path}/.`);

/** Makes a folder and its parents. Node's recursive `mkdir` never returns where none can be made, as under /proc. */
export function makeFolder(path: string, mode?: number): void {
  if (isFolder(path)) return;
  const parent = dirname(path);
  if (parent !== path && !existsSync(parent)) makeFolder(parent, mode);
  try {
    mkdirSync(path, { mode });
  } catch (error) {
    // Another process may have made it meanwhile.
    if (!isFolder(path)) throw error;
  }
}

/** A path that a user wrote in a file, spelled as the disk has it. An accent may be one character or two. */
export function spelledOnDisk(folder: string, typed: string): string {
  const spellings = [...new Set([typed, typed.normalize("NFC"), typed.normalize("NFD")])];
  if (spellings.length === 1) return typed;
  return spellings.find((each) => existsSync(resolve(folder, each))) ?? typed;
}

/** macOS has `/Users` and the other writable folders here too, by a kind of link that `realpath` does not follow. */
const DATA_VOLUME = "/System/Volumes/Data";

function withoutDataVolume(real: string): string {
  if (!real.startsWith(`${DATA_VOLUME}/`)) return real;
  const usual = real.slice(DATA_VOLUME.length);
  const inodeOf = (path: string) => ifExists(() => statSync(path, { bigint: true }).ino);
  return inodeOf(usual) === inodeOf(real) ? usual : real;
}

/** Where an absolute path leads once every link is followed, even if nothing is there yet. */
export function realPath(path: string, depth = 0): string {
  const real = existingRealPath(path);
  if (real !== undefined) return real;
  const parent = realPath(dirname(path), depth);
  const here = join(parent, basename(path));
  const target = depth < MAX_LINK_DEPTH ? linkTarget(here) : undefined;
  if (target === undefined) return here;
  return realPath(target.startsWith("/") ? target : `${parent}/${target}`, depth + 1);
}

// These two look before they ask, because an error costs twenty times what a look does.

function existingRealPath(path: string): string | undefined {
  return existsSync(path) ? ifReadable(() => withoutDataVolume(realpathSync.native(path))) : undefined;
}

function linkTarget(path: string): string | undefined {
  return entryAt(path) && ifReadable(() => readlinkSync(path));
}

/** A stretch of a file, which is shorter where the file ends first. */
export function bytesAt(path: string, position: number, length: number): Buffer {
  const buffer = Buffer.alloc(length);
  const descriptor = openSync(path, "r");
  try {
    return buffer.subarray(0, readSync(descriptor, buffer, 0, length, position));
  } finally {
    closeSync(descriptor);
  }
}
