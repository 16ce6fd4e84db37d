import { basename } from "node:path";
import { secretsAround } from "../auth/surroundings.ts";
import type { MemoryContext } from "../memory/context.ts";
import { exchangesIn, lastExchange } from "../memory/shares/exchange.ts";
import { type ShareOptions, type StoredShare, writeShare } from "../memory/shares/store.ts";
import type { Conversation } from "../sessions/conversation.ts";
import { filesEdited } from "../sessions/edits.ts";

export { listShares, readShare, type ShareOptions } from "../memory/shares/store.ts";

const MANY_FILES = 3;
const MANY_CALLS = 3;

const FAULT = /\b(fix(es|ed)?|bugs?|broken|crash(es)?|fail(s|ing)|regression)\b/i;

/** Exports one exchange of an agent's session. Only the journal is read, so the session may be open elsewhere. */
export function createShare(
  { session }: { session: { path: string } },
  project: MemoryContext,
  options: ShareOptions = {},
): Promise<StoredShare> {
  const source = { sessionId: basename(session.path, ".jsonl"), exchanges: exchangesIn(session.path) };
  return writeShare({ ...project, secrets: secretsAround(project) }, source, options);
}

/** Whether the last turn was finished, and fixed a bug, edited three files or used several tools without an error. */
export function isWorthSharing(conversation: Conversation): boolean {
  const exchange = lastExchange(conversation);
  if (!exchange?.assistant || conversation.messages.at(-1)?.role !== "assistant") return false;
  const { user, toolCalls } = exchange;
  const files = new Set(toolCalls.filter(({ isError }) => !isError).flatMap(filesEdited)).size;
  const isClean = toolCalls.every(({ isError }) => !isError);
  const isVaried = toolCalls.length >= MANY_CALLS && new Set(toolCalls.map(({ name }) => name)).size > 1;
  return (files > 0 && FAULT.test(user)) || files >= MANY_FILES || (isClean && isVaried);
}
