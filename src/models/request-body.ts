import type { JsonObject } from "../core/formats/json.ts";
import { hasImages, imagesIn, type Message } from "./message.ts";
import type { ModelRequest, ToolSpec } from "./model.ts";
import { fitTools, hasPlainSchema } from "./tool-schema.ts";
import { encodeJson, marksCache, type Wire, type WireTarget } from "./wires/wire.ts";

const COMMA = Buffer.from(",");

/** The last is where the next request will read from. The one before is where this one does. */
const CACHED_MESSAGES = 2;

/** The encoded start of a conversation, each message followed by a comma. What it has given out never changes. */
class JoinedMessages {
  #messages: readonly Message[] = [];
  #buffer = Buffer.alloc(0);
  #length = 0;

  constructor(private readonly encode: (message: Message, previous: Message | undefined) => Buffer) {}

  /** Copies only the messages that were not there the last time, unless an earlier one differs. */
  of(messages: readonly Message[]): Buffer {
    if (this.#messages.some((message, index) => message !== messages[index])) {
      this.#messages = [];
      this.#buffer = Buffer.alloc(0);
      this.#length = 0;
    }
    const known = this.#messages.length;
    const added = messages
      .slice(known)
      .map((message, index) => this.encode(message, messages[known + index - 1]));
    this.#makeRoom(added.reduce((sum, { length }) => sum + length + COMMA.length, this.#length));
    for (const encoded of added) {
      this.#length += encoded.copy(this.#buffer, this.#length);
      this.#length += COMMA.copy(this.#buffer, this.#length);
    }
    this.#messages = messages;
    return this.#buffer.subarray(0, this.#length);
  }

  #makeRoom(bytes: number): void {
    if (bytes <= this.#buffer.length) return;
    const larger = Buffer.allocUnsafe(2 * bytes);
    this.#buffer.copy(larger, 0, 0, this.#length);
    this.#buffer = larger;
  }
}

/** Builds request bodies from cached pieces, so that a request costs only what is new in it. */
export class BodyEncoder {
  readonly #messages = new WeakMap<Message, Buffer>();
  readonly #tools = new WeakMap<readonly ToolSpec[], string>();
  readonly #earlier = new JoinedMessages((message, previous) => this.#encodeMessage(message, previous));

  constructor(
    readonly wire: Wire,
    readonly target: WireTarget,
  ) {}

  /** The fields that a provider may turn down. */
  settings(request: ModelRequest): JsonObject {
    const { provider, rejected } = this.target;
    const fields = Object.entries({ ...this.wire.settings(request, this.target), ...provider.extraBody });
    return Object.fromEntries(fields.filter(([name, value]) => value !== undefined && !rejected.has(name)));
  }

  /** Call before `encode`. It fits the schemas that some provider would refuse. */
  prepareTools({ tools, onEvent, onDraft }: ModelRequest): void {
    if (this.#tools.has(tools) || tools.every(hasPlainSchema)) return;
    const fitted = fitTools(tools, this.target.provider, (message) => onEvent({ type: "warning", message }));
    this.#tools.set(tools, this.#toolsField(fitted, onDraft !== undefined));
  }

  /** The body, in a few parts. */
  encode(request: ModelRequest): Buffer[] {
    const { wire, target } = this;
    const { fields, item } = request.system.trim() ? wire.instructions(request.system, target) : {};
    const head = encodeJson({ ...this.settings(request), ...fields }).slice(0, -1);
    const first = item ? `${encodeJson(item)},` : "";
    const opening = Buffer.from(`${head}${this.#encodeTools(request)},"${wire.listField}":[${first}`);
    const { messages } = request;
    // Only the last few may be marked for the provider's cache.
    const firstRecent = Math.max(0, messages.length - 2 * CACHED_MESSAGES);
    const ending = Buffer.concat([...this.#encodeRecent(messages, firstRecent), Buffer.from("]}")]);
    return firstRecent
      ? [opening, this.#earlier.of(messages.slice(0, firstRecent)), ending]
      : [opening, ending];
  }

  /** The size of a conversation as it is sent, but for its images, whose bytes say nothing of their tokens. */
  textBytes(messages: readonly Message[]): number {
    return messages.reduce((sum, each, index) => {
      const imageBytes = hasImages(each) ? imagesIn(each).reduce((all, { data }) => all + data.length, 0) : 0;
      return sum + this.#encodeMessage(each, messages[index - 1]).length - imageBytes;
    }, 0);
  }

  #encodeTools({ tools, hostedSearch, forbidsCalls, onDraft }: ModelRequest): string {
    // Where calls cannot be forbidden, there must be nothing to call.
    if (forbidsCalls && this.target.rejected.has("tool_choice")) return "";
    if (hostedSearch) return `,"tools":${encodeJson([this.wire.searchTool])}`;
    const encoded = this.#tools.get(tools) ?? this.#toolsField(tools, onDraft !== undefined);
    this.#tools.set(tools, encoded);
    return encoded;
  }

  #toolsField(tools: readonly ToolSpec[], isWatched: boolean): string {
    if (tools.length === 0) return "";
    const mayStream = isWatched && !this.target.rejected.has("eager_input_streaming");
    const specs = mayStream ? tools : tools.map((tool) => ({ ...tool, streamsInput: undefined }));
    return `,"tools":${encodeJson(specs.map((tool) => this.wire.tool(tool, this.target)))}`;
  }

  #encodeRecent(messages: readonly Message[], start: number): Buffer[] {
    const { markCached } = this.wire;
    const recent = messages.slice(start);
    const markable = marksCache(this.target) ? recent.filter(({ role }) => role !== "assistant") : [];
    const marked: Message[] = markable.slice(-CACHED_MESSAGES);
    return recent.flatMap((message, index) => {
      const encoded = this.#encodeMessage(message, messages[start + index - 1]);
      const pieces = markCached && marked.includes(message) ? markCached(encoded) : [encoded];
      return index > 0 ? [COMMA, ...pieces] : pieces;
    });
  }

  #encodeMessage(message: Message, previous: Message | undefined): Buffer {
    const cached = this.#messages.get(message);
    if (cached) return cached;
    const encoded = Buffer.from(encodeJson(this.wire.items(message, previous, this.target)).slice(1, -1));
    this.#messages.set(message, encoded);
    return encoded;
  }
}
