import { withoutKnown } from "./baseline.ts";
import {
  checkAdvice,
  checkDescriptions,
  checkSignInError,
  documentationOf,
  jsonOptionOf,
} from "./check-docs.ts";
import { checkDocument, checkEmptiness, checkShapes } from "./check-json.ts";
import {
  checkEnd,
  checkExitCode,
  checkPresentation,
  checkPrompt,
  checkReadable,
  checkSize,
  outputOf,
} from "./check-output.ts";
import type { Discovery } from "./discover.ts";
import { type Findings, toFindings } from "./findings.ts";
import type { AuditReport, Exploration, KnownFault } from "./report.ts";
import type { AuditFault } from "./rules.ts";
import { hadToBeStopped, type ProgramRun, type ProgramRunner } from "./runner.ts";
import { Safety } from "./safety.ts";
import { type AuditedCommand, type AuditedTree, allCommands, helpArgs, verbOf } from "./tree.ts";

/** What these print is asked for whole. */
const LONG_BY_NATURE = /^(docs|manual|man|completions?)$/;

/** What is known of a line before it runs. */
export interface LineIntent {
  askedForJson?: boolean;
  /** An `invented` word names nothing, though it may do as a filter. A `wrong` one must be refused. */
  input?: "invented" | "wrong";
  isHelp?: boolean;
}

/** One audit of a program whose commands are known. The probes and the agent both run and check through it. */
export class Audit {
  readonly runner: ProgramRunner;
  readonly findings: Findings;
  readonly safety: Safety;
  readonly documentation: string;
  readonly hung: Set<AuditedCommand>;
  readonly #succeeded = new Set<AuditedCommand>();
  readonly #documents = new Map<ProgramRun, AuditedCommand>();

  constructor(
    readonly tree: AuditedTree,
    { runner, findings, named, hung }: Discovery,
  ) {
    this.runner = runner;
    this.findings = findings;
    this.hung = hung;
    this.safety = new Safety(tree, named);
    this.documentation = documentationOf(tree);
  }

  /** Undefined if the command had to be stopped, now or before. It is then never started again. */
  async run(command: AuditedCommand, args: readonly string[]): Promise<ProgramRun | undefined> {
    if (this.hung.has(command)) return undefined;
    const run = await this.runner.run(args);
    if (!hadToBeStopped(run)) return run;
    this.check(command, run, {});
    return undefined;
  }

  async probe(
    command: AuditedCommand,
    args: readonly string[],
    intent: LineIntent,
  ): Promise<ProgramRun | undefined> {
    const run = await this.run(command, args);
    if (run) this.check(command, run, intent);
    return run;
  }

  check(command: AuditedCommand, run: ProgramRun, intent: LineIntent): void {
    if (hadToBeStopped(run)) this.hung.add(command);
    const faults = intent.isHelp
      ? [checkEnd(run, this.runner.options), ...checkPresentation(run)]
      : this.#faultsOf(command, run, intent);
    this.findings.add(command, run.line, ...faults);
  }

  #faultsOf(command: AuditedCommand, run: ProgramRun, intent: LineIntent): (AuditFault | undefined)[] {
    const prompt = checkPrompt(run);
    const signIn = run.exitCode !== 0 || prompt ? checkSignInError(run, this.documentation) : undefined;
    // After these, what it printed is no result.
    if (prompt || hadToBeStopped(run)) return [prompt, signIn, checkEnd(run, this.runner.options)];
    // Where JSON can be asked for, what is printed otherwise is for people, whatever it looks like.
    if (run.json !== undefined && (intent.askedForJson || !jsonOptionOf(command)))
      this.#documents.set(run, command);
    const presentation = checkPresentation(run);
    const hasCrashed = presentation.some((fault) => fault?.[0] === "stack-trace");
    const outcome =
      run.exitCode === 0 ? this.#checkSuccess(command, run, intent) : checkAdvice(run, this.documentation);
    return [
      ...presentation,
      signIn,
      outcome,
      checkReadable(run),
      intent.askedForJson && !hasCrashed && outcome?.[0] !== "exit-code" ? checkDocument(run) : undefined,
      LONG_BY_NATURE.test(command.words[0] ?? "") ? undefined : checkSize(run),
    ];
  }

  #checkSuccess(
    command: AuditedCommand,
    run: ProgramRun,
    { askedForJson = false, input }: LineIntent,
  ): AuditFault | undefined {
    const isWrong = input === "wrong";
    const failure = checkExitCode(run, input !== undefined);
    if (failure) return failure;
    const emptiness = checkEmptiness(run, askedForJson);
    if (!isWrong) this.#succeeded.add(command);
    if (!isWrong || emptiness?.[0] === "blank-result") return emptiness;
    return ["bad-input", `It exits 0, although its input is made up:\n${outputOf(run)}`];
  }

  /** The checks of help alone, which reach the commands that may not run. */
  checkHelp(): void {
    for (const command of allCommands(this.tree.root)) {
      const line = this.runner.lineOf(helpArgs(command, this.tree.helpWord));
      this.findings.add(command, line, checkDescriptions(command));
    }
  }

  #checkShapes(): void {
    const runs = [...this.#documents.keys()].sort((a, b) => a.line.localeCompare(b.line, "en"));
    for (const [run, fault] of checkShapes(runs))
      this.findings.add(this.#documents.get(run) as AuditedCommand, run.line, fault);
  }

  /** An audit that had nothing to look at must not pass for a clean one. */
  #checkReach(): void {
    const { root, source } = this.tree;
    if (source === "schema" || !root.help || root.children.length > 0 || this.safety.named.length > 0) return;
    const fault: AuditFault = [
      "no-commands",
      "Its help lists no command that could be read, so nothing was checked.",
    ];
    this.findings.add(root, this.runner.lineOf(["--help"]), fault);
  }

  /** `known` are a baseline's faults, which do not count. */
  report(agent?: Exploration, known?: KnownFault[]): AuditReport {
    this.#checkShapes();
    this.#checkReach();
    const { fresh, baseline } = known
      ? withoutKnown(this.findings.list(), known)
      : { fresh: this.findings.list(), baseline: undefined };
    const findings = toFindings(fresh);
    const errors = findings.filter(({ severity }) => severity === "error").length;
    const probed: AuditReport["probed"] = [];
    const skipped: AuditReport["skipped"] = [];
    for (const command of this.safety.commands) {
      const reason = this.safety.whySkipped(command);
      if (reason) skipped.push({ verb: verbOf(command), reason });
      else probed.push({ verb: verbOf(command), succeeded: this.#succeeded.has(command) });
    }
    return {
      command: this.runner.lineOf([]),
      source: this.tree.source,
      passed: errors === 0,
      errors,
      warnings: findings.length - errors,
      findings,
      probes: this.runner.count,
      probed,
      skipped,
      baseline,
      agent,
    };
  }
}
