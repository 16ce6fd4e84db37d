// Parses the expression of `find`. All of it is understood before any file is touched.

import type { FileInfo } from "../../../../program/doors.ts";
import { CommandError } from "../../call.ts";

/** One file on the walk. */
export interface Visit {
  /** As it is printed. */
  shown: string;
  name: string;
  path: string;
  info: FileInfo;
  depth: number;
  /** The starting point that it is below. */
  start: string;
  isPruned: boolean;
}

export type Test = (visit: Visit) => boolean | Promise<boolean>;

/** Makes the test for a word such as `-name`, and takes its arguments from `next`. Undefined if there is no such word. */
export type Primaries = (word: string, next: () => string) => Promise<Test | undefined>;

/** Most tests answer at once, and a promise for each would be most of a walk's time. */
const after =
  (first: Test, go: (outcome: boolean, visit: Visit) => boolean | Promise<boolean>): Test =>
  (visit) => {
    const outcome = first(visit);
    return typeof outcome === "boolean" ? go(outcome, visit) : outcome.then((settled) => go(settled, visit));
  };

export const both = (first: Test, second: Test): Test =>
  after(first, (outcome, visit) => outcome && second(visit));

export async function parseExpression(words: readonly string[], primaries: Primaries): Promise<Test> {
  let at = 0;
  const skip = (...wanted: string[]) => wanted.includes(words[at] ?? "") && ++at > 0;

  async function unary(): Promise<Test> {
    if (skip("!", "-not")) return after(await unary(), (outcome) => !outcome);
    if (skip("(")) {
      const inner = await list();
      if (!skip(")")) throw new CommandError("invalid expression; a ')' is missing");
      return inner;
    }
    const word = words[at++];
    if (word === undefined) throw new CommandError(`expected an expression after '${words.at(-1)}'`);
    const test = await primaries(word, () => {
      if (at >= words.length) throw new CommandError(`missing argument to \`${word}'`);
      return words[at++] ?? "";
    });
    if (test) return test;
    throw new CommandError(
      word.startsWith("-")
        ? `unknown or unsupported predicate \`${word}'`
        : `paths must precede expression: \`${word}'`,
    );
  }

  async function conjunction(): Promise<Test> {
    let test = await unary();
    while (skip("-a", "-and") || (at < words.length && !["-o", "-or", ",", ")"].includes(words[at] ?? "")))
      test = both(test, await unary());
    return test;
  }

  async function alternatives(): Promise<Test> {
    let test = await conjunction();
    while (skip("-o", "-or")) {
      const other = await conjunction();
      test = after(test, (outcome, visit) => outcome || other(visit));
    }
    return test;
  }

  async function list(): Promise<Test> {
    const first = await alternatives();
    if (!skip(",")) return first;
    const rest = await list();
    return after(first, (_, visit) => rest(visit));
  }

  const test = words.length ? await list() : () => true;
  if (at < words.length) throw new CommandError("invalid expression; there are too many ')'");
  return test;
}
