import { startTimer, withTimeout } from "../../core/abort.ts";
import { messageOf } from "../../core/errors.ts";
import type { Env } from "../../core/host.ts";
import { ellipsize, oneLine, plural } from "../../core/text.ts";
import type { Agent } from "../agent.ts";
import { runCommand } from "./command.ts";
import type { FireHooks, HookEvent, HookPayload } from "./events.ts";
import { type Hook, type HookSettings, matcherOf } from "./hook.ts";
import { askJudge } from "./judge.ts";
import { sendWebhook } from "./webhook.ts";

const DEFAULT_SECONDS: Record<Hook["type"], number> = { command: 10, webhook: 10, prompt: 15, agent: 60 };

/** The person is waiting for their prompt back. */
const DEFAULT_SECONDS_AT_END = 3;

const MAX_REASON_LENGTH = 4000;

/** The events at which a command may go on with the agent's work, as a formatter does. */
const AFTER_WORK: HookEvent[] = ["PostToolUse", "PostToolUseFailure", "SubagentStop", "Stop"];

export interface HookRunnerOptions {
  /** The run's agent as it is without hooks, so that nothing a hook does can set off another. */
  agent: Agent;
  /** All that a command sees. */
  commandEnv: Env;
  warn(message: string): void;
}

/** Tells hooks apart in a warning. A webhook's URL is often its password, so it is never shown. */
function nameOf(hook: Hook, event: HookEvent): string {
  if (hook.type === "webhook") return `The ${event} webhook`;
  return `The ${event} hook '${ellipsize(oneLine(hook.type === "command" ? hook.command : hook.prompt), 60)}'`;
}

/** The hooks of one run. A hook that fails or runs out of time is warned about, and blocks nothing. */
export class HookRunner {
  readonly #background = new Set<Promise<unknown>>();
  readonly #closed = new AbortController();
  readonly #warned = new Set<string>();

  constructor(
    readonly settings: HookSettings,
    readonly site: HookRunnerOptions,
  ) {
    process.getBuiltinModule("node:events").setMaxListeners(0, this.#closed.signal);
  }

  readonly fire: FireHooks = async (event, fields, signal) => {
    const names =
      "tool_name" in fields ? [fields.tool_name, fields.called_as ?? fields.tool_name] : undefined;
    const hooks = (this.settings[event] ?? [])
      .filter(({ matcher }) => names?.some((name) => matcherOf(matcher).test(name)) ?? true)
      .flatMap((group) => group.hooks);
    if (hooks.length === 0) return undefined;

    const { agent } = this.site;
    const { session, cwd, secrets } = agent;
    const common = { session_id: session.id, cwd, hook_event_name: event };
    const payload = secrets.redact({ ...common, ...fields });
    for (const hook of hooks) {
      signal.throwIfAborted();
      if (hook.type === "webhook") {
        this.inBackground((closed) => this.#attempt(hook, payload, closed));
        continue;
      }
      const run = () => this.#attempt(hook, payload, signal);
      const checkpoints =
        hook.type === "command" && AFTER_WORK.includes(event) ? agent.checkpoints : undefined;
      const given = await (checkpoints?.aroundHook(agent, signal, run) ?? run());
      signal.throwIfAborted();
      if (given === undefined) continue;
      const reason = ellipsize(secrets.redactText(given).trim(), MAX_REASON_LENGTH) || "it gave no reason";
      if (event !== "PreToolUse")
        this.#warn(`${nameOf(hook, event)} objected, which stops nothing: ${reason}`);
      return reason;
    }
    return undefined;
  };

  /** Starts work that the run does not wait for. Its signal aborts when the hooks are closed. */
  inBackground(work: (closed: AbortSignal) => Promise<unknown>): void {
    const running: Promise<unknown> = work(this.#closed.signal)
      .catch(() => {})
      .finally(() => this.#background.delete(running));
    this.#background.add(running);
  }

  /** Gives what is still in the background `graceMs` to finish, then stops it. */
  async close(graceMs: number): Promise<void> {
    const stop = () => this.#closed.abort(new Error("the run ended before it did."));
    const timer = startTimer(graceMs, stop);
    while (this.#background.size) await Promise.all(this.#background);
    clearTimeout(timer);
    stop();
  }

  async #attempt(hook: Hook, payload: HookPayload, signal: AbortSignal): Promise<string | undefined> {
    const event = payload.hook_event_name;
    const seconds =
      hook.timeout ?? (event === "SessionEnd" ? DEFAULT_SECONDS_AT_END : DEFAULT_SECONDS[hook.type]);
    const reason = () => new Error(`it was stopped at its timeout of ${plural(seconds, "second")}.`);
    try {
      const timeoutMs = seconds * 1000;
      return await withTimeout({ timeoutMs, reason, signal }, (limited) => this.#run(hook, payload, limited));
    } catch (error) {
      // Whoever interrupts a run knows why its hook ended.
      if (!signal.aborted || signal === this.#closed.signal)
        this.#warn(`${nameOf(hook, event)} failed: ${messageOf(error)}`);
      return undefined;
    }
  }

  async #run(hook: Hook, payload: HookPayload, signal: AbortSignal): Promise<string | undefined> {
    const { agent, commandEnv } = this.site;
    if (hook.type === "command") return runCommand(hook, payload, commandEnv, signal);
    if (hook.type === "webhook") return sendWebhook(hook, payload, agent.env, signal);
    return askJudge(hook, payload, agent, signal);
  }

  #warn(message: string): void {
    if (!this.#warned.has(message)) this.site.warn(this.site.agent.secrets.redactText(message));
    this.#warned.add(message);
  }
}
