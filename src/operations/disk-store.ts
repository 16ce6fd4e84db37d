import { appendFileSync, readFileSync, rmSync, watch } from "node:fs";
import { dirname, join } from "node:path";
import { ifExists, makeFolder, readText, storedNames } from "../core/files.ts";
import { withLock } from "../core/lock.ts";
import { writeWhole } from "../core/write-file.ts";
import type { OperationStore, RecordChange, RecordName } from "./store.ts";

/** One file name, which cannot be `..` or hold a slash. */
const fileName = (text: string) => encodeURIComponent(text.toWellFormed()).replaceAll(".", "%2E");

function ownFolder(path: string): string {
  makeFolder(path, 0o700);
  return path;
}

/** The store of one machine, readable by its owner alone. */
export class DiskStore implements OperationStore {
  constructor(private readonly folder: string) {}

  #collectionPath(collection: string): string {
    return join(this.folder, "records", fileName(collection));
  }

  #recordPath(collection: string, key: string): string {
    return join(this.#collectionPath(collection), `${fileName(key)}.json`);
  }

  logPath(id: string): string {
    return join(this.folder, "logs", `${fileName(id)}.log`);
  }

  #blobPath(key: string): string {
    return join(this.folder, "artifacts", ...key.split("/").map(fileName));
  }

  async get(collection: string, key: string): Promise<string | undefined> {
    return readText(this.#recordPath(collection, key));
  }

  async list(collection: string): Promise<string[]> {
    const folder = this.#collectionPath(collection);
    const names = storedNames(folder).filter((name) => name.endsWith(".json"));
    return names.flatMap((name) => readText(join(folder, name)) ?? []);
  }

  async names(prefix: string): Promise<RecordName[]> {
    const namesIn = (folder: string) => storedNames(folder).map(decodeURIComponent);
    const collections = namesIn(join(this.folder, "records")).filter((name) => name.startsWith(prefix));
    return collections.flatMap((collection) =>
      namesIn(this.#collectionPath(collection))
        .filter((name) => name.endsWith(".json"))
        .map((name): RecordName => [collection, name.slice(0, -".json".length)]),
    );
  }

  update(collection: string, key: string, change: RecordChange): Promise<void> {
    const path = this.#recordPath(collection, key);
    return withLock(`${path}.lock`, new AbortController().signal, () => {
      const before = readText(path);
      const after = change(before);
      if (after === undefined) rmSync(path, { force: true });
      else if (after !== before) writeWhole(path, after, 0o600);
    });
  }

  async watch(collection: string, key: string, listener: () => void): Promise<() => void> {
    // Each write replaces the file, so it is the folder that can be watched.
    const watcher = watch(ownFolder(this.#collectionPath(collection)), (_event, name) => {
      if (name === `${fileName(key)}.json`) listener();
    });
    return () => watcher.close();
  }

  async appendLog(id: string, text: string): Promise<void> {
    ownFolder(dirname(this.logPath(id)));
    appendFileSync(this.logPath(id), text, { mode: 0o600 });
  }

  async readLog(id: string): Promise<string> {
    return readText(this.logPath(id)) ?? "";
  }

  async removeLog(id: string): Promise<void> {
    rmSync(this.logPath(id), { force: true });
  }

  async getBlob(key: string): Promise<Uint8Array | undefined> {
    return ifExists(() => readFileSync(this.#blobPath(key)));
  }

  async putBlob(key: string, bytes: Uint8Array): Promise<void> {
    ownFolder(dirname(this.#blobPath(key)));
    writeWhole(this.#blobPath(key), Buffer.from(bytes), 0o600);
  }
}
