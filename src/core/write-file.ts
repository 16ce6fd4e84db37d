import { accessSync, constants, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { makeFolder, realPath } from "./files.ts";

/**
 * Replaces a file's content in one step, creating its folders. Links, owner and mode are kept.
 * `mode` applies only to a new file.
 */
export function writeWhole(path: string, content: string | Buffer, mode?: number): void {
  const target = realPath(path);
  const existing = statSync(target, { throwIfNoEntry: false });
  // A rename would get round a read-only mode.
  if (existing) accessSync(target, constants.W_OK);
  else makeFolder(dirname(target));

  // A rename would also part a file from its other hard links, or replace a device.
  if (existing && (existing.nlink > 1 || !existing.isFile())) writeFileSync(target, content);
  else writeFileAtomic.sync(target, content, { mode: existing ? undefined : mode });
}

/** Stores one of Belay's own records, readable by its owner alone. */
export function writeRecord(path: string, record: { version: number }): void {
  writeWhole(path, `${JSON.stringify(record, null, 2)}\n`, 0o600);
}
