import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { amend, CLIError, EXIT, toCLIError, toEnvelope } from "../core/errors.ts";
import type { Env } from "../core/host.ts";
import { type JsonObject, own } from "../core/json.ts";
import { looksSecret, Secrets } from "../core/secrets.ts";
import { bindingOf, ENTRIES, type Entry, ended, nameOf, withSteps } from "./entry.ts";
import type { Job, JobKinds } from "./job.ts";
import { JobOutput } from "./job-output.ts";
import { leaveLanes } from "./lanes.ts";
import { cancelledError, type Ledger } from "./ledger.ts";
import type { Outcome } from "./operation.ts";
import { hideClusterPassword } from "./variables.ts";

const CONSENT_LIFE_MS = 24 * 3_600_000;

/** The process that does a job. */
export interface Worker {
  /** What `Runner.isAlive` knows it by. */
  id: string;
  kinds: JobKinds;
  env: Env;
  /** Aborts when it is told to stop. */
  signal: AbortSignal;
  handoff?: JsonObject;
}

function checkConsent(entry: Entry): void {
  const { consent, createdAt } = entry;
  if (!consent) return;
  if (consent.binding !== bindingOf(entry, consent.needs))
    throw new CLIError("CONSENT_MISMATCH", "This is not the job that a person consented to. Nothing ran.");
  if (Date.now() - Date.parse(createdAt) > CONSENT_LIFE_MS)
    throw new CLIError("APPROVAL_EXPIRED", "Consent was given over a day ago. Nothing ran. Start it again.");
}

/** One run of one job, from `running` to whatever comes of it. */
class Attempt {
  readonly #secrets = new Secrets();
  readonly #stopping = new AbortController();
  readonly #output: JobOutput;
  #folder: string | undefined;

  constructor(
    private readonly ledger: Ledger,
    private readonly entry: Entry,
    private readonly worker: Worker,
  ) {
    for (const [name, value] of Object.entries(worker.env)) if (value && looksSecret(name)) this.#mask(value);
    hideClusterPassword(worker.env, this.#secrets);
    this.#output = new JobOutput(this.#secrets, {
      log: (text) => ledger.runner.store.appendLog(entry.id, text),
      steps: (steps) => this.#change((now) => withSteps(now, steps)),
    });
  }

  #mask(value: string): void {
    for (const part of [value, ...value.split("\n").map((line) => line.trim())]) this.#secrets.add(part);
  }

  #holds({ status, attempt }: Entry): boolean {
    return status === "running" && attempt === this.entry.attempt;
  }

  /** A worker that was given up for dead changes nothing. */
  #change(change: (entry: Entry) => Entry): Promise<Entry> {
    return this.ledger.change(this.entry.id, (now) => (this.#holds(now) ? change(now) : now));
  }

  #stopIfUnwanted(now: Entry | undefined): void {
    if (!now || !this.#holds(now))
      this.#stopping.abort(new CLIError("WORKER_LOST", "This worker was given up for dead."));
    else if (now.cancelling) this.#stopping.abort(cancelledError());
  }

  #laidOver(entry: Entry, outcome: Outcome): Entry {
    return { ...entry, outcome: { ...entry.outcome, ...this.#secrets.redact(outcome) } };
  }

  #job(signal: AbortSignal): Job<never> {
    const { ledger, entry, worker } = this;
    const env = Object.entries(worker.env).filter(([name]) => !name.startsWith("BELAY_CLUSTER_"));
    return {
      name: nameOf(entry),
      input: entry.input as never,
      consent: entry.consent?.needs,
      handoff: worker.handoff,
      attempt: entry.attempt,
      env: Object.fromEntries(env),
      signal,
      secrets: this.#secrets,
      records: ledger.records,
      artifacts: ledger.artifacts,
      mask: (value) => this.#mask(value),
      folder: () => {
        this.#folder ??= realpathSync(mkdtempSync(join(tmpdir(), "belay-job-")));
        return this.#folder;
      },
      progress: (notes, share) => this.#output.step({ notes, ...share }),
      log: (text) => this.#output.log(text),
      logStream: () => this.#output.stream(),
      report: async (outcome) => void (await this.#change((now) => this.#laidOver(now, outcome))),
      forbidRepeat: async () => {
        this.#stopIfUnwanted(await this.#change((now) => ({ ...now, repeatable: false })));
        signal.throwIfAborted();
      },
    };
  }

  async #work(): Promise<Outcome> {
    const { kind } = this.entry;
    checkConsent(this.entry);
    const load = own(this.worker.kinds, kind);
    if (!load)
      throw new CLIError("BACKEND_OUTDATED", `This worker knows no '${kind}' job. Upgrade Belay on it.`);
    const signal = AbortSignal.any([this.#stopping.signal, this.worker.signal]);
    const run = await load();
    signal.throwIfAborted();
    return run(this.#job(signal));
  }

  #afterFailure(now: Entry, error: CLIError): Entry {
    if (now.cancelling || this.worker.signal.aborted) return this.ledger.abandoned(now);
    const { error: shown } = this.#secrets.redact(toEnvelope(error));
    // Only a parked agent has left behind what it takes to go on.
    const isParked = error.exitCode === EXIT.needsPerson && error.details?.approvalId !== undefined;
    if (isParked) return { ...now, status: "waiting", worker: undefined, error: shown };
    return ended(now, "failed", amend(error, shown));
  }

  /** How the work leaves the entry. */
  async #ending(): Promise<(now: Entry) => Entry> {
    try {
      const outcome = await this.#work();
      return (now) => ended(this.#laidOver(now, outcome), "succeeded");
    } catch (thrown) {
      const error = toCLIError(thrown);
      this.#output.log(`${error.code}: ${error.message}`);
      return (now) => this.#afterFailure(now, error);
    }
  }

  async run(): Promise<Entry> {
    const { ledger, entry } = this;
    const look = () =>
      ledger.records.get<Entry>(ENTRIES, entry.id).then(
        (now) => this.#stopIfUnwanted(now),
        () => {},
      );
    const unwatch = await ledger.runner.store.watch(ENTRIES, entry.id, look);
    await look();
    const ending = await this.#ending();
    unwatch();
    await this.#output.close();
    try {
      return await this.#change(ending);
    } finally {
      if (this.#folder) rmSync(this.#folder, { recursive: true, force: true });
    }
  }
}

/** Runs a job whose turn has come, unless it is no longer `from`. Resolves to the entry as that leaves it. */
export async function attempt(
  ledger: Ledger,
  id: string,
  worker: Worker,
  from: "queued" | "waiting" = "queued",
): Promise<Entry> {
  let isOurs = false;
  const entry = await ledger.change(id, (now) => {
    isOurs = now.status === from;
    if (!isOurs) return now;
    return { ...now, status: "running", attempt: now.attempt + 1, worker: worker.id, error: undefined };
  });
  const last = isOurs && entry.status === "running" ? await new Attempt(ledger, entry, worker).run() : entry;
  if (last.endedAt) await leaveLanes(ledger, last);
  return last;
}
