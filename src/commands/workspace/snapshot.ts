import { holdingFile } from "../../core/storage/change-file.ts";
import { plural, shellLine } from "../../core/text.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import { restoreWorkspace } from "../../project/workspace/restore.ts";
import { nameSome } from "../../workspace/resources/bulk.ts";
import { type Drift, driftError } from "../../workspace/snapshot/drift.ts";
import { type SnapshotOptions, saveSnapshot } from "../../workspace/snapshot/save.ts";
import { closeCore } from "../../workspace/virtual/core.ts";
import { workspaceFlags, workspaceFor } from "./exec-handlers.ts";
import { listsToPrint } from "./show.ts";

type Invocation = Omit<CLIInvocation, "flags" | "config">;

export async function snapshot(inv: Invocation, file: string, options: SnapshotOptions): Promise<object> {
  const { core, untrusted } = await workspaceFor(inv);
  for (const head of untrusted) core.installs.delete(head);
  if (untrusted.length > 0) inv.warn(`Not saved, since they wait for trust: ${nameSome(untrusted)}.`);
  const { bytes, entries, ...lists } = await saveSnapshot(core, file, options).finally(() => closeCore(core));
  const { holdingSecrets, excluded } = lists;
  if (options.exclude?.length && excluded.length === 0)
    inv.warn("--exclude fitted nothing. A path is the workspace's, such as /workspace/dist.");
  if (holdingSecrets.length > 0)
    inv.warn(`These files hold a secret, and are saved as they are: ${nameSome(holdingSecrets)}.`);
  return {
    message: "Saved the workspace.",
    file,
    bytes,
    entries,
    ...listsToPrint(inv, lists),
  };
}

/** A line that restores a file into this same workspace. */
function restoreLine(inv: Invocation, file: string, flags: string[]): string {
  const json = inv.globals.json ? ["--json"] : [];
  return shellLine(["belay", "workspace", "restore", file, ...flags, ...workspaceFlags(inv), ...json]);
}

export async function restore(
  inv: Invocation,
  file: string,
  { disk, allowDrift }: { disk: boolean; allowDrift: boolean },
): Promise<object> {
  const goingOn = [...(disk ? ["--disk"] : []), "--allow-drift"];
  const refuse = (drift: Drift[]) =>
    driftError(drift, "To restore all the same, pass --allow-drift.", {
      retry: restoreLine(inv, file, goingOn),
    });
  const workspace = await workspaceFor(inv);
  const request = {
    file,
    disk,
    signal: inv.signal,
    onDrift: (drift: Drift[]) => (allowDrift ? undefined : refuse(drift)),
  };
  const restoring = holdingFile(workspace.state.folder, inv, () => restoreWorkspace(workspace, request));
  const { backup, ...report } = await restoring.finally(() => closeCore(workspace.core));
  return {
    message: `Restored ${plural(report.restored.length, "mount")} and ${plural(report.sessions.length, "shell session")}.`,
    ...listsToPrint(inv, report),
    backup,
    undo: restoreLine(inv, backup, goingOn),
  };
}
