import type { Agent, Tool } from "../agent/agent.ts";
import { hooksOf, objectionOf } from "../agent/hooks/replies.ts";
import { runLoop, type Steering } from "../agent/loop.ts";
import type { Answer, Outcome, Question } from "../agent/outcome.ts";
import { BRIEF, PLAN_MODE_NOTE } from "../agent/prompt.ts";
import { innerCall } from "../agent/tools/deferred.ts";
import type { Context } from "../core/context.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import { withAllowed } from "../gate/always.ts";
import type { Mode } from "../gate/policy.ts";
import type { Effort } from "../models/facts.ts";
import { textOf, type UserMessage, withNotes } from "../models/message.ts";
import { keepAllowed } from "../project/allowed.ts";
import { DEFAULT_MODE } from "../project/settings/load.ts";
import { permittedEffort, permittedMode } from "../project/settings/restrictions.ts";
import type { AgentRunOptions } from "../project/settings/run-options.ts";
import { removeApproval } from "../sessions/approvals.ts";
import { thinkingLimits } from "./limits.ts";
import type { WantedModel } from "./models.ts";
import { openRun } from "./open.ts";
import type { Face, Run, RunRequest } from "./run.ts";

const PLAN_MODE_ENDED = "[Plan mode has ended: you may make changes.]";

const BRIEF_ENDED = "[Answers need no longer be terse.]";

export interface LiveAnswer extends Answer {
  /**
   * Keeps a yes for the rest of the run, except for production. `true` covers this question and its like.
   * `"tool"` allows the whole tool, as a rule with its name would. `"project"` also keeps the rules of the
   * question's `always` for later runs.
   */
  always?: boolean | "tool" | "project";
}

export interface LiveFace extends Omit<Face, "ask"> {
  /** Resolves to undefined when nobody is there, which parks the run. */
  ask(question: Question, withdrawn?: AbortSignal): Promise<LiveAnswer | undefined>;
}

/** What a person has allowed for the rest of a run. Where no rule can stand for a yes, it `repeats` for exactly the same question. */
interface Grants {
  rules: string[];
  repeats: Set<string>;
}

const paragraphs = (...texts: (string | undefined)[]) => texts.filter(Boolean).join("\n\n");

/** Only a command's action says all that its call does. The rest of that call is a description, which varies. */
const repeatKey = ({ call, action, preview, reason, needs }: Question) =>
  JSON.stringify([call.name, call.name === "Bash" ? "" : call.input, action, preview, reason, needs]);

/** A run that lasts for many prompts, while a person changes its model, its mode and what it may do. */
export class LiveRun implements Run {
  readonly project: Run["project"];
  readonly hooks: Run["hooks"];
  readonly close: Run["close"];
  readonly switchModel: Run["switchModel"];
  /** The run as it was opened, before any change. */
  readonly #opened: Run;
  /** Asks for terse answers from the next prompt on. */
  isBrief: boolean;
  #agent: Agent;
  #options: AgentRunOptions;
  #wasBrief: boolean;
  #wasPlanning: boolean;
  readonly #grants: Grants;
  #modeBeforePlan: Mode;

  private constructor(run: Run, grants: Grants) {
    this.#grants = grants;
    this.project = run.project;
    this.hooks = run.hooks;
    this.close = run.close;
    this.switchModel = run.switchModel;
    this.#opened = run;
    this.#agent = run.agent;
    this.#options = run.options;
    this.isBrief = run.options.brief ?? false;
    this.#wasBrief = this.isBrief;
    // A conversation that is resumed or rewound may have been left in plan mode.
    const last = run.agent.session.userMessages.at(-1);
    this.#wasPlanning = last !== undefined && textOf(last).includes(PLAN_MODE_NOTE);
    const { defaultMode = DEFAULT_MODE } = run.project.settings.permissions ?? {};
    this.#modeBeforePlan = defaultMode === "plan" ? DEFAULT_MODE : defaultMode;
  }

  static async open(context: Context, request: RunRequest, face: LiveFace): Promise<LiveRun> {
    const grants: Grants = { rules: [], repeats: new Set() };
    const { repeats } = grants;
    async function ask(question: Question, withdrawn?: AbortSignal): Promise<Answer | undefined> {
      if (repeats.has(repeatKey(question))) return { allow: true, reason: "always allowed in this session" };
      const given = await face.ask(question, withdrawn);
      if (!given) return undefined;
      const { always, ...answer } = given;
      if (!always || !answer.allow || question.needs === "production") return answer;
      const rules = always === "tool" ? [innerCall(question.call).name] : question.always;
      if (rules) live.#allow(rules);
      else repeats.add(repeatKey(question));
      if (rules && always === "project")
        await keepAllowed(run.project, rules).catch((error) =>
          context.warn(
            `It is allowed for this session only, since the rule could not be saved: ${messageOf(error)}`,
          ),
        );
      return answer;
    }
    const run = await openRun(context, { ...request, isLive: true }, { ...face, ask });
    const live = new LiveRun(run, grants);
    return live;
  }

  #allow(rules: string[]): void {
    const { policy } = this.#agent;
    this.#grants.rules.push(...rules);
    policy.agent = withAllowed(policy.agent, rules);
  }

  /** Keeps what the person chose and allowed in another branch of the same conversation. */
  takeOverFrom(previous: LiveRun): void {
    this.#allow(previous.#grants.rules);
    for (const key of previous.#grants.repeats) this.#grants.repeats.add(key);
    this.isBrief = previous.isBrief;
    this.#modeBeforePlan = previous.#modeBeforePlan;
  }

  get agent(): Agent {
    return this.#agent;
  }

  get mode(): Mode {
    return this.#agent.policy.agent.mode;
  }

  /** What would open another session as this one is now. */
  get options(): AgentRunOptions {
    return { ...this.#options, permissionMode: this.mode };
  }

  /** It holds from the next call, even in a turn that is under way. */
  setMode(mode: Mode): void {
    const { policy, session } = this.#agent;
    if (this.mode !== "plan") this.#modeBeforePlan = this.mode;
    policy.agent = { ...policy.agent, mode: permittedMode(mode, this.project) };
    const entry = { type: "mode", mode: this.mode } as const;
    if (session.messages.length) session.append(entry);
    else session.appendLater(entry);
  }

  /** The mode that leaving plan mode goes back to. */
  get modeBeforePlan(): Mode {
    return permittedMode(this.#modeBeforePlan, { ...this.project, warn() {} });
  }

  /** Zero turns it off. */
  setThinking(budget: number): void {
    const limits = { ...this.#agent.limits, ...thinkingLimits({ thinking: budget }) };
    this.#agent = { ...this.#agent, limits };
    this.#options = { ...this.#options, thinking: budget, effort: undefined };
  }

  /** The settings may hold it lower. */
  setEffort(wanted: Effort): void {
    const effort = permittedEffort(wanted, this.project.settings);
    this.#agent = { ...this.#agent, limits: { ...this.#agent.limits, ...thinkingLimits({ effort }) } };
    this.#options = { ...this.#options, thinking: undefined, effort };
  }

  setTools(tools: readonly Tool[]): void {
    this.#agent = { ...this.#agent, tools };
  }

  /** Ends the system prompt with `text`, in place of what an earlier call put there. */
  setInstructions(text: string): void {
    const { agent, options } = this.#opened;
    const added = agent.secrets.redactText(text);
    const prompts = {
      system: paragraphs(agent.system, added),
      guidedSystem: paragraphs(agent.guidedSystem, added),
    };
    this.#agent = { ...this.#agent, ...prompts };
    this.#options = { ...this.#options, appendSystemPrompt: paragraphs(options.appendSystemPrompt, text) };
  }

  /** Throws, and changes nothing, if the model is unknown or has no credentials. */
  async setModel(wanted: WantedModel): Promise<void> {
    const { model, options } = await this.switchModel(wanted, (name) => this.#announceSwitch("Pre", name));
    await this.#announceSwitch("Post", model.name);
    this.#agent = { ...this.#agent, model };
    this.#options = { ...this.#options, ...options };
  }

  /** Throws if a hook refuses. Its question is a refusal too, since the person has already chosen. */
  async #announceSwitch(when: "Pre" | "Post", to_model: string): Promise<void> {
    const fields = { from_model: this.#agent.model.name, to_model, source: "command" } as const;
    if (fields.from_model === to_model) return;
    const reply = await hooksOf(this.#agent)(`${when}ModelSwitch`, fields, this.project.signal);
    const objection = objectionOf(reply) ?? reply.ask;
    if (objection && when === "Pre") throw new UsageError(`A hook keeps the model as it is: ${objection}`);
  }

  /** Opens the same model again, with the credentials that there are now. */
  reconnect(): Promise<void> {
    const { model, provider } = this.#options;
    return this.setModel({ model, provider });
  }

  /** Without a prompt, it goes on from where the session stands. */
  async send(prompt: UserMessage | undefined, signal: AbortSignal, steering?: Steering): Promise<Outcome> {
    const { parkedOn } = this.#agent.session;
    if (parkedOn) removeApproval(parkedOn, this.#agent.env);
    return runLoop(this.#agent, prompt && this.#withNotes(prompt), signal, async (stopped) => {
      const steer = await steering?.(stopped);
      return steer && { ...steer, message: this.#withNotes(steer.message) };
    });
  }

  /** These ride on the message, because a change to the system prompt would spoil the provider's cache. */
  #withNotes(prompt: UserMessage): UserMessage {
    const isPlanning = this.mode === "plan";
    const isBriefAnyway = this.#opened.options.brief && this.#wasBrief;
    const notes = [
      isPlanning ? PLAN_MODE_NOTE : this.#wasPlanning && PLAN_MODE_ENDED,
      this.isBrief ? !isBriefAnyway && `[${BRIEF}]` : this.#wasBrief && BRIEF_ENDED,
    ];
    this.#wasBrief = this.isBrief;
    this.#wasPlanning = isPlanning;
    return withNotes(prompt, notes);
  }
}
