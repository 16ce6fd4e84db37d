// grep and rg, which are told what to leave out of the folders that they search.

import { basename, relative, resolve } from "node:path";
import { realPath } from "../../../core/files.ts";
import { isInside } from "../../../core/folders.ts";
import type { ShellPart } from "../../../gate/action.ts";
import { insertion } from "../../../gate/shell/insertions.ts";
import type { Finding, SurveyedLine } from "./place.ts";
import { isComputed, reaching } from "./reach.ts";
import { type Hidden, hiddenBelow, isFolder, namesakesBelow } from "./walk.ts";

/** More would not fit in a line. */
const MAX_EXCLUSIONS = 500;
const MAX_NAMED = 8;

interface Searcher {
  /** Its arguments, joined, when it enters folders and when it follows the links in them. */
  recurses: RegExp;
  follows: RegExp;
  /** The options whose value is the next word. */
  valued: RegExp;
  /** The options that choose files. Of two that match a file, the later wins. */
  chooser: RegExp;
  /** `from` is the working folder, if the search spells every path plainly from there. */
  exclusion(hidden: Hidden, from?: string): string;
}

const literal = (name: string) => name.replace(/[*?[{}]/g, "[$&]");

const GREP: Searcher = {
  recurses: / (-\w*[rR]|--(rec|deref)|(-d ?|--directories[ =])rec)/,
  follows: / (-\w*[RS]|--deref)/,
  valued:
    /^-([a-zA-Z]*[efmABCdD]|-(regexp|file|max-count|\w*-?context|include|exclude(-\w+)?|directories|devices|label|binary-files))$/,
  chooser: /^--(include|exclude)/,
  // It has no way to exclude a path, so others of the same name go too.
  exclusion: ({ path, isFolder }) => `--exclude${isFolder ? "-dir" : ""}=${literal(basename(path))}`,
};

const RIPGREP: Searcher = {
  recurses: /^/,
  follows: / (-\w*L|--follow)/,
  valued:
    /^-([a-zA-Z]*[efmABCdEgjMrtT]|-(regexp|file|max-\w+|\w*-?context|i?glob|type(-(not|add|clear))?|replace|encoding|engine|threads|sortr?|colors?|ignore-file|[\w-]+-separator))$/,
  chooser: /^(-\w*g|--i?glob)/,
  exclusion({ path, below, isFolder }, from) {
    const glob = from ? `/${literal(relative(from, path))}` : `**/${literal(below)}`;
    return `--iglob=!${glob}${isFolder ? "/" : ""}`;
  },
};

const SEARCHERS = new Map([
  ["grep", GREP],
  ["egrep", GREP],
  ["fgrep", GREP],
  ["rgrep", { ...GREP, recurses: /^/ }],
  ["rg", RIPGREP],
]);

/** The word after which exclusions have the last say. */
function lastChooser({ typed }: ShellPart, { chooser }: Searcher) {
  const dashes = typed.findIndex(({ text }) => text === "--");
  const index = typed.findLastIndex(({ text }, at) => (dashes < 0 || at < dashes) && chooser.test(text));
  const takesNext = /^(-[^-]*g|--[a-z-]+)$/.test(typed[index]?.text ?? "");
  return typed[Math.max(0, index + Number(takesNext))];
}

function someOf(names: string[]): string {
  const more = names.length > MAX_NAMED ? `, and ${names.length - MAX_NAMED} more` : "";
  return names.slice(0, MAX_NAMED).join(", ") + more;
}

/** The end of its path, by which a searcher leaves it out. */
const nameIn = ({ path, below }: Hidden, searcher: Searcher) =>
  searcher === RIPGREP ? below : basename(path);

function noteOn(hidden: Hidden[], searcher: Searcher): string {
  const names = hidden.map((each) => nameIn(each, searcher) + (each.isFolder ? "/" : ""));
  return `[The search skipped these names, as secret or denied: ${someOf([...new Set(names)])}]`;
}

/** Whether it is given something to search, besides its pattern. Otherwise it searches the working folder. */
function namesPaths({ words: [, ...args] }: ShellPart, { valued }: Searcher): boolean {
  const operands = args.filter((arg, index) => !/^-./.test(arg) && !valued.test(args[index - 1] ?? ""));
  const hasPatternOption = args.some((arg) => /^-([a-zA-Z]*[ef]|-(regexp|file)(=|$))/.test(arg));
  return operands.length > (hasPatternOption ? 0 : 1);
}

/** A word that is computed may be any folder that the line speaks of. */
function searchedBy(part: ShellPart, searcher: Searcher, { parts }: SurveyedLine): string[] {
  if (part.isLost || part.typed.some(isComputed))
    return parts.flatMap(({ folders, lists, reads }) => [...folders, ...lists, ...reads]);
  return namesPaths(part, searcher) ? part.reads : part.folders;
}

/** The one folder that it runs in, if all that it searches is below that, by no link and no roundabout path. */
function plainFolder(part: ShellPart, searched: string[]): string | undefined {
  const [folder, ...others] = part.folders;
  if (!folder || others.length > 0 || part.isLost || part.typed.some(isComputed)) return undefined;
  const isRoundabout = part.words.slice(1).some((word) => /^[/~$]|(^|\/)\.\.(\/|$)|\/[./]/.test(word));
  const isDirect = (path: string) => isInside(path, folder) && realPath(path) === resolve(path);
  return !isRoundabout && searched.filter(isFolder).every(isDirect) ? folder : undefined;
}

/** Tells of the ordinary files that an exclusion by name takes along with the hidden ones. */
function namesakesNote(namesakes: string[], line: SurveyedLine): string {
  const { project } = line.policy.agent.places;
  const paths = namesakes.map((path) => (isInside(path, project) ? relative(project, path) : path));
  const advice = "They are not hidden: name them to search them.";
  return paths.length ? `\n[It also skipped these, for their names: ${someOf(paths)}. ${advice}]` : "";
}

async function leaveOut(
  part: ShellPart,
  searcher: Searcher,
  tail: string,
  line: SurveyedLine,
): Promise<Finding> {
  const searched = searchedBy(part, searcher, line);
  const followsLinks = searcher.follows.test(tail);
  const hidden = await hiddenBelow(searched, followsLinks, line);
  if (!hidden?.length) return reaching(part, hidden);
  const from = searcher === RIPGREP && !followsLinks ? plainFolder(part, searched) : undefined;
  const words = [...new Set(hidden.map((each) => searcher.exclusion(each, from)))];
  const added =
    words.length <= MAX_EXCLUSIONS && insertion(line.line, "after", lastChooser(part, searcher), words);
  if (!added) return reaching(part, hidden);
  const readsPipe = searcher === RIPGREP && part.isFed && !namesPaths(part, searcher);
  if (readsPipe) return { insertions: [added] };
  const namesakes = from ? [] : await namesakesBelow(searched, hidden, line);
  const skipped = namesakes.filter((path) =>
    hidden.some((each) => path.endsWith(`/${nameIn(each, searcher)}`)),
  );
  return { insertions: [added], note: { text: noteOn(hidden, searcher) + namesakesNote(skipped, line) } };
}

export async function surveySearch(given: ShellPart, name: string, line: SurveyedLine): Promise<Finding> {
  const searcher = SEARCHERS.get(name);
  const tail = ` ${given.words.slice(1).join(" ")}`;
  if (!searcher?.recurses.test(tail)) return {};
  // With no path it searches its working folder, which may itself be hidden.
  const reads = namesPaths(given, searcher) ? given.reads : [...given.reads, ...given.folders];
  const finding = await leaveOut({ ...given, reads }, searcher, tail, line);
  return { ...finding, facts: { reads, ...finding.facts } };
}
