// Reads the patch format that OpenAI's models are trained to write.

import { ellipsize } from "../../../core/text.ts";
import type { LineChange } from "../matching/lines.ts";

/** One run of changed lines, with the lines around it. */
export interface PatchHunk extends LineChange {
  /** Lines that come before it, outermost first, such as a class's and then a method's. */
  anchors: string[];
  isAtEnd: boolean;
}

/** What a patch does to one file. Paths are as it spells them. */
export type PatchSection =
  | { kind: "add"; path: string; content: string }
  | { kind: "delete"; path: string }
  | { kind: "update"; path: string; moveTo?: string; hunks: PatchHunk[] };

const BEGIN = "*** Begin Patch";
const END = "*** End Patch";
const END_OF_FILE = "*** End of File";
const HEADER = /^\*\*\* (Add|Delete|Update) File: *(\S.*)$/;
const MOVE = /^\*\*\* Move to: *(\S.*)$/;

/** The numbers of a unified diff's header, which are seldom right and name no line's text. */
const LINE_NUMBERS = /^-\d+(,\d+)? \+\d+(,\d+)?( @@|$)/;

/** A line of the patch, and its number there. */
interface PatchLine {
  text: string;
  number: number;
}

const fault = ({ text, number }: PatchLine, expected: string) =>
  new Error(
    `Line ${number} of the patch is '${ellipsize(text, 100)}', but ${expected}. Nothing was changed.`,
  );

/** Empty lines at the end only set a part off from the next. */
const withoutSpacing = (lines: PatchLine[]) =>
  lines.slice(0, lines.findLastIndex(({ text }) => text !== "") + 1);

/** Splits the lines before each one that `starts` a group. */
function grouped(
  lines: PatchLine[],
  starts: (line: PatchLine, group: PatchLine[]) => boolean,
): PatchLine[][] {
  const groups: PatchLine[][] = [];
  for (const line of lines) {
    const group = groups.at(-1);
    if (group && !starts(line, group)) group.push(line);
    else if (line.text !== "") groups.push([line]);
  }
  return groups.map(withoutSpacing);
}

const isAnchor = ({ text }: PatchLine) => text.startsWith("@@");

function parseHunk(lines: PatchLine[]): PatchHunk {
  const anchors = lines
    .filter(isAnchor)
    .map(({ text }) => text.slice(2).trim().replace(LINE_NUMBERS, "").trim());
  const isAtEnd = lines.at(-1)?.text.trimEnd() === END_OF_FILE;
  const hunk: PatchHunk = { anchors: anchors.filter(Boolean), from: [], to: [], isAtEnd };
  for (const line of lines.slice(anchors.length, isAtEnd ? -1 : undefined)) {
    const sign = line.text[0] ?? " ";
    if (!" +-".includes(sign)) throw fault(line, "each line of a hunk starts with a space, - or +");
    if (sign !== "+") hunk.from.push(line.text.slice(1));
    if (sign !== "-") hunk.to.push(line.text.slice(1));
  }
  return hunk;
}

function parseUpdate(path: string, header: PatchLine, body: PatchLine[]): PatchSection {
  const moveTo = MOVE.exec(body[0]?.text.trim() ?? "")?.[1];
  const hunks = grouped(body.slice(moveTo ? 1 : 0), (line, group) => isAnchor(line) && !group.every(isAnchor))
    .map(parseHunk)
    .filter(({ from, to }) => from.length + to.length > 0);
  if (!moveTo && hunks.length === 0) throw fault(header, "no hunk follows it");
  return { kind: "update", path, moveTo, hunks };
}

function parseSection([header = { text: "", number: 0 }, ...body]: PatchLine[]): PatchSection {
  const [, verb, path] = HEADER.exec(header.text.trim()) ?? [];
  if (!path)
    throw fault(
      header,
      "a file starts with '*** Add File: PATH', '*** Update File: PATH' or '*** Delete File: PATH'",
    );
  if (verb === "Update") return parseUpdate(path, header, body);
  if (verb === "Delete") {
    if (body[0]) throw fault(body[0], "nothing follows '*** Delete File:'");
    return { kind: "delete", path };
  }
  const lines = body.at(-1)?.text === END_OF_FILE ? body.slice(0, -1) : body;
  const stray = lines.find(({ text }) => text !== "" && !text.startsWith("+"));
  if (stray) throw fault(stray, "each line of a new file starts with +");
  return { kind: "add", path, content: lines.map(({ text }) => `${text.slice(1)}\n`).join("") };
}

/** After a space, a header is a line of context, unless the section is one that has no such lines. */
function startsSection({ text }: PatchLine, [header]: PatchLine[]): boolean {
  const hasContext = header?.text.trim().startsWith("*** Update");
  return HEADER.test(hasContext ? text.trimEnd() : text.trim());
}

export function parsePatch(patch: string): PatchSection[] {
  // Some models send the here-document that they would type in a shell.
  const bare = patch.trim().replace(/^(?:apply_patch *)?<< *(['"]?)(\w+)\1\r?\n([\s\S]*)\n\2$/, "$3");
  const lines = bare
    .trim()
    .split(/\r?\n/)
    .map((text, index) => ({ text, number: index + 1 }));
  if (lines[0]?.text.trim() !== BEGIN) throw new Error(`A patch starts with the line '${BEGIN}'.`);
  if (lines.at(-1)?.text.trim() !== END)
    throw new Error(`A patch ends with the line '${END}'. Nothing was changed.`);
  const sections = grouped(lines.slice(1, -1), startsSection).map(parseSection);
  if (sections.length === 0) throw new Error("The patch names no file.");
  return sections;
}
