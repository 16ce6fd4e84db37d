// The words of `find` that only ask something of a file.

import { own } from "../../../../core/formats/json.ts";
import { DAY_MS } from "../../../../core/limits.ts";
import type { FileInfo } from "../../../../program/doors.ts";
import { mayChange } from "../../../virtual/mounts.ts";
import { type Call, CommandError } from "../../call.ts";
import { modeOf } from "../../engine-files.ts";
import { Pattern, wildcardTest } from "../../patterns/pattern.ts";
import { type Dialect, translate } from "../../patterns/translate.ts";
import { parseTime } from "../dates.ts";
import { zoneOffset } from "../times.ts";
import { countLinks, groupOf, inodeOf, OWNER, sizeOf, TYPE_LETTERS, timeOf, userOf } from "./facts.ts";
import type { Test } from "./find-parser.ts";
import { applyMode } from "./modes.ts";

const SIZE_UNITS: Record<string, number> = {
  "": 512,
  b: 512,
  c: 1,
  w: 2,
  k: 2 ** 10,
  M: 2 ** 20,
  G: 2 ** 30,
};
const DIALECTS: Record<string, Dialect> = {
  emacs: "emacs",
  "findutils-default": "emacs",
  sed: "basic",
  grep: "basic",
  "posix-basic": "basic",
  "posix-extended": "extended",
  "posix-egrep": "extended",
  egrep: "extended",
  "posix-awk": "extended",
  awk: "extended",
};

const invalid = (typed: string) => new CommandError(`invalid argument \`${typed}'`);

/** `+N` is more than N, and `-N` less. */
function comparison(typed: string): { sign: string; number: number; fits(value: number): boolean } {
  const [, sign = "", digits] = /^([+-]?)(\d+\.?\d*|\.\d+)$/.exec(typed) ?? [];
  if (!digits) throw invalid(typed);
  const number = Number(digits);
  return { sign, number, fits: (value) => Math.sign(value - number) === Number(sign && `${sign}1`) };
}

function sizeTest(typed: string): Test {
  const suffix = /[a-zA-Z]?$/.exec(typed)?.[0] ?? "";
  const unit = own(SIZE_UNITS, suffix);
  if (!unit) throw invalid(typed);
  const { fits } = comparison(typed.slice(0, typed.length - suffix.length));
  return ({ info }) => fits(Math.ceil(sizeOf(info) / unit));
}

function permissionTest(typed: string): Test {
  if (/^\+\d/.test(typed)) throw invalid(typed);
  const bits = applyMode(typed.replace(/^[-/]/, ""), 0, false, 0);
  if (typed.startsWith("-")) return ({ info }) => (modeOf(info) & bits) === bits;
  return typed.startsWith("/")
    ? ({ info }) => bits === 0 || (modeOf(info) & bits) !== 0
    : ({ info }) => modeOf(info) === bits;
}

function typesOf(typed: string): string[] {
  if (!/^[bcdpfls](,[bcdpfls])*$/.test(typed)) throw new CommandError(`Unknown argument to -type: ${typed}`);
  return typed.split(",");
}

/** A file whose store keeps no time is neither old nor new. To guess could delete it. */
function knownTime(info: FileInfo, letter: string): number {
  const timeMs = timeOf(info, letter);
  if (timeMs === undefined && info.kind === "file") throw new CommandError("a file's store keeps no times");
  return timeMs ?? Number.NaN;
}

export class FindTests {
  #dialect: Dialect = "emacs";
  #now = Date.now();

  constructor(
    readonly call: Call,
    readonly followsLinks: () => boolean,
  ) {}

  async make(word: string, next: () => string): Promise<Test | undefined> {
    return this.#ofText(word, next) ?? (await this.#ofTime(word, next)) ?? this.#ofKind(word, next);
  }

  #reference(name: string): Promise<FileInfo> {
    return this.call.describe(name, this.followsLinks() ? "stat" : "lstat");
  }

  #ofText(word: string, next: () => string): Test | undefined {
    const [, ignoresCase, subject] = /^-(i?)(name|path|wholename|lname|regex)$/.exec(word) ?? [];
    if (word === "-regextype") {
      const typed = next();
      const dialect = own(DIALECTS, typed);
      if (!dialect) throw invalid(typed);
      this.#dialect = dialect;
      return () => true;
    }
    if (!subject) return undefined;
    if (subject === "regex") {
      const pattern = new Pattern(`^(?:${translate(next(), this.#dialect).source})$`, {
        ignoresCase: Boolean(ignoresCase),
      });
      return ({ shown }) => pattern.test(shown);
    }
    const fits = wildcardTest([next()], Boolean(ignoresCase));
    if (subject === "lname") return ({ info }) => info.target !== undefined && fits(info.target);
    return subject === "name" ? ({ name }) => fits(name) : ({ shown }) => fits(shown);
  }

  async #ofTime(word: string, next: () => string): Promise<Test | undefined> {
    const { call } = this;
    if (word === "-daystart") {
      const offsetMs = zoneOffset(this.#now, call) * 60_000;
      this.#now = Math.ceil((this.#now + offsetMs) / DAY_MS) * DAY_MS - offsetMs;
      return () => true;
    }
    if (/^-([ac]?newer|newer[acm][acmt])$/.test(word)) {
      const [ours = "m", theirs = "m"] = word.slice(1).replace("newer", "");
      const since =
        theirs === "t" ? parseTime(next(), call) : knownTime(await this.#reference(next()), theirs);
      return ({ info }) => knownTime(info, ours) > since;
    }
    if (!/^-[acm](time|min)$/.test(word)) return undefined;
    const now = this.#now;
    const { sign, number } = comparison(next());
    // Days are rounded down, and minutes up.
    const [unitMs, slack] = word.endsWith("min") ? [60_000, 0] : [DAY_MS, 1];
    return (visit) => {
      const age = (now - knownTime(visit.info, word.charAt(1))) / unitMs;
      if (sign) return sign === "+" ? age > number + slack : age < number;
      return age <= number + slack && age > number + slack - 1;
    };
  }

  async #ofKind(word: string, next: () => string): Promise<Test | undefined> {
    const { call } = this;
    switch (word) {
      case "-true":
      case "-false":
        return () => word === "-true";
      case "-nouser":
      case "-nogroup":
        return ({ info, shown }) => {
          const other = word === "-nouser" ? info.otherUser : info.otherGroup;
          if (other) throw new CommandError(`${shown}: cannot tell whether ${other} has an account`);
          return false;
        };
      case "-type": {
        const types = typesOf(next());
        return ({ info }) => types.includes(TYPE_LETTERS[info.kind]);
      }
      case "-xtype": {
        const types = typesOf(next());
        return async ({ path, info }) =>
          types.includes(TYPE_LETTERS[((await call.files.stat(path)) ?? info).kind]);
      }
      case "-size":
        return sizeTest(next());
      case "-empty":
        return async ({ path, info }) => {
          if (info.kind !== "file")
            return info.kind === "directory" && (await call.files.list(path)).length === 0;
          return (info.size ?? (await call.files.read(path)).length) === 0;
        };
      case "-perm":
        return permissionTest(next());
      case "-readable":
      case "-writable":
      case "-executable": {
        const bit = { r: 0o400, w: 0o200 }[word.charAt(1)] ?? 0o100;
        return async ({ path, info }) => {
          const followed = info.kind === "link" ? await call.files.stat(path) : info;
          if (word === "-writable" && !mayChange(call.line.core.mounts, path)) return false;
          return followed !== undefined && (modeOf(followed) & bit) !== 0;
        };
      }
      case "-user":
      case "-group": {
        const name = next();
        const accountOf = word === "-user" ? userOf : groupOf;
        // `! -user NAME` would fit every file.
        if (name !== OWNER.name && !/^(root|\d+)$/.test(name))
          throw new CommandError(`'${name}' is not the name of a known ${word.slice(1)}`);
        return ({ info }) => [accountOf(info).name, String(accountOf(info).id)].includes(name);
      }
      case "-uid":
      case "-gid": {
        const wanted = comparison(next());
        return ({ info }) => wanted.fits((word === "-uid" ? userOf : groupOf)(info).id);
      }
      // A mount is none of the system's kinds, such as `nfs` or `proc`.
      case "-fstype": {
        const isOurs = next() === "workspace";
        return () => isOurs;
      }
      case "-links": {
        const { fits } = comparison(next());
        return async ({ path, info }) =>
          fits(info.links ?? (info.kind === "directory" ? await countLinks(call, path) : 1));
      }
      case "-inum": {
        const { fits } = comparison(next());
        return ({ path, info }) => fits(inodeOf(info, path));
      }
      case "-samefile": {
        const name = next();
        const { inode, modifiedMs } = await this.#reference(name);
        // Two disks may use one number, but hardly for files of the same instant.
        if (inode) return ({ info }) => info.inode === inode && info.modifiedMs === modifiedMs;
        const wanted = await call.locate(name);
        const real = await call.files.realPath(wanted);
        return async ({ path, info }) =>
          path === wanted ||
          (info.kind !== "link" && real === wanted && (await call.files.realPath(path)) === real);
      }
      default:
        return undefined;
    }
  }
}
