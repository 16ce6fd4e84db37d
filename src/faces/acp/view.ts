import type {
  ClientCapabilities,
  SessionUpdate,
  ToolCall as ShownCall,
  ToolCallContent,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import type { Agent, AgentEvent } from "../../agent/agent.ts";
import type { ToolResult, Usage } from "../../models/message.ts";
import { publicCallId, type Traced, traced } from "../origin.ts";
import { previewContent, resultContent, shownCall, verbatim } from "./calls.ts";
import { chunk } from "./replay.ts";

const MAX_OUTPUT_LENGTH = 4000;

/** Each update replaces the one before, so a talkative command is shown only this often. */
const OUTPUT_INTERVAL_MS = 100;

interface OpenCall {
  shown: ShownCall;
  output: string;
  timer?: NodeJS.Timeout;
  diff?: ToolCallContent[];
}

/** Turns the loop's events into a session's updates. */
export class View {
  readonly #calls = new Map<string, OpenCall>();
  readonly #warned = new Set<string>();
  /** Warnings from before the first prompt. An editor drops updates for a session that it does not know yet. */
  #held: string[] | undefined = [];
  #hasShownProgress = false;

  constructor(
    readonly send: (update: SessionUpdate) => void,
    readonly capabilities: ClientCapabilities,
  ) {}

  say(text: string): void {
    this.send(chunk("agent_message_chunk", text));
  }

  warn(message: string): void {
    if (this.#warned.has(message)) return;
    this.#warned.add(message);
    if (this.#held) this.#held.push(message);
    else this.#notice(message);
  }

  beginTurn(): void {
    for (const message of this.#held ?? []) this.#notice(message);
    this.#held = undefined;
    this.#hasShownProgress = false;
  }

  /** A call that was interrupted has no result, and would spin for ever. */
  endTurn(): void {
    for (const [id, { timer }] of this.#calls) {
      clearTimeout(timer);
      this.#update(id, { status: "failed" });
    }
    this.#calls.clear();
  }

  /** The call as the editor was first shown it. */
  shown(id: string): ShownCall | undefined {
    return this.#calls.get(id)?.shown;
  }

  /** A call that names no file has no diff. */
  preview(id: string, preview: string): ToolCallContent[] {
    const paths = this.shown(id)?.locations?.map(({ path }) => path);
    return paths ? previewContent(preview, paths) : [verbatim(preview)];
  }

  handle(wrapped: AgentEvent, agent: Agent): void {
    const { event, subagent } = traced(wrapped);
    if ("call" in event) {
      this.#handleCall(
        event,
        publicCallId(event.call.id, subagent?.agentId, agent.session.id),
        agent,
        subagent,
      );
    } else if (!subagent) {
      this.#handleOwn(event, agent);
    }
  }

  #handleOwn(event: AgentEvent, agent: Agent): void {
    if (event.type === "text") this.say(event.text);
    if (event.type === "reasoning") this.send(chunk("agent_thought_chunk", event.text));
    if (event.type === "turn") this.#showUsage(event.usage, agent);
    if (event.type === "warning") this.warn(event.message);
    if (event.type === "failover") this.#notice(event.reason);
    if (event.type === "retry") this.#notice(`${event.reason} Retrying (attempt ${event.attempt}).`);
    if (event.type === "progress") this.#showProgress(event.message);
    if (event.type === "compacting") this.#notice("Summarising the conversation so far.", "info");
  }

  #handleCall(
    event: Extract<AgentEvent, { call: object }>,
    id: string,
    agent: Agent,
    subagent: Traced["subagent"],
  ): void {
    if (event.type === "call") {
      const shown = shownCall(id, event.call, agent.workspace.cwd, subagent?.agentType);
      this.#calls.set(id, { shown, output: "" });
      this.send({ sessionUpdate: "tool_call", ...shown });
    }
    const call = this.#calls.get(id);
    if (!call) return;
    if (event.type === "decision" && event.verdict === "allow") this.#update(id, { status: "in_progress" });
    if (event.type === "output") this.#addOutput(id, call, event.text);
    if (event.type === "diff") call.diff = this.preview(id, event.patch);
    if (event.type === "result") this.#finish(id, call, event.result);
    if (event.type === "result" && event.call.name === "TodoWrite" && !subagent) this.showChecklist(agent);
  }

  showChecklist({ session }: Agent): void {
    const entries = session.checklist.map((step) => ({ ...step, priority: "medium" as const }));
    this.send({ sessionUpdate: "plan", entries });
  }

  #addOutput(id: string, call: OpenCall, text: string): void {
    call.output = (call.output + text).slice(-MAX_OUTPUT_LENGTH);
    call.timer ??= setTimeout(() => {
      call.timer = undefined;
      this.#update(id, { content: [verbatim(call.output.toWellFormed())] });
    }, OUTPUT_INTERVAL_MS);
  }

  #finish(id: string, { timer, diff }: OpenCall, result: ToolResult): void {
    clearTimeout(timer);
    this.#calls.delete(id);
    this.#update(id, {
      status: result.isError ? "failed" : "completed",
      content: diff ?? resultContent(result),
    });
  }

  /** Such as a model's download. A notice cannot be updated, so a turn has only the first. */
  #showProgress(message: string): void {
    if (!this.#hasShownProgress) this.#notice(message, "info");
    this.#hasShownProgress = true;
  }

  #showUsage(
    { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }: Usage,
    { model }: Agent,
  ): void {
    const used = inputTokens + outputTokens + cacheReadTokens + cacheWriteTokens;
    this.send({ sessionUpdate: "usage_update", used, size: model.contextTokens() });
  }

  #update(toolCallId: string, fields: Omit<ToolCallUpdate, "toolCallId">): void {
    this.send({ sessionUpdate: "tool_call_update", toolCallId, ...fields });
  }

  #notice(title: string, severity = "warning"): void {
    if (this.capabilities.session?.notices) this.send({ sessionUpdate: "notice", severity, title });
    else this.say(`\n\n> Belay: ${title.replaceAll("\n", "\n> ")}\n\n`);
  }
}
