import { ellipsize, escapeRegExp } from "../core/text.ts";
import type { Finding } from "./report.ts";
import { type AuditFault, RULES } from "./rules.ts";
import { type AuditedCommand, verbOf } from "./tree.ts";

const MAX_EVIDENCE_LENGTH = 400;

/** argparse opens an error with lines of usage, which would push the error itself out of the evidence. */
const WRAPPED_USAGE = /(usage: \S+).*\n(?: {7}.*\n)+/;

/** One sign of a rule's breach in one command. */
export interface Sighting extends Pick<Finding, "rule" | "command" | "evidence"> {
  verb: string;
}

/** What two sightings share if they have one cause: the rule, and what is said but for the command's own words. */
function causeOf({ rule, verb, evidence }: Sighting): string {
  if (RULES[rule].hasOneCause) return rule;
  const [headline = ""] = evidence.split("\n");
  const ownWords = new RegExp(`(?<![\\w-])${escapeRegExp(verb)}(?![\\w-])`, "g");
  return `${rule} ${headline.replace(ownWords, "")}`;
}

/** One finding for each cause, shown in its first command. */
export function toFindings(sightings: Sighting[]): Finding[] {
  const byCause = new Map<string, Finding>();
  for (const sighting of sightings) {
    const { rule, command, evidence, verb } = sighting;
    const { severity, fix } = RULES[rule];
    const finding = byCause.get(causeOf(sighting)) ?? { rule, severity, command, evidence, fix, verbs: [] };
    finding.verbs.push(verb);
    byCause.set(causeOf(sighting), finding);
  }
  return [...byCause.values()];
}

/** Keeps the first sign of each rule in each command: a second would have the same cause and the same fix. */
export class Findings {
  readonly #found = new Map<string, Sighting>();

  /** `line` is the command line that shows the faults. */
  add(command: AuditedCommand, line: string, ...faults: (AuditFault | undefined)[]): void {
    const verb = verbOf(command);
    for (const [rule, seen] of faults.filter((fault) => fault !== undefined)) {
      const key = `${rule} ${verb}`;
      const evidence = ellipsize(seen.replace(WRAPPED_USAGE, "$1 …\n").trim(), MAX_EVIDENCE_LENGTH);
      if (!this.#found.has(key)) this.#found.set(key, { rule, verb, command: line, evidence });
    }
  }

  /** In the same order, whichever probe ended first. */
  list(): Sighting[] {
    const order = Object.keys(RULES);
    return [...this.#found.values()].sort(
      (a, b) => order.indexOf(a.rule) - order.indexOf(b.rule) || a.command.localeCompare(b.command, "en"),
    );
  }
}
