import {
  callsOf,
  type Message,
  type ToolCall,
  type ToolResult,
  type UserMessage,
  userMessage,
} from "../models/message.ts";
import type { Entry, Sighting } from "./entry.ts";

const INTERRUPTED =
  "Interrupted: the run ended before this call finished. It may have partly run. Check before repeating it.";
const NOT_APPROVED = "Not run: the conversation went on while this turn was waiting for approval.";

/** What a journal's entries add up to. Every call gets exactly one result, whatever the journal lacks. */
export class Conversation {
  readonly messages: Message[] = [];
  /** What was really said to this agent, oldest first. Compaction neither adds to it nor takes from it. */
  readonly userMessages: UserMessage[] = [];
  readonly seen = new Map<string, Sighting>();
  readonly instructed = new Set<string>();
  readonly spending: Extract<Entry, { type: "usage" }>[] = [];
  /** Each with the number of user messages that came before it. */
  readonly decisions: (Extract<Entry, { type: "decision" }> & { prompts: number })[] = [];
  /** The approval that the open turn is waiting for. */
  parkedOn: string | undefined;
  /** The call that it is about, which may be a subagent's. */
  parkedCallId: string | undefined;
  #calls: ToolCall[] = [];
  #results = new Map<string, ToolResult>();

  /** The calls of the last turn that have no result yet. */
  openCalls(): ToolCall[] {
    return this.#calls.filter(({ id }) => !this.#results.has(id));
  }

  apply(entry: Entry): void {
    if (entry.type === "message") this.#addMessage(entry.message);
    if (entry.type === "result") this.#addResult(entry.result);
    if (entry.type === "usage") this.spending.push(entry);
    if (entry.type === "seen") this.seen.set(entry.path, entry);
    if (entry.type === "instructed") this.instructed.add(entry.path);
    if (entry.type === "parked") this.parkedOn = entry.approvalId;
    if (entry.type === "parked") this.parkedCallId = entry.callId;
    if (entry.type === "decision") this.decisions.push({ ...entry, prompts: this.userMessages.length });
    if (entry.type === "decision") this.parkedOn = undefined;
  }

  #addMessage(message: Message): void {
    const text = this.parkedOn ? NOT_APPROVED : INTERRUPTED;
    for (const { id } of this.openCalls()) this.#addResult({ callId: id, text, isError: true });
    if (message.role === "assistant" && (this.messages.at(-1)?.role ?? "assistant") === "assistant") {
      this.messages.push(userMessage("(a message is missing here)"));
    }
    this.messages.push(message);
    this.#calls = callsOf(message);
    this.#results = new Map();
    this.parkedOn = undefined;
    if (message.role === "user") this.userMessages.push(message);
  }

  #addResult(result: ToolResult): void {
    if (!this.openCalls().some(({ id }) => id === result.callId)) return;
    this.#results.set(result.callId, result);
    if (this.openCalls().length) return;
    this.messages.push({
      role: "tool",
      results: this.#calls.flatMap(({ id }) => this.#results.get(id) ?? []),
    });
  }
}
