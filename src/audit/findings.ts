import { ellipsize } from "../core/text.ts";
import type { Finding } from "./report.ts";
import { type AuditFault, RULES } from "./rules.ts";
import { type AuditedCommand, verbOf } from "./tree.ts";

const MAX_EVIDENCE_LENGTH = 400;

/** argparse opens an error with lines of usage, which would push the error itself out of the evidence. */
const WRAPPED_USAGE = /(usage: \S+).*\n(?: {7}.*\n)+/;

/** Keeps the first sign of each rule in each command: a second would have the same cause and the same fix. */
export class Findings {
  readonly #found = new Map<string, Finding>();

  /** `line` is the command line that shows the faults. */
  add(command: AuditedCommand, line: string, ...faults: (AuditFault | undefined)[]): void {
    for (const [rule, seen] of faults.filter((fault) => fault !== undefined)) {
      const key = `${rule} ${verbOf(command)}`;
      const { severity, fix } = RULES[rule];
      const evidence = ellipsize(seen.replace(WRAPPED_USAGE, "$1 …\n").trim(), MAX_EVIDENCE_LENGTH);
      if (!this.#found.has(key)) this.#found.set(key, { rule, severity, command: line, evidence, fix });
    }
  }

  /** In the same order, whichever probe ended first. */
  list(): Finding[] {
    const order = Object.keys(RULES);
    return [...this.#found.values()].sort(
      (a, b) => order.indexOf(a.rule) - order.indexOf(b.rule) || a.command.localeCompare(b.command, "en"),
    );
  }
}
