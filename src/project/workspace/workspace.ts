import { keepCheckout } from "../../core/folders.ts";
import type { Program } from "../../program/program.ts";
import type { Core, Installed } from "../../workspace/virtual/core.ts";
import { claimVariables, isConnector, type Manifest, type ManifestEntry, readManifest } from "../manifest.ts";
import { trustedInstall } from "../programs/installs.ts";
import type { TrustedContext } from "../project.ts";
import { workspaceFolder, workspacePlace } from "./folders.ts";
import { openMounts, trustError } from "./open.ts";
import { KeptState } from "./state.ts";

/** The workspace that a project's `belay.yaml` describes. */
export interface ProjectWorkspace {
  core: Core;
  state: KeptState;
  /** The heads that are waiting for trust. Calling one says so. */
  untrusted: string[];
  /** Those that `belay.yaml` consumes. */
  variables: string[];
}

async function installOf(
  entry: ManifestEntry,
  manifest: Manifest,
  site: TrustedContext,
): Promise<Installed & { isTrusted: boolean }> {
  const { head } = entry;
  const install = await trustedInstall(entry, manifest, site);
  if (!install) {
    const error = trustError(site, `'${head}'`, site.trust.waiting.slice(-1));
    return { head, isTrusted: false, open: () => Promise.reject(error) };
  }
  let opened: Promise<Program> | undefined;
  // `man` needs no credentials, and a real call still fails for those that it lacks.
  return {
    head,
    isTrusted: true,
    isConnector: isConnector(entry),
    open: () => (opened ??= install.open({ forHelp: true })),
  };
}

/** Servers that its programs start stay connected until the site's signal aborts. */
export async function openWorkspace(site: TrustedContext, session?: string): Promise<ProjectWorkspace> {
  const manifest = await readManifest(site.cwd);
  const variables = manifest ? claimVariables(manifest, site.env, site.secrets) : [];
  keepCheckout(workspacePlace(manifest, site));
  const core = await openMounts(manifest, site, session);
  const state = new KeptState(workspaceFolder(manifest, site), core);
  state.load();
  const untrusted: string[] = [];
  if (!manifest) return { core, state, untrusted, variables };
  for (const entry of manifest.entries) {
    const installed = await installOf(entry, manifest, site);
    core.installs.set(entry.head, installed);
    if (!installed.isTrusted) untrusted.push(entry.head);
  }
  return { core, state, untrusted, variables };
}
