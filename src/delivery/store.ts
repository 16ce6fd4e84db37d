import type { Records } from "../operations/records.ts";
import type { Variables } from "./variables.ts";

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
  /** Once it is, it never expires. Earlier releases did not record it. */
  wasDeployed?: boolean;
}

export interface Deployment {
  /** The last one that succeeded. */
  version?: string;
  deployedAt?: string;
  /** A later one, which is under way or has failed. */
  attempt?: { version: string; operation: string };
  /** OpenTofu's state, in the artifact store. */
  state?: string;
}

export interface StoredEnvironment {
  /** Kept with the variables, so that no edit or copy of `belay.yaml` gets at them more cheaply. */
  production: boolean;
  variables: Variables;
  /** Earlier values, by name, which are masked too: a plan prints the value that it replaces. */
  retired: [string, string][];
}

interface Versions {
  definitions: PackageDefinition;
  builds: Build;
}

const NEW_ENVIRONMENT: StoredEnvironment = { production: false, variables: {}, retired: [] };
const MAX_RETIRED = 100;

/** What Belay knows of one product. Callers and workers see the same, on one machine or in a cluster. */
export class ProductStore {
  readonly #collection: string;

  constructor(
    private readonly records: Records,
    key: string,
  ) {
    this.#collection = `delivery/${key}`;
  }

  #get<Value>(...key: string[]): Promise<Value | undefined> {
    return this.records.get(this.#collection, key.join("/"));
  }

  #update<Value>(key: string[], change: (value: Value | undefined) => Value): Promise<Value> {
    return this.records.update<Value>(this.#collection, key.join("/"), change);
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

  async changeVariables(id: string, change: (variables: Variables) => Variables): Promise<void> {
    await this.#update<StoredEnvironment>(["environments", id], (now = NEW_ENVIRONMENT) => {
      const variables = change(now.variables);
      const replaced = Object.entries(now.variables).filter(([name, value]) => variables[name] !== value);
      return { ...now, variables, retired: [...now.retired, ...replaced].slice(-MAX_RETIRED) };
    });
  }

  lastOperation(step: DeliveryStep, service: string): Promise<string | undefined> {
    return this.#get("operations", step, service);
  }

  async noteOperation(step: DeliveryStep, service: string, name: string): Promise<void> {
    await this.#update(["operations", step, service], () => name);
  }
}
