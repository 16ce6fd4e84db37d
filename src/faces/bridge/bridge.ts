import type { Question } from "../../agent/outcome.ts";
import type { FormAnswer, ServerForm } from "../../connectors/mcp/form.ts";
import { withTimeout } from "../../core/abort.ts";
import { CLIError, UsageError } from "../../core/errors.ts";
import type { JsonObject } from "../../core/formats/json.ts";
import { createQueue } from "../../core/queue.ts";
import { didYouMean, ellipsize } from "../../core/text.ts";
import type { HostedRun } from "../../run/hosted.ts";
import type { LiveAnswer } from "../../run/live.ts";
import type { CallerTool } from "../../run/tools/caller.ts";
import { publicCallId } from "../origin.ts";
import { parkedError } from "../question.ts";
import { timeLimit } from "../time-limit.ts";
import { type BridgeInput, fieldsOf, promptOf, resultText } from "./inputs.ts";
import type { InputLine } from "./lines.ts";
import {
  type BridgeOutput,
  checkpointList,
  endingOutputs,
  errorOutput,
  permissionRequest,
  rewindResult,
  type TurnEnding,
} from "./outputs.ts";
import { Replies } from "./replies.ts";

type Handler = (value: JsonObject) => unknown;

/** One conversation with a program. It answers the lines that it is given, and never throws. */
export class Bridge {
  /** The caller has said that it is done. */
  hasEnded = false;
  readonly #inTurn = createQueue();
  /** One for each message that has not ended, oldest first. */
  readonly #turns: AbortController[] = [];
  readonly #results = new Replies<BridgeInput<"tool_result">>("call of your tools");
  readonly #answers = new Replies<BridgeInput<"permission_response">>("permission request");
  readonly #forms = new Replies<BridgeInput<"elicitation_response">>("elicitation request");
  #questionCount = 0;

  /** What depends on the conversation waits for the messages before it. The rest is answered at once. */
  readonly #handlers = new Map<string, Handler>([
    ["message", (value) => this.#queueMessage(value)],
    ["steer", (value) => this.#steer(fieldsOf("steer", value))],
    ["set_model", (value) => this.#inTurn(() => this.#setModel(fieldsOf("set_model", value)))],
    ["set_brief", (value) => this.#inTurn(async () => this.#setBrief(fieldsOf("set_brief", value)))],
    ["checkpoint_list", () => this.#inTurn(async () => this.write(await checkpointList(this.hosted)))],
    ["rewind", (value) => this.#inTurn(() => this.#rewind(fieldsOf("rewind", value)))],
    ["tool_result", (value) => this.#takeResult(fieldsOf("tool_result", value))],
    ["permission_response", (value) => this.#takeAnswer(fieldsOf("permission_response", value))],
    ["elicitation_response", (value) => this.#takeForm(fieldsOf("elicitation_response", value))],
    ["ping", () => this.write({ type: "pong" })],
    ["interrupt", () => this.#interrupt()],
    ["end_session", () => this.#end()],
  ]);

  constructor(
    readonly hosted: HostedRun,
    readonly write: (output: BridgeOutput) => void,
  ) {}

  async take(line: InputLine): Promise<void> {
    if ("problem" in line) return this.write(errorOutput(line.problem, { line: line.number }));
    const { type } = line.value;
    const handler = typeof type === "string" ? this.#handlers.get(type) : undefined;
    try {
      if (!handler) throw this.#unknownType(type);
      await handler(line.value);
    } catch (error) {
      this.write(errorOutput(error, { line: line.number, in_reply_to: handler && type }));
    }
  }

  /** Call when the input has ended. Resolves once all that was queued is done. */
  finish(): Promise<void> {
    this.#results.end();
    this.#answers.end();
    this.#forms.end();
    return this.#inTurn(async () => {});
  }

  async ask(question: Question, withdrawn?: AbortSignal): Promise<LiveAnswer | undefined> {
    const id = `permission_${++this.#questionCount}`;
    const ask = () => this.write(permissionRequest(id, question, this.hosted.sessionId));
    const answer = await this.#answers.wait(id, ask, withdrawn);
    if (!answer) return undefined;
    return {
      allow: answer.allow,
      reason: answer.reason || undefined,
      always: answer.remember ? "tool" : false,
    };
  }

  async fillForm(form: ServerForm, withdrawn: AbortSignal): Promise<FormAnswer | undefined> {
    const id = `elicitation_${++this.#questionCount}`;
    const ask = () => this.write({ type: "elicitation_request", request_id: id, ...form });
    const answer = await this.#forms.wait(id, ask, withdrawn);
    if (answer?.action !== "accept" || form.mode === "url") return answer && { action: answer.action };
    return { action: "accept", content: answer.content ?? {} };
  }

  #unknownType(type: unknown): CLIError {
    const types = [...this.#handlers.keys()];
    const choices = ` Use one of: ${types.join(", ")}.`;
    if (typeof type !== "string") return new UsageError(`The line has no "type".${choices}`);
    const shown = ellipsize(type, 80);
    return new UsageError(`Unknown message type '${shown}'.${didYouMean(shown, types) || choices}`);
  }

  /** Its stopper exists from now on, so that an interrupt on the very next line finds it. */
  #queueMessage(value: JsonObject, isSpared?: Promise<boolean>): Promise<void> {
    const stopper = new AbortController();
    this.#turns.push(stopper);
    const run = async () => {
      if (!(await isSpared)) await this.#takeTurn(value, stopper.signal);
    };
    return this.#inTurn(() => run().finally(() => this.#turns.shift()));
  }

  /** It keeps its place in the queue as a message, in case the turns before it end first. */
  #steer(input: BridgeInput<"steer">): Promise<void> {
    const prompt = promptOf(input, (name) => this.#runnerOf(name));
    const joined = this.hosted
      .steer(
        prompt,
        this.#inTurn(async () => {}),
      )
      .then(
        (hasJoined) => {
          if (hasJoined) this.write({ type: "steered", content: prompt.text });
          return hasJoined;
        },
        // What is wrong with it is reported in its turn, as a message's fault is.
        () => false,
      );
    return this.#queueMessage(input, joined);
  }

  async #takeTurn(value: JsonObject, signal: AbortSignal): Promise<void> {
    const { session } = this.hosted.live.agent;
    const spentBefore = session.spending.length;
    const repliesBefore = session.replyCount;
    const ending = await this.#converse(value, signal).catch((error): TurnEnding => {
      if (!signal.aborted) throw error;
      return { message: "", turns: session.replyCount - repliesBefore, stop: "interrupted" };
    });
    for (const output of await endingOutputs(ending, this.hosted, spentBefore)) this.write(output);
  }

  async #converse(value: JsonObject, signal: AbortSignal): Promise<TurnEnding> {
    const prompt = promptOf(fieldsOf("message", value), (name) => this.#runnerOf(name));
    const { timeout = 0 } = this.hosted.live.options;
    const outcome = await withTimeout(timeLimit(timeout, signal), (limited) =>
      this.hosted.send(prompt, limited),
    );
    if (outcome.status === "parked") throw parkedError(outcome.approval, false);
    return outcome;
  }

  #runnerOf(name: string): CallerTool["run"] {
    return async (input, { callId, agentId, signal }) => {
      const id = publicCallId(callId, agentId, this.hosted.sessionId);
      const ask = () => this.write({ type: "tool_use", id, name, input, needs_result: true });
      const result = await this.#results.wait(id, ask, signal);
      if (!result) throw new Error("The program that provides this tool has left, so no result will come.");
      if (result.is_error) throw new Error(resultText(result.content) || "The tool failed.");
      return resultText(result.content);
    };
  }

  #takeResult(result: BridgeInput<"tool_result">): void {
    this.#results.give(result.id, result);
  }

  #takeAnswer(answer: BridgeInput<"permission_response">): void {
    this.#answers.give(answer.request_id, answer);
  }

  #takeForm(answer: BridgeInput<"elicitation_response">): void {
    this.#forms.give(answer.request_id, answer);
  }

  #setModel({ model, provider }: BridgeInput<"set_model">): Promise<void> {
    return this.hosted.live.setModel({ model, provider: provider ?? undefined });
  }

  #setBrief({ enabled }: BridgeInput<"set_brief">): void {
    this.hosted.live.isBrief = enabled;
    this.write({ type: "brief_mode", enabled });
  }

  async #rewind(input: BridgeInput<"rewind">): Promise<void> {
    this.write(await rewindResult(input, this.hosted));
  }

  #interrupt(): void {
    const turn = this.#turns.find(({ signal }) => !signal.aborted);
    turn?.abort(new CLIError("INTERRUPTED", "Interrupted."));
  }

  #end(): void {
    this.hasEnded = true;
  }
}
