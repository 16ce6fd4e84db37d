import { asObject, type JsonObject } from "../../core/formats/json.ts";
import {
  type AssistantMessage,
  callsOf,
  type Message,
  type ToolCall,
  type ToolResult,
  textOf,
  typedText,
} from "../../models/message.ts";
import { Conversation } from "../../sessions/conversation.ts";
import { readJournal } from "../../sessions/journal.ts";

/** These are how a share comes about, not part of what is shared. */
const SHARING_TOOLS = ["ToolSearch", "MemoryShare"];

export interface SharedCall {
  name: string;
  input: JsonObject;
  output: string;
  isError: boolean;
}

/** One prompt, and all that the agent did about it. */
export interface Exchange {
  user: string;
  assistant: string;
  toolCalls: SharedCall[];
  origin: AssistantMessage["origin"];
}

/** A deferred tool is shown under its own name. */
function unwrapped({ name, input }: ToolCall): Pick<ToolCall, "name" | "input"> {
  if (name !== "CallTool") return { name, input };
  return { name: String(input.name), input: asObject(input.input) };
}

function sharedCall(call: ToolCall, results: ToolResult[]): SharedCall {
  const { text = "", isError = false } = results.find(({ callId }) => callId === call.id) ?? {};
  return { ...unwrapped(call), output: text, isError };
}

/** Nothing for a prompt that got no reply, or that only asked for a share. */
function toExchange([prompt, ...rest]: Message[]): Exchange[] {
  const replies = rest.filter((message) => message.role === "assistant");
  const origin = replies.at(-1)?.origin;
  if (prompt?.role !== "user" || !origin) return [];
  const results = rest.flatMap((message) => (message.role === "tool" ? message.results : []));
  const calls = replies.flatMap(callsOf).map((call) => sharedCall(call, results));
  const toolCalls = calls.filter(({ name }) => !SHARING_TOOLS.includes(name));
  if (toolCalls.length === 0 && calls.some(({ name }) => name === "MemoryShare")) return [];
  const texts = replies.map((reply) => textOf(reply).trim());
  return [{ user: typedText(prompt), assistant: texts.filter(Boolean).join("\n\n"), toolCalls, origin }];
}

/** Only a prompt begins one. Belay's notes and subagents' reports are in the user's role too. */
function exchangesOf({ messages, userMessages }: Conversation): Exchange[] {
  const prompts = new Set<Message>(userMessages);
  const starts = messages.flatMap((message, index) => (prompts.has(message) ? [index] : []));
  return starts.flatMap((start, index) => toExchange(messages.slice(start, starts[index + 1])));
}

/** The exchange of the last prompt, if it is one, without what a summary has replaced. */
export function lastExchange({ messages, userMessages }: Conversation): Exchange | undefined {
  const prompt = userMessages.at(-1);
  return prompt && toExchange([prompt, ...messages.slice(messages.lastIndexOf(prompt) + 1)])[0];
}

/** Every exchange of a journal, oldest first, with those that a summary has since replaced. It takes no lock. */
export function exchangesIn(journalPath: string): Exchange[] {
  const conversation = new Conversation();
  for (const entry of readJournal(journalPath).entries)
    if (entry.type !== "compacted") conversation.apply(entry);
  return exchangesOf(conversation);
}
