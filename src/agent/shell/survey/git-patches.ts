// Git's patches and searches, less the files that Read would not open. Attributes do it, since they hold for all history.

import { join } from "node:path";
import { readText } from "../../../core/files.ts";
import { homeFolder } from "../../../core/folders.ts";
import { insertion } from "../../../gate/shell/insertions.ts";
import { hiddenBy, type PathClass, unreadable } from "../../../gate/unreadable.ts";
import type { Finding, Note, SurveyedLine, SurveyPlace } from "./place.ts";
import { type GitCommand, type Repository, withTops } from "./repository.ts";

/** Commands, from the verb on, that may print what files hold. */
const SHOWS_CONTENT =
  /^(diff(-files|-index|-tree)?|show|grep|range-diff|stash (show|list))( |$)|^(log|whatchanged|reflog) (.* )?(-\d*[a-z]*[pucLU]|--(patch|unified|cc|dd|diff-merges|remerge|word-diff|color-words|binary))|^status (.* )?(-[a-z]*v|--verbose)/;

/** With these, git shows even a binary file. */
const IGNORES_ATTRIBUTES = / (-[a-zA-Z]*a[a-zA-Z]*|--(text|binary))( |$)/;

/** It names its one file, which the gate judges, or it takes no pathspec. */
const TAKES_NO_PATHSPEC = / (--follow|-L)|^(stash|range-diff) /;

/** With more, the rest of a glob counts as one `*`, since each doubles the patterns. */
const MAX_STARS = 4;

const escaped = (text: string) => text.replace(/[?[]/g, "[$&]");

/** Git's `*` stops at a slash and a rule's does not, so each is spelled both ways. */
function crossingFolders(glob: string): string[] {
  const [first = "", ...pieces] = glob.split("*").map(escaped);
  const kept = pieces.length > MAX_STARS ? [...pieces.slice(0, MAX_STARS - 1), ""] : pieces;
  return kept.reduce(
    (starts, piece) => starts.flatMap((start) => [`${start}*${piece}`, `${start}*/**/*${piece}`]),
    [first],
  );
}

/** An absolute glob as git's patterns from the repository's top. */
function fromTop(glob: string, top: string): string[] {
  if (glob.startsWith(`${top}/`)) return crossingFolders(glob.slice(top.length + 1));
  const [fixed = ""] = glob.split("*");
  if (!glob.includes("*") || !top.startsWith(fixed)) return [];
  const rest = glob.slice(fixed.length);
  return [...crossingFolders(rest), ...(rest.startsWith("*/") ? crossingFolders(rest.slice(2)) : [])];
}

export function patternsOf({ on, globs }: PathClass, top: string): string[] {
  if (on === "name") return globs.map((glob) => `**/${glob}`);
  return globs.flatMap((glob) => fromTop(glob, top)).flatMap((pattern) => [pattern, `${pattern}/**`]);
}

/** The text of the user's own file, which a setting may have `named`. Ours takes its place, so it starts with those lines. */
export function ownLines(
  kind: "attributes" | "ignore",
  named: string | undefined,
  { env }: SurveyPlace,
): string {
  const home = homeFolder(env);
  const usual = join(env.XDG_CONFIG_HOME || join(home, ".config"), "git", kind);
  return readText(named?.replace(/^~(?=\/)/, () => home) || usual) ?? "";
}

/** The text of an attributes file by which git takes each hidden file for a binary one: it says that it changed, not how. */
function hidingAttributes(repository: Repository, top: string, place: SurveyPlace): string {
  // For git the last line that matches decides.
  const lines = unreadable(place.policy.agent)
    .toReversed()
    .flatMap((each) =>
      patternsOf(each, top).map(
        (pattern) => `${JSON.stringify(`/${pattern}`)} ${each.hides ? "-" : "!"}diff`,
      ),
    );
  return [ownLines("attributes", repository.attributesFile, place), ...lines, ""].join("\n");
}

/** For where attributes do not hold. These leave a file out altogether, and samples such as `.env.example` with it. */
function hidingPathspecs(top: string, { policy }: SurveyPlace): string[] {
  const hiding = unreadable(policy.agent).filter(({ hides }) => hides);
  return hiding.flatMap((each) => patternsOf(each, top)).map((pattern) => `:(top,glob,exclude)${pattern}`);
}

/** The hidden files among those that git tracks, or among those that the pathspecs leave. */
export async function trackedHidden(
  repository: Repository,
  top: string,
  place: SurveyPlace,
  pathspecs: string[] = [],
) {
  const isHidden = hiddenBy(unreadable(place.policy.agent));
  const names = await repository.list(["-C", top, "ls-files", "-z", "--", ...pathspecs]);
  return names.map((name) => join(top, name)).filter((path) => isHidden(path, false));
}

/** Whether the repository's own attributes, which outrank ours, say how to compare a hidden file. */
async function outranksAttributes(repository: Repository, top: string, place: SurveyPlace): Promise<boolean> {
  return (
    (await trackedHidden(repository, top, place, [":(exclude,attr:!diff)", ":(exclude,attr:-diff)"])).length >
    0
  );
}

const AS_BINARY: Note = { text: "[Git shows secret and denied files as binary.]", about: /^Binary file/m };
const LEFT_OUT: Note = { text: "[Secret and denied files are left out.]" };

/** Keeps hidden files out of a patch or a search. */
export async function surveyPatch(command: GitCommand, line: SurveyedLine): Promise<Finding> {
  const { part, verb, args } = command;
  const text = [verb, ...args].join(" ");
  // Of the folders that a line may have reached, the last is the likeliest.
  const { repository, top } = withTops(command).at(-1) ?? {};
  if (!repository || !top || !SHOWS_CONTENT.test(text) || unreadable(line.policy.agent).length === 0)
    return {};
  const file = await line.keep(hidingAttributes(repository, top, line));
  const attributes = insertion(line.line, "after", part.typed[0], ["-c", `core.attributesFile=${file}`]);
  if (!attributes)
    return { facts: { reads: [...part.reads, ...(await trackedHidden(repository, top, line))] } };
  const isShown =
    !TAKES_NO_PATHSPEC.test(text) &&
    (IGNORES_ATTRIBUTES.test(text) || (await outranksAttributes(repository, top, line)));
  // A patch that goes to a file shows the model nothing by which to know.
  const isSavedShort = part.redirects.length > 0 && (await trackedHidden(repository, top, line)).length > 0;
  const last = part.typed.findLast(({ spot }) => spot);
  const pathspecs = isShown && insertion(line.line, "after", last, hidingPathspecs(top, line));
  return pathspecs
    ? { insertions: [attributes, pathspecs], note: LEFT_OUT }
    : { insertions: [attributes], note: isSavedShort ? LEFT_OUT : AS_BINARY };
}
