import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { configError } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { Secrets } from "../../core/secrets.ts";
import type { Program } from "../../program/program.ts";
import { NEVER } from "../../workspace/resources/bulk.ts";
import type { Installed } from "../../workspace/virtual/core.ts";
import { coreFrom, type WorkspaceOptions } from "../../workspace/virtual/options.ts";
import { type Workspace, workspaceOf } from "../../workspace/virtual/workspace.ts";
import {
  checkVariables,
  claimVariables,
  isConnector,
  type Manifest,
  type ManifestEntry,
  readManifestFile,
} from "../manifest.ts";
import { trustedInstall } from "../programs/installs.ts";
import type { TrustedContext } from "../project.ts";
import { Trust } from "../trust.ts";
import { openMounts } from "./open.ts";

export interface LoadWorkspaceOptions extends Omit<WorkspaceOptions, "mode"> {
  /** The host's environment, which fills in `${VAR}`. Default `process.env`. The shell sees none of it. */
  variables?: Env;
}

async function openProgram(entry: ManifestEntry, manifest: Manifest, site: TrustedContext): Promise<Program> {
  const install = await trustedInstall(entry, manifest, site);
  if (!install) throw configError(entry.where, "cannot be loaded.");
  return install.open();
}

/** A server starts when it is first used, and again if it is used after `close`. */
function serverInstall(entry: ManifestEntry, manifest: Manifest, site: TrustedContext): Installed {
  let closing = new AbortController();
  let opened: Promise<Program> | undefined;
  return {
    head: entry.head,
    isConnector: true,
    open: () => (opened ??= openProgram(entry, manifest, { ...site, signal: closing.signal })),
    close() {
      closing.abort();
      closing = new AbortController();
      opened = undefined;
    },
  };
}

/** Anything but a server is opened at once, so that a wrong reference or config fails the load. */
async function installOf(entry: ManifestEntry, manifest: Manifest, site: TrustedContext): Promise<Installed> {
  if (entry.kind === "mcp") return serverInstall(entry, manifest, site);
  const program = await openProgram(entry, manifest, site);
  const close = () => program.client?.close();
  return { head: entry.head, isConnector: isConnector(entry), open: async () => program, close };
}

export async function loadWorkspace(file: string, options: LoadWorkspaceOptions): Promise<Workspace> {
  const { variables: env = process.env } = options;
  const path = resolve(file);
  if (!existsSync(path)) throw configError(path, "there is no such file.");
  const manifest = await readManifestFile(path);
  checkVariables(manifest, env);
  const root = dirname(path);
  const site: TrustedContext = {
    root,
    cwd: root,
    env,
    secrets: new Secrets(),
    signal: NEVER,
    warn: (message) => process.emitWarning(message),
    trust: new Trust(root, env, true),
    isEmbedded: true,
  };
  claimVariables(manifest, env, site.secrets);
  const { mounts, secrets, host } = await openMounts(manifest, site);
  const core = coreFrom(Object.fromEntries(mounts.map((mount) => [mount.path, mount])), options, {
    secrets,
    host,
  });
  for (const entry of manifest.entries) core.installs.set(entry.head, await installOf(entry, manifest, site));
  return workspaceOf(core);
}
