import { ellipsize, oneLine } from "../../core/text.ts";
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
export function subjectOf({ input }: SharedCall): string {
  const subject = SUBJECT_FIELDS.map((field) => input[field]).find((value) => typeof value === "string");
  const text = subject ?? (Object.keys(input).length ? JSON.stringify(input) : "");
  return ellipsize(oneLine(text), MAX_SUBJECT_LENGTH);
}

export interface DiffLine {
  kind: "removed" | "added";
  text: string;
}

/** What an Edit or a Write changed. Nothing for any other call. */
export function diffOf({ name, input, isError }: SharedCall): DiffLine[] {
  if (isError || (name !== "Edit" && name !== "Write")) return [];
  const lines = (value: unknown, kind: DiffLine["kind"], sign: string): DiffLine[] =>
    (typeof value === "string" && value ? value.trimEnd().split("\n") : []).map((line) => ({
      kind,
      text: `${sign} ${line}`,
    }));
  return [
    ...lines(input.old_string, "removed", "-"),
    ...lines(input.new_string ?? input.content, "added", "+"),
  ];
}
