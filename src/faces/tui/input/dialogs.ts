import { TextEditor } from "./editor.ts";
import type { Key } from "./keys.ts";

export interface Choice<Value> {
  label: string;
  value: Value;
  /** A letter that chooses it at once. */
  key?: string;
  detail?: string;
}

export const YES_OR_NO: Choice<boolean>[] = [
  { key: "y", label: "Yes", value: true },
  { key: "n", label: "No", value: false },
];

export interface ChoiceDialog {
  kind: "choice";
  title: string;
  choices: Choice<unknown>[];
  selected: number;
  /** In a list that typing narrows: what has been typed, and the whole list. `choices` are those that match. */
  search?: { editor: TextEditor; all: Choice<unknown>[] };
  settle(value: unknown): void;
}

export interface TextDialog {
  kind: "text";
  title: string;
  editor: TextEditor;
  isSecret: boolean;
  settle(value: unknown): void;
}

export type Dialog = (ChoiceDialog | TextDialog) & Asking;

export interface Asking {
  /** Takes the question back. */
  signal?: AbortSignal;
  /** Called when its turn comes, to print what it is about. */
  onShow?(): void;
  /** It does not follow from what the person has just done, so they may be typing something else. */
  isUnbidden?: boolean;
  /** Typing dismisses it, since a message is an answer too. */
  givesWay?: boolean;
  /** What it is about, if other output has come between the two. */
  reminder?(): string | undefined;
}

type Choosing = Asking & Partial<Pick<ChoiceDialog, "selected" | "search">>;

/** The choice that is shown with this letter or number. */
export function choiceFor(
  { name, text }: Key,
  { choices, search }: ChoiceDialog,
): Choice<unknown> | undefined {
  if (name !== "text" || search) return undefined;
  return choices.find(({ key }, index) => (key ?? String(index + 1)) === text.toLowerCase());
}

/** Those that have every word of the query, in any order and case. */
function matching(query: string, choices: Choice<unknown>[]): Choice<unknown>[] {
  const folded = (text: string) => text.normalize().toLowerCase();
  const words = folded(query).split(/\s+/);
  return choices.filter(({ label, detail = "" }) => {
    const text = folded(`${label} ${detail}`);
    return words.every((word) => text.includes(word));
  });
}

function pressInSearch(
  key: Key,
  dialog: ChoiceDialog,
  { editor, all }: NonNullable<ChoiceDialog["search"]>,
): void {
  const before = editor.text;
  editor.press(key);
  if (editor.text === before) return;
  dialog.choices = matching(editor.value, all);
  dialog.selected = 0;
}

function pressInChoice(key: Key, dialog: ChoiceDialog): void {
  const { name } = key;
  const { choices, selected, search } = dialog;
  const step = { up: -1, "ctrl+p": -1, down: 1, "ctrl+n": 1, tab: 1 }[name];
  if (step) dialog.selected = (selected + step + choices.length) % choices.length || 0;
  else if (search && name !== "enter") return pressInSearch(key, dialog, search);
  const chosen = name === "enter" ? choices[selected] : choiceFor(key, dialog);
  if (chosen) dialog.settle(chosen.value);
}

/** Questions for the person, one at a time. Each resolves to undefined if it is dismissed or taken back. */
export class Dialogs {
  readonly #waiting: Dialog[] = [];
  /** The next question is that of a command which was typed a while ago, so it is as unbidden as the agent's. */
  isNextLate = false;

  constructor(readonly onChange: () => void) {}

  get current(): Dialog | undefined {
    return this.#waiting[0];
  }

  choose<Value>(title: string, choices: Choice<Value>[], asking: Choosing = {}) {
    return this.#open<Value>((settle) => ({
      kind: "choice",
      title,
      choices,
      selected: 0,
      settle,
      ...asking,
    }));
  }

  /** As `choose`, for a long list: typing narrows it, by the words of its labels and details. */
  pick<Value>(title: string, choices: Choice<Value>[], asking: Omit<Choosing, "search"> = {}) {
    return this.choose(title, choices, { ...asking, search: { editor: new TextEditor(), all: choices } });
  }

  async confirm(title: string, asking?: Asking): Promise<boolean> {
    return (await this.choose(title, YES_OR_NO, { ...asking, selected: 1 })) ?? false;
  }

  ask(title: string, { secret = false, ...asking }: Asking & { secret?: boolean } = {}) {
    return this.#open<string>((settle) => ({
      kind: "text",
      title,
      settle,
      editor: new TextEditor(),
      isSecret: secret,
      ...asking,
    }));
  }

  press(key: Key): void {
    const dialog = this.current;
    if (!dialog) return;
    if (key.name === "escape" || key.name === "ctrl+c") dialog.settle(undefined);
    else if (dialog.kind === "choice") pressInChoice(key, dialog);
    else if (key.name === "enter") dialog.settle(dialog.editor.value);
    else dialog.editor.press(key);
  }

  #open<Value>(make: (settle: (value: unknown) => void) => Dialog): Promise<Value | undefined> {
    return new Promise((resolve) => {
      const withdraw = () => dialog.settle(undefined);
      const dialog = make((value) => {
        dialog.signal?.removeEventListener("abort", withdraw);
        const place = this.#waiting.indexOf(dialog);
        this.#waiting.splice(place, 1);
        resolve(value as Value | undefined);
        if (place === 0) this.#waiting[0]?.onShow?.();
        this.onChange();
      });
      dialog.isUnbidden ||= this.isNextLate;
      this.isNextLate = false;
      if (dialog.signal?.aborted) return resolve(undefined);
      dialog.signal?.addEventListener("abort", withdraw);
      if (this.#waiting.push(dialog) === 1) dialog.onShow?.();
      this.onChange();
    });
  }
}
