import type { Agent } from "../agent/agent.ts";
import type { HookSettings } from "../agent/hooks/hook.ts";
import type { FillForm } from "../connectors/mcp/form.ts";
import type { Terminal } from "../core/host.ts";
import type { PersonOnlyTest } from "../gate/policy.ts";
import type { Keys } from "../project/models/credentials.ts";
import type { DeclaredServer } from "../project/programs/mcp-servers.ts";
import type { Project } from "../project/project.ts";
import type { AgentRunOptions, SessionOptions } from "../project/settings/run-options.ts";
import type { RunModels } from "./models.ts";

/** What a face brings to a run. */
export interface Face extends Pick<Agent, "emit" | "ask" | "askUser" | "awaitsBackground" | "isWatched"> {
  /** Takes an MCP server's whole form. Without it, the fields are asked for by `askUser`, or at the `terminal`. */
  fillForm?: FillForm;
  terminal?: Terminal;
}

export interface RunRequest {
  options: AgentRunOptions;
  session: SessionOptions;
  keys: Keys;
  /** Tells the gate which of Belay's own commands need a person. */
  isPersonOnly: PersonOnlyTest;
  /** Hooks may be added while it runs. */
  isLive?: boolean;
  /** MCP servers that an editor brings. They may hold keys, so they are not among the options. */
  servers?: DeclaredServer[];
}

export interface Run {
  agent: Agent;
  project: Project;
  /** The options that would set this run up again, with its model and trust pinned. */
  options: AgentRunOptions;
  switchModel: RunModels["switchModel"];
  /** The hooks in force. Absent from a run that has none and is not live. */
  hooks?: HookSettings;
  close(): Promise<void>;
}
