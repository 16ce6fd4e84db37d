import { StringDecoder } from "node:string_decoder";

const isContinuationByte = (byte: number | undefined) => ((byte ?? 0) & 0xc0) === 0x80;

/** Keeps the start and the end of a stream of any length, in fixed memory. */
export class BoundedOutput {
  readonly #half: number;
  #head = Buffer.alloc(0);
  #tail = Buffer.alloc(0);
  #total = 0;

  constructor(maxBytes: number) {
    this.#half = Math.max(1, Math.floor(maxBytes / 2));
  }

  readonly add = (chunk: Buffer): void => {
    this.#total += chunk.length;
    const room = this.#half - this.#head.length;
    if (room > 0) this.#head = Buffer.concat([this.#head, chunk.subarray(0, room)]);
    const rest = chunk.subarray(room).subarray(-this.#half);
    // Once the tail is full it is reused, so that a flood leaves no garbage.
    if (this.#tail.length === this.#half)
      rest.copy(this.#tail.copyWithin(0, rest.length), this.#half - rest.length);
    else if (rest.length) this.#tail = Buffer.concat([this.#tail, rest]).subarray(-this.#half);
  };

  /** Cuts fall between characters, and the text says how much is missing. */
  text(): string {
    const omitted = this.#total - this.#head.length - this.#tail.length;
    if (omitted === 0) return Buffer.concat([this.#head, this.#tail]).toString();
    let start = 0;
    while (isContinuationByte(this.#tail[start])) start++;
    const head = new StringDecoder().write(this.#head);
    return `${head}\n[… ${omitted} bytes omitted …]\n${this.#tail.toString("utf8", start)}`;
  }
}

/** The start and end of a text that may be too long. */
export function boundText(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const output = new BoundedOutput(maxBytes);
  output.add(Buffer.from(text));
  return output.text();
}
