// Git's patches and searches, less the files that Read would not open. Attributes do it, since they hold for all history.

import { join } from "node:path";
import { readText } from "../../../core/files.ts";
import { homeFolder } from "../../../core/folders.ts";
import { hiddenBy, type PathClass, unreadable } from "../../../gate/unreadable.ts";
import type { SurveyPlace } from "./place.ts";
import type { Repository } from "./repository.ts";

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

function patternsOf({ on, globs }: PathClass, top: string): string[] {
  if (on === "name") return globs.map((glob) => `**/${glob}`);
  return globs.flatMap((glob) => fromTop(glob, top)).flatMap((pattern) => [pattern, `${pattern}/**`]);
}

/** Ours takes the place of the user's own file, so it starts with that one's lines. */
function ownAttributes({ attributesFile }: Repository, { env }: SurveyPlace): string {
  const home = homeFolder(env);
  const usual = join(env.XDG_CONFIG_HOME || join(home, ".config"), "git/attributes");
  return readText(attributesFile?.replace(/^~(?=\/)/, () => home) || usual) ?? "";
}

/** The text of an attributes file by which git takes each hidden file for a binary one: it says that it changed, not how. */
export function hidingAttributes(repository: Repository, top: string, place: SurveyPlace): string {
  // For git the last line that matches decides.
  const lines = unreadable(place.policy.agent)
    .toReversed()
    .flatMap((each) =>
      patternsOf(each, top).map(
        (pattern) => `${JSON.stringify(`/${pattern}`)} ${each.hides ? "-" : "!"}diff`,
      ),
    );
  return [ownAttributes(repository, place), ...lines, ""].join("\n");
}

/** For where attributes do not hold. These leave a file out altogether, and samples such as `.env.example` with it. */
export function hidingPathspecs(top: string, { policy }: SurveyPlace): string[] {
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
export async function outranksAttributes(
  repository: Repository,
  top: string,
  place: SurveyPlace,
): Promise<boolean> {
  return (
    (await trackedHidden(repository, top, place, [":(exclude,attr:!diff)", ":(exclude,attr:-diff)"])).length >
    0
  );
}
