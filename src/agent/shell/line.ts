import { once } from "node:events";
import type { PassThrough } from "node:stream";
import type { RelayReply, RelayRequest } from "../../consent/relay.ts";
import { startTimer, untilAborted } from "../../core/abort.ts";
import { messageOf } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { createQueue } from "../../core/queue.ts";
import {
  type Action,
  type CommandAction,
  describeAction,
  describeWidening,
  type FileAction,
  type Need,
  type ShellAction,
  type Widening,
} from "../../gate/action.ts";
import { type Decision, deny } from "../../gate/policy.ts";
import type { Preview, Write } from "../../program/caller.ts";
import type { StoredInvocation } from "../../sessions/entry.ts";
import type { LineEnd } from "../../workspace/workspace.ts";
import type { Agent, Plan, ToolContext, ToolOutput } from "../agent.ts";
import type { Display, Job } from "../jobs/job.ts";
import type { Question } from "../outcome.ts";
import { permit } from "../permit.ts";
import { Parked } from "../tool.ts";
import { type Grant, grantsFor } from "./grants.ts";
import { describeInvocation, toInvocation, unstorable } from "./invocation.ts";
import { liveOutput } from "./live-output.ts";
import { virtualGate } from "./virtual-gate.ts";

export const MAX_TIMEOUT_MS = 600_000;

export interface LineOptions {
  timeoutMs: number;
  /** The line as the gate saw it. */
  action: ShellAction;
  display: Display;
  input?: Buffer;
  /** What is typed into a job. */
  keyboard?: PassThrough;
  hasTerminal?: boolean;
  env?: Env;
  /** When it becomes a job. One that never does is stopped at its time limit. */
  detaches?: "at once" | "at its limit";
  /** Runs once the line has ended, and gives notes for the model. */
  afterwards?(isJob: boolean): Promise<string[]>;
  /** What the model must still be told about an earlier part of the same call. */
  earlier?: string;
}

const endingOf = ({ exitCode, signal }: LineEnd) =>
  signal ? `was killed by ${signal}` : `exited with code ${exitCode}`;

/** One line while it runs, and the gate for the programs that call back from inside it. */
class AgentLine {
  readonly context: ToolContext;
  /** Follows the turn's signal until the line becomes a job. */
  readonly #interrupt = new AbortController();
  readonly #timeUp = new AbortController();
  readonly #stop = new AbortController();
  readonly #kill = new AbortController();
  /** Aborts when its call has been answered, after which nobody can be asked. */
  readonly #ended = new AbortController();
  readonly #grants: Grant[];
  readonly #queue = createQueue();
  #timer: NodeJS.Timeout | undefined;
  #halt: { question: Question; invocation?: StoredInvocation } | undefined;

  constructor(
    readonly options: LineOptions,
    readonly turn: ToolContext,
  ) {
    this.context = { ...turn, signal: this.#interrupt.signal };
    this.#grants = grantsFor(options.action, turn.caller.agent);
  }

  async run(line: string): Promise<ToolOutput> {
    const { signal } = this.turn;
    signal.throwIfAborted();
    const interrupt = () => this.#interrupt.abort(signal.reason);
    signal.addEventListener("abort", interrupt);
    this.#restartTimer();
    const running = this.#start(line);
    const end = await this.#inForeground(running).finally(() => {
      signal.removeEventListener("abort", interrupt);
      this.#ended.abort(new Error("a background job cannot ask. Run it in the foreground"));
      clearTimeout(this.#timer);
    });
    return end ? this.#report(end) : this.#detach(running);
  }

  async #start(line: string): Promise<LineEnd> {
    const { workspace, caller, signal } = this.context;
    const { action, display, input, keyboard, hasTerminal } = this.options;
    const marks = await caller.agent.programs.listen?.((...call) => this.#serve(...call));
    const gate = workspace.isMounted && (await this.#virtualGate());
    const env = { ...this.options.env, ...marks };
    const stops = { signal, stop: this.#stop.signal, kill: this.#kill.signal };
    const watch = caller.agent.isWatched && !hasTerminal ? liveOutput(this.context) : undefined;
    const onOutput = (chunk: Buffer) => {
      display.add(chunk);
      if (!this.#ended.signal.aborted) watch?.(chunk);
    };
    const worksIn = action.parts.flatMap(({ effect, folders }) => (effect === "read" ? [] : folders));
    const widen = (widening: Widening) => this.#inTurn(() => this.#widen(widening, action.line));
    return workspace
      .shell(line, { ...stops, env, gate, widen, worksIn, input, keyboard, onOutput })
      .finally(() => display.close());
  }

  /** Undefined if the line is to go on as a job. */
  async #inForeground(running: Promise<LineEnd>): Promise<LineEnd | undefined> {
    const { detaches } = this.options;
    if (detaches === "at once") return undefined;
    const end = await Promise.race([running, once(this.#timeUp.signal, "abort").then(() => undefined)]);
    if (end || (detaches && !this.#halt && !this.#interrupt.signal.aborted)) return end;
    this.#stop.abort();
    return running;
  }

  async #report(end: LineEnd): Promise<ToolOutput> {
    const { earlier, display, afterwards } = this.options;
    const notes = [...(end.notes ?? []), ...((await afterwards?.(false)) ?? [])];
    const text = [earlier, (await display.take()).trimEnd(), ...notes].filter(Boolean).join("\n");
    if (this.#halt) return this.#halted(this.#halt.question, this.#halt.invocation, text);
    const failure = this.#failureOf(end);
    return { text: [text, failure].filter(Boolean).join("\n"), isError: failure !== undefined };
  }

  #failureOf({ exitCode, signal }: LineEnd): string | undefined {
    if (this.#stop.signal.aborted) return `Timed out after ${this.options.timeoutMs} ms, and was stopped.`;
    if (signal) return `Killed by ${signal}.`;
    return exitCode === 0 ? undefined : `Exit code ${exitCode}.`;
  }

  #toJob(running: Promise<LineEnd>): Job {
    const { action, display, keyboard, hasTerminal = false, afterwards } = this.options;
    const finish = async () => {
      const ending = await running.then(
        (end) => {
          job.notes.push(...(end.notes ?? []));
          return endingOf(end);
        },
        (error) => `failed (${messageOf(error)})`,
      );
      await afterwards?.(true);
      job.ending = this.#stop.signal.aborted ? "was stopped" : ending;
    };
    const job: Job = {
      action,
      workspace: this.context.workspace,
      display,
      keyboard,
      hasTerminal,
      unfinishedInput: "",
      notes: [],
      ended: finish(),
      stop: () => {
        this.#stop.abort();
        return job.ended;
      },
    };
    return job;
  }

  async #detach(running: Promise<LineEnd>): Promise<ToolOutput> {
    const { display, detaches, timeoutMs } = this.options;
    const { jobs, checkpoints } = this.context.caller.agent;
    const job = this.#toJob(running);
    const id = jobs.add(job);
    checkpoints?.noteJob(job.action, job.ended);
    if (detaches === "at once") return { text: `Started job ${id}.` };
    const note = `[Still running after ${timeoutMs} ms, now as job ${id}. Use Job to wait for it or stop it.]`;
    return { text: [(await display.take()).trimEnd(), note].filter(Boolean).join("\n") };
  }

  #restartTimer(): void {
    if (!this.#ended.signal.aborted)
      this.#timer = startTimer(this.options.timeoutMs, () => this.#timeUp.abort());
  }

  async #halted(
    question: Question,
    invocation: StoredInvocation | undefined,
    output: string,
  ): Promise<ToolOutput> {
    const { session, caller } = this.context;
    const report =
      `The line was killed at \`${question.action}\`, which needed a person, because ${question.reason}. ` +
      `What came before that has run. What came after has not, and will not.\nOutput until then:\n${output || "(none)"}`;
    if (!invocation)
      return {
        text: `${report}\nTo ask for it, spell that path out in a command of its own.`,
        isError: true,
      };
    const obstacle = unstorable(invocation, this.context);
    if (obstacle)
      return { text: `${report}\nIt cannot be kept for approval, because ${obstacle}.`, isError: true };
    session.append({ type: "halted", callId: caller.call.id, report, invocation });
    throw new Parked(question);
  }

  /** A pipeline's commands run together, but a person is asked one thing at a time. */
  #inTurn(judge: () => Promise<Decision>): Promise<Decision> {
    return this.#queue(async () => (this.#halt ? deny("its line has been stopped") : judge()));
  }

  async #virtualGate() {
    const { signal } = this.context;
    const answers = new Map<string, Promise<Decision>>();
    const file = (action: FileAction) => {
      // A redirection alone writes twice.
      const answer = answers.get(action.path) ?? this.#inTurn(() => this.#permit({ action }, signal));
      answers.set(action.path, answer);
      return answer;
    };
    const command = (action: CommandAction, request: RelayRequest, preview?: Preview) =>
      this.#inTurn(() => this.#judge(action, request, signal, preview));
    return virtualGate(this.options.action, { command, file }, this.context);
  }

  async #serve(request: RelayRequest, hungUp: AbortSignal, write: Write): Promise<RelayReply> {
    const sent = typeof request.preview === "string" ? async () => String(request.preview) : undefined;
    const judge = (action: CommandAction, preview = sent) =>
      this.#inTurn(() => this.#judge(action, request, hungUp, preview));
    const context = { ...this.context, signal: AbortSignal.any([this.context.signal, hungUp]) };
    const reply = request.action
      ? await judge(request.action).then(
          ({ verdict, reason }): RelayReply => ({ status: verdict === "allow" ? verdict : "deny", reason }),
        )
      : await (await import("./installed.ts")).runInstalled(request, judge, write, context);
    if (!this.#halt) return reply;
    // A kill takes a moment to reach the sandbox, and the rest of the line must not see its program end first.
    if (!this.#ended.signal.aborted) await once(this.#ended.signal, "abort");
    return { status: "halt" };
  }

  async #judge(
    action: CommandAction,
    request: RelayRequest,
    hungUp: AbortSignal,
    forecast?: Preview,
  ): Promise<Decision> {
    const invocation = toInvocation(request, action, this.context);
    const index = this.#grants.findIndex((grant) => grant.fits(action, request));
    const granted = index < 0 ? undefined : this.#grants.splice(index, 1)[0]?.needs;
    const plan = { ...(await describeInvocation(invocation, this.context)), forecast };
    return this.#permit(plan, hungUp, { invocation, granted });
  }

  /** The line has run, in part or whole, so there is nothing to park: with nobody there the answer is no. */
  async #widen(widens: Widening, line: string): Promise<Decision> {
    const { caller, signal } = this.context;
    const wish = `Let commands ${describeWidening(widens)}, for the rest of this run`;
    const action: ShellAction = { kind: "shell", tool: "Bash", line: wish, parts: [], widens };
    const ask = (question: Question) => this.#ask(question, AbortSignal.any([this.#ended.signal, signal]));
    const preview = async () => `For the command: ${line}`;
    const answer = await permit({ ...caller.agent, ask }, caller.call, { action, preview }, signal);
    return answer.verdict === "park" ? this.#refuse(action, "nobody is there to allow it") : answer;
  }

  /** Journals a question that got no answer. */
  #refuse(action: Action, reason: string): Decision {
    const { caller, session } = this.context;
    const decision = { action: describeAction(action), verdict: "deny", reason, by: "gate" } as const;
    session.append({ type: "decision", callId: caller.call.id, ...decision });
    return deny(reason);
  }

  async #permit(
    plan: Omit<Plan, "run">,
    hungUp: AbortSignal,
    { invocation, granted }: { invocation?: StoredInvocation; granted?: Need } = {},
  ): Promise<Decision> {
    const { caller, signal } = this.context;
    const { agent, call } = caller;
    // A question left open would take the answer that was meant for the next one.
    const withdrawn = AbortSignal.any([this.#ended.signal, hungUp]);
    const ask = (question: Question) => this.#ask(question, withdrawn);
    const judging: Agent = { ...agent, policy: { ...agent.policy, granted }, ask };
    try {
      const answer = await permit(judging, call, plan, signal);
      if (answer.verdict !== "park") return answer;
      this.#halt = { question: answer.question, invocation };
      this.#kill.abort();
      return deny("nobody is there to answer");
    } catch (error) {
      if (error !== withdrawn.reason) throw error;
      return this.#refuse(plan.action, messageOf(error));
    }
  }

  /** The time that a person takes does not count against the line. */
  async #ask(question: Question, withdrawn: AbortSignal) {
    withdrawn.throwIfAborted();
    clearTimeout(this.#timer);
    return untilAborted(this.context.caller.agent.ask(question, withdrawn), withdrawn).finally(() =>
      this.#restartTimer(),
    );
  }
}

/** Runs a line that the gate has allowed. Throws `Parked` if a program in it needs a person who is not there. */
export function runAgentLine(line: string, options: LineOptions, context: ToolContext): Promise<ToolOutput> {
  return new AgentLine(options, context).run(line);
}
