import { basename } from "node:path";
import { boundText } from "../../core/bounded-output.ts";
import { filesNamedIn, identifiersIn, importsOf, isSource, isTest, modulesNamedIn } from "./project.ts";
import { changesFile, type GuidedStep, isCallOf, pathOf, wasRefused } from "./steps.ts";
import type { GuidedTask } from "./task.ts";
import { withoutNumbers } from "./transcript.ts";

/** The most files that are opened without the model asking, apart from those that the request names. */
const MAX_OPENED = { sources: 3, tests: 2 };

/** A command that could not start says nothing of the code. */
const CANNOT_RUN = /^Exit code 12[67]\.$|No module named pytest|Missing script/m;

/** Where a task stands, read from its steps. */
export class TaskProgress {
  /** The runs of the check that say something of the code. */
  readonly checks: GuidedStep[];
  readonly changes: GuidedStep[];
  /** The files that the model has been shown. */
  readonly shown: string[];

  constructor(
    readonly task: GuidedTask,
    readonly steps: GuidedStep[],
  ) {
    this.checks = steps.filter(
      (step) => this.isCheck(step) && !wasRefused(step) && !CANNOT_RUN.test(step.result.text),
    );
    this.changes = steps.filter(changesFile);
    const seen = steps.filter(
      (step) => !step.result.isError && (step.call.name === "Read" || changesFile(step)),
    );
    this.shown = [...new Set(seen.map(pathOf))];
  }

  isCheck({ call }: GuidedStep): boolean {
    return call.name === "Bash" && call.input.command === this.task.check;
  }

  /** The project's files that no call has been about. */
  get unread(): string[] {
    return this.task.files.filter((path) => !this.steps.some((step) => pathOf(step) === path));
  }

  untouched(paths: string[]): string[] {
    return paths.filter((path) => !this.changes.some((step) => pathOf(step) === path));
  }

  /** The model's own commands. */
  get commands(): GuidedStep[] {
    return this.steps.filter((step) => step.call.name === "Bash" && !this.isCheck(step));
  }

  /** Whether the check has not run since something last changed. One that cannot run is tried only once. */
  get isCheckDue(): boolean {
    const lastRun = this.steps.findLastIndex((step) => this.isCheck(step));
    if (!this.task.check || (lastRun >= 0 && this.checks.length === 0)) return false;
    const mayChange = (step: GuidedStep) => changesFile(step) || step.call.name === "Bash";
    return lastRun < 0 || this.steps.slice(lastRun + 1).some(mayChange);
  }

  get failedAtFirst(): boolean {
    return this.checks[0]?.result.isError ?? false;
  }

  /** Whether the check's first failure is what the task must cure: the request says so, or the failure names its subject. */
  get isCureWanted(): boolean {
    const { mustPass, text, named } = this.task;
    const failure = this.checks[0]?.result.text ?? "";
    const subjects = [...identifiersIn(text), ...named.map((path) => basename(path))];
    return this.failedAtFirst && (mustPass || subjects.some((subject) => failure.includes(subject)));
  }

  /** Whether the check fails, and it is this task's business that it does. */
  get isFailing(): boolean {
    const fails = this.checks.at(-1)?.result.isError ?? false;
    return fails && (this.isCureWanted || !this.failedAtFirst);
  }

  /** The edits at the end that nothing but the check has followed, and that no passing check has borne out. */
  get unprovenEdits(): GuidedStep[] {
    const isPart = (step: GuidedStep) =>
      (changesFile(step) && step.call.name === "Edit") || (this.isCheck(step) && step.result.isError);
    return this.steps.slice(this.steps.findLastIndex((step) => !isPart(step)) + 1).filter(changesFile);
  }

  /** Names from the request to search for, if nothing else has led to a source file. */
  get toSearch(): string[] {
    const isLost = !this.shown.some(isSource) && this.task.kind !== "shell" && this.task.kind !== "rename";
    return isLost && !this.steps.some(isCallOf("Grep")) ? identifiersIn(this.task.text) : [];
  }

  /** The files to open next: those named by the request, the failure or a search, and then what they import. */
  get toOpen(): string[] {
    const { files, named, kind, text, check = "" } = this.task;
    const reads = this.steps.filter(isCallOf("Read"));
    const isNew = (path: string) => !reads.some((step) => pathOf(step) === path);
    if (named.some(isNew) || kind === "shell" || kind === "rename") return named.filter(isNew);
    if (this.changes.length) return [];
    const leads = [this.isFailing ? this.checks[0] : undefined, ...this.steps.filter(isCallOf("Grep"))];
    const output = boundText(leads.map((step) => step?.result.text ?? "").join("\n"), 20_000);
    const importers = reads.filter((step) => isTest(pathOf(step)) || !named.some(isSource));
    const wanted = [
      ...filesNamedIn(`${output}\n${this.isFailing ? check : ""}`, files).filter(
        (path) => isSource(path) || isTest(path),
      ),
      ...(kind === "answer" || named.some(isSource)
        ? []
        : importers.flatMap(({ result }) => importsOf(withoutNumbers(result.text), files))),
      ...(named.some(isSource) ? [] : modulesNamedIn(text, files)),
    ];
    const fresh = [...new Set(wanted)].filter(isNew);
    const room = (test: (path: string) => boolean, most: number) =>
      fresh.filter(test).slice(0, Math.max(0, most - this.shown.filter(test).length));
    return [...room(isSource, MAX_OPENED.sources), ...room(isTest, MAX_OPENED.tests)];
  }

  /** What was done and what the check says, from the record and not from the model. */
  report(): string {
    const changed = [...new Set(this.changes.map(pathOf))];
    const last = this.checks.at(-1);
    const ran = this.commands
      .filter((step) => !wasRefused(step))
      .map(({ call }) => `\`${call.input.command}\``);
    const facts = [
      changed.length && `Changed ${changed.join(", ")}.`,
      ran.length && `Ran ${ran.join(", then ")}.`,
    ];
    const done = facts.filter(Boolean).join(" ") || "Nothing is changed.";
    if (!last) return changed.length ? `${done} No test was run.` : done;
    const failure = this.failedAtFirst ? "still fails" : "now fails";
    return `${done} \`${this.task.check}\` ${last.result.isError ? failure : "passes"}.`;
  }
}
