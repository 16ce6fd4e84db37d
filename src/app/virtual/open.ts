import { CLIError } from "../../core/errors.ts";
import { shellLine } from "../../core/text.ts";
import { RAMResource } from "../../workspace/resources/ram.ts";
import { type Core, createCore } from "../../workspace/virtual/core.ts";
import { type Mount, START_FOLDER, toMount } from "../../workspace/virtual/mounts.ts";
import { checkVariables, type Manifest } from "../manifest.ts";
import type { TrustedSite } from "../project.ts";
import { keptResource, trustedMount } from "./mounts.ts";

/** Half a workspace would give wrong answers, such as an empty folder where a mount should be. */
function untrusted({ cwd }: TrustedSite, waiting: string[]): CLIError {
  const retry = shellLine(["belay", "trust", "--cwd", cwd]);
  const message = `The workspace waits for trust in: ${waiting.join(", ")}. Review, then run 'belay trust' or pass --trust.`;
  const agent = "Nothing ran. Only the person can trust a project: ask them.";
  return new CLIError("TRUST_REQUIRED", message, { retry, agent });
}

async function mountsOf(manifest: Manifest | undefined, site: TrustedSite): Promise<Mount[]> {
  if (!manifest?.mounts.length)
    return [toMount(START_FOLDER, keptResource(new RAMResource(), START_FOLDER, manifest, site))];
  const waitedBefore = site.trust.waiting.length;
  const trusted = [];
  for (const declared of manifest.mounts) trusted.push(await trustedMount(declared, manifest, site));
  if (trusted.includes(undefined)) throw untrusted(site, site.trust.waiting.slice(waitedBefore));
  checkVariables(manifest, site.env);
  return Promise.all(trusted.flatMap((mount) => (mount ? [mount.open()] : [])));
}

/** A workspace with the mounts that `belay.yaml` declares, and no programs. */
export async function openMounts(manifest: Manifest | undefined, site: TrustedSite): Promise<Core> {
  const { secrets, env, cwd } = site;
  return createCore(await mountsOf(manifest, site), { secrets, host: { env, cwd } });
}
