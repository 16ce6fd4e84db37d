import { resolve } from "node:path";
import type { FileInfo } from "../../../../program/doors.ts";
import { type Call, CommandError } from "../../call.ts";
import { modeOf } from "../../engine-files.ts";
import { defineCommand, requireOperands, unescapeAll, unsupported } from "../define.ts";
import { formatTime } from "../times.ts";
import { fitted, groupOf, inodeOf, kibibytesOf, linksOf, sizeOf, timeOf, userOf } from "./facts.ts";
import { permissionsOf, TYPE_BITS } from "./modes.ts";

const STAT_FORMAT = `  File: %N
  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F
Device: %d,%d\tInode: %-11i Links: %h
Access: (%04a/%A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)
Access: %x
Modify: %y
Change: %z
 Birth: %w
`;
const TERSE_FORMAT = "%n %s %b %f %u %g %D %i %h 0 0 %X %Y %Z %W %o\n";

async function statFields(
  call: Call,
  name: string,
  info: FileInfo,
): Promise<Record<string, string | number>> {
  const { kind, size, target } = info;
  const path = resolve(call.cwd, name);
  const times = Object.entries({ x: "a", y: "m", z: "c" }).flatMap(([directive, letter]) => {
    const timeMs = timeOf(info, letter);
    return [
      [directive, timeMs === undefined ? "-" : formatTime("%F %T.%N %z", timeMs, call)],
      [directive.toUpperCase(), Math.floor((timeMs ?? 0) / 1000)],
    ];
  });
  return {
    "%": "%",
    n: name,
    N: target ? `'${name}' -> '${target}'` : `'${name}'`,
    a: modeOf(info).toString(8),
    A: permissionsOf(info),
    s: sizeOf(info),
    b: 2 * kibibytesOf(info),
    B: 512,
    h: await linksOf(call, path, info),
    i: inodeOf(info, path),
    f: (TYPE_BITS[kind] | modeOf(info)).toString(16),
    o: 4096,
    u: userOf(info).id,
    g: groupOf(info).id,
    U: userOf(info).name,
    G: groupOf(info).name,
    ...Object.fromEntries(times),
    // These are what GNU's shows where the system does not say.
    w: "-",
    W: 0,
    d: 0,
    D: 0,
    F: {
      file: size === 0 ? "regular empty file" : "regular file",
      directory: "directory",
      link: "symbolic link",
    }[kind],
  };
}

export const stat = defineCommand(
  { options: "L|dereference c|format= printf= t|terse", operands: "FILE..." },
  (call, options) => {
    const chosen = options.last("c", "printf");
    const typed = options.get(chosen ?? "") ?? "";
    const usual = options.has("t") ? TERSE_FORMAT : STAT_FORMAT;
    const format = chosen === "c" ? `${typed}\n` : chosen ? unescapeAll(typed) : usual;
    async function describe(name: string): Promise<void> {
      if (name === "-") throw new CommandError("standard input cannot be described");
      const info = await call.describe(name, options.has("L") ? "stat" : "lstat");
      const fields = await statFields(call, name, info);
      if (!chosen) fields.N = info.target ? `${name} -> ${info.target}` : name;
      await call.print(
        format.replace(/%([-0#]*\d*(?:\.\d+(?=[nNyxzAF]))?)(.)/gs, (whole, layout, letter) =>
          fitted(
            (letter === "a" && layout.includes("#") ? "0" : "") + (fields[letter] ?? unsupported(whole)),
            layout,
          ),
        ),
      );
    }
    return call.each(requireOperands(options), describe, (name) => `cannot statx '${name}'`);
  },
);
