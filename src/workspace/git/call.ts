// What every git command is given, and how it reads its words.

import type { Files } from "../../program/doors.ts";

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

/** A command's words. `spec` has its options, such as `n|max-count=`: names, then `=` or `=?` if a value is needed or may be joined. */
export class GitOptions {
  readonly operands: string[] = [];
  /** What follows `--`, if that is there. */
  readonly paths: string[] | undefined;
  readonly #given: [key: string, value: string][] = [];
  readonly #known = new Map<string, { key: string; mark: string | undefined }>();

  constructor(args: readonly string[], spec: string) {
    for (const word of spec.split(/\s+/)) {
      const [names = "", mark] = word.split("=");
      for (const name of names.split("|")) this.#known.set(name, { key: names.split("|")[0] ?? "", mark });
    }
    const pending = [...args];
    for (let word = pending.shift(); word !== undefined; word = pending.shift()) {
      if (word === "--") this.paths = pending.splice(0);
      else if (/^-\d+$/.test(word) && this.#known.has("max-count")) this.#given.push(["n", word.slice(1)]);
      else if (/^-./.test(word)) this.#take(word, pending);
      else this.operands.push(word);
    }
  }

  has(...keys: string[]): boolean {
    return this.last(...keys) !== undefined;
  }

  /** Of options that override each other, the key of the one that counts. */
  last(...keys: string[]): string | undefined {
    return this.#given.findLast(([key]) => keys.includes(key))?.[0];
  }

  all(key: string): string[] {
    return this.#given.filter(([each]) => each === key).map(([, value]) => value);
  }

  get(key: string): string | undefined {
    return this.all(key).at(-1);
  }

  count(key: string): number | undefined {
    const typed = this.get(key);
    if (typed !== undefined && !/^\d+$/.test(typed)) throw new GitError(`'${typed}': not an integer`);
    return typed === undefined ? undefined : Number(typed);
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
    if (
      !known ||
      isLong === (name.length === 1) ||
      (isLong && rest !== undefined && known.mark === undefined)
    )
      throw notImplemented(`the option '${word}'`);
    const value = known.mark === "" ? (rest ?? pending.shift()) : (known.mark && rest) || "";
    if (value === undefined) throw new GitError(`the option '${word}' requires a value`, 129);
    this.#given.push([known.key, value]);
    if (rest && known.mark === undefined) this.#take(`-${rest}`, pending);
  }
}
