// A Jupyter notebook, in its format 4.

import { exactText } from "../../../core/formats/encoding.ts";
import { asObject, isObject, type JsonObject, objectsIn, parseJson } from "../../../core/formats/json.ts";

export interface NotebookCell {
  type: string;
  source: string;
  outputs: JsonObject[];
  id: unknown;
}

export interface Notebook {
  /** Its JSON. */
  text: string;
  cells: NotebookCell[];
  language: string | undefined;
  /** From format 4.5 a cell must have an id, and before that it must not. */
  hasCellIds: boolean;
}

export const hasNotebookName = (path: string): boolean => /\.ipynb$/i.test(path);

/** A notebook stores a text as one string, or as a list of its lines. */
export function joinedText(value: unknown): string | undefined {
  const lines: unknown[] = Array.isArray(value) ? value : [value];
  return lines.every((line) => typeof line === "string") ? lines.join("") : undefined;
}

function cellOf(cell: unknown): NotebookCell | undefined {
  if (!isObject(cell) || typeof cell.cell_type !== "string") return undefined;
  const source = joinedText(cell.source);
  const outputs = objectsIn(cell.outputs);
  return source === undefined ? undefined : { type: cell.cell_type, source, outputs, id: cell.id };
}

function languageOf(metadata: unknown): string | undefined {
  const { language_info: info, kernelspec: kernel } = asObject(metadata);
  const name = (isObject(info) && info.name) || (isObject(kernel) && kernel.language);
  return typeof name === "string" ? name : undefined;
}

/** Undefined for any other file, and for a notebook that is damaged. */
export function notebookIn(path: string, bytes: Buffer): Notebook | undefined {
  const text = hasNotebookName(path) ? exactText(bytes) : undefined;
  const json = text && parseJson(text);
  if (!text || !isObject(json) || !Array.isArray(json.cells)) return undefined;
  const cells = json.cells.map(cellOf);
  if (!cells.every((cell) => cell !== undefined)) return undefined;
  return { text, cells, language: languageOf(json.metadata), hasCellIds: Number(json.nbformat_minor) >= 5 };
}
