import { statSync } from "node:fs";
import { basename } from "node:path";
import type { Context } from "../../core/context.ts";
import { CLIError, UsageError } from "../../core/errors.ts";
import { checkAtLeast } from "../../core/limits.ts";
import { plural } from "../../core/text.ts";
import { writeWhole } from "../../core/write-file.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { renderTable } from "../../program/table.ts";
import { placeOf } from "../../project/place.ts";
import { deleteSession, forkSession, readTranscript, sessionSummaries } from "../../run/sessions.ts";
import { adoptionHint } from "../../run/storage/projects.ts";
import { toJsonText, toMarkdown, toPlainText } from "../../sessions/transcript-text.ts";

export { spec } from "./build-spec.ts";
export { list as listCheckpoints, preview as previewRewind, rewind } from "./rewind.ts";

/** Such as `2026-01-02 15:04`. The Swedish locale writes it that way. */
const localTime = (date: Date) => date.toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });

export function list(context: Context): object {
  const place = placeOf(context);
  const items = sessionSummaries(place);
  if (items.length === 0)
    return { count: 0, items, message: `This project has no sessions yet.${adoptionHint(place)}` };
  const hasOthers = items.some(({ checkout }) => checkout);
  const rows = items.map(({ id, updatedAt, messages, model, checkout, title }) => {
    const where = hasOthers && { worktree: checkout ? basename(checkout) : "(this one)" };
    return { id, updated: localTime(updatedAt), messages, model, ...where, title };
  });
  return new IOResult({ stdout: renderTable({ items: rows }), data: { count: items.length, items } });
}

export function show(inv: CLIInvocation<{ last?: number; full: boolean }>, id?: string): IOResult {
  const { last = Infinity, full } = inv.flags;
  checkAtLeast("--last", last, 1);
  const whole = readTranscript(placeOf(inv), id);
  const data = { ...whole, messages: whole.messages.slice(-last) };
  return new IOResult({ stdout: toPlainText(data, { full }), data });
}

export function fork(inv: CLIInvocation<{ at?: number; name?: string }>, id?: string): object {
  const made = forkSession(placeOf(inv), { id, at: inv.flags.at, name: inv.flags.name });
  return { ...made, next: `belay --session-id ${made.id}` };
}

function checkDestination(path: string, force: boolean): void {
  const existing = statSync(path, { throwIfNoEntry: false });
  if (existing?.isDirectory()) throw new UsageError(`--out: ${path} is a folder. Name a file.`);
  if (existing && !force) throw new CLIError("ALREADY_EXISTS", `${path} exists. Pass --force to replace it.`);
}

export function exportSession(
  inv: CLIInvocation<{ format?: string; out?: string; force: boolean }>,
  id?: string,
) {
  const { out, force } = inv.flags;
  const impliesJson = out ? /\.json$/i.test(out) : inv.globals.json;
  const isJson = inv.flags.format ? inv.flags.format === "json" : impliesJson;
  const transcript = readTranscript(placeOf(inv), id);
  const text = isJson ? toJsonText(transcript) : toMarkdown(transcript);
  if (!out) {
    const data = isJson ? transcript : { id: transcript.id, markdown: text };
    return new IOResult({ stdout: text, data, mutated: false });
  }
  checkDestination(out, force);
  writeWhole(out, text, 0o600);
  return {
    message: `Exported ${plural(transcript.messages.length, "message")}.`,
    id: transcript.id,
    path: out,
  };
}

export async function remove(context: Context, id: string): Promise<object> {
  return { id: await deleteSession(placeOf(context), id), deleted: true };
}
