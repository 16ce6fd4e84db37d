import { basename } from "node:path";
import chalk from "chalk";
import { mayRead } from "../../agent/context.ts";
import type { Steer } from "../../agent/loop.ts";
import type { Outcome, Question, Stop } from "../../agent/outcome.ts";
import type { Context } from "../../core/context.ts";
import { CLIError, errorCode, messageOf, toCLIError } from "../../core/errors.ts";
import type { Mode } from "../../gate/policy.ts";
import type { MemoryEntry } from "../../memory/entry.ts";
import type { UserMessage } from "../../models/message.ts";
import { type LiveFace, LiveRun } from "../../run/live.ts";
import type { RunRequest } from "../../run/run.ts";
import type { Activity } from "./activity.ts";
import { askHereOrElsewhere } from "./elsewhere.ts";
import type { Asking, Dialogs } from "./input/dialogs.ts";
import { DraftImages } from "./input/images.ts";
import type { Display } from "./output/display.ts";
import { BLANK, failure, linesOf, note, safe, type TranscriptLine, warning } from "./output/style.ts";
import { askPermission, askUser, questionLines } from "./permission.ts";

const UNFINISHED: Record<Exclude<Stop, "end_turn">, string> = {
  max_turns: "The agent stopped at its limit of turns. Tell it to go on, if it should.",
  max_cost: "The agent stopped at its limit on cost. Start again with a higher --max-cost to go on.",
  stuck: "The agent stopped, because it was getting nowhere. Tell it what to try.",
  check_failed: "The agent stopped, and the check still fails. Tell it what to try.",
  hook: "A hook stopped the turn:",
  max_tokens: "The answer was cut off at the output limit. Tell it to go on, or raise --max-tokens.",
  context_limit: "The conversation no longer fits the model. Use /clear, or /model for a larger one.",
  refusal: "The model refused to answer.",
};

/** Something to do when nothing else is being done. */
export interface ChatJob {
  /** What the person typed, if they did. */
  typed?: string;
  /** What was typed may hold a credential. */
  isPrivate?: boolean;
  /** It is a `/command` or a `!command`, and no message. */
  isCommand?: boolean;
  /** It was typed during a turn, so the person has since turned to something else. */
  isLate?: boolean;
  label: string;
  /** Lets it join a turn that is under way, in place of being run after it. */
  steer?: {
    compose(live: LiveRun, signal: AbortSignal): Promise<UserMessage>;
    /** Shows that it has been sent. */
    echo(): void;
  };
  run(signal: AbortSignal): Promise<unknown>;
}

/** What a chat needs from the rest of the interface. */
export interface ChatHost {
  /** Gives a text as the person leaves it in their own editor. */
  edit(text: string): Promise<string>;
  /** Resolves to whether the turn can go on. */
  onSpentQuota(live: LiveRun, signal: AbortSignal): Promise<boolean>;
  onPlan(live: LiveRun, plan: string, signal: AbortSignal): Promise<void>;
}

/** The open session, and the work that is under way or waiting for it. */
export class Chat {
  readonly queue: ChatJob[] = [];
  work: { startedAt: number; stopper: AbortController; done: Promise<void> } | undefined;
  /** Absent until there is a model. */
  live: LiveRun | undefined;
  /** Memories that the person has yet to accept or drop. */
  readonly suggestions: MemoryEntry[] = [];
  readonly images: DraftImages;
  /** The mode that the command line asked for. */
  readonly namedMode: Mode | undefined;
  /** The work in hand is a turn of the agent's. */
  isConversing = false;
  onInterrupt = () => {};
  /** Puts text before whatever is being written. */
  putInEditor: (text: string) => void = () => {};
  /** Work for the present session that the person does not wait for. */
  #asides = { stopper: new AbortController(), done: Promise.resolve<unknown>(undefined) };

  constructor(
    readonly site: Context,
    public request: RunRequest,
    readonly display: Display,
    readonly dialogs: Dialogs,
    readonly activity: Activity,
    readonly host: ChatHost,
  ) {
    this.namedMode = request.options.permissionMode;
    this.images = new DraftImages(
      site,
      (path) => this.live !== undefined && mayRead(path, this.live.agent.policy),
    );
  }

  /** Prints a block, set off from the one before it. */
  say(lines: TranscriptLine[]): void {
    this.display.print([BLANK, ...lines]);
  }

  /** Prints an error, without any secret that it quotes. */
  sayFailure(thrown: unknown): void {
    this.say(failure(this.site.secrets.redactText(messageOf(thrown))));
  }

  enqueue(job: ChatJob): void {
    this.queue.push(job);
    this.#next();
  }

  interrupt(): void {
    this.onInterrupt();
    this.work?.stopper.abort(new CLIError("INTERRUPTED", "Interrupted."));
  }

  /** Does a job now, beside any other. Its failure is printed. */
  async attempt({ run }: Pick<ChatJob, "run">, signal: AbortSignal): Promise<void> {
    try {
      await run(signal);
    } catch (thrown) {
      const { message, code } = toCLIError(thrown);
      const advice = code === "UNAUTHENTICATED" ? "\nUse /login for a key, or /model for another model." : "";
      if (signal.aborted) this.say(note("Interrupted. The conversation is kept."));
      else this.sayFailure(message + advice);
    }
  }

  /** It is stopped if its session closes first. */
  aside(run: ChatJob["run"]): void {
    const { stopper, done } = this.#asides;
    this.#asides.done = Promise.all([done, this.attempt({ run }, stopper.signal)]);
  }

  /** Opens a session in place of the present one, which is still there if that fails. */
  async open(changes: Partial<RunRequest> = {}): Promise<LiveRun> {
    const previous = this.live;
    // Trust is judged afresh, since a run's options hold only what it relied on.
    const options = { ...(previous?.options ?? this.request.options), trust: this.request.options.trust };
    const request = { ...this.request, options, ...changes };
    const live = await this.#openRun(request);
    await this.#closeRun(previous);
    return live;
  }

  /** Goes on in another branch of the same conversation, with what the person has allowed in this one. */
  async openBranch(sessionId: string): Promise<LiveRun> {
    const previous = this.live;
    const live = await this.open({ session: { sessionId, resume: true } });
    if (previous) live.takeOverFrom(previous);
    return live;
  }

  async #openRun(request: RunRequest): Promise<LiveRun> {
    this.live = await LiveRun.open(this.site, request, this.#face());
    this.request = request;
    this.activity.cwd = this.live.agent.workspace.cwd;
    this.display.window.folder = basename(this.live.agent.cwd);
    this.display.window.askForBackground();
    return this.live;
  }

  /** One turn of the agent's. Without a prompt, it goes on from where the session stands. */
  async send(live: LiveRun, prompt: UserMessage | undefined, signal: AbortSignal): Promise<void> {
    // The terminal's theme may have changed since the last turn.
    this.display.window.askForBackground();
    this.isConversing = true;
    const outcome = await this.#converse(live, prompt, signal).finally(() => {
      this.isConversing = false;
    });
    if (outcome?.status !== "stopped") return;
    if (outcome.stop !== "end_turn")
      return this.say(warning([UNFINISHED[outcome.stop], outcome.explanation].filter(Boolean).join(" ")));
    const isLastWord =
      this.queue.every(({ typed }) => !typed) &&
      live.agent.background.running.size === 0 &&
      !live.agent.background.hasNews();
    if (live.mode === "plan" && isLastWord)
      this.aside((closed) => this.host.onPlan(live, outcome.message, closed));
  }

  /** Undefined if the person stops at a spent quota. */
  async #converse(
    live: LiveRun,
    prompt: UserMessage | undefined,
    signal: AbortSignal,
  ): Promise<Outcome | undefined> {
    try {
      return await live
        .send(prompt, signal, () => this.#nextSteer(live, signal))
        .finally(() => this.activity.end());
    } catch (error) {
      if (errorCode(error) !== "QUOTA_EXHAUSTED") throw error;
      this.sayFailure(error);
    }
    if (await this.host.onSpentQuota(live, signal)) return this.#converse(live, undefined, signal);
    // What is waiting would meet the same end.
    this.onInterrupt();
    return undefined;
  }

  /** A job leaves the queue only once the agent has its message, so an interruption still gives it back. */
  async #nextSteer(live: LiveRun, signal: AbortSignal): Promise<Steer | undefined> {
    const job = this.queue.find(({ steer }) => steer);
    if (!job?.steer) return undefined;
    // One that cannot be made, as with a missing attachment, waits for its own turn and is explained then.
    const message = await job.steer.compose(live, signal).catch(() => undefined);
    if (signal.aborted || !this.queue.includes(job)) return undefined;
    if (!message) {
      job.steer = undefined;
      return this.#nextSteer(live, signal);
    }
    const { echo } = job.steer;
    const onTaken = () => {
      if (this.queue.includes(job)) this.queue.splice(this.queue.indexOf(job), 1);
      echo();
    };
    return { message, onTaken };
  }

  /** Says what was typed and will not be acted on. */
  sayUnsent(jobs: Pick<ChatJob, "typed" | "isPrivate">[]): void {
    const unsent = jobs.flatMap(({ typed, isPrivate }) => (typed && !isPrivate ? `Not sent: ${typed}` : []));
    if (unsent.length) this.say(note(this.site.secrets.redactText(unsent.join("\n"))));
  }

  async close(): Promise<void> {
    this.sayUnsent(this.queue.splice(0));
    this.interrupt();
    await this.work?.done;
    await this.#closeRun(this.live);
  }

  async #closeRun(live: LiveRun | undefined): Promise<void> {
    const { stopper, done } = this.#asides;
    this.#asides = { stopper: new AbortController(), done: Promise.resolve() };
    stopper.abort();
    await done;
    await live?.close();
  }

  /** The agent takes up a background subagent's report, unless a turn has done so by then. */
  #passOnReport(): void {
    const { live } = this;
    const run = async (signal: AbortSignal) => {
      if (live && live === this.live && live.agent.background.hasNews())
        await this.send(live, undefined, signal);
    };
    this.enqueue({ label: "Thinking", run });
  }

  #face(): LiveFace {
    return {
      isWatched: true,
      emit: (event) => {
        this.activity.handle(event);
        const hasReport = event.type === "subagent_end" && event.background && event.status !== "stopped";
        if (hasReport) this.#passOnReport();
      },
      ask: (question, withdrawn) => this.#ask(question, withdrawn),
      askUser: (question, options, signal) =>
        askUser(options, this.dialogs, this.asking(signal, linesOf(safe(question), chalk.cyan.bold("? ")))),
    };
  }

  /** For a question that comes unbidden. `lines` are printed when its turn comes. */
  asking(signal: AbortSignal | undefined, lines: TranscriptLine[] = [], subject?: string): Asking {
    let printed = 0;
    const onShow = () => {
      this.activity.settle();
      if (lines.length) this.say(lines);
      printed = this.display.printed;
      // The person may be in another window.
      this.display.window.ring();
    };
    const reminder = () => (this.display.printed > printed ? subject : undefined);
    return { signal, onShow, reminder, isUnbidden: true };
  }

  async #ask(question: Question, withdrawn: AbortSignal | undefined) {
    const { agentId, call } = question;
    const isOwn = agentId === this.live?.agent.session.id;
    if (isOwn) this.activity.notePreview(call.id);
    const lines = questionLines(question, isOwn ? undefined : this.activity.describeSubagent(agentId));
    const answer = await askHereOrElsewhere(this, question, (answered) => {
      const asking = this.asking(AbortSignal.any([answered, withdrawn ?? answered]), lines, question.action);
      return askPermission(question, this.dialogs, asking, this.display.columns);
    });
    // Dismissing the question ends the turn, unless it came from work that is no part of the turn.
    const endsTurn = !answer && !withdrawn?.aborted && !this.live?.agent.background.running.has(agentId);
    if (endsTurn) this.interrupt();
    withdrawn?.throwIfAborted();
    return answer ?? { allow: false };
  }

  #next(): void {
    this.display.update();
    if (this.work) return;
    const job = this.queue.shift();
    this.dialogs.isNextLate = job?.isLate ?? false;
    if (!job) return;
    const stopper = new AbortController();
    this.activity.label = job.label;
    // The job starts once it is the work in hand, since its first step may be a question.
    const done = Promise.resolve()
      .then(() => this.attempt(job, stopper.signal))
      .finally(() => {
        this.work = undefined;
        this.#next();
      });
    this.work = { startedAt: Date.now(), stopper, done };
  }
}
