// Folders in the artifact store, through which they travel between machines.

import { createReadStream, createWriteStream, lstatSync, mkdirSync, readlinkSync, rmSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { packTar, unpackTar } from "modern-tar/fs";
import { newHash } from "../core/digest.ts";
import { CLIError } from "../core/errors.ts";
import { isInside } from "../core/folders.ts";
import type { Artifacts } from "../operations/artifacts.ts";
import { filesIn } from "./files-in.ts";

const OWNER_MAY_RUN = 0o100;

async function describeFile(path: string): Promise<string> {
  const stats = lstatSync(path);
  if (stats.isSymbolicLink()) return `link ${readlinkSync(path)}`;
  const hash = newHash();
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return `${stats.mode & OWNER_MAY_RUN ? "program" : "file"} ${hash.digest("hex")}`;
}

/** Covers names, contents and which files are programs. Times are left out, so equal builds hash alike. */
export async function hashFolder(folder: string): Promise<string> {
  const hash = newHash();
  for (const path of filesIn(folder)) hash.update(`${relative(folder, path)}\0${await describeFile(path)}\0`);
  return hash.digest("hex");
}

export function checkLinks(folder: string): void {
  for (const link of filesIn(folder).filter((path) => lstatSync(path).isSymbolicLink())) {
    const target = readlinkSync(link);
    if (!isAbsolute(target) && isInside(resolve(dirname(link), target), folder)) continue;
    const message = `The artifact's '${relative(folder, link)}' is a link to ${target}, which would not travel with it. Have the build copy the file.`;
    throw new CLIError("BUILD_FAILED", message);
  }
}

/** Gives the digest by which `fetchFolder` knows it. `scratch` is a folder for the packed copy. */
export async function storeFolder(folder: string, artifacts: Artifacts, scratch: string): Promise<string> {
  checkLinks(folder);
  const file = join(scratch, "stored.tgz");
  await pipeline(packTar(folder), createGzip(), createWriteStream(file));
  return (await artifacts.put(file)).digest;
}

/** Replaces the folder. */
export async function fetchFolder(digest: string, artifacts: Artifacts, folder: string): Promise<void> {
  const file = `${folder}.tgz`;
  await artifacts.fetch(digest, file);
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  await pipeline(createReadStream(file), createGunzip(), unpackTar(folder)).finally(() => rmSync(file));
}
