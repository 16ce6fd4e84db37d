import { join } from "node:path";
import { readRecord } from "../../core/formats/records.ts";
import { withBriefLock } from "../../core/lock.ts";
import { writeRecord } from "../../core/write-file.ts";
import { holdsSecret, storableMountConfig } from "../../workspace/snapshot/redact.ts";
import { type CachedStore, MAX_FINGERPRINTS } from "../../workspace/virtual/cache.ts";
import type { Core } from "../../workspace/virtual/core.ts";
import { cacheOf } from "../../workspace/virtual/store.ts";
import { nameFor } from "./folders.ts";

const FINGERPRINTS_VERSION = 1;

interface FingerprintRecord {
  version: typeof FINGERPRINTS_VERSION;
  /** Paths and their hashes, oldest first. */
  files: [string, string][];
}

const readKept = (file: string) => new Map(readRecord<FingerprintRecord>(file, FINGERPRINTS_VERSION)?.files);

interface Watched {
  file: string;
  cache: CachedStore;
  /** What this process last loaded or saved. */
  known: Map<string, string>;
}

/** What has been read from a workspace's remote mounts, between commands, so that a later snapshot can hold it. */
export class KeptFingerprints {
  readonly #watched: Watched[] = [];

  constructor(
    readonly folder: string,
    readonly core: Core,
  ) {}

  load(): void {
    for (const mount of this.core.mounts) {
      const cache = cacheOf(mount);
      if (!cache) continue;
      // A mount that now shows another service starts afresh.
      const config = JSON.stringify(storableMountConfig(mount.resource, this.core.secrets));
      const file = join(this.folder, `${nameFor(mount.path, mount.resource.kind, config)}.json`);
      const known = readKept(file);
      for (const [path, hash] of known) cache.fingerprints.set(path, hash);
      this.#watched.push({ file, cache, known });
    }
  }

  /** Only this process's changes are made, so that those of a command beside it are not undone. */
  save(): void {
    for (const watched of this.#watched) {
      const { file, cache, known } = watched;
      const now = new Map([...cache.fingerprints].reverse());
      const gone = [...known.keys()].filter((path) => !now.has(path));
      const fresh = [...now].filter(([path, hash]) => known.get(path) !== hash);
      if (gone.length + fresh.length === 0) continue;
      withBriefLock(`${file}.lock`, () => {
        const kept = readKept(file);
        for (const path of [...gone, ...fresh.map(([each]) => each)]) kept.delete(path);
        const files = [...kept, ...fresh].filter(([path]) => !holdsSecret(path, this.core.secrets));
        const record: FingerprintRecord = {
          version: FINGERPRINTS_VERSION,
          files: files.slice(-MAX_FINGERPRINTS),
        };
        writeRecord(file, record);
      });
      watched.known = now;
    }
  }
}
