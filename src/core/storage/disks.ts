import { statfsSync } from "node:fs";

/** Linux's numbers for the kinds of file system that matter here. */
const OVERLAY = 0x794c7630;

/** ext4, XFS, Btrfs, ZFS, F2FS, bcachefs and tmpfs. Only one running kernel can have such a disk. */
const LOCAL = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0xca451a4e, 0x01021994, OVERLAY];

/** Undefined on other systems, whose numbers are not fixed. */
function kindOf(path: string): number | undefined {
  try {
    return process.platform === "linux" ? statfsSync(path).type >>> 0 : undefined;
  } catch {
    return undefined;
  }
}

export const isLocalDisk = (path: string): boolean => LOCAL.includes(kindOf(path) ?? 0);

/** A container's own files, where a folder from the image is made anew at its first change. */
export const isOverlay = (path: string): boolean => kindOf(path) === OVERLAY;

/** FAT, FUSE and network disks may number their files afresh each time that they are mounted. */
export const keepsInodes = (path: string): boolean => process.platform !== "linux" || isLocalDisk(path);
