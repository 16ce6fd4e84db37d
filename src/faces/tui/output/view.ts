import chalk from "chalk";
import truncate from "cli-truncate";
import stringWidth from "string-width";
import { plural } from "../../../core/text.ts";
import type { ChecklistStep } from "../../../sessions/entry.ts";
import type { Composer } from "../input/composer.ts";
import type { ChoiceDialog, Dialog, TextDialog } from "../input/dialogs.ts";
import { graphemes, rowsNear, shownText } from "../input/rows.ts";
import { checklistRows } from "./checklist.ts";
import { CARET } from "./screen.ts";
import { brief, linesOf, padded, safe, wrap } from "./style.ts";
import type { Paint } from "./tints.ts";

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const SPINNER_MS = 100;

/** In a narrower window, the place would hop on and off the status line as the figures grow. */
const WIDE_COLUMNS = 90;

const MAX_LIST_ROWS = 8;
const MAX_QUEUED_ROWS = 3;

/** The cells of a row that a draft cannot use: two for the prompt's mark, and one for the caret after a full row. */
export const EDITOR_MARGIN = 3;

export interface Size {
  columns: number;
  rows: number;
}

export interface Status {
  /** Most important first. Those that do not fit are left out. */
  parts: string[];
  /** The folder and its branch. */
  place: string;
  /** The colour of the frame, for a mode that should not be overlooked. */
  accent?: Paint;
}

/** All that the live region shows. */
export interface LiveRegion {
  /** The rows of what is arriving or running, drawn with the spinner's present frame. */
  activity(spinner: string): string[];
  work?: { label: string; startedAt: number };
  queued: string[];
  checklist: ChecklistStep[];
  composer: Composer;
  dialog?: Dialog;
  /** Absent until a session is open. */
  status?: Status;
  /** A short message that replaces the status line for a moment. */
  hint?: string;
}

/** The part of a list that keeps one of its items in view. */
function around<Item>(items: Item[], index: number, most: number): { start: number; shown: Item[] } {
  const start = Math.max(0, Math.min(index - Math.floor(most / 2), items.length - most));
  return { start, shown: items.slice(start, start + most) };
}

function withCaret(text: string, offset: number): string {
  const [under = " ", ...after] = graphemes(shownText(text.slice(offset)));
  return shownText(text.slice(0, offset)) + CARET.open + under + CARET.close + after.join("");
}

function fieldRows(text: string, caret: number, size: Size): string[] {
  const most = Math.max(1, Math.floor(size.rows / 2.5));
  const { rows, caretRow } = rowsNear(text, caret, size.columns - EDITOR_MARGIN, most);
  const { start, shown } = around(rows, caretRow, most);
  const mark = chalk.bold.cyan(shown[0]?.start === 0 ? "›" : "↑");
  return shown.map((row, index) => {
    const typed = start + index === caretRow ? withCaret(row.text, caret - row.start) : shownText(row.text);
    return `${index ? " " : mark} ${typed}`;
  });
}

interface ListItem {
  label: string;
  detail?: string;
}

function listRows(items: ListItem[], selected: number, size: Size): string[] {
  const { start, shown } = around(items, selected, Math.max(1, Math.min(MAX_LIST_ROWS, size.rows - 8)));
  const labels = shown.map(({ label, detail }) =>
    brief(label, detail ? Math.floor(size.columns * 0.55) : size.columns - 2),
  );
  const width = Math.max(
    ...labels.filter((_, index) => shown[index]?.detail).map((label) => stringWidth(label)),
    0,
  );
  const rows = shown.map(({ detail }, index) => {
    const label = padded(labels[index] ?? "", width);
    const marked = start + index === selected ? chalk.bold.cyan(`❯ ${label}`) : `  ${label}`;
    return detail ? marked + chalk.dim(`  ${brief(detail, size.columns)}`) : marked;
  });
  return shown.length < items.length ? [...rows, chalk.dim(`  ${selected + 1} of ${items.length}`)] : rows;
}

function choiceRows({ choices, selected, search }: ChoiceDialog, size: Size): string[] {
  if (search)
    return [
      ...fieldRows(search.editor.text, search.editor.caret, size),
      ...(choices.length ? listRows(choices, selected, size) : [chalk.dim("  Nothing matches.")]),
      chalk.dim("  type to search · ↑↓ and enter · esc cancels"),
    ];
  const items = choices.map(({ key, label, detail }, index) => ({
    label: key || index < 9 ? `(${key ?? index + 1}) ${label}` : `(-) ${label}`,
    detail,
  }));
  return [...listRows(items, selected, size), chalk.dim("  ↑↓ and enter, or a key · esc cancels")];
}

function answerRows({ editor, isSecret }: TextDialog, size: Size): string[] {
  const text = isSecret ? "•".repeat(Math.min(editor.value.length, size.columns - 4)) : editor.text;
  const caret = isSecret ? text.length : editor.caret;
  return [...fieldRows(text, caret, size), chalk.dim("  enter confirms · esc cancels")];
}

function questionRows(dialog: Dialog, size: Size): string[] {
  const reminder = dialog.reminder?.();
  const title = linesOf(safe(dialog.title)).flatMap((line) => wrap(line, size.columns));
  return [
    ...(reminder ? [`Asked above: ${brief(reminder, size.columns)}`] : []),
    ...title.map((row) => chalk.bold(row)),
    ...(dialog.kind === "choice" ? choiceRows(dialog, size) : answerRows(dialog, size)),
  ];
}

function statusLine({ status, hint, composer: { search, editor } }: LiveRegion, columns: number): string {
  if (search)
    return `search history: ${safe(search.query)}${search.query && search.found < 0 ? " (no match)" : ""}`;
  if (hint) return hint;
  const parts = [...(editor.hasPastes ? ["ctrl+o expands the paste"] : []), ...(status?.parts ?? [])];
  while (parts.length > 1 && stringWidth(parts.join(" · ")) > columns - 2) parts.pop();
  return parts.join(" · ");
}

/** A line across the window, which may have a label near its end. */
function rule(columns: number, paint: Paint = chalk.dim, label = ""): string {
  const end = label && ` ${label} ${paint("─")}`;
  return paint("─".repeat(Math.max(0, columns - stringWidth(end)))) + end;
}

/** The frame's lower edge, and the status line. The place ends that line, or else the edge. */
function statusRows(scene: LiveRegion, columns: number): string[] {
  const { place = "", accent } = scene.status ?? {};
  const line = `  ${chalk.dim(statusLine(scene, columns))}`;
  const gap = columns - 2 - stringWidth(line) - stringWidth(place);
  return gap >= 2 && columns >= WIDE_COLUMNS
    ? [rule(columns, accent), line + " ".repeat(gap) + place]
    : [rule(columns, accent, truncate(place, Math.max(1, columns - 6))), line];
}

/** The frame has no sides, which would be copied with a draft and torn by a resize. */
function promptRows(scene: LiveRegion, size: Size): string[] {
  const { editor, menu } = scene.composer;
  const edge = rule(size.columns, scene.status?.accent);
  const field = [edge, ...fieldRows(editor.text, editor.caret, size)];
  if (!menu) return [...field, ...statusRows(scene, size.columns)];
  const items = menu.suggestions.map(({ text, detail }) => ({ label: text, detail }));
  return [...field, edge, ...listRows(items, menu.selected, size)];
}

function progressRows({ work, queued, status }: LiveRegion, spinner: string, size: Size): string[] {
  if (!work) return [];
  const seconds = Math.floor((Date.now() - work.startedAt) / 1000);
  // A start is nearly always over within a second, and the prompt should not jump for it.
  if (!status && seconds === 0) return [];
  const waiting = queued.slice(0, MAX_QUEUED_ROWS).map((text) => `  ${brief(text, size.columns)}`);
  if (queued.length > MAX_QUEUED_ROWS)
    waiting.push(`  and ${plural(queued.length - MAX_QUEUED_ROWS, "more message")}`);
  const clock = chalk.dim(` ${seconds}s · esc interrupts`);
  const progress = `${chalk.cyan(spinner)} ${brief(work.label, size.columns)}${clock}`;
  return ["", progress, ...waiting.map((row) => chalk.dim(row))];
}

function liveRows(scene: LiveRegion, size: Size): string[] {
  // A question stands right below what it is about, and nothing moves while it is read.
  if (scene.dialog) return ["", ...questionRows(scene.dialog, size)];
  const spinner = SPINNER[Math.floor(Date.now() / SPINNER_MS) % SPINNER.length] ?? "";
  const activity = scene.activity(spinner).slice(-Math.max(1, Math.floor(size.rows / 2)));
  const checklist = checklistRows(scene.checklist, size.columns, size.rows);
  return [...activity, ...checklist, ...progressRows(scene, spinner, size), "", ...promptRows(scene, size)];
}

/** The rows of the live region. None is wider than the window or holds a line break, so the screen can count them. */
export function renderScene(scene: LiveRegion, size: Size): string[] {
  return liveRows(scene, size)
    .flatMap((row) => row.split("\n"))
    .map((row) => truncate(row, size.columns).trimEnd());
}
