import { secretsAround } from "../auth/surroundings.ts";
import type { Context } from "../core/context.ts";
import { CLIError, UsageError } from "../core/errors.ts";
import { projectRoot } from "../core/folders.ts";
import type { JsonObject } from "../core/formats/json.ts";
import { Redactor } from "../core/redaction/redactor.ts";
import { ellipsize, oneLine, shellLine } from "../core/text.ts";
import {
  approvalOf,
  bindingOf,
  ENTRIES,
  ended,
  type JobProgress,
  nameOf,
  type OperationEntry,
} from "./entry.ts";
import type { JobRequest, Shared } from "./job.ts";
import { joinLanes, leaveLanes } from "./lanes.ts";
import { cancelledError, Ledger } from "./ledger.ts";
import { isDone, isUnderWay, type Operation } from "./operation.ts";
import type { Runner } from "./runner.ts";

const MAX_TITLE_LENGTH = 100;

const UUID = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/;

/** One change of state, as a waiter reports it. */
export type ProgressEvent = { operation: string } & JobProgress;

export interface OperationsOptions extends Pick<Context, "cwd" | "env" | "secrets"> {
  local: Runner;
  /** Connects when it is first needed. */
  cluster?: () => Promise<Runner>;
  /** The head under which operations are started. `belay` sees those of every program, and another only its own. */
  program: string;
  /** The words that lead to that program's `operations` commands. */
  commandLine: readonly string[];
  /** Kinds of operation that this caller may not see. */
  hiddenKinds?: readonly string[];
}

export interface ListFilter {
  active?: boolean;
  kind?: string;
}

/** The id in a name, in a `logsUri`, or by itself. */
function idIn(name: string): string | undefined {
  return new RegExp(`(?:^|/)(${UUID.source})(?:$|\\.log$|/logs$)`).exec(name.trim().toLowerCase())?.[1];
}

/** There is no event for the end, which the document on stdout tells of. */
function eventsSince(seen: OperationEntry | undefined, entry: OperationEntry): ProgressEvent[] {
  const count = entry.stepCount - (seen?.stepCount ?? 0);
  const steps = count ? entry.steps.slice(-count) : [];
  // The first event comes at once, so that a caller who is cut off has the name.
  if (!seen && steps.length === 0 && entry.status === "queued") steps.push({ state: "queued" });
  return steps.map((step) => ({ operation: nameOf(entry), ...step }));
}

/** What a command can do with operations, wherever they run. */
export class Operations {
  readonly #local: Ledger;
  #cluster: Promise<Ledger> | undefined;

  constructor(private readonly site: OperationsOptions) {
    this.#local = new Ledger(site.local);
  }

  /** Where a job goes unless it is `local`. */
  async #main(): Promise<Ledger> {
    this.#cluster ??= this.site.cluster?.().then((runner) => new Ledger(runner));
    return this.#cluster ?? this.#local;
  }

  /** The records and artifacts that jobs will see. */
  shared(): Promise<Shared> {
    return this.#main();
  }

  /** This machine's own, even when there is a cluster. */
  get local(): Shared {
    return this.#local;
  }

  /** A line that runs one of this program's `operations` commands. */
  command(...words: string[]): string {
    return shellLine([...this.site.commandLine, ...words]);
  }

  #isVisible({ program, kind }: OperationEntry): boolean {
    const { program: self, hiddenKinds = [] } = this.site;
    return (self === "belay" || self === program) && !hiddenKinds.includes(kind);
  }

  async #find(name: string): Promise<{ ledger: Ledger; entry: OperationEntry }> {
    const id = idIn(name);
    const retry = this.command("list");
    if (!id)
      throw new CLIError(
        "NOT_FOUND",
        `There is no operation '${name}'. A name looks like operations/<uuid>.`,
        { retry },
      );
    const here = await this.#local.read(id);
    const ledger = here ? this.#local : await this.#main();
    const entry = here ?? (await ledger.read(id));
    if (entry && this.#isVisible(entry)) return { ledger, entry };
    throw new CLIError("NOT_FOUND", `There is no ${nameOf({ id })}.`, { retry });
  }

  #show({ runner }: Ledger, entry: OperationEntry): Operation {
    const { id, title, status, outcome, error, steps } = entry;
    const name = nameOf(entry);
    const fields = Object.entries(outcome).filter(([, value]) => !Array.isArray(value) || value.length);
    const next = { succeeded: outcome.next, failed: this.command("logs", name) }[status as string];
    return {
      name,
      title,
      done: isDone(status),
      status,
      notes: steps.at(-1)?.state === status ? steps.at(-1)?.notes : undefined,
      ...Object.fromEntries(fields),
      warnings: entry.warnings,
      error,
      retry: status === "waiting" ? String(error?.details?.approve ?? error?.retry) : undefined,
      logsUri: runner.logsUri(id),
      next: isUnderWay(status) ? this.command("wait", name) : next,
    };
  }

  #redactTitle(title: string): string {
    const { env, cwd, secrets } = this.site;
    return new Redactor(secretsAround({ env, secrets, root: projectRoot(cwd, env) })).redactOutput(title);
  }

  /** Resolves once the job is stored, and will be done whatever becomes of this process. */
  async start(request: JobRequest, { unattended = false } = {}): Promise<Operation> {
    const { kind, input, lanes = [], repeatable = false, consent, handoff } = request;
    const ledger = request.local ? this.#local : await this.#main();
    if (unattended && ledger.runner.endsWithCaller)
      throw new UsageError("No record of the work would last in this sandbox. Leave out --async.");
    const entry: OperationEntry = {
      id: process.getBuiltinModule("node:crypto").randomUUID(),
      title: ellipsize(oneLine(this.#redactTitle(request.title)), MAX_TITLE_LENGTH),
      kind,
      program: this.site.program,
      input,
      lanes,
      repeatable,
      createdAt: new Date().toISOString(),
      status: "queued",
      attempt: 0,
      steps: [],
      stepCount: 0,
      outcome: {},
    };
    if (request.warnings?.length) entry.warnings = request.warnings;
    if (consent) entry.consent = { needs: consent, binding: bindingOf(entry, consent) };
    let stored = entry;
    async function save(dispatched: OperationEntry) {
      stored = dispatched;
      await ledger.records.put(ENTRIES, entry.id, stored);
      await joinLanes(ledger, stored);
    }
    await ledger.runner.dispatch(entry, save, handoff);
    return this.#show(ledger, stored);
  }

  /** Gives a new worker to the operation that is waiting for this approval, and resolves to its name, if there is one. */
  async resume(approval: string, handoff: JsonObject): Promise<string | undefined> {
    const ledger = this.#local;
    const entry = (await ledger.list()).find((each) => approvalOf(each) === approval);
    if (!entry) return undefined;
    async function save({ id, worker }: OperationEntry) {
      await ledger.change(id, (now) => {
        if (approvalOf(now) !== approval)
          throw new CLIError("NOT_FOUND", `Approval ${approval} has been answered already.`);
        return { ...now, status: "queued", worker, error: undefined, steps: [] };
      });
    }
    await ledger.runner.dispatch(entry, save, handoff);
    return nameOf(entry);
  }

  async describe(name: string): Promise<Operation> {
    const { ledger, entry } = await this.#find(name);
    return this.#show(ledger, entry);
  }

  /** Newest first. */
  async list({ active, kind }: ListFilter = {}): Promise<(Operation & { createdAt: string })[]> {
    const found = [];
    for (const ledger of new Set([this.#local, await this.#main()])) {
      const wanted = (await ledger.list()).filter(
        (entry) =>
          this.#isVisible(entry) && (kind ?? entry.kind) === entry.kind && !(active && isDone(entry.status)),
      );
      found.push(...wanted.map((entry) => ({ ...this.#show(ledger, entry), createdAt: entry.createdAt })));
    }
    return found.sort((left, right) => right.createdAt.localeCompare(left.createdAt));
  }

  /** Resolves when it is done, or waiting for a person. `signal` ends the wait alone. */
  async wait(
    name: string,
    signal: AbortSignal,
    report: (event: ProgressEvent) => void = () => {},
    warn: (message: string) => void = () => {},
  ): Promise<Operation> {
    const { ledger, entry: first } = await this.#find(name);
    let seen: OperationEntry | undefined;
    for await (const entry of ledger.follow(first.id, signal)) {
      for (const warning of entry.warnings?.slice(seen?.warnings?.length) ?? []) warn(warning);
      for (const event of eventsSince(seen, entry)) report(event);
      if (!isUnderWay(entry.status)) return this.#show(ledger, entry);
      seen = entry;
    }
    return this.describe(name);
  }

  /** Resolves when the work has stopped. One that is done already is left as it is. */
  async cancel(name: string, signal: AbortSignal): Promise<Operation> {
    const { ledger, entry } = await this.#find(name);
    const changed = await ledger.change(entry.id, (now) =>
      now.status === "running" ? { ...now, cancelling: true } : ended(now, "cancelled", cancelledError()),
    );
    if (isDone(changed.status)) await leaveLanes(ledger, changed);
    const approval = approvalOf(entry);
    if (approval) ledger.runner.approvals?.withdraw(approval);
    return this.wait(name, signal);
  }

  /** The whole log so far, as it was masked when it was written. */
  async logs(name: string): Promise<string> {
    const { ledger, entry } = await this.#find(name);
    return ledger.runner.store.readLog(entry.id);
  }

  /** Yields the log so far, and then what is added, until the operation is done or needs a person. */
  async *followLog(name: string, signal: AbortSignal): AsyncGenerator<string> {
    const { ledger, entry } = await this.#find(name);
    let shown = 0;
    for await (const { status } of ledger.follow(entry.id, signal)) {
      const log = await ledger.runner.store.readLog(entry.id);
      if (log.length > shown) yield log.slice(shown);
      shown = log.length;
      if (!isUnderWay(status)) return;
    }
  }

  async close(): Promise<void> {
    await (await this.#cluster?.catch(() => undefined))?.runner.close();
  }
}
