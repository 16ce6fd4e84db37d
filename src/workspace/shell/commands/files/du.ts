import { basename } from "node:path";
import type { FileInfo } from "../../../../program/doors.ts";
import { wildcardTest } from "../../patterns/pattern.ts";
import { below, defineCommand } from "../define.ts";
import { kibibytesOf, roundedSize, sizeOf } from "./facts.ts";

const OPTIONS =
  "a|all s|summarize c|total d|max-depth= h|human-readable k m b|bytes apparent-size exclude= 0|null x|one-file-system";

/** Space is counted as on a disk with blocks of 4 KiB. */
export const du = defineCommand({ options: OPTIONS, operands: "[FILE]..." }, async (call, options) => {
  const maxDepth = options.has("s") ? 0 : (options.count("d") ?? Infinity);
  const isExcluded = wildcardTest(options.all("exclude"));
  const unit = { b: 1, k: 2 ** 10, m: 2 ** 20 }[options.last("h", "k", "m", "b") ?? "k"];
  const print = (bytes: number, name: string) =>
    call.print(
      `${unit ? Math.ceil(bytes / unit) : roundedSize(bytes)}\t${name}${options.has("0") ? "\0" : "\n"}`,
    );
  const counted = new Set<string>();

  async function measure(name: string, info: FileInfo, depth: number): Promise<number> {
    const path = await call.locate(name);
    if (isExcluded(name) || isExcluded(basename(name)) || counted.has(path)) return 0;
    if (options.operands.length > 1) counted.add(path);
    let bytes = options.has("b", "apparent-size") ? sizeOf(info) : 1024 * kibibytesOf(info);
    for (const entry of info.kind === "directory" ? await call.files.list(path) : [])
      bytes += await measure(below(name, entry.name), entry, depth + 1);
    if (depth === 0 || (depth <= maxDepth && (info.kind === "directory" || options.has("a"))))
      await print(bytes, name);
    return bytes;
  }

  let total = 0;
  const add = async (name: string) => {
    total += await measure(name, await call.describe(name, "lstat"), 0);
  };
  await call.each(
    options.operands.length ? options.operands : ["."],
    add,
    (name) => `cannot access '${name}'`,
  );
  if (options.has("c")) await print(total, "total");
});
