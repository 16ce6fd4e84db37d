import type { JsonObject } from "../../core/formats/json.ts";
import type { HookEvent } from "./events.ts";

interface Common {
  /** Seconds. */
  timeout?: number;
  /** A permission rule. The hook runs only for the calls that it covers. */
  if?: string;
  /** It runs only the first time that it could. */
  once?: boolean;
  statusMessage?: string;
  onFailure?: "continue" | "block";
}

export interface CommandHook extends Common {
  type: "command";
  command: string;
  /** With these, `command` is a program, and no shell is used. */
  args?: string[];
  shell?: "bash" | "powershell";
  async?: boolean;
  asyncRewake?: boolean;
  /** Its `CLAUDE_PROJECT_DIR`, if its file is in a folder inside the project. No file sets this. */
  projectFolder?: string;
}

/** A notification, whose answer is not waited for. */
export interface WebhookHook extends Common {
  type: "webhook";
  url: string;
  method?: string;
  headers?: Record<string, string>;
  template?: string | Record<string, unknown>;
}

/** A request whose answer is read as a command's output is. */
export interface HttpHook extends Common {
  type: "http";
  url: string;
  headers?: Record<string, string>;
  allowedEnvVars?: string[];
}

export interface McpHook extends Common {
  type: "mcp_tool";
  server: string;
  tool: string;
  input?: JsonObject;
}

export interface ModelHook extends Common {
  type: "prompt" | "agent";
  prompt: string;
  model?: string;
  max_turns?: number;
  continueOnBlock?: boolean;
}

export type Hook = CommandHook | WebhookHook | HttpHook | McpHook | ModelHook;

export interface HookGroup {
  matcher?: string;
  hooks: Hook[];
  /** Written for Claude Code, whose meaning holds in the few places where Belay's own differs. */
  dialect?: "claude-code";
}

/** The `hooks` key of the settings, once it has been checked. */
export type HookSettings = Partial<Record<HookEvent, HookGroup[]>>;

/** A lone `*` is no regular expression, but it is how people write "every tool". */
export const matcherOf = (matcher = ""): RegExp => new RegExp(matcher === "*" ? "" : matcher);
