import { basename } from "node:path";
import type { FileInfo } from "../../../../program/doors.ts";
import { CommandError } from "../../call.ts";
import type { Options } from "../../options.ts";
import { wildcardTest } from "../../patterns/pattern.ts";
import { below, defineCommand } from "../define.ts";
import { formatTime } from "../times.ts";
import { inBlocks, kibibytesOf, roundedSize, sizeOf } from "./facts.ts";

const OPTIONS = `a|all s|summarize c|total d|max-depth= h|human-readable k m b|bytes apparent-size exclude= X|exclude-from= 0|null x|one-file-system
  si B|block-size= S|separate-dirs L|dereference D|H|dereference-args P|no-dereference l|count-links inodes t|threshold= files0-from=
  time`;

function sizeFormat(options: Options): (size: number) => string {
  const chosen = options.last("h", "si", "k", "m", "b", "B") ?? "k";
  if (chosen === "h" || chosen === "si") return (size) => roundedSize(size, chosen === "h" ? 1024 : 1000);
  if (options.has("inodes")) return String;
  return inBlocks({ k: "1K", m: "1M", b: "1" }[chosen] ?? options.get("B") ?? "");
}

/** A threshold is the least size that is shown, or with `-` the greatest. */
function thresholdTest(typed = "0"): (size: number) => boolean {
  const [, sign, digits, letter = ""] = /^(-?)(\d+)([KMGT]?)$/.exec(typed.toUpperCase()) ?? [];
  if (!digits) throw new CommandError(`invalid threshold '${typed}'`);
  const bound = Number(digits) * 1024 ** (letter ? " KMGT".indexOf(letter) : 0);
  return (size) => (sign ? size <= bound : size >= bound);
}

function ownSize(info: FileInfo, options: Options): number {
  if (options.has("inodes")) return 1;
  return options.has("b", "apparent-size") ? sizeOf(info) : 1024 * kibibytesOf(info);
}

/** Space is counted as on a disk with blocks of 4 KiB. */
export const du = defineCommand({ options: OPTIONS, operands: "[FILE]..." }, async (call, options) => {
  const maxDepth = options.has("s") ? 0 : (options.count("d") ?? Infinity);
  const lists = await Promise.all(options.all("X").map((name) => call.readLines(name)));
  const isExcluded = wildcardTest([...options.all("exclude"), ...lists.flat()]);
  const [format, isShown] = [sizeFormat(options), thresholdTest(options.get("t"))];
  const following = options.last("L", "D", "P") ?? "P";
  const list = options.get("files0-from");
  const named = options.operands.length ? options.operands : ["."];
  const names = list === undefined ? named : await call.readLines(list, "\0");
  /** The latest time in what is being measured. */
  let latestMs = 0;
  function print(bytes: number, name: string): Promise<void> {
    const time = options.has("time") ? formatTime("%F %R\t", latestMs, call) : "";
    return call.print(`${format(bytes)}\t${time}${name}${options.has("0") ? "\0" : "\n"}`);
  }
  const counted = new Set<string>();

  async function measure(name: string, found: FileInfo, depth: number): Promise<number> {
    const follows = following === "L" || (following === "D" && depth === 0);
    const info = follows && found.kind === "link" ? await call.describe(name) : found;
    const path = follows ? await call.files.realPath(await call.locate(name)) : await call.locate(name);
    const hasTwins = info.kind === "file" && (info.links ?? 1) > 1 && !options.has("l");
    const identity = hasTwins ? `${info.inode} ${info.modifiedMs}` : path;
    if (isExcluded(name) || isExcluded(basename(name)) || counted.has(identity)) return 0;
    if (hasTwins || follows || (names.length > 1 && !options.has("l"))) counted.add(identity);
    let bytes = ownSize(info, options);
    let inFolders = 0;
    const latestOutside = latestMs;
    latestMs = info.modifiedMs ?? 0;
    for (const entry of info.kind === "directory" ? await call.files.list(path) : []) {
      const size = await measure(below(name, entry.name), entry, depth + 1);
      bytes += size;
      if (entry.kind === "directory") inFolders += size;
    }
    const shown = options.has("S") ? bytes - inFolders : bytes;
    const isListed = depth === 0 || (depth <= maxDepth && (info.kind === "directory" || options.has("a")));
    if (isListed && isShown(shown)) await print(shown, name);
    latestMs = Math.max(latestMs, latestOutside);
    return bytes;
  }

  let total = 0;
  const add = async (name: string) => {
    total += await measure(name, await call.describe(name, "lstat"), 0);
  };
  await call.each(names, add, (name) => `cannot access '${name}'`);
  if (options.has("c")) await print(total, "total");
});
