import { plural, printable } from "../../../core/text.ts";
import { IMAGE_MARKER } from "./images.ts";
import type { Key } from "./keys.ts";
import { cellsOf, graphemes, placeAt, rowsNear } from "./rows.ts";

/** A longer paste is shown as one marker. */
const MAX_SHOWN_PASTE = { lines: 10, characters: 2000 };

const PASTE_MARKER = /\[Paste #\d+: \d+ \w+\]/g;

/** No character is longer, so a step needs no more of the text than this. */
const STEP_WINDOW = 64;

const MAX_UNDO = 100;

/** A draft and its caret. */
export class TextEditor {
  text = "";
  caret = 0;
  readonly #pastes = new Map<string, string>();
  readonly #undo: { text: string; caret: number }[] = [];
  #killed = "";

  /** The draft with every paste in full. */
  get value(): string {
    return this.text.replace(PASTE_MARKER, (marker) => this.#pastes.get(marker) ?? marker);
  }

  get hasPastes(): boolean {
    return [...this.#pastes.keys()].some((marker) => this.text.includes(marker));
  }

  set(text: string): void {
    this.replace(0, this.text.length, text);
  }

  expand(): void {
    this.set(this.value);
  }

  /** The draft is drawn as it is, and a completion or a paste may hold anything, so it is made printable here. */
  replace(start: number, end: number, given: string): void {
    const text = printable(given);
    // Undo takes back a word at a time.
    if (start !== end || !/^[\p{L}\p{N}]$/u.test(text) || !this.#undo.length)
      this.#undo.push({ text: this.text, caret: this.caret });
    if (this.#undo.length > MAX_UNDO) this.#undo.shift();
    this.text = this.text.slice(0, start) + text + this.text.slice(end);
    this.caret = start + text.length;
  }

  /** Moves to the row above or below. False if there is none. */
  moveRow(step: -1 | 1, width: number): boolean {
    const { rows, caretRow } = rowsNear(this.text, this.caret, width, 1);
    const [from, to, next] = [rows[caretRow], rows[caretRow + step], rows[caretRow + step + 1]];
    if (!from || !to) return false;
    this.caret = placeAt(to, cellsOf(this.text.slice(from.start, this.caret)));
    // The end of a wrapped row is the start of the next.
    if (this.caret === next?.start) this.caret = this.#previous();
    return true;
  }

  /** Applies a key that edits or moves. False if it is none of those. */
  press({ name, text }: Key): boolean {
    const target = this.#moveFor(name);
    const doomed = this.#deletionFor(name);
    if (target !== undefined) this.caret = target;
    else if (doomed !== undefined) this.#deleteTo(doomed);
    else if (name === "text" || name === "newline" || name === "tab") this.#insert(text);
    else if (name === "paste") this.#insert(this.#collapsed(printable(text)));
    else if (name === "ctrl+y") this.#insert(this.#killed);
    else if (name === "\x1f") Object.assign(this, this.#undo.pop());
    else return false;
    return true;
  }

  #moveFor(name: string): number | undefined {
    if (name === "left" || name === "ctrl+b") return this.#previous();
    if (name === "right" || name === "ctrl+f") return this.#next();
    if (name === "home" || name === "ctrl+a") return this.#lineStart();
    if (name === "end" || name === "ctrl+e") return this.#lineEnd();
    if (/^(alt\+b|(alt|ctrl)\+left)$/.test(name)) return this.#wordStart();
    if (/^(alt\+f|(alt|ctrl)\+right)$/.test(name)) return this.#wordEnd();
    return undefined;
  }

  #deletionFor(name: string): number | undefined {
    if (name === "backspace") return this.#previous();
    if (name === "delete" || name === "ctrl+d") return this.#next();
    if (name === "ctrl+w" || name === "alt+backspace") return this.#wordStart();
    if (name === "alt+d") return this.#wordEnd();
    if (name === "ctrl+u") return Math.min(this.#lineStart(), this.#previous());
    if (name === "ctrl+k") return Math.max(this.#lineEnd(), this.#next());
    return undefined;
  }

  #insert(text: string): void {
    this.replace(this.caret, this.caret, text);
  }

  #deleteTo(place: number): void {
    const [start, end] = [Math.min(place, this.caret), Math.max(place, this.caret)];
    if (end - start > 1) this.#killed = this.text.slice(start, end);
    this.replace(start, end, "");
  }

  #collapsed(text: string): string {
    const lines = text.trimEnd().split("\n").length;
    if (lines <= MAX_SHOWN_PASTE.lines && text.length <= MAX_SHOWN_PASTE.characters) return text;
    const size = lines > 1 ? plural(lines, "line") : plural(text.length, "character");
    const marker = `[Paste #${this.#pastes.size + 1}: ${size}]`;
    this.#pastes.set(marker, text);
    return marker;
  }

  /** The marker of a paste or an image is one character. */
  #previous(): number {
    const before = this.text.slice(Math.max(0, this.caret - STEP_WINDOW), this.caret);
    const marker = this.#markersIn(before).find((each) => before.endsWith(each));
    return this.caret - (marker ?? graphemes(before).at(-1) ?? "").length;
  }

  #next(): number {
    const after = this.text.slice(this.caret, this.caret + STEP_WINDOW);
    const marker = this.#markersIn(after).find((each) => after.startsWith(each));
    return this.caret + (marker ?? graphemes(after)[0] ?? "").length;
  }

  #markersIn(text: string): string[] {
    return [...this.#pastes.keys(), ...(text.match(IMAGE_MARKER) ?? [])];
  }

  #lineStart(): number {
    return this.text.slice(0, this.caret).lastIndexOf("\n") + 1;
  }

  #lineEnd(): number {
    const end = this.text.indexOf("\n", this.caret);
    return end < 0 ? this.text.length : end;
  }

  #wordStart(): number {
    const before = this.text.slice(0, this.caret).trimEnd();
    const space = Math.max(...[" ", "\n", "\t"].map((each) => before.lastIndexOf(each)));
    return Math.min(space + 1, this.#previous());
  }

  #wordEnd(): number {
    const word = /^\s*\S*/.exec(this.text.slice(this.caret))?.[0] ?? "";
    return Math.max(this.caret + word.length, this.#next());
  }
}
