import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { storedNames } from "../../core/files.ts";
import { belayFolders } from "../../core/folders.ts";
import { readRecord } from "../../core/formats/records.ts";
import type { Env } from "../../core/host.ts";
import { VERSION } from "../../core/package.ts";
import { writeWhole } from "../../core/write-file.ts";
import type { Api } from "./api.ts";

const CACHE_VERSION = 3;
const MAX_ENTRIES = 32;

interface Entry {
  version: typeof CACHE_VERSION;
  /** The release that compiled it. Another might read the same document differently. */
  belay: string;
  api: Api;
}

// The cache only saves time. Whatever goes wrong with it, the document is simply compiled again.

function readEntry(path: string): Api | undefined {
  try {
    const entry = readRecord<Entry>(path, CACHE_VERSION);
    return entry?.version === CACHE_VERSION && entry.belay === VERSION ? entry.api : undefined;
  } catch {
    return undefined;
  }
}

/** Each edit of a document makes a new entry, so the oldest must go. */
function prune(folder: string): void {
  const entries = storedNames(folder)
    .map((name) => join(folder, name))
    .map((path) => ({ path, writtenMs: statSync(path).mtimeMs }))
    .sort((a, b) => b.writtenMs - a.writtenMs);
  for (const { path } of entries.slice(MAX_ENTRIES)) rmSync(path, { force: true });
}

/** A document in its compact form, which is compiled only the first time that its hash is seen. */
export async function loadApi(
  document: { path: string; bytes: Buffer; hash: string },
  env: Env,
): Promise<Api> {
  const folder = join(belayFolders(env).cache, "openapi");
  const path = join(folder, `${document.hash}.json`);
  const cached = readEntry(path);
  if (cached) return cached;

  const api = await (await import("./compile.ts")).compile(document.path, document.bytes);
  try {
    writeWhole(path, JSON.stringify({ version: CACHE_VERSION, belay: VERSION, api } satisfies Entry), 0o600);
    prune(folder);
  } catch {
    // A read-only or full disk makes the next run slower, and no more.
  }
  return api;
}
