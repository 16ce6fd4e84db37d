import { join } from "node:path";
import { CLIError, errorCode } from "../core/errors.ts";
import type { JsonObject } from "../core/formats/json.ts";
import type { Shared } from "../operations/job.ts";
import { NEW_KEY } from "../operations/keys.ts";
import type { Records } from "../operations/records.ts";
import type { RecordName } from "../operations/store.ts";
import { type EnvironmentValues, openValues, type StoredEnvironment, sealValues } from "./values.ts";

/** Each product's collection starts with it. */
export const PRODUCTS = "delivery/";

export type DeliveryStep = "define" | "build" | "deploy";

interface Stored {
  version: string;
  commit: string;
  /** Of the folder's content. */
  sha256: string;
  /** The packed folder, in the artifact store. */
  archive: string;
  createdAt: string;
}

export interface PackageDefinition extends Stored {
  packageId: string;
  languages: string[];
}

export interface Build extends Stored {
  /** The service's folder in that commit. */
  path: string;
  /** What it was built from. A commit of no branch has none, and earlier releases did not record it. */
  branch?: string;
  /** Once it is, it never expires. Earlier releases did not record it. */
  wasDeployed?: boolean;
}

export interface Deployment {
  /** The repository knows it by this, which tells its state from that of a namesake elsewhere. */
  id?: string;
  /** That of the entry which a person said was gone, and which the remote has until that is pushed. */
  forgottenId?: string;
  /** The last one that succeeded. */
  version?: string;
  deployedAt?: string;
  /** Those that it followed, oldest first. A roll-back takes the last. */
  earlier?: string[];
  outputs?: JsonObject;
  /** A later one, which is under way or has failed. */
  attempt?: { version: string; operation: string; isRollback?: boolean };
  /** OpenTofu's state, in the artifact store. */
  state?: string;
  /** The kind of OpenTofu backend that has the state instead. */
  backend?: string;
  /** That of the backend's state, after the last deploy that succeeded. */
  serial?: number;
  /** The state as it was when it went to a backend or was forgotten. Naming it keeps it from expiring. */
  formerState?: string;
  /** It has been copied to a cluster, so this copy is out of date. */
  isMoved?: boolean;
}

/** The change that leaves nothing deployed. */
export const NOT_DEPLOYED: Deployment = {
  version: undefined,
  deployedAt: undefined,
  earlier: undefined,
  outputs: undefined,
  attempt: undefined,
  backend: undefined,
  serial: undefined,
};

/** The deploy that is changing an environment. */
export interface Hold {
  operation: string;
  attempt: number;
  /** Its worker's process mark. */
  process: string;
}

interface Versions {
  definitions: PackageDefinition;
  builds: Build;
}

const NEW_ENVIRONMENT: StoredEnvironment = { production: false };

function refuseUnsigned(name: RecordName): never {
  const message = `The cluster's record ${name.join("/")} is not signed with its key. If an earlier Belay stored it, '${NEW_KEY}' signs all that is there. Otherwise someone has written to the server.`;
  throw new CLIError("NOT_SIGNED", message, { retry: NEW_KEY });
}

/**
 * What Belay knows of one product. Callers and workers see the same, on one machine or in a cluster. There each record
 * is signed, since a forged build or variable would run on a worker as surely as a forged job.
 */
export class ProductStore {
  readonly #collection: string;
  #signed: Promise<Records> | undefined;

  /** With `onlyLooks`, a machine that lacks the cluster's key reads records unchecked. Nothing may act on those. */
  constructor(
    readonly shared: Shared,
    key: string,
    private readonly onlyLooks = false,
  ) {
    this.#collection = PRODUCTS + key;
  }

  async #forWriting(): Promise<Records> {
    const { records, keys } = this.shared;
    if (!keys.isCluster) return records;
    this.#signed ??= keys.current().then((key) => records.signed({ key, onUnsigned: refuseUnsigned }));
    return this.#signed;
  }

  #forReading(): Promise<Records> {
    return this.#forWriting().catch((error) =>
      this.onlyLooks && errorCode(error) === "KEY_MISSING" ? this.shared.records : Promise.reject(error),
    );
  }

  async #get<Value>(...key: string[]): Promise<Value | undefined> {
    return (await this.#forReading()).get(this.#collection, key.join("/"));
  }

  async #update<Value>(key: string[], change: (value: Value | undefined) => Value): Promise<Value> {
    return (await this.#forWriting()).update<Value>(this.#collection, key.join("/"), change);
  }

  /** The key of each record, in its parts. */
  async #keys(): Promise<string[][]> {
    const names = await this.shared.records.names(this.#collection);
    return names.filter(([collection]) => collection === this.#collection).map(([, key]) => key.split("/"));
  }

  /** Whether it has no version, deployment or variable. */
  async isEmpty(): Promise<boolean> {
    for (const [kind = "", id = ""] of await this.#keys()) {
      if (["builds", "definitions", "deployments"].includes(kind)) return false;
      const stored = kind === "environments" && (await this.environment(id));
      if (stored && (stored.sealed || Object.keys(stored.variables ?? {}).length)) return false;
    }
    return true;
  }

  /** Copies every record, with the artifacts that it names. `scratch` is a folder for them to pass through. */
  async copyTo(other: ProductStore, scratch: string): Promise<void> {
    await other.#update(["copying"], () => true);
    for (const key of await this.#keys()) {
      const [kind, id = ""] = key;
      if (kind === "environments") {
        const values = await this.values(id);
        await other.changeValues(id, () => values);
        if ((await this.environment(id)).production) await other.markProduction(id, true);
      } else if (kind !== "operations" && kind !== "holds") {
        const value = await this.#get<Partial<Build> & Deployment>(...key);
        for (const digest of [value?.archive, value?.state, value?.formerState].flatMap(
          (each) => each ?? [],
        )) {
          await this.shared.artifacts.fetch(digest, join(scratch, "copy"));
          await other.shared.artifacts.put(join(scratch, "copy"));
        }
        await other.#update(key, () => value);
      }
    }
    await other.#update(["copying"], () => undefined);
  }

  async isUnfinishedCopy(): Promise<boolean> {
    return (await this.#get("copying")) === true;
  }

  /** Each environment and service that has a deployment. */
  async deployed(): Promise<{ environment: string; service: string }[]> {
    const keys = (await this.#keys()).filter(([kind]) => kind === "deployments");
    return keys.map(([, environment = "", service = ""]) => ({ environment, service }));
  }

  /** Newest first. */
  async *builds(service: string): AsyncGenerator<Build> {
    for (let number = (await this.#get<number>("build-numbers", service)) ?? 0; number > 0; number--) {
      const build = await this.version("builds", service, String(number));
      if (build) yield build;
    }
  }

  /** Newest first. */
  async definitions(service: string): Promise<PackageDefinition[]> {
    const keys = (await this.#keys()).filter(
      ([kind, id, version]) => kind === "definitions" && id === service && version !== "latest",
    );
    const all = await Promise.all(keys.map((key) => this.#get<PackageDefinition>(...key)));
    return all.flatMap((each) => each ?? []).sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  }

  version<Kind extends keyof Versions>(kind: Kind, service: string, version = "latest") {
    return this.#get<Versions[Kind]>(kind, service, version);
  }

  async addVersion<Kind extends keyof Versions>(kind: Kind, service: string, stored: Versions[Kind]) {
    for (const name of [stored.version, "latest"]) await this.#update([kind, service, name], () => stored);
  }

  async markDeployed(service: string, build: Build): Promise<void> {
    await this.#update<Build>(["builds", service, build.version], () => ({ ...build, wasDeployed: true }));
  }

  /** A build that fails keeps its number, since it may have tagged an image with it. */
  async nextBuildNumber(service: string): Promise<string> {
    return String(await this.#update<number>(["build-numbers", service], (last = 0) => last + 1));
  }

  async deployment(environment: string, service: string): Promise<Deployment> {
    return (await this.#get("deployments", environment, service)) ?? {};
  }

  async changeDeployment(environment: string, service: string, changes: Deployment): Promise<void> {
    await this.#update<Deployment>(["deployments", environment, service], (now) => ({ ...now, ...changes }));
  }

  async environment(id: string): Promise<StoredEnvironment> {
    return (await this.#get("environments", id)) ?? NEW_ENVIRONMENT;
  }

  async markProduction(id: string, production: boolean): Promise<void> {
    await this.#update<StoredEnvironment>(["environments", id], (now = NEW_ENVIRONMENT) => ({
      ...now,
      production,
    }));
  }

  async values(id: string): Promise<EnvironmentValues> {
    const stored = await this.environment(id);
    return openValues(id, stored, stored.sealed && (await this.shared.keys.require(stored.sealed.key)));
  }

  async changeValues(id: string, change: (values: EnvironmentValues) => EnvironmentValues): Promise<void> {
    const { keys } = this.shared;
    const { sealed } = await this.environment(id);
    const former = sealed && (await keys.require(sealed.key));
    const key = await keys.current();
    await this.#update<StoredEnvironment>(["environments", id], (now = NEW_ENVIRONMENT) => {
      const values = openValues(id, now, now.sealed?.key === key.id ? key : former);
      return sealValues(id, now, change(values), key);
    });
  }

  /** Encrypts the variables that an earlier release stored as they are. */
  async encryptPlainValues(): Promise<void> {
    for (const [kind, id = ""] of await this.#keys()) {
      const stored = kind === "environments" && (await this.environment(id));
      if (stored && (Object.keys(stored.variables ?? {}).length || stored.retired?.length))
        await this.changeValues(id, (values) => values);
    }
  }

  hold(environment: string): Promise<Hold | undefined> {
    return this.#get("holds", environment);
  }

  async changeHold(environment: string, change: (hold: Hold | undefined) => Hold | undefined): Promise<void> {
    await this.#update<Hold | undefined>(["holds", environment], change);
  }

  lastOperation(step: DeliveryStep, service: string): Promise<string | undefined> {
    return this.#get("operations", step, service);
  }

  async noteOperation(step: DeliveryStep, service: string, name: string): Promise<void> {
    await this.#update(["operations", step, service], () => name);
  }
}
