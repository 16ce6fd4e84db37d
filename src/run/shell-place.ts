import { untilAborted } from "../core/abort.ts";
import { UsageError } from "../core/errors.ts";
import type { Env } from "../core/host.ts";
import type { AgentPolicy, Mode } from "../gate/policy.ts";
import type { SandboxMode } from "../project/settings/run-options.ts";
import { hostWorkspace } from "../workspace/host.ts";
import type { OpenSandbox } from "../workspace/sandbox/workspace.ts";
import type { AgentWorkspace, ShellPlace } from "../workspace/workspace.ts";
import type { SandboxRequest } from "./sandbox.ts";

/** Set to `off`, it has Belay act as if the system had no sandbox, unless one is asked for by name. */
export const SANDBOX_VARIABLE = "BELAY_SANDBOX";

/**
 * The sandbox of an untrusted project. It starts with the first line, and where it cannot, lines run on the host and
 * the gate knows. `modeNow` is asked at each line, since a person may change it.
 */
function untrustedPlace(request: SandboxRequest, modeNow: () => Mode): ShellPlace {
  let opening: Promise<void> | undefined;
  let sandbox: OpenSandbox | undefined;
  const isWanted = () => modeNow() !== "bypassPermissions";
  async function open(): Promise<void> {
    const { openSandbox } = await import("./sandbox.ts");
    sandbox = await openSandbox(request).catch((error) => {
      // A system that has no sandbox is nothing to warn of, but a setting that stops one is.
      if (error instanceof UsageError) request.project.warn(`There is no sandbox, because ${error.message}.`);
      return undefined;
    });
  }
  async function prepare(signal: AbortSignal): Promise<void> {
    if (!isWanted()) return;
    opening ??= open();
    await untilAborted(opening, signal);
  }
  function workspaceAt(cwd: string, env: Env): AgentWorkspace {
    const host = hostWorkspace(cwd, env);
    let confined: AgentWorkspace | undefined;
    function current(): AgentWorkspace {
      confined ??= sandbox?.shellOnly(cwd, env);
      return (isWanted() && confined) || host;
    }
    return {
      ...host,
      prepare,
      stat: (...given) => current().stat(...given),
      read: (...given) => current().read(...given),
      write: (...given) => current().write(...given),
      remove: (...given) => current().remove(...given),
      listFiles: (...given) => current().listFiles(...given),
      search: (...given) => current().search(...given),
      async shell(line, options) {
        await prepare(options.signal);
        return current().shell(line, options);
      },
      get startServer() {
        return current().startServer;
      },
      movedTo: (folder, added) => workspaceAt(folder, { ...env, ...added }),
    };
  }
  return {
    workspace: workspaceAt(request.project.cwd, request.env),
    isConfined: () => isWanted() && sandbox !== undefined,
    async close() {
      await opening;
      await sandbox?.close();
    },
  };
}

/** `named` is the sandbox mode that a flag or the settings give, if any does. */
export function wantsSandbox(
  named: SandboxMode | undefined,
  { isUntrusted }: AgentPolicy,
  env: Env,
): boolean {
  return named ? named !== "host" : isUntrusted === true && env[SANDBOX_VARIABLE] !== "off";
}

export async function openShellPlace(
  named: SandboxMode | undefined,
  request: SandboxRequest,
  modeNow: () => Mode,
): Promise<ShellPlace> {
  const { project, policy, env } = request;
  if (!named && wantsSandbox(named, policy, env)) return untrustedPlace(request, modeNow);
  if (named && named !== "host") return (await import("./named-sandbox.ts")).namedPlace(named, request);
  return { workspace: hostWorkspace(project.cwd, env), isConfined: () => false, close: async () => {} };
}
