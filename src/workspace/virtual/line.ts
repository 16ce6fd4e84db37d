import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import { startTimer } from "../../core/abort.ts";
import { CLIError } from "../../core/errors.ts";
import { createQueue } from "../../core/queue.ts";
import { plural, printable, shellLine } from "../../core/text.ts";
import { type Decision, strictest } from "../../gate/policy.ts";
import { consentError } from "../../program/consent.ts";
import type { Files } from "../../program/doors.ts";
import type { Output } from "../../program/output.ts";
import { FileError } from "../resources/resource.ts";
import type { Bounds } from "./bounds.ts";
import type { Core } from "./core.ts";
import { type FileOperation, MountedFiles } from "./files.ts";
import type { LineGate } from "./gate.ts";
import { mountOf, SCRATCH_FOLDER } from "./mounts.ts";
import { type CommandEvent, consult, objectionTo, type Refusal, type VariableEvent } from "./policies.ts";
import { MAX_BUSY_MS, type SeenFiles } from "./tree.ts";

const MAX_REFUSALS = 1000;

/** A policy, the gate or a person said no. */
export class Refused extends FileError {
  constructor(subject: string, reason: string) {
    super("EACCES", subject, reason);
  }
}

/** Ends a line at a question that nobody is there to answer. It holds what the asking program printed. */
export class LineHalted extends Error {
  constructor(
    readonly error: CLIError,
    readonly output: Output,
  ) {
    super(error.message);
  }
}

/** One line while it runs: its clock, and the gate and policies for all that it does. */
export class VirtualLine {
  readonly signal: AbortSignal;
  readonly files: Files;
  readonly refusals: Refusal[] = [];
  /** Once it is true, running the line again might do something twice. */
  hasChanged = false;
  /** One command may write what it has made of what another read. */
  readonly #seen: SeenFiles = new Map();
  readonly #stopper = new AbortController();
  /** A redirection alone writes twice, and a person should be asked once. */
  readonly #answers = new Map<string, Promise<boolean | undefined>>();
  #timer: NodeJS.Timeout | undefined;
  #busySince = performance.now();
  /** The commands of a pipeline run together, and a person answers one question at a time. */
  readonly #questions = createQueue();

  constructor(
    readonly text: string,
    readonly core: Core,
    readonly gate: LineGate,
    readonly timeoutSeconds: number,
    signal: AbortSignal,
  ) {
    this.signal = AbortSignal.any([signal, this.#stopper.signal]);
    // A command may wait for many files at once.
    setMaxListeners(0, this.signal);
    this.files = this.filesWithin();
    this.#startClock();
  }

  /** The files as one command may use them. Each mount that it touches adds its limits to `bounds`. */
  filesWithin(bounds?: Bounds): Files {
    const guard = (operation: FileOperation, path: string) => this.#guardFile(operation, path, bounds);
    return new MountedFiles(this.core.mounts, () => bounds?.signal ?? this.signal, guard, this.#seen);
  }

  /** Lets timers run now and then, for work that never waits. Throws once `signal` has aborted. */
  async pace(signal: AbortSignal): Promise<void> {
    if (performance.now() - this.#busySince > MAX_BUSY_MS) {
      await setImmediate();
      this.#busySince = performance.now();
    }
    signal.throwIfAborted();
  }

  stop(reason: Error): void {
    this.#stopper.abort(reason);
  }

  /** A handler may have kept its doors, which close with the line. */
  end(): void {
    clearTimeout(this.#timer);
    this.stop(new Error("The line that this belongs to has ended."));
  }

  /** Stops the line's clock during `work`, and then starts it afresh. */
  offTheClock<Result>(work: () => Promise<Result>): Promise<Result> {
    clearTimeout(this.#timer);
    return work().finally(() => this.#startClock());
  }

  /** The time that a person takes does not count against the line. */
  ask(question: string): Promise<boolean | undefined> {
    const put = async () => this.gate.ask?.(this.core.secrets.redactText(question), this.signal);
    return this.#questions(() => this.offTheClock(put), this.signal);
  }

  refuse(kind: Refusal["kind"], subject: string, reason: string): Refused {
    if (this.refusals.length < MAX_REFUSALS)
      this.refusals.push(this.core.secrets.redact({ kind, subject, reason }));
    return new Refused(subject, reason);
  }

  /** What the policies say of a command. Their limits hold for it from now on. */
  async consult(event: CommandEvent, bounds?: Bounds): Promise<Decision> {
    const { decision, limit } = await consult(this.core.policies, (policy) => policy.command?.(event));
    if (limit) bounds?.tighten(limit);
    return decision;
  }

  /** Returns if the policies allow a command that is not a program. Throws otherwise. */
  async judgeCommand({ name, args, cwd }: Pick<CommandEvent, "name" | "args" | "cwd">, bounds?: Bounds) {
    if (!this.core.policies.some((policy) => policy.command)) return;
    const decision = await this.consult({ kind: "shell", name, verbs: [], args, cwd }, bounds);
    const words = shellLine([name, ...args]);
    await this.settle(decision, "command", words, `\`${words}\``);
  }

  /** Returns if a decision, or the person that it asks, allows something. Throws otherwise. */
  async settle(decision: Decision, kind: Refusal["kind"], subject: string, change: string): Promise<void> {
    if (decision.verdict === "allow") return;
    const { reason } = decision;
    if (decision.verdict !== "ask") throw this.refuse(kind, subject, reason);
    const question = printable(`Allow ${change}? It needs you because ${reason}.`);
    const earlier = kind === "file" ? this.#answers.get(question) : undefined;
    const asking = earlier ?? this.ask(question);
    this.#answers.set(question, asking);
    const answer = await asking;
    if (answer) return;
    if (answer === false) throw this.refuse(kind, subject, "a person declined");
    const retry =
      kind === "file" && !this.hasChanged ? this.gate.retry?.(this.text, ["--approve"]) : undefined;
    const message = `The line stopped before ${change}, which needs a person, because ${reason}.`;
    this.stop(consentError(decision.needs, message, retry, { [kind]: subject }));
    throw this.signal.reason;
  }

  guardVariable(event: VariableEvent): void {
    const reason = objectionTo(this.core.policies, event);
    if (reason !== undefined) throw this.refuse("variable", event.name, reason);
  }

  async #guardFile(operation: FileOperation, path: string, bounds?: Bounds): Promise<void> {
    const { mounts, policies } = this.core;
    const mount = mountOf(mounts, path);
    bounds?.touch(mount?.limits);
    const { decision } = await consult(policies, (policy) => policy.file?.({ operation, path }));
    const effect = operation === "write" || operation === "remove" ? "write" : "read";
    // The gate's rules are about content. That a file exists is no secret.
    const isGated = operation !== "stat" && decision.verdict !== "deny";
    const gated = isGated
      ? await this.gate.file({ kind: "file", tool: "Bash", effect, path, inLine: true })
      : undefined;
    const change = `${{ write: "writing", remove: "removing" }[operation as string] ?? "reading"} ${path}`;
    await this.settle(strictest(decision, gated), "file", path, change);
    if (effect === "write" && mount?.path !== SCRATCH_FOLDER) this.hasChanged = true;
  }

  #startClock(): void {
    clearTimeout(this.#timer);
    if (!this.timeoutSeconds || this.signal.aborted) return;
    const message = `The line timed out after ${plural(this.timeoutSeconds, "second")}.`;
    this.#timer = startTimer(this.timeoutSeconds * 1000, () => this.stop(new CLIError("TIMEOUT", message)));
  }
}
