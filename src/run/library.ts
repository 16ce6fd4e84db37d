import type { AgentEvent } from "../agent/agent.ts";
import type { Outcome, Question } from "../agent/outcome.ts";
import type { Env } from "../core/host.ts";
import { Secrets } from "../core/secrets.ts";
import { modeNamed } from "../gate/modes.ts";
import type { Mode, PersonOnlyTest } from "../gate/policy.ts";
import type { Keys } from "../project/models/credentials.ts";
import type { AgentRunOptions, SessionOptions } from "../project/settings/run-options.ts";
import type { CheckpointSummary, RewindChoice, RewindPlan } from "./checkpoints.ts";
import { HostedRun, type Prompt, type SteeringPrompt } from "./hosted.ts";
import type { LiveAnswer } from "./live.ts";

export interface AgentOptions
  extends Omit<AgentRunOptions, "jsonSchema" | "timeout" | "verbose">,
    SessionOptions,
    Keys {
  cwd: string;
  /** Where keys, URLs and Belay's folders are found, and what the agent's shell inherits. */
  env: Env;
  /** Adds the `output` and `diff` events, and the rules in a question's `always`. */
  isWatched?: boolean;
  onEvent?(event: AgentEvent): void;
  /** Puts the gate's question to a person. Without it, or without an answer, the run parks for `belay approvals`. */
  ask?(question: Question, withdrawn?: AbortSignal): Promise<LiveAnswer | undefined>;
  /** Puts the model's own question to a person. With it, the model gets the AskUserQuestion tool. */
  askUser?(question: string, options: string[], signal: AbortSignal): Promise<string | undefined>;
}

export interface AgentHandle {
  readonly sessionId: string;
  /** Runs one prompt to its end, and that of its background subagents. Prompts queue. `signal` interrupts it. */
  send(prompt: string | Prompt, signal?: AbortSignal): Promise<Outcome & { approvalId?: string }>;
  /** Adds to the prompt under way, at its next step. False if there is none, or it ends first: then `send` it. */
  steer(prompt: string | SteeringPrompt): Promise<boolean>;
  /** From the next prompt on. Rejects, and changes nothing, if the model is unknown or has no credentials. */
  setModel(model: string, provider?: string): Promise<void>;
  /** From the next call on, even in a turn that is under way. */
  setMode(mode: Mode): void;
  /** Asks for terse answers from the next prompt on. */
  setBrief(enabled: boolean): void;
  /** Replaces the earlier messages with a summary. False if nothing changed. */
  compact(instructions?: string, signal?: AbortSignal): Promise<boolean>;
  /** One for each prompt that changed files, oldest first. */
  checkpoints(): Promise<CheckpointSummary[]>;
  /** What a rewind to a checkpoint, by default the last, would do. No file changes until its `apply`. */
  planRewind(checkpointId?: string, choice?: RewindChoice): Promise<RewindPlan>;
  /** Interrupts a prompt that is under way. */
  close(): Promise<void>;
}

function handleOf(hosted: HostedRun): AgentHandle {
  const { live } = hosted;
  return {
    sessionId: hosted.sessionId,
    async send(prompt, signal) {
      const outcome = await hosted.send(typeof prompt === "string" ? { text: prompt } : prompt, signal);
      if (outcome.status === "stopped") return outcome;
      const { approval, ...parked } = outcome;
      return { ...parked, approvalId: approval.id };
    },
    steer: (prompt) => hosted.steer(typeof prompt === "string" ? { text: prompt } : prompt),
    setModel: (model, provider) => live.setModel({ model, provider }),
    setMode: (mode) => live.setMode(modeNamed(mode)),
    setBrief(enabled) {
      live.isBrief = enabled;
    },
    compact: (instructions, signal) => hosted.compact(instructions, signal),
    checkpoints: () => hosted.checkpoints(),
    planRewind: (checkpointId, choice) => hosted.planRewind(checkpointId, choice),
    close: () => hosted.close(),
  };
}

/** Opens the agent that `belay/agent` exports. */
export async function openLibraryAgent(
  given: AgentOptions,
  isPersonOnly: PersonOnlyTest,
): Promise<AgentHandle> {
  const {
    cwd,
    env,
    isWatched,
    onEvent,
    ask,
    askUser,
    sessionId,
    resume,
    apiKey,
    authToken,
    openaiApiKey,
    ...options
  } = given;
  const emit = (event: AgentEvent) => onEvent?.(event);
  const warn = (message: string) => emit({ type: "warning", message });
  const site = { cwd, env, secrets: new Secrets(), signal: new AbortController().signal, warn };
  const request = {
    options,
    session: { sessionId, resume },
    keys: { apiKey, authToken, openaiApiKey },
    isPersonOnly,
  };
  const hosted = await HostedRun.open(site, request, {
    emit,
    askUser,
    isWatched,
    ask: async (question, withdrawn) => ask?.(question, withdrawn),
  });
  return handleOf(hosted);
}
