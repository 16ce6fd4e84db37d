import { join } from "node:path";
import { belayFolders } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { secretsInVariables } from "../core/redaction/extract.ts";
import { looksSecret, type Secrets } from "../core/secrets.ts";
import { mask } from "../operations/variables.ts";
import type { StepInput } from "./job.ts";
import type { Build } from "./store.ts";
import { type EnvironmentValues, everyValue, variablesFor } from "./values.ts";

/** Under a name such as `DB_PASSWORD`, even a value this short is masked. */
const MIN_CREDENTIAL_LENGTH = 3;

/** A value as OpenTofu's `jsonencode` writes it, which also escapes the characters of HTML. */
const jsonEncoded = (value: string) =>
  JSON.stringify(value)
    .slice(1, -1)
    .replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);

/** One service in one environment, and what this machine keeps of it between deploys. */
export class DeployTarget {
  readonly folder: string;

  constructor(
    private readonly input: Pick<StepInput, "key" | "service" | "name">,
    readonly environment: string,
    env: Env,
  ) {
    this.folder = join(belayFolders(env).data, "deployments", input.key, input.service, environment);
  }

  get log(): string {
    return join(this.folder, "runtime.log");
  }

  /** For the service's own use, such as a process id. */
  get data(): string {
    return join(this.folder, "data");
  }

  /** This machine's copy of OpenTofu's state. */
  get state(): string {
    return join(this.folder, "terraform.tfstate");
  }

  get releases(): string {
    return join(this.folder, "releases");
  }

  artifact({ version }: Build): string {
    return join(this.releases, version, "artifact");
  }

  /** What the service's commands are given. */
  variables(build: Build, values: EnvironmentValues): Record<string, string> {
    return {
      ...variablesFor(values, this.input.service),
      BELAY_SERVICE: this.input.service,
      BELAY_ENVIRONMENT: this.environment,
      BELAY_VERSION: build.version,
      BELAY_COMMIT: build.commit,
      BELAY_ARTIFACT: this.artifact(build),
      BELAY_DATA: this.data,
      BELAY_LOG: this.log,
    };
  }

  /** Keeps the environment's values out of all output. */
  mask(values: EnvironmentValues, secrets: Secrets): void {
    // With `NODE_ENV=production`, masking would take the environment's own name out of every result.
    const isPublic = (text: string) => this.environment.includes(text) || this.input.name.includes(text);
    for (const [name, value] of everyValue(values)) {
      if (isPublic(value)) continue;
      mask(value, secrets);
      secrets.add(jsonEncoded(value));
      // A program may print the password of a URL by itself.
      for (const part of secretsInVariables({ [name]: value }))
        if (!part.name && !isPublic(part.value)) secrets.add(part.value);
      if (looksSecret(name)) secrets.add(value, MIN_CREDENTIAL_LENGTH);
    }
  }
}
