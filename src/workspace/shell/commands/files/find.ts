import { basename, dirname } from "node:path";
import type { FileInfo } from "../../../../program/doors.ts";
import { type Call, type Command, CommandError, PrintBuffer } from "../../call.ts";
import { below } from "../define.ts";
import { formatter, listing, type Show } from "./find-formats.ts";
import { both, parseExpression, type Test, type Visit } from "./find-parser.ts";
import { FindTests } from "./find-tests.ts";
import { confirm } from "./remove.ts";

/** The most that one run of `-exec … +` is given, as on Linux. */
const MAX_BATCH_LENGTH = 128 * 2 ** 10;

/** These change nothing on a workspace's files. */
const WITHOUT_EFFECT = ["-noleaf", "-nowarn", "-warn", "-ignore_readdir_race", "-xdev", "-mount"];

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
    if (word === "-prune")
      return (visit) => {
        visit.isPruned = true;
        return true;
      };
    if (word === "-quit")
      return () => {
        this.hasQuit = true;
        return true;
      };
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
      await call.report(thrown, call.quoted(visit.shown));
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
      await this.call.report(thrown, `cannot delete ${this.call.quoted(shown)}`);
      return false;
    }
  }

  async #run(words: string[], cwd: string, question?: string): Promise<boolean> {
    await this.output.flush();
    if (question && !(await confirm(this.call, question))) return false;
    const status = await this.call.run(words, question ? { cwd } : { cwd, input: this.call.input });
    // A command that is missing or refused is no answer, and `! -exec … -delete` must not act on it.
    if (status === 126 || status === 127) {
      this.hasQuit = true;
      this.call.status = status === 126 ? status : 1;
    }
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
    await call.each(starts.length ? starts : ["."], walkFrom, (start) => call.quoted(start));
    for (const ending of finder.endings) await ending();
  },
};
