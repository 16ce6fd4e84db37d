// What every delivery command starts from: the project here, and what is stored about it.

import { dirname, join } from "node:path";
import { inAgentShell } from "../../consent/judge.ts";
import { CLIError, configError, errorCode } from "../../core/errors.ts";
import type { CodeSource } from "../../delivery/checkout.ts";
import {
  chooseEnvironment,
  type DeliveryScope,
  type Environment,
  qualifiedName,
  type Service,
} from "../../delivery/context.ts";
import { followUp, type StepInput } from "../../delivery/job.ts";
import { DEPLOYED_FILE, Repository, type Revision, shortCommit } from "../../delivery/repository.ts";
import { ProductStore } from "../../delivery/store.ts";
import { withOperations } from "../../operations/open.ts";
import type { Operations } from "../../operations/operations.ts";
import { hasCluster } from "../../operations/variables.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { readManifest } from "../../project/manifest.ts";
import { placeOf } from "../../project/place.ts";
import { contextOf, trustedStanding, trustsService } from "../../project/service-trust.ts";
import { type Grants, Trust, trustRequired } from "../../project/trust.ts";
import { findProduct, peekProduct, writtenName } from "./product-key.ts";

type StoreWork<Result> = (store: ProductStore, operations: Operations) => Promise<Result>;

export type DeliveryInvocation<Flags = object> = Omit<CLIInvocation, "flags"> & { flags: Flags };

/** An environment as the gate sees it. */
export interface Guarded extends Environment {
  /** The store has it as production, and nothing else does. Its next change brings the store into line. */
  isDemoted: boolean;
}

/** The project that a delivery command acts on, with its trust and its store. */
export class DeliveryProject {
  /** What a follow-up command must repeat. */
  readonly flags: string[];
  #key: string | undefined;

  constructor(
    readonly inv: DeliveryInvocation,
    readonly context: DeliveryScope,
    readonly trust: Trust,
  ) {
    this.flags = inv.globals.cwd !== undefined || inv.overMcp ? ["--cwd", inv.cwd] : [];
  }

  command(...words: string[]): string {
    return followUp(this, ...words);
  }

  /** The `belay.yaml` that there is, or where a new one goes. */
  get file(): string {
    return this.context.file ?? join(this.trust.root, "belay.yaml");
  }

  get deployedFile(): string {
    return join(dirname(this.file), DEPLOYED_FILE);
  }

  /** Names the product in the store, once that has been opened. Every clone that gives the same names shares it. */
  get key(): string {
    if (this.#key === undefined) throw new Error("The store has not been opened.");
    return this.#key;
  }

  /** Names it in this machine's own store. */
  async localKey({ local }: Operations): Promise<string> {
    const written = writtenName(this.context);
    if (hasCluster(this.inv.env)) return peekProduct(local, dirname(this.file), written);
    const { key, former } = await findProduct(local, dirname(this.file), written);
    if (former !== undefined) {
      const adopt = this.command("context", "adopt", former);
      this.inv.warn(
        `What was stored for this folder is under its former name, ${former}. If it is the same product, put the name back, or run '${adopt}' before you store anything else.`,
      );
    }
    return key;
  }

  async #findKey(operations: Operations): Promise<string> {
    if (hasCluster(this.inv.env)) {
      const written = writtenName(this.context);
      if (written) return written;
      throw configError(
        this.file,
        'give "organisation" and "product", by which the cluster knows this project.',
      );
    }
    const key = await this.localKey(operations);
    // Without the key they stay as they are, and whatever changes them says what to do.
    await new ProductStore(operations.local, key).encryptPlainValues().catch((error) => {
      if (errorCode(error) !== "KEY_MISSING") throw error;
    });
    return key;
  }

  /** In Belay's sandbox its folder is an empty stand-in, where a deploy would find no state and a change be lost. */
  get isStoreHidden(): boolean {
    return inAgentShell(this.inv.env) && Boolean(this.inv.env.SANDBOX_RUNTIME);
  }

  #requireStore(): void {
    if (!this.isStoreHidden) return;
    const message =
      "The agent's sandbox hides Belay's versions, variables and trust, so this cannot run in it.";
    throw new CLIError("PERMISSION_DENIED", message, {
      agent: "Nothing ran. Ask the person to run it themselves.",
    });
  }

  withStore<Result>(work: StoreWork<Result>, { onlyLooks = false } = {}): Promise<Result> {
    this.#requireStore();
    return withOperations(this.inv, async (operations) => {
      this.#key ??= await this.#findKey(operations);
      return work(new ProductStore(await operations.shared(), this.#key, onlyLooks), operations);
    });
  }

  /** For a command that only shows what is stored, which a machine without the cluster's key may do too. */
  lookInStore<Result>(work: StoreWork<Result>): Promise<Result> {
    return this.withStore(work, { onlyLooks: true });
  }

  /** Taking `production: true` out of `belay.yaml` does not open the gate. */
  async environment(store: ProductStore, typed: string | undefined): Promise<Guarded> {
    const declared = chooseEnvironment(this.context, typed);
    const standing = trustedStanding(this.trust, this.context, declared.id);
    const isMarked = declared.production || standing === "production";
    const isDemoted = !isMarked && (await store.environment(declared.id)).production;
    return { ...declared, production: isMarked || (isDemoted && standing !== "demoted"), isDemoted };
  }

  /** As `environment`, for a command that may meet the gate. Once it has been refused, an edit must not help it. */
  async guardedEnvironment(store: ProductStore, typed: string | undefined): Promise<Guarded> {
    const environment = await this.environment(store, typed);
    if (environment.production) await store.markProduction(environment.id, true);
    return environment;
  }

  /** Those that `-e` names, each once and in order, else the only one. */
  async guardedEnvironments(store: ProductStore, typed: readonly string[]): Promise<Guarded[]> {
    const environments: Guarded[] = [];
    for (const id of typed.length ? new Set(typed) : [undefined])
      environments.push(await this.guardedEnvironment(store, id));
    return environments;
  }

  requireTrust(service: Service): void {
    this.#requireStore();
    if (trustsService(this.trust, this.context, service)) return;
    const retry = this.command("trust");
    const message = `The commands of '${service.id}' wait for trust in ${this.trust.waiting.at(-1)}. Review them, then run '${retry}', or pass --trust for one run.`;
    throw trustRequired(message, retry);
  }

  repository(): Repository {
    const { env, signal } = this.inv;
    return new Repository({ cwd: dirname(this.file), env, signal });
  }

  /** Where a worker gets the commit. A cluster's workers fetch from the remote, if there is one. */
  async source(repository: Repository, commit: string, path: string): Promise<CodeSource> {
    const url = hasCluster(this.inv.env) ? await repository.remoteUrl() : undefined;
    return { repository: url ?? repository.root, commit, path };
  }

  /** The commit that a define or a build starts from, and what work it leaves out: in `folder`, or anywhere. */
  async chooseSource(service: Service, revision: Revision, folder?: string) {
    if (this.#key === undefined) await this.withStore(async () => {});
    const repository = this.repository();
    const commit = await repository.choose(revision);
    const source = await this.source(repository, commit, repository.pathOf(service.folder));
    if (source.repository !== repository.root && !(await repository.isPushed(commit))) {
      const message = `The cluster's workers cannot fetch ${shortCommit(commit)}, because it has not been pushed.`;
      throw new CLIError("NOT_PUSHED", message, { retry: "git push" });
    }
    const [branch, leftOut] = await Promise.all([
      repository.branchOf(commit, revision),
      repository.leftOut(commit, revision, repository.pathOf(folder ?? service.folder), folder === undefined),
    ]);
    return { source, branch, leftOut };
  }

  stepInput(service: Service, source: CodeSource): StepInput {
    const { key, flags, context } = this;
    return {
      key,
      flags,
      source,
      service: service.id,
      name: qualifiedName(context, service),
      config: service.config,
    };
  }

  lane(kind: "services" | "environments", id: string): string {
    return `${this.key}/${kind}/${id}`;
  }
}

/** `given` is as for `Trust`. */
export async function openDeliveryProject(
  inv: DeliveryInvocation,
  given: boolean | Grants,
): Promise<DeliveryProject> {
  const { cwd, root, env } = placeOf(inv);
  return new DeliveryProject(inv, contextOf(cwd, await readManifest(cwd)), new Trust(root, env, given));
}

/** Call it only once the gate has been passed. */
export async function completeDemotion(store: ProductStore, { id, isDemoted }: Guarded): Promise<void> {
  if (isDemoted) await store.markProduction(id, false);
}

/** An environment in a question. */
export function describeEnvironment({ id, production, isDemoted }: Guarded): string {
  if (!production) return id;
  return `${id} (${isDemoted ? "production until now: belay.yaml no longer marks it so" : "production"})`;
}
