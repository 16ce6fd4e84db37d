import { errorCode, messageOf } from "../core/errors.ts";
import { textOf, type UserMessage } from "../models/message.ts";
import type { Reply } from "../models/model.ts";
import type { Agent, Outcome } from "./agent.ts";
import { complete } from "./context.ts";

/** Undefined when the conversation no longer fits the model. */
async function nextReply(agent: Agent, signal: AbortSignal): Promise<Reply | undefined> {
  const { model, system, tools, session, limits, emit } = agent;
  const { maxTokens, thinkingBudget } = limits;
  try {
    const request = {
      system,
      tools,
      messages: session.messages,
      maxTokens,
      thinkingBudget,
      signal,
      onEvent: emit,
    };
    return await complete(agent, model, request);
  } catch (error) {
    if (errorCode(error) !== "CONTEXT_LIMIT") throw error;
    emit({ type: "warning", message: messageOf(error) });
    return undefined;
  }
}

/**
 * The agent loop: run the open calls, ask the model, and repeat until it calls nothing.
 * Without a prompt it continues a parked turn. All of its state is in the session, so it can stop anywhere.
 */
export async function runLoop(
  agent: Agent,
  prompt: UserMessage | undefined,
  signal: AbortSignal,
): Promise<Outcome> {
  const { session, limits } = agent;
  if (prompt) session.append({ type: "message", message: prompt });
  let message = "";
  for (let turns = 0; ; ) {
    const question = session.openCalls().length
      ? await (await import("./calls.ts")).runCalls(agent, signal)
      : undefined;
    if (question) return { status: "parked", question, turns };
    if (turns >= limits.maxTurns) return { status: "stopped", stop: "max_turns", message, turns };

    const reply = await nextReply(agent, signal);
    if (!reply) return { status: "stopped", stop: "context_limit", message, turns };
    turns++;
    message = textOf(session.append({ type: "message", message: reply.message }).message);
    agent.emit({ type: "turn", usage: reply.usage });

    // After a call that the output limit cut off, the model is told so and gets another turn.
    const goesOn =
      session.openCalls().length > 0 && (reply.stop === "end_turn" || reply.stop === "max_tokens");
    if (!goesOn) return { status: "stopped", stop: reply.stop, message, turns };
  }
}
