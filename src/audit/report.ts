import type { Usage } from "../models/message.ts";
import type { AuditRule, Severity } from "./rules.ts";

export interface Finding {
  rule: AuditRule;
  severity: Severity;
  /** A shell line that shows it, when run without a terminal. */
  command: string;
  evidence: string;
  fix: string;
  /** Every verb in which it was seen. A dot is the program itself. */
  verbs: string[];
}

/** An entry of a baseline. */
export interface KnownFault {
  rule: string;
  verb: string;
}

/** One call that the agent made. */
export interface AuditStep {
  command: string;
  /** Absent if it was refused, or had to be stopped. */
  exitCode?: number;
  /** Of stdout and stderr together. */
  bytes: number;
  /** Why it has no exit code. */
  note?: string;
}

export interface Exploration {
  goal: string;
  model: string;
  /** The agent's own word. Null if it gave none. */
  goalMet: boolean | null;
  answer: string;
  confusions: string[];
  /** How the agent's closing report arrived. */
  report: "whole" | "repaired" | "truncated" | "prose" | "missing";
  /** What ended the run before the agent did. */
  stopped?: string;
  steps: AuditStep[];
  turns: number;
  usage: Usage;
}

export interface AuditReport {
  command: string;
  /** Where the command tree came from. */
  source: "schema" | "help";
  /** Whether there are no errors. */
  passed: boolean;
  errors: number;
  warnings: number;
  findings: Finding[];
  /** How many times the program was started. */
  probes: number;
  /** The verbs that ran. One that never `succeeded` has had only its errors checked. */
  probed: { verb: string; succeeded: boolean }[];
  skipped: { verb: string; reason: string }[];
  /** With a baseline: how many of its entries were seen and left out of `findings`, and those that were not seen. */
  baseline?: { known: number; gone: KnownFault[] };
  agent?: Exploration;
}
