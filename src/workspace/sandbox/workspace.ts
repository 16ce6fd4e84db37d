import { realPath } from "../../core/files.ts";
import type { Env } from "../../core/host.ts";
import { hostWorkspace } from "../host.ts";
import { allowsHost } from "../hosts.ts";
import type { AgentWorkspace } from "../workspace.ts";
import type { Confinement } from "./confinement.ts";
import { Sandbox, type SandboxSite } from "./sandbox.ts";
import { accessOf, isConcealed } from "./view.ts";

/** The host's files, with its shell in the sandbox. The file tools find what commands put in their own /tmp. */
function withConfinedShell(cwd: string, env: Env, sandbox: Sandbox): AgentWorkspace {
  const host = hostWorkspace(cwd, env);
  const onHost = (path: string) => sandbox.temp.onHost(path);
  const below = (given: string) => {
    const real = onHost(given);
    return { real, asGiven: (path: string) => (real === given ? path : given + path.slice(real.length)) };
  };
  return {
    ...host,
    stat: async (path) => host.stat(onHost(path)),
    read: (path, start) => host.read(onHost(path), start),
    write: async (path, content, mode) => host.write(onHost(path), content, mode),
    remove: async (path) => host.remove(onHost(path)),
    async listFiles(folder, visit, signal, ignored) {
      const { real, asGiven } = below(folder);
      return host.listFiles(real, (path) => visit(asGiven(path)), signal, ignored);
    },
    async search(query, visit, signal) {
      const { real, asGiven } = below(query.path);
      return host.search(
        { ...query, path: real },
        (hit) => visit({ ...hit, path: asGiven(hit.path) }),
        signal,
      );
    },
    shell: (line, options) => sandbox.shell(line, host, options),
    startServer: (argv, folder) => sandbox.startServer(argv, folder, host.env),
    movedTo: (folder, added) => withConfinedShell(folder, { ...env, ...added }, sandbox),
  };
}

/** The file tools and WebFetch run in Belay's process, outside the sandbox, so they are held to its limits here. */
function whollyConfined(cwd: string, env: Env, sandbox: Sandbox): AgentWorkspace {
  const files = withConfinedShell(cwd, env, sandbox);
  const real = (path: string) => realPath(sandbox.temp.onHost(path));
  /** A test that serves for many paths, since making the view takes far longer than asking it. */
  function hiddenNow(): (path: string) => boolean {
    const view = sandbox.view();
    return (path) => isConcealed(accessOf(real(path), view));
  }
  function visible(path: string): string {
    if (hiddenNow()(path)) throw new Error(`The sandbox hides ${path}.`);
    return path;
  }
  function mayWrite(given: string): boolean {
    const path = real(given);
    // What a file tool puts in a git folder, no review after a line would undo.
    const isClosed = sandbox.guard.isSealed(path) || path.split("/").includes(".git");
    // Not the caches, of which commands write only copies.
    return !isClosed && accessOf(path, sandbox.guard.view([], [])) === "writable";
  }
  function writable(path: string): string {
    if (!mayWrite(path)) throw new Error(`The sandbox does not allow writing ${path}.`);
    return path;
  }
  return {
    ...files,
    mayWrite,
    mayReach: (url) => allowsHost(sandbox.network.hosts, url),
    stat: async (path) => files.stat(visible(path)),
    read: (path, start) => files.read(visible(path), start),
    write: async (path, content, mode) => files.write(writable(path), content, mode),
    remove: async (path) => files.remove(writable(path)),
    listFiles(folder, visit, signal, ignored) {
      const isHidden = hiddenNow();
      return files.listFiles(visible(folder), (path) => isHidden(path) || visit(path), signal, ignored);
    },
    search(query, visit, signal) {
      const isHidden = hiddenNow();
      return files.search(query, (hit) => isHidden(hit.path) || visit(hit), signal);
    },
    movedTo: (folder, added) => whollyConfined(folder, { ...env, ...added }, sandbox),
  };
}

export interface OpenSandbox {
  /** Only its shell is confined. */
  shellOnly(cwd: string, env: Env): AgentWorkspace;
  whole(cwd: string, env: Env): AgentWorkspace;
  close(): Promise<void>;
}

/** Starts a sandbox under bubblewrap or Seatbelt. Throws, with the reason, unless a program really runs in it. */
export async function startSandbox(confinement: Confinement, site: SandboxSite): Promise<OpenSandbox> {
  const sandbox = await Sandbox.start(confinement, site);
  return {
    shellOnly: (cwd, env) => withConfinedShell(cwd, env, sandbox),
    whole: (cwd, env) => whollyConfined(cwd, env, sandbox),
    close: () => sandbox.close(),
  };
}
