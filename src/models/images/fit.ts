import type { Env } from "../../core/host.ts";
import { plural } from "../../core/text.ts";
import type { Failure } from "../failure.ts";
import { hasImages, type Image, imagesIn, type Message } from "../message.ts";
import type { ModelRequest } from "../model.ts";
import type { WireTarget } from "../wires/wire.ts";
import { omissionNote, TAKES_NO_IMAGES } from "./image.ts";
import { scaledToFit } from "./scale.ts";

/** For a model whose own limits are not known. No vendor refuses these. */
const USUAL = { side: 2000, count: 100, requestBytes: 20e6 };

/** Images may fill this much of a request. The rest is for its text. */
const IMAGE_SHARE = 0.75;

const TOO_OLD = "the request would be too large with it. Read it again if you need it";

/** The statuses with which servers refuse an image. A gateway says 404, and llama.cpp 500. */
const REFUSALS = [400, 404, 415, 422, 500];

/** An image as it is sent, or why it is not. */
type Fate = Image | string;

function withFates(message: Message, fateOf: (image: Image) => Fate): Message {
  const partOf = (fate: Fate) =>
    typeof fate === "string" ? ({ type: "text", text: omissionNote(fate) } as const) : fate;
  if (message.role === "assistant") return message;
  if (message.role === "user")
    return {
      ...message,
      content: message.content.map((part) => (part.type === "image" ? partOf(fateOf(part)) : part)),
    };
  const results = message.results.map((result) => {
    const parts = (result.images ?? []).map((image) => partOf(fateOf(image)));
    const images = parts.filter((part) => part.type === "image");
    const notes = parts.flatMap((part) => (part.type === "text" ? [part.text] : []));
    return {
      ...result,
      text: [result.text, ...notes].join("\n"),
      images: images.length ? images : undefined,
    };
  });
  return { role: "tool", results };
}

/** Decides what one model is sent of a conversation's images. The journal keeps them all, as they were given. */
export class ImageFitter {
  readonly #fates = new WeakMap<Image, Fate>();
  /** A message stays the same object until one of its images' fates changes, so its encoding stays cached. */
  #messages = new WeakMap<Message, Message>();

  async fit(request: ModelRequest, target: WireTarget, env: Env): Promise<Message[]> {
    const { facts, rejected } = target;
    const images = request.messages.flatMap(imagesIn);
    const fresh = images.filter((image) => !this.#fates.has(image));
    if (facts.takesImages === false || rejected.has("image")) this.#drop(fresh, TAKES_NO_IMAGES, request);
    for (const image of fresh.filter((each) => !this.#fates.has(each))) {
      const scaled = await scaledToFit(image, facts.maxImageSide ?? USUAL.side, {
        env,
        signal: request.signal,
      });
      if (scaled) this.#fates.set(image, scaled);
      else this.#drop([image], "it is too large, and could not be scaled", request);
    }
    const room = {
      count: facts.maxImages ?? USUAL.count,
      bytes: (facts.maxRequestBytes ?? USUAL.requestBytes) * IMAGE_SHARE,
    };
    // Down to half, because each drop costs the provider's cache.
    if (this.#beyond(images, room).length)
      this.#drop(this.#beyond(images, { count: room.count / 2, bytes: room.bytes / 2 }), TOO_OLD, request);
    return request.messages.map((message) => (hasImages(message) ? this.#fitted(message) : message));
  }

  /** Leaves images out after a refusal that they may have caused. False if that cannot help. */
  giveWay(failure: Failure, request: ModelRequest, { rejected }: WireTarget): boolean {
    const sent = this.#sent(request.messages.flatMap(imagesIn));
    const { text, message, status } = failure;
    const namesImages = REFUSALS.includes(status) && /image|multimodal|\bvision\b(?!-)/i.test(text);
    if (sent.length === 0 || (!namesImages && status !== 413)) return false;
    const isAboutAmount = status === 413 || /too many|at most|up to \d+|maximum of \d+/i.test(message);
    if (isAboutAmount && sent.length > 1)
      return this.#drop(sent.slice(0, Math.ceil(sent.length / 2)), TOO_OLD, request);
    if (
      /support|\bexpected|unknown variant|not a multimodal/i.test(text) &&
      !/format|type of/i.test(message)
    ) {
      rejected.add("image");
      return this.#drop(sent, TAKES_NO_IMAGES, request);
    }
    // The newest is the likeliest cause, since the others have been accepted before.
    return (
      [400, 413, 422].includes(status) &&
      this.#drop(sent.slice(-1), `the provider refused it: ${message}`, request)
    );
  }

  /** After a refusal that names no cause, leaves out the images that no reply has followed, or else all. */
  dropSuspects({ message }: Failure, request: ModelRequest): boolean {
    const { messages } = request;
    const unanswered = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
    const why = `the provider refused the request: ${message}`;
    const drop = (from: readonly Message[]) => this.#drop(this.#sent(from.flatMap(imagesIn)), why, request);
    return drop(unanswered) || drop(messages);
  }

  #sent(images: Image[]): Image[] {
    return images.filter((image) => typeof this.#fates.get(image) === "object");
  }

  /** The oldest images, which do not fit beside the newer ones. The newest always stays. */
  #beyond(images: Image[], room: { count: number; bytes: number }): Image[] {
    let bytes = 0;
    return this.#sent(images)
      .toReversed()
      .filter((image, newer) => {
        bytes += (this.#fates.get(image) as Image).data.length;
        return newer > 0 && (newer >= room.count || bytes > room.bytes);
      });
  }

  #drop(images: Image[], why: string, { onEvent }: ModelRequest): boolean {
    if (images.length === 0) return false;
    for (const image of images) this.#fates.set(image, why);
    this.#messages = new WeakMap();
    const reason = why === TOO_OLD ? "newer ones need the room" : why;
    onEvent({
      type: "warning",
      message: `The model is not sent ${plural(images.length, "image")}, because ${reason}.`,
    });
    return true;
  }

  #fitted(message: Message): Message {
    const fitted =
      this.#messages.get(message) ?? withFates(message, (image) => this.#fates.get(image) ?? image);
    this.#messages.set(message, fitted);
    return fitted;
  }
}
