import { holdingFile } from "../../core/storage/change-file.ts";
import { ellipsize, plural, printable } from "../../core/text.ts";
import { IOResult } from "../../program/invocation.ts";
import { checksumOf, type SkillBundle } from "../../skills/bundle.ts";
import { Installs, type Origin } from "../../skills/installs.ts";
import { findingLine, type Scan } from "../../skills/scan/scan.ts";
import type { SkillsInvocation } from "./target.ts";

/** A skill that has passed the scan, and where it is to go. */
export interface PlannedSkill {
  bundle: SkillBundle;
  scan: Scan;
  folder: string;
  origin: Origin;
  /** What a person should know beyond the scan. */
  note?: string;
}

export function itemOf({ bundle, scan, folder }: PlannedSkill) {
  const { id, description, version } = bundle.skill;
  const { verdict, findings } = scan;
  return {
    id,
    description,
    version,
    folder,
    checksum: checksumOf(bundle),
    verdict,
    findings: findings.length ? findings : undefined,
  };
}

/** What a person reads before they agree. */
export function planLines({ bundle, scan, note }: PlannedSkill): string[] {
  const { id, description, allowedTools = [] } = bundle.skill;
  const allows = allowedTools.length ? [`When you start it, it allows: ${allowedTools.join(", ")}`] : [];
  const details = [
    ellipsize(description, 200),
    ...allows,
    ...(bundle.notes ?? []),
    ...(note ? [note] : []),
    ...scan.findings.map(findingLine),
  ];
  return [
    `${id}: ${scan.verdict}, ${plural(bundle.files.length, "file")}`,
    ...details.map((line) => `  ${line}`),
  ];
}

export function report(lines: string[], data: object, exitCode = 0): IOResult {
  return new IOResult({ stdout: printable(`${lines.join("\n")}\n`), data, exitCode });
}

/** Copies the skills, and says where any work of the person's own was kept. */
export async function carryOut(plans: PlannedSkill[], inv: SkillsInvocation) {
  const installs = new Installs(inv.env);
  const items = [];
  for (const planned of plans) {
    const { folder, bundle, origin } = planned;
    const backup = await holdingFile(folder, inv, () => installs.put(folder, bundle, origin));
    items.push({ ...itemOf(planned), backup });
  }
  const notes = items.flatMap(({ id, findings = [], backup }) => [
    ...findings.map((finding) => `${id}: ${findingLine(finding)}`),
    ...(backup ? [`The ${id} that was there is kept in ${backup}.`] : []),
  ]);
  return { items, notes };
}
