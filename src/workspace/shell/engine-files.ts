import { basename, dirname } from "node:path";
import { shellLine } from "../../core/text.ts";
import type { Entry, FileInfo, Files } from "../../program/doors.ts";
import { FileError } from "../resources/resource.ts";
import { type DeviceSamples, isDevice } from "./devices.ts";
import type { FileRequest } from "./engine/protocol.ts";
import { unsupportedInScript } from "./unsupported.ts";

const COMMAND_FOLDERS = ["/bin", "/usr/bin"];

/** Permission bits, also on a store that keeps none. */
export const modeOf = ({ kind, mode }: FileInfo): number =>
  kind === "link" ? 0o777 : (mode ?? (kind === "file" ? 0o644 : 0o755));

export interface EngineFilesOptions {
  files: Files;
  devices: DeviceSamples;
  /** Each has a file in `/bin`. */
  commands: ReadonlySet<string>;
  /** Whether the file at a path with no links may be started. Where not, it shows no such permission. */
  mayStart(path: string): boolean;
  /** Hears of each failure that is more than a missing or misplaced file. The engine may pass over it. */
  onFailure(error: FileError): void;
  /** False for a utility, to which every file is data. */
  runsScripts: boolean;
  /** Files that exist only for this shell. */
  extra?: ReadonlyMap<string, Uint8Array>;
}

const ORDINARY = ["ENOENT", "ENOTDIR", "EISDIR", "EEXIST", "ENOTEMPTY"];

/** A workspace's files as the engine wants them, with a file for each command and the usual devices. */
export class EngineFiles {
  constructor(readonly options: EngineFilesOptions) {}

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
        return this.#ownContent(path) ?? this.#read(path);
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
        if (info.target === undefined) throw new FileError("EACCES", path, "it leads outside its mount");
        return info.target;
      }
    }
  }

  async #read(path: string): Promise<Uint8Array> {
    const bytes = await this.options.files.read(path);
    const problem = this.options.runsScripts && unsupportedInScript(path, bytes);
    if (problem) throw new FileError("EINVAL", path, problem);
    return bytes;
  }

  #isCommand(path: string): boolean {
    return COMMAND_FOLDERS.includes(dirname(path)) && this.options.commands.has(basename(path));
  }

  #ownContent(path: string): Uint8Array | undefined {
    if (this.#isCommand(path)) return Buffer.from(`#!/bin/sh\n${shellLine([basename(path)])} "$@"\n`);
    return isDevice(path) ? this.options.devices.sample(path) : this.options.extra?.get(path);
  }

  async #list(path: string): Promise<Entry[]> {
    if (!COMMAND_FOLDERS.includes(path)) return this.options.files.list(path);
    return [...this.options.commands].sort().map((name) => ({ name, kind: "file", mode: 0o755 }));
  }

  async #info(path: string, how: "stat" | "lstat"): Promise<FileInfo | undefined> {
    const { files, mayStart, extra } = this.options;
    if (["/dev", "/usr", ...COMMAND_FOLDERS].includes(path)) return { kind: "directory" };
    if (this.#isCommand(path)) return { kind: "file", mode: 0o755 };
    if (isDevice(path) || extra?.has(path))
      return { kind: "file", mode: 0o666, size: extra?.get(path)?.length };
    const info = await files[how](path);
    if (info?.kind !== "file" || !(modeOf(info) & 0o111) || mayStart(await files.realPath(path))) return info;
    return { ...info, mode: modeOf(info) & ~0o111 };
  }

  async #describe(path: string): Promise<FileInfo> {
    const info = await this.#info(path, "lstat");
    if (!info) throw new FileError("ENOENT", path);
    return { ...info, mode: modeOf(info) };
  }
}
