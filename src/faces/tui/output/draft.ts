// A call that the model is still writing. Its arguments are the start of a JSON object.

import chalk from "chalk";
import { parseJson } from "../../../core/formats/json.ts";
import type { Secrets } from "../../../core/secrets.ts";
import { cut, plural } from "../../../core/text.ts";
import type { DraftCall } from "../../../models/message.ts";
import { type CallLayout, codeLines, shortPath } from "./calls.ts";
import { brief, safe } from "./style.ts";

const SHOWN_LINES = 6;
const LINES_OF_CONTEXT = 30;

/** As much of a string argument as has arrived. Empty if it has not begun, or is not valid. */
function argumentIn(json: string, names: string): string {
  const body = new RegExp(`(?<!\\\\)"(?:${names})"\\s*:\\s*"((?:[^"\\\\]+|\\\\u\\w{4}|\\\\[^u])*)`).exec(
    json,
  )?.[1];
  return String(parseJson(`"${body ?? ""}"`) ?? "");
}

/** The call, and the last lines of the text that it is writing. Nothing until it has a line of that. */
export function draftRows(
  { name, json }: Pick<DraftCall, "name" | "json">,
  { cwd, width }: CallLayout,
  secrets: Secrets,
): string[] {
  // An unfinished line may end in the first part of a secret.
  const lines = secrets.redactText(argumentIn(json, "content|new_string|input")).split("\n").slice(0, -1);
  if (lines.length === 0) return [];
  const path = shortPath(secrets.redactText(argumentIn(json, "file_path")), cwd);
  const recent = lines.slice(-SHOWN_LINES - LINES_OF_CONTEXT).map((line) => safe(cut(line, 2 * width)));
  const shown = recent.splice(-SHOWN_LINES);
  const code = codeLines(path, recent, shown, lines.length - shown.length + 1);
  const head = `${chalk.bold(brief(name, 40))} ${brief(path, Math.max(8, width - 24))}`.trimEnd();
  return [
    `${head}  ${chalk.dim(plural(lines.length, "line"))}`,
    ...code.map(({ lead, text }) => lead + text),
  ];
}
