import { messageOf } from "../../core/errors.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { claimVariables, type Manifest, type ManifestMount, readManifest } from "../../project/manifest.ts";
import { trustedInstall } from "../../project/programs/installs.ts";
import { openProject, type Project } from "../../project/project.ts";
import { workspaceFolder } from "../../project/workspace/folders.ts";
import { trustedMount } from "../../project/workspace/mounts.ts";
import { KeptState } from "../../project/workspace/state.ts";
import { type Core, createCore } from "../../workspace/virtual/core.ts";
import { describeMount, SCRATCH_FOLDER, START_FOLDER } from "../../workspace/virtual/mounts.ts";
import { trustFlag } from "../person.ts";

/** The lists to print: all of them under `--json`, and otherwise those that are not empty. */
export function listsToPrint(
  { globals }: Pick<CLIInvocation, "globals">,
  lists: Record<string, unknown[]>,
): object {
  return Object.fromEntries(Object.entries(lists).filter(([, list]) => globals.json || list.length > 0));
}

const READY = "ready";
const WAITING = "waits for trust";

const memoryAt = (path: string) => ({ path, kind: "ram", mode: "write", status: READY });

/** This is where a person looks when something is wrong, so one broken entry must not hide the others. */
const broken = (error: unknown) => ({ status: "broken", problem: messageOf(error) });

async function mountRow(declared: ManifestMount, manifest: Manifest, project: Project) {
  const { resource, mode, defaultMode } = declared.fields;
  const usual = resource === "ram" ? "write" : "read";
  const asWritten = {
    path: declared.path,
    kind: resource,
    mode: String(mode ?? defaultMode ?? usual).toLowerCase(),
  };
  try {
    const mount = await (await trustedMount(declared, manifest, project))?.open();
    return mount ? { ...describeMount(mount), status: READY } : { ...asWritten, status: WAITING };
  } catch (error) {
    return { ...asWritten, ...broken(error) };
  }
}

async function mountRows(manifest: Manifest | undefined, project: Project) {
  if (!manifest?.mounts.length) return [memoryAt(START_FOLDER), memoryAt(SCRATCH_FOLDER)];
  const rows = [];
  for (const declared of manifest.mounts) rows.push(await mountRow(declared, manifest, project));
  return rows.some(({ path }) => path === SCRATCH_FOLDER) ? rows : [...rows, memoryAt(SCRATCH_FOLDER)];
}

/** No program is opened, and no config is shown. */
async function installRows(manifest: Manifest, project: Project) {
  const rows = [];
  for (const entry of manifest.entries) {
    const { head, kind, fields } = entry;
    const status = await trustedInstall(entry, manifest, project).then(
      (install) => ({ status: install ? READY : WAITING }),
      broken,
    );
    // A server's command line or URL may hold a credential.
    rows.push({ head, kind, source: kind === "mcp" ? undefined : fields[kind], ...status });
  }
  return rows;
}

function keptShells(manifest: Manifest | undefined, project: Project): Core {
  const core = createCore([], { secrets: project.secrets, host: project });
  new KeptState(workspaceFolder(manifest, project), core).load();
  return core;
}

export async function show(inv: Omit<CLIInvocation, "flags" | "config">): Promise<object> {
  const project = await openProject(inv, trustFlag(inv));
  const manifest = await readManifest(project.cwd);
  if (manifest) claimVariables(manifest, project.env, project.secrets);
  const waitedBefore = project.trust.waiting.length;
  const mounts = await mountRows(manifest, project);
  const installs = manifest ? await installRows(manifest, project) : [];
  const waiting = [...new Set(project.trust.waiting.slice(waitedBefore))];
  const { sessions, history } = keptShells(manifest, project);
  const shells = [...sessions.states].map(([name, { cwd }]) => ({ name, cwd }));
  return {
    file: manifest?.path,
    historyLines: history.length,
    ...listsToPrint(inv, { mounts, installs, sessions: shells, waiting }),
    next: waiting.length > 0 ? "belay trust" : undefined,
  };
}
