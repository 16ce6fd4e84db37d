// What the input of a call to a file tool says that it changes.

import { isObject, type JsonObject } from "../core/formats/json.ts";

const PATCH_PATH = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(\S.*?)\s*$/gm;

/** The files that a call to Write, Edit or apply_patch names, as it spells them. None for any other call. */
export function filesEdited({ name, input }: { name: string; input: JsonObject }): string[] {
  if (name === "apply_patch")
    return [...new Set([...String(input.input).matchAll(PATCH_PATH)].map(([, path = ""]) => path))];
  return (name === "Edit" || name === "Write") && typeof input.file_path === "string"
    ? [input.file_path]
    : [];
}

/** The items of an Edit's list of changes, or else the input itself, as the only one. */
export function listedEdits(input: JsonObject): JsonObject[] {
  return Array.isArray(input.edits) && input.edits.length > 0 ? input.edits.filter(isObject) : [input];
}
