import { join, relative } from "node:path";
import { isInside } from "../../core/folders.ts";
import type { CLIInvocation } from "../../program/invocation.ts";
import type { Program } from "../../program/program.ts";
import { type Core, closeCore } from "../../workspace/virtual/core.ts";
import { MountedFiles } from "../../workspace/virtual/files.ts";
import { SCRATCH_FOLDER } from "../../workspace/virtual/mounts.ts";
import { withRuntime } from "../../workspace/virtual/scripts.ts";
import type { Manifest } from "../manifest.ts";
import type { TrustedContext } from "../project.ts";
import { openMounts } from "./open.ts";

/** A folder of this machine as the workspace knows it, or else the folder in which its shells start. */
function folderIn({ mounts, cwd }: Core, hostFolder: string): string {
  for (const { path, resource } of mounts) {
    const root = resource.config?.root;
    if (typeof root === "string" && isInside(hostFolder, root)) return join(path, relative(root, hostFolder));
  }
  return cwd;
}

/** A script program for a caller outside the virtual shell. It sees the mounts, as it does inside. */
export async function hostScript(
  program: Program,
  manifest: Manifest,
  site: TrustedContext,
): Promise<Program> {
  const core = await openMounts(manifest, site);
  const runningUntil = (signal: AbortSignal) =>
    withRuntime(program, { ...core, files: new MountedFiles(core.mounts, () => signal) });
  const described = runningUntil(site.signal);
  // No line is running to put each write to the gate, so the call is judged by what it could do.
  const mayWrite = core.mounts.some(({ path, mode }) => path !== SCRATCH_FOLDER && mode !== "read");
  async function fn(inv: CLIInvocation) {
    const inWorkspace = { ...inv, stdin: inv.stdin, cwd: folderIn(core, inv.cwd), env: {} };
    try {
      return await runningUntil(inv.signal).spec.fn?.(inWorkspace);
    } finally {
      await closeCore(core);
    }
  }
  return { ...described, spec: { ...described.spec, write: described.spec.write || mayWrite, fn } };
}
