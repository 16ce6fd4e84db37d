import { stripVTControlCharacters } from "node:util";
import { oneLine } from "../core/text.ts";
import { parseUsage, type UsageLine } from "./help-usage.ts";
import type { AuditedCommand, Flag } from "./tree.ts";

// Reads help as Commander, argparse, Click, Cobra, clap, git and Go print it: headings at the margin, and indented rows.

const MAX_HELP_LENGTH = 500_000;

/** A line that is indented further continues a description, even if it starts with a dash. */
const MAX_FLAG_INDENT = 8;

/** argparse lists its verbs under a placeholder, two columns further in. */
const ARGPARSE_VERB_INDENT = 4;

const COMMANDS_HEADING = /^(?!.*(example|usage))[\w -]{0,30}commands?\b[\w ()]{0,30}:?$/i;

type ListedVerb = Pick<AuditedCommand, "aliases" | "description" | "slots"> & { name: string };

export interface Help extends UsageLine {
  verbs: ListedVerb[];
}

interface Section {
  heading: string;
  lines: string[];
}

interface Row {
  label: string;
  description: string;
}

const indentOf = (line: string) => line.search(/\S/);

/** Without colours, or the boxes that Rich draws round Click's sections. */
function linesOf(text: string): string[] {
  return stripVTControlCharacters(text.slice(0, MAX_HELP_LENGTH))
    .replace(/^╭─+ ([^─\n]+) ─.*/gm, "$1:")
    .replace(/^╰.*|│/gm, " ")
    .replaceAll("--[no-]", "--")
    .replaceAll("\t", "    ")
    .split("\n")
    .map((line) => line.trimEnd());
}

function sectionsOf(lines: string[]): Section[] {
  const sections: Section[] = [{ heading: "", lines: [] }];
  for (const line of lines.filter(Boolean)) {
    if (indentOf(line) === 0) sections.push({ heading: line, lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  return sections;
}

/** The lines that `startsRow`, each with the deeper lines that follow it. */
function rowsOf(lines: string[], startsRow: (line: string) => boolean): Row[] {
  const rows: Row[] = [];
  let open: { row: Row; indent: number } | undefined;
  for (const line of lines) {
    if (startsRow(line)) {
      const [label = "", ...rest] = line.trim().split(/\s{2,}/);
      open = { row: { label, description: rest.join(" ") }, indent: indentOf(line) };
      rows.push(open.row);
    } else if (open && indentOf(line) > open.indent) {
      open.row.description = `${open.row.description} ${line.trim()}`.trim();
    } else {
      open = undefined;
    }
  }
  return rows;
}

/** The first usage line, with the lines onto which argparse wraps it. */
function usageOf(lines: string[]): string {
  const start = lines.findIndex((line) => /^\s*usage(:|$| of \S+:$)/i.test(line));
  if (start < 0) return "";
  const [first = "", ...following] = [
    lines[start]?.replace(/^\s*usage(?::| of (\S+):$)?/i, "$1"),
    ...lines.slice(start + 1),
  ]
    .join("\n")
    .trimStart()
    .split("\n");
  const program = first.split(" ")[0];
  const end = following.findIndex(
    (line) => indentOf(line) < "usage:".length || line.trim().split(" ")[0] === program,
  );
  return oneLine([first, ...following.slice(0, Math.max(end, 0))].join(" "));
}

function toFlag({ label, description }: Row): Flag {
  const words = label.split(/[\s=]+|(?=\[=)/);
  const isSpelling = (word: string) => /^--?[\w?]/.test(word);
  const others = words.filter((word) => !isSpelling(word) && /\w/.test(word));
  // With only one space before it, a description is part of the label.
  const isProse = !description && others.filter((word) => /^[A-Za-z][a-z]+$/.test(word)).length > 1;
  return {
    spellings: words.filter(isSpelling).map((word) => word.replace(/[,.[]+$/, "")),
    value: isProse ? undefined : others[0],
    description: isProse ? others.join(" ") : description,
  };
}

function flagsOf({ heading, lines }: Section): Flag[] {
  if (/^examples?\b/i.test(heading)) return [];
  const rows = rowsOf(lines, (line) => indentOf(line) <= MAX_FLAG_INDENT && /^\s+--?[\w?]/.test(line));
  // Under any other heading, a dashed line with no description is part of some example.
  const isList = /(options|flags|arguments):?$/i.test(heading);
  return rows.map(toFlag).filter(({ description }) => isList || description);
}

/** Takes `list`, `list:`, `list|ls`, `list, ls` and `list (ls)`, with or without the program's name before. */
function toVerb({ label, description }: Row, program: string): ListedVerb[] {
  const own = program && label.startsWith(`${program} `) ? label.slice(program.length + 1) : label;
  const [, name, aliases = "", rest = ""] =
    /^([a-z](?:[\w:.-]*\w)?)((?:\|[\w-]+|, [\w-]+| \([\w, -]+\))*)[:*]?(?: (.*))?$/i.exec(own) ?? [];
  if (!name) return [];
  const operands = /^([[<]|[A-Z_]+\b)/.test(rest) ? rest : "";
  return [
    {
      name,
      aliases: aliases.match(/[\w-]+/g) ?? [],
      // Cobra leaves one space after its longest verb.
      description: description || (operands ? "" : rest),
      slots: parseUsage(`${name} ${operands}`, name).slots,
    },
  ];
}

const bareVerb = (name: string): ListedVerb => ({ name, aliases: [], description: "", slots: [] });

/** argparse's rows leave out a verb that has no description, but its braces name them all. */
function bracedVerbs(usage: string, listed: ListedVerb[]): ListedVerb[] {
  const names = /(?:^|\s)\{([\w,:.-]+)\} \.\.\./.exec(usage)?.[1]?.split(",") ?? [];
  const known = new Set(listed.flatMap(({ name, aliases }) => [name, ...aliases]));
  return names.filter((name) => /^\w/.test(name) && !known.has(name)).map(bareVerb);
}

function verbsOf({ heading, lines }: Section, usage: string, program: string): ListedVerb[] {
  const isNested = (line: string) => indentOf(line) === ARGPARSE_VERB_INDENT;
  const isPlaceholder = (line: string, index: number) =>
    indentOf(line) < ARGPARSE_VERB_INDENT &&
    usage.includes(`${line.trim().split(/\s{2,}/)[0]} ...`) &&
    (line.includes("{") || isNested(lines[index + 1] ?? ""));
  if (lines.some(isPlaceholder)) return rowsOf(lines, isNested).flatMap((row) => toVerb(row, program));
  if (!COMMANDS_HEADING.test(heading)) return [];
  // Some programs give only the names, as one list.
  if (/^\s+([\w-]+, ){3}/.test(lines[0] ?? ""))
    return (
      lines
        .join(" ")
        .match(/\w[\w-]*/g)
        ?.map(bareVerb) ?? []
    );
  const margin = indentOf(lines[0] ?? "");
  return rowsOf(lines, (line) => indentOf(line) <= margin).flatMap((row) => toVerb(row, program));
}

/** git lists its verbs in groups, under headings of their own that follow the one about commands. */
function withGroupedVerbs(sections: Section[]): Section[] {
  const start = sections.findIndex(
    ({ heading, lines }) => lines.length === 0 && heading.endsWith(":") && COMMANDS_HEADING.test(heading),
  );
  if (start < 0) return sections;
  const isGroup = ({ heading, lines }: Section) =>
    !heading.endsWith(":") && /^\s+\w\S* {2,}\S/.test(lines[0] ?? "");
  const end = sections.findIndex((section, index) => index > start && !isGroup(section));
  const inList = (index: number) => index > start && (end < 0 || index < end);
  return sections.map((section, index) => (inList(index) ? { ...section, heading: "Commands:" } : section));
}

/** Undefined if the text is not help. `verb` is the last verb before `--help`. */
export function parseHelp(text: string, verb?: string): Help | undefined {
  const lines = linesOf(text);
  const sections = withGroupedVerbs(sectionsOf(lines));
  const usageLine = usageOf(lines);
  const usage = parseUsage(usageLine, verb);
  const flags = sections.flatMap(flagsOf);
  const listed = sections.flatMap((section) => verbsOf(section, usageLine, usage.name));
  const verbs = new Map([...listed, ...bracedVerbs(usageLine, listed)].map((each) => [each.name, each]));
  if (!usageLine && flags.length === 0 && verbs.size === 0) return undefined;
  return { ...usage, flags: [...flags, ...usage.flags], verbs: [...verbs.values()] };
}
