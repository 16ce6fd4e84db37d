import { existsSync } from "node:fs";
import { basename } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { BoundedOutput } from "../core/bounded-output.ts";
import { CLIError } from "../core/errors.ts";
import { realPath } from "../core/files.ts";
import { isInside } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { trackStrays } from "../core/process/groups.ts";
import { childIds } from "../core/process/sessions.ts";
import { createQueue } from "../core/queue.ts";
import { oneLine, shellLine } from "../core/text.ts";
import { hostWorkspace } from "./host.ts";
import { allowsHost } from "./hosts.ts";
import type { AgentWorkspace } from "./workspace.ts";

/** The sandbox blocks every socket, so its proxy serves Belay's under this name. It is never looked up. */
export const RELAY_URL = "http://belay.internal/";
const RELAY_HOST = new URL(RELAY_URL).hostname;

export const LOGIN_SCRIPTS = [".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile"];

/** The library insists on one, but has it scan only the empty folder of `askingFrom`. The single file has none. */
const RIPGREP = { command: rgPath || "true" };

const LOOPBACK_NAMES = ["localhost", "127.0.0.1", "::1"];

/** Every path is absolute, with links resolved. */
export interface Confinement {
  writable: string[];
  /** Inside `writable`, but not to be changed. */
  readOnly: string[];
  /** Neither read nor written. */
  hidden: string[];
  /** Inside `hidden`, but to be read all the same. */
  shown: string[];
  /** Such as `example.com`, `*.example.com` or `localhost:3000`. */
  hosts: string[];
  temp: string;
  /** An empty folder that is not writable. */
  empty: string;
  relaySocket: string;
}

export interface Sandbox {
  workspace: AgentWorkspace;
  /** What the system lacks for the full protection. */
  warnings: string[];
  close(): Promise<void>;
}

const within = (path: string, folders: string[]) =>
  folders.some((folder) => isInside(realPath(path), folder));

/** The file tools and WebFetch run in Belay's process, outside the sandbox, so they are held to it here. */
function confine(host: AgentWorkspace, confinement: Confinement): AgentWorkspace {
  const { writable, readOnly, hidden, shown, hosts } = confinement;
  const isHidden = (path: string) => within(path, hidden) && !within(path, shown);
  function visible(path: string): string {
    if (isHidden(path)) throw new Error(`The sandbox hides ${path}.`);
    return path;
  }
  const mayWrite = (path: string) => within(path, writable) && !within(path, [...readOnly, ...shown]);
  return {
    ...host,
    mayWrite,
    stat: async (path) => host.stat(visible(path)),
    read: (path) => host.read(visible(path)),
    async write(path, content) {
      if (!mayWrite(path)) throw new Error(`The sandbox does not allow writing ${path}.`);
      await host.write(visible(path), content);
    },
    listFiles: (folder, visit, signal, ignored) =>
      host.listFiles(visible(folder), (path) => isHidden(path) || visit(path), signal, ignored),
    search: (query, visit, signal) => host.search(query, (hit) => isHidden(hit.path) || visit(hit), signal),
    mayReach: (url) => allowsHost(hosts, url),
  };
}

/** On Linux, guarding a path that does not exist puts a placeholder there, which is worth it only for a login script. */
const isWorthGuarding = (path: string) => existsSync(path) || LOGIN_SCRIPTS.includes(basename(path));

/**
 * The library guards a dozen names in the current directory, whether they exist or not. Its placeholders are
 * devices, on which `git add .` and `grep -r` fail. So it is asked from an empty folder, and `readOnly` does the job.
 */
function askingFrom(folder: string): <Result>(work: () => Promise<Result>) => Promise<Result> {
  const queue = createQueue();
  return (work) =>
    queue(() => {
      const back = process.cwd();
      process.chdir(folder);
      return work().finally(() => process.chdir(back));
    });
}

function runtimeConfig({ writable, readOnly, hidden, shown, hosts, relaySocket }: Confinement) {
  const mitmProxy = { socketPath: relaySocket, domains: [RELAY_HOST] };
  return {
    network: { allowedDomains: [...hosts, RELAY_HOST], deniedDomains: [], strictAllowlist: true, mitmProxy },
    filesystem: {
      denyRead: hidden,
      allowRead: shown,
      allowWrite: writable,
      denyWrite: [...readOnly, ...hidden].filter(isWorthGuarding),
    },
    ripgrep: RIPGREP,
  };
}

/** The library has one sandbox for the whole process. */
let isInUse = false;

/** The host, with its shell under bubblewrap or Seatbelt. Throws, with the reason, unless a command really runs in it. */
export async function startSandbox(
  cwd: string,
  env: Env,
  confinement: Confinement,
  signal: AbortSignal,
): Promise<Sandbox> {
  const { SandboxManager: manager, SandboxRuntimeConfigSchema } = await import(
    "@anthropic-ai/sandbox-runtime"
  );
  if (isInUse) throw new CLIError("CONFLICT", "another agent in this process is using it");
  const config = SandboxRuntimeConfigSchema.safeParse(runtimeConfig(confinement));
  if (!config.success) throw new Error(`its settings are wrong: ${config.error.issues[0]?.message}`);
  const { errors, warnings } = manager.checkDependencies(RIPGREP);
  if (errors.length) throw new Error(errors.join("; "));

  const host = hostWorkspace(cwd, env);
  // Loopback inside the sandbox is its own. An allowed name must go through the proxy to reach this machine's.
  const direct = LOOPBACK_NAMES.filter(
    (name) => !confinement.hosts.some((each) => each.startsWith(name)),
  ).join(",");
  const setUp = ["env", `TMPDIR=${confinement.temp}`, `NO_PROXY=${direct}`, `no_proxy=${direct}`];
  const elsewhere = askingFrom(confinement.empty);
  const workspace: AgentWorkspace = {
    ...confine(host, confinement),
    async shell(line, options) {
      const command = shellLine([...setUp, "bash", "--norc", "-c", "--", line]);
      const wrapped = await elsewhere(() => manager.wrapWithSandbox(command, "bash"));
      return host.shell(wrapped, options).finally(() => manager.cleanupAfterCommand());
    },
  };
  let untrack = () => {};
  async function close() {
    untrack();
    await manager.reset();
    isInUse = false;
  }
  try {
    isInUse = true;
    // The library starts relays of its own, and does not say which.
    const earlier = childIds();
    await manager.initialize(config.data);
    untrack = trackStrays(childIds().filter((pid) => !earlier.includes(pid)));
    const output = new BoundedOutput(1000);
    const { exitCode } = await workspace.shell("true", { signal, onOutput: output.add });
    if (exitCode !== 0) throw new Error(oneLine(output.text()) || `it exited with ${exitCode}`);
  } catch (error) {
    await close();
    throw error;
  }
  return { workspace, warnings, close };
}
