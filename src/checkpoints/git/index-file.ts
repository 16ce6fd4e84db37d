import { statSync } from "node:fs";
import { join } from "node:path";
import { IndexFile } from "../../core/formats/git-index.ts";
import { type GitFolders, readGitFile } from "./repository.ts";

const SHA1_BYTES = 20;
const SHA256_BYTES = 32;

/** What git tracks in one checkout. */
export interface GitIndex {
  files: IndexFile[];
  /** Its objects have the names that Belay gives to contents. */
  usesSha1: boolean;
}

/** An index that cannot be read tracks nothing. */
export function readIndex({ own, common }: GitFolders): GitIndex {
  const usesSha1 = !/^\s*objectformat\s*=\s*sha256/im.test(
    readGitFile(join(common, "config"))?.toString() ?? "",
  );
  function read(name: string | undefined): IndexFile | undefined {
    if (!name) return undefined;
    try {
      const { mtimeMs } = statSync(join(own, name));
      const bytes = readGitFile(join(own, name));
      return bytes && new IndexFile(bytes, mtimeMs, usesSha1 ? SHA1_BYTES : SHA256_BYTES);
    } catch {
      return undefined;
    }
  }
  const main = read("index");
  return { files: [read(main?.sharedName), main].filter((file) => file !== undefined), usesSha1 };
}

/** Whether git tracks a path, given from the checkout's top, or anything below it. */
export function isTracked({ files }: GitIndex, path: string): boolean {
  const below = `${path}/`;
  return files.some(
    (file) => file.find(path) !== undefined || file.pathOf(file.firstFrom(below))?.startsWith(below),
  );
}
