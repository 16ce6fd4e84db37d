import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { BoundedOutput } from "../../core/bounded-output.ts";
import { plural } from "../../core/text.ts";
import type { Display } from "../jobs/job.ts";
import { countLines, FailureLines } from "./failure-lines.ts";
import type { OutputFile } from "./output-file.ts";

/** Beyond this, output is neither cleaned nor kept, but for its end. */
const MAX_KEPT_BYTES = 64 * 2 ** 20;

/** A longer line is passed on in pieces. */
const MAX_PENDING_LENGTH = 65_536;

// biome-ignore lint/suspicious/noControlCharactersInRegex: the code that sends the cursor to the start of its line
const TO_LINE_START = /\x1b\[[01]?G/g;

/** Of a line that was written over, its last state. A carriage return that ends it is part of a Windows line end. */
function lastState(line: string): string {
  const end = line.search(/\r*$/);
  return line.slice(line.lastIndexOf("\r", end - 1) + 1, end + 1);
}

/** Whole lines as a terminal would have left them, without colours. */
function asShown(text: string): string {
  const plain = text.includes("\x1b") ? stripVTControlCharacters(text.replace(TO_LINE_START, "\r")) : text;
  return plain.includes("\r") ? plain.split("\n").map(lastState).join("\n") : plain;
}

/** A line's output for the model: cleaned and, when it is long, cut to its start, its failures and its end. */
export class LineOutput implements Display {
  onText?: (text: string) => void;
  readonly #decoder = new StringDecoder();
  #pending = "";
  #received = 0;
  #unread: BoundedOutput;
  #unreadBytes = 0;
  /** What has not been written to the file, since so far none of it had to be left out. */
  #held: string[] | undefined = [];
  #lineCount = 0;
  #failures: FailureLines;

  /** `redact` takes whole lines. Without a `file`, only the failures are kept of the middle. */
  constructor(
    readonly maxBytes: number,
    readonly redact: (lines: string) => string,
    readonly file?: OutputFile,
  ) {
    this.#unread = new BoundedOutput(maxBytes);
    this.#failures = new FailureLines(maxBytes / 2);
  }

  add(chunk: Buffer): void {
    this.#received += chunk.length;
    if (this.#received > MAX_KEPT_BYTES) {
      this.#flush();
      this.#unread.add(chunk);
      this.#unreadBytes += chunk.length;
      return;
    }
    const text = this.#pending + this.#decoder.write(chunk);
    const end = text.lastIndexOf("\n") + 1;
    const rest = text.slice(end);
    this.#pending = rest.includes("\r") ? lastState(rest) : rest;
    this.#accept(asShown(text.slice(0, end)));
    if (this.#pending.length > MAX_PENDING_LENGTH) this.#flush();
  }

  async peek(): Promise<string> {
    return this.#unread.text() + asShown(this.#pending);
  }

  async take(): Promise<string> {
    this.#flush();
    const text = this.#unread.text();
    const isCut = this.#unreadBytes > this.maxBytes;
    const endOffset = this.#unreadBytes - this.maxBytes / 2;
    const notes = isCut ? [...this.#failures.before(endOffset, this.redact), ...this.#whereKept()] : [];
    this.#unread = new BoundedOutput(this.maxBytes);
    this.#unreadBytes = 0;
    this.#failures = new FailureLines(this.maxBytes / 2);
    return [isCut ? text.trimEnd() : text, ...notes].join("\n");
  }

  close(): void {
    this.#pending += this.#decoder.end();
  }

  #flush(): void {
    const text = asShown(this.#pending);
    this.#pending = "";
    this.#accept(text.replace(/\r$/, ""));
  }

  #accept(text: string): void {
    if (!text) return;
    this.onText?.(text);
    const bytes = Buffer.from(text);
    const offset = this.#unreadBytes;
    this.#unread.add(bytes);
    this.#unreadBytes += bytes.length;
    if (this.#held && this.#unreadBytes <= this.maxBytes) {
      this.#held.push(text);
    } else {
      const safe = this.redact(text);
      for (const each of this.#held ?? []) this.file?.append(this.redact(each));
      this.#held = undefined;
      this.file?.append(safe);
    }
    if (this.#unreadBytes > this.maxBytes / 2) this.#failures.scan(text, offset, this.#lineCount);
    this.#lineCount += countLines(text);
  }

  #whereKept(): string[] {
    const { path, isWhole } = this.file ?? {};
    if (!path) return [];
    const part =
      isWhole && this.#received <= MAX_KEPT_BYTES
        ? `All of it, ${plural(this.#lineCount, "line")}, is`
        : "Its start is";
    return [`[${part} in ${path}, for Read or Grep.]`];
  }
}
