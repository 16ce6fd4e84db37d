// Reads and searches change nothing, so a run of them takes one line.

import { basename } from "node:path";
import chalk from "chalk";
import stringWidth from "string-width";
import { plural } from "../../../core/text.ts";
import { subjectOf } from "../../subject.ts";
import { type CallLayout, describeCall, type FinishedCall, shortPath } from "./calls.ts";
import { BLANK, brief, type TranscriptLine } from "./style.ts";

const SEARCHES = ["Grep", "Glob", "ToolSearch"];
const MAX_NAME_WIDTH = 48;

/** One that failed is shown by itself, with its reason. */
export const isLookup = ({ call, result }: FinishedCall): boolean =>
  !result.isError && (call.name === "Read" || SEARCHES.includes(call.name));

/** How much a search found. Its notes do not count, nor do the names of files above their lines. */
function foundIn(text: string): number {
  const lines = text.split("\n").filter((line) => !/^\[.*\.\]$/.test(line));
  const isOfFile = (line = "") => /^\d*[:-]/.test(line);
  const isGrouped = !isOfFile(lines[0]) && isOfFile(lines[1]);
  return isGrouped ? lines.filter(isOfFile).length : lines.length;
}

function amountOf({ call: { name }, result: { text } }: FinishedCall): string {
  if (name === "Read" && /^\d+\t/.test(text)) return plural(text.match(/^\d+\t/gm)?.length ?? 0, "line");
  if (name === "Glob") return text.startsWith("No files") ? "no files" : plural(foundIn(text), "file");
  if (name === "Grep") return text.startsWith("No matches.") ? "no results" : plural(foundIn(text), "result");
  return "";
}

/** One of them, with how much it gave. */
export const lookupLine = (lookup: FinishedCall, { cwd, width }: CallLayout): TranscriptLine => ({
  lead: chalk.green("✓ "),
  text: `${describeCall(lookup.call, cwd, width - 16)}  ${chalk.dim(amountOf(lookup))}`,
});

/** The first `most` of some names, and how many more there are. */
function listed(names: string[], most: number, noun: string): string {
  if (most === 0) return plural(names.length, noun);
  const more = names.length > most ? chalk.dim(` +${names.length - most}`) : "";
  const shown = names.slice(0, most).map((name) => brief(name, MAX_NAME_WIDTH));
  return shown.join(chalk.dim(", ")) + more;
}

/** It names as much as fits: whole paths, then files' own names, then fewer of those. */
function summaryOf(lookups: FinishedCall[], { cwd, width }: CallLayout): string {
  const subjects = (names: string[]) => [
    ...new Set(
      lookups.filter(({ call }) => names.includes(call.name)).map(({ call }) => subjectOf(call).subject),
    ),
  ];
  const paths = subjects(["Read"]).map((path) => shortPath(path, cwd));
  const patterns = subjects(SEARCHES);
  function worded(files: string[], most: number): string {
    const parts = [
      patterns.length && `${chalk.bold("Search")} ${listed(patterns, most, "pattern")}`,
      files.length && `${chalk.bold("Read")} ${listed(files, most, "file")}`,
    ];
    return parts.filter(Boolean).join(chalk.dim(" · "));
  }
  const names = paths.map((path) => basename(path));
  const wordings = [worded(paths, 8), ...[8, 6, 4, 3, 2, 1].map((most) => worded(names, most))];
  return wordings.find((text) => stringWidth(text) <= width - 2) ?? worded(names, 0);
}

export function foldedLines(lookups: FinishedCall[], layout: CallLayout): TranscriptLine[] {
  const [first, second] = lookups;
  if (!first) return [];
  return [
    BLANK,
    second ? { lead: chalk.green("✓ "), text: summaryOf(lookups, layout) } : lookupLine(first, layout),
  ];
}
