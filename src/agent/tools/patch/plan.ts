// Plans a patch as the Edits and Writes that it amounts to, so that their rules, hooks and refusals all hold for it.

import { basename, dirname, join, resolve } from "node:path";
import { messageOf } from "../../../core/errors.ts";
import { looseText } from "../../../core/formats/encoding.ts";
import type { JsonObject } from "../../../core/formats/json.ts";
import type { Plan, ToolContext } from "../../agent.ts";
import type { ToolUse } from "../../hooks/events.ts";
import { locate } from "../../tool.ts";
import {
  type Changed,
  type FileChange,
  type Original,
  type PlannedChange,
  planChanges,
  uncoveredLoss,
} from "../change.ts";
import { replaceFile } from "../edit.ts";
import { editUse } from "../edit-input.ts";
import { realPath } from "../freshness.ts";
import { withReplacements } from "../matching/file-text.ts";
import { looseNote } from "../matching/find.ts";
import { listNumbers } from "../matching/misses.ts";
import { notebookIn } from "../notebook/format.ts";
import { checkNothingOmitted } from "../omissions.ts";
import { placeHunks } from "./hunks.ts";
import { type PatchHunk, type PatchSection, parsePatch } from "./parse.ts";

const TOOL = "apply_patch";
const BOTH = ["Edit", "Write"];

function existing({ path, bytes }: Original): Buffer {
  if (!bytes) throw new Error(`${path} does not exist. Nothing was changed.`);
  return bytes;
}

function patched(original: Original, hunks: PatchHunk[]): { content: Buffer; notes: string[] } {
  const { path, mayShow } = original;
  const bytes = existing(original);
  const notes: string[] = [];
  if (hunks.length === 0) return { content: bytes, notes };
  const given = hunks.flatMap(({ from, to }) => [...from, ...to]);
  try {
    const content = withReplacements(bytes, given, (text) => {
      const { replacements, looseLines } = placeHunks(text, hunks, mayShow);
      if (looseLines.length > 0) notes.push(looseNote("The patch", listNumbers("line", looseLines)));
      return replacements;
    });
    return { content, notes };
  } catch (error) {
    const problem = notebookIn(path, bytes) ? "This is a notebook. Use Edit on its cells." : messageOf(error);
    throw new Error(`Nothing was changed. In ${path}: ${problem}`);
  }
}

/** Taking a link away is not a change to the file that it leads to, which is what is read, judged and kept. */
function checkNotLink(path: string, context: ToolContext): void {
  if (realPath(path, context) !== join(realPath(dirname(path), context), basename(path)))
    throw new Error(`${path} is a link. Nothing was changed. Move or remove it with Bash.`);
}

function removal(path: string, context: ToolContext): FileChange {
  return (original) => {
    checkNotLink(path, context);
    const needsCheckpoint = existing(original).length > 0 && original.unseen !== undefined;
    // Whether one holds it is known only once it has been taken, but nobody should be asked in vain.
    const mayBeHeld = context.caller.agent.checkpoints && !context.workspace.isMounted;
    if (needsCheckpoint && !mayBeHeld) throw uncoveredLoss(path);
    return { content: undefined, summary: "Deleted", needsCheckpoint };
  };
}

/** The first change takes the file's content, and the second puts it in its new place. */
function move(from: string, to: string, hunks: PatchHunk[], context: ToolContext): PlannedChange[] {
  let moved: Changed = { content: undefined };
  const take: FileChange = (original) => {
    checkNotLink(from, context);
    // Under another name, Read could open it.
    if (!original.mayShow)
      throw new Error(`${from} may not be read freely. Nothing was changed. Move it with Bash.`);
    const result = patched(original, hunks);
    checkNothingOmitted(looseText(existing(original)), looseText(result.content), from);
    const own = original.unseen ? undefined : "whole";
    moved = { ...result, summary: `Moved ${from} to`, own, mode: original.mode };
    return { content: undefined };
  };
  const place: FileChange = ({ bytes }) => {
    if (bytes)
      throw new Error(`${to} exists. Nothing was changed. To replace it, delete it earlier in the patch.`);
    return moved;
  };
  return [
    { path: from, change: take, standsFor: BOTH },
    { path: to, change: place, standsFor: BOTH },
  ];
}

const writeUse = (tool_input: JsonObject): ToolUse => ({ tool_name: "Write", tool_input });
const deleteUse = (file_path: string) => writeUse({ file_path, content: "", delete: true });

/** A section's changes, and the calls that hooks see in its place. Its paths are absolute. */
function stepsOf(section: PatchSection, context: ToolContext): { changes: PlannedChange[]; uses: ToolUse[] } {
  const { path } = section;
  if (section.kind === "delete")
    return { changes: [{ path, change: removal(path, context), standsFor: BOTH }], uses: [deleteUse(path)] };
  if (section.kind === "add") {
    const { content } = section;
    const changes = [{ path, change: replaceFile(content), standsFor: ["Write"] }];
    return { changes, uses: [writeUse({ file_path: path, content })] };
  }
  const { hunks, moveTo = path } = section;
  const edits = hunks.map(({ from, to }) => ({ old_string: from.join("\n"), new_string: to.join("\n") }));
  const edited = edits.length > 0 ? [editUse(path, edits)] : [];
  if (moveTo === path) {
    const change: FileChange = (original) => ({
      ...patched(original, hunks),
      summary: "Updated",
      own: "edit",
    });
    return { changes: [{ path, change, standsFor: ["Edit"] }], uses: [editUse(path, edits)] };
  }
  const arrival = writeUse({ file_path: moveTo, content: "", moved_from: path });
  return { changes: move(path, moveTo, hunks, context), uses: [...edited, deleteUse(path), arrival] };
}

/** The patch's paths start at `folder`. */
export function planPatch(patch: string, folder: string, context: ToolContext): Plan {
  const absolute = (path: string) => locate(/^~(\/|$)/.test(path) ? path : resolve(folder, path), context);
  const steps = parsePatch(patch).map((section) => {
    const moving = section.kind === "update" && section.moveTo ? { moveTo: absolute(section.moveTo) } : {};
    return stepsOf({ ...section, path: absolute(section.path), ...moving }, context);
  });
  return {
    ...planChanges(
      TOOL,
      steps.flatMap(({ changes }) => changes),
      context,
    ),
    uses: steps.flatMap(({ uses }) => uses).map((use) => ({ ...use, called_as: TOOL })),
  };
}
