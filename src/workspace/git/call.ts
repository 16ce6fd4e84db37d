// What every git command is given, and how it reads its words.

import type { Files } from "../../program/doors.ts";
import { type KnownOption, type OptionSpec, Options, tableOf } from "../shell/options.ts";

export interface GitCall {
  args: readonly string[];
  cwd: string;
  files: Files;
  print(data: string | Uint8Array): void | Promise<void>;
  printError(text: string): void | Promise<void>;
}

/** Ends the command with git's own status for a fatal error. */
export class GitError extends Error {
  constructor(
    message: string,
    readonly status = 128,
  ) {
    super(message);
  }
}

export const notImplemented = (what: string): GitError =>
  new GitError(`${what} is not implemented in this shell's git`, 129);

/** A command's words, read as git reads them: no long name is cut short, and `--` parts revisions from paths. */
export class GitOptions extends Options {
  /** What follows `--`, if that is there. */
  readonly paths: string[] | undefined;
  readonly #known: ReadonlyMap<string, KnownOption>;

  constructor(args: readonly string[], spec: OptionSpec) {
    super();
    this.#known = tableOf(spec);
    const pending = [...args];
    for (let word = pending.shift(); word !== undefined; word = pending.shift()) {
      if (word === "--") this.paths = pending.splice(0);
      else if (/^-\d+$/.test(word) && this.#known.has("max-count")) this.given.push(["n", word.slice(1)]);
      else if (/^-./.test(word)) this.#take(word, pending);
      else this.operands.push(word);
    }
  }

  override count(key: string): number | undefined {
    const typed = this.get(key);
    if (typed !== undefined && !/^\d+$/.test(typed)) throw new GitError(`'${typed}': not an integer`);
    return super.count(key);
  }

  /** The value of an option of which only these are implemented. */
  choice(key: string, ...values: string[]): string | undefined {
    const value = this.get(key);
    if (value === undefined || values.includes(value)) return value;
    throw notImplemented(`'${key}' with the value '${value}'`);
  }

  #take(word: string, pending: string[]): void {
    const isLong = word.startsWith("--");
    const [, name = "", rest] = (isLong ? /^--([^=]*)(?:=(.*))?$/s : /^-(.)(.+)?$/s).exec(word) ?? [];
    const known = this.#known.get(name);
    if (!known || isLong === (name.length === 1) || (isLong && rest !== undefined && known.value === "none"))
      throw notImplemented(`the option '${word}'`);
    if (known.value === "none") {
      this.given.push([known.key, ""]);
      if (rest) this.#take(`-${rest}`, pending);
      return;
    }
    const value = rest ?? (known.value === "needed" ? pending.shift() : "");
    if (value === undefined) throw new GitError(`the option '${word}' requires a value`, 129);
    this.given.push([known.key, value]);
  }
}
