import { isDeepStrictEqual } from "node:util";
import { dropTrust } from "../../core/checkouts/identify.ts";
import { hasWorktrees } from "../../core/checkouts/repository.ts";
import type { Context } from "../../core/context.ts";
import { checkoutOf, keepCheckout } from "../../core/folders.ts";
import { isObject, parseJson } from "../../core/formats/json.ts";
import { changeFile } from "../../core/storage/change-file.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { readManifest } from "../../project/manifest.ts";
import { noteOtherAgents } from "../../project/other-agents.ts";
import { currentRoot } from "../../project/place.ts";
import { trustedInstall } from "../../project/programs/installs.ts";
import { surveyServers } from "../../project/programs/mcp-servers.ts";
import { openProject, type Project } from "../../project/project.ts";
import { surveyServices } from "../../project/service-trust.ts";
import { surveySkills } from "../../project/skills.ts";
import {
  describeCodeTrust,
  type GivenTrust,
  PROJECT_CODE,
  TRUST_VERSION,
  type TrustRecord,
  trustFile,
} from "../../project/trust.ts";
import { trustedMount } from "../../project/workspace/mounts.ts";
import { agentTypes } from "../../run/agent-types.ts";
import { instructionsOf } from "../../run/instructions.ts";

const MAX_EARLIER = 20;

/** Loads everything that asks about trust, and starts none of it. */
export async function survey(context: Context, trusted: boolean): Promise<Project> {
  const project = await openProject(context, trusted);
  project.trust.allowsCode();
  await instructionsOf({ ...project, warn() {} }, {});
  agentTypes(project);
  surveySkills(project);
  noteOtherAgents(project);
  await surveyServers(project);
  const manifest = await readManifest(project.cwd);
  if (!manifest) return project;
  for (const mount of manifest.mounts) await trustedMount(mount, manifest, project);
  for (const entry of manifest.entries) await trustedInstall(entry, manifest, project);
  await surveyServices(manifest, project);
  return project;
}

async function saveTrust(project: Project): Promise<void> {
  const { root, env, trust } = project;
  keepCheckout(project);
  const grants = Object.fromEntries(
    Object.entries(trust.used).filter(([name]) => trust.trustedNames.includes(name)),
  );
  const now: GivenTrust = { project: root, grants };
  function change(text = ""): string {
    const stored = parseJson(text);
    const old =
      isObject(stored) && stored.version === TRUST_VERSION ? (stored as unknown as TrustRecord) : undefined;
    // Only worktrees that exist by now can have been relying on it.
    const replaced =
      old && hasWorktrees(root) ? [{ project: old.project, grants: old.grants }, ...(old.earlier ?? [])] : [];
    const earlier = replaced.filter((given) => !isDeepStrictEqual(given, now)).slice(0, MAX_EARLIER);
    const record: TrustRecord = { version: TRUST_VERSION, ...now, ...(earlier.length > 0 && { earlier }) };
    return `${JSON.stringify(record, null, 2)}\n`;
  }
  await changeFile(trustFile(root, env), project, change, 0o600);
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
    const checkout = checkoutOf({ root: project, env });
    dropTrust(checkout.allFolders());
    const where = checkout.allFolders().length > 1 ? ", in any of its worktrees" : "";
    return { message: `This project is no longer trusted${where}.`, project };
  }
  const project = await survey(inv, !flags.check);
  const { root, trust } = project;
  if (!flags.check) await saveTrust(project);
  const items = [
    ...trust.trustedNames.map((name) => ({ name, status: "trusted" })),
    ...trust.waiting.map((name) => ({ name, status: "waiting" })),
  ];
  return {
    count: items.length,
    items,
    project: root,
    code: trust.allowsCode() ? "trusted" : "waiting",
    message: describeCodeTrust(trust),
  };
}
