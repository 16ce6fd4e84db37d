// A folder's stamp is its inode and the moment it was made. A rename keeps both, and no copy, clone or archive can
// have them, so the stamp says which project a folder is without anything being stored in it.

import { chmodSync, statSync } from "node:fs";
import { isOverlay, keepsInodes } from "../storage/disks.ts";

function statOf(path: string) {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Where Linux lacks `statx`, Node gives the time of the last change instead. /proc has no birth time, so it tells. */
const inventsBirthTimes = () => process.platform === "linux" && statOf("/proc")?.birthtimeNs !== 0n;

/** Undefined if there is no such folder, or its disk keeps no lasting stamp. Then only the path is left to go by. */
export function stampOf(folder: string): string | undefined {
  const stats = statOf(folder);
  if (!stats?.birthtimeNs || !keepsInodes(folder)) return undefined;
  if (stats.birthtimeNs === stats.ctimeNs && inventsBirthTimes()) return undefined;
  return `${stats.ino}-${stats.birthtimeNs}`;
}

/** A folder from a container's image gets a new stamp at its first change. A change of nothing brings that on now. */
export function settleStamp(folder: string): void {
  try {
    if (isOverlay(folder)) chmodSync(folder, statSync(folder).mode);
  } catch {
    // It cannot be changed, so its stamp stays as it is.
  }
}

/** Differs once the data folder has been copied or restored, or is used in another container. All stamps are new then. */
export const machineStamp = (projects: string): string => `${stampOf("/")} ${stampOf(projects)}`;
