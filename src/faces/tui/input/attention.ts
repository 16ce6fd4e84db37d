import { type ChoiceDialog, choiceFor, type Dialog, type Dialogs } from "./dialogs.ts";
import type { TextEditor } from "./editor.ts";
import type { Key } from "./keys.ts";

/** Someone in the middle of a sentence has not seen a question that has just appeared. */
const TYPING_PAUSE_MS = 800;

/** An Enter, or an answer repeated, that comes sooner after a question was meant for what was there before. */
export const REACTION_MS = 300;

/** A letter that another follows this soon is the start of a word. */
const WORD_GAP_MS = 300;

/** How long after one answer a letter may still be that answer again. */
const REPEAT_MS = 600;

const MOVES = ["up", "down", "ctrl+p", "ctrl+n"];
const DISMISSALS = ["escape", "ctrl+c"];

interface Held {
  key: Key;
  dialog: ChoiceDialog;
  isEarly: boolean;
  timer: NodeJS.Timeout;
}

/** Tells an answer from typing, since a question may come up while the person is writing their next prompt. */
export class Attention {
  #lastTypedAt = 0;
  #lastAnsweredAt = 0;
  #pauseTimer: NodeJS.Timeout | undefined;
  #shown: { dialog: Dialog; at: number; isTouched: boolean } | undefined;
  /** A letter that is an answer unless more of a word follows. */
  #held: Held | undefined;

  constructor(
    readonly dialogs: Dialogs,
    readonly draft: TextEditor,
    readonly pressAtPrompt: (key: Key) => void,
  ) {}

  /** The dialog for the frame that is being drawn. One that is waiting is kept back during typing. */
  show(): Dialog | undefined {
    const dialog = this.#isTyping ? undefined : this.dialogs.current;
    if (dialog !== this.#shown?.dialog) this.#shown = dialog && { dialog, at: Date.now(), isTouched: false };
    return dialog;
  }

  press(key: Key): void {
    if (this.#held && this.#followHeld(key, this.#held)) return;
    const dialog = this.dialogs.current;
    if (!dialog || this.#isTyping) this.#type(key);
    else if (!dialog.isUnbidden) this.dialogs.press(key);
    else this.#pressInUnbidden(key, dialog);
  }

  get #isTyping(): boolean {
    return this.draft.text !== "" && Date.now() - this.#lastTypedAt < TYPING_PAUSE_MS;
  }

  #type(key: Key): void {
    if (this.dialogs.current?.givesWay) this.dialogs.current.settle(undefined);
    this.#lastTypedAt = key.name === "escape" ? 0 : Date.now();
    this.#shown = undefined;
    clearTimeout(this.#pauseTimer);
    // With no spinner, nothing else would draw the question once the pause has come.
    this.#pauseTimer = setTimeout(this.dialogs.onChange, TYPING_PAUSE_MS).unref();
    this.pressAtPrompt(key);
  }

  #pressInUnbidden(key: Key, dialog: Dialog): void {
    const shown = this.#shown?.dialog === dialog ? this.#shown : undefined;
    const isEarly = !shown || Date.now() - shown.at < REACTION_MS;
    const { name } = key;
    const mayBeRepeat = !shown || Date.now() - this.#lastAnsweredAt < REPEAT_MS;
    if (dialog.kind === "choice" && choiceFor(key, dialog))
      return this.#hold(key, dialog, isEarly && mayBeRepeat);
    // A dialog with a field takes what is typed, and once it has any, the Enter too.
    const field = dialog.kind === "text" ? dialog.editor : dialog.search?.editor;
    if (field?.text) return this.dialogs.press(key);
    if ((!field || name === "enter") && this.#isForDraft(name, shown?.isTouched)) return this.#type(key);
    if (name === "enter" && isEarly) return;
    if (shown && MOVES.includes(name)) shown.isTouched = true;
    this.dialogs.press(key);
  }

  /** An unsent draft keeps its Tab, and its Enter until the person has moved among the choices. */
  #isForDraft(name: string, isTouched = false): boolean {
    if (!this.draft.text) return name === "text" || name === "paste";
    return name === "enter" ? !isTouched : ![...MOVES, ...DISMISSALS].includes(name);
  }

  #hold(key: Key, dialog: ChoiceDialog, isEarly: boolean): void {
    // After a busy spell timers run before input is read, so the rest of a word gets one more turn.
    const timer = setTimeout(
      () => setImmediate(() => this.#held === held && this.#answer(held)),
      this.draft.text ? TYPING_PAUSE_MS : WORD_GAP_MS,
    );
    const held: Held = { key, dialog, isEarly, timer };
    this.#held = held;
  }

  /** True if the key has done its work. */
  #followHeld({ name }: Key, held: Held): boolean {
    clearTimeout(held.timer);
    this.#held = undefined;
    // Many people follow a "y" with Enter.
    const isAnswer = name === "enter" && !this.draft.text;
    if (isAnswer) this.#answer(held);
    else if (!DISMISSALS.includes(name)) this.#type(held.key);
    return isAnswer;
  }

  #answer({ key, dialog, isEarly }: Held): void {
    this.#held = undefined;
    if (!isEarly && dialog === this.dialogs.current) this.dialogs.press(key);
    else if (this.draft.text) this.#type(key);
    this.#lastAnsweredAt = Date.now();
    this.dialogs.onChange();
  }
}
