import { shellLine } from "../../core/text.ts";
import { spellingsOf } from "../../program/option.ts";
import { GLOBAL_OPTIONS } from "../../program/program.ts";

/** The line that trusts the project in `cwd`. `moved` says that `--cwd` led there. */
export const trustLine = (cwd: string, moved: boolean): string =>
  shellLine(["belay", "trust", ...(moved ? ["--cwd", cwd] : [])]);

/** How many of the next words this one might take. A program's own option may be a pair, which takes two. */
function reachOf(word: string): number {
  if (!/^-./.test(word) || /^--.*=/s.test(word)) return 0;
  const global = GLOBAL_OPTIONS.find((option) => spellingsOf(option).includes(word));
  if (!global) return 2;
  return global.type ? 1 : 0;
}

/** Whether `--trust` is plainly a flag here. The program cannot be asked, since loading it is what needs trust. */
export function hasTrustFlag(argv: readonly string[]): boolean {
  const words = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  return words.some(
    (word, index) =>
      word === "--trust" && reachOf(words[index - 1] ?? "") < 1 && reachOf(words[index - 2] ?? "") < 2,
  );
}
