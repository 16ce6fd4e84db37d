import type { JsonObject } from "../core/formats/json.ts";
import type { Env } from "../core/host.ts";
import type { Secrets } from "../core/secrets.ts";
import type { Action, ShellAction } from "../gate/action.ts";
import type { AgentPolicy, Allowed, Policy } from "../gate/policy.ts";
import type { ServerPool } from "../language/pool.ts";
import type { Effort, ModelFacts } from "../models/facts.ts";
import type { Image, ToolCall, ToolResult, Usage } from "../models/message.ts";
import type { Model, ModelEvent, Reply, ToolSpec } from "../models/model.ts";
import type { Decider, SkillRules, SubagentStatus } from "../sessions/entry.ts";
import type { Session } from "../sessions/session.ts";
import type { AgentWorkspace } from "../workspace/workspace.ts";
import type { FireHooks, ToolUse } from "./hooks/events.ts";
import type { ScopedRules } from "./instructions/load.ts";
import type { Jobs } from "./jobs/jobs.ts";
import type { Answer, Question } from "./outcome.ts";
import type { ShellPrograms } from "./shell/programs.ts";
import type { Skills } from "./skills.ts";
import type { Roster } from "./subagent/roster.ts";
import type { AgentType } from "./subagent/types.ts";

interface SubagentRun {
  agentId: string;
  agentType: string;
  /** The call that started it. */
  callId: string;
  description: string;
  background: boolean;
}

export type AgentEvent =
  | ModelEvent
  /** One reply has arrived whole. */
  | { type: "turn"; usage: Usage }
  | { type: "call"; call: ToolCall }
  | {
      type: "decision";
      call: ToolCall;
      action: string;
      verdict: "allow" | "deny";
      reason: string;
      by: Decider;
    }
  /** Only for a face that `isWatched`: whole lines that a running command has printed, and what an edit changed. */
  | { type: "output"; call: ToolCall; text: string }
  | { type: "diff"; call: ToolCall; patch: string }
  /** Likewise: a call that the model is writing, with the JSON of its arguments so far. */
  | { type: "draft"; name: string; json: string }
  | { type: "result"; call: ToolCall; result: ToolResult }
  /** The earlier messages are being summarised, and then have been. */
  | { type: "compacting"; tokens: number }
  | { type: "compacted"; replaced: number }
  /** What a subagent does. Its text is not part of the answer. Only a hook's agent has no `callId`. */
  | { type: "subagent"; agentId: string; agentType: string; callId?: string; event: AgentEvent }
  /** One that parks ends, and starts again when it is answered. */
  | ({ type: "subagent_start" } & SubagentRun)
  | ({ type: "subagent_end"; status: Exclude<SubagentStatus, "running"> } & SubagentRun);

/** Keeps what it takes to rewind the files. Its failures are warnings. */
export interface Checkpointer {
  /** Runs a loop, and closes its turn's record however it ends. */
  during<Result>(loop: () => Promise<Result>, signal: AbortSignal): Promise<Result>;
  /** Runs an action that the gate has allowed and that may change something, and notes what it changes. */
  aroundChange<Result>(
    action: Action,
    agent: Agent,
    signal: AbortSignal,
    work: () => Promise<Result>,
  ): Promise<Result>;
  /** A line goes on after its call, so later commands' changes may be its work. Without `ended`, for the whole run. */
  noteJob(action: ShellAction, ended?: Promise<void>): void;
  /** Whether a path of the project is known to be in a part that checkpoints leave out for its size. */
  leavesOut(path: string): boolean;
  /** Runs a hook's command. What it changes, as a formatter does, is part of a turn that has a checkpoint. */
  aroundHook<Result>(agent: Agent, signal: AbortSignal, work: () => Promise<Result>): Promise<Result>;
  /** Within `aroundChange` for a file tool: whether it has a copy of this file, by its real path. */
  holds(path: string): Promise<boolean>;
}

/** A prompt that an MCP server offers, which the user starts as `/NAME`. */
export interface ServerPrompt {
  name: string;
  /** What may follow the name. */
  usage: string;
  description: string;
  get(typed: string, signal: AbortSignal): Promise<ToolOutput>;
}

/** What the loop takes from a run's MCP servers, beyond their tools. */
export interface AgentServers {
  /** What they tell the model of their use, for the system prompt. */
  readonly instructions: string;
  /** The names of those that have yet to start. */
  starting(): string[];
  /** Resolves once all have started. The first request goes without waiting for one whose tools are remembered. */
  ready(signal: AbortSignal): Promise<void>;
  /** Whether any has turned out to offer more than the model has been told. */
  wereMisremembered(): boolean;
  /** Takes up their changes. */
  refresh(signal: AbortSignal): Promise<void>;
  /** What has changed since the model was last told. Empty if nothing has. */
  takeNews(): string;
  prompts(signal?: AbortSignal): Promise<ServerPrompt[]>;
}

/** What the model is told of the project as a session begins. */
export interface Overview {
  /** For the first prompt. */
  describe(signal: AbortSignal): Promise<string | undefined>;
  /** What that left out because it is slow to find. It goes with the first calls' results. Undefined once it is journalled. */
  describeRest(signal: AbortSignal): Promise<string | undefined>;
}

/** Everything that the loop works with. Faces differ only in `emit` and `ask`. */
export interface Agent {
  readonly model: Model;
  sideModel(): Promise<Model>;
  /** Opens a model by a name that `-m` would take. Without one, it is the provider's default. */
  namedModel(name: string | undefined, provider?: string): Promise<Model>;
  agentTypes(): Promise<AgentType[]>;
  skills(): Promise<Skills>;
  readonly background: Roster<Agent>;
  readonly jobs: Jobs;
  /** Set by a face with no later turn: the loop waits for background subagents, and its signal stops them. */
  readonly awaitsBackground?: boolean;
  readonly session: Session;
  readonly parent?: Agent;
  /** Where Belay was started. Hooks and servers run here, whatever the workspace is. */
  readonly cwd: string;
  readonly workspace: AgentWorkspace;
  readonly programs: ShellPrograms;
  readonly languageServers: ServerPool;
  /** Absent when checkpoints are turned off. */
  readonly checkpoints?: Checkpointer;
  readonly system: string;
  /** The much shorter prompt for a model that is guided. Without one, every model gets `system` and `tools`. */
  readonly guidedSystem?: string;
  readonly overview?: Overview;
  /** The user's command, which must pass before the agent may finish. */
  readonly until?: string;
  readonly scopedRules: ScopedRules;
  readonly tools: readonly Tool[];
  /** Absent from a run with no MCP server. */
  readonly servers?: AgentServers;
  readonly policy: Policy & { agent: AgentPolicy };
  readonly limits: {
    maxTurns: number;
    /** Default: the model's own limit. */
    maxTokens?: number;
    maxCostUsd?: number;
    /** Where in the topmost session's spending this run's begins. */
    costFrom?: number;
    /** What the agent is asked for in its last turn, once it has met a limit. */
    reportRequest?: string;
    effort?: Effort | "off";
    thinkingBudget?: number;
    compactAtPercent?: number;
  };
  readonly env: Env;
  readonly secrets: Secrets;
  /** Absent from the agent that a hook itself runs on. */
  readonly fire?: FireHooks;
  /** Starts the hooks of a type of subagent. */
  openHooks?(rules: SkillRules): Promise<{ fire: FireHooks; close(): Promise<unknown> }>;
  /** A person sees the work as it happens, so it is worth reporting in detail. */
  readonly isWatched?: boolean;
  emit(event: AgentEvent): void;
  /** Resolves to undefined when nobody is there, which parks the run. Once `withdrawn`, no answer counts. */
  ask(question: Question, withdrawn?: AbortSignal): Promise<Answer | undefined>;
  /** The model's own question, whose answer is never consent. Resolves to undefined if the person gives none. */
  askUser?(question: string, options: string[], signal: AbortSignal): Promise<string | undefined>;
}

export interface ToolOutput {
  text: string;
  isError?: boolean;
  images?: Image[];
}

/** A call that has been understood but has not run. */
export interface Plan {
  action: Action;
  /** Set by a tool that only forwards to another, so that hooks see the input of the one that runs. */
  input?: JsonObject;
  /** The calls that it amounts to, which hooks see in its place. */
  uses?: ToolUse[];
  /** It runs by itself and in order even if it only reads, since later calls depend on it. */
  isExclusive?: boolean;
  /** An action that was allowed earlier, and that this call waits for. What changes meanwhile is that action's work. */
  awaits?: Action;
  /** What would change, for the person who is asked. */
  preview?(): Promise<string>;
  /** What a program says that it would do. It is shown too, but may differ each time, so a yes is not bound to it. */
  forecast?(): Promise<string>;
  /** Stands for whatever the effect depends on beyond the input, such as a program's code and config. */
  fingerprint?: string;
  /** What has already happened in this call, which the model is told even if the rest is refused. */
  history?: string;
  /** Takes the decision that allowed `action`. May throw: the message becomes an error result. */
  run(decision: Allowed): Promise<ToolOutput | string>;
}

export interface SideRequest {
  system: string;
  prompt: string;
  /** Ask the main model, with its provider's own web search. */
  hostedSearch?: boolean;
  /** Default: the provider's cheaper model. */
  model?: Model;
  maxTokens?: number;
  /** The form of the answer, which a guided model is held to. */
  schema?: JsonObject;
}

export interface ToolContext {
  /** Who is calling. Only a tool inside which further calls are made should need it. */
  readonly caller: { agent: Agent; call: ToolCall };
  readonly workspace: AgentWorkspace;
  readonly session: Session;
  /** Belay's own environment, with the keys that the shell never sees. */
  readonly env: Env;
  readonly secrets: Secrets;
  readonly signal: AbortSignal;
  /** The most text that a result should hold, given the model's window. */
  readonly maxResultBytes: number;
  readonly hasHostedSearch: boolean;
  /** Whether the gate would let Read open this file without a question. */
  mayRead(path: string): boolean;
  /** One question to a cheaper model, outside the conversation. */
  askAside(request: SideRequest): Promise<Reply>;
  warn(message: string): void;
}

export interface Tool extends ToolSpec {
  /** Tools that are reached through this one. A model that calls one by its own name is served too. */
  deferred?: readonly Tool[];
  /** Other names by which rules know it. */
  aliases?: readonly string[];
  /** The tools whose work it does. Whatever withholds one of them withholds it too. */
  standsFor?: readonly string[];
  /** It is offered only to a model of which this fact holds, and then another tool is not. */
  offer?: { to: keyof ModelFacts; inPlaceOf: string };
  /** Present where any other argument would be dropped. A tool from elsewhere is left to its own schema. */
  accepts?(argument: string): boolean;
  /** An integer beyond 2^53 reaches it as the text of its digits, and not as the nearest number. */
  takesWideIntegers?: boolean;
  /** Describes the call to the gate. It must change nothing, since the gate may refuse. */
  plan(input: JsonObject, context: ToolContext): Promise<Plan>;
}

/** An agent, its parent, and so on up. */
export const lineageOf = (agent: Agent): Agent[] => [agent, ...(agent.parent ? lineageOf(agent.parent) : [])];

/** The one that the user talks to. */
export const topmostOf = (agent: Agent): Agent => (agent.parent ? topmostOf(agent.parent) : agent);
