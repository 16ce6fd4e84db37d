import { messageOf } from "../../core/errors.ts";
import {
  BYTE_ORDER_MARK,
  encodeLike,
  encodingFault,
  exactText,
  hasMark,
  looseText,
} from "../../core/formats/encoding.ts";
import { plural } from "../../core/text.ts";
import type { LineSpan } from "../../sessions/entry.ts";
import type { Plan, ToolContext } from "../agent.ts";
import { locate } from "../tool.ts";
import { type Changed, type FileChange, type Original, planChanges } from "./change.ts";
import { type CellEdit, type EditInput, editsIn, editUse } from "./edit-input.ts";
import { restoreEndings, usualEnding } from "./line-endings.ts";
import { CONVERT, checkWellFormed, withReplacements } from "./matching/file-text.ts";
import { findEdit, looseNote, type TextEdit } from "./matching/find.ts";
import { nearestLines } from "./matching/misses.ts";
import { editCells } from "./notebook/edit.ts";
import { notebookIn } from "./notebook/format.ts";
import { MAX_LINE_LENGTH } from "./views/page.ts";
import { isPdf } from "./views/pdf.ts";

function created(text: string): Changed {
  checkWellFormed(text);
  return { content: Buffer.from(text), summary: "Created", own: "whole" };
}

/** Why Write may not replace `text` yet, and the calls that would let it. */
function unseenAdvice(text: string, { first, last }: LineSpan, maxResultBytes: number): string {
  const line = text.split(/\r?\n/, first)[first - 1] ?? "";
  if (Buffer.byteLength(line) >= maxResultBytes)
    return `line ${first} is too long for Read to show. Use Edit, or remove the file with Bash first to discard it.`;
  const then = "then Write in a later reply. Or use Edit, which needs no Read.";
  if (line.length > MAX_LINE_LENGTH)
    return `you have not seen all of its long line ${first}. Read it with offset ${first} and limit 1, ${then}`;
  if (first === 1 && last === undefined) return `you do not have its present content. Read it, ${then}`;
  const limit = last === undefined ? "" : ` and limit ${last - first + 1}`;
  return `you have seen only part of it. Read it with offset ${first}${limit}, ${then}`;
}

/** Read shows only a view of these files, so no Read could let Write replace them. */
function checkShownAsText(path: string, bytes: Buffer): void {
  const discard = "To discard it, remove it with Bash first.";
  if (isPdf(path, bytes))
    throw new Error(`Write would replace ${path}, of which Read shows only the text. ${discard}`);
  if (notebookIn(path, bytes)) {
    throw new Error(
      `Write would replace ${path}, and lose the outputs and metadata that Read leaves out. Use Edit on its cells. ${discard}`,
    );
  }
}

export function replaceFile(text: string): FileChange {
  return ({ path, bytes, unseen, maxResultBytes }) => {
    if (!bytes) return created(text);
    checkWellFormed(text);
    if (unseen) checkShownAsText(path, bytes);
    const old = exactText(bytes);
    if (old === undefined) {
      throw new Error(
        `${path} ${encodingFault(bytes)}. Write would lose what Read cannot show. Use Edit on its ASCII, or ${CONVERT}. To discard it, remove it with Bash first.`,
      );
    }
    const given = hasMark(bytes) && text.startsWith(BYTE_ORDER_MARK) ? text.slice(1) : text;
    const fresh = restoreEndings(old, given, usualEnding(old));
    const losesNothing = old.trim() === "" || old === fresh;
    if (unseen && !losesNothing)
      throw new Error(`Write would replace ${path}, but ${unseenAdvice(old, unseen, maxResultBytes)}`);
    return { content: encodeLike(bytes, fresh), summary: "Replaced", own: "whole" };
  };
}

/** What one change of an Edit made of a file. */
interface Edited {
  content: Buffer;
  count: number;
  notes: string[];
}

/** `shown` is the text in which to look for the nearest lines, if there is no match. */
function editText(bytes: Buffer, edit: TextEdit, shown: () => string): Edited {
  const notes: string[] = [];
  let count = 0;
  const content = withReplacements(bytes, [edit.oldText, edit.newText], (file) => {
    const found = findEdit(file, edit);
    if (!found) throw new Error(`old_string was not found. ${nearestLines(shown(), edit.oldText)}`);
    if (found.looseLine) notes.push(looseNote("old_string", `line ${found.looseLine}`));
    count = found.replacements.length;
    return found.replacements;
  });
  return { content, count, notes };
}

function editOnce({ path, bytes, mayShow }: Original, edit: CellEdit): Edited {
  const { oldText, newText, cell, action } = edit;
  const isAboutCell = cell !== undefined || action !== undefined;
  if (oldText === "" && !isAboutCell) {
    if (bytes?.length) throw new Error("An empty old_string creates a file, but this one exists.");
    checkWellFormed(newText);
    return { content: Buffer.from(newText), count: 0, notes: [] };
  }
  if (!bytes) throw new Error("The file does not exist. To create it, give an empty old_string.");
  if (oldText === newText && !action) throw new Error("old_string and new_string are the same.");
  const notebook = notebookIn(path, bytes);
  if (isAboutCell && !notebook) throw new Error(`${path} is not a valid notebook, so it has no cells.`);
  const inCells = notebook && editCells(notebook, edit, path);
  if (inCells) return { ...inCells, content: encodeLike(bytes, inCells.text) };
  // What no cell holds may be in a notebook's metadata.
  const readable = () => notebook?.cells.map(({ source }) => source).join("\n") ?? looseText(bytes);
  return editText(bytes, edit, () => (mayShow ? readable() : ""));
}

/** Each change is made to what the one before left. */
function makeEdits(edits: CellEdit[]): FileChange {
  return (original) => {
    const steps: Edited[] = [];
    for (const [index, edit] of edits.entries()) {
      const label = edits.length > 1 ? `Edit ${index + 1} of ${edits.length}: ` : "";
      try {
        const step = editOnce({ ...original, bytes: steps.at(-1)?.content ?? original.bytes }, edit);
        steps.push({ ...step, notes: step.notes.map((note) => label + note) });
      } catch (error) {
        if (!label) throw error;
        const counting = index > 0 ? " Lines are counted as the earlier edits would leave them." : "";
        throw new Error(`None of the edits was made.${counting}\n${label}${messageOf(error)}`);
      }
    }
    const content = steps.at(-1)?.content;
    const notes = steps.flatMap((step) => step.notes);
    if (!original.bytes?.length) return { content, notes, summary: "Created", own: "whole" };
    const count = steps.reduce((sum, step) => sum + step.count, 0);
    return {
      content,
      notes,
      summary: count ? `Made ${plural(count, "replacement")} in` : "Changed",
      own: "edit",
    };
  };
}

export function planEdit(input: EditInput, context: ToolContext): Plan {
  const edits = editsIn(input);
  const plan = planChanges(
    "Edit",
    [{ path: locate(input.file_path, context), change: makeEdits(edits) }],
    context,
  );
  return input.edits?.length ? { ...plan, uses: [editUse(input.file_path, input.edits)] } : plan;
}
