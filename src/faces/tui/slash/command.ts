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
