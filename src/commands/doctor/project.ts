import { existsSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { DEFAULT_TIER } from "../../consent/tier.ts";
import type { Context } from "../../core/context.ts";
import { errorCode, isCLIError, messageOf } from "../../core/errors.ts";
import { userSettingsFile } from "../../core/folders.ts";
import { checkVariables, readManifest } from "../../project/manifest.ts";
import { chooseModel } from "../../project/models/choose.ts";
import { connectModel } from "../../project/models/connect.ts";
import { findCredential } from "../../project/models/credentials.ts";
import { providerTableOf } from "../../project/models/providers.ts";
import type { Project } from "../../project/project.ts";
import { contextOf } from "../../project/service-trust.ts";
import { DEFAULT_MODE, projectFiles } from "../../project/settings/load.ts";
import { permittedMode } from "../../project/settings/restrictions.ts";
import { openUserSettings } from "../../project/settings/user.ts";
import { describeCodeTrust } from "../../project/trust.ts";
import { type Diagnosis, ok, orElse, warning } from "./finding.ts";

/** `notes` are the warnings that opening the project gave. */
export function checkSettings({ root, cwd, env, settings }: Project, notes: string[]): Diagnosis[] {
  const problems = notes.map((note) => warning(note, "Correct it or remove it. See `belay docs settings`."));
  const personalFile = userSettingsFile(env);
  if (!isDeepStrictEqual(settings.support, openUserSettings(env).settings.support))
    problems.push(warning(`A project's "support" is ignored.`, `If you want it, put it in ${personalFile}.`));
  const files = [personalFile, ...projectFiles(root, cwd).map(([name]) => join(root, name))].filter(
    existsSync,
  );
  return orElse(problems, files.join("\n") || "There is no file, so the defaults hold.");
}

export async function checkManifest({ cwd, env }: Context): Promise<Diagnosis[]> {
  const manifest = await readManifest(cwd);
  if (!manifest) return [];
  // This checks the services and environments.
  contextOf(cwd, manifest);
  try {
    checkVariables(manifest, env);
    return [ok(manifest.path)];
  } catch (error) {
    return [warning(messageOf(error), "Set what it needs, before you call its programs or use its mounts.")];
  }
}

/** The project must have been surveyed, so that everything has asked for its trust. */
export function checkTrust({ trust }: Project): Diagnosis {
  const waiting = [...new Set(trust.waiting)];
  if (waiting.length)
    return warning(`Waiting for trust: ${waiting.join(", ")}.`, "Review them, then run `belay trust`.");
  const files = trust.trustedNames.length
    ? "Its files are trusted as they are now."
    : "No file waits for trust.";
  return ok(`${describeCodeTrust(trust)} ${files}`);
}

/** The project must have been surveyed, so that all of its files have been read. Nothing here needs a fix. */
export function checkLeftOut({ leftOut }: Project): Diagnosis[] {
  const lines = leftOut.all.map(({ file, what, why }) => `${file}: ${what}. ${why}`);
  return lines.length ? [{ status: "skipped", detail: lines.join("\n") }] : [];
}

/** Goes as far as a run does before its first request, so the provider has not said whether it takes the key. */
export async function checkSignIn(project: Project): Promise<Diagnosis> {
  const table = providerTableOf(project);
  try {
    const selection = await chooseModel({}, undefined, {}, table, project);
    const { provider, model } = selection;
    if (provider.wire !== "embedded") await connectModel(selection, {}, {}, table, project);
    const found = await findCredential(provider, {}, project);
    const source = found?.source ?? (provider.cloud && "the cloud's own chain");
    return ok(`${model} from ${provider.name}, with ${source ? `credentials from ${source}` : "no key"}.`);
  } catch (error) {
    if (errorCode(error) === "ACCOUNT_REQUIRED") return warning(messageOf(error), "belay accounts list");
    if (!isCLIError(error) || error.code !== "UNAUTHENTICATED") throw error;
    return warning(error.message, error.retry ?? "belay login");
  }
}

export function checkTier({ settings }: Project): Diagnosis {
  const mode = permittedMode(settings.permissions?.defaultMode ?? DEFAULT_MODE, { settings, warn() {} });
  const detail = `${settings.tier ?? DEFAULT_TIER}, and the agent's mode is ${mode}.`;
  if (mode !== "bypassPermissions") return ok(detail);
  return warning(
    `${detail} It asks only about production.`,
    'Remove "permissions.defaultMode" from the settings.',
  );
}
