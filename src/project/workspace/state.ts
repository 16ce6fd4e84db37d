import { rmSync } from "node:fs";
import { join } from "node:path";
import { makeFolder, storedNames } from "../../core/files.ts";
import {
  appendJsonLine,
  readJsonLines,
  trimJsonLines,
  writeJsonLines,
} from "../../core/formats/json-lines.ts";
import { checkVersion, readRecord } from "../../core/formats/records.ts";
import { writeRecord } from "../../core/write-file.ts";
import { storableShell } from "../../workspace/snapshot/redact.ts";
import type { Core } from "../../workspace/virtual/core.ts";
import { type HistoryEntry, MAX_HISTORY, type ShellState } from "../../workspace/virtual/sessions.ts";
import { nameFor } from "./folders.ts";
import { KeptFingerprints } from "./kept-fingerprints.ts";

const STATE_VERSION = 1;

interface ShellRecord {
  version: typeof STATE_VERSION;
  name: string;
  state: ShellState;
}

const shellFile = (name: string) => `${nameFor(name)}.json`;

const historyRecord = (entry: HistoryEntry) => ({ version: STATE_VERSION, ...entry });

/** A workspace's shells and history, between commands. Each shell has a file, so commands can run side by side. */
export class KeptState {
  readonly #fingerprints: KeptFingerprints;

  constructor(
    readonly folder: string,
    readonly core: Core,
  ) {
    this.#fingerprints = new KeptFingerprints(join(folder, "fingerprints"), core);
  }

  load(): void {
    this.#fingerprints.load();
    const shells = join(this.folder, "shells");
    for (const file of storedNames(shells).filter((name) => name.endsWith(".json"))) {
      const record = readRecord<ShellRecord>(join(shells, file), STATE_VERSION);
      if (record) this.core.sessions.states.set(record.name, record.state);
    }
    const history = this.#readHistory();
    this.core.history.push(...history.slice(-MAX_HISTORY));
    if (history.length > 2 * MAX_HISTORY) trimJsonLines(this.#historyFile, MAX_HISTORY);
  }

  saveShell(name: string): void {
    const state = this.core.sessions.states.get(name);
    if (!state) return;
    const record: ShellRecord = {
      version: STATE_VERSION,
      name,
      state: storableShell(state, this.core.secrets),
    };
    writeRecord(join(this.folder, "shells", shellFile(name)), record);
  }

  /** Call when a line has ended. */
  saveLastLine(): void {
    const entry = this.core.history.at(-1);
    makeFolder(this.folder, 0o700);
    if (entry) appendJsonLine(this.#historyFile, historyRecord(entry));
    this.#fingerprints.save();
  }

  /** Keeps what the workspace holds now, and no other shell. */
  replaceAll(): void {
    const names = [...this.core.sessions.states.keys()];
    for (const name of names) this.saveShell(name);
    const shells = join(this.folder, "shells");
    const kept = names.map(shellFile);
    for (const file of storedNames(shells))
      if (!kept.includes(file)) rmSync(join(shells, file), { force: true });
    writeJsonLines(this.#historyFile, this.core.history.map(historyRecord));
    this.#fingerprints.save();
  }

  get #historyFile(): string {
    return join(this.folder, "history.jsonl");
  }

  #readHistory(): HistoryEntry[] {
    const records = readJsonLines(this.#historyFile);
    for (const { version = STATE_VERSION } of records)
      checkVersion(this.#historyFile, version, STATE_VERSION);
    return records.map(({ version: _version, ...entry }) => entry as unknown as HistoryEntry);
  }
}
