import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { redactorFor } from "../auth/surroundings.ts";
import { sleep } from "../core/abort.ts";
import type { Crashes } from "../core/crashes.ts";
import { amend, CLIError, errorCode, toCLIError, toEnvelope } from "../core/errors.ts";
import { type JsonObject, mapStrings, own } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import { DAY_MS } from "../core/limits.ts";
import type { Redactor } from "../core/redaction/redactor.ts";
import { Secrets } from "../core/secrets.ts";
import { bindingOf, ENTRIES, ended, nameOf, type OperationEntry, signedFacts, withSteps } from "./entry.ts";
import type { Job, JobKinds } from "./job.ts";
import { JobOutput } from "./job-output.ts";
import { cancelledError, type Ledger } from "./ledger.ts";
import type { JobOutcome } from "./operation.ts";
import { AGENT_KIND } from "./options.ts";
import { hideClusterSecrets, mask } from "./variables.ts";

const CONSENT_LIFE_MS = DAY_MS;

/** An announcement of a cancellation is lost if the connection is down just then. */
const LOOK_AGAIN_MS = 2000;

const END_TRIES = 10;
const END_PAUSE_MS = 1000;

/** The process that does a job. */
export interface Worker {
  /** What `Runner.isAlive` knows it by. */
  id: string;
  kinds: JobKinds;
  env: Env;
  /** Aborts when it is told to stop. */
  signal: AbortSignal;
  /** Aborts when it is told to hand back what is repeatable, and to finish the rest. */
  draining?: AbortSignal;
  handoff?: JsonObject;
  /** Present when the process does this job alone, so that a crash is the job's failure. */
  crashes?: Crashes;
}

function checkConsent(entry: OperationEntry): void {
  const { consent, createdAt } = entry;
  if (!consent) return;
  if (consent.binding !== bindingOf(entry, consent.needs))
    throw new CLIError("CONSENT_MISMATCH", "This is not the job that a person consented to. Nothing ran.");
  if (Date.now() - Date.parse(createdAt) > CONSENT_LIFE_MS)
    throw new CLIError("APPROVAL_EXPIRED", "Consent was given over a day ago. Nothing ran. Start it again.");
}

/** Whoever can write to a cluster's server can store any entry there, but cannot sign it. */
async function checkSignature(entry: OperationEntry, { keys }: Ledger): Promise<void> {
  if (!keys.isCluster || (await keys.current()).hasSigned(signedFacts(entry), entry.signature)) return;
  const message =
    "This job is not signed with the cluster's key: it was changed on the server, or queued by an earlier Belay or under an earlier key. Nothing ran.";
  throw new CLIError("NOT_SIGNED", message);
}

/** One run of one job, from `running` to whatever comes of it. */
class Attempt {
  readonly #secrets = new Secrets();
  readonly #redactor: Redactor;
  readonly #stopping = new AbortController();
  readonly #output: JobOutput;
  #folder: string | undefined;
  #isRepeatable: boolean;

  constructor(
    private readonly ledger: Ledger,
    private readonly entry: OperationEntry,
    private readonly worker: Worker,
  ) {
    hideClusterSecrets(worker.env, this.#secrets);
    this.#redactor = redactorFor({ env: worker.env, secrets: this.#secrets });
    this.#isRepeatable = entry.repeatable;
    this.#output = new JobOutput(this.#redactor, {
      log: (text) => ledger.runner.store.appendLog(entry.id, text),
      steps: (steps) => this.#change((now) => withSteps(now, steps)),
    });
  }

  #holds({ status, attempt }: OperationEntry): boolean {
    return status === "running" && attempt === this.entry.attempt;
  }

  /** A worker that was given up for dead changes nothing. */
  #change(change: (entry: OperationEntry) => OperationEntry): Promise<OperationEntry> {
    return this.ledger.change(this.entry.id, (now) => (this.#holds(now) ? change(now) : now));
  }

  #stopIfUnwanted(now: OperationEntry | undefined): void {
    if (!now || !this.#holds(now))
      this.#stopping.abort(new CLIError("WORKER_LOST", "This worker was given up for dead."));
    else if (now.cancelling) this.#stopping.abort(cancelledError());
  }

  #laidOver(entry: OperationEntry, outcome: JobOutcome): OperationEntry {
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
      keys: ledger.keys,
      mask: (value) => mask(value, this.#secrets),
      maskFilesIn: (folder) => {
        this.#redactor.files.addFolder(folder);
        this.#redactor.files.look();
      },
      folder: () => {
        this.#folder ??= realpathSync(mkdtempSync(join(tmpdir(), "belay-job-")));
        return this.#folder;
      },
      progress: (notes, share) => this.#output.step(notes, share),
      log: (text) => this.#output.log(text),
      logStream: () => this.#output.stream(),
      report: async (outcome) => void (await this.#change((now) => this.#laidOver(now, outcome))),
      warn: async (message) => {
        const text = this.#redactor.redactOutput(message);
        this.#output.log(text);
        await this.#change((now) => ({ ...now, warnings: [...new Set([...(now.warnings ?? []), text])] }));
      },
      forbidRepeat: async () => {
        signal.throwIfAborted();
        this.#isRepeatable = false;
        this.#stopIfUnwanted(await this.#change((now) => ({ ...now, repeatable: false })));
        signal.throwIfAborted();
      },
    };
  }

  async #work(): Promise<JobOutcome> {
    const { kind } = this.entry;
    checkConsent(this.entry);
    await checkSignature(this.entry, this.ledger);
    const load = own(this.worker.kinds, kind);
    if (!load)
      throw new CLIError("BACKEND_OUTDATED", `This worker knows no '${kind}' job. Upgrade Belay on it.`);
    const signal = AbortSignal.any([this.#stopping.signal, this.worker.signal]);
    const run = await load();
    signal.throwIfAborted();
    const running = run(this.#job(signal));
    return this.worker.crashes?.guard(running) ?? running;
  }

  #afterFailure(now: OperationEntry, error: CLIError): OperationEntry {
    const { signal } = this.worker;
    // A crash aborts the worker's signal too, but is a failure with a cause to show.
    const wasStopped =
      this.#stopping.signal.aborted || (signal.aborted && errorCode(signal.reason) !== "FAILED");
    if (now.cancelling || wasStopped) return this.ledger.abandoned(now);
    const { error: shown } = mapStrings(toEnvelope(error), (text) => this.#redactor.redactOutput(text));
    // Only a parked agent has left behind what it takes to go on.
    if (error.details?.approvalId && now.kind === AGENT_KIND)
      return { ...now, status: "waiting", worker: undefined, error: shown };
    return ended(now, "failed", amend(error, shown));
  }

  /** How the work leaves the entry. */
  async #ending(): Promise<(now: OperationEntry) => OperationEntry> {
    try {
      const outcome = await this.#work();
      return (now) => ended(this.#laidOver(now, outcome), "succeeded");
    } catch (thrown) {
      const error = toCLIError(thrown);
      this.#output.log(`${error.code}: ${error.message}`);
      return (now) => this.#afterFailure(now, error);
    }
  }

  /** Stops the job when it is cancelled, taken over or handed back. Resolves to how to stop watching. */
  async #watch(): Promise<() => void> {
    const { ledger, entry, worker } = this;
    const look = () =>
      ledger.records.get<OperationEntry>(ENTRIES, entry.id).then(
        (now) => this.#stopIfUnwanted(now),
        () => {},
      );
    const handBack = () => this.#isRepeatable && this.#stopping.abort(worker.draining?.reason);
    const unwatch = await ledger.runner.store.watch(ENTRIES, entry.id, look);
    const timer = setInterval(look, LOOK_AGAIN_MS);
    worker.draining?.addEventListener("abort", handBack);
    if (worker.draining?.aborted) handBack();
    await look();
    return () => {
      worker.draining?.removeEventListener("abort", handBack);
      clearInterval(timer);
      unwatch();
    };
  }

  /** A deploy that has succeeded should not be reported lost because the server was restarting just then. */
  async #end(ending: (now: OperationEntry) => OperationEntry): Promise<OperationEntry> {
    for (let tries = 1; tries < END_TRIES; tries++) {
      const entry = await this.#change(ending).catch(() => sleep(END_PAUSE_MS, this.worker.signal));
      if (entry) return entry;
    }
    return this.#change(ending);
  }

  async run(): Promise<OperationEntry> {
    const unwatch = await this.#watch();
    const ending = await this.#ending();
    unwatch();
    await this.#output.close();
    // A folder that cannot be removed is no reason to lose the outcome.
    if (this.#folder) await rm(this.#folder, { recursive: true, force: true }).catch(() => {});
    return this.#end(ending);
  }
}

/** Runs a job whose turn has come, unless it is no longer queued. Resolves to the entry as that leaves it. */
export async function attempt(ledger: Ledger, id: string, worker: Worker): Promise<OperationEntry> {
  // Upkeep comes first, so that nothing is written once the operation is seen to be done.
  await ledger.forgetOld().catch(() => {});
  const entry = await ledger.change(id, (now) => {
    if (now.status !== "queued") return now;
    return withSteps({ ...now, status: "running", attempt: now.attempt + 1, worker: worker.id }, [
      { state: "running" },
    ]);
  });
  const isOurs = entry.status === "running" && entry.worker === worker.id;
  return isOurs ? new Attempt(ledger, entry, worker).run() : entry;
}
