import { resolve } from "node:path";
import { UsageError } from "../core/errors.ts";
import type { Env } from "../core/host.ts";
import { Secrets } from "../core/secrets.ts";
import { Audit } from "./audit.ts";
import { readBaseline } from "./baseline.ts";
import { type Discovery, discover } from "./discover.ts";
import { Findings } from "./findings.ts";
import { probeCommand, probeProgram } from "./probe.ts";
import type { AuditReport } from "./report.ts";
import { forEachInParallel, ProgramRunner, type RunnerOptions } from "./runner.ts";
import { namedWords } from "./safety.ts";

const DEFAULT_TIMEOUT_SECONDS = 5;

/** Finds the program's commands, and probes those that may run. */
export async function auditByRules(
  command: readonly string[],
  readOnly: readonly string[],
  options: RunnerOptions,
): Promise<Audit> {
  if (!command[0]) throw new UsageError("Name the program to audit.");
  if (!(options.timeoutSeconds > 0))
    throw new UsageError(`The time limit must be more than 0 seconds, not ${options.timeoutSeconds}.`);
  const runner = new ProgramRunner(command, options);
  const discovery: Discovery = {
    runner,
    findings: new Findings(),
    named: namedWords(readOnly),
    hung: new Set(),
  };
  const audit = new Audit(await discover(discovery), discovery);
  const { safety, tree } = audit;
  audit.checkHelp();
  await probeProgram(audit);
  const runnable = safety.commands.filter((each) => safety.whySkipped(each) === undefined);
  // A toolkit program has one parser for all its verbs. One with no operands cannot take a flag for text.
  const sample = runnable.find(({ slots }) => slots.length === 0);
  await forEachInParallel(runnable, (each) =>
    probeCommand(audit, each, tree.source === "help" || each === sample),
  );
  return audit;
}

export interface AuditOptions {
  /** Verbs that only read, such as `"issue list"`. A dot is the program itself. */
  readOnly?: readonly string[];
  /** For each probe. Default 5. */
  timeoutSeconds?: number;
  /** A file of findings that do not count, as `belay audit --update-baseline` writes it. */
  baseline?: string;
  /** The program's whole environment. Default: this process's. */
  env?: Env;
  cwd?: string;
  signal?: AbortSignal;
}

/** The checks of `belay audit`, without a model. `command` is the program, and any words that start it. */
export async function auditCli(command: readonly string[], options: AuditOptions = {}): Promise<AuditReport> {
  const {
    readOnly = [],
    timeoutSeconds = DEFAULT_TIMEOUT_SECONDS,
    env = process.env,
    cwd = process.cwd(),
  } = options;
  const signal = options.signal ?? new AbortController().signal;
  const known = options.baseline ? await readBaseline(resolve(cwd, options.baseline)) : undefined;
  const audit = await auditByRules(command, readOnly, {
    cwd,
    env,
    signal,
    timeoutSeconds,
    secrets: new Secrets(),
  });
  return audit.report(undefined, known);
}
