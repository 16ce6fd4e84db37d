import { basename } from "node:path";
import { decodeText } from "../../core/files.ts";
import type { Redactor } from "../../core/redaction/redactor.ts";
import { REDACTED } from "../../core/secrets.ts";
import type { FileAction } from "../../gate/action.ts";
import { checkAgent } from "../../gate/agent-checks.ts";
import { type AgentPolicy, type Decision, deny } from "../../gate/policy.ts";
import { analyseShell } from "../../gate/shell/analyse.ts";
import type { Project } from "../../project/project.ts";
import { virtualPlaces } from "../../run/virtual-shell.ts";
import type { Core } from "../../workspace/virtual/core.ts";
import { MountedFiles } from "../../workspace/virtual/files.ts";
import type { LineGate } from "../../workspace/virtual/gate.ts";
import { clientPolicy, restrictCommand } from "./restrictions.ts";

const MARKER_REFUSAL = `${REDACTED} stands for a secret that is hidden from you, and the real value would be lost. Change the text around it, or let the shell copy it`;

/** Holds the lines of a served workspace to the rules and guarded paths that hold for the agent's. */
export class WorkspaceRestrictions {
  /** Whether a client has been sent a marker, which it may then copy. */
  #hasShownMarker = false;
  readonly #policy: AgentPolicy;
  readonly #files: MountedFiles;

  constructor(
    project: Project,
    readonly core: Core,
    readonly redactor: Redactor,
  ) {
    const policy = clientPolicy(project);
    // A running line puts each path to the gate both as it was given and as where it leads.
    this.#policy = { ...policy, places: virtualPlaces(policy.places, core, (path) => path) };
    this.#files = new MountedFiles(core.mounts, () => project.signal);
    for (const root of core.mounts.map(({ resource }) => resource.config?.root))
      if (typeof root === "string") redactor.files.addFolder(root);
  }

  /** A line's output, ready to be cut. */
  redact(text: string): string {
    this.redactor.files.look();
    const clean = this.redactor.redactOutput(text);
    this.#hasShownMarker ||= clean.includes(REDACTED);
    return clean;
  }

  /** What the rules say of a line's commands. Its files and programs are judged as it comes to them. */
  ofLine(line: string): Decision {
    const { cwd } = this.core;
    const parts = analyseShell(line, { cwd, home: cwd }).map((part) => ({
      ...part,
      reads: [],
      writes: [],
      lists: [],
      redirects: [],
      blocks: [],
      claims: undefined,
      doubt: undefined,
    }));
    return checkAgent({ kind: "shell", tool: "Bash", line, parts }, this.#policy);
  }

  within(line: string): Pick<LineGate, "command" | "file"> {
    return {
      command: (action) => restrictCommand(action, this.#policy),
      file: (action) => this.#ofFile(action, line),
    };
  }

  async #ofFile(action: FileAction, line: string): Promise<Decision> {
    const { effect, path } = action;
    const decision = checkAgent(action, this.#policy);
    if (effect === "write" && (await this.#writesMarker(path, line))) return deny(MARKER_REFUSAL);
    if (decision.verdict !== "ask") return decision;
    // A search would otherwise stop at every key file that it passes.
    if (effect === "read" && !line.includes(basename(path)))
      return deny(`${decision.reason}. Name it to ask the user`);
    if (this.redactor.isSecretFile(path)) this.redactor.learnFile(path, await this.#textOf(path));
    return decision;
  }

  /** A file that holds the marker's own text stays editable. */
  async #writesMarker(path: string, line: string): Promise<boolean> {
    if (!line.includes(REDACTED)) return false;
    const text = await this.#textOf(path);
    if (text.includes(REDACTED)) return false;
    return this.#hasShownMarker || this.redactor.redactOutput(text) !== text;
  }

  #textOf(path: string): Promise<string> {
    return this.#files.read(path).then(decodeText, () => "");
  }
}
