import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { ToolCall, ToolResult } from "../../models/message.ts";
import type { Transcript, TranscriptMessage } from "../../sessions/transcript.ts";
import { editContent, resultContent, shownCall } from "./calls.ts";

export function chunk(
  sessionUpdate: "user_message_chunk" | "agent_message_chunk" | "agent_thought_chunk",
  text: string,
): SessionUpdate {
  return { sessionUpdate, content: { type: "text", text } };
}

/** Text after the first part was attached, and not typed. */
function promptUpdates({ content }: TranscriptMessage): SessionUpdate[] {
  const typed = content.find(({ type }) => type === "text");
  return content.flatMap((part): SessionUpdate[] => {
    if (part.type === "text" && part === typed) return [chunk("user_message_chunk", part.text)];
    if (part.type !== "image") return [];
    const image = { type: "image", data: part.data, mimeType: part.mediaType } as const;
    return [{ sessionUpdate: "user_message_chunk", content: image }];
  });
}

function callUpdate(call: ToolCall, result: ToolResult | undefined, cwd: string): SessionUpdate {
  const shown = shownCall(call.id, call, cwd);
  const isDone = result !== undefined && !result.isError;
  const path = shown.locations?.[0]?.path;
  const diff = isDone && shown.kind === "edit" && path ? editContent(call, path) : undefined;
  const content = diff ?? (result && resultContent(result));
  return { sessionUpdate: "tool_call", ...shown, status: isDone ? "completed" : "failed", content };
}

function replyUpdates({ content, results = [] }: TranscriptMessage, cwd: string): SessionUpdate[] {
  return content.flatMap((part) => {
    if (part.type === "text") return [chunk("agent_message_chunk", part.text)];
    if (part.type === "reasoning") return [chunk("agent_thought_chunk", part.text)];
    if (part.type !== "call") return [];
    return [
      callUpdate(
        part,
        results.find(({ callId }) => callId === part.id),
        cwd,
      ),
    ];
  });
}

/** All that was said in a session, with what compaction has since replaced. */
export function replay({ messages }: Transcript, cwd: string): SessionUpdate[] {
  return messages.flatMap((message) =>
    message.role === "user" ? promptUpdates(message) : replyUpdates(message, cwd),
  );
}
