// The sandbox that `--sandbox os` or `auto` asks for. It takes longer to start than all the rest of a run, so where a
// quick trial shows that the system can do it, it starts while the model writes its first reply.

import { spawnSync } from "node:child_process";
import { LateStart } from "../agent/late-start.ts";
import { untilAborted } from "../core/abort.ts";
import { CLIError, messageOf } from "../core/errors.ts";
import { realPath } from "../core/files.ts";
import { isInside } from "../core/folders.ts";
import type { Env } from "../core/host.ts";
import { hostWorkspace } from "../workspace/host.ts";
import { trialArguments } from "../workspace/sandbox/namespaces.ts";
import type { OpenSandbox } from "../workspace/sandbox/workspace.ts";
import type { AgentWorkspace, ShellPlace } from "../workspace/workspace.ts";
import { confinementOf, openSandbox, type SandboxRequest, sandboxProgram } from "./sandbox.ts";

/** `os` works or refuses the run, and `auto` says if it does not work. */
type Mode = "os" | "auto";

const TRIAL_TIMEOUT_MS = 2000;

/** An entry of `allowedHosts` that is surely valid. Only the sandbox's own library can judge any other. */
const PLAIN_HOST = /^(\*\.)?([a-z\d][a-z\d-]*\.)+[a-z]+$/;

function open(mode: Mode, request: SandboxRequest): Promise<OpenSandbox | undefined> {
  const { signal, warn } = request.project;
  return openSandbox(request).catch((error) => {
    signal.throwIfAborted();
    const problem = `The OS sandbox is not available: ${messageOf(error).replace(/\.$/, "")}.`;
    if (mode === "os")
      throw new CLIError("SANDBOX_UNAVAILABLE", `${problem} Nothing ran.`, { retry: "belay doctor" });
    warn(`${problem} Commands run on the host.`);
    return undefined;
  });
}

/** False leaves the question to a real start, which also gives the reason. */
function looksAbleToStart({ project }: SandboxRequest): boolean {
  const program = sandboxProgram(project);
  const hosts = project.settings.sandbox?.allowedHosts ?? [];
  if (process.platform !== "linux" || !program || !hosts.every((host) => PLAIN_HOST.test(host))) return false;
  const options = { cwd: "/", env: {}, timeout: TRIAL_TIMEOUT_MS, encoding: "utf8" } as const;
  return spawnSync(program, trialArguments(program, ["/bin/echo", "ran"]), options).stdout === "ran\n";
}

/** Whether the sandbox will show a path as the host does. The project's overview then need not wait for it. */
function plainPathTest(request: SandboxRequest): (path: string) => boolean {
  const { project, emptied, unreadable } = confinementOf(request);
  return (path) => {
    const real = realPath(path);
    const isHidden =
      unreadable.covers(real) || [...emptied, ...unreadable.literal].some((each) => isInside(real, each));
    return isInside(real, project) && !isHidden;
  };
}

/** A sandbox that starts soon, or at its first use. */
class StartingSandbox {
  #outcome: { sandbox: OpenSandbox | undefined } | undefined;
  #plainTest: ((path: string) => boolean) | undefined;
  readonly #opening = new LateStart(async () => {
    this.#outcome = { sandbox: await open(this.mode, this.request) };
  });

  constructor(
    readonly mode: Mode,
    readonly request: SandboxRequest,
  ) {}

  get isConfined(): boolean {
    return this.#outcome?.sandbox !== undefined;
  }

  #isPlain(path: string): boolean {
    this.#plainTest ??= plainPathTest(this.request);
    return this.#plainTest(path);
  }

  /** Until the sandbox has started, what can wait does, and what cannot is refused. */
  workspaceAt(cwd: string, env: Env): AgentWorkspace {
    const host = hostWorkspace(cwd, env);
    let settled: AgentWorkspace | undefined;
    const now = () => (settled ??= this.#outcome && (this.#outcome.sandbox?.whole(cwd, env) ?? host));
    const later = async () => {
      await this.#opening.result();
      return now() as AgentWorkspace;
    };
    const ready = (signal: AbortSignal) => untilAborted(this.#opening.result(), signal);
    return {
      ...host,
      ready,
      prepare: ready,
      mayWrite: (path) => now() !== undefined && settled?.mayWrite?.(path) !== false,
      mayReach: (url) => now() !== undefined && settled?.mayReach?.(url) !== false,
      stat: async (path) => (now() ?? (this.#isPlain(path) ? host : await later())).stat(path),
      async *read(...given) {
        yield* (await later()).read(...given);
      },
      write: async (...given) => (await later()).write(...given),
      remove: async (...given) => (await later()).remove(...given),
      listFiles: async (...given) => (await later()).listFiles(...given),
      search: async (...given) => (await later()).search(...given),
      shell: async (...given) => (await later()).shell(...given),
      get startServer() {
        return now()?.startServer;
      },
      movedTo: (folder, added) => this.workspaceAt(folder, { ...env, ...added }),
    };
  }

  async close(): Promise<void> {
    await this.#opening.close();
    await this.#outcome?.sandbox?.close();
  }
}

export async function namedPlace(mode: Mode, request: SandboxRequest): Promise<ShellPlace> {
  const { project, env } = request;
  if (looksAbleToStart(request)) {
    const starting = new StartingSandbox(mode, request);
    return {
      workspace: starting.workspaceAt(project.cwd, env),
      isConfined: () => starting.isConfined,
      close: () => starting.close(),
    };
  }
  const sandbox = await open(mode, request);
  return {
    workspace: sandbox?.whole(project.cwd, env) ?? hostWorkspace(project.cwd, env),
    isConfined: () => sandbox !== undefined,
    close: async () => sandbox?.close(),
  };
}
