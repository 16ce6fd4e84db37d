// Changes, adds and removes a notebook's cells. The rest of its JSON stays as it was, byte for byte.

import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { digest } from "../../../core/digest.ts";
import { removeAt } from "../../../core/formats/jsonc-edit.ts";
import { wholeLines } from "../../../core/hunks.ts";
import { plural } from "../../../core/text.ts";
import type { CellEdit } from "../edit-input.ts";
import { checkWellFormed, type Replacement, replaced } from "../matching/file-text.ts";
import { exactMatches, findEdit, looseNote } from "../matching/find.ts";
import { looseMatches } from "../matching/loose.ts";
import { listNumbers } from "../matching/misses.ts";
import { checkNothingOmitted } from "../omissions.ts";
import type { Notebook } from "./format.ts";

const ID_LENGTH = 8;

/** A notebook's new JSON, how many replacements were made in its cells, and what the model should know. */
interface EditedCells {
  text: string;
  count: number;
  notes: string[];
}

const endOf = ({ offset, length }: Node) => offset + length;

/** A notebook's JSON, with the place of each value and the way that it is laid out. */
class Layout {
  readonly #tree: Node | undefined;
  /** One level of indentation. Empty if all of the JSON is on one line. */
  readonly #step: string;

  constructor(readonly text: string) {
    this.#tree = parseTree(text);
    this.#step = /^\s*\{\r?\n([ \t]+)/.exec(text)?.[1] ?? "";
  }

  nodeAt(...keys: (string | number)[]): Node {
    const node = this.#tree && findNodeAtLocation(this.#tree, keys);
    if (!node) throw new Error("The notebook's JSON repeats a key, so there is no telling which one counts.");
    return node;
  }

  /** What starts a line at a depth of nesting. */
  breakAt(depth: number): string {
    return this.#step && `\n${this.#step.repeat(depth)}`;
  }

  write(value: unknown, depth: number): string {
    return JSON.stringify(value, null, this.#step).replaceAll("\n", this.breakAt(depth));
  }

  /** A cell's source in the form that it had. The lines that stay keep their spelling. */
  withSource(index: number, source: string): Replacement {
    const node = this.nodeAt("cells", index, "source");
    const place = { start: node.offset, end: endOf(node) };
    if (node.type === "string") return { ...place, text: JSON.stringify(source) };
    const spellings = new Map(
      node.children?.map((line) => [line.value, this.text.slice(line.offset, endOf(line))]),
    );
    const lines = wholeLines(source).map(
      (line) => this.breakAt(4) + (spellings.get(line) ?? JSON.stringify(line)),
    );
    return { ...place, text: lines.length ? `[${lines.join(",")}${this.breakAt(3)}]` : "[]" };
  }
}

/** It follows from the notebook, so that what a person approved is what is written. */
function newId(notebook: Notebook, seed: string): string {
  const id = digest(notebook.text + seed).slice(0, ID_LENGTH);
  return notebook.cells.some((cell) => cell.id === id) ? newId(notebook, id) : id;
}

function insertCell(notebook: Notebook, { cell, action, oldText, newText }: CellEdit): EditedCells {
  const { text, cells, hasCellIds } = notebook;
  const number = cell ?? cells.length + 1;
  if (oldText) throw new Error("A new cell has no old_string. Give its source as new_string.");
  if (number > cells.length + 1) throw new Error(`The notebook has only ${plural(cells.length, "cell")}.`);
  const isCode = action === "insert_code";
  const fresh = {
    cell_type: isCode ? "code" : "markdown",
    execution_count: isCode ? null : undefined,
    id: hasCellIds ? newId(notebook, newText) : undefined,
    metadata: {},
    outputs: isCode ? [] : undefined,
    source: wholeLines(newText),
  };
  const layout = new Layout(text);
  const json = layout.breakAt(2) + layout.write(fresh, 2);
  const list = layout.nodeAt("cells");
  const start = number > 1 ? endOf(layout.nodeAt("cells", number - 2)) : list.offset + 1;
  const replacement = cells.length
    ? { start, end: start, text: number > 1 ? `,${json}` : `${json},` }
    : { start, end: endOf(list) - 1, text: json + layout.breakAt(1) };
  const later = number <= cells.length ? " The numbers of later cells are now one higher." : "";
  return {
    text: replaced(text, [replacement]),
    count: 0,
    notes: [`The new cell is cell ${number}.${later}`],
  };
}

/** The model names some of the cell's text too, since an earlier call may have moved the numbers. */
function deleteCell({ text, cells }: Notebook, { cell = 0, oldText, newText }: CellEdit): EditedCells {
  const source = cells[cell - 1]?.source;
  if (source === undefined || newText)
    throw new Error("To delete a cell, give cell and old_string, and no new_string.");
  if (source.trim() && !(oldText.trim() && source.includes(oldText.trim())))
    throw new Error(
      `To delete cell ${cell}, give its first line as old_string. Read the notebook if its cells have moved.`,
    );
  const later = cell < cells.length ? " The numbers of later cells are now one lower." : "";
  return { text: removeAt(text, ["cells", cell - 1]), count: 0, notes: [`Cell ${cell} is deleted.${later}`] };
}

/** The numbers of the cells that hold the text exactly or, if none does, loosely. */
function cellsHolding({ cells }: Notebook, edit: CellEdit): number[] {
  const numbersOf = (holds: (source: string) => boolean) =>
    cells.flatMap(({ source }, index) =>
      (edit.cell ?? index + 1) === index + 1 && holds(source) ? [index + 1] : [],
    );
  if (edit.oldText === "") return numbersOf((source) => source === "");
  const exact = numbersOf((source) => exactMatches(source, edit).length > 0);
  if (exact.length > 1 && edit.everywhere) return exact;
  const numbers = exact.length
    ? exact
    : numbersOf((source) => looseMatches(source, edit.oldText, edit.newText).length > 0);
  if (numbers.length > 1)
    throw new Error(`old_string occurs in ${listNumbers("cell", numbers)}. Give cell, or add nearby lines.`);
  return numbers;
}

function changeSources(notebook: Notebook, edit: CellEdit, path: string): EditedCells | undefined {
  const layout = new Layout(notebook.text);
  const replacements: Replacement[] = [];
  const notes: string[] = [];
  let count = 0;
  for (const number of cellsHolding(notebook, edit)) {
    const { source = "", outputs = [], type = "" } = notebook.cells[number - 1] ?? {};
    const found = source
      ? findEdit(source, edit)
      : { replacements: [{ start: 0, end: 0, text: edit.newText }] };
    if (!found) continue;
    const fresh = replaced(source, found.replacements);
    checkNothingOmitted(source, fresh, type === "markdown" ? `${path}.md` : `${path}.py`);
    replacements.push(layout.withSource(number - 1, fresh));
    count += found.replacements.length;
    notes.push(
      `Cell ${number} is changed.${outputs.length ? " Its outputs are from before the change." : ""}`,
    );
    if (found.looseLine) notes.push(looseNote("old_string", `its line ${found.looseLine}`));
  }
  if (count > 0) return { text: replaced(notebook.text, replacements), count, notes };
  if (edit.cell)
    throw new Error(`old_string was not found in cell ${edit.cell}. Read that cell, and copy its text.`);
  return undefined;
}

/** Undefined if the change names no cell, and none holds its text. */
export function editCells(notebook: Notebook, edit: CellEdit, path: string): EditedCells | undefined {
  for (const each of [edit.oldText, edit.newText]) checkWellFormed(each);
  if (edit.action && edit.action !== "delete") return insertCell(notebook, edit);
  const { length } = notebook.cells;
  if ((edit.cell ?? 0) > length) throw new Error(`The notebook has only ${plural(length, "cell")}.`);
  return edit.action ? deleteCell(notebook, edit) : changeSources(notebook, edit, path);
}
