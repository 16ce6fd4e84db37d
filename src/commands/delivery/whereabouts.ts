// Compares what the repository says of an environment with what is stored here, and keeps the two in step.

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { CLIError } from "../../core/errors.ts";
import { own } from "../../core/formats/json.ts";
import { here } from "../../core/process/mark.ts";
import type { CodeSource } from "../../delivery/checkout.ts";
import type { DeployConfig } from "../../delivery/config.ts";
import {
  type DeployedEntry,
  hasExternalState,
  parseDeployed,
  readDeployed,
  setDeployed,
} from "../../delivery/deployed-file.ts";
import { commitTree, workingTree } from "../../delivery/plan-code.ts";
import { DEPLOYED_FILE } from "../../delivery/repository.ts";
import { type Deployment, ProductStore } from "../../delivery/store.ts";
import { variablesFor } from "../../delivery/values.ts";
import type { Operations } from "../../operations/operations.ts";
import { CLUSTER_VARIABLE, hasCluster } from "../../operations/variables.ts";
import type { DeliveryProject, Guarded } from "./open.ts";

export const COMMIT_IT = `Commit and push ${DEPLOYED_FILE}, so that no other machine takes its deploy for the first.`;

/** Whether anything was ever applied, by this store's account. */
const wasTried = ({ version, attempt, state }: Deployment) => Boolean(version ?? attempt ?? state);

/** One service in one environment. */
export class Whereabouts {
  readonly #name: string;
  #state: DeployedEntry["state"] = "machine";
  #isNew = false;
  /** The repository says that it exists, and this store has never deployed it. */
  isFromElsewhere = false;

  constructor(
    private readonly site: DeliveryProject,
    private readonly service: string,
    readonly environment: Guarded,
  ) {
    this.#name = `${environment.id}/${service}`;
  }

  /** Other machines can deploy it, and this one's store would not hear of that. */
  get isSharedUnseen(): boolean {
    return this.#state === "external" && !hasCluster(this.site.inv.env);
  }

  #refusal(problem: string, retry = "belay docs dbd"): CLIError {
    return new CLIError("STATE_MISSING", `${problem} Nothing ran.`, { retry });
  }

  /** Its entry in the working tree's file. */
  #localEntry(): DeployedEntry | undefined {
    return own(readDeployed(this.site.deployedFile), this.#name);
  }

  /** Another machine's entry, which a branch lacks that was made before that deploy. */
  async #pushedEntry({
    id,
    forgottenId,
  }: Pick<Deployment, "id" | "forgottenId">): Promise<DeployedEntry | undefined> {
    const { deployedFile } = this.site;
    const texts = await this.site.repository().pushedCopies(deployedFile);
    const entries = texts.map((text) => own(parseDeployed(text, `The pushed ${DEPLOYED_FILE}`), this.#name));
    return entries.find((entry) => entry && entry.id !== id && entry.id !== forgottenId);
  }

  #elsewhereError({ state, host }: DeployedEntry, deploy: DeployConfig): CLIError {
    const { site, service } = this;
    const { id } = this.environment;
    const cluster = `set ${CLUSTER_VARIABLE} there and run 'belay context adopt', which moves it to a cluster`;
    const other = deploy.run
      ? 'If the script needs nothing from earlier deploys, give it "stateless: true" and deploy once from there'
      : "Or add an OpenTofu backend and deploy once from there, which moves the state into it";
    const advice = {
      machine: `on the machine that deployed it (${host}), in Belay's data folder. To share it, ${cluster}. ${other}. If this folder has moved or the product was renamed, run 'belay context adopt OLD'.`,
      cluster: hasCluster(site.inv.env)
        ? "on another cluster, or under another product's name."
        : `on a cluster. Set ${CLUSTER_VARIABLE} to it.`,
      external: "in an OpenTofu backend or with a stateless script, which this version does not have.",
    }[state];
    const forget = site.command("teardown", service, "-e", id, "--forget");
    return this.#refusal(
      `${DEPLOYED_FILE} says that ${service} exists in ${id}, and that its state is not here but ${advice} If what was deployed is gone, '${forget}' starts again.`,
    );
  }

  /** Each `ENVIRONMENT/SERVICE` that exists, by the account of the repository or of the store. */
  async #existing(store: ProductStore): Promise<string[]> {
    const names = Object.keys(readDeployed(this.site.deployedFile));
    for (const { environment, service } of await store.deployed()) {
      const { version } = await store.deployment(environment, service);
      const build = version === undefined ? undefined : await store.version("builds", service, version);
      // A product's services may be in several repositories, whose files know nothing of each other.
      if (build && (await this.site.repository().has(build.commit))) names.push(`${environment}/${service}`);
    }
    return names;
  }

  /** An id that was changed in `belay.yaml` leaves its deployment behind under the old one. */
  async #checkNotRenamed(store: ProductStore): Promise<void> {
    const { site, service, environment } = this;
    const { services, environments } = site.context;
    for (const [where = "", what = ""] of (await this.#existing(store)).map((name) => name.split("/"))) {
      const mayBeThisService = what === service || !services.some(({ id }) => id === what);
      const mayBeHere = where === environment.id || !environments.some(({ id }) => id === where);
      if (mayBeThisService && mayBeHere)
        throw this.#refusal(
          `${what} exists in ${where}, which belay.yaml no longer has. If that is a renaming, this deploy would create it all again: put the old id back, as you must to tear it down too. If it is gone, run '${site.command("teardown", what, "-e", where, "--forget")}'.`,
        );
    }
  }

  /** For a deploy that neither the repository nor the store knows of. */
  async #checkIsFirst(store: ProductStore, operations: Operations): Promise<void> {
    const { site, service, environment } = this;
    await this.#checkNotRenamed(store);
    if (this.#state === "cluster") {
      const local = new ProductStore(operations.local, await site.localKey(operations));
      if (wasTried(await local.deployment(environment.id, service)))
        throw this.#refusal(
          `${service} was deployed to ${environment.id} from this machine, and the cluster lacks its state. Copy it there first.`,
          site.command("context", "adopt"),
        );
    }
    if (this.#state === "machine" && environment.production && /^(true|1)$/i.test(site.inv.env.CI ?? ""))
      throw this.#refusal(
        `This looks like the first deploy of ${service} to ${environment.id}, and its state would be lost with this CI machine. Use a cluster, an OpenTofu backend or "stateless: true". If this machine's data folder lasts, unset CI for this once.`,
      );
  }

  /** A backend shares the state, but not the variables. One that was deleted here is meant to be missing. */
  async #checkVariables(store: ProductStore, { variables = [] }: DeployedEntry): Promise<void> {
    const { service, environment } = this;
    const values = await store.values(environment.id);
    const known = [...Object.keys(variablesFor(values, service)), ...values.retired.map(([name]) => name)];
    const lacking = variables.filter((name) => !known.includes(name));
    if (lacking.length === 0) return;
    throw this.#refusal(
      `${service} was last deployed to ${environment.id} with variables that are not set here: ${lacking.join(", ")}. Set them, or take those that are no longer wanted out of ${DEPLOYED_FILE}.`,
      this.site.command("environment", "set", "-e", environment.id, "--file", ".env"),
    );
  }

  /** Throws if a deploy from here would be taken for the first when it is not. It changes nothing. */
  async check(store: ProductStore, operations: Operations, deploy: DeployConfig, source: CodeSource) {
    const { site, service, environment } = this;
    const repository = site.repository();
    // A cluster's worker fetches the commit itself, so a shallow clone need not have it.
    const tree = async () =>
      (await repository.has(source.commit))
        ? commitTree(repository, source.commit)
        : workingTree(repository.root);
    const isExternal = await hasExternalState(join(repository.root, source.path), deploy, tree);
    const inStore = hasCluster(site.inv.env) ? "cluster" : "machine";
    this.#state = isExternal ? "external" : inStore;
    const deployment = await store.deployment(environment.id, service);
    const entry = this.#localEntry() ?? (await this.#pushedEntry(deployment));
    if (deployment.isMoved) throw this.#elsewhereError({ state: "cluster", id: "" }, deploy);
    this.#isNew = !entry && !wasTried(deployment);
    if (!entry) return wasTried(deployment) ? undefined : this.#checkIsFirst(store, operations);
    const isOurs = entry.id === deployment.id;
    // The backend is asked in the job, and refuses there if it has no state.
    if (isExternal && (entry.state === "external" || isOurs)) {
      this.isFromElsewhere = !isOurs;
      await this.#checkVariables(store, entry);
    } else if (!isOurs) throw this.#elsewhereError(entry, deploy);
  }

  /** Records the deploy before it is queued, since nobody may wait for its end. Resolves to whether the file needs a commit. */
  async record(store: ProductStore): Promise<boolean> {
    const { site, service, environment } = this;
    const deployment = await store.deployment(environment.id, service);
    const before = this.#localEntry();
    if (this.isFromElsewhere && !before) return false;
    const id = (this.isFromElsewhere ? before?.id : deployment.id) ?? randomUUID();
    if (!this.isFromElsewhere) await store.changeDeployment(environment.id, service, { id });
    const names = Object.keys(variablesFor(await store.values(environment.id), service)).sort();
    // A commit from before the backend does not bring the state back.
    const state = deployment.backend ? "external" : this.#state;
    const entry: DeployedEntry = {
      state,
      host: state === "machine" ? (before?.host ?? here().host) : undefined,
      id,
      variables: state === "external" && names.length ? names : undefined,
    };
    if (await setDeployed(site.deployedFile, this.#name, entry, site.inv)) return true;
    const repository = site.repository();
    const committed = await repository.ask(
      "cat-file",
      "blob",
      `HEAD:${repository.pathOf(site.deployedFile)}`,
    );
    return !committed?.includes(id);
  }

  /** Takes the record back if a first deploy has ended before it applied anything. */
  async settle(store: ProductStore): Promise<void> {
    const { environment, service } = this;
    if (this.#isNew && !wasTried(await store.deployment(environment.id, service))) await this.erase();
  }

  /** The id under which the repository has it, if it does. */
  async recordedId(): Promise<string | undefined> {
    return (this.#localEntry() ?? (await this.#pushedEntry({})))?.id;
  }

  erase(): Promise<boolean> {
    return setDeployed(this.site.deployedFile, this.#name, undefined, this.site.inv);
  }
}
