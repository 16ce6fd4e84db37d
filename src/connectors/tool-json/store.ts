import { existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { sleep } from "../../core/abort.ts";
import { CLIError } from "../../core/errors.ts";
import { makeFolder, realPath } from "../../core/files.ts";
import { belayFolders } from "../../core/folders.ts";
import { damagedError, readRecord } from "../../core/formats/records.ts";
import type { Env } from "../../core/host.ts";
import { tryLock } from "../../core/lock.ts";
import { didYouMean } from "../../core/text.ts";
import { writeRecord } from "../../core/write-file.ts";
import { TOOL_NAME } from "./definition.ts";

const INDEX_VERSION = 1;
const LOCK_PATIENCE_MS = 15_000;
const LOCK_POLL_MS = 25;

const ENTRY = z.object({
  name: z.string().check(z.regex(TOOL_NAME)),
  /** The absolute path of the definition that was installed, `official:NAME` or `registry:NAME`. */
  source: z.string(),
  /** The address of the registry that it came from. */
  registry: z.optional(z.string()),
  disabled: z.boolean(),
  installedAt: z.string(),
});

export type InstalledTool = z.output<typeof ENTRY>;

const discard = (path: string) => rmSync(path, { recursive: true, force: true });

/** The installed tools: a folder for each, and an index. Its own files start with a dot, as no tool's name can. */
export class ToolStore {
  readonly root: string;
  readonly #index: string;

  constructor(env: Env) {
    this.root = realPath(join(belayFolders(env).data, "tools"));
    this.#index = join(this.root, ".index.json");
  }

  entries(): InstalledTool[] {
    const index = readRecord<{ version: number; tools: unknown }>(this.#index, INDEX_VERSION);
    const entries = z.array(ENTRY).safeParse(index ? index.tools : []);
    if (entries.success) return entries.data;
    throw damagedError(this.#index);
  }

  entry(name: string): InstalledTool {
    const entries = this.entries();
    const entry = entries.find((each) => each.name === name);
    if (entry) return entry;
    const names = entries.map((each) => each.name);
    const advice = didYouMean(name, names) || " See 'belay tool list'.";
    throw new CLIError("NOT_FOUND", `No tool '${name}' is installed.${advice}`);
  }

  /** While a tool is being replaced, or if that was cut short, the copy that was set aside stands in. */
  folder(name: string): string {
    const { current, previous } = this.#places(name);
    return !existsSync(current) && existsSync(previous) ? previous : current;
  }

  /** Runs a change, and the reads that it depends on, while no other process can make one. */
  async locked<Result>(signal: AbortSignal, change: () => Result): Promise<Result> {
    makeFolder(this.root, 0o700);
    for (let waitedMs = 0; waitedMs < LOCK_PATIENCE_MS; waitedMs += LOCK_POLL_MS) {
      const release = tryLock(join(this.root, ".lock"));
      try {
        if (release) return change();
      } finally {
        release?.();
      }
      await sleep(LOCK_POLL_MS, signal);
    }
    throw new CLIError(
      "BUSY",
      "Another process is changing the installed tools. Try again when it has ended.",
    );
  }

  /** Call under the lock. `copyTo` creates the folder. If any step fails, the old tool stays as it was. */
  put(entry: InstalledTool, copyTo: (folder: string) => void): void {
    const { current, previous } = this.#places(entry.name);
    const draft = join(this.root, ".draft");
    discard(draft);
    try {
      copyTo(draft);
      if (existsSync(current)) {
        discard(previous);
        renameSync(current, previous);
      }
      try {
        renameSync(draft, current);
        this.save(entry);
      } catch (error) {
        discard(current);
        if (existsSync(previous)) renameSync(previous, current);
        throw error;
      }
      discard(previous);
    } finally {
      discard(draft);
    }
  }

  /** Call under the lock. */
  save(entry: InstalledTool): void {
    this.#write([...this.#without(entry.name), entry]);
  }

  /** Call under the lock. */
  remove(name: string): void {
    this.#write(this.#without(name));
    for (const folder of Object.values(this.#places(name))) discard(folder);
  }

  #places(name: string) {
    return { current: join(this.root, name), previous: join(this.root, `.previous-${name}`) };
  }

  #without(name: string): InstalledTool[] {
    return this.entries().filter((each) => each.name !== name);
  }

  #write(entries: InstalledTool[]): void {
    const index = { version: INDEX_VERSION, tools: entries.toSorted((a, b) => (a.name < b.name ? -1 : 1)) };
    writeRecord(this.#index, index);
  }
}
