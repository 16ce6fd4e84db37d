import { asObject, isObject, type JsonObject, objectsIn, parseJson } from "../../core/formats/json.ts";
import { imageTypeOf, MAX_IMAGE_BYTES } from "../../models/images/image.ts";
import type { AssistantMessage, Image, Text, ToolResult } from "../../models/message.ts";
import { IMPORTED_ORIGIN, type JournalEntry } from "../../sessions/entry.ts";

const text = (value: string): Text => ({ type: "text", text: value });

function blocksOf(content: unknown): JsonObject[] {
  if (typeof content === "string") return [{ type: "text", text: content }];
  return objectsIn(content);
}

/** One image that a provider rejects would fail every later request, so each is checked by its content. */
function imageOf({ source }: JsonObject): Image | undefined {
  if (!isObject(source) || typeof source.data !== "string") return undefined;
  const bytes = Buffer.from(source.data, "base64");
  const mediaType = bytes.length <= MAX_IMAGE_BYTES ? imageTypeOf(bytes) : undefined;
  return mediaType && { type: "image", mediaType, data: bytes.toString("base64") };
}

function textOrNote(block: JsonObject): Text {
  const isText = block.type === "text" && typeof block.text === "string";
  return text(isText ? String(block.text) : `[${block.type} left out by the import]`);
}

const userPart = (block: JsonObject) => (block.type === "image" && imageOf(block)) || textOrNote(block);

function resultOf(block: JsonObject, callId: string): ToolResult {
  const { content } = block;
  const parts = blocksOf(isObject(content) ? JSON.stringify(content) : content).map(userPart);
  const images = parts.filter((part) => part.type === "image");
  return {
    callId,
    text: parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"),
    isError: block.is_error === true || undefined,
    images: images.length ? images : undefined,
  };
}

/** The lines of a cloclo session, as the entries of a journal. */
export class ImportedHistory {
  readonly entries: JournalEntry[] = [];
  /** The numbers of the lines that could not be read. */
  readonly damagedLines: number[] = [];
  /** Results whose call is lost. They are dropped: as text, a tool's output would pass for the user's word. */
  strayResults = 0;
  startedAt: Date | undefined;
  readonly #savedLines = new Set<string>();
  readonly #callIds = new Set<string>();
  /** The last reply's calls that have no result yet, by their id in cloclo and their id here. */
  #open: { theirs: unknown; ours: string }[] = [];

  constructor(jsonl: string) {
    for (const [index, line] of jsonl.split("\n").entries())
      if (line.trim() && !this.#addLine(line.trim())) this.damagedLines.push(index + 1);
  }

  #addLine(line: string): boolean {
    const record = parseJson(line);
    if (!isObject(record)) return false;
    const time = new Date(typeof record.timestamp === "number" ? record.timestamp : String(record.timestamp));
    if (!Number.isNaN(time.getTime())) this.startedAt ??= time;
    if ("_meta" in record) return true;
    // cloclo saves some messages twice. Only an id tells that from a message that was really repeated.
    if (this.#savedLines.has(line)) return true;
    if (record.messageId) this.#savedLines.add(line);
    if (typeof record.content !== "string" && !Array.isArray(record.content)) return false;
    if (record.role === "user") this.#addUser(blocksOf(record.content));
    else if (record.role === "assistant") this.#addReply(blocksOf(record.content));
    else return false;
    return true;
  }

  #addUser(blocks: JsonObject[]): void {
    for (const block of blocks.filter(({ type }) => type === "tool_result")) {
      const call = this.#open.find(({ theirs }) => theirs === block.tool_use_id);
      this.#open = this.#open.filter((each) => each !== call);
      if (call) this.entries.push({ type: "result", result: resultOf(block, call.ours) });
      else this.strayResults++;
    }
    const content = blocks.filter(({ type }) => type !== "tool_result").map(userPart);
    if (content.length === 0) return;
    this.#open = [];
    this.entries.push({ type: "message", message: { role: "user", content } });
  }

  #addReply(blocks: JsonObject[]): void {
    this.#open = [];
    const content = blocks.flatMap((block) => this.#replyParts(block));
    this.entries.push({ type: "message", message: { role: "assistant", content, origin: IMPORTED_ORIGIN } });
  }

  /** Thinking is kept to be read. Its signature holds only under cloclo's prompt, so it is never sent. */
  #replyParts(block: JsonObject): AssistantMessage["content"] {
    if (block.type === "redacted_thinking") return [];
    if (block.type === "thinking") return [{ type: "reasoning", text: String(block.thinking ?? "") }];
    if (block.type !== "tool_use") return [textOrNote(block)];
    // Local servers number their calls afresh in each reply, and providers refuse an id that is used twice.
    let id = String(block.id || "call");
    while (this.#callIds.has(id)) id += `_${this.#callIds.size}`;
    this.#callIds.add(id);
    this.#open.push({ theirs: block.id, ours: id });
    return [{ type: "call", id, name: String(block.name ?? ""), input: asObject(block.input) }];
  }
}
