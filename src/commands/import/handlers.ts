import { CLIError } from "../../core/errors.ts";
import { oneLine, printable } from "../../core/text.ts";
import { writeWhole } from "../../core/write-file.ts";
import { type CLIInvocation, IOResult } from "../../program/invocation.ts";
import { hideProviderKeys } from "../../project/models/credentials.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import { importMark, otherAgent } from "../../project/other-agents.ts";
import { importClaude } from "./claude.ts";
import { importCloclo } from "./cloclo.ts";
import { importCodex } from "./codex.ts";
import { type ImportItem, ImportJob } from "./job.ts";

interface ImportOptions {
  dryRun: boolean;
  project?: readonly string[];
}

function summaryOf({ items, dryRun, agent, config }: ImportJob): string {
  if (items.length === 0)
    return agent === "cloclo"
      ? "There is nothing of cloclo's in ~/.claude-native or ~/.claude."
      : `There is nothing to import in ${config}.`;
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

async function carryOut(job: ImportJob, { project = [] }: ImportOptions): Promise<void> {
  const { agent, site } = job;
  hideProviderKeys(providerTableOf({ settings: {}, env: site.env }), site);
  if (agent === "cloclo") await importCloclo(job, project);
  else await (agent === "claude" ? importClaude(job) : importCodex(job));
  // cloclo shares Claude Code's folder, and its report names what stays behind there.
  const other = otherAgent(agent === "cloclo" ? "claude" : agent, site.env);
  const isDone = job.items.some(({ kind }) => agent !== "cloclo" || kind === "setting");
  if (!job.dryRun && isDone) writeWhole(importMark(other, "imported", site.env), "");
}

export async function runImport(
  agent: ImportJob["agent"],
  inv: CLIInvocation<ImportOptions>,
  dryRun = inv.flags.dryRun,
): Promise<IOResult> {
  const job = new ImportJob(agent, inv, dryRun);
  await carryOut(job, inv.flags);
  const items = inv.secrets.redact(job.items);
  const message = summaryOf(job);
  const data = { count: items.length, items, dryRun, message };
  const hasFailed = items.some(({ status }) => status === "failed");
  if (hasFailed && inv.globals.json) throw new CLIError("IMPORT_INCOMPLETE", message, { details: data });
  const stdout = printable(`${[...items.flatMap(linesOf), message].join("\n")}\n`);
  return new IOResult({ stdout, data, exitCode: hasFailed ? 1 : 0, mutated: !dryRun });
}
