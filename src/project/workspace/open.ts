import type { CLIError } from "../../core/errors.ts";
import { shellLine } from "../../core/text.ts";
import { RAMResource } from "../../workspace/resources/ram.ts";
import { type Core, createCore } from "../../workspace/virtual/core.ts";
import { type Mount, SCRATCH_FOLDER, START_FOLDER, toMount } from "../../workspace/virtual/mounts.ts";
import { checkVariables, type Manifest } from "../manifest.ts";
import type { TrustedContext } from "../project.ts";
import { trustRequired } from "../trust.ts";
import { scratchFolder } from "./folders.ts";
import { KeptRAM } from "./kept-ram.ts";
import { keptResource, trustedMount } from "./mounts.ts";

export function trustError({ cwd }: TrustedContext, subject: string, waiting: string[]): CLIError {
  const retry = shellLine(["belay", "trust", "--cwd", cwd]);
  const message = `${subject} waits for trust in: ${waiting.join(", ")}. Review, then run 'belay trust' or pass --trust.`;
  return trustRequired(message, retry);
}

async function mountsOf(manifest: Manifest | undefined, site: TrustedContext): Promise<Mount[]> {
  if (!manifest?.mounts.length)
    return [toMount(START_FOLDER, keptResource(new RAMResource(), START_FOLDER, manifest, site))];
  const waitedBefore = site.trust.waiting.length;
  const trusted = [];
  for (const declared of manifest.mounts) trusted.push(await trustedMount(declared, manifest, site));
  // Half a workspace would give wrong answers, such as an empty folder where a mount should be.
  if (trusted.includes(undefined))
    throw trustError(site, "The workspace", site.trust.waiting.slice(waitedBefore));
  checkVariables(manifest, site.env);
  return Promise.all(trusted.flatMap((mount) => (mount ? [mount.open()] : [])));
}

/** A workspace with the mounts that `belay.yaml` declares, and no programs. A session's `/tmp` lasts as it does. */
export async function openMounts(
  manifest: Manifest | undefined,
  site: TrustedContext,
  session?: string,
): Promise<Core> {
  const { secrets, env, cwd } = site;
  const mounts = await mountsOf(manifest, site);
  if (session !== undefined && !mounts.some(({ path }) => path === SCRATCH_FOLDER)) {
    const folder = scratchFolder(manifest, site, session);
    mounts.push(toMount(SCRATCH_FOLDER, new KeptRAM(folder, env)));
  }
  return createCore(mounts, { secrets, host: { env, cwd } });
}
