import * as z from "zod/mini";
import { configError } from "../core/errors.ts";
import { readJsonFile } from "../core/formats/config-file.ts";
import { checkShape } from "../core/formats/shape.ts";
import { writeWhole } from "../core/write-file.ts";
import type { Sighting } from "./findings.ts";
import type { Finding, KnownFault } from "./report.ts";

const BASELINE_VERSION = 1;

/** A report from `--json` has this shape too, and so serves as a baseline. */
const BASELINE = z.object({
  version: z.optional(
    z.literal(BASELINE_VERSION, `must be ${BASELINE_VERSION}. A later one needs a later Belay.`),
  ),
  findings: z.array(z.object({ rule: z.string(), verbs: z.array(z.string()) })),
});

/** An audit that checked nothing never passes. */
const mayBeKnown = ({ rule }: { rule: string }) => rule !== "no-commands" && rule !== "no-help";

const faultsOf = (findings: { rule: string; verbs: string[] }[]): KnownFault[] =>
  findings.filter(mayBeKnown).flatMap(({ rule, verbs }) => verbs.map((verb) => ({ rule, verb })));

export async function readBaseline(path: string): Promise<KnownFault[]> {
  const stored = await readJsonFile(path);
  if (stored === undefined)
    throw configError(path, "there is no such baseline. Write it with --update-baseline.");
  return faultsOf(checkShape(BASELINE, stored, path).findings);
}

/** Only rules and verbs are kept, so that the file changes when the faults do, and not with their output. */
export function writeBaseline(path: string, found: Finding[]): KnownFault[] {
  const faults = faultsOf(found);
  const findings = [...new Set(faults.map(({ rule }) => rule))].map((rule) => ({
    rule,
    verbs: faults.flatMap((each) => (each.rule === rule ? each.verb : [])).sort(),
  }));
  writeWhole(path, `${JSON.stringify({ version: BASELINE_VERSION, findings }, null, 2)}\n`);
  return faults;
}

/** The sightings that a baseline lacks, and how the baseline fared. */
export function withoutKnown(sightings: Sighting[], known: KnownFault[]) {
  const isIn = (list: KnownFault[], { rule, verb }: KnownFault) =>
    list.some((each) => each.rule === rule && each.verb === verb);
  const fresh = sightings.filter((each) => !isIn(known, each));
  const gone = known.filter((each) => !isIn(sightings, each));
  return { fresh, baseline: { known: sightings.length - fresh.length, gone } };
}
