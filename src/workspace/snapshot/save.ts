import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { CLIError } from "../../core/errors.ts";
import { ifExists, realPath } from "../../core/files.ts";
import type { Secrets } from "../../core/secrets.ts";
import type { SpecNode } from "../../program/node.ts";
import type { Core, Installed } from "../virtual/core.ts";
import type { Mount } from "../virtual/mounts.ts";
import { cacheOf } from "../virtual/store.ts";
import { type ArchivedMount, writeArchive } from "./archive.ts";
import { type MountContents, readContents } from "./contents.ts";
import { Budget } from "./limits.ts";
import { FORMAT, type SavedInstall, SCRIPT, SNAPSHOT_VERSION } from "./manifest.ts";
import { holdsSecret, storableMountConfig, storableShell, withoutSecrets } from "./redact.ts";

export interface SnapshotOptions {
  /** Whether the content of disk mounts goes in. Default true. */
  disk?: boolean;
  /** Paths or globs to leave out. One that starts with a slash is a whole path, and any other fits at any depth. */
  exclude?: readonly string[];
  /** Whether files such as `.env` and private keys go in. Default false. */
  secretFiles?: boolean;
}

export interface SnapshotReport {
  /** The size of the archive. */
  bytes: number;
  /** Files, folders and links. */
  entries: number;
  /** What a disk mount holds and the archive does not: links that lead out of it, and the archive itself. */
  skipped: string[];
  /** What `exclude` left out. A folder stands for all that is in it. */
  excluded: string[];
  /** The secret files that were left out. */
  secretsLeftOut: string[];
  /** Files are saved byte for byte. These hold a known secret, so the archive does too. */
  holdingSecrets: string[];
}

/** A source with a secret in it is left out, and has to be given again like any other tree. */
function scriptOf(spec: SpecNode, secrets: Secrets): SavedInstall["script"] {
  if (spec.script === undefined || holdsSecret(spec.script, secrets)) return undefined;
  // A function cannot be stored, so the stricter of its answers is.
  return withoutSecrets(SCRIPT.parse({ ...spec, production: Boolean(spec.production) }), secrets);
}

async function saveInstalls({ installs, secrets }: Core): Promise<SavedInstall[]> {
  const open = (each: Installed) => (each.isConnector ? undefined : each.open());
  // All are opened first, since one may hold what only another marks as secret.
  const saved = [...installs.values()].filter(({ isBuiltIn }) => !isBuiltIn);
  const programs = await Promise.all(saved.map(open));
  return saved.map(({ head }, index) => {
    const { spec, storableConfig = null } = programs[index] ?? {};
    const config = withoutSecrets(storableConfig, secrets);
    return { head, spec: spec?.name ?? null, script: spec && scriptOf(spec, secrets), config };
  });
}

function saveMount(mount: Mount, contents: MountContents | undefined, secrets: Secrets): ArchivedMount {
  const { path, mode, limits, cache, resource } = mount;
  const read = cacheOf(mount)?.fingerprints.entries();
  return {
    path,
    kind: resource.kind,
    mode,
    remote: resource.remote ?? false,
    config: storableMountConfig(resource, secrets),
    limits,
    cache,
    fingerprints: read && Object.fromEntries([...read].filter(([file]) => !holdsSecret(file, secrets))),
    items: contents?.items,
  };
}

function filesWithSecrets({ path: top, kind, items = [] }: ArchivedMount, secrets: Secrets): string[] {
  const holding = items.filter(
    ({ path, target = "", content }) =>
      holdsSecret(`${path}\0${target}`, secrets) ||
      (content && Buffer.compare(secrets.redactBytes(content), content) !== 0),
  );
  const shown = (path: string) => (kind === "overlay" ? `${top} (its changes)` : join(top, path));
  return [...new Set(holding.map(({ path }) => secrets.redactText(shown(path))))];
}

export async function saveSnapshot(
  core: Core,
  file: string,
  { disk = true, exclude = [], secretFiles = false }: SnapshotOptions = {},
): Promise<SnapshotReport> {
  const { secrets } = core;
  const target = realPath(resolve(file));
  if (ifExists(() => statSync(target).isDirectory()))
    throw new CLIError("USAGE", `${file} is a folder. Name a file, such as ${join(file, "state.tar")}.`);
  const installs = await saveInstalls(core);
  const budget = new Budget("The workspace");
  const mounts: ArchivedMount[] = [];
  const skipped: string[] = [];
  const omissions = { exclude: [exclude].flat(), secretFiles: !secretFiles };
  const omitted = { excluded: [] as string[], secret: [] as string[] };
  for (const mount of core.mounts.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    const isSaved = !mount.resource.remote && (disk || mount.resource.kind !== "disk");
    const contents = isSaved ? await readContents(mount, budget, target, omissions) : undefined;
    mounts.push(saveMount(mount, contents, secrets));
    for (const path of contents?.skipped ?? []) skipped.push(join(mount.path, path));
    for (const { path, reason } of contents?.omitted ?? []) omitted[reason].push(join(mount.path, path));
  }
  const bytes = await writeArchive(target, {
    format: FORMAT,
    version: omitted.excluded.length + omitted.secret.length > 0 ? SNAPSHOT_VERSION : 1,
    omissions,
    createdAt: new Date().toISOString(),
    cwd: core.cwd,
    env: withoutSecrets(core.env, secrets),
    mounts,
    installs,
    sessions: [...core.sessions.states].map(([name, state]) => ({
      name: secrets.redactText(name),
      ...storableShell(state, secrets),
    })),
    history: secrets.redact(core.history),
  });
  return {
    bytes,
    entries: mounts.reduce((sum, { items = [] }) => sum + items.length, 0),
    skipped,
    excluded: omitted.excluded,
    secretsLeftOut: omitted.secret,
    holdingSecrets: mounts.flatMap((mount) => filesWithSecrets(mount, secrets)),
  };
}
