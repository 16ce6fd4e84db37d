import type { JsonObject } from "../core/formats/json.ts";

// These types are stored in journals as they are, so a change to them is a change of format.

export interface Text {
  type: "text";
  text: string;
  /** On Responses, whether a reply's text is a remark or the answer. It goes back as it came. */
  phase?: string;
}

export interface Image {
  type: "image";
  mediaType: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
  /** Base64. */
  data: string;
}

export interface Reasoning {
  type: "reasoning";
  text: string;
  /** What its provider demands back unaltered: a signed block, or an encrypted item. */
  sealed?: JsonObject;
  /** On Chat, where it came from, which is where it goes back. */
  field?: "reasoning_content" | "reasoning" | "reasoning_details" | "chunks" | "tags";
}

export interface ToolCall {
  type: "call";
  /** Unique in its session. */
  id: string;
  name: string;
  input: JsonObject;
  /** The integers beyond 2^53 that the model wrote as numbers. `input` holds them as text, so that no digit is lost. */
  wideIntegers?: string[];
  /** Gemini signs a call, and wants the signature back on it. */
  signature?: string;
  /** Why it must never run, such as arguments that were cut off. */
  fault?: string;
}

/** A call as it streamed in: its id may be missing or reused, and its arguments may not parse. */
export interface DraftCall {
  type: "call";
  id: string;
  name: string;
  json: string;
  signature?: string;
}

export type DraftPart = Text | Reasoning | DraftCall;

export interface ToolResult {
  callId: string;
  text: string;
  isError?: boolean;
  images?: Image[];
}

export interface UserMessage {
  role: "user";
  content: (Text | Image)[];
}

export interface AssistantMessage {
  role: "assistant";
  content: (Text | Reasoning | ToolCall)[];
  /** Reasoning and signatures go back only to where they came from. */
  origin: { provider: string; model: string };
}

/** The results of every call in the message before it, in the same order. */
export interface ToolMessage {
  role: "tool";
  results: ToolResult[];
}

/** Never changed once made: wires cache its encoding by identity. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

export interface Usage {
  /** Without cached tokens. */
  inputTokens: number;
  outputTokens: number;
  cacheWriteTokens: number;
  cacheReadTokens: number;
}

export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, cacheWriteTokens: 0, cacheReadTokens: 0 };

export function addUsage(left: Usage, right: Usage): Usage {
  return {
    inputTokens: left.inputTokens + right.inputTokens,
    outputTokens: left.outputTokens + right.outputTokens,
    cacheWriteTokens: left.cacheWriteTokens + right.cacheWriteTokens,
    cacheReadTokens: left.cacheReadTokens + right.cacheReadTokens,
  };
}

export const userMessage = (text: string, images: Image[] = []): UserMessage => ({
  role: "user",
  content: [...images, { type: "text", text }],
});

export function textOf({ content }: UserMessage | AssistantMessage): string {
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("");
}

/** What the user typed. Any further text parts are attachments, such as a file that the prompt mentions. */
export function typedText({ content }: UserMessage): string {
  return content.find((part) => part.type === "text")?.text ?? "";
}

/** Each note is a part of its own, so that it never passes for what the user typed. */
export function withNotes(prompt: UserMessage, notes: (string | false | undefined)[]): UserMessage {
  const parts = notes.filter(Boolean).map((note) => ({ type: "text", text: `\n\n${note}` }) as const);
  return { ...prompt, content: [...prompt.content, ...parts] };
}

export function callsOf(message: Message | undefined): ToolCall[] {
  return message?.role === "assistant" ? message.content.filter((part) => part.type === "call") : [];
}

export function imagesIn(message: Message): Image[] {
  if (message.role === "tool") return message.results.flatMap(({ images = [] }) => images);
  return message.role === "user" ? message.content.filter((part) => part.type === "image") : [];
}

/** It is asked of every message for every request, so it makes no list. */
export function hasImages(message: Message): boolean {
  if (message.role === "tool") return message.results.some(({ images }) => images?.length);
  return message.content.some(({ type }) => type === "image");
}
