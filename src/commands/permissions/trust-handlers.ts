import { rmSync } from "node:fs";
import type { Context } from "../../core/context.ts";
import { writeRecord } from "../../core/write-file.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { readManifest } from "../../project/manifest.ts";
import { currentRoot } from "../../project/place.ts";
import { trustedInstall } from "../../project/programs/installs.ts";
import { openProject, type Project } from "../../project/project.ts";
import { surveyServices } from "../../project/service-trust.ts";
import { surveySkills } from "../../project/skills.ts";
import { PROJECT_CODE, TRUST_VERSION, type TrustRecord, trustFile } from "../../project/trust.ts";
import { trustedMount } from "../../project/workspace/mounts.ts";
import { agentTypes } from "../../run/agent-types.ts";
import { instructionsOf } from "../../run/open.ts";

/** Loads everything that asks about trust, and starts none of it. */
export async function survey(context: Context, trusted: boolean): Promise<Project> {
  const project = await openProject(context, trusted);
  await instructionsOf({ ...project, warn() {} }, {});
  agentTypes(project);
  surveySkills(project);
  const manifest = await readManifest(project.cwd);
  if (!manifest) return project;
  for (const mount of manifest.mounts) await trustedMount(mount, manifest, project);
  for (const entry of manifest.entries) await trustedInstall(entry, manifest, project);
  await surveyServices(manifest, project);
  return project;
}

function saveTrust({ root, env, trust }: Project): void {
  const record: TrustRecord = { version: TRUST_VERSION, project: root, grants: trust.used };
  writeRecord(trustFile(root, env), record);
}

/** What waits for trust, and the way to grant it once a person has agreed. */
export async function offerOfTrust(context: Context) {
  const { trust } = await survey(context, false);
  const code = trust.allowsCode() ? [] : [PROJECT_CODE];
  return {
    waiting: [...new Set([...trust.waiting, ...code])],
    grant: async () => saveTrust(await survey(context, true)),
  };
}

export async function runTrust(inv: CLIInvocation<{ check: boolean; revoke: boolean }>): Promise<object> {
  const { flags, env } = inv;
  if (flags.revoke) {
    const project = currentRoot(inv);
    rmSync(trustFile(project, env), { force: true });
    return { message: "This project is no longer trusted.", project };
  }
  const project = await survey(inv, !flags.check);
  const { root, trust } = project;
  if (!flags.check) saveTrust(project);
  const items = [
    ...Object.keys(trust.used).map((name) => ({ name, status: "trusted" })),
    ...trust.waiting.map((name) => ({ name, status: "waiting" })),
  ];
  return {
    count: items.length,
    items,
    project: root,
    message: items.length ? undefined : "Nothing here needs trust.",
  };
}
