// The commands that make a folder, a file or a link.

import { basename, dirname, join, relative } from "node:path";
import { FileError } from "../../../resources/resource.ts";
import { type Call, CommandError } from "../../call.ts";
import type { Options } from "../../options.ts";
import { parseTime } from "../dates.ts";
import { below, defineCommand, requireOperands } from "../define.ts";
import { modeToSet } from "./modes.ts";

export const mkdir = defineCommand(
  { options: "p|parents v|verbose m|mode=", operands: "FOLDER..." },
  (call, options) => {
    const typedMode = options.get("m");
    const mode = typedMode === undefined ? undefined : modeToSet(typedMode, 0o777, true);
    async function make(name: string, isOperand = true): Promise<void> {
      if (options.has("p") && dirname(name) !== name && dirname(name) !== ".")
        await make(dirname(name), false);
      const path = await call.locate(name);
      if (options.has("p") && (await call.files.stat(path))?.kind === "directory") return;
      if (await call.files.lstat(path)) throw new FileError(isOperand ? "EEXIST" : "ENOTDIR", name);
      await call.files.mkdir(path);
      if (isOperand && mode !== undefined) await call.files.setInfo(path, { mode });
      if (options.has("v")) await call.print(`mkdir: created directory '${name}'\n`);
    }
    return call.each(
      requireOperands(options),
      make,
      (name) => `cannot create directory ${call.quoted(name)}`,
    );
  },
);

async function timeFor(call: Call, options: Options): Promise<number> {
  const [reference, date, stamp] = ["r", "d", "t"].map((key) => options.get(key));
  const nowMs =
    reference === undefined ? Date.now() : ((await call.describe(reference)).modifiedMs ?? Date.now());
  if (stamp === undefined) return date === undefined ? nowMs : parseTime(date, call, nowMs);
  const [, year = "", month, day, hour, minute, second = "00"] =
    /^(\d\d|\d{4})?(\d\d)(\d\d)(\d\d)(\d\d)(?:\.(\d\d))?$/.exec(stamp) ?? [];
  if (!month) throw new CommandError(`invalid date format '${stamp}'`);
  const fullYear =
    year.length === 2
      ? Number(year) + (Number(year) < 69 ? 2000 : 1900)
      : year || new Date().getUTCFullYear();
  return parseTime(`${fullYear}-${month}-${day} ${hour}:${minute}:${second}`, call);
}

export const touch = defineCommand(
  { options: "a m c|no-create d|date= t= r|reference= f", operands: "FILE..." },
  async (call, options) => {
    const setsWrite = options.has("m") || !options.has("a");
    if (!setsWrite && options.has("r", "d", "t"))
      throw new CommandError("the time of access cannot be set by itself");
    const modifiedMs = await timeFor(call, options);
    async function touchOne(name: string): Promise<void> {
      const path = await call.locate(name);
      const isNew = !(await call.files.stat(path));
      if (isNew && options.has("c")) return;
      if (isNew && name.endsWith("/")) throw new FileError("ENOENT", name);
      if (isNew) await call.files.append(path, "");
      if (setsWrite) await call.files.setInfo(path, { modifiedMs });
    }
    await call.each(requireOperands(options), touchOne, (name) => `cannot touch '${name}'`);
  },
);

export const ln = defineCommand(
  {
    options:
      "s|symbolic f|force n|no-dereference r|relative v|verbose t|target-directory= T|no-target-directory",
    operands: "TARGET... [NAME]",
  },
  async (call, options) => {
    const { files } = call;
    if (!options.has("s")) throw new CommandError("there are no hard links. Use -s.");
    const targets = [...requireOperands(options)];
    const place = options.get("t") ?? (targets.length > 1 ? targets.pop() : ".") ?? "";
    const isFolder =
      !options.has("T") &&
      (await files[options.has("n") ? "lstat" : "stat"](await call.locate(place)))?.kind === "directory";
    if (!isFolder && (targets.length > 1 || options.has("t") || place.endsWith("/")))
      throw new FileError("ENOTDIR", `target '${place}'`);
    const nameFor = (target: string) => (isFolder ? below(place, basename(target)) : place);
    async function link(typed: string): Promise<void> {
      const path = await call.locate(nameFor(typed));
      const folder = await files.realPath(dirname(path));
      const existing = options.has("f") ? await files.lstat(path) : undefined;
      const real = () => call.locate(typed).then((located) => files.realPath(located));
      const target = options.has("r") ? relative(folder, await real()) || "." : typed;
      if (existing?.kind === "directory") throw new FileError("EISDIR", path);
      if (existing?.kind === "file" && (await real()) === join(folder, basename(path)))
        throw new CommandError(`'${typed}' and '${nameFor(typed)}' are the same file`);
      if (existing) await replaceWithLink(call, path, target);
      else await files.link(path, target);
      if (options.has("v")) await call.print(`'${nameFor(typed)}' -> '${target}'\n`);
    }
    await call.each(targets, link, (target) => `failed to create symbolic link '${nameFor(target)}'`);
  },
);

/** The mount may refuse the link, so what is there stays until one has been made. */
export async function replaceWithLink({ files }: Call, path: string, target: string): Promise<void> {
  const draft = join(dirname(path), `.link-${Math.random().toString(36).slice(2)}`);
  await files.link(draft, target);
  await files.rename(draft, path).catch(async (thrown) => {
    await files.remove(draft);
    throw thrown;
  });
}
