import chalk from "chalk";
import type { AgentEvent } from "../../agent/agent.ts";
import type { Secrets } from "../../core/secrets.ts";
import { plural } from "../../core/text.ts";
import type { ToolCall, ToolResult } from "../../models/message.ts";
import { type CallLayout, describeCall, type FinishedCall, resultLines } from "./output/calls.ts";
import { previewLines } from "./output/diff.ts";
import type { Display } from "./output/display.ts";
import { draftRows } from "./output/draft.ts";
import { foldedLines, isLookup, lookupLine } from "./output/lookups.ts";
import { Passage } from "./output/passage.ts";
import {
  BLANK,
  brief,
  linesOf,
  note,
  safeOutput,
  type TranscriptLine,
  warning,
  wrapEnd,
} from "./output/style.ts";

const LIVE_OUTPUT_LINES = 4;
const MAX_SHOWN_CALLS = 6;

interface Running {
  call: ToolCall;
  /** Its latest lines of output, or what its subagent is doing. */
  tail: string[];
  patch?: string;
  /** Its diff has been shown in a question. */
  wasPreviewed?: boolean;
}

/** Turns the loop's events into the transcript, and into rows that show what is under way. */
export class Activity {
  /** What the spinner says. */
  label = "Thinking";
  /** Paths below it are shown without it. */
  cwd = "/";
  readonly #running = new Map<string, Running>();
  readonly #warned = new Set<string>();
  /** The description of each that is running, by its id. */
  readonly #subagents = new Map<string, string>();
  #passage: Passage | undefined;
  /** The call that the model is writing, with its rows once they have been worked out. */
  #draft: { name: string; json: string; rows?: string[] } | undefined;
  /** The run of reads and searches that the next one would join. */
  readonly #lookups: FinishedCall[] = [];
  /** The last call, or the last run of reads and searches. */
  #last: FinishedCall[] = [];

  constructor(
    readonly display: Display,
    readonly secrets: Secrets,
  ) {
    display.takeHeld = () => foldedLines(this.#lookups.splice(0), this.#layout);
  }

  get #layout(): CallLayout {
    return { cwd: this.cwd, width: this.display.columns };
  }

  handle(event: AgentEvent): void {
    if (event.type === "text" || event.type === "reasoning") this.#stream(event.type, event.text);
    if (event.type === "draft") this.#noteDraft(event.name, event.json);
    if (event.type === "turn") this.#endReply();
    if (event.type === "call") this.#start(event.call);
    if (event.type === "output") this.#noteOutput(event.call.id, event.text);
    if (event.type === "diff") Object.assign(this.#running.get(event.call.id) ?? {}, { patch: event.patch });
    if (event.type === "result") this.#finish(event.call, event.result);
    if (event.type === "subagent") this.#noteSubagent(event);
    if (event.type === "subagent_start") this.#subagents.set(event.agentId, event.description);
    if (event.type === "subagent_end") this.#noteEnd(event);
    if (event.type === "warning") this.warn(event.message);
    if (event.type === "retry" || event.type === "failover") this.#noteRetry(event);
    if (event.type === "progress")
      this.label = event.total
        ? `${event.message} (${Math.floor((100 * (event.done ?? 0)) / event.total)}%)`
        : event.message;
    if (event.type === "compacting") this.label = "Summarising the conversation";
    if (event.type === "compacted") this.#noteCompacted(event.replaced);
    this.display.update();
  }

  warn(message: string): void {
    if (!this.#warned.has(message)) this.display.print([BLANK, ...warning(this.secrets.redactText(message))]);
    this.#warned.add(message);
  }

  describeSubagent(id: string): string {
    return `the subagent "${brief(this.#subagents.get(id) ?? id, 60)}"`;
  }

  notePreview(callId: string): void {
    Object.assign(this.#running.get(callId) ?? {}, { wasPreviewed: true });
  }

  /** Prints the text that has settled since the last frame. */
  settle(): void {
    const lines = this.#passage?.take(this.display.columns) ?? [];
    if (lines.length) this.display.print(lines);
  }

  /** Call when a turn has ended, however it did. */
  end(): void {
    this.#endReply();
    for (const { call, tail } of this.#running.values())
      this.#finish(call, { callId: call.id, text: [...tail, "Not finished."].join("\n"), isError: true });
    this.#warned.clear();
    this.display.printHeld();
    this.display.window.noteEndOfTurn();
  }

  /** The last result, in full. */
  lastResult(): TranscriptLine[] {
    const last = this.#last.at(-1);
    if (!last) return note("There is no result to expand.");
    const { call, patch, result } = last;
    return [
      ...this.#last.slice(0, -1).map((lookup) => lookupLine(lookup, this.#layout)),
      { text: describeCall(call, this.cwd, this.display.columns) },
      ...(patch ? previewLines(patch) : linesOf(safeOutput(result.text), "  ")),
    ];
  }

  rows(spinner: string): string[] {
    const { columns, rows } = this.display.screen;
    const lines = [...foldedLines(this.#lookups, this.#layout), ...(this.#passage?.unsettled ?? [])];
    const text = lines.slice(-rows).flatMap((line) => wrapEnd(line, columns));
    const calls = [...this.#running.values()]
      .slice(0, MAX_SHOWN_CALLS)
      .flatMap(({ call, tail }) => [
        `${chalk.cyan(spinner)} ${describeCall(call, this.cwd, columns - 2)}`,
        ...tail.map((line) => chalk.dim(`    ${brief(line, columns - 4)}`)),
      ]);
    const underWay = [...calls, ...this.#draftRows(spinner)];
    return [...text, ...(underWay.length ? ["", ...underWay] : [])];
  }

  #draftRows(spinner: string): string[] {
    if (!this.#draft) return [];
    this.#draft.rows ??= draftRows(this.#draft, this.#layout, this.secrets);
    return this.#draft.rows.map((row, index) => (index ? row : `${chalk.cyan(spinner)} ${row}`));
  }

  #noteDraft(name: string, json: string): void {
    this.#endPassage();
    this.#draft = { name, json };
    this.label = "Writing";
  }

  #endReply(): void {
    this.#endPassage();
    this.#draft = undefined;
  }

  #stream(kind: Passage["kind"], text: string): void {
    if (this.#passage?.kind !== kind) this.#endPassage();
    this.#passage ??= new Passage(kind, (source) => this.secrets.redactText(source));
    this.#passage.add(text);
    this.label = kind === "text" ? "Writing" : "Thinking";
  }

  #endPassage(): void {
    this.display.print(this.#passage?.take(this.display.columns, true) ?? []);
    this.#passage = undefined;
  }

  #start(call: ToolCall): void {
    this.#running.set(call.id, { call, tail: [] });
    this.label = "Working";
  }

  #noteOutput(callId: string, text: string): void {
    const running = this.#running.get(callId);
    const lines = safeOutput(text).split("\n").filter(Boolean);
    if (running) running.tail = [...running.tail, ...lines].slice(-LIVE_OUTPUT_LINES);
  }

  #finish(call: ToolCall, result: ToolResult): void {
    const running = this.#running.get(call.id);
    this.#running.delete(call.id);
    const finished = { call, result, patch: running?.patch, wasPreviewed: running?.wasPreviewed };
    if (isLookup(finished)) this.#lookups.push(finished);
    else this.display.print(resultLines(finished, this.#layout));
    this.#last = isLookup(finished) ? [...this.#lookups] : [finished];
    if (this.#running.size === 0) this.label = "Thinking";
  }

  /** Under the call that started it, a subagent shows its latest steps. */
  #noteSubagent({ callId = "", event }: Extract<AgentEvent, { type: "subagent" }>): void {
    if (event.type === "subagent") return this.#noteSubagent({ ...event, callId });
    if (event.type === "subagent_start") this.#subagents.set(event.agentId, event.description);
    if (event.type === "call")
      this.#noteOutput(callId, describeCall(event.call, this.cwd, this.display.columns));
  }

  #noteEnd({ agentId, background, status }: Extract<AgentEvent, { type: "subagent_end" }>): void {
    if (background)
      this.display.print([
        BLANK,
        ...note(`In the background, ${this.describeSubagent(agentId)}: ${status}.`),
      ]);
    this.#subagents.delete(agentId);
  }

  #noteRetry(event: Extract<AgentEvent, { type: "retry" | "failover" }>): void {
    const again = this.#passage || this.#draft ? " The answer will start again." : "";
    this.#endReply();
    this.warn(`${event.reason}${again}`);
    if (event.type === "retry")
      this.label = `Retrying in ${Math.ceil(event.delayMs / 1000)} s (attempt ${event.attempt})`;
  }

  #noteCompacted(replaced: number): void {
    this.display.print([BLANK, ...note(`Compacted: a summary replaces ${plural(replaced, "message")}.`)]);
    this.label = "Thinking";
  }
}
