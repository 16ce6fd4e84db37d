import type { Completer, Completion } from "./completion.ts";
import { TextEditor } from "./editor.ts";
import type { PromptHistory } from "./history.ts";
import type { Key } from "./keys.ts";

/** A prompt as it was shown, with long pastes collapsed, and as it is sent. */
export interface PromptDraft {
  shown: string;
  text: string;
  /** It waits for the turn under way to end, and does not steer it. */
  isForLater?: boolean;
}

interface Search {
  query: string;
  /** The entry of the history that is showing, or -1. */
  found: number;
  /** The draft to go back to. */
  draft: string;
}

/** Where a prompt is written: an editor with history, search and completion. */
export class Composer {
  readonly editor = new TextEditor();
  search: Search | undefined;
  menu: (Completion & { selected: number }) | undefined;
  /** While older prompts are being browsed: which one, and the draft that they took the place of. */
  #browsing: { index: number; draft: string } | undefined;

  constructor(
    readonly history: PromptHistory,
    readonly completer: Completer,
    readonly onSubmit: (draft: PromptDraft) => void,
  ) {}

  /** False if the key means nothing here. `width` is that of a row. */
  press(key: Key, width: number): boolean {
    if (this.search && this.#pressInSearch(key, this.search)) return true;
    if (this.menu && this.#pressInMenu(key, this.menu)) return true;
    const { name } = key;
    if (name === "enter") this.#submit();
    else if (name === "up" || name === "ctrl+p") this.#step(-1, width);
    else if (name === "down" || name === "ctrl+n") this.#step(1, width);
    else if (name === "ctrl+r") this.search = { query: "", found: -1, draft: this.editor.text };
    else if (this.editor.press(key)) this.suggest();
    else return false;
    return true;
  }

  suggest(): void {
    const { text, caret } = this.editor;
    const completion = this.completer.complete(text.slice(0, caret));
    this.menu = completion?.suggestions.length ? { ...completion, selected: 0 } : undefined;
  }

  clear(): void {
    this.editor.set("");
    this.menu = undefined;
    this.search = undefined;
    this.#browsing = undefined;
  }

  /** Tab sends for later, unless it has something to complete. False if it does not send. */
  submitForLater(): boolean {
    if (this.menu || this.search || !this.editor.value.trim()) return false;
    this.#submit(true);
    return true;
  }

  #submit(isForLater = false): void {
    const { text, caret, value } = this.editor;
    if (text[caret - 1] === "\\") return this.editor.replace(caret - 1, caret, "\n");
    if (!value.trim()) return;
    this.clear();
    this.onSubmit({ shown: text.trim(), text: value.replace(/^\s*\n/, "").trimEnd(), isForLater });
  }

  #step(step: -1 | 1, width: number): void {
    if (this.editor.moveRow(step, width)) return;
    const { entries } = this.history;
    const { index, draft } = this.#browsing ?? { index: entries.length, draft: this.editor.text };
    if (index + step < 0 || index + step > entries.length) return;
    this.#browsing = index + step < entries.length ? { index: index + step, draft } : undefined;
    this.editor.set(entries[index + step] ?? draft);
  }

  #pressInMenu({ name }: Key, menu: NonNullable<Composer["menu"]>): boolean {
    const { start, suggestions, selected } = menu;
    const step = { up: -1, "ctrl+p": -1, down: 1, "ctrl+n": 1 }[name];
    if (step) menu.selected = (selected + step + suggestions.length) % suggestions.length;
    if (name === "escape") this.menu = undefined;
    if (name !== "tab" && name !== "enter") return Boolean(step) || name === "escape";

    const { text, caret } = this.editor;
    const typed = text.slice(start, caret);
    const chosen = suggestions[selected]?.text ?? typed;
    const isFile = chosen.startsWith("@");
    // Enter sends what is complete already, and never picks an argument that nobody has begun or chosen.
    if (name === "enter" && (typed === chosen || (!typed && selected === 0))) return false;
    const goesOn = name === "tab" || isFile;
    this.editor.replace(start, caret, goesOn && !chosen.endsWith("/") ? `${chosen} ` : chosen);
    this.suggest();
    return goesOn;
  }

  #pressInSearch({ name, text }: Key, search: Search): boolean {
    const { entries } = this.history;
    if (name === "escape" || name === "ctrl+g") this.editor.set(search.draft);
    if (!["text", "paste", "backspace", "ctrl+r"].includes(name)) {
      this.search = undefined;
      // Enter takes the match for editing, since a prompt is seldom wanted again word for word.
      return ["escape", "ctrl+g", "enter", "tab"].includes(name);
    }
    search.query = name === "backspace" ? [...search.query].slice(0, -1).join("") : search.query + text;
    const goesOn = name === "ctrl+r" && search.found >= 0;
    const found = this.history.search(search.query, goesOn ? search.found : entries.length);
    if (found >= 0 || !goesOn) search.found = found;
    this.editor.set(entries[search.found] ?? search.draft);
    return true;
  }
}
