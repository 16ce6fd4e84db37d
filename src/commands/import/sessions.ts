import { existsSync, statSync, utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { readText } from "../../core/files.ts";
import { plural } from "../../core/text.ts";
import { createJournal } from "../../sessions/journal.ts";
import { sessionPath } from "../../sessions/places.ts";
import { headerOf } from "../../sessions/session.ts";
import { ImportedHistory } from "./history.ts";
import { type ImportJob, type ImportOutcome, imported, namesIn, PRESENT, readable, skipped } from "./job.ts";

function notesOn({ damagedLines, strayResults }: ImportedHistory): string[] {
  const notes = [
    damagedLines.length && `Left out damaged line ${damagedLines.slice(0, 20).join(", ")}.`,
    strayResults && `Left out ${plural(strayResults, "tool result")} with no call.`,
  ];
  return notes.filter((note) => typeof note === "string");
}

function importSession(job: ImportJob, source: string, id: string, root: string): ImportOutcome {
  const { env, secrets } = job.site;
  if (!/^[\w-]{1,128}$/.test(id)) return skipped("Its name is not a session id. Rename the file.");
  const path = sessionPath({ root, env }, { id });
  if (existsSync(path)) return PRESENT;
  const { mtime } = statSync(source);
  const history = new ImportedHistory(readText(readable(source)) ?? "");
  if (history.entries.length === 0) return skipped("It holds no message that can be read.");
  const header = headerOf(path, (history.startedAt ?? mtime).toISOString(), root);
  job.change(path, () => {
    // It keeps its age, or --resume would take it for the latest.
    if (createJournal(path, [header, ...secrets.redact(history.entries)])) utimesSync(path, mtime, mtime);
  });
  return imported(notesOn(history));
}

export async function importSessions(job: ImportJob, folder: string, root: string): Promise<void> {
  for (const file of namesIn(folder).filter((name) => name.endsWith(".jsonl"))) {
    const id = basename(file, ".jsonl");
    await job.attempt({ kind: "session", name: id, project: root }, () =>
      importSession(job, join(folder, file), id, root),
    );
  }
}
