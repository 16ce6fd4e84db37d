import { startTimer, withTimeout } from "../../core/abort.ts";
import { boundText } from "../../core/bounded-output.ts";
import { messageOf } from "../../core/errors.ts";
import { isObject } from "../../core/formats/json.ts";
import type { Env } from "../../core/host.ts";
import { ellipsize, oneLine, plural, printable } from "../../core/text.ts";
import type { Action } from "../../gate/action.ts";
import type { Agent } from "../agent.ts";
import { awaitServers } from "../servers.ts";
import { runCommand } from "./command.ts";
import {
  type FireHooks,
  GUARDING_EVENTS,
  type HookEvent,
  type HookPayload,
  type HookReply,
} from "./events.ts";
import type { Hook, HookGroup, HookSettings } from "./hook.ts";
import { askJudge } from "./judge.ts";
import { conditionHolds, groupApplies, pathOf } from "./matching.ts";
import type { HookOutput } from "./output.ts";
import { combine, objectionOf } from "./replies.ts";
import { askServer, callServerTool } from "./services.ts";
import { sendWebhook } from "./webhook.ts";

/** A guard that runs out of time lets everything through, and many run a project's tests. */
const DEFAULT_SECONDS: Record<Hook["type"], number> = {
  command: 600,
  http: 600,
  mcp_tool: 600,
  webhook: 10,
  prompt: 30,
  agent: 60,
};

/** The person is waiting for their prompt back. */
const DEFAULT_SECONDS_AT_END = 3;

const MAX_TEXT_BYTES = 10_000;

/** The events at which a command may go on with the agent's work, as a formatter does. */
const AFTER_WORK: HookEvent[] = [
  "PostToolUse",
  "PostToolUseFailure",
  "PostToolBatch",
  "SubagentStop",
  "Stop",
];

/** The events whose replies reach the model, with a prompt or a result. */
const DELIVERING: HookEvent[] = ["UserPromptSubmit", "PostToolUse"];

export interface HookRunnerOptions {
  /** The run's agent as it is without hooks, so that nothing a hook does can set off another. */
  agent: Agent;
  /** All that a command sees at an event. */
  commandEnv(event: HookEvent): Env;
  warn(message: string): void;
}

/** Tells hooks apart in a warning. A URL is often its own password, so it is never shown. */
function nameOf(hook: Hook, event: HookEvent): string {
  if (hook.type === "webhook") return `The ${event} webhook`;
  if (hook.type === "http") return `The ${event} HTTP hook`;
  if (hook.type === "mcp_tool") return `The ${event} hook '${hook.server} ${hook.tool}'`;
  return `The ${event} hook '${ellipsize(oneLine(hook.type === "command" ? hook.command : hook.prompt), 60)}'`;
}

/** Claude Code's hooks rely on an absolute `file_path`, and on its own names for servers' tools. */
function payloadFor({ dialect }: HookGroup, payload: HookPayload, action: Action | undefined): HookPayload {
  const { tool_input } = payload;
  if (dialect && action?.kind === "command" && action.aliases)
    return { ...payload, tool_name: action.aliases[0] };
  if (!dialect || !action || !isObject(tool_input) || !("file_path" in tool_input)) return payload;
  return {
    ...payload,
    tool_input: { ...tool_input, file_path: pathOf(payload, action) ?? tool_input.file_path },
  };
}

/** Guards that were written where `sh` is Bash, as on macOS, would let everything through under dash. */
const withShell = (hook: Hook, { dialect }: HookGroup): Hook =>
  dialect && hook.type === "command" ? { ...hook, shell: hook.shell ?? "bash" } : hook;

/** Only in Claude Code can a hook allow a call. There, a prompt hook's no to one also ends the turn. */
function asMeant(reply: HookReply, hook: Hook, { dialect }: HookGroup, event: HookEvent): HookReply {
  if (!dialect) return { ...reply, allows: false };
  const isAboutCall = event === "PreToolUse" || event === "PostToolUse";
  return isAboutCall && hook.type === "prompt" && !hook.continueOnBlock
    ? { ...reply, halt: reply.block }
    : reply;
}

/** The hooks of one run. A hook that fails or runs out of time is warned about, and blocks only if it says so. */
export class HookRunner {
  readonly #background = new Set<Promise<unknown>>();
  readonly #closed = new AbortController();
  readonly #warned = new Set<string>();
  readonly #spent = new Set<Hook>();
  /** What was said when the model could not be told. */
  #kept: HookReply = {};

  constructor(
    readonly settings: HookSettings,
    readonly site: HookRunnerOptions,
  ) {
    process.getBuiltinModule("node:events").setMaxListeners(0, this.#closed.signal);
  }

  readonly fire: FireHooks = async (event, fields, signal, action) => {
    const reply = this.settings[event]
      ? await this.#runAll(this.#payloadOf(event, fields), signal, action)
      : {};
    if (event === "PostModelSwitch") this.keep(reply);
    if (!DELIVERING.includes(event) || "agent_id" in fields || objectionOf(reply)) return reply;
    const kept = this.#kept;
    this.#kept = {};
    return combine(kept, reply);
  };

  /** Holds a reply back for the next prompt or result. */
  keep({ context, halt }: HookReply): void {
    this.#kept = combine(this.#kept, { context, halt });
  }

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

  #payloadOf(event: HookEvent, fields: object): HookPayload {
    const { session, cwd, secrets, policy } = this.site.agent;
    return secrets.redact({
      session_id: session.id,
      cwd,
      hook_event_name: event,
      transcript_path: session.path,
      permission_mode: policy.agent.mode,
      ...fields,
    });
  }

  async #runAll(payload: HookPayload, signal: AbortSignal, action?: Action): Promise<HookReply> {
    const event = payload.hook_event_name;
    const { places } = this.site.agent.policy.agent;
    const ran = new Set<string>();
    let all: HookReply = {};
    for (const group of this.settings[event] ?? []) {
      const given = payloadFor(group, payload, action);
      if (!groupApplies(group, given)) continue;
      for (const hook of group.hooks) {
        signal.throwIfAborted();
        if (this.#spent.has(hook) || (all.block !== undefined && !group.dialect)) continue;
        if (hook.if !== undefined && !conditionHolds(hook.if, given, action, places)) continue;
        // Claude Code runs a hook once, however many files or matchers name it.
        if (group.dialect && ran.has(JSON.stringify(hook))) continue;
        ran.add(JSON.stringify(hook));
        if (hook.once) this.#spent.add(hook);
        const reply = await this.#runOne(withShell(hook, group), given, signal);
        if (reply.allows && !group.dialect && (event === "PreToolUse" || event === "PermissionRequest"))
          this.#warn(`${nameOf(hook, event)} allows calls, which counts only with "dialect": "claude-code".`);
        all = combine(all, asMeant(reply, hook, group, event));
      }
    }
    return all;
  }

  async #runOne(hook: Hook, payload: HookPayload, signal: AbortSignal): Promise<HookReply> {
    const { agent } = this.site;
    const event = payload.hook_event_name;
    if (hook.type === "webhook" || (hook.type === "command" && (hook.async || hook.asyncRewake))) {
      this.inBackground(async (closed) => {
        const { block, context } = await this.#attempt(hook, payload, closed);
        if (hook.type === "command") this.keep(combine({ context }, { context: block }));
      });
      return {};
    }
    if (hook.statusMessage) agent.emit({ type: "progress", message: printable(hook.statusMessage) });
    const run = () => this.#attempt(hook, payload, signal);
    const checkpoints = hook.type === "command" && AFTER_WORK.includes(event) ? agent.checkpoints : undefined;
    const reply = await (checkpoints?.aroundHook(agent, signal, run) ?? run());
    signal.throwIfAborted();
    if (reply.block && !GUARDING_EVENTS.includes(event) && !AFTER_WORK.includes(event))
      this.#warn(`${nameOf(hook, event)} objected, which stops nothing: ${reply.block}`);
    return reply;
  }

  async #attempt(hook: Hook, payload: HookPayload, signal: AbortSignal): Promise<HookReply> {
    const event = payload.hook_event_name;
    const name = nameOf(hook, event);
    const seconds =
      hook.timeout ?? (event === "SessionEnd" ? DEFAULT_SECONDS_AT_END : DEFAULT_SECONDS[hook.type]);
    const reason = () => new Error(`it was stopped at its timeout of ${plural(seconds, "second")}.`);
    try {
      // The server's start has a limit of its own, and the hook's tool may be one that was not remembered.
      if (hook.type === "mcp_tool") await awaitServers(this.site.agent, signal);
      const limit = { timeoutMs: seconds * 1000, reason, signal };
      return this.#hear(await withTimeout(limit, (limited) => this.#run(hook, payload, limited)), name);
    } catch (error) {
      const failure = `${name} failed: ${messageOf(error)}`;
      // Whoever interrupts a run knows why its hook ended.
      if (!signal.aborted || signal === this.#closed.signal) this.#warn(failure);
      return hook.onFailure === "block" ? this.#hear({ block: failure }, name) : {};
    }
  }

  async #run(hook: Hook, payload: HookPayload, signal: AbortSignal): Promise<HookOutput> {
    const { agent, commandEnv } = this.site;
    if (hook.type === "command")
      return runCommand(hook, payload, commandEnv(payload.hook_event_name), signal);
    if (hook.type === "http") return askServer(hook, payload, agent.env, signal);
    if (hook.type === "mcp_tool") return callServerTool(hook, payload, agent, signal);
    if (hook.type === "webhook") return (await sendWebhook(hook, payload, agent.env, signal)) ?? {};
    return { block: await askJudge(hook, payload, agent, signal) };
  }

  /** Passes on what is for the person, and makes the rest fit for the journal and the model. */
  #hear({ message, ignored = [], block, halt, ask, context, ...rest }: HookOutput, name: string): HookReply {
    const { secrets } = this.site.agent;
    const clean = (text?: string) =>
      text === undefined
        ? undefined
        : boundText(secrets.redactText(text).trim(), MAX_TEXT_BYTES) || "it gave no reason";
    if (message) this.site.warn(printable(`${name} says: ${clean(message)}`));
    // A hook that prints its own payload, as `tee` does, is not replying at all.
    if (ignored.length && !ignored.includes("session_id"))
      this.#warn(`${name} gave ${ellipsize(ignored.join(", "), 200)}, which Belay ignores.`);
    return { ...rest, block: clean(block), halt: clean(halt), ask: clean(ask), context: clean(context) };
  }

  #warn(message: string): void {
    if (!this.#warned.has(message)) this.site.warn(printable(this.site.agent.secrets.redactText(message)));
    this.#warned.add(message);
  }
}
