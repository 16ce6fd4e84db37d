// How `ls`, `stat` and `find` show what is known of a file.

import { digest } from "../../../../core/digest.ts";
import type { FileInfo } from "../../../../program/doors.ts";
import { mountOf } from "../../../virtual/mounts.ts";
import { type Call, CommandError } from "../../call.ts";
import { formatTime } from "../times.ts";

/** A workspace has one user and one group, which stand for those of the process that runs it. */
export const OWNER = { name: "user", id: 1000 };

/** A line sees none of the host's accounts, so another owner goes by number, as on a system that has no name for it. */
const accountOf = (id: number | undefined) =>
  id === undefined ? OWNER : { name: id === 0 ? "root" : String(id), id };

export const userOf = (info: FileInfo): typeof OWNER => accountOf(info.otherUser);
export const groupOf = (info: FileInfo): typeof OWNER => accountOf(info.otherGroup);

const BLOCK_BYTES = 4096;
const HALF_YEAR_MS = 15_778_476_000;

export const TYPE_LETTERS = { file: "f", directory: "d", link: "l" };

export const sizeOf = ({ kind, size = 0, target = "" }: FileInfo): number =>
  ({ file: size, directory: BLOCK_BYTES, link: Buffer.byteLength(target) })[kind];

/** The space that it would take on a disk, in KiB. */
export const kibibytesOf = (info: FileInfo): number =>
  info.kind === "link" ? 0 : Math.ceil(sizeOf(info) / BLOCK_BYTES) * (BLOCK_BYTES / 1024);

/** Whether a listing shows this time's hour, and not its year. */
export function isRecent(timeMs: number): boolean {
  const age = Date.now() - timeMs;
  return age > -1000 && age < HALF_YEAR_MS;
}

/** By its letter, the time of the last access (`a`), change of any kind (`c`) or write. Only a disk tells them apart. */
export function timeOf({ accessedMs, changedMs, modifiedMs }: FileInfo, letter: string): number | undefined {
  return { a: accessedMs, c: changedMs }[letter] ?? modifiedMs;
}

/** The time in a listing. Where the store keeps none, it still takes three words. */
export function listedTime(timeMs: number | undefined, call: Call): string {
  if (timeMs === undefined) return "  ?  ?     ?";
  return formatTime(isRecent(timeMs) ? "%b %e %R" : "%b %e  %Y", timeMs, call);
}

/** Where the store has no numbers, one is made from the path, as network file systems do. */
export const inodeOf = ({ inode }: FileInfo, path: string): number =>
  inode ?? Number.parseInt(digest(path).slice(0, 12), 16);

/** A remote folder is not listed just to be counted. It has 1, which file systems use for "not counted". */
export async function linksOf(call: Call, path: string, { kind, links }: FileInfo): Promise<number> {
  if (links !== undefined || kind !== "directory") return links ?? 1;
  return mountOf(call.line.core.mounts, path)?.resource.remote ? 1 : countLinks(call, path).catch(() => 1);
}

export async function countLinks({ files }: Call, folder: string): Promise<number> {
  return 2 + (await files.list(folder)).filter(({ kind }) => kind === "directory").length;
}

/** A size as `ls -h` rounds it, or with a base of 1000 `--si`. */
export function roundedSize(bytes: number, base = 1024): string {
  if (bytes < base) return String(bytes);
  const power = Math.floor(base === 1024 ? Math.log2(bytes) / 10 : Math.log10(bytes) / 3);
  const units = bytes / base ** power;
  const tenths = Math.ceil(units * 10) / 10;
  return (
    (tenths < 10 ? tenths.toFixed(1) : String(Math.ceil(units))) +
    (base === 1024 ? " KMGTP" : " kMGTP").charAt(power)
  );
}

/** How a size is shown in blocks such as `1`, `512`, `4K` or `M`. A bare unit is shown too. */
export function inBlocks(typed: string): (bytes: number) => string {
  const [, digits, letter = "", ending = ""] =
    /^(\d*)(?:([KMGT])(B|iB)?)?$/.exec(typed.replace(/[kmg]/, (unit) => unit.toUpperCase())) ?? [];
  const unit = Number(digits || 1) * (ending === "B" ? 1000 : 1024) ** (letter ? " KMGT".indexOf(letter) : 0);
  if (!(digits || letter) || !unit) throw new CommandError(`invalid block size '${typed}'`);
  const suffix = digits ? "" : (letter + ending).replace("KB", "kB");
  return (bytes) => `${Math.ceil(bytes / unit)}${suffix}`;
}

/** A field as `%-8.3s` fits it. */
export function fitted(value: string, layout: string): string {
  const [, flags = "", width, precision] = /^([-0#+ ]*)(\d*)(?:\.(\d+))?$/.exec(layout) ?? [];
  const text = precision ? value.slice(0, Number(precision)) : value;
  return flags.includes("-")
    ? text.padEnd(Number(width))
    : text.padStart(Number(width), flags.includes("0") ? "0" : " ");
}
