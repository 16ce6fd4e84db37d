// Restores a snapshot into a project's workspace. Mounts and programs stay those of the trusted `belay.yaml`.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { amend, type CLIError, toCLIError } from "../../core/errors.ts";
import { realPath, storedNames } from "../../core/files.ts";
import { RAMResource } from "../../workspace/resources/ram.ts";
import type { Archive, ArchivedMount } from "../../workspace/snapshot/archive.ts";
import { adoptFingerprints, type Drift, findDrift } from "../../workspace/snapshot/drift.ts";
import { NO_OMISSIONS } from "../../workspace/snapshot/omissions.ts";
import { readArchive } from "../../workspace/snapshot/read.ts";
import { carryOut, planReplacements } from "../../workspace/snapshot/replace.ts";
import { saveSnapshot } from "../../workspace/snapshot/save.ts";
import { restoreShells } from "../../workspace/snapshot/shells.ts";
import type { Core } from "../../workspace/virtual/core.ts";
import { isShared, type Mount, SCRATCH_FOLDER } from "../../workspace/virtual/mounts.ts";
import { cacheOf } from "../../workspace/virtual/store.ts";
import type { ProjectWorkspace } from "./workspace.ts";

const MAX_BACKUPS = 10;

export interface RestoreRequest {
  file: string;
  /** Whether mounts that show the host's files are restored too. */
  disk: boolean;
  signal: AbortSignal;
  /** The error that ends the restore, or undefined to go on. */
  onDrift(drift: Drift[]): CLIError | undefined;
}

interface LeftOut {
  name: string;
  reason: string;
}

export interface Restored {
  restored: string[];
  sessions: string[];
  leftOut: LeftOut[];
  drift: Drift[];
  backup: string;
}

/** Why a mount's content is not restored. */
function obstacleTo(saved: ArchivedMount, mount: Mount | undefined, { mounts }: Core, disk: boolean) {
  if (!mount) return "belay.yaml has no such mount";
  const { kind, remote = false } = mount.resource;
  if (kind !== saved.kind || remote !== saved.remote)
    return `it was saved as ${saved.kind}, and is now ${kind}`;
  if (remote) return undefined;
  if (!saved.items) return "its content is not in the archive";
  // Any other memory is kept between commands.
  if (mount.resource instanceof RAMResource) return "it lasts only with --session-id";
  if (!isShared(mounts, mount.path)) return undefined;
  if (mount.mode === "read") return "it is mounted to be read";
  return disk ? undefined : "it is on this machine's disk, which only --disk restores";
}

function match(archive: Archive, core: Core, disk: boolean) {
  const pairs: { saved: ArchivedMount; mount: Mount }[] = [];
  const leftOut: LeftOut[] = [];
  for (const saved of archive.mounts) {
    const mount = core.mounts.find(({ path }) => path === saved.path);
    const reason = obstacleTo(saved, mount, core, disk);
    const isEmptyScratch = saved.path === SCRATCH_FOLDER && saved.items?.length === 0;
    if (mount && !reason) pairs.push({ saved, mount });
    else if (reason && !isEmptyScratch) leftOut.push({ name: saved.path, reason });
  }
  for (const { path } of core.mounts)
    if (path !== SCRATCH_FOLDER && !archive.mounts.some((saved) => saved.path === path))
      leftOut.push({ name: path, reason: "the archive has no such mount" });
  for (const { head } of archive.installs)
    if (!core.installs.has(head)) leftOut.push({ name: head, reason: "belay.yaml installs no such program" });
  return { pairs, leftOut };
}

/** A snapshot of all that the restore will replace. It opens no program, so a broken one cannot stand in the way. */
async function backUp(
  { core, state }: ProjectWorkspace,
  mounts: Mount[],
  { exclude, secretFiles } = NO_OMISSIONS,
): Promise<string> {
  const folder = join(state.folder, "backups");
  const file = join(folder, `${new Date().toISOString().replaceAll(":", "-")}-${process.pid}.tar`);
  await saveSnapshot({ ...core, mounts, installs: new Map() }, file, { exclude, secretFiles: !secretFiles });
  const all = storedNames(folder).filter((name) => name.endsWith(".tar"));
  for (const old of all.sort().slice(0, -MAX_BACKUPS)) rmSync(join(folder, old), { force: true });
  return file;
}

export async function restoreWorkspace(
  workspace: ProjectWorkspace,
  request: RestoreRequest,
): Promise<Restored> {
  const { core, state } = workspace;
  const archive = await readArchive(request.file);
  const { pairs, leftOut } = match(archive, core, request.disk);
  const replacements = pairs.flatMap(({ saved: { items }, mount }) =>
    items && !mount.resource.remote ? [{ ...mount, items }] : [],
  );
  const drift = await findDrift(pairs, core.secrets, request.signal);
  const refusal = drift.length > 0 && request.onDrift(drift);
  if (refusal) throw refusal;
  const plans = await planReplacements(replacements, realPath(request.file), archive.omissions);
  const backup = await backUp(
    workspace,
    pairs.map(({ mount }) => mount),
    archive.omissions,
  );
  await carryOut(plans).catch((thrown) => {
    const error = toCLIError(thrown);
    throw amend(error, { message: `${error.message} A backup is in ${backup}.`, details: { backup } });
  });
  for (const { mount } of pairs) cacheOf(mount)?.drop();
  adoptFingerprints(pairs, drift);
  restoreShells(core, archive);
  state.replaceAll();
  const sessions = [...core.sessions.states.keys()];
  return { restored: plans.map(({ path }) => path), sessions, leftOut, drift, backup };
}
