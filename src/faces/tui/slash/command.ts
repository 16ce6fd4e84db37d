import { UsageError } from "../../../core/errors.ts";
import { didYouMean } from "../../../core/text.ts";
import type { LiveRun } from "../../../run/live.ts";
import type { Chat } from "../chat.ts";
import type { Headless } from "../headless.ts";
import type { Completable } from "../input/completion.ts";

export interface CommandContext {
  chat: Chat;
  belay: Headless;
  signal: AbortSignal;
  /** The open session. If there is no model yet, the person is led to one. */
  open(): Promise<LiveRun>;
  leave(): void;
}

export interface SlashCommand extends Completable {
  aliases?: readonly string[];
  /** What may follow the name. */
  usage?: string;
  /** It runs at once, even during a turn. Any other waits in the queue. */
  anytime?: boolean;
  /** Its argument may hold a credential, so it is neither echoed nor kept in the history. */
  isPrivate?: boolean;
  run(argument: string, context: CommandContext): unknown;
}

/** Splits an argument at spaces outside quotes. */
export function wordsOf(argument: string): string[] {
  const words = argument.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** The one of `words` that was typed, in any case. `noun` says what they are, for the error. */
export function oneOf<Word extends string>(typed: string, words: readonly Word[], noun: string): Word {
  const word = words.find((each) => each.toLowerCase() === typed.toLowerCase());
  if (word) return word;
  throw new UsageError(
    `There is no ${noun} '${typed}'.${didYouMean(typed, words) || ` Use: ${words.join(", ")}.`}`,
  );
}
