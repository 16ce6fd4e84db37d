import type { UserMessage } from "../../models/message.ts";
import type { LiveRun } from "../../run/live.ts";
import { suggestMemories } from "../../run/memory-suggestions.ts";
import { expandMentions } from "../../run/mentions/expand.ts";
import { isWorthSharing } from "../../run/shares.ts";
import type { Chat } from "./chat.ts";
import { note } from "./output/style.ts";
import type { CommandContext } from "./slash/command.ts";

/** The runs in which /share has been suggested. Once is enough. */
const hinted = new WeakSet<LiveRun>();

function hintAtSharing(chat: Chat, live: LiveRun): void {
  if (hinted.has(live) || !isWorthSharing(live.agent.session)) return;
  hinted.add(live);
  chat.say(note("/share writes this exchange as Markdown, HTML and SVG."));
}

/** Suggests memories in a note. A dialog would interrupt a person who is writing their next prompt. */
async function offerMemories(chat: Chat, live: LiveRun, signal: AbortSignal): Promise<void> {
  const entries = await suggestMemories(live.agent, live.project, signal);
  if (entries.length === 0) return;
  chat.suggestions.push(...entries);
  const lines = entries.map(({ description }) => `Worth remembering? ${description}`);
  chat.say(note([...lines, "/memory lets you accept or drop it."].join("\n")));
}

/** What the person typed, with the files that it mentions and the images that it holds. */
export async function composePrompt(
  text: string,
  chat: Chat,
  live: LiveRun,
  signal: AbortSignal,
): Promise<UserMessage> {
  return chat.images.attach(await expandMentions(text, live.agent, signal), text);
}

export async function takeTurn(text: string, { chat, signal, open }: CommandContext): Promise<void> {
  const live = await open();
  await chat.send(live, await composePrompt(text, chat, live, signal), signal);
  hintAtSharing(chat, live);
  chat.aside((closed) => offerMemories(chat, live, closed));
}
