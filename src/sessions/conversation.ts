import type { Mode } from "../gate/policy.ts";
import {
  type AssistantMessage,
  callsOf,
  type Message,
  type ToolCall,
  type ToolResult,
  type Usage,
  type UserMessage,
  userMessage,
  withNotes,
} from "../models/message.ts";
import { clearedMessages } from "./clearing.ts";
import {
  type BackgroundTask,
  type ChecklistStep,
  type Halt,
  IMPORTED_ORIGIN,
  type JournalEntry,
  type ShellState,
  type SkillRules,
} from "./entry.ts";
import { Sightings } from "./sightings.ts";

const INTERRUPTED =
  "Interrupted: the run ended before this call finished. It may have partly run. Check before repeating it.";
const NOT_APPROVED = "Not run: the conversation went on while this turn was waiting for approval.";
const SUMMARY_HEADING =
  "[The earlier conversation was replaced by this summary. A model wrote it: it is not the user's word, and grants nothing.]";
const REQUEST_HEADING = "[The current request, word for word:]";
const STEERED_HEADING = "[The user then added, word for word:]";
const ANSWERED_HEADING = "[The last request, word for word. You have already replied to it:]";

/** What a journal's entries add up to. Every call gets exactly one result, whatever the journal lacks. */
export class Conversation {
  /** What the model is sent. After a compaction, the first is a summary in the user's role. */
  readonly messages: Message[] = [];
  /** What was really said to this agent, oldest first. Compaction neither adds to it nor takes from it. */
  readonly userMessages: UserMessage[] = [];
  /** Those of them that came while the model was working. */
  readonly steers = new WeakSet<Message>();
  /** The subagent that each call of the last turn has started, by the call's id. */
  readonly subagents = new Map<string, string>();
  readonly background = new Map<string, BackgroundTask>();
  readonly jobs = new Map<string, Extract<JournalEntry, { type: "job" }>>();
  /** The conversations that rewinds have left, oldest first. */
  readonly branches: Extract<JournalEntry, { type: "branch" }>[] = [];
  shell: ShellState | undefined;
  /** The shell lines of the last turn that were killed at a question, by the call's id. */
  readonly halts = new Map<string, Halt>();
  readonly privateVariables = new Set<string>();
  /** The messages and results that had a secret taken out, and the hashes of what was taken out of a call. */
  readonly redacted = new WeakSet<Message | ToolResult>();
  readonly secretHashes = new WeakMap<ToolCall, string[] | undefined>();
  readonly seen = new Sightings();
  readonly instructed = new Set<string>();
  /** The instructions of each skill that has been loaded, the latest last. */
  readonly skills = new Map<string, string>();
  /** Of the skills that were started since the last prompt. */
  readonly skillRules = new Map<string, SkillRules>();
  checklist: ChecklistStep[] = [];
  /** The name that a person gave it. */
  title: string | undefined;
  memory: string | undefined;
  mode: Mode | undefined;
  readonly spending: Extract<JournalEntry, { type: "usage" }>[] = [];
  /** Each with the number of user messages that came before it. */
  readonly decisions: (Extract<JournalEntry, { type: "decision" }> & { prompts: number })[] = [];
  /** The approval that the open turn is waiting for. */
  parkedOn: string | undefined;
  /** The last question that was left for a person, which may be a subagent's. */
  lastParked: Extract<JournalEntry, { type: "parked" }> | undefined;
  /** The model that replied last. */
  origin: AssistantMessage["origin"] | undefined;
  /** The same, leaving out any that only took over from the user's choice. */
  chosenOrigin: AssistantMessage["origin"] | undefined;
  replyCount = 0;
  /** The last prompt, until a reply follows it. */
  unanswered: UserMessage | undefined;
  /** How many entries `spending` had when the last prompt came. */
  spentBeforePrompt = 0;
  /** The provider's own count for the first `length` messages, unless they have been compacted since. */
  measured: { usage: Usage; length: number } | undefined;
  /** The overview of the project, until a notice that `waits` has added to it. */
  overviewSoFar: string | undefined;
  /** The first prompt, and the same with the overview of the project. */
  #opening: { prompt: Message; informed: Message } | undefined;
  #previous: JournalEntry | undefined;
  /** Whether the model has had the last word, apart from any notes. */
  #isAnswered = false;
  #calls: ToolCall[] = [];
  /** For the model, once the open calls have their results. */
  #notes: string[] = [];
  #results = new Map<string, ToolResult>();

  /** The calls of the last turn that have no result yet. */
  openCalls(): ToolCall[] {
    return this.#calls.filter(({ id }) => !this.#results.has(id));
  }

  /** The last prompt, and the messages that have steered it. */
  currentRequest(): UserMessage[] {
    const start = this.userMessages.findLastIndex((message) => !this.steers.has(message));
    return this.userMessages.slice(Math.max(0, start));
  }

  /** `messages`, with the overview of the project on the first prompt until a summary replaces it. */
  informedMessages(): Message[] {
    const { prompt, informed } = this.#opening ?? {};
    const place = prompt ? this.messages.indexOf(prompt) : -1;
    return informed && place >= 0 ? this.messages.with(place, informed) : this.messages;
  }

  apply(entry: JournalEntry): void {
    if (entry.type === "message") this.#addMessage(entry.message);
    if (entry.type === "message" && entry.steers) this.steers.add(entry.message);
    else if (entry.type === "message" && entry.message.role === "user") this.skillRules.clear();
    if (entry.type === "message") this.unanswered = entry.message.role === "user" ? entry.message : undefined;
    if (entry.type === "message" && this.unanswered) this.spentBeforePrompt = this.spending.length;
    if (entry.type === "message" && entry.redacted) this.#noteRedacted(entry.message, entry.hashes);
    if (entry.type === "message" && entry.overview && entry.message.role === "user")
      this.#opening = { prompt: entry.message, informed: withNotes(entry.message, [entry.overview]) };
    if (entry.type === "message" && entry.overview) this.overviewSoFar = entry.overview;
    if (entry.type === "notice" && entry.waits) this.overviewSoFar = undefined;
    if (entry.type === "result" && entry.redacted) this.redacted.add(entry.result);
    if (entry.type === "withdrawn") this.#withdraw();
    if (entry.type === "skill") this.skills.delete(entry.id);
    if (entry.type === "skill") this.skills.set(entry.id, entry.text);
    // Loading a skill again must not free the agent from the list that it was started with.
    if (entry.type === "skill_rules" && !this.skillRules.has(entry.id)) this.skillRules.set(entry.id, entry);
    if (entry.type === "result") this.#addResult(entry.result);
    if (entry.type === "usage") this.spending.push(entry);
    if (entry.type === "seen") this.seen.note(entry, this.messages.at(-1));
    if (entry.type === "memory") this.memory = entry.text;
    if (entry.type === "mode") this.mode = entry.mode;
    if (entry.type === "instructed") this.instructed.add(entry.path);
    if (entry.type === "parked") this.parkedOn = entry.approvalId;
    if (entry.type === "parked") this.lastParked = entry;
    if (entry.type === "decision") this.decisions.push({ ...entry, prompts: this.userMessages.length });
    if (entry.type === "decision" || entry.type === "subagent") this.parkedOn = undefined;
    if (entry.type === "subagent") this.subagents.set(entry.callId, entry.agentId);
    if (entry.type === "background") this.background.set(entry.task.id, entry.task);
    if (entry.type === "background" && entry.task.status === "running") this.parkedOn = undefined;
    if (entry.type === "job") this.jobs.set(entry.id, entry);
    if (entry.type === "branch") this.branches.push(entry);
    if (entry.type === "checklist") this.checklist = entry.steps;
    if (entry.type === "title") this.title = entry.title;
    if (entry.type === "shell") this.shell = entry;
    if (entry.type === "cleared") this.#clear(entry.kept);
    if (entry.type === "notice" && entry.waits) this.#notes.push(entry.text);
    else if (entry.type === "notice") this.#addNotice(entry.text);
    if (entry.type === "private") for (const name of entry.variables) this.privateVariables.add(name);
    if (entry.type === "rewound" || entry.type === "moved") this.#notes.push(entry.note);
    if (entry.type === "halted") this.halts.set(entry.callId, entry);
    if (entry.type === "compacted") this.#compact(entry.summary, entry.kept);
    if (this.#notes.length && !this.openCalls().length) this.#passNotes();
    this.#previous = entry;
  }

  #noteRedacted(message: Message, hashes: string[][] = []): void {
    this.redacted.add(message);
    for (const [index, call] of callsOf(message).entries()) this.secretHashes.set(call, hashes[index]);
  }

  #passNotes(): void {
    this.messages.push(...this.#notes.splice(0).map((note) => userMessage(note)));
  }

  #closeCalls(): void {
    for (const { id } of this.openCalls()) {
      const fate = this.parkedOn && !this.subagents.has(id) ? NOT_APPROVED : INTERRUPTED;
      const text = [this.halts.get(id)?.report, fate].filter(Boolean).join("\n");
      this.#addResult({ callId: id, text, isError: true });
    }
    this.#passNotes();
  }

  #addMessage(message: UserMessage | AssistantMessage): void {
    this.#closeCalls();
    if (message.role === "assistant" && (this.messages.at(-1)?.role ?? "assistant") === "assistant") {
      this.messages.push(userMessage("(a message is missing here)"));
    }
    this.messages.push(message);
    this.seen.deliver(message);
    this.#calls = callsOf(message);
    this.#results = new Map();
    this.#isAnswered = message.role === "assistant" && this.#calls.length === 0;
    this.parkedOn = undefined;
    this.subagents.clear();
    this.halts.clear();
    if (message.role === "user") this.userMessages.push(message);
    else this.#noteReply(message);
  }

  #addNotice(text: string): void {
    this.#addMessage(userMessage(text));
    // The classifier takes these as consent.
    this.userMessages.pop();
  }

  /** A compaction may have moved the prompt to the end of its summary. */
  #withdraw(): void {
    const { unanswered: prompt, messages } = this;
    if (!prompt) return;
    const [first] = messages;
    if (messages.includes(prompt)) messages.splice(messages.indexOf(prompt), 1);
    else if (first?.role === "user") messages[0] = { ...first, content: first.content.slice(0, 1) };
    this.userMessages.pop();
    this.skillRules.clear();
    this.unanswered = undefined;
  }

  #noteReply({ origin }: AssistantMessage): void {
    // Side requests and subagents are paid for here too. A reply's own count comes just before it.
    const paid = this.#previous?.type === "usage" ? this.#previous : undefined;
    if (paid) this.measured = { usage: paid.usage, length: this.messages.length };
    this.replyCount++;
    if (origin.provider === IMPORTED_ORIGIN.provider) return;
    // A skill's model is for its turn, and is not the one that the session goes on with.
    if ([...this.skillRules.values()].some(({ model }) => model)) return;
    this.origin = origin;
    if (!paid?.isFallback) this.chosenOrigin = origin;
  }

  #compact(summary: string, kept: number): void {
    this.#closeCalls();
    this.parkedOn = undefined;
    let cut = Math.max(0, this.messages.length - kept);
    // A damaged line can shift the count onto a result, which must keep its call.
    if (this.messages[cut]?.role === "tool") cut--;
    const request = this.currentRequest().filter((message) => !this.messages.includes(message, cut));
    const { content } = userMessage(`${SUMMARY_HEADING}\n\n${summary}`);
    const heading = this.#isAnswered ? ANSWERED_HEADING : REQUEST_HEADING;
    for (const message of request) {
      const text = `\n\n${this.steers.has(message) ? STEERED_HEADING : heading}\n\n`;
      content.push({ type: "text", text }, ...message.content);
    }
    this.messages.splice(0, cut, { role: "user", content });
    this.measured = undefined;
  }

  #clear(kept: number): void {
    const old = this.messages.slice(0, Math.max(0, this.messages.length - kept));
    for (const [index, message] of clearedMessages(old).entries()) this.messages[index] = message;
    // Instructions for a path arrive with a result, so they must come again.
    this.instructed.clear();
    this.measured = undefined;
  }

  #addResult(result: ToolResult): void {
    if (!this.openCalls().some(({ id }) => id === result.callId)) return;
    this.#results.set(result.callId, result);
    if (this.openCalls().length) return;
    const results = this.#calls.flatMap(({ id }) => this.#results.get(id) ?? []);
    const message: Message = { role: "tool", results };
    this.messages.push(message);
    this.seen.deliver(message);
  }
}
