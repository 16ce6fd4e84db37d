import { type JsonObject, objectsIn } from "../core/formats/json.ts";
import type { WireName } from "../models/facts.ts";

type Piece = { kind: "call" | "result"; id: unknown; text: string } | { kind: "text"; text: string };

function textIn(content: unknown): string {
  return typeof content === "string"
    ? content
    : objectsIn(content)
        .map(({ text }) => text ?? "")
        .join("");
}

function piecesOf(item: JsonObject): Piece[] {
  const { type, role, content } = item;
  if (type === "function_call") return [{ kind: "call", id: item.call_id, text: "" }];
  if (type === "tool_use") return [{ kind: "call", id: item.id, text: "" }];
  if (type === "function_call_output")
    return [{ kind: "result", id: item.call_id, text: textIn(item.output) }];
  if (type === "tool_result" || role === "tool")
    return [{ kind: "result", id: item.tool_use_id ?? item.tool_call_id, text: textIn(content) }];
  if (typeof item.text === "string") return [{ kind: "text", text: item.text }];
  const calls = objectsIn(item.tool_calls).map(({ id }): Piece => ({ kind: "call", id, text: "" }));
  return [
    ...(typeof content === "string" && (content || calls.length === 0)
      ? [{ kind: "text" as const, text: content }]
      : objectsIn(content).flatMap(piecesOf)),
    ...calls,
  ];
}

/** A request's conversation as a flat list, whichever wire it came on. */
export function historyOf(body: JsonObject): Piece[] {
  return objectsIn(body.messages ?? body.input).flatMap(piecesOf);
}

/** Why a real provider would reject this request, if it would. */
export function faultIn(raw: string, history: Piece[], wire: WireName): string | undefined {
  if (/(?<!\\)(\\\\)*\\ud[89a-f]/i.test(raw)) return "a string holds half a surrogate pair";
  if (raw.split('"cache_control":').length > 5) return "there are more than four cache_control marks";
  const used = new Set<unknown>();
  const open = new Set<unknown>();
  let answering = false;
  for (const piece of history) {
    if (piece.kind !== "call" && !piece.text.trim()) return "a text or a result is empty";
    if (piece.kind === "result" && !open.delete(piece.id)) return `the result ${piece.id} has no call`;
    if (open.size && piece.kind !== "result" && (answering || (piece.kind === "text" && wire === "chat")))
      break;
    answering = piece.kind === "result";
    if (piece.kind !== "call") continue;
    if (used.has(piece.id)) return `the id ${piece.id} is used twice`;
    if (wire === "messages" && !/^[\w-]+$/.test(String(piece.id))) return `the id ${piece.id} is malformed`;
    used.add(piece.id);
    open.add(piece.id);
  }
  return open.size ? `no result follows the call ${[...open].join(", ")}` : undefined;
}
