import { innerCall } from "../agent/tools/deferred.ts";
import type { ToolCall } from "../models/message.ts";
import { filesEdited } from "../sessions/edits.ts";
import { isChecklistStep } from "../sessions/entry.ts";

/** The tool that a call runs, and the part of its input that says most to a person. */
export function subjectOf(call: Pick<ToolCall, "name" | "input">): {
  name: string;
  subject: string;
} {
  const { name, input } = innerCall(call);
  if (name === "apply_patch") return { name, subject: filesEdited({ name, input }).join(", ") };
  if (name === "TodoWrite" && Array.isArray(input.todos)) {
    const current = input.todos.filter(isChecklistStep).find(({ status }) => status === "in_progress");
    return { name, subject: current?.content ?? "" };
  }
  const subject =
    input.command ??
    input.file_path ??
    input.pattern ??
    input.url ??
    input.skill ??
    input.query ??
    input.description;
  return { name, subject: typeof subject === "string" ? subject : JSON.stringify(input) };
}
