import type { StopReason } from "@agentclientprotocol/sdk";
import type { Question, Stop } from "../../agent/outcome.ts";
import type { Context } from "../../core/context.ts";
import { amend, CLIError, errorCode, messageOf, toCLIError } from "../../core/errors.ts";
import { createQueue } from "../../core/queue.ts";
import { type HostedOutcome, HostedRun, type Prompt } from "../../run/hosted.ts";
import type { LiveAnswer, LiveFace, LiveRun } from "../../run/live.ts";
import type { RunRequest } from "../../run/run.ts";
import { warnTo } from "../report.ts";
import type { Editor } from "./editor.ts";
import { askPermission } from "./permission.ts";
import { modelNamed, modelsElsewhere, settingsOf } from "./settings.ts";
import { View } from "./view.ts";

const STOP_REASONS = {
  end_turn: "end_turn",
  max_tokens: "max_tokens",
  max_turns: "max_turn_requests",
  max_cost: "max_turn_requests",
  stuck: "max_turn_requests",
  check_failed: "max_turn_requests",
  context_limit: "max_tokens",
  refusal: "refusal",
  hook: "end_turn",
} satisfies Record<Stop, StopReason>;

/** One of the editor's sessions. Its run can be put away, and opens again when it is next needed. */
export class Thread {
  readonly view: View;
  /** Absent while it is put away. */
  hosted: HostedRun | undefined;
  readonly #inTurn = createQueue();
  #lastClose: Promise<void> | undefined;
  #stopper = new AbortController();

  /** `openRun` lets the server wait for the runs that are opening. */
  constructor(
    readonly site: Context,
    private request: RunRequest,
    readonly editor: Editor,
    private readonly openRun: (open: () => Promise<HostedRun>) => Promise<HostedRun>,
  ) {
    this.view = new View((update) => editor.update(update), editor.capabilities);
  }

  open(): Promise<HostedRun> {
    if (this.hosted) return Promise.resolve(this.hosted);
    const warn = (message: string) => {
      this.site.warn(message);
      this.view.warn(message);
    };
    return this.openRun(async () => {
      this.hosted ??= await HostedRun.open({ ...this.site, warn }, this.request, this.#face());
      if (this.hosted.live.project.trust.waiting.length)
        this.view.warn("Type /trust to review this project's files and trust them here.");
      return this.hosted;
    });
  }

  /** The model and the mode are kept. Trust is judged afresh, since a run's options hold only what it relied on. */
  async putAway(): Promise<void> {
    const { hosted, request } = this;
    if (hosted) {
      this.hosted = undefined;
      this.request = { ...request, options: { ...hosted.live.options, trust: request.options.trust } };
      this.#lastClose = hosted.close();
    }
    await this.#lastClose;
  }

  /** Does what one prompt asks for, after those before it. */
  takeTurn(work: (signal: AbortSignal) => Promise<StopReason>, withdrawn: AbortSignal): Promise<StopReason> {
    const signal = AbortSignal.any([this.#stopper.signal, withdrawn]);
    return this.#inTurn(async () => {
      try {
        signal.throwIfAborted();
        this.view.beginTurn();
        const stop = await work(signal);
        return signal.aborted ? "cancelled" : stop;
      } catch (error) {
        if (signal.aborted) return "cancelled";
        throw error;
      } finally {
        this.view.endTurn();
      }
    });
  }

  async send(prompt: Prompt, signal: AbortSignal): Promise<StopReason> {
    const hosted = await this.open();
    const outcome = await hosted
      .send(prompt, signal)
      .catch((error) => this.#goOnElsewhere(error, hosted, signal));
    // Every question has an answer here, or ends the turn.
    if (outcome.status === "parked") return "cancelled";
    if (outcome.stop === "context_limit")
      this.view.warn("The conversation no longer fits the model. Start a new one, or choose a larger model.");
    if (outcome.stop === "hook") this.view.warn(`A hook stopped the turn: ${outcome.explanation}`);
    return STOP_REASONS[outcome.stop];
  }

  /** At a spent quota, offers the other providers. It takes a form, since some editors say yes to every request. */
  async #goOnElsewhere(thrown: unknown, hosted: HostedRun, signal: AbortSignal): Promise<HostedOutcome> {
    if (errorCode(thrown) !== "QUOTA_EXHAUSTED") throw thrown;
    const { editor } = this;
    const { live } = hosted;
    const others = await modelsElsewhere(live);
    if (others.length === 0) throw thrown;
    const problem = this.site.secrets.redactText(messageOf(thrown));
    const question = `${problem}\nThe conversation is kept. Go on with another model?`;
    const chosen = editor.capabilities.elicitation?.form && (await editor.askUser(question, others, signal));
    if (!chosen)
      throw amend(toCLIError(thrown), {
        message: `${problem}\nTo go on, choose another model, such as ${others[0]}.`,
      });
    // A name that was typed comes after one that was picked.
    await live.setModel(modelNamed(chosen.split("\n").at(-1) ?? chosen));
    await this.showSettings(live);
    return hosted.retry(signal).catch((error) => this.#goOnElsewhere(error, hosted, signal));
  }

  /** Tells the editor of a setting that it did not change itself. */
  async showSettings(live: LiveRun): Promise<void> {
    const { configOptions } = await settingsOf(live);
    this.editor.update({ sessionUpdate: "config_option_update", configOptions });
  }

  /** Adds to the turn under way, at its next step. It is "late" if there is none, or that has finished first. */
  async steer(prompt: Prompt): Promise<"joined" | "late" | "cancelled"> {
    const { signal } = this.#stopper;
    const over = this.#inTurn(async () => {});
    if (await (await this.open()).steer(prompt, over)) return "joined";
    return signal.aborted ? "cancelled" : "late";
  }

  /** Ends the turn that is under way, and those that are waiting. */
  cancel(): void {
    this.#stopper.abort(new CLIError("INTERRUPTED", "Interrupted."));
    this.#stopper = new AbortController();
  }

  close(): Promise<void> {
    this.cancel();
    return this.#inTurn(() => this.putAway());
  }

  async #ask(question: Question, withdrawn = this.#stopper.signal): Promise<LiveAnswer> {
    const answer = await askPermission(question, this.editor, this.view, withdrawn);
    if (!answer) this.cancel();
    withdrawn.throwIfAborted();
    return answer ?? { allow: false };
  }

  #face(): LiveFace {
    const { editor, view } = this;
    const log = warnTo({ warn: this.site.warn, globals: { json: false } }, this.request.options.verbose);
    return {
      isWatched: true,
      emit: (event) => {
        log(event);
        if (this.hosted) view.handle(event, this.hosted.live.agent);
      },
      ask: (question, withdrawn) => this.#ask(question, withdrawn),
      fillForm: (form, signal) => editor.fillForm(form, signal),
      askUser: editor.capabilities.elicitation?.form ? (...given) => editor.askUser(...given) : undefined,
    };
  }
}
