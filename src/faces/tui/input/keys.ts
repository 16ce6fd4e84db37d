import { emitKeypressEvents, type Interface, type Key as Keypress } from "node:readline";
import { PassThrough } from "node:stream";
import type { ReadStream, WriteStream } from "node:tty";

/** A key such as `enter`, `ctrl+r` or `alt+left`; or `text` or `paste`, with their characters. */
export interface Key {
  name: string;
  text: string;
}

/** Nobody types faster than this, so input that does is a paste from a terminal that does not mark them. */
const BURST_GAP_MS = 12;

/** A long paste arrives in pieces, with longer gaps between them. */
const PASTE_GAP_MS = 100;

/** How long an Escape waits to see whether it starts a sequence. */
const ESCAPE_MS = 40;

const PASTE_END = "\x1b[201~";

/** Shift+Enter, as terminals that can tell it from Enter send it. */
const SHIFT_ENTER = /\[(13;2u|27;2;13~)/g;

function toKey(text: string | undefined, { name, ctrl, meta, shift, sequence = "" }: Keypress): Key {
  if (name === "escape") return { name, text: "" };
  if (name === "enter" || (name === "return" && meta)) return { name: "newline", text: "\n" };
  if (name === "return") return { name: "enter", text: "\n" };
  if (name === "tab") return shift ? { name: "shift+tab", text: "" } : { name, text: "\t" };
  if (text !== undefined && !ctrl && !meta && !/\p{Cc}/u.test(text)) return { name: "text", text };
  return { name: `${ctrl ? "ctrl+" : ""}${meta ? "alt+" : ""}${name ?? sequence}`, text: "" };
}

const toPaste = (text: string): Key => ({ name: "paste", text: text.replace(/\r\n?/g, "\n") });

/** The keyboard, as keys and whole pastes. */
export class Keyboard {
  readonly #decoder = new PassThrough();
  /** What has arrived between a paste's markers. */
  #marked: string[] | undefined;
  /** What has arrived in quick succession since an Enter, which may be a line end in a paste. */
  #burst: string[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly input: ReadStream,
    readonly output: WriteStream,
    readonly onKey: (key: Key) => void,
    /** Takes out of the input what is no key. */
    readonly keysIn: (chunk: string) => string,
  ) {
    emitKeypressEvents(this.#decoder, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
    this.#decoder.on("keypress", this.#press);
  }

  start(): void {
    this.input.setRawMode(true).setEncoding("utf8").on("data", this.#read).resume();
    this.output.write("\x1b[?2004h");
  }

  stop(): void {
    this.output.write("\x1b[?2004l");
    this.input.off("data", this.#read).setRawMode(false).pause();
  }

  readonly #read = (chunk: string) => {
    this.#decoder.write(
      this.keysIn(chunk)
        .split("\x1b")
        .map((part, index) => (index ? part.replace(SHIFT_ENTER, "\r") : part))
        .join("\x1b"),
    );
    clearTimeout(this.#timer);
    // After a busy spell timers run before input is read, so what is waiting gets one more turn.
    const timer = setTimeout(
      () => setImmediate(() => this.#timer === timer && this.#endBurst()),
      this.#burst.length > 1 ? PASTE_GAP_MS : BURST_GAP_MS,
    );
    this.#timer = timer;
  };

  readonly #press = (text: string | undefined, press: Keypress) => {
    const { name, sequence = "" } = press;
    if (name === "paste-start") this.#marked = [];
    else if (name === "paste-end") this.#endMarked();
    else if (this.#marked) this.#addMarked(this.#marked, sequence);
    // Two quick Escapes are decoded as one, with Alt.
    else if (sequence === "\x1b\x1b") for (const each of sequence) this.#type(toKey(text, press), each);
    else this.#type(toKey(text, press), sequence);
  };

  /** An end marker that a slow link has split comes as loose keys. Missing it would leave the keyboard dead. */
  #addMarked(marked: string[], sequence: string): void {
    marked.push(sequence);
    if (!sequence.endsWith("~") || !marked.slice(-PASTE_END.length).join("").endsWith(PASTE_END)) return;
    this.#marked = [marked.join("").slice(0, -PASTE_END.length)];
    this.#endMarked();
  }

  #endMarked(): void {
    if (this.#marked) this.onKey(toPaste(this.#marked.join("")));
    this.#marked = undefined;
  }

  #type(key: Key, sequence: string): void {
    const continuesBurst = this.#burst.length > 0 && key.text !== "" && !sequence.startsWith("\x1b");
    if (key.name === "enter" || continuesBurst) return void this.#burst.push(sequence);
    this.#endBurst();
    this.onKey(key);
  }

  #endBurst(): void {
    const text = this.#burst.splice(0).join("");
    if (/^\r\n?$/.test(text)) this.onKey({ name: "enter", text: "" });
    else if (text) this.onKey(toPaste(text));
  }
}
