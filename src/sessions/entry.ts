import { isObject, type JsonObject } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import type { CommandAction } from "../gate/action.ts";
import { MODES, type Mode } from "../gate/policy.ts";
import type { AssistantMessage, ToolResult, UserMessage } from "../models/message.ts";
import type { Spending } from "../models/prices.ts";

export const JOURNAL_VERSION = 1;

/** Of a reply that was imported from cloclo, which does not record the model. It chooses none for a resume. */
export const IMPORTED_ORIGIN: AssistantMessage["origin"] = { provider: "", model: "cloclo" };

export type Decider = "gate" | "person" | "classifier" | "hook";

/** Lines of a file, from 1 and with both ends. Without `last`, they run to its end. */
export interface LineSpan {
  first: number;
  last?: number;
}

/** A file's content when the agent saw it. `stamp` saves hashing a file that nobody has touched. */
export interface Sighting {
  hash: string;
  stamp: string;
  /** The lines that a Read, or a mention, gave uncut. */
  shown?: { callId: string; spans: LineSpan[] };
  /** The agent knows the content without a Read: all of it, or how it differs from the last sighting. */
  own?: "whole" | "edit";
}

/** A program's invocation from the middle of a shell line, with all that running it by itself takes. */
export interface StoredInvocation {
  /** The journal calls `effectIsUnverified` `claimed`. */
  action: CommandAction & { claimed?: boolean };
  launcher: string[];
  argv: readonly string[];
  cwd: string;
  /** Those that the line had set. */
  variables: Env;
  /** Its piped input, in base64. */
  input?: string;
  /** Its input belonged to the line, and was not kept. */
  lostInput?: true;
}

/** A shell line was killed where `invocation` needed a person. `report` tells the model what ran. */
export interface Halt {
  report: string;
  invocation: StoredInvocation;
}

/** What a call of the Agent tool asked for. */
export interface Delegation {
  description: string;
  prompt: string;
  subagent_type?: string;
  model?: string;
  provider?: string;
  isolation?: "worktree";
}

export type SubagentStatus = "running" | "parked" | "done" | "failed" | "stopped" | "lost";

export interface BackgroundTask {
  id: string;
  /** The call that started it. */
  callId: string;
  type: string;
  description: string;
  startedAt: string;
  status: SubagentStatus;
  input: Delegation;
  /** Present from when it ends until the model has been told. */
  report?: string;
}

/** What lasts of the agent's shell. */
export interface ShellState {
  /** Absent while it is the agent's own. */
  folder?: string;
  /** Null for one that was unset. */
  variables: Record<string, string | null>;
  /** The exports whose values are secret, and so not here. */
  secretNames: string[];
}

/** What a skill asks for, as far as it is trusted. It holds until the next prompt. */
export interface SkillRules {
  id: string;
  folder?: string;
  /** Permission rules. A change by a tool that none of them names needs a person. */
  tools?: string[];
  /** Rules that allow their tools without a question. */
  allows?: string[];
  denies?: string[];
  hooks?: JsonObject;
  model?: string;
  /** The folder of the plugin that the skill came with. */
  plugin?: string;
}

export const STEP_STATUSES = ["pending", "in_progress", "completed"] as const;

/** One line of the agent's checklist. */
export interface ChecklistStep {
  content: string;
  status: (typeof STEP_STATUSES)[number];
}

export const isChecklistStep = (step: unknown): step is ChecklistStep =>
  isObject(step) && typeof step.content === "string" && STEP_STATUSES.some((each) => each === step.status);

/** One line of a journal. A reader skips types that it does not know, so adding one needs no new version. */
export type JournalEntry =
  | { type: "session"; version: number; id: string; createdAt: string; cwd: string; forkedFrom?: string }
  /**
   * `redacted` says that a secret was taken out. `hashes` has, for each call, that of what each marker stands for.
   * `overview` describes the project. The model is sent it with this prompt, and it is no part of what the user said.
   * A message that `steers` came while the model was working, and adds to the request before it.
   */
  | {
      type: "message";
      message: UserMessage | AssistantMessage;
      redacted?: true;
      hashes?: string[][];
      overview?: string;
      steers?: true;
    }
  /** Written as each call finishes, so that a kill loses only the calls still running. */
  | { type: "result"; result: ToolResult; redacted?: true }
  /** `isFallback` marks a model that took over from the one that was asked. */
  | ({ type: "usage"; isFallback?: boolean } & Spending)
  | {
      type: "decision";
      callId: string;
      action: string;
      verdict: "allow" | "deny";
      reason: string;
      by: Decider;
    }
  /** `agentId` says whose call it is: the session's own, or a subagent's. Older journals lack it. */
  | { type: "parked"; callId: string; approvalId: string; agentId?: string }
  | ({ type: "halted"; callId: string } & Halt)
  | ({ type: "seen"; path: string } & Sighting)
  /** The names of variables that hold a program's config, and are kept from the shell. */
  | { type: "private"; variables: string[] }
  /** The permission mode from here on. A session without one has run in the settings' mode. */
  | { type: "mode"; mode: Mode }
  /** What the system prompt says of memory, throughout the session. */
  | { type: "memory"; text: string }
  /** Files were put back as they were at a checkpoint. `note` tells the model. */
  | { type: "rewound"; note: string }
  /** A conversation that a rewind left, with its last prompt. Its files are as at the checkpoint after `lastCheckpoint`. */
  | { type: "branch"; sessionId: string; prompt: string; lastCheckpoint: number }
  /** The session has gone on in another checkout, or its folder has moved. `note` tells the model. */
  | { type: "moved"; note: string }
  /** A path-scoped instruction file has been shown to the model. */
  | { type: "instructed"; path: string }
  /** A skill's instructions have been shown to the model. */
  | { type: "skill"; id: string; text: string }
  | ({ type: "skill_rules" } & SkillRules)
  /** A call has started a subagent, or is continuing it. `agentId` names the subagent's own journal. */
  | { type: "subagent"; callId: string; agentId: string }
  /** The state of a background subagent. The last entry for an id holds. */
  | { type: "background"; task: BackgroundTask }
  /** A command in the background. It `isOpen` until the model has heard of its end. The last entry for an id holds. */
  | { type: "job"; id: string; command: string; isOpen: boolean }
  | ({ type: "shell" } & ShellState)
  /** The whole checklist, and the name that a person gave the session. The last entry of each holds. */
  | { type: "checklist"; steps: ChecklistStep[] }
  | { type: "title"; title: string }
  /** From here on, the long results in every message but the last `kept` are left out. */
  | { type: "cleared"; kept: number }
  /** Sent to the model in the user's role, though the user did not say it. It ends any open calls, unless it `waits`. */
  | { type: "notice"; text: string; waits?: true }
  /** The last prompt never fitted the model. It stays in the journal, and is sent no more. */
  | { type: "withdrawn" }
  /** From here on, `summary` stands for every message but the last `kept`. */
  | { type: "compacted"; summary: string; kept: number };

const isText = (value: unknown) => typeof value === "string";

function isPart(part: unknown): boolean {
  if (!isObject(part)) return false;
  if (part.type === "call") return isText(part.id) && isText(part.name) && isObject(part.input);
  return part.type === "image" ? isText(part.data) : isText(part.text);
}

function isMessage(message: unknown): boolean {
  if (!isObject(message) || !Array.isArray(message.content) || !message.content.every(isPart)) return false;
  return message.role === "user" || (message.role === "assistant" && isObject(message.origin));
}

/** Whether a parsed line has the fields that deriving a session relies on. */
export function isIntact(line: JsonObject): boolean {
  if (line.type === "session") return isText(line.createdAt);
  if (line.type === "message") return isMessage(line.message) && isText(line.overview ?? "");
  if (line.type === "result")
    return isObject(line.result) && isText(line.result.callId) && isText(line.result.text);
  if (line.type === "usage") return isObject(line.usage) && isObject(line.origin);
  if (line.type === "subagent") return isText(line.callId) && /^\w+$/.test(String(line.agentId ?? ""));
  if (line.type === "background")
    return isObject(line.task) && /^\w+$/.test(String(line.task.id ?? "")) && isObject(line.task.input);
  if (line.type === "seen" && line.shown !== undefined)
    return isObject(line.shown) && Array.isArray(line.shown.spans) && line.shown.spans.every(isObject);
  if (line.type === "job") return isText(line.id) && isText(line.command);
  if (line.type === "shell") return isObject(line.variables) && Array.isArray(line.secretNames);
  if (line.type === "checklist") return Array.isArray(line.steps) && line.steps.every(isChecklistStep);
  if (line.type === "title") return isText(line.title);
  if (line.type === "cleared") return Number.isInteger(line.kept);
  if (line.type === "notice") return isText(line.text);
  if (line.type === "skill") return isText(line.id) && isText(line.text);
  if (line.type === "mode") return MODES.some((mode) => mode === line.mode);
  if (line.type === "memory") return isText(line.text);
  if (line.type === "private") return Array.isArray(line.variables) && line.variables.every(isText);
  if (line.type === "rewound" || line.type === "moved") return isText(line.note);
  if (line.type === "branch") return isText(line.sessionId) && isText(line.prompt);
  if (line.type === "halted") return isText(line.report) && isObject(line.invocation);
  if (line.type === "compacted") return isText(line.summary) && Number.isInteger(line.kept);
  return isText(line.type);
}
