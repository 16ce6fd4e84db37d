import { basename } from "node:path";
import type { ShellPart } from "../../../gate/action.ts";
import type { ShellWord } from "../../../gate/shell/words.ts";
import { anyGlobMatcher } from "../../../workspace/globs.ts";
import type { Finding, SurveyedLine } from "./place.ts";
import { type Hidden, hiddenBelow } from "./walk.ts";

/** One would do to decide, but the strictest may be any of them. */
const MAX_JUDGED = 500;

/** Commands whose output is the names of files. */
const LISTS_FILES = /^(find|fd|ls|git (ls-files|ls-tree|diff|status))( |$)/;

/** Whether a word may turn out to be a file's name. A process substitution is only ever a pipe. */
export const isComputed = ({ known, text }: ShellWord): boolean => !known && !/^[<>]\(/.test(text);

/** The names to which a `find` is limited. Undefined unless that is plain. */
function namesSought({ gist, words }: ShellPart): string[] | undefined {
  const isName = (word = "") => /^-i?name$/.test(word);
  const isPlain = words.every((word, index) =>
    word === "-o" ? isName(words[index + 1]) : !(/^(!|-not)$/.test(word) && isName(words[index + 1])),
  );
  const names = words.filter((_, index) => isName(words[index - 1]));
  return gist.startsWith("find ") && isPlain && names.length > 0 && !words.includes("-prune")
    ? names
    : undefined;
}

/** The hidden files whose names a line's listings may hand to one of its other commands. */
export async function listedHidden(line: SurveyedLine): Promise<Hidden[] | undefined> {
  const all: Hidden[] = [];
  for (const lister of line.parts.filter(({ gist }) => LISTS_FILES.test(gist))) {
    const [, first = "-"] = lister.words;
    const isNamed = lister.gist.startsWith("find ") && !/^[-(!]/.test(first);
    const hidden = await hiddenBelow([...lister.lists, ...(isNamed ? [] : lister.folders)], false, line);
    if (!hidden) return undefined;
    const isSought = anyGlobMatcher(namesSought(lister) ?? ["*"], { ignoreCase: true });
    all.push(...hidden.filter(({ path, isFolder }) => isFolder || isSought(basename(path))));
  }
  return all;
}

/** For a command that cannot leave them out, the gate judges each hidden file as if the line had named it. */
export function reaching(part: ShellPart, hidden: Hidden[] | undefined): Finding {
  if (!hidden) return { facts: { exposes: "it reads too many files to check them for secrets" } };
  return { facts: { reads: [...part.reads, ...hidden.slice(0, MAX_JUDGED).map(({ path }) => path)] } };
}
