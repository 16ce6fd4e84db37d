// Plans and applies with OpenTofu or Terraform, which take the same commands.

import { renameSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { readText } from "../core/files.ts";
import { parseJson } from "../core/formats/json.ts";
import type { Job } from "../operations/job.ts";
import type { StepInput } from "./job.ts";
import type { ProductStore } from "./store.ts";
import type { DeployTarget } from "./target.ts";
import { runLogged } from "./tools.ts";

const UNATTENDED = ["-input=false", "-no-color"];
const SUMMARY = /^(Plan: \d|No changes\.|Apply complete!|Changes to Outputs:).*/m;

interface State {
  lineage?: string;
  serial?: number;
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
}

const stateIn = (file: string) => parseJson(readText(file) ?? "") as State | undefined;

/** Each variable is also an input variable, under its own name and in lower case. Undeclared ones are ignored. */
function asInputs(variables: Record<string, string>): Record<string, string> {
  const spelled = (spell: (name: string) => string) =>
    Object.entries(variables).map(([name, value]) => [`TF_VAR_${spell(name)}`, value]);
  return Object.fromEntries([...spelled((name) => name.toLowerCase()), ...spelled((name) => name)]);
}

/** Runs `work` on this machine's copy of the state, which goes back to the store whatever comes of it. */
async function withState(
  job: Job<StepInput>,
  store: ProductStore,
  { target, planOnly }: Infrastructure,
  work: (file: string) => Promise<string>,
): Promise<string> {
  const { service } = job.input;
  const file = join(target.folder, "terraform.tfstate");
  const { state } = await store.deployment(target.environment, service);
  if (state) {
    await job.artifacts.fetch(state, `${file}.stored`);
    const [ours, stored] = [stateIn(file), stateIn(`${file}.stored`)];
    // A worker that was killed in mid-apply left the only record of what it had made.
    const isAhead = ours?.lineage === stored?.lineage && (ours?.serial ?? 0) > (stored?.serial ?? 0);
    if (!isAhead) renameSync(`${file}.stored`, file);
  }
  try {
    return await work(file);
  } finally {
    if (!planOnly && stateIn(file)) {
      const { digest } = await job.artifacts.put(file);
      await store.changeDeployment(target.environment, service, { state: digest });
    }
  }
}

/** Gives the tool's own line on what it did, or would do. */
export async function runInfrastructure(job: Job<StepInput>, store: ProductStore, infra: Infrastructure) {
  const { tool, folder, target, planOnly } = infra;
  const data = join(job.folder(), `terraform-${target.environment}`);
  const variables = {
    ...infra.variables,
    ...asInputs(infra.variables),
    TF_DATA_DIR: data,
    TF_IN_AUTOMATION: "1",
  };
  const run = (...args: string[]) =>
    runLogged(
      planOnly ? "PLAN_FAILED" : "DEPLOY_FAILED",
      { run: [tool, ...args], cwd: folder, variables, leavesRunning: !planOnly },
      job,
    );
  const act = (...args: string[]) =>
    run(...(planOnly ? ["plan"] : ["apply", "-auto-approve"]), ...UNATTENDED, ...args);

  await run("init", ...UNATTENDED);
  const { backend } = (parseJson(readText(join(data, "terraform.tfstate")) ?? "{}") ?? {}) as Initialised;
  const isRemote = backend !== undefined && backend.type !== "local";
  // Otherwise every environment would share one state.
  if (isRemote && !(infra.variables.TF_WORKSPACE ?? job.env.TF_WORKSPACE))
    await run("workspace", "select", "-or-create", "-no-color", target.environment);
  const keepsItsOwn = isRemote || isAbsolute(backend?.config?.path ?? "");
  const output = keepsItsOwn
    ? await act()
    : await withState(job, store, infra, (file) => act(`-state=${file}`));
  return SUMMARY.exec(output)?.[0] ?? "";
}
