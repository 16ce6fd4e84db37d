import type { Audit } from "../../audit/audit.ts";
import { explore } from "../../audit/explore.ts";
import type { Exploration } from "../../audit/report.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { hideProviderKeys } from "../../project/models/credentials.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import { policyOf } from "../../project/policy.ts";
import { openProject, warnIfUntrusted } from "../../project/project.ts";
import { openModels } from "../../run/models.ts";
import { trustFlag } from "../person.ts";
import type { AuditFlags } from "./options.ts";

/** Finds the model and its credentials. Nothing is sent until the result is called. */
export async function openExplorer(
  goal: string,
  inv: CLIInvocation<AuditFlags>,
): Promise<(audit: Audit) => Promise<Exploration>> {
  const { env, flags, secrets, warn } = inv;
  const project = await openProject(inv, trustFlag(inv));
  const table = providerTableOf(project);
  hideProviderKeys(table, { env, secrets });
  const options = { model: flags.model, permissionMode: "dontAsk" } as const;
  const models = await openModels({ options, keys: {} }, undefined, table, project);
  warnIfUntrusted(project);
  const policy = policyOf(project, options);
  return (audit) => explore(audit, { ...models, policy, goal, maxSteps: flags.maxSteps, warn });
}
