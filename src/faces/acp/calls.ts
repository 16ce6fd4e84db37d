import { resolve } from "node:path";
import type { ToolCall as ShownCall, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import { parsePatch, type StructuredPatchHunk } from "diff";
import { innerCall } from "../../agent/tools/deferred.ts";
import { boundText } from "../../core/bounded-output.ts";
import { own } from "../../core/formats/json.ts";
import { ellipsize, oneLine } from "../../core/text.ts";
import type { ToolCall, ToolResult } from "../../models/message.ts";
import { filesEdited, listedEdits } from "../../sessions/edits.ts";
import { fenced } from "../../sessions/fence.ts";
import { subjectOf } from "../subject.ts";

const MAX_TITLE_LENGTH = 200;
const MAX_RESULT_BYTES = 16_000;

const KINDS: Record<string, ToolKind> = {
  Bash: "execute",
  Read: "read",
  Write: "edit",
  Edit: "edit",
  apply_patch: "edit",
  Glob: "search",
  Grep: "search",
  ToolSearch: "search",
  WebFetch: "fetch",
  WebSearch: "fetch",
  Agent: "think",
};

const textContent = (text: string): ToolCallContent => ({
  type: "content",
  content: { type: "text", text },
});

/** Editors show text as Markdown, which a command or its output is not. */
export const verbatim = (text: string): ToolCallContent => textContent(fenced(text.trimEnd(), ""));

/** How a call first appears. `agentType` names the subagent whose it is. */
export function shownCall(toolCallId: string, call: ToolCall, cwd: string, agentType?: string): ShownCall {
  const { name, input } = innerCall(call);
  const { subject } = subjectOf(call);
  const kind = own(KINDS, name) ?? "other";
  const title = `${agentType ? `[${agentType}] ` : ""}${kind === "execute" ? subject : `${name} ${subject}`}`;
  const named = kind === "read" && input.file_path === subject ? [subject] : filesEdited({ name, input });
  const locations = named
    .filter((path) => !path.startsWith("~"))
    .map((path) => ({ path: resolve(cwd, path) }));
  return {
    toolCallId,
    title: ellipsize(oneLine(title), MAX_TITLE_LENGTH),
    name,
    kind,
    status: "pending",
    rawInput: input,
    locations: locations.length ? locations : undefined,
  };
}

/** One side of a hunk. `other` marks the lines of the other side. */
function sideOf({ lines }: StructuredPatchHunk, other: "+" | "-"): string {
  const endsBare = (index: number) => lines[index + 1]?.startsWith("\\");
  return lines
    .map((line, index) =>
      line[0] === other || line[0] === "\\" ? "" : line.slice(1) + (endsBare(index) ? "" : "\n"),
    )
    .join("");
}

/** A diff for each hunk of a patch of the files at `paths`. Any other preview is shown as it is. */
export function previewContent(preview: string, paths: string[]): ToolCallContent[] {
  if (!preview.startsWith("--- ") || !preview.includes("\n@@ ")) return [verbatim(preview)];
  return parsePatch(preview).flatMap(({ oldFileName = "", hunks }) => {
    const path = paths.length === 1 && paths[0] ? paths[0] : oldFileName;
    return hunks.map((hunk) => ({
      type: "diff",
      path,
      oldText: sideOf(hunk, "+") || null,
      newText: sideOf(hunk, "-"),
    }));
  });
}

/** A journal keeps no patches, but an edit's input says what it replaced. */
export function editContent({ name, input }: ToolCall, path: string): ToolCallContent[] | undefined {
  const diffs = listedEdits(input).flatMap((edit): ToolCallContent[] => {
    const [oldText, newText] = name === "Edit" ? [edit.old_string, edit.new_string] : ["", edit.content];
    if (typeof oldText !== "string" || typeof newText !== "string") return [];
    return [{ type: "diff", path, oldText: oldText || null, newText }];
  });
  return diffs.length ? diffs : undefined;
}

export function resultContent({ text, images = [] }: ToolResult): ToolCallContent[] {
  const pictures = images.map(
    ({ data, mediaType }): ToolCallContent => ({
      type: "content",
      content: { type: "image", data, mimeType: mediaType },
    }),
  );
  return [verbatim(boundText(text, MAX_RESULT_BYTES)), ...pictures];
}
