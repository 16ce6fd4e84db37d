import { callsOf, type Message, type ToolResult } from "../models/message.ts";

/** A shorter result costs little more than the note that would replace it. */
const MIN_CLEARED_LENGTH = 500;

/** What these gave cannot be had again by calling them, or must go on holding. */
const LASTING_TOOLS = ["Agent", "AskUserQuestion", "Skill", "ToolSearch"];

const NOTE = "[This old result was cleared, to make room. Look again if you need it, and repeat no change.]";

/** The messages, with a note in the place of each long result. One that loses nothing stays the same object. */
export function clearedMessages(messages: readonly Message[]): Message[] {
  return messages.map((message, index) => {
    const reply = messages[index - 1];
    if (message.role !== "tool" || !reply) return message;
    const lasting = callsOf(reply).flatMap(({ id, name }) => (LASTING_TOOLS.includes(name) ? [id] : []));
    const goes = ({ callId, text, images }: ToolResult) =>
      !lasting.includes(callId) && (text.length >= MIN_CLEARED_LENGTH || Boolean(images?.length));
    if (!message.results.some(goes)) return message;
    const cleared = (result: ToolResult) => ({ callId: result.callId, isError: result.isError, text: NOTE });
    return {
      ...message,
      results: message.results.map((result) => (goes(result) ? cleared(result) : result)),
    };
  });
}
