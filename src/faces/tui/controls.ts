import type { Mode } from "../../gate/policy.ts";
import type { Chat } from "./chat.ts";
import { Attention } from "./input/attention.ts";
import type { Composer } from "./input/composer.ts";
import type { Key } from "./input/keys.ts";
import { EDITOR_MARGIN } from "./output/view.ts";

/** Shift+Tab goes through these. The other two are named with /permissions. */
const MODE_CYCLE: Mode[] = ["auto", "plan", "default", "acceptEdits"];

const HINT_MS = 2000;
const LEAVE_HINT = "Press ctrl+c again to leave";
const REWIND_HINT = "Press esc again to rewind";

export const KEYS = [
  ["enter", "Send. During a turn, it steers the next step"],
  ["tab", "During a turn, queue for after it"],
  ["ctrl+j, alt+enter, \\ enter", "New line"],
  ["esc", "Interrupt, and keep the conversation"],
  ["esc twice", "Rewind the conversation, the files or both"],
  ["↑ ↓, ctrl+r", "Earlier prompts, and search in them"],
  ["tab", "Complete a /command or an @file"],
  ["!command, !!command", "Run it in your shell. With !!, the agent is not told"],
  ["ctrl+g", "Write the prompt in $EDITOR"],
  ["ctrl+v", "Attach the clipboard's image. A file can be dropped"],
  ["ctrl+t", "Hide or show the checklist"],
  ["shift+tab", "Change the permission mode"],
  ["ctrl+o", "Expand a paste, or else the last result"],
  ["ctrl+l, ctrl+z", "Clear the window; suspend"],
  ["ctrl+c twice, ctrl+d", "Leave"],
];

export interface Exits {
  leave(): void;
  suspend(): void;
  rewind(): void;
}

/** Sends each key to a dialog, the composer or the chat. */
export class Controls {
  hint: string | undefined;
  showsChecklist = true;
  #hintTimer: NodeJS.Timeout | undefined;
  readonly attention: Attention;

  constructor(
    readonly chat: Chat,
    readonly composer: Composer,
    readonly exits: Exits,
  ) {
    this.attention = new Attention(chat.dialogs, composer.editor, (key) => this.#pressAtPrompt(key));
    // What was queued was written for a turn that went differently, so it goes back to the editor.
    chat.onInterrupt = () => this.#takeBackQueue();
    chat.putInEditor = (text) => composer.editor.set([text, composer.editor.text].filter(Boolean).join("\n"));
  }

  press(key: Key): void {
    if (key.name === "ctrl+z") this.exits.suspend();
    else this.attention.press(key);
    this.chat.display.update(0);
  }

  #pressAtPrompt(key: Key): void {
    const { chat, composer } = this;
    const { editor } = composer;
    const { name } = key;
    const markers =
      name === "paste" &&
      chat.live &&
      !composer.search &&
      !editor.text.startsWith("!") &&
      chat.images.dropped(key.text);
    if (markers) return editor.replace(editor.caret, editor.caret, markers);
    if (name === "tab" && chat.work && composer.submitForLater()) return;
    if (name === "ctrl+c") this.#cancel();
    else if (name === "ctrl+d" && !editor.text) this.exits.leave();
    else if (name === "ctrl+g" && !composer.search) this.#editDraft();
    // Some terminals paste an image as nothing.
    else if (name === "ctrl+v" || (name === "paste" && !key.text)) this.#pasteImage();
    else if (name === "ctrl+t") this.showsChecklist = !this.showsChecklist;
    else if (name === "ctrl+l") chat.display.clear();
    else if (name === "ctrl+o" && editor.hasPastes) editor.expand();
    else if (name === "ctrl+o") chat.say(chat.activity.lastResult());
    else if (name === "shift+tab") this.#nextMode();
    else if ((name === "alt+up" || (name === "up" && !editor.text)) && chat.queue.some(({ typed }) => typed))
      this.#takeBackQueue();
    else if (!composer.press(key, chat.display.columns - EDITOR_MARGIN) && name === "escape") this.#escape();
  }

  /** Presses that stop a turn do not count towards a rewind, however many there are. */
  #escape(): void {
    const { chat } = this;
    if (chat.work || !chat.live) return chat.interrupt();
    if (this.hint !== REWIND_HINT) return this.#showHint(REWIND_HINT);
    this.hint = undefined;
    this.exits.rewind();
  }

  #editDraft(): void {
    const { chat, composer } = this;
    chat.aside(async () => {
      const text = await chat.host.edit(composer.editor.value);
      composer.clear();
      composer.editor.set(text);
      chat.display.update(0);
    });
  }

  #pasteImage(): void {
    const { chat } = this;
    const { editor } = this.composer;
    chat.aside(async () => {
      const marker = await chat.images.addFromClipboard();
      editor.replace(editor.caret, editor.caret, `${marker} `);
      chat.display.update(0);
    });
  }

  #cancel(): void {
    if (this.composer.editor.text || this.composer.search) return this.composer.clear();
    if (this.chat.work && !this.chat.work.stopper.signal.aborted) return this.chat.interrupt();
    if (this.hint === LEAVE_HINT) return this.exits.leave();
    this.#showHint(LEAVE_HINT);
  }

  #showHint(hint: string): void {
    this.hint = hint;
    clearTimeout(this.#hintTimer);
    this.#hintTimer = setTimeout(() => {
      this.hint = undefined;
      this.chat.display.update();
    }, HINT_MS);
  }

  #takeBackQueue(): void {
    const { queue } = this.chat;
    const taken = queue.filter(({ typed }) => typed);
    queue.splice(0, Infinity, ...queue.filter(({ typed }) => !typed));
    // Joined to a command, a message would become its argument, or a line for the shell.
    const isAlone = taken.length === 1 && !this.composer.editor.text;
    const returned = taken.filter(({ isCommand }) => isAlone || !isCommand);
    this.chat.sayUnsent(taken.filter((job) => !returned.includes(job)));
    if (returned.length) this.chat.putInEditor(returned.map(({ typed }) => typed).join("\n"));
  }

  #nextMode(): void {
    const { live } = this.chat;
    live?.setMode(MODE_CYCLE[(MODE_CYCLE.indexOf(live.mode) + 1) % MODE_CYCLE.length] ?? "default");
  }
}
