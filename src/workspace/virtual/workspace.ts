import { configError } from "../../core/errors.ts";
import type { MountInfo } from "../../program/doors.ts";
import type { CLISpec } from "../../program/spec.ts";
import { Engine } from "../shell/engine/engine.ts";
import type { Drift } from "../snapshot/drift.ts";
import type { LoadOptions } from "../snapshot/load.ts";
import type { SnapshotOptions, SnapshotReport } from "../snapshot/save.ts";
import { type Core, closeCore } from "./core.ts";
import type { ExecuteOptions, ExecuteResult } from "./execute.ts";
import { install } from "./installs.ts";
import { describeMount } from "./mounts.ts";
import { coreFrom, type Mounts, type WorkspaceOptions } from "./options.ts";
import type { HistoryEntry } from "./sessions.ts";
import { toolOf, type WorkspaceTool, type WorkspaceToolOptions } from "./tool.ts";

let hasRunLines = false;

/** The interpreter's thread takes as long to start as the rest of the shell takes to load, so they overlap. */
function lines() {
  if (!hasRunLines) Engine.prepare();
  hasRunLines = true;
  return import("./lines.ts");
}

const snapshots = () => import("../snapshot/operations.ts");

/** By the options that stand for it. A static block would keep the shell in the bundle of every toolkit program. */
const readyMade = new WeakMap<WorkspaceOptions, Core>();

/** The face of a workspace that was put together elsewhere. */
export function workspaceOf(core: Core): Workspace {
  const options = {};
  readyMade.set(options, core);
  return new Workspace({}, options);
}

/** Mounts, a shell and installed programs, with no access to the host but what the mounts give. */
export class Workspace {
  readonly #core: Core;
  #drift: readonly Drift[] = [];

  constructor(mounts: Mounts = {}, options: WorkspaceOptions = {}) {
    this.#core = readyMade.get(options) ?? coreFrom(mounts, options);
  }

  /** A workspace from a snapshot. It gets no folder of the host, and runs nothing there, unless `options` say so. */
  static async load(file: string, options: LoadOptions = {}): Promise<Workspace> {
    const { core, drift } = await (await snapshots()).loadSnapshot(file, options);
    const workspace = workspaceOf(core);
    workspace.#drift = drift;
    return workspace;
  }

  /** The remote files that `load` found to differ from what the snapshot had read. */
  get drift(): readonly Drift[] {
    return this.#drift;
  }

  get mounts(): MountInfo[] {
    return this.#core.mounts.map(describeMount).sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  /** The head words of the installed programs. */
  get clis(): string[] {
    return [...this.#core.installs.keys()];
  }

  /** The last thousand lines, oldest first. */
  get history(): readonly HistoryEntry[] {
    return [...this.#core.history];
  }

  /** Installs a tree under a head word, with a config of its own. Throws if either is wrong. */
  registerCli(head: string, spec: CLISpec, config?: object | null): void {
    install(this.#core, head, spec, config);
  }

  unregisterCli(head: string): void {
    // Nobody is waiting to hear that its client did not close.
    this.#core.installs
      .get(head)
      ?.close?.()
      ?.catch(() => {});
    if (!this.#core.installs.delete(head)) throw configError(`Install '${head}'`, "there is none to remove.");
  }

  /** Runs a line of Bash. A failure, a refusal and a cancellation are all results: none of them throws. */
  async execute(line: string, options?: ExecuteOptions): Promise<ExecuteResult> {
    return (await lines()).execute(this.#core, line, options);
  }

  /** The shell as a tool for the AI SDK, OpenAI's Agents SDK or LangChain. Install programs first: it names them. */
  tool(options: WorkspaceToolOptions = {}): WorkspaceTool {
    return toolOf(this.#core, options.name ?? "bash", async (line, signal) =>
      (await lines()).executeForModel(this.#core, line, options, signal),
    );
  }

  /** Writes one tar archive, in one step: mounts, local content, shells, history and installs, with secrets redacted. */
  async snapshot(file: string, options?: SnapshotOptions): Promise<SnapshotReport> {
    return (await snapshots()).saveSnapshot(this.#core, file, options);
  }

  /** A workspace with the same programs and config, its own copy of local content, and the same remote resources. */
  async copy(): Promise<Workspace> {
    return workspaceOf(await (await snapshots()).copyCore(this.#core));
  }

  /** Lets go of the mounts' connections, closes programs' clients, and stops the servers that they have started. */
  close(): Promise<void> {
    return closeCore(this.#core);
  }
}
