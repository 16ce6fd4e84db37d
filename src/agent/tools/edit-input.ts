// The forms that Edit's input takes: one change, a list of them, or a change to a notebook's cell.

import type { JsonObject } from "../../core/formats/json.ts";
import type { ToolUse } from "../hooks/events.ts";
import type { TextEdit } from "./matching/find.ts";

type CellAction = "insert_code" | "insert_markdown" | "delete";

export interface EditInput {
  file_path: string;
  old_string?: string;
  new_string?: string;
  replace_all?: boolean;
  edits?: JsonObject[];
  cell?: number;
  cell_action?: CellAction;
}

/** One change, which in a notebook may name a cell, from 1. */
export interface CellEdit extends TextEdit {
  cell?: number;
  action?: CellAction;
}

const LISTED_KEYS = ["old_string", "new_string", "replace_all"];

function listedEdit(item: JsonObject, { replace_all, cell }: EditInput): CellEdit {
  const stray = Object.keys(item).find((key) => !LISTED_KEYS.includes(key));
  if (stray) throw new Error(`An item of edits has no '${stray}'. It takes: ${LISTED_KEYS.join(", ")}.`);
  const { old_string: oldText, new_string: newText } = item;
  if (typeof oldText !== "string" || typeof newText !== "string")
    throw new Error("Each item of edits needs old_string and new_string.");
  return {
    oldText,
    newText,
    everywhere: (item.replace_all ?? replace_all) === true,
    cell: cell || undefined,
  };
}

/** Some models fill every field, so an empty list, and empty strings beside a list, count as not given. */
export function editsIn(input: EditInput): CellEdit[] {
  const { old_string: oldText, new_string: newText, edits = [], cell, cell_action: action } = input;
  if (edits.length > 0) {
    if (oldText || newText || action)
      throw new Error(
        "With edits, put every change in that list, and leave out old_string, new_string and cell_action.",
      );
    return edits.map((item) => listedEdit(item, input));
  }
  if (!action && (oldText === undefined || newText === undefined))
    throw new Error("Give old_string and new_string, or edits.");
  const everywhere = input.replace_all ?? false;
  return [{ oldText: oldText ?? "", newText: newText ?? "", everywhere, cell: cell || undefined, action }];
}

/** Several changes to a file, as hooks see them. One that reads only old_string and new_string misses none. */
export function editUse(file_path: string, edits: JsonObject[]): ToolUse {
  const all = (key: string) => edits.map((edit) => edit[key]).join("\n");
  const tool_input = { file_path, old_string: all("old_string"), new_string: all("new_string"), edits };
  return { tool_name: "Edit", tool_input };
}
