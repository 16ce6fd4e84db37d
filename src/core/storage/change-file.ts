// The one way to change a file of the user's according to what it holds, so that changes made at once all land.

import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { makeFolder, realPath } from "../files.ts";
import { belayFolders, tempFolder } from "../folders.ts";
import { readConfigText } from "../formats/config-file.ts";
import { encodeLike } from "../formats/encoding.ts";
import type { Env } from "../host.ts";
import { withLock } from "../lock.ts";
import { shortHash } from "../text.ts";
import { writeWhole } from "../write-file.ts";
import { draftFolders, swapIn } from "./swap.ts";

export type ChangeContext = Pick<Context, "env" | "signal">;

export const locksFolder = (env: Env): string => join(belayFolders(env).data, "locks");

/** A data folder that cannot be written must not keep a project's files from being changed. */
function usableLocksFolder(env: Env): string {
  try {
    makeFolder(locksFolder(env), 0o700);
    accessSync(locksFolder(env), constants.W_OK);
    return locksFolder(env);
  } catch {
    return join(tempFolder(env), `belay-locks-${process.getuid?.()}`);
  }
}

/** Runs `work` while no other Belay changes the file or folder at `path`. The lock is kept out of the project. */
export function holdingFile<T>(path: string, { env, signal }: ChangeContext, work: () => T | Promise<T>) {
  return withLock(join(usableLocksFolder(env), shortHash(realPath(path))), signal, work);
}

function save(path: string, text: string, env: Env, mode: number | undefined): void {
  const target = realPath(path);
  const old = statSync(target, { throwIfNoEntry: false });
  const content = old?.isFile() ? encodeLike(readFileSync(target), text) : text;
  // These are written in place.
  if (old && (old.nlink > 1 || !old.isFile())) writeWhole(target, content);
  else {
    if (old) accessSync(target, constants.W_OK);
    else makeFolder(dirname(target));
    swapIn(target, { content, mode: old ? undefined : mode }, draftFolders(env));
  }
}

/** Given a file's text, or undefined if there is no file, returns its new text, or undefined to leave it alone. */
export type TextChange = (text: string | undefined) => string | undefined | Promise<string | undefined>;

/**
 * Reads a file, changes it and stores it, with no other Belay's change in between, and resolves to whether it changed.
 * Its links, owner, mode and encoding are kept. `mode` applies only to a new file.
 */
export function changeFile(path: string, context: ChangeContext, change: TextChange, mode?: number) {
  return holdingFile(path, context, async (): Promise<boolean> => {
    const before = readConfigText(path);
    const after = await change(before);
    if (after === undefined || after === before) return false;
    save(path, after, context.env, mode);
    return true;
  });
}
