import type { AssistantMessage, Message, UserMessage } from "../../models/message.ts";
import type { Agent } from "../agent.ts";
import { offeredTools } from "../tool.ts";

const DEFAULT_COMPACT_AT_PERCENT = 85;
export const BYTES_PER_TOKEN = 4;

/** Providers scale an image down to about this, whatever its file's size. */
const IMAGE_TOKENS = 1600;

/** Some servers report no usage, and Ollama counts only what was left after it truncated the prompt. */
const MIN_CREDIBLE_SHARE = 0.6;

/** Messages and lists of tools never change, so each is measured once. */
const estimates = new WeakMap<object, number>();

function once<Key extends object>(key: Key, estimate: (key: Key) => number): number {
  const known = estimates.get(key);
  if (known !== undefined) return known;
  const tokens = estimate(key);
  estimates.set(key, tokens);
  return tokens;
}

const textTokens = (text: string) => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
const sum = (numbers: number[]) => numbers.reduce((total, each) => total + each, 0);

function partTokens(part: (UserMessage | AssistantMessage)["content"][number]): number {
  if (part.type === "image") return IMAGE_TOKENS;
  return textTokens(part.type === "call" ? part.name + JSON.stringify(part.input) : part.text);
}

function messageTokens(message: Message): number {
  if (message.role !== "tool") return sum(message.content.map(partTokens));
  return sum(message.results.map(({ text, images = [] }) => textTokens(text) + images.length * IMAGE_TOKENS));
}

export const estimateTokens = (messages: readonly Message[]): number =>
  messages.reduce((total, message) => total + once(message, messageTokens), 0);

/** The tools that a search finds are not in a request. */
const sentTokens = (tools: Agent["tools"]) =>
  textTokens(JSON.stringify(tools.map(({ name, description, schema }) => ({ name, description, schema }))));

/** What every request holds, however short the conversation. */
export const fixedTokens = (agent: Agent): number =>
  textTokens(agent.system) + once(offeredTools(agent), sentTokens);

/** The size of the next request: the provider's last count, and an estimate of what has been added since. */
export function requestTokens(agent: Agent): number {
  const { messages, measured } = agent.session;
  const {
    inputTokens = 0,
    cacheReadTokens = 0,
    cacheWriteTokens = 0,
    outputTokens = 0,
  } = measured?.usage ?? {};
  const added = estimateTokens(messages.slice(measured?.length));
  const reported = inputTokens + cacheReadTokens + cacheWriteTokens + outputTokens + added;
  const estimated = fixedTokens(agent) + estimateTokens(messages);
  return measured && reported >= estimated * MIN_CREDIBLE_SHARE ? reported : estimated;
}

export function thresholdTokens({ model, limits }: Agent): number {
  return Math.floor((model.contextTokens() * (limits.compactAtPercent ?? DEFAULT_COMPACT_AT_PERCENT)) / 100);
}

export const isNearlyFull = (agent: Agent): boolean =>
  agent.session.messages.length > 1 && requestTokens(agent) >= thresholdTokens(agent);
