// Commands that read whole folders. grep and rg are told what to leave out, and any other is judged by what it would reach.

import { basename, resolve } from "node:path";
import picomatch from "picomatch";
import type { ShellPart } from "../../../gate/action.ts";
import { insertion } from "../../../gate/shell/insertions.ts";
import type { Finding, SurveyedLine } from "./place.ts";
import { type Hidden, hiddenBelow, isFolder } from "./walk.ts";

/** More would not fit in a line. */
const MAX_EXCLUSIONS = 500;
const MAX_NAMED = 8;

interface Searcher {
  /** Its arguments, joined, when it enters folders and when it follows the links in them. */
  recurses: RegExp;
  follows: RegExp;
  /** The options that choose files. Of two that match a file, the later wins. */
  chooser: RegExp;
  exclusion(hidden: Hidden): string;
}

const literal = (name: string) => name.replace(/[*?[{}]/g, "[$&]");

const GREP: Searcher = {
  recurses: / (-\w*[rR]|--(rec|deref)|(-d ?|--directories[ =])rec)/,
  follows: / (-\w*[RS]|--deref)/,
  chooser: /^--(include|exclude)/,
  // It has no way to exclude a path, so others of the same name go too.
  exclusion: ({ path, isFolder }) => `--exclude${isFolder ? "-dir" : ""}=${literal(basename(path))}`,
};

const RIPGREP: Searcher = {
  recurses: /^/,
  follows: / (-\w*L|--follow)/,
  chooser: /^(-\w*g|--i?glob)/,
  exclusion: ({ below, isFolder }) => `--iglob=!**/${literal(below)}${isFolder ? "/" : ""}`,
};

const SEARCHERS = new Map([
  ["grep", GREP],
  ["egrep", GREP],
  ["fgrep", GREP],
  ["rgrep", { ...GREP, recurses: /^/ }],
  ["rg", RIPGREP],
]);

/** These show, pack or copy all that a folder holds, when their arguments are like this. */
const FOLDER_READERS = new Map([
  ...["ack", "ag", "ugrep", "diff", "cp", "rsync", "scp", "zip", "cpio", "pax"].map(
    (name) => [name, /^/] as const,
  ),
  ["tar", /^ [a-zA-Z]*[cru]| -[a-zA-Z]*[cru]| --(create|append|update)/],
  ["7z", /^ [au] /],
  ["git", / diff .*--no-index/],
]);

const tailOf = ({ words }: ShellPart) => ` ${words.slice(1).join(" ")}`;

/** Where the names may come from that a command is given only as it runs: any folder of its line. */
export const territoryOf = ({ parts }: SurveyedLine): string[] =>
  parts.flatMap(({ folders, lists, reads }) => [...folders, ...lists, ...reads]);

const hasComputedWord = (part: ShellPart) => part.isLost || part.typed.some((word) => !word.known);

/** For a command that cannot leave them out, the gate judges each hidden file as if the line had named it. */
export function reaching(part: ShellPart, hidden: Hidden[] | undefined): Finding {
  if (!hidden) return { facts: { exposes: "it reads too many files to check them for secrets" } };
  return { facts: { reads: [...part.reads, ...hidden.slice(0, MAX_EXCLUSIONS).map(({ path }) => path)] } };
}

/** The word after which exclusions have the last say. */
function lastChooser({ typed }: ShellPart, { chooser }: Searcher) {
  const dashes = typed.findIndex(({ text }) => text === "--");
  const index = typed.findLastIndex(({ text }, at) => (dashes < 0 || at < dashes) && chooser.test(text));
  const takesNext = /^(-[^-]*g|--[a-z-]+)$/.test(typed[index]?.text ?? "");
  return typed[Math.max(0, index + Number(takesNext))];
}

function noteOn(hidden: Hidden[], searcher: Searcher): string {
  const names = hidden.map(
    (each) => (searcher === RIPGREP ? each.below : basename(each.path)) + (each.isFolder ? "/" : ""),
  );
  const distinct = [...new Set(names)];
  const more = distinct.length > MAX_NAMED ? `, and ${distinct.length - MAX_NAMED} more` : "";
  return `[The search skipped these names, as secret or denied: ${distinct.slice(0, MAX_NAMED).join(", ")}${more}]`;
}

/** An operand may be a pattern or an option's value, so the working folder counts unless the last is something on disk. */
function searchedBy(part: ShellPart, line: SurveyedLine): string[] {
  if (hasComputedWord(part)) return territoryOf(line);
  const last = part.words.at(-1) ?? "";
  const before = part.words.at(-2) ?? "";
  const isValue = /^(-\w*[efgtTABCm]|--[a-z-]+)$/.test(before);
  const isNamed =
    !isValue &&
    part.reads.some((path) => part.folders.some((folder) => resolve(folder, last) === resolve(path)));
  return isNamed && part.reads.some(isFolder) ? part.reads : [...part.reads, ...part.folders];
}

async function search(part: ShellPart, searcher: Searcher, line: SurveyedLine): Promise<Finding> {
  const tail = tailOf(part);
  if (!searcher.recurses.test(tail)) return {};
  const hidden = await hiddenBelow(searchedBy(part, line), searcher.follows.test(tail), line);
  if (!hidden?.length) return reaching(part, hidden);
  const words = [...new Set(hidden.map(searcher.exclusion))];
  const added =
    words.length <= MAX_EXCLUSIONS && insertion(line.line, "after", lastChooser(part, searcher), words);
  return added ? { insertions: [added], note: noteOn(hidden, searcher) } : reaching(part, hidden);
}

/** The patterns after `--exclude` and `-x`. zip's `-x` takes all that follow it. */
function exclusionsOf([name, ...args]: string[]): string[] {
  const listed = name === "zip" && args.includes("-x") ? args.slice(args.indexOf("-x") + 1) : [];
  const valued = args.flatMap((arg, index) => {
    const isValue = args[index - 1] === "--exclude" || (name === "diff" && args[index - 1] === "-x");
    return isValue ? [arg] : (/^--exclude=(.+)/.exec(arg)?.slice(1) ?? []);
  });
  return [...listed, ...valued].map((pattern) => pattern.replace(/^\.?\/|\/\**$/g, "")).filter(Boolean);
}

function sourcesOf(part: ShellPart, name: string, line: SurveyedLine): string[] {
  if (hasComputedWord(part) || /^(cpio|pax)$/.test(name) || / (-T|--files-from|-@)/.test(tailOf(part)))
    return territoryOf(line);
  if (/^(ack|ag|ugrep)$/.test(name)) return searchedBy(part, line);
  const operands = part.words.slice(1).filter((word) => !word.startsWith("-"));
  const inEachFolder = (word: string) => part.folders.map((folder) => resolve(folder, word));
  const base = name === "tar" ? / (?:-C ?|--directory[ =])(\S+)/.exec(tailOf(part))?.[1] : undefined;
  if (base)
    return operands.flatMap((word) =>
      word === base ? [] : inEachFolder(base).map((folder) => resolve(folder, word)),
    );
  const targets =
    /^(cp|rsync|scp)$/.test(name) && operands.at(-1) !== operands[0]
      ? inEachFolder(operands.at(-1) ?? "")
      : [];
  return part.reads.filter((path) => !targets.includes(resolve(path)));
}

export async function surveyFolders(part: ShellPart, name: string, line: SurveyedLine): Promise<Finding> {
  const searcher = SEARCHERS.get(name);
  if (searcher) return search(part, searcher, line);
  if (!FOLDER_READERS.get(name)?.test(tailOf(part))) return {};
  const patterns = exclusionsOf([name, ...part.words.slice(1)]);
  const isExcluded = picomatch(
    patterns.flatMap((each) => [`**/${each}`, `**/${each}/**`]),
    { dot: true },
  );
  const followsLinks = /^(diff|zip|scp)$/.test(name) || / -[a-zA-Z]*[hL]| --deref/.test(tailOf(part));
  const hidden = await hiddenBelow(sourcesOf(part, name, line), followsLinks, line);
  return reaching(
    part,
    hidden?.filter(({ path }) => !isExcluded(path)),
  );
}
