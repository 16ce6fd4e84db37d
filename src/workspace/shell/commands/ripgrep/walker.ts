// Chooses the files that `rg` searches.

import { join, relative } from "node:path";
import { ancestors } from "../../../../core/folders.ts";
import { IgnoreRules } from "../../../../core/ignore-rules.ts";
import type { Entry } from "../../../../program/doors.ts";
import { globMatcher } from "../../../globs.ts";
import { FileError } from "../../../resources/resource.ts";
import { rulesAbove, rulesWithin, type SearchedTree } from "../../../searched-files.ts";
import { Refused } from "../../../virtual/line.ts";
import { searchedTreeOf } from "../../../virtual/search.ts";
import { toText } from "../../bytes.ts";
import { type Call, CommandError, isStream } from "../../call.ts";
import type { Options } from "../../options.ts";
import { below } from "../define.ts";
import { type TypeRule, typeRules } from "./types.ts";

export interface Found {
  name: string;
  /** Whether it was an operand. */
  isNamed: boolean;
  modifiedMs?: number;
}

/** A folder on the walk. */
interface Place {
  /** As it is printed, which for the folder that is searched by default is as nothing. */
  name: string;
  path: string;
  rules: IgnoreRules;
  obeysGit: boolean;
  /** The real paths of the folders that lead to it. */
  above: readonly string[];
}

/** A glob is read as a line of an ignore file, but says what to keep. */
function globRule(typed: string, ignoreCase: boolean) {
  const glob = typed.replace(/^!/, "").replace(/\/$/, "");
  const fromTop = glob.includes("/") ? glob.replace(/^\//, "") : `**/${glob}`;
  // To picomatch, `a/**` fits `a` too, and `./a` is `a`.
  const fits = /^(\.\/|$)/.test(glob)
    ? () => false
    : globMatcher(fromTop.replace(/\/\*\*$/, "/**/*"), { ignoreCase });
  return { keeps: !typed.startsWith("!"), isForFolders: typed.endsWith("/"), fits };
}

function maxBytesOf(typed: string | undefined): number {
  if (typed === undefined) return Infinity;
  const [, digits, unit = ""] = /^(\d+)([KMG])?$/.exec(typed) ?? [];
  if (!digits) throw new CommandError(`invalid size '${typed}'`);
  return Number(digits) * 1024 ** ["", "K", "M", "G"].indexOf(unit);
}

export class Walker {
  readonly #tree: SearchedTree;
  readonly #globs: ReturnType<typeof globRule>[];
  readonly #maxBytes: number;
  readonly #maxDepth: number;
  readonly #showsHidden: boolean;
  readonly #obeysRules: boolean;

  private constructor(
    readonly call: Call,
    readonly options: Options,
    readonly types: TypeRule[],
    /** Those of `--ignore-file`. */
    readonly givenRules: IgnoreRules,
  ) {
    this.#tree = searchedTreeOf(call.files);
    this.#globs = options.given
      .filter(([key]) => key === "g" || key === "iglob")
      .map(([key, glob]) => globRule(glob, key === "iglob" || options.has("glob-case-insensitive")));
    this.#maxBytes = maxBytesOf(options.get("max-filesize"));
    this.#maxDepth = options.count("d") ?? Infinity;
    this.#showsHidden = options.last(".", "no-hidden") === "." || options.all("u").length > 1;
    this.#obeysRules = !options.has("u", "no-ignore");
  }

  static async start(call: Call, options: Options): Promise<Walker> {
    const texts = await Promise.all(
      options.all("ignore-file").map(async (name) => toText(await call.read(name))),
    );
    return new Walker(
      call,
      options,
      await typeRules(call, options),
      new IgnoreRules("/").within("/", [], texts),
    );
  }

  async report(thrown: unknown, name: string): Promise<void> {
    const isOrdinary = thrown instanceof FileError && !(thrown instanceof Refused) && thrown.code !== "EIO";
    if (isOrdinary && this.options.has("no-messages")) this.call.status ||= 2;
    else await this.call.report(thrown, name);
  }

  async *files(names: readonly string[]): AsyncGenerator<Found> {
    const key = this.options.last("sort", "sortr") ?? "sort";
    const order = this.options.get(key) ?? "none";
    if (!/^(none|path|modified|accessed|created)$/.test(order))
      throw new CommandError(`invalid order '${order}'`);
    if (key === "sort" && /none|path/.test(order)) return yield* this.#inOrder(names);
    const all: Found[] = [];
    for await (const found of this.#inOrder(names)) all.push(found);
    if (!/none|path/.test(order)) all.sort((a, b) => (a.modifiedMs ?? 0) - (b.modifiedMs ?? 0));
    yield* key === "sortr" ? all.reverse() : all;
  }

  async *#inOrder(names: readonly string[]): AsyncGenerator<Found> {
    for (const name of names.length ? names : [undefined]) {
      try {
        const info = name !== undefined && isStream(name) ? undefined : await this.call.describe(name ?? ".");
        if (info?.kind === "directory") yield* this.#below(await this.#placeOf(name ?? ""));
        else yield { name: name ?? "", isNamed: true, modifiedMs: info?.modifiedMs };
      } catch (thrown) {
        await this.report(thrown, name ?? ".");
      }
    }
  }

  async #placeOf(name: string): Promise<Place> {
    const { call, options } = this;
    const path = await call.files.realPath(await call.locate(name || "."));
    const place = {
      name,
      path,
      rules: new IgnoreRules(path),
      obeysGit: options.has("no-require-git"),
      above: [],
    };
    if (!this.#obeysRules) return place;
    // A folder above may be closed to this line, and then has no say.
    const list = (folder: string) =>
      call.files.list(folder).catch((thrown) => (thrown instanceof Refused ? [] : Promise.reject(thrown)));
    for (const folder of ancestors(path).slice(1)) place.obeysGit ||= this.#startsGit(await list(folder));
    if (options.has("no-ignore-parent")) return place;
    return { ...place, rules: await rulesAbove({ ...this.#tree, list }, path, place.obeysGit) };
  }

  /** git's rules count only in a repository. */
  #startsGit(entries: Entry[]): boolean {
    return !this.options.has("no-ignore-vcs") && entries.some(({ name }) => name === ".git");
  }

  async *#below(place: Place): AsyncGenerator<Found> {
    const { files } = this.call;
    if (place.above.length >= this.#maxDepth) return;
    const real = this.options.has("L") ? await files.realPath(place.path) : place.path;
    if (place.above.includes(real)) throw new CommandError(`File system loop found: ${place.name}`);
    const entries = await files.list(place.path);
    const obeysGit = place.obeysGit || this.#startsGit(entries);
    const rules = this.#obeysRules
      ? await rulesWithin(this.#tree, place.path, entries, place.rules, obeysGit)
      : place.rules;
    for (const listed of entries) {
      const name = place.name ? below(place.name, listed.name) : listed.name.replace(/^-$/, "./-");
      const path = join(place.path, listed.name);
      try {
        const follows = listed.kind === "link" && this.options.has("L");
        const entry = follows ? { ...listed, ...(await this.call.describe(path)) } : listed;
        if (entry.kind === "link" || !this.#wants(entry, name, path, rules)) continue;
        if (entry.kind === "file") yield { name, isNamed: false, modifiedMs: entry.modifiedMs };
        else yield* this.#below({ name, path, rules, obeysGit, above: [...place.above, real] });
      } catch (thrown) {
        await this.report(thrown, name);
      }
    }
  }

  /** A glob overrides the ignore files and the types, and a type overrides a leading dot. */
  #wants({ name, kind, size = 0 }: Entry, shown: string, path: string, rules: IgnoreRules): boolean {
    const isFolder = kind === "directory";
    if (!isFolder && size > this.#maxBytes) return false;
    const fromHere = relative(
      this.call.cwd,
      join(shown.startsWith("/") ? "/" : this.call.cwd, shown),
    ).replace(/^(\.\.(\/|$))+/, "");
    const glob = this.#globs.findLast(
      ({ isForFolders, fits }) => (isFolder || !isForFolders) && fits(fromHere),
    );
    if (glob) return glob.keeps;
    if (!isFolder && this.#globs.some(({ keeps }) => keeps)) return false;
    if (rules.ignores(path, isFolder) || (fromHere && this.givenRules.ignores(`/${fromHere}`, isFolder)))
      return false;
    const type = isFolder ? undefined : this.types.findLast(({ fits }) => fits(name));
    if (type) return type.keeps;
    if (!isFolder && this.options.has("t")) return false;
    return this.#showsHidden || !name.startsWith(".");
  }
}
