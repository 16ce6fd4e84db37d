// The texts of source files, and the protocol's positions in them.

import type { Position, TextEdit } from "vscode-languageserver-protocol";
import { exactText } from "../core/formats/encoding.ts";
import { escapeRegExp } from "../core/text.ts";
import type { AgentWorkspace } from "../workspace/workspace.ts";

/** A larger file is data, or was generated. */
const MAX_SOURCE_BYTES = 2 * 2 ** 20;

const LINE_END = /\r\n?|\n/g;
const NAME_CHARACTER = String.raw`[\p{ID_Continue}$]`;

/** Texts by their files' paths. */
export type Texts = Map<string, string>;

/** Undefined for a file that is missing, large, hidden or not text. */
export async function sourceText(path: string, workspace: AgentWorkspace): Promise<string | undefined> {
  try {
    const stat = await workspace.stat(path);
    if (stat?.kind !== "file" || stat.size > MAX_SOURCE_BYTES) return undefined;
    const chunks: Buffer[] = [];
    for await (const chunk of workspace.read(path)) chunks.push(chunk);
    return exactText(Buffer.concat(chunks));
  } catch {
    return undefined;
  }
}

export async function sourceTexts(paths: Iterable<string>, workspace: AgentWorkspace): Promise<Texts> {
  const texts: Texts = new Map();
  for (const path of new Set(paths)) {
    const text = await sourceText(path, workspace);
    if (text !== undefined) texts.set(path, text);
  }
  return texts;
}

export const linesOf = (text: string): string[] => text.split(LINE_END);

/** Every place where a name stands as a whole word. */
export function placesOf(name: string, text: string): Position[] {
  const word = new RegExp(`(?<!${NAME_CHARACTER})${escapeRegExp(name)}(?!${NAME_CHARACTER})`, "gu");
  return linesOf(text).flatMap((content, line) =>
    [...content.matchAll(word)].map(({ index }) => ({ line, character: index })),
  );
}

export const comparePositions = (a: Position, b: Position): number =>
  a.line - b.line || a.character - b.character;

/** The text after a server's edits. Throws if they do not fit it. */
export function applyEdits(text: string, edits: TextEdit[]): string {
  const starts = [0, ...[...text.matchAll(LINE_END)].map(({ 0: end, index }) => index + end.length)];
  const offsetOf = ({ line, character }: Position) => (starts[line] ?? text.length) + character;
  // A server lists a place twice when two of its projects share the file.
  const distinct = [...new Map(edits.map((edit) => [JSON.stringify(edit), edit])).values()];
  let result = "";
  let done = 0;
  for (const { range, newText } of distinct.sort((a, b) => comparePositions(a.range.start, b.range.start))) {
    if (offsetOf(range.start) < done) throw new Error("its edits overlap");
    result += text.slice(done, offsetOf(range.start)) + newText;
    done = offsetOf(range.end);
  }
  return result + text.slice(done);
}
