// Plans and applies with OpenTofu or Terraform, which take the same commands.

import { appendFileSync, existsSync, renameSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { CLIError, messageOf } from "../core/errors.ts";
import { makeFolder, readText } from "../core/files.ts";
import { type JsonObject, parseJson } from "../core/formats/json.ts";
import type { Job } from "../operations/job.ts";
import { followUp, type StepInput } from "./job.ts";
import type { Deployment } from "./store.ts";
import type { DeployTarget } from "./target.ts";
import { capture, commandError, type DeliveryCommand, runLogged } from "./tools.ts";

const UNATTENDED = ["-input=false", "-no-color"];
const SUMMARY = /^(Plan: \d|No changes\.|(Apply|Destroy) complete!|Changes to Outputs:).*/m;

interface State {
  lineage?: string;
  serial?: number;
  resources?: unknown[];
  outputs?: object;
}

interface Initialised {
  backend?: { type: string; config?: { path?: string | null } };
}

export interface Infrastructure {
  tool: "tofu" | "terraform";
  folder: string;
  target: DeployTarget;
  variables: Record<string, string>;
  planOnly: boolean;
  isTeardown: boolean;
  deployment: Deployment;
  /** It has been deployed, from here or elsewhere, so there must be a state. */
  exists: boolean;
  /** The build was chosen by the version that this machine last deployed, which another may have replaced. */
  restsOnLastDeploy: boolean;
  /** Checks the backend's state, and plans nothing. */
  onlyChecks: boolean;
  /** Stores a change to `deployment`. */
  save(changes: Deployment): Promise<void>;
}

/** What a plan, a deploy or a teardown has to tell. */
export interface Applied {
  summary: string;
  outputs?: JsonObject;
  /** That of the backend's state afterwards. */
  serial?: number;
}

const stateIn = (file: string) => parseJson(readText(file) ?? "") as State | undefined;

/** Each variable is also an input variable, under its own name and in lower case. Undeclared ones are ignored. */
function asInputs(variables: Record<string, string>): Record<string, string> {
  const spelled = (spell: (name: string) => string) =>
    Object.entries(variables).map(([name, value]) => [`TF_VAR_${spell(name)}`, value]);
  return Object.fromEntries([...spelled((name) => name.toLowerCase()), ...spelled((name) => name)]);
}

const holdsAnything = (state: State | undefined) =>
  Boolean(state?.resources?.length || Object.keys(state?.outputs ?? {}).length);

/** One use of the tool, in one checkout. */
class ToolRun {
  readonly #data: string;
  readonly #code: string;

  constructor(
    private readonly job: Job<StepInput>,
    private readonly infra: Infrastructure,
  ) {
    this.#data = join(job.folder(), `terraform-${infra.target.environment}`);
    this.#code = infra.planOnly ? "PLAN_FAILED" : "DEPLOY_FAILED";
  }

  #command(args: string[]): DeliveryCommand {
    const { tool, folder, variables: own, planOnly } = this.infra;
    const variables = { ...own, ...asInputs(own), TF_DATA_DIR: this.#data, TF_IN_AUTOMATION: "1" };
    return { run: [tool, ...args], cwd: folder, variables, leavesRunning: !planOnly };
  }

  #run(...args: string[]): Promise<string> {
    return runLogged(this.#code, this.#command(args), this.job);
  }

  /** For an answer that may hold secrets, and so is not logged. */
  async #ask(...args: string[]): Promise<unknown> {
    const command = this.#command(args);
    const { stdout, stderr, ...end } = await capture(command, this.job);
    if (end.exitCode !== 0) throw commandError(this.#code, command, end, this.job.secrets.redactText(stderr));
    return parseJson(stdout);
  }

  async #outputs(stateOption: string[]): Promise<JsonObject | undefined> {
    const all = (await this.#ask("output", "-json", ...stateOption)) as
      | Record<string, JsonObject>
      | undefined;
    const shown = Object.entries(all ?? {}).map(([name, { sensitive, value }]) => [
      name,
      sensitive ? "<sensitive>" : value,
    ]);
    const { secrets } = this.job;
    // A variable of type `number` comes back as one, which only its text can show to be a secret.
    const text = JSON.stringify(Object.fromEntries(shown), (_, value) =>
      typeof value === "number" && secrets.redactText(String(value)) !== String(value)
        ? String(value)
        : value,
    );
    return shown.length ? secrets.redact(JSON.parse(text)) : undefined;
  }

  async #act(...stateOption: string[]): Promise<Applied> {
    const { planOnly, isTeardown } = this.infra;
    const verb = planOnly ? ["plan"] : ["apply", "-auto-approve"];
    const output = await this.#run(
      ...verb,
      ...(isTeardown ? ["-destroy"] : []),
      ...UNATTENDED,
      ...stateOption,
    );
    const summary = SUMMARY.exec(output)?.[0] ?? "";
    if (planOnly || isTeardown) return { summary };
    // The deploy has succeeded, whatever becomes of this.
    const outputs = await this.#outputs(stateOption).catch(async (error) => {
      await this.job.warn(`The outputs could not be read: ${messageOf(error)}`);
      return undefined;
    });
    return { summary, outputs };
  }

  #missing(problem: string): CLIError {
    const { service } = this.job.input;
    const { environment } = this.infra.target;
    const forget = followUp(this.job.input, "teardown", service, "-e", environment, "--forget");
    const message = `${service} exists in ${environment}, but ${problem} Nothing was applied. If what was deployed is gone, '${forget}' starts again.`;
    return new CLIError("STATE_MISSING", message);
  }

  /** Brings this machine's copy of the state up to date, and gives its path. */
  async #fetchState(): Promise<string> {
    const { target, deployment } = this.infra;
    const file = target.state;
    if (!deployment.state) return file;
    await this.job.artifacts.fetch(deployment.state, `${file}.stored`);
    const [ours, stored] = [stateIn(file), stateIn(`${file}.stored`)];
    // A worker that was killed in mid-apply left the only record of what it had made.
    const isAhead = ours?.lineage === stored?.lineage && (ours?.serial ?? 0) > (stored?.serial ?? 0);
    if (!isAhead) renameSync(`${file}.stored`, file);
    return file;
  }

  /** The state goes back to Belay's store whatever comes of the work. */
  async #withOwnState(): Promise<Applied> {
    const { deployment, exists, planOnly, save } = this.infra;
    if (deployment.backend)
      throw this.#missing(
        `its state is in a ${deployment.backend} backend, which this commit does not name.`,
      );
    const file = await this.#fetchState();
    if (exists && !stateIn(file))
      throw this.#missing("this commit names no backend, and Belay has no state of it here.");
    try {
      return await this.#act(`-state=${file}`);
    } finally {
      if (!planOnly && stateIn(file)) await save({ state: (await this.job.artifacts.put(file)).digest });
    }
  }

  /** A plan moves nothing, so its checkout is pointed back at the state that Belay has. */
  async #planBeforeMove(): Promise<Applied> {
    writeFileSync(join(this.infra.folder, "zz_belay_override.tf"), 'terraform {\n  backend "local" {}\n}\n');
    await this.#run("init", "-reconfigure", ...UNATTENDED);
    await this.job.warn("A deploy will first move the state to the backend.");
    return this.#withOwnState();
  }

  #pullState(): Promise<State | undefined> {
    return this.#ask("state", "pull") as Promise<State | undefined>;
  }

  /** Every change of a state counts its serial up, and so does one that failed here. */
  #checkUnchanged(state: State | undefined): void {
    const { deployment, restsOnLastDeploy, target } = this.infra;
    const { serial, attempt, version } = deployment;
    if (!restsOnLastDeploy || attempt || serial === undefined || serial === state?.serial) return;
    const message = `The state of ${target.environment} has changed since this machine deployed version ${version}, so another version may be there. Nothing was applied. Deploy the build that you mean, with --version alone.`;
    const retry = followUp(this.job.input, "service", "versions", this.job.input.service);
    throw new CLIError("VERSION_CHANGED", message, { retry });
  }

  async #withBackend(backend: string): Promise<Applied> {
    const { deployment, exists, planOnly, isTeardown, save } = this.infra;
    const mustHaveState = exists || deployment.state !== undefined;
    const state = mustHaveState ? await this.#pullState() : undefined;
    const isEmpty = mustHaveState && !holdsAnything(state);
    if (isEmpty && !deployment.state)
      throw this.#missing(
        `its ${backend} backend has no state. If the backend is new, deploy once from where the state is, which moves it there.`,
      );
    this.#checkUnchanged(state);
    if (this.infra.onlyChecks) return { summary: "" };
    if (isEmpty && planOnly) return this.#planBeforeMove();
    if (isEmpty) {
      // The backend's empty state may have a lineage of its own.
      await this.#run("state", "push", "-force", await this.#fetchState());
      await this.job.warn(`The state has moved to the ${backend} backend.`);
    }
    if (!isEmpty && deployment.state)
      await this.job.warn(`The ${backend} backend has a state already, which is used in place of Belay's.`);
    if (!planOnly)
      await save({ backend, state: undefined, formerState: deployment.state ?? deployment.formerState });
    const applied = await this.#act();
    if (planOnly || isTeardown) return applied;
    // The deploy has succeeded, whatever becomes of this.
    return { ...applied, serial: (await this.#pullState().catch(() => undefined))?.serial };
  }

  /**
   * A local backend names one file, in which a deploy to staging would replace what production has. So the file is the
   * first environment's, and each other gets one beside it. The note of whose it is lies there too, for every machine to see.
   */
  async #chooseStateFile(path: string): Promise<void> {
    const { environment } = this.infra.target;
    const note = `${path}.environment`;
    if (!this.infra.planOnly && !existsSync(note)) {
      makeFolder(dirname(path));
      // Of two that come at once, the first line wins.
      appendFileSync(note, `${environment}\n`);
    }
    const owner = readText(note)?.split("\n")[0]?.trim();
    if (!owner || owner === environment) return;
    const ownFile = `${path}.${environment}.tfstate`;
    await this.#run("init", "-reconfigure", `-backend-config=path=${ownFile}`, ...UNATTENDED);
  }

  /** A `TF_WORKSPACE` that Belay itself was started with would give every environment the same state. */
  #checkWorkspace(isRemote: boolean): void {
    const { target, variables } = this.infra;
    const { environment } = target;
    const inherited = variables.TF_WORKSPACE === undefined ? this.job.env.TF_WORKSPACE : undefined;
    // A local backend's default workspace is its file, of which each environment gets its own.
    if (!inherited || inherited === environment || (!isRemote && inherited === "default")) return;
    const message = `TF_WORKSPACE is set where Belay runs, so every environment would share the state of the workspace '${inherited}'. Nothing was applied. Unset it, or, if that state is ${environment}'s, make it a variable of that environment.`;
    const set = ["environment", "set", "-e", environment, `TF_WORKSPACE=${inherited}`];
    const retry = followUp(this.job.input, ...set, "--service", this.job.input.service);
    throw new CLIError("WORKSPACE_SHARED", message, { retry });
  }

  async run(): Promise<Applied> {
    const { target, variables } = this.infra;
    await this.#run("init", ...UNATTENDED);
    const { backend } = (parseJson(readText(join(this.#data, "terraform.tfstate")) ?? "{}") ??
      {}) as Initialised;
    const isRemote = backend !== undefined && backend.type !== "local";
    const path = backend?.config?.path ?? "";
    const hasOwnFile = !isRemote && isAbsolute(path);
    if (isRemote || hasOwnFile) this.#checkWorkspace(isRemote);
    // Otherwise every environment would share one state.
    if (isRemote && !(variables.TF_WORKSPACE ?? this.job.env.TF_WORKSPACE))
      await this.#run("workspace", "select", "-or-create", "-no-color", target.environment);
    if (hasOwnFile) await this.#chooseStateFile(path);
    return backend && (isRemote || hasOwnFile) ? this.#withBackend(backend.type) : this.#withOwnState();
  }
}

export const runInfrastructure = (job: Job<StepInput>, infra: Infrastructure): Promise<Applied> =>
  new ToolRun(job, infra).run();
