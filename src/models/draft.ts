import { isObject } from "../core/formats/json.ts";
import { mapWideIntegers, withDigits } from "../core/formats/wide-integers.ts";
import type { ModelFacts } from "./facts.ts";
import type { DraftPart } from "./message.ts";
import { type AssistantMessage, callsOf, NO_USAGE, type ToolCall, type Usage } from "./message.ts";
import type { ModelRequest, Reply, StopReason, WebSource } from "./model.ts";
import { costAt } from "./prices.ts";
import { repairJson } from "./repair-json.ts";
import type { Selection } from "./select.ts";
import { readTags } from "./tags.ts";

/** A reply that a wire is still filling in. */
export interface ReplyDraft {
  parts: DraftPart[];
  usage: Usage;
  sources: WebSource[];
  /** Set once the provider has said that the reply is over. */
  stop?: StopReason;
  explanation?: string;
  /** What a gateway says that it charged. */
  costUsd?: number;
}

export const newDraft = (): ReplyDraft => ({ parts: [], usage: NO_USAGE, sources: [] });

const CUT_OFF =
  "The call was cut off before its end, so it did not run. Send it again, in smaller pieces if it is long.";

async function parseArguments(json: string): Promise<Pick<ToolCall, "input" | "wideIntegers" | "fault">> {
  const wideIntegers: string[] = [];
  const exact = mapWideIntegers(withDigits(json), (digits) => {
    wideIntegers.push(digits);
    return `"${digits}"`;
  });
  const repair = await repairJson(exact.trim() || "{}");
  if (!repair.ok)
    return { input: {}, fault: `The call did not run, because of its arguments: ${repair.reason}.` };
  if (repair.truncated) return { input: {}, fault: CUT_OFF };
  // Some models encode the arguments twice.
  if (typeof repair.value === "string" && repair.value.startsWith("{")) return parseArguments(repair.value);
  const input = repair.value ?? {};
  return isObject(input)
    ? { input, ...(wideIntegers.length > 0 && { wideIntegers }) }
    : { input: {}, fault: "The call did not run: its arguments must be an object." };
}

/** Hands out ids that no earlier call in the conversation has. */
function uniqueIds({ messages }: ModelRequest): (wanted: string) => string {
  const taken = new Set<string>();
  for (const message of messages) for (const { id } of callsOf(message)) taken.add(id);
  return (wanted) => {
    let id = wanted || `call_${taken.size + 1}`;
    for (let number = taken.size + 1; taken.has(id); number++) id = `${wanted || "call"}_${number}`;
    taken.add(id);
    return id;
  };
}

/** A wire copies what a server sent. Once such a part was in the history, every later request would fail. */
function checkParts(parts: DraftPart[]): void {
  for (const part of parts) {
    const texts = part.type === "call" ? [part.id ?? "", part.name, part.json] : [part.text];
    if (texts.some((text) => typeof text !== "string"))
      throw new Error(`a ${part.type} lacks some of its text`);
  }
}

/** Counts are added up, priced and stored, so one that is no number is taken for none. */
function checkedUsage(usage: Usage): Usage {
  const counts = Object.entries(usage).map(([name, count]) => [name, count > 0 ? Number(count) : 0]);
  return Object.fromEntries(counts);
}

/** Turns a finished draft into a message whose calls are well formed. */
export async function toReply(
  draft: ReplyDraft,
  request: ModelRequest,
  { provider, model, facts }: Selection & { facts: ModelFacts },
): Promise<Reply> {
  const { sources, explanation, stop = "end_turn" } = draft;
  const usage = checkedUsage(draft.usage);
  checkParts(draft.parts);
  const tagged =
    provider.tagsInText && draft.parts.some((part) => part.type === "text" && part.text.includes("<"));
  const parts = tagged ? await readTags(draft.parts, request.tools, stop === "end_turn") : draft.parts;
  const lastCall = parts.findLast((part) => part.type === "call");
  const uniqueId = lastCall && uniqueIds(request);

  const content: AssistantMessage["content"] = [];
  for (const part of parts) {
    if (part.type !== "call") {
      content.push(part);
      continue;
    }
    const { name, signature, json } = part;
    // Even arguments that parse may be only the start of what was meant.
    const parsed =
      stop !== "end_turn" && part === lastCall ? { input: {}, fault: CUT_OFF } : await parseArguments(json);
    content.push({
      type: "call",
      id: uniqueId?.(part.id) ?? "",
      name,
      signature,
      ...parsed,
    } satisfies ToolCall);
  }
  return {
    message: { role: "assistant", content, origin: { provider: provider.id, model } },
    usage,
    costUsd: draft.costUsd ?? (facts.price && costAt(facts.price, usage)),
    stop,
    explanation,
    sources,
  };
}
