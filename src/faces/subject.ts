import { isObject } from "../core/json.ts";
import type { ToolCall } from "../models/message.ts";

/** The tool that a call runs, and the part of its input that says most to a person. */
export function subjectOf({ name, input }: Pick<ToolCall, "name" | "input">): {
  name: string;
  subject: string;
} {
  if (name === "CallTool" && typeof input.name === "string")
    return subjectOf({ name: input.name, input: isObject(input.input) ? input.input : {} });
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
