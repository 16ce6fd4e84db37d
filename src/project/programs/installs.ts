import { dirname, relative } from "node:path";
import { digest } from "../../core/digest.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { substitute } from "../../core/variables.ts";
import { detach } from "../../operations/detach.ts";
import { longRunningOf } from "../../program/long-running.ts";
import type { Program } from "../../program/program.ts";
import { withBuiltins } from "../../serve/builtins.ts";
import {
  checkVariables,
  claimVariables,
  type Manifest,
  type ManifestEntry,
  readManifest,
} from "../manifest.ts";
import type { TrustedContext } from "../project.ts";
import { surveyServices } from "../service-trust.ts";
import type { Grants } from "../trust.ts";
import { adjust, readAdjustments } from "./adjust.ts";
import { programSourceOf } from "./sources.ts";

/** A program that `belay.yaml` installs and a person has trusted. Nothing of it has run yet. */
export interface Install {
  head: string;
  /** `forHelp` lets it open while variables are missing. A real call then fails for them. */
  open(purpose?: { forHelp: boolean }): Promise<Program>;
}

/** Undefined while the entry, or the file behind it, is waiting for trust. */
export async function trustedInstall(
  entry: ManifestEntry,
  manifest: Manifest,
  site: TrustedContext,
): Promise<Install | undefined> {
  const { head, fields, where } = entry;
  const { root, trust, env, secrets, signal } = site;
  const folder = dirname(manifest.path);
  const listed = trust.allows(`${relative(root, manifest.path)}: clis.${head}`, JSON.stringify(fields));
  const programSource = listed ? await programSourceOf(entry, folder, site) : undefined;
  if (!programSource) return undefined;
  const adjustments = readAdjustments(entry);

  function fill(): JsonObject {
    try {
      return substitute(fields, env, where);
    } catch (error) {
      checkVariables(manifest, env, where);
      throw error;
    }
  }
  const open = async ({ forHelp } = { forHelp: false }): Promise<Program> => {
    const source = { head, where, folder, env, secrets, signal };
    let filled: JsonObject;
    try {
      filled = fill();
    } catch (error) {
      if (!forHelp || !programSource.describe) throw error;
      const described = await programSource.describe(fields, source);
      return { ...adjust(described, adjustments), config: () => Promise.reject(error) };
    }
    const program = adjust(await programSource.open(filled, source), adjustments);
    return { ...program, fingerprint: digest(JSON.stringify([programSource.hash, filled])) };
  };
  return { head, open };
}

/** What a worker needs to open an install as its caller did. */
export type HandedInstall = { head: string; folder: string; grants: Grants; fingerprint?: string };

async function withWorkers(program: Program, { env, cwd, trust }: TrustedContext): Promise<Program> {
  const { head, fingerprint } = program;
  const handoff: HandedInstall = { head, fingerprint, folder: cwd, grants: trust.used };
  return detach(program, { kind: "program", env, cwd, handoff });
}

/** A program as `belay run` and the host's shell call it. A script sees the workspace's files there too. */
export async function onHost(program: Program, manifest: Manifest, site: TrustedContext): Promise<Program> {
  if (longRunningOf(program.spec)) return withWorkers(program, site);
  if (program.spec.script === undefined) return program;
  return (await import("../workspace/host-script.ts")).hostScript(program, manifest, site);
}

/** The programs for the agent's shell on the host, and the variables that `belay.yaml` consumes. */
export async function agentInstalls(
  site: TrustedContext,
): Promise<{ installs: Install[]; variables: string[] }> {
  const manifest = await readManifest(site.cwd);
  if (!manifest) return { installs: [], variables: [] };
  const variables = claimVariables(manifest, site.env, site.secrets);
  if (site.trust.given && manifest.fields.services) await surveyServices(manifest, site);
  const installs: Install[] = [];
  for (const entry of manifest.entries) {
    const install = await trustedInstall(entry, manifest, site);
    if (!install) continue;
    const open = async () => withBuiltins(await onHost(await install.open(), manifest, site));
    installs.push({ head: install.head, open });
  }
  return { installs, variables };
}
