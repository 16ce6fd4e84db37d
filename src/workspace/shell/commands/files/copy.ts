// `cp` and `mv`, which find their targets in the same way.

import { basename, dirname, join } from "node:path";
import { isInside } from "../../../../core/folders.ts";
import type { FileInfo } from "../../../../program/doors.ts";
import { FileError, isMissingFile, LEADS_OUTSIDE } from "../../../resources/resource.ts";
import { type Call, CommandError, isStream } from "../../call.ts";
import type { Options } from "../../options.ts";
import { below, defineCommand, requireOperands, withoutSlash } from "../define.ts";
import { replaceWithLink } from "./make.ts";
import { modeToSet } from "./modes.ts";
import { confirm } from "./remove.ts";

const SHARED_OPTIONS = `f|force i|interactive n|no-clobber u|update v|verbose b backup=? S|suffix= t|target-directory=
  T|no-target-directory`;
const COPY_OPTIONS = `${SHARED_OPTIONS} r|R|recursive a|archive p preserve=? d P|no-dereference L|dereference H parents s|symbolic-link`;

/** Each source with where it goes, both as the user would write them. */
async function targetsOf(call: Call, options: Options): Promise<Map<string, string>> {
  const sources = [...requireOperands(options, options.has("t") ? 1 : 2)];
  const target = options.get("t") ?? sources.pop() ?? "";
  const info =
    options.has("T") || isStream(target) ? undefined : await call.files.stat(await call.locate(target));
  const isFolder = info?.kind === "directory";
  if (!isFolder && (sources.length > 1 || options.has("t", "parents")))
    throw new FileError(info ? "ENOTDIR" : "ENOENT", `target '${target}'`);
  const inFolder = (source: string) =>
    below(
      target,
      options.has("parents") ? source.replace(/^\/+/, "") : basename(source).replace(/^\.\.$/, "."),
    );
  return new Map(sources.map((source) => [source, isFolder ? inFolder(source) : target]));
}

/** Gives the suffix of the backup, if it makes one. */
async function backUp(call: Call, options: Options, path: string): Promise<string | undefined> {
  const method = options.get("backup") ?? "";
  if (/^(none|off)$/.test(method)) return undefined;
  if (!/^(|existing|nil|simple|never|numbered|t)$/.test(method))
    throw new CommandError(`invalid backup type '${method}'`);
  const prefix = `${basename(path)}.~`;
  const siblings = (await call.files.list(dirname(path))).filter(({ name }) => name.startsWith(prefix));
  const last = Math.max(
    0,
    ...siblings.map(({ name }) => Number.parseInt(name.slice(prefix.length), 10) || 0),
  );
  const isNumbered = /^(numbered|t)$/.test(method) || (last > 0 && !/^(simple|never)$/.test(method));
  const suffix = isNumbered ? `.~${last + 1}~` : (options.get("S") ?? "~");
  await call.files.rename(path, path + suffix);
  return suffix;
}

/** One run of `cp` or `mv`. */
class Transfer {
  /** The files that it has made, which a second source of the same name must not replace. */
  readonly #made = new Set<string>();
  readonly #backups = new Map<string, string>();

  constructor(
    readonly call: Call,
    readonly options: Options,
  ) {}

  /** Whether to go ahead. It throws where the two cannot meet, and makes any backup. */
  async clear(source: string, target: string, info: FileInfo, from: string, to: string): Promise<boolean> {
    const { call, options } = this;
    const { files } = call;
    const isFolder = info.kind === "directory";
    const real = (path: string) => files.realPath(path);
    const place = async (path: string) => join(await real(dirname(path)), basename(path));
    const existing = await files.lstat(to);
    if (!existing && !isFolder && target.endsWith("/")) throw new FileError("ENOTDIR", target);
    // A link may replace another, or be replaced by a move, without harm to what they lead to.
    const sparesContent = existing?.kind === "link" && (call.name === "mv" || info.kind === "link");
    const isSame = sparesContent
      ? (await place(from)) === (await place(to))
      : (await real(from)) === (await real(to));
    if (existing && !isFolder && options.last("f", "i", "n") === "n") return false;
    if (existing && isSame) throw new CommandError(`'${source}' and '${target}' are the same file`);
    if (isFolder && isInside(await place(to), await real(from)))
      throw new CommandError(`cannot put '${source}' into a subdirectory of itself, '${target}'`);
    if (!existing || (isFolder && call.name === "cp" && existing.kind === "directory"))
      return this.#note(to, info);
    if (options.last("f", "i", "n") === "n") return false;
    if (isFolder !== (existing.kind === "directory"))
      throw new CommandError(
        `cannot overwrite ${isFolder ? "non-" : ""}directory '${target}' with ${isFolder ? "" : "non-"}directory`,
      );
    if (options.has("u") && (existing.modifiedMs ?? 0) >= (info.modifiedMs ?? Infinity)) return false;
    if (this.#made.has(to) && !/^(numbered|t)$/.test(options.get("backup") ?? ""))
      throw new CommandError(`will not overwrite just-created '${target}' with '${source}'`);
    if (options.last("f", "i", "n") === "i" && !(await confirm(call, `overwrite '${target}'`))) return false;
    const suffix = options.has("b", "backup", "S") && (await backUp(call, options, to));
    if (suffix) this.#backups.set(target, target + suffix);
    return this.#note(to, info);
  }

  /** What `-v` says. */
  #described(source: string, target: string): string {
    const backup = this.#backups.get(target);
    return `'${source}' -> '${target}'${backup ? ` (backup: '${backup}')` : ""}\n`;
  }

  #note(path: string, { kind }: FileInfo): true {
    if (kind !== "directory") this.#made.add(path);
    return true;
  }

  async move(source: string, target: string): Promise<void> {
    const { call, options } = this;
    if (/(^|\/)\.\.?\/*$/.test(source))
      throw new CommandError(`cannot move '${source}': Device or resource busy`);
    const from = await call.locate(withoutSlash(source));
    const info = await call.describe(from, "lstat");
    if (source.endsWith("/") && info.kind !== "directory") throw new FileError("ENOTDIR", source);
    const to = await call.locate(target);
    if (!(await this.clear(source, target, info, from, to))) return;
    await call.files.rename(from, to);
    if (options.has("v")) await call.print(`renamed ${this.#described(source, target)}`);
  }

  async copy(source: string, target: string, isOperand = true): Promise<void> {
    const { call, options } = this;
    if (isStream(source) || isStream(target)) return call.writeStream(target, await call.open(source));
    const recurses = options.has("r", "a");
    const links = options.last("L", "H", "P", "d", "a") ?? (recurses ? "P" : "L");
    const info = await call.describe(
      source,
      links === "L" || (links === "H" && isOperand) ? "stat" : "lstat",
    );
    if (info.kind === "directory" && !recurses)
      throw new CommandError(`-r not specified; omitting directory '${source}'`);
    const from = await call.locate(source);
    const to = await call.locate(target);
    if (isOperand && options.has("parents")) await call.files.mkdir(dirname(to), { recursive: true });
    if (!(await this.clear(source, target, info, from, to))) return;
    const isNew = !(await call.files.lstat(to));
    if (options.has("v") && (isNew || info.kind !== "directory"))
      await call.print(this.#described(source, target));
    // It replaces a link, and does not write through it.
    if (call.name === "install" && (await call.files.lstat(to))?.kind === "link") await call.files.remove(to);
    if (options.has("s") && info.kind !== "directory") return this.#linkTo(source, target, to, isNew);
    if (info.kind === "link") return this.#copyLink(info, from, to, isNew);
    if (info.kind === "file") await call.files.copy(from, to);
    else await this.#copyFolder(source, target, to, isNew);
    // A new folder gets its source's permissions, less the mask, once it has been filled.
    if (isNew && info.kind === "directory" && info.mode !== undefined && (info.mode & 0o755) !== 0o755)
      await call.files.setInfo(to, { mode: info.mode & 0o755 });
    const keeps = (what: string) =>
      options.has("p", "a") ||
      options
        .all("preserve")
        .some((list) => list.split(",").some((each) => ["", "all", what].includes(each)));
    if (keeps("mode")) await call.files.setInfo(to, { mode: info.mode });
    if (keeps("timestamps")) await call.files.setInfo(to, { modifiedMs: info.modifiedMs });
  }

  async #linkTo(source: string, target: string, to: string, isNew: boolean): Promise<void> {
    const { call, options } = this;
    if (!source.startsWith("/") && dirname(to) !== call.cwd)
      throw new CommandError(`${target}: can make relative symbolic links only in current directory`);
    await (isNew || !options.has("f") ? call.files.link(to, source) : replaceWithLink(call, to, source));
  }

  async #copyLink({ target }: FileInfo, from: string, to: string, isNew: boolean): Promise<void> {
    if (target === undefined) throw new FileError("EACCES", from, LEADS_OUTSIDE);
    await (isNew ? this.call.files.link(to, target) : replaceWithLink(this.call, to, target));
  }

  async #copyFolder(source: string, target: string, to: string, isNew: boolean): Promise<void> {
    const { call } = this;
    const names = (await call.files.list(await call.locate(source))).map(({ name }) => name);
    if (isNew) await call.files.mkdir(to);
    const copyEntry = (name: string) => this.copy(below(source, name), below(target, name), false);
    await call.each(names, copyEntry, (name) => `cannot copy '${below(source, name)}'`);
  }
}

const transferring = (spec: string, verb: "copy" | "move") =>
  defineCommand({ options: spec, operands: "SOURCE... TARGET" }, async (call, options) => {
    const targets = await targetsOf(call, options);
    const transfer = new Transfer(call, options);
    for (const [source, target] of targets)
      await transfer[verb](source, target).catch(async (thrown) => {
        const isMissing = isMissingFile(thrown) && !(await call.describe(source, "lstat").catch(() => {}));
        await call.report(
          thrown,
          isMissing ? `cannot stat '${source}'` : `cannot ${verb} '${source}' to '${target}'`,
        );
      });
  });

export const cp = transferring(COPY_OPTIONS, "copy");

export const mv = transferring(SHARED_OPTIONS, "move");

/** `cp`, `mkdir -p` and `chmod` in one. */
export const install = defineCommand(
  {
    options:
      "c d|directory D m|mode= p|preserve-timestamps v|verbose b backup=? S|suffix= t|target-directory= T|no-target-directory",
    operands: "SOURCE... TARGET",
  },
  async (call, options) => {
    const { files } = call;
    const mode = modeToSet(options.get("m") ?? "755", 0, options.has("d"), 0);
    const makeFolder = async (name: string) => files.mkdir(await call.locate(name), { recursive: true });
    if (options.has("d"))
      return call.each(requireOperands(options), async (name) => {
        await makeFolder(name);
        await files.setInfo(await call.locate(name), { mode });
      });
    if (options.has("D")) await makeFolder(options.get("t") ?? dirname(options.operands.at(-1) ?? ""));
    const targets = await targetsOf(call, options);
    const transfer = new Transfer(call, options);
    await call.each([...targets.keys()], async (source) => {
      const target = targets.get(source) ?? "";
      await transfer.copy(source, target);
      await files.setInfo(await call.locate(target), { mode });
    });
  },
);
