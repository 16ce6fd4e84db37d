// The small commands that change a mode or describe a path.

import { dirname, relative, resolve } from "node:path";
import type { FileInfo } from "../../../../program/doors.ts";
import { FileError, isMissingFile } from "../../../resources/resource.ts";
import { type Call, type Command, CommandError } from "../../call.ts";
import { modeOf } from "../../engine-files.ts";
import { parseOptions } from "../../options.ts";
import { below, defineCommand, requireOperands, unescapeAll, unsupported, withoutSlash } from "../define.ts";
import { formatTime } from "../times.ts";
import {
  applyMode,
  fitted,
  groupOf,
  inodeOf,
  kibibytesOf,
  linksOf,
  permissionsOf,
  sizeOf,
  timeOf,
  userOf,
} from "./facts.ts";

const describeMode = (mode: number) =>
  `${mode.toString(8).padStart(4, "0")} (${permissionsOf({ kind: "file", mode }).slice(1)})`;

export const chmod: Command = {
  usage: "[-R] [-v | -c] [-f] {MODE | --reference=FILE} FILE...",
  async run(call) {
    // A mode such as `-x` looks like an option.
    const dashed = call.args.find((word) => /^-[rwxXst]+(,.*)?$/.test(word));
    const options = parseOptions(
      call.args.filter((word) => word !== dashed),
      "R|recursive v|verbose c|changes f|silent|quiet reference=",
    );
    const reference = options.get("reference");
    const copied = reference && modeOf(await call.describe(reference)).toString(8);
    const typed = copied ?? dashed ?? options.operands.shift() ?? "";
    const names = requireOperands(options);
    applyMode(typed, 0);
    async function change(name: string): Promise<void> {
      const [path, info] = [await call.locate(name), await call.describe(name)];
      const mode = applyMode(typed, modeOf(info), info.kind === "directory");
      await call.files.setInfo(path, { mode });
      if (mode !== modeOf(info) && options.has("v", "c"))
        await call.print(
          `mode of '${name}' changed from ${describeMode(modeOf(info))} to ${describeMode(mode)}\n`,
        );
      else if (options.has("v")) await call.print(`mode of '${name}' retained as ${describeMode(mode)}\n`);
      if (info.kind !== "directory" || !options.has("R")) return;
      const entries = (await call.files.list(path)).filter(({ kind }) => kind !== "link");
      await changeEach(entries.map((entry) => below(name, entry.name)));
    }
    const changeEach = (each: string[]) => call.each(each, change, (name) => `cannot change '${name}'`);
    await changeEach(names);
  },
};

/** `needs` is what must exist: `e` all of the path, `m` none of it, and otherwise its folder. */
async function canonical(call: Call, name: string, needs: string | undefined): Promise<string> {
  const located =
    needs === "m" && name ? call.locate(name).catch(() => resolve(call.cwd, name)) : call.locate(name);
  const path = await call.files.realPath(await located);
  if (needs !== "m") await call.describe(needs === "e" ? path : below(dirname(path), "."));
  return path;
}

export const dirnames = defineCommand({ options: "z|zero", operands: "NAME..." }, (call, options) => {
  const folders = requireOperands(options).map((name) => withoutSlash(dirname(name)));
  return call.print(folders.map((folder) => folder + (options.has("z") ? "\0" : "\n")).join(""));
});

export const pwd = defineCommand({ options: "L P", operands: "" }, async (call, options) =>
  call.print(`${options.last("L", "P") === "P" ? await call.files.realPath(call.cwd) : call.cwd}\n`),
);

export const realpath = defineCommand(
  {
    options:
      "e|canonicalize-existing m|canonicalize-missing s|strip|no-symlinks z|zero P|physical relative-to=",
    operands: "FILE...",
  },
  (call, options) => {
    const resolved = async (name: string) =>
      options.has("s") ? resolve(call.cwd, name) : canonical(call, name, options.last("e", "m"));
    return call.each(requireOperands(options), async (name) => {
      const [path, base] = [await resolved(name), options.get("relative-to")];
      await call.print(
        (base === undefined ? path : relative(await resolved(base), path) || ".") +
          (options.has("z") ? "\0" : "\n"),
      );
    });
  },
);

export const readlink = defineCommand(
  {
    options:
      "f|canonicalize e|canonicalize-existing m|canonicalize-missing n|no-newline z|zero q|quiet s|silent v|verbose",
    operands: "FILE...",
  },
  (call, options) =>
    call.each(requireOperands(options), async (name) => {
      const needs = options.last("f", "e", "m");
      const reading = needs
        ? canonical(call, name, needs)
        : call.describe(name, "lstat").then(({ target }) => target);
      const path = await reading.catch((thrown) =>
        isMissingFile(thrown) ? undefined : Promise.reject(thrown),
      );
      if (path === undefined && options.has("v")) throw new FileError(needs ? "ENOENT" : "EINVAL", name);
      if (path === undefined) call.status ||= 1;
      else await call.print(path + (options.has("n") ? "" : options.has("z") ? "\0" : "\n"));
    }),
);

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
const TYPE_BITS = { file: 0o100000, directory: 0o40000, link: 0o120000 };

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
    ...{
      "%": "%",
      n: name,
      N: target ? `'${name}' -> '${target}'` : `'${name}'`,
      a: modeOf(info).toString(8),
      A: permissionsOf(info),
    },
    ...{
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
    },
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
    return call.each(requireOperands(options), describe, (name) => `cannot stat '${name}'`);
  },
);
