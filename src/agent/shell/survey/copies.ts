// Commands that take whole folders, and would give a wrong result with a file left out.

import { resolve } from "node:path";
import type { ShellPart } from "../../../gate/action.ts";
import { anyGlobMatcher } from "../../../workspace/globs.ts";
import type { Finding, SurveyedLine } from "./place.ts";
import { isComputed, listedHidden, reaching } from "./reach.ts";
import { hiddenBelow } from "./walk.ts";

/** These show, pack or copy all that a folder holds, when their arguments are like this. */
const FOLDER_READERS = new Map([
  ...["ack", "ag", "ugrep", "diff", "cp", "rsync", "scp", "zip", "cpio", "pax"].map(
    (name) => [name, /^/] as const,
  ),
  ["tar", /^ [a-zA-Z]*[cru]| -[a-zA-Z]*[cru]| --(create|append|update)/],
  ["7z", /^ [au] /],
  ["git", / diff .*--no-index/],
]);

/** The patterns after `--exclude` and `-x`. zip's `-x` takes all that follow it. */
function exclusionsOf([name, ...args]: string[]): string[] {
  const listed = name === "zip" && args.includes("-x") ? args.slice(args.indexOf("-x") + 1) : [];
  const valued = args.flatMap((arg, index) => {
    const isValue = args[index - 1] === "--exclude" || (name === "diff" && args[index - 1] === "-x");
    return isValue ? [arg] : (/^--exclude=(.+)/.exec(arg)?.slice(1) ?? []);
  });
  return [...listed, ...valued].map((pattern) => pattern.replace(/^\.?\/|\/\**$/g, "")).filter(Boolean);
}

/** The paths that it takes files from. */
function sourcesOf(part: ShellPart, name: string, tail: string): string[] {
  const operands = part.words.slice(1).filter((word) => !word.startsWith("-"));
  const from = (folders: string[], words: string[]) =>
    folders.flatMap((folder) => words.map((word) => resolve(folder, word)));
  if (/^(ack|ag|ugrep)$/.test(name)) return operands.length > 1 ? part.reads : part.folders;
  const base = name === "tar" ? / (?:-C ?|--directory[ =])(\S+)/.exec(tail)?.[1] : undefined;
  if (base)
    return from(
      from(part.folders, [base]),
      operands.toSpliced(operands.indexOf(base), Number(operands.includes(base))),
    );
  const hasTarget =
    /^(cp|rsync|scp)$/.test(name) && !/ (-[a-z]*t |--target)/.test(tail) && operands.at(-1) !== operands[0];
  const targets = hasTarget ? from(part.folders, operands.slice(-1)) : [];
  return part.reads.filter((path) => !targets.includes(resolve(path)));
}

export async function surveyCopy(part: ShellPart, name: string, line: SurveyedLine): Promise<Finding> {
  const args = part.words.slice(1);
  const tail = ` ${args.join(" ")}`;
  if (!FOLDER_READERS.get(name)?.test(tail)) return {};
  const followsLinks = /^(diff|zip|scp)$/.test(name) || / -[a-zA-Z]*[hL]| --deref/.test(tail);
  const sources = sourcesOf(part, name, tail);
  const named = await hiddenBelow(sources, followsLinks, line);
  const isGivenNames =
    part.typed.some(isComputed) || /^(cpio|pax)$/.test(name) || / (-T|--files-from|-@)/.test(tail);
  // Each file that diff is given is guarded as it runs.
  const listed = isGivenNames && name !== "diff" ? await listedHidden(line) : [];
  const patterns = exclusionsOf([name, ...args]).flatMap((each) => [`**/${each}`, `**/${each}/**`]);
  const isExcluded = anyGlobMatcher(patterns);
  const reads = [...new Set([...part.reads, ...sources])];
  return reaching(
    { ...part, reads },
    named && listed && [...named, ...listed].filter(({ path }) => !isExcluded(path)),
  );
}
