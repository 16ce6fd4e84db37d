import { errorCode, messageOf } from "../core/errors.ts";
import { textOf, typedText, type UserMessage } from "../models/message.ts";
import type { Reply } from "../models/model.ts";
import type { Entry } from "../sessions/entry.ts";
import type { Agent, Outcome } from "./agent.ts";
import { isNearlyFull } from "./compact-size.ts";
import { complete } from "./context.ts";

/** Undefined when the provider says that the conversation does not fit. */
async function tryReply(agent: Agent, signal: AbortSignal): Promise<Reply | undefined> {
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

/** Undefined when the conversation does not fit the model, and cannot be made to. */
async function nextReply(agent: Agent, signal: AbortSignal): Promise<Reply | undefined> {
  if (isNearlyFull(agent)) await (await import("./compact.ts")).compactIfWorthwhile(agent, signal);
  for (;;) {
    const reply = await tryReply(agent, signal);
    // Each compaction leaves fewer messages, so this ends, and no request is sent twice.
    if (reply || !(await (await import("./compact.ts")).compact(agent, signal))) return reply;
  }
}

/** Undefined, with nothing loaded, in a session that has never had a background subagent. */
const backgroundOf = async ({ session }: Agent) =>
  session.background.size ? import("./subagent/background.ts") : undefined;

async function takeTurns(agent: Agent, signal: AbortSignal): Promise<Outcome> {
  const { session, limits } = agent;
  let message = "";
  for (let turns = 0; ; ) {
    const question = session.openCalls().length
      ? await (await import("./calls.ts")).runCalls(agent, signal)
      : undefined;
    if (question) return { status: "parked", question, turns };
    await (await backgroundOf(agent))?.passOnNews(agent, signal);
    const isAnswered = session.messages.at(-1)?.role === "assistant";
    if (isAnswered) return { status: "stopped", stop: "end_turn", message, turns };
    if (turns >= limits.maxTurns) return { status: "stopped", stop: "max_turns", message, turns };

    const reply = await nextReply(agent, signal);
    if (!reply) return { status: "stopped", stop: "context_limit", message, turns };
    turns++;
    message = textOf(session.append({ type: "message", message: reply.message }).message);
    agent.emit({ type: "turn", usage: reply.usage });

    // After a call that the output limit cut off, the model is told so and gets another turn.
    const goesOn =
      reply.stop === "end_turn" || (reply.stop === "max_tokens" && session.openCalls().length > 0);
    if (!goesOn) return { status: "stopped", stop: reply.stop, message, turns };
  }
}

/** Where no later turn will come, a background subagent ends first, and its question parks the run. */
async function afterBackground(agent: Agent, outcome: Outcome, signal: AbortSignal): Promise<Outcome> {
  const question = agent.awaitsBackground && (await (await backgroundOf(agent))?.settle(agent, signal));
  if (!question || agent.session.openCalls().length > 0) return outcome;
  return { status: "parked", question, turns: outcome.turns };
}

/** Only the user starts a skill with `/NAME`. A subagent's prompt is the agent's own word. */
async function entriesOf(agent: Agent, prompt: UserMessage): Promise<Entry[]> {
  if (agent.parent || !typedText(prompt).trimStart().startsWith("/"))
    return [{ type: "message", message: prompt }];
  return (await import("./skill-prompt.ts")).withSkill(agent, prompt);
}

/**
 * The agent loop: run the open calls, ask the model, and repeat until it calls nothing.
 * Without a prompt it continues a parked turn, or takes up the reports of background subagents.
 * All of its state is in the session, so it can stop anywhere.
 */
export async function runLoop(
  agent: Agent,
  prompt: UserMessage | undefined,
  signal: AbortSignal,
): Promise<Outcome> {
  // A subagent's prompt is not the user's, and its start and stop are events of their own.
  const fire = agent.parent ? undefined : agent.fire;
  if (prompt) {
    for (const entry of await entriesOf(agent, prompt)) agent.session.append(entry);
    await fire?.("UserPromptSubmit", { prompt: textOf(prompt) }, signal);
  }
  async function finishTurn(): Promise<Outcome> {
    (await backgroundOf(agent))?.beginTurn(agent);
    const outcome = await afterBackground(agent, await takeTurns(agent, signal), signal);
    if (outcome.status === "stopped")
      await fire?.("Stop", { stop_reason: outcome.stop, response_text: outcome.message }, signal);
    return outcome;
  }
  return agent.checkpoints?.during(finishTurn, signal) ?? finishTurn();
}
