import { basename, dirname } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { shellLine } from "../../core/text.ts";
import type { Entry, FileInfo, Files } from "../../program/doors.ts";
import { USUAL_MODES } from "../resources/bulk.ts";
import { FileError, LEADS_OUTSIDE } from "../resources/resource.ts";
import { isDevice, readDevice } from "./devices.ts";
import type { FileRequest } from "./engine/protocol.ts";

const COMMAND_FOLDERS = ["/bin", "/usr/bin"];

/** Permission bits, also on a store that keeps none. */
export const modeOf = ({ kind, mode }: FileInfo): number =>
  kind === "link" || mode === undefined ? USUAL_MODES[kind] : mode;

export interface EngineFilesOptions {
  files: Files;
  /** Each has a file in `/bin`. */
  commands: ReadonlySet<string>;
  /** Whether the file at a path with no links may be started. Where not, it shows no such permission. */
  mayStart(path: string): boolean;
  /** Likewise for writing. */
  mayWrite(path: string): boolean;
  /** Hears of each failure that is more than a missing or misplaced file. The engine may pass over it. */
  onFailure(error: FileError): void;
  /** Hears that a `< FILE` failed partway. The shell waits, so that it does not take that for the end. */
  onBrokenInput(problem: string): void;
  /** Files that exist only for this shell. */
  extra?: ReadonlyMap<string, Uint8Array>;
}

const ORDINARY = ["ENOENT", "ENOTDIR", "EISDIR", "EEXIST", "ENOTEMPTY"];

/** A workspace's files as the engine wants them, with a file for each command and the usual devices. */
export class EngineFiles {
  /** What `< FILE` has opened, by the engine's number for it. */
  readonly #inputs = new Map<number, AsyncGenerator<Uint8Array>>();

  constructor(readonly options: EngineFilesOptions) {}

  /** For a shell that was stopped before it could close its files. */
  close(): void {
    for (const id of this.#inputs.keys()) this.#close(id);
  }

  async serve(request: FileRequest, bytes: Uint8Array): Promise<unknown> {
    try {
      return await this.#perform(request, bytes);
    } catch (error) {
      const isUnusual =
        error instanceof FileError &&
        !ORDINARY.includes(error.code) &&
        (error.code !== "EINVAL" || error.detail);
      if (isUnusual) this.options.onFailure(error);
      throw error;
    }
  }

  async #perform({ operation, path, argument }: FileRequest, bytes: Uint8Array): Promise<unknown> {
    const { files } = this.options;
    switch (operation) {
      case "read":
        return this.#ownContent(path) ?? files.read(path);
      case "open":
        this.#inputs.set(Number(argument), this.#piecesOf(path));
        return this.#next(Number(argument));
      case "next":
        return this.#next(Number(argument)).catch((error) => {
          this.options.onBrokenInput(
            `${path}: ${error instanceof FileError ? error.problem : messageOf(error)}`,
          );
          throw error;
        });
      case "close":
        return this.#close(Number(argument));
      case "write":
      case "append":
        return isDevice(path) || files[operation](path, bytes);
      case "lstat":
        return this.#describe(path);
      case "exists":
        return (await this.#info(path, "stat")) !== undefined;
      case "list":
        return (await this.#list(path)).map((entry) => ({ ...entry, mode: modeOf(entry) }));
      case "mkdir":
      case "remove":
        return files[operation](path, { recursive: Boolean(argument) });
      case "rename":
      case "copy":
      case "link":
        return files[operation](path, String(argument));
      case "chmod":
        return files.setInfo(path, { mode: Number(argument) });
      case "touch":
        return files.setInfo(path, { modifiedMs: Number(argument) });
      // `readLink`
      default: {
        const info = await this.#describe(path);
        if (info.kind !== "link") throw new FileError("EINVAL", path);
        if (info.target === undefined) throw new FileError("EACCES", path, LEADS_OUTSIDE);
        return info.target;
      }
    }
  }

  async *#piecesOf(path: string): AsyncGenerator<Uint8Array> {
    while (isDevice(path)) yield readDevice(path);
    const own = this.#ownContent(path);
    const pieces = own ? [own] : await this.options.files.readStream(path);
    for await (const piece of pieces) if (piece.length) yield piece;
  }

  async #next(id: number): Promise<Uint8Array> {
    return (await this.#inputs.get(id)?.next())?.value ?? new Uint8Array();
  }

  #close(id: number): void {
    this.#inputs
      .get(id)
      ?.return(undefined)
      .catch(() => {});
    this.#inputs.delete(id);
  }

  #isCommand(path: string): boolean {
    return COMMAND_FOLDERS.includes(dirname(path)) && this.options.commands.has(basename(path));
  }

  #ownContent(path: string): Uint8Array | undefined {
    if (this.#isCommand(path)) return Buffer.from(`#!/bin/sh\n${shellLine([basename(path)])} "$@"\n`);
    return isDevice(path) ? readDevice(path) : this.options.extra?.get(path);
  }

  async #list(path: string): Promise<Entry[]> {
    if (!COMMAND_FOLDERS.includes(path)) return this.options.files.list(path);
    return [...this.options.commands].sort().map((name) => ({ name, kind: "file", mode: 0o755 }));
  }

  async #info(path: string, how: "stat" | "lstat"): Promise<FileInfo | undefined> {
    const { files, mayStart, mayWrite, extra } = this.options;
    if (["/dev", "/usr", ...COMMAND_FOLDERS].includes(path)) return { kind: "directory" };
    if (this.#isCommand(path)) return { kind: "file", mode: 0o755 };
    if (isDevice(path) || extra?.has(path))
      return { kind: "file", mode: 0o666, size: extra?.get(path)?.length };
    const info = await files[how](path);
    if (!info || info.kind === "link") return info;
    const isProgram = info.kind === "file" && modeOf(info) & 0o111;
    const withheld = isProgram && !mayStart(await files.realPath(path)) ? 0o111 : 0;
    return { ...info, mode: modeOf(info) & ~withheld & (mayWrite(path) ? ~0 : ~0o222) };
  }

  async #describe(path: string): Promise<FileInfo> {
    const info = await this.#info(path, "lstat");
    if (!info) throw new FileError("ENOENT", path);
    return { ...info, mode: modeOf(info) };
  }
}
