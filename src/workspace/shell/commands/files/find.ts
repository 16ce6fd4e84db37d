import { basename, dirname } from "node:path";
import type { FileInfo } from "../../../../program/doors.ts";
import { type Call, type Command, CommandError, PrintBuffer } from "../../call.ts";
import { modeOf } from "../../engine-files.ts";
import { below, ESCAPE, unescapeOne, unsupported } from "../define.ts";
import { formatTime } from "../times.ts";
import {
  fitted,
  groupOf,
  inodeOf,
  kibibytesOf,
  linksOf,
  listedTime,
  permissionsOf,
  sizeOf,
  TYPE_LETTERS,
  timeOf,
  userOf,
} from "./facts.ts";
import { both, parseExpression, type Test, type Visit } from "./find-parser.ts";
import { FindTests } from "./find-tests.ts";
import { confirm } from "./remove.ts";

/** The most that one run of `-exec … +` is given, as on Linux. */
const MAX_BATCH_LENGTH = 128 * 2 ** 10;

/** These change nothing on a workspace's files. */
const WITHOUT_EFFECT = ["-noleaf", "-nowarn", "-warn", "-ignore_readdir_race", "-xdev", "-mount"];

const DIRECTIVE = new RegExp(`%([-+ #0-9.]*)([ACT].|.)|${ESCAPE.source}`, "gsu");

/** The last part of a name keeps a slash that follows it. */
const LAST_PART = /[^/]+\/*$|^\/+$/;

const folderOf = (shown: string) =>
  /[^/]\/+[^/]|^\//.test(shown) ? shown.replace(LAST_PART, "").slice(0, -1) : ".";

const FIELDS: Record<string, (visit: Visit) => string | number> = {
  "%": () => "%",
  p: ({ shown }) => shown,
  P: ({ shown, start }) => shown.slice(below(start, "").length),
  f: ({ shown }) => LAST_PART.exec(shown)?.[0].replace(/\/+$/, "/") ?? "",
  h: ({ shown }) => folderOf(shown),
  H: ({ start }) => start,
  d: ({ depth }) => depth,
  s: ({ info }) => sizeOf(info),
  k: ({ info }) => kibibytesOf(info),
  b: ({ info }) => 2 * kibibytesOf(info),
  y: ({ info }) => TYPE_LETTERS[info.kind],
  i: ({ info, path }) => inodeOf(info, path),
  F: () => "workspace",
  l: ({ info }) => info.target ?? "",
  m: ({ info }) => modeOf(info).toString(8),
  M: ({ info }) => permissionsOf(info),
  u: ({ info }) => userOf(info).name,
  U: ({ info }) => userOf(info).id,
  g: ({ info }) => groupOf(info).name,
  G: ({ info }) => groupOf(info).id,
};

/** The fields that take another look at the files. */
const SLOW_FIELDS: Record<string, (visit: Visit, call: Call) => Promise<string | number>> = {
  n: ({ path, info }, call) => linksOf(call, path, info),
  async Y({ path }, { files }) {
    const info = await files.stat(path);
    return info ? TYPE_LETTERS[info.kind] : "N";
  },
};

type Show = (visit: Visit) => string | Promise<string>;

/** `find` shows seconds with ten decimal places. */
const TIME_FORMATS: Record<string, string> = {
  "@": "%s.%N0",
  "+": "%F+%T.%N0",
  S: "%S.%N0",
  T: "%T.%N0",
  X: "%T.%N0",
  c: "%a %b %e %T %Y",
  "": "%a %b %e %T.%N0 %Y",
};

function formatter(typed: string, call: Call): Show {
  const format = typed.slice(0, [...typed.matchAll(DIRECTIVE)].find(([whole]) => whole === "\\c")?.index);
  const fill = (visit: Visit, looked: Record<string, string | number>) =>
    format.replace(DIRECTIVE, (whole, layout: string, letters?: string) => {
      if (!letters) return /^\\[0-7abfnrtv\\]/.test(whole) ? unescapeOne(whole) : whole;
      if (/^[ACTact]/.test(letters)) {
        const part = letters.slice(1);
        return fitted(
          formatTime(
            TIME_FORMATS[part] ?? `%${part}`,
            timeOf(visit.info, letters.charAt(0).toLowerCase()) ?? 0,
            call,
          ),
          layout,
        );
      }
      const value = looked[letters] ?? (FIELDS[letters] ?? unsupported(whole))(visit);
      // Only a depth and a mode are printed as numbers.
      const flags = /[dm]/.test(letters) ? layout : layout.replace(/^(-?)0+/, "$1");
      return fitted((letters === "m" && layout.includes("#") ? "0" : "") + value, flags);
    });
  const sample: Visit = {
    shown: "",
    name: "",
    path: "",
    start: "",
    depth: 0,
    info: { kind: "file" },
    isPruned: false,
  };
  fill(sample, { n: "", Y: "" });
  const used = Array.from(format.matchAll(DIRECTIVE), ([, , letters]) => letters);
  const slow = Object.entries(SLOW_FIELDS).filter(([letter]) => used.includes(letter));
  if (slow.length === 0) return (visit) => fill(visit, {});
  return async (visit) => {
    const looked: Record<string, string | number> = {};
    for (const [letter, look] of slow) looked[letter] = await look(visit, call);
    return fill(visit, looked);
  };
}

/** The line of `-ls`. */
function listing(call: Call): Show {
  const facts = formatter("%9i %6k %M %3n %-8u %-8g %8s", call);
  const escaped = (name: string) => name.replace(/[ "\\]/g, "\\$&").replaceAll("\n", "\\n");
  return async (visit) => {
    const { info, shown } = visit;
    const target = info.target ? ` -> ${escaped(info.target)}` : "";
    return `${await facts(visit)} ${listedTime(info.modifiedMs, call)} ${escaped(shown)}${target}\n`;
  };
}

class Finder {
  /** `P` follows no links, `H` those among the starting points, and `L` all. */
  following = "P";
  minDepth = 0;
  maxDepth = Infinity;
  visitsFolderLast = false;
  hasAction = false;
  hasQuit = false;
  readonly output: PrintBuffer;
  /** What is left to do after the walk. */
  readonly endings: (() => Promise<void>)[] = [];
  readonly #tests: FindTests;
  readonly #files = new Map<string, PrintBuffer>();

  constructor(readonly call: Call) {
    this.output = new PrintBuffer(call.print);
    this.#tests = new FindTests(call, () => this.following !== "P");
  }

  async make(word: string, next: () => string): Promise<Test | undefined> {
    if (this.#setOption(word, next)) return () => true;
    if (word === "-prune") return (visit) => Boolean(Object.assign(visit, { isPruned: true }));
    if (word === "-quit") return () => Boolean(Object.assign(this, { hasQuit: true }));
    const action = this.#action(word, next);
    this.hasAction ||= action !== undefined;
    const test = action ?? (await this.#tests.make(word, next));
    return test && ((visit) => !this.hasQuit && test(visit));
  }

  printing(show: Show, buffer = this.output): Test {
    const add = (text: string) => {
      buffer.add(text);
      return !buffer.isFull || buffer.flush().then(() => true);
    };
    return (visit) => {
      const text = show(visit);
      return typeof text === "string" ? add(text) : text.then(add);
    };
  }

  async walk(visit: Visit, test: Test, above: readonly string[]): Promise<void> {
    const { call } = this;
    try {
      const follows = this.following === "L" || (this.following === "H" && visit.depth === 0);
      if (follows && visit.info.kind === "link")
        visit.info = (await call.files.stat(visit.path)) ?? visit.info;
      const real =
        follows && visit.info.kind === "directory" ? await call.files.realPath(visit.path) : undefined;
      if (real && above.includes(real))
        throw new CommandError(`File system loop detected at '${visit.shown}'.`);
      const isTested = visit.depth >= this.minDepth;
      if (isTested && !this.visitsFolderLast) await test(visit);
      if (visit.info.kind === "directory" && visit.depth < this.maxDepth && !visit.isPruned && !this.hasQuit)
        await this.#descend(visit, test, real ? [...above, real] : above);
      if (isTested && this.visitsFolderLast && !this.hasQuit) await test(visit);
    } catch (thrown) {
      await this.output.flush();
      await call.report(thrown, `'${visit.shown}'`);
    }
  }

  async #descend({ shown, path, depth, start }: Visit, test: Test, above: readonly string[]): Promise<void> {
    for (const info of await this.call.files.list(path)) {
      const { name } = info;
      if (this.hasQuit) return;
      await this.walk(
        {
          name,
          info,
          start,
          shown: below(shown, name),
          path: below(path, name),
          depth: depth + 1,
          isPruned: false,
        },
        test,
        above,
      );
    }
  }

  #setOption(word: string, next: () => string): boolean {
    if (word === "-maxdepth" || word === "-mindepth") {
      const typed = next();
      if (!/^\d+$/.test(typed))
        throw new CommandError(`Expected a positive decimal integer argument to ${word}, but got '${typed}'`);
      this[word === "-maxdepth" ? "maxDepth" : "minDepth"] = Number(typed);
    } else if (word === "-depth" || word === "-d") this.visitsFolderLast = true;
    else if (word === "-follow") this.following = "L";
    else return WITHOUT_EFFECT.includes(word);
    return true;
  }

  #action(word: string, next: () => string): Test | undefined {
    if (/^-(exec|ok)(dir)?$/.test(word))
      return this.#exec(next, word.endsWith("dir"), word.startsWith("-ok"));
    if (word === "-delete") {
      this.visitsFolderLast = true;
      return (visit) => this.#delete(visit);
    }
    const [, toFile, form] = /^-(f?)(print|print0|printf|ls)$/.exec(word) ?? [];
    if (!form) return undefined;
    const buffer = toFile ? this.#bufferFor(next()) : this.output;
    if (form === "ls") return this.printing(listing(this.call), buffer);
    if (form === "printf") return this.printing(formatter(next(), this.call), buffer);
    return this.printing(({ shown }) => shown + (form === "print" ? "\n" : "\0"), buffer);
  }

  #bufferFor(name: string): PrintBuffer {
    const buffer =
      this.#files.get(name) ?? new PrintBuffer((data) => this.call.write(name, data, { append: true }));
    this.#files.set(name, buffer);
    this.endings.push(() => buffer.flush());
    return buffer;
  }

  async openFiles(): Promise<void> {
    for (const name of this.#files.keys()) await this.call.write(name, "");
  }

  async #delete({ shown, path }: Visit): Promise<boolean> {
    try {
      if (shown !== ".") await this.call.files.remove(path);
      return true;
    } catch (thrown) {
      await this.call.report(thrown, `cannot delete '${shown}'`);
      return false;
    }
  }

  async #run(words: string[], cwd: string, question?: string): Promise<boolean> {
    await this.output.flush();
    if (question && !(await confirm(this.call, question))) return false;
    const status = await this.call.run(words, question ? { cwd } : { cwd, input: this.call.input });
    // A command that is missing or refused is no answer, and `! -exec … -delete` must not act on it.
    if (status === 126 || status === 127)
      [this.hasQuit, this.call.status] = [true, status === 126 ? status : 1];
    return status === 0;
  }

  #exec(next: () => string, isInFolder: boolean, asks: boolean): Test {
    const words: string[] = [];
    let end = next();
    for (; end !== ";" && !(end === "+" && !asks && words.at(-1)?.includes("{}")); end = next())
      words.push(end);
    if (words.length === 0) throw new CommandError("invalid argument `;' to `-exec'");
    const placeOf = ({ shown, name, path }: Visit) =>
      isInFolder ? { cwd: dirname(path), name: `./${name}` } : { cwd: this.call.cwd, name: shown };
    if (end === ";")
      return (visit) => {
        const { cwd, name } = placeOf(visit);
        return this.#run(
          words.map((word) => word.split("{}").join(name)),
          cwd,
          asks ? `< ${words[0]} ... ${visit.shown} >` : undefined,
        );
      };
    if (words.pop() !== "{}" || words.some((word) => word.includes("{}")))
      throw new CommandError("with -exec ... +, {} must appear once, by itself and at the end");
    let batch = { cwd: "", names: [] as string[], length: 0 };
    const runBatch = async (cwd = "") => {
      const full = batch;
      batch = { cwd, names: [], length: 0 };
      if (full.names.length && !(await this.#run(words.concat(full.names), full.cwd))) this.call.status ||= 1;
    };
    this.endings.push(runBatch);
    return async (visit) => {
      const { cwd, name } = placeOf(visit);
      if (cwd !== batch.cwd || batch.length > MAX_BATCH_LENGTH) await runBatch(cwd);
      batch.names.push(name);
      batch.length += name.length + 1;
      return true;
    };
  }
}

export const find: Command = {
  usage: "[-H | -L | -P] [PATH]... [EXPRESSION]\nThe expression is GNU's.",
  async run(call) {
    const finder = new Finder(call);
    const words = [...call.args];
    while (/^-([HLP]|O\d|-)$/.test(words[0] ?? ""))
      finder.following = /[HLP]/.exec(words.shift() ?? "")?.[0] ?? finder.following;
    const firstWord = words.findIndex((word) => /^(-.|[(!]$)/s.test(word));
    const starts = words.splice(0, firstWord < 0 ? words.length : firstWord);
    const asked = await parseExpression(words, (word, next) => finder.make(word, next));
    if (words.includes("-delete") && words.includes("-prune") && !words.includes("-depth"))
      throw new CommandError(
        "-delete turns on -depth, under which -prune does nothing. Add -depth to go on anyway.",
      );
    const printed = finder.printing(({ shown }) => `${shown}\n`);
    const test = finder.hasAction ? asked : both(asked, (visit) => finder.hasQuit || printed(visit));
    await finder.openFiles();
    async function walkFrom(start: string): Promise<void> {
      if (finder.hasQuit) return;
      const info: FileInfo = await call.describe(start, "lstat");
      const top = { shown: start, name: basename(start) || "/", path: await call.locate(start), depth: 0 };
      await finder.walk({ ...top, info, start, isPruned: false }, test, []);
      await finder.output.flush();
    }
    await call.each(starts.length ? starts : ["."], walkFrom, (start) => `'${start}'`);
    for (const ending of finder.endings) await ending();
  },
};
