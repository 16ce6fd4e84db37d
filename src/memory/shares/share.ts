import { ellipsize, oneLine } from "../../core/text.ts";
import { filesEdited, listedEdits } from "../../sessions/edits.ts";
import type { Exchange, SharedCall } from "./exchange.ts";
import type { Rendering } from "./formats.ts";

export const SHARE_VERSION = 1;

const MAX_SUBJECT_LENGTH = 160;

/** The fields of a tool's input that say most about the call, best first. */
const SUBJECT_FIELDS = ["command", "file_path", "pattern", "url", "query", "description", "name"];

/** What `ID.json` holds. Every text in it has been scrubbed. */
export interface Share {
  version: typeof SHARE_VERSION;
  id: string;
  created_at: string;
  session_id: string;
  /** The name of the project's folder. */
  project: string;
  model: string;
  provider: string;
  title: string;
  description: string;
  tags: string[];
  /** The names of the files beside this one. */
  exports: Partial<Record<Rendering, string>>;
  exchange: Omit<Exchange, "origin">;
}

export const bylineOf = ({ project, model, created_at }: Share): string =>
  [project, model, created_at.slice(0, 10)].join(" · ");

/** What a call was about, in one line. */
export function subjectOf({ name, input }: SharedCall): string {
  const subject = SUBJECT_FIELDS.map((field) => input[field]).find((value) => typeof value === "string");
  const whole = Object.keys(input).length ? JSON.stringify(input) : "";
  const text = subject ?? (filesEdited({ name, input }).join(", ") || whole);
  return ellipsize(oneLine(text), MAX_SUBJECT_LENGTH);
}

export interface DiffLine {
  kind: "removed" | "added";
  text: string;
}

function patchDiff(patch: string): DiffLine[] {
  const changed = patch.split("\n").filter((line) => /^[+-]/.test(line));
  return changed.map((line) => ({
    kind: line[0] === "+" ? "added" : "removed",
    text: `${line[0]} ${line.slice(1)}`,
  }));
}

/** What an Edit, a Write or a patch changed. Nothing for any other call. */
export function diffOf({ name, input, isError }: SharedCall): DiffLine[] {
  if (name === "apply_patch" && !isError) return patchDiff(String(input.input));
  if (isError || (name !== "Edit" && name !== "Write")) return [];
  const lines = (value: unknown, kind: DiffLine["kind"], sign: string): DiffLine[] =>
    (typeof value === "string" && value ? value.trimEnd().split("\n") : []).map((line) => ({
      kind,
      text: `${sign} ${line}`,
    }));
  return listedEdits(input).flatMap((edit) => [
    ...lines(edit.old_string, "removed", "-"),
    ...lines(edit.new_string ?? edit.content, "added", "+"),
  ]);
}
