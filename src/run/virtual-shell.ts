import { join, relative } from "node:path";
import { realPath } from "../core/files.ts";
import { isInside } from "../core/folders.ts";
import type { Places } from "../gate/policy.ts";
import { forAgent, type Project } from "../project/project.ts";
import { openWorkspace } from "../project/workspace/workspace.ts";
import { allowsHost } from "../workspace/hosts.ts";
import { virtualWorkspace } from "../workspace/virtual/agent.ts";
import { type Core, closeCore } from "../workspace/virtual/core.ts";
import { describeWorkspace } from "../workspace/virtual/describe.ts";
import { MountedFiles } from "../workspace/virtual/files.ts";
import { innerPath, isShared, mountOf } from "../workspace/virtual/mounts.ts";
import { openIn } from "../workspace/virtual/programs.ts";
import type { AgentShell } from "./shell.ts";

/** Rules are written for the project. They hold for a mount of its folders, and from where the shell starts. */
function aliasesOf({ mounts, cwd }: Core, project: string): Places["aliases"] {
  return (path) => {
    const mount = mountOf(mounts, path);
    const root = mount?.resource.config?.root;
    return [
      ...(mount && typeof root === "string" ? [join(root, innerPath(mount, path))] : []),
      ...(isInside(path, cwd) ? [join(project, relative(cwd, path))] : []),
    ];
  };
}

/** Where a path of the host shows in the workspace. The mount that the shell starts in is tried first. */
function mountedAt({ mounts, cwd }: Core, hostPath: string): string | undefined {
  const real = realPath(hostPath);
  const start = mountOf(mounts, cwd);
  for (const mount of start ? [start, ...mounts] : mounts) {
    const { kind, config } = mount.resource;
    if ((kind !== "disk" && kind !== "overlay") || typeof config?.root !== "string") continue;
    const root = realPath(config.root);
    const path = join(mount.path, relative(root, real));
    if (isInside(real, root) && mountOf(mounts, path) === mount) return path;
  }
  return undefined;
}

/** The host's places, as they are for a line in a virtual workspace. */
export function virtualPlaces(host: Places, core: Core, resolve: Places["resolve"]): Places {
  return { ...host, home: core.cwd, scratch: ["/"], resolve, aliases: aliasesOf(core, host.project) };
}

/** The agent's shell and files under `--workspace virtual`. */
export async function openVirtualShell(project: Project, session: string): Promise<AgentShell> {
  const closing = new AbortController();
  const signal = AbortSignal.any([project.signal, closing.signal]);
  const { core, state, untrusted, variables } = await openWorkspace(
    { ...forAgent(project), signal },
    session,
  );
  for (const head of untrusted) core.installs.delete(head);
  const { resolve, shell, ...workspace } = virtualWorkspace(core, signal);
  // A program is opened here only to be described. A line opens it again, with its own files.
  const files = new MountedFiles(core.mounts, () => signal);
  return {
    workspace: {
      ...workspace,
      shell: (line, options) => shell(line, options).finally(() => state.saveLastLine()),
      mayReach: (url) => allowsHost(project.settings.sandbox?.allowedHosts ?? [], url),
      isMounted: (path) => mountOf(core.mounts, path) !== undefined,
    },
    programs: {
      heads: [...core.installs.keys()],
      open: (head) => openIn(core, head, files),
      env: workspace.env,
    },
    privateVariables: variables,
    description: describeWorkspace(core),
    mountedAt: (path) => mountedAt(core, path),
    govern(policy) {
      // No line reaches the host, but one may still change a real folder or a remote store.
      const isConfined = () =>
        core.mounts.every(({ path, mode }) => mode === "read" || !isShared(core.mounts, path));
      return {
        ...policy,
        isShared: (path) => isShared(core.mounts, resolve(path)),
        agent: { ...policy.agent, isConfined, places: virtualPlaces(policy.agent.places, core, resolve) },
      };
    },
    async close() {
      closing.abort();
      await closeCore(core);
    },
  };
}
