import type { JsonObject } from "../../core/formats/json.ts";
import type { Mode, Tier } from "../../gate/policy.ts";
import type { Effort } from "../../models/facts.ts";
import type { Grants } from "../trust.ts";

export const SANDBOX_MODES = ["host", "os", "auto"] as const;
export type SandboxMode = (typeof SANDBOX_MODES)[number];

export const WORKSPACES = ["host", "virtual"] as const;

export interface Forced {
  /** Use Anthropic's stored OAuth sign-in, even if a key is set. */
  oauth?: boolean;
  /** Use the stored ChatGPT sign-in, even if a key is set. */
  openai?: boolean;
}

export interface ModelOptions extends Forced {
  model?: string;
  provider?: string;
  apiUrl?: string;
  openaiApiUrl?: string;
}

/** How a run is set up. A parked run stores this, so it is plain JSON, is part of a format, and holds no key. */
export interface AgentRunOptions extends ModelOptions {
  /** Default: the one in settings, else `auto`. */
  permissionMode?: Mode;
  /** Rules such as `Bash(npm test)`. If any is a bare name, only the tools named are offered. */
  allowedTools?: string[];
  /** Rules. A bare name also hides its tool. */
  disallowedTools?: string[];
  /** True to trust the project's files for this run. */
  trust?: boolean | Grants;
  /** Absolute paths of files that name MCP servers. */
  mcpConfig?: string[];
  /** Absolute paths of folders that count as part of the project, beside those in settings. */
  addDir?: string[];
  /** Where the shell runs. Default: as in settings, else `host`. */
  sandbox?: SandboxMode;
  /** `virtual` gives the agent the mounts and programs of `belay.yaml`, and nothing of the host. Default `host`. */
  workspace?: (typeof WORKSPACES)[number];
  /** It can only tighten the one in settings. */
  tier?: Tier;
  /** Models that take over, in this order, at a spent quota or an outage. */
  fallbackModels?: string[];
  /** A command that must pass before the agent may finish. */
  until?: string;
  /** These five default to the settings of the same names. Without those, 500 turns and no limit on cost. */
  maxTurns?: number;
  /** US dollars. */
  maxCost?: number;
  /** For each reply. Default: the model's own limit. */
  maxTokens?: number;
  effort?: Effort;
  /** A budget of tokens in place of an effort. Zero turns reasoning off. */
  thinking?: number;
  systemPrompt?: string;
  appendSystemPrompt?: string;
  brief?: boolean;
  /** The JSON Schema that the final answer must fit. */
  jsonSchema?: JsonObject;
  /** Seconds for the whole run. Default 0, which is no limit. */
  timeout?: number;
  verbose?: boolean;
}

export interface SessionOptions {
  /** Starts a session with this id, or continues it. */
  sessionId?: string;
  /** Continues the latest session, or the one whose id starts with `sessionId`. */
  resume?: boolean;
  /** It takes the place of one that the person has cleared, which hooks are told. */
  clears?: boolean;
}
