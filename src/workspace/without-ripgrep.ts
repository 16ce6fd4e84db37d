// Grep and Glob on the host, for the single file, which has no ripgrep.

import { readdir, readFile, stat } from "node:fs/promises";
import { withTimeout } from "../core/abort.ts";
import { readRules } from "../core/ignore-rules.ts";
import type { Entry } from "../program/doors.ts";
import { type SearchContext, TIMEOUT_MS } from "./ripgrep.ts";
import { entriesBelow, type SearchedTree } from "./searched-files.ts";
import { searchText } from "./text-search.ts";
import {
  type IgnoredFiles,
  type SearchHit,
  type SearchQuery,
  tookTooLong,
  type Visitor,
} from "./workspace.ts";

/** A file is held in memory while it is searched. */
const MAX_FILE_MB = 50;

const HOST: SearchedTree = {
  async list(folder) {
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    return entries.flatMap((entry): Entry[] => {
      const { name } = entry;
      if (entry.isSymbolicLink()) return [{ name, kind: "link" }];
      if (entry.isDirectory()) return [{ name, kind: "directory" }];
      return entry.isFile() ? [{ name, kind: "file" }] : [];
    });
  },
  readRules: async (path) => readRules(path),
};

interface Walk {
  /** Whether a link to a file counts as a file. A link to a folder is never followed. */
  withLinks: boolean;
  ignored: IgnoredFiles | undefined;
  signal: AbortSignal;
}

const leadsToFile = async (path: string) => (await stat(path).catch(() => undefined))?.isFile();

async function* filesBelow(folder: string, { withLinks, ignored, signal }: Walk): AsyncGenerator<string> {
  for await (const { path, kind } of entriesBelow(HOST, folder, signal, ignored))
    if (kind === "file" || (withLinks && (await leadsToFile(path)))) yield path;
}

async function read(path: string): Promise<Buffer> {
  if ((await stat(path)).size > MAX_FILE_MB * 1e6)
    throw new Error(`Without ripgrep, Grep takes files of up to ${MAX_FILE_MB} MB. Use grep in Bash.`);
  return readFile(path);
}

const inTime = ({ signal }: SearchContext, work: (signal: AbortSignal) => Promise<void>) =>
  withTimeout({ timeoutMs: TIMEOUT_MS, reason: tookTooLong, signal }, work);

export function search(query: SearchQuery, visit: Visitor<SearchHit>, setting: SearchContext): Promise<void> {
  return inTime(setting, async (signal) => {
    const searched = {
      isFile: (await stat(query.path)).isFile(),
      filesBelow: () => filesBelow(query.path, { withLinks: false, ignored: query.ignored, signal }),
      read,
    };
    await searchText(searched, query, visit, signal);
  });
}

export function listFiles(
  folder: string,
  visit: Visitor<string>,
  setting: SearchContext,
  ignored?: IgnoredFiles,
): Promise<void> {
  return inTime(setting, async (signal) => {
    for await (const path of filesBelow(folder, { withLinks: true, ignored, signal }))
      if (!visit(path)) return;
  });
}
