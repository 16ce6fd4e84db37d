import type { JsonObject } from "../core/formats/json.ts";
import { hasImages, imagesIn, type Message } from "./message.ts";
import type { ModelRequest, ToolSpec } from "./model.ts";
import { fitTools, hasPlainSchema } from "./tool-schema.ts";
import { encodeJson, marksCache, type Wire, type WireTarget } from "./wires/wire.ts";

const COMMA = Buffer.from(",");

/** The last is where the next request will read from. The one before is where this one does. */
const CACHED_MESSAGES = 2;

/** Builds request bodies from cached pieces, so that a long conversation costs a copy and no more. */
export class BodyEncoder {
  readonly #messages = new WeakMap<Message, Buffer>();
  readonly #tools = new WeakMap<readonly ToolSpec[], string>();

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

  encode(request: ModelRequest): Buffer {
    const { wire, target } = this;
    const { fields, item } = request.system.trim() ? wire.instructions(request.system, target) : {};
    const head = encodeJson({ ...this.settings(request), ...fields }).slice(0, -1);
    const first = item ? `${encodeJson(item)},` : "";
    const opening = Buffer.from(`${head}${this.#encodeTools(request)},"${wire.listField}":[${first}`);
    return Buffer.concat([opening, ...this.#encodeMessages(request.messages), Buffer.from("]}")]);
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

  #encodeMessages(messages: readonly Message[]): Buffer[] {
    const { markCached } = this.wire;
    const recent = messages.slice(-2 * CACHED_MESSAGES).filter(({ role }) => role !== "assistant");
    const marked = marksCache(this.target) ? recent.slice(-CACHED_MESSAGES) : [];
    const pieces: Buffer[] = [];
    for (const [index, message] of messages.entries()) {
      const encoded = this.#encodeMessage(message, messages[index - 1]);
      if (index > 0) pieces.push(COMMA);
      if (markCached && marked.includes(message as (typeof marked)[number]))
        pieces.push(...markCached(encoded));
      else pieces.push(encoded);
    }
    return pieces;
  }

  #encodeMessage(message: Message, previous: Message | undefined): Buffer {
    const cached = this.#messages.get(message);
    if (cached) return cached;
    const encoded = Buffer.from(encodeJson(this.wire.items(message, previous, this.target)).slice(1, -1));
    this.#messages.set(message, encoded);
    return encoded;
  }
}
