import { CLIError } from "../../core/errors.ts";
import { oneLine, printable } from "../../core/text.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { type ImportOptions, importCloclo } from "./cloclo.ts";
import type { ImportItem } from "./job.ts";

function summaryOf(items: ImportItem[], dryRun: boolean): string {
  if (items.length === 0) return "There is nothing of cloclo's in ~/.claude-native or ~/.claude.";
  const count = (wanted: ImportItem["status"]) => items.filter(({ status }) => status === wanted).length;
  const counts = `${count("imported")} imported, ${count("present")} already present, ${count("skipped")} skipped, ${count("failed")} failed.`;
  return dryRun ? `Dry run, so nothing changed. A real one would give: ${counts}` : counts;
}

/** Names and reasons can be long, so a table's columns would not fit. */
function linesOf({ status, kind, name, project, reason }: ImportItem): string[] {
  const subject = oneLine(project ? `${name} (${project})` : name);
  const head = `${status.padEnd(10)}${kind.padEnd(9)}${subject}`;
  return reason ? [head, `${" ".repeat(10)}${oneLine(reason)}`] : [head];
}

export async function runImport(inv: CLIInvocation<ImportOptions>): Promise<IOResult> {
  const { dryRun } = inv.flags;
  const items = inv.secrets.redact(await importCloclo(inv, inv.flags));
  const message = summaryOf(items, dryRun);
  const data = { count: items.length, items, dryRun, message };
  const hasFailed = items.some(({ status }) => status === "failed");
  if (hasFailed && inv.globals.json) throw new CLIError("IMPORT_INCOMPLETE", message, { details: data });
  const stdout = printable(`${[...items.flatMap(linesOf), message].join("\n")}\n`);
  return new IOResult({ stdout, data, exitCode: hasFailed ? 1 : 0, mutated: !dryRun });
}
