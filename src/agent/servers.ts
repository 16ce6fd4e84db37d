// The loop's dealings with MCP servers, beyond their tools: their start, their news and their prompts.

import { UsageError } from "../core/errors.ts";
import { didYouMean } from "../core/text.ts";
import { typedText, type UserMessage, withNotes } from "../models/message.ts";
import type { Agent } from "./agent.ts";
import { redaction } from "./context.ts";

const CORRECTION_NOTE =
  "[You answered before this was known. Go on if it changes anything, and in any case give your whole answer again.]";

/** A shorter wait is not worth a word. */
const SLOW_START_MS = 1000;

/** Waits for the servers that are still starting, and tells the user which if that takes long. */
export async function awaitServers({ servers, emit }: Agent, signal: AbortSignal): Promise<void> {
  if (!servers?.starting().length) return;
  const timer = setTimeout(() => {
    emit({ type: "progress", message: `Waiting for MCP servers to start: ${servers.starting().join(", ")}` });
  }, SLOW_START_MS);
  await servers.ready(signal).finally(() => clearTimeout(timer));
}

/** A subagent can find new tools too, but the news is kept for the agent that the user talks to. */
export async function passOnServerNews(
  { servers, parent, session }: Agent,
  signal: AbortSignal,
): Promise<void> {
  await servers?.refresh(signal);
  const text = !parent && servers?.takeNews();
  if (text) session.append({ type: "notice", text });
}

/** An answer that rests on an outdated list of tools is not the last word. False if the list was right. */
export function passOnCorrection({ servers, parent, session }: Agent): boolean {
  if (parent || !servers?.wereMisremembered()) return false;
  session.append({ type: "notice", text: `${servers.takeNews()}\n${CORRECTION_NOTE}` });
  return true;
}

export const namesServerPrompt = (line: string): boolean => line.trimStart().startsWith("/mcp__");

/** A prompt that starts with `/mcp__SERVER__PROMPT`, with what the server gives for it. */
export async function withServerPrompt(
  agent: Agent,
  prompt: UserMessage,
  signal: AbortSignal,
): Promise<UserMessage> {
  const [, name = "", typed = ""] = /^\s*\/(\S+)(.*)$/s.exec(typedText(prompt)) ?? [];
  await awaitServers(agent, signal);
  const known = (await agent.servers?.prompts(signal)) ?? [];
  const found = known.find((each) => each.name === name);
  if (!found) {
    const names = known.map((each) => each.name);
    throw new UsageError(`No connected MCP server has the prompt /${name}.${didYouMean(name, names)}`);
  }
  const { text, images = [] } = await found.get(typed, signal);
  const clean = await (await redaction()).redactOutput(text, agent);
  const noted = withNotes(prompt, [`[The user starts this prompt of an MCP server. Follow it.]\n${clean}`]);
  return { ...noted, content: [...noted.content, ...images] };
}
