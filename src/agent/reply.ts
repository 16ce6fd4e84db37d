import { CLIError, errorCode, messageOf } from "../core/errors.ts";
import { suitingTheModel } from "../models/failover.ts";
import { callsOf, textOf } from "../models/message.ts";
import type { ModelRequest, Reply } from "../models/model.ts";
import type { Agent } from "./agent.ts";
import { clearOldResults } from "./compaction/clear.ts";
import { compactIfWorthwhile, makeRoom } from "./compaction/compact.ts";
import { isNearlyFull, requestTokens } from "./compaction/size.ts";
import { complete } from "./context.ts";
import type { AgentReply } from "./outcome.ts";
import { offeredTools } from "./tool.ts";

const MAX_EMPTY_REPLIES = 3;

const EMPTY_NOTE = "[Your reply was empty. Go on with the task or, if it is done, say what the result is.]";

/** The code that leads a small model, which few runs need. */
export const guide = () => import("./guided/guide.ts");

/** Whether this agent's model is led step by step. An agent with a job and tools of its own has no guided form. */
export const isGuided = (agent: Agent): boolean => agent.guidedSystem !== undefined && agent.model.isGuided;

/** Asks the model to go on with the conversation. */
export function askModel(agent: Agent, signal: AbortSignal, changes?: Partial<ModelRequest>): Promise<Reply> {
  const tools = offeredTools(agent);
  const { model, system, session, limits, emit } = agent;
  const { maxTokens, effort, thinkingBudget } = limits;
  return complete(agent, model, {
    system,
    tools,
    maxTokens,
    effort,
    thinkingBudget,
    signal,
    messages: session.informedMessages(),
    promptTokens: requestTokens(agent),
    cacheKey: session.id,
    onEvent: emit,
    onDraft: agent.isWatched ? ({ name, json }) => emit({ type: "draft", name, json }) : undefined,
    ...changes,
  });
}

const isEmpty = ({ message, stop }: Reply) =>
  stop === "end_turn" && !textOf(message).trim() && callsOf(message).length === 0;

/** An empty reply is not kept. It is asked for again as it was, and then with a reminder. */
async function fullReply(agent: Agent, signal: AbortSignal): Promise<Reply> {
  const reason = `${agent.model.name} sent an empty reply.`;
  for (let attempt = 1; ; attempt++) {
    const reply = await askModel(agent, signal);
    if (!isEmpty(reply)) return reply;
    if (attempt === MAX_EMPTY_REPLIES)
      throw new CLIError("EMPTY_REPLY", `${reason} It was asked ${attempt} times.`);
    if (attempt > 1) agent.session.append({ type: "notice", text: EMPTY_NOTE });
    agent.emit({ type: "retry", attempt: attempt + 1, delayMs: 0, reason });
  }
}

/** Undefined when the provider says that the conversation does not fit. */
async function tryReply(agent: Agent, signal: AbortSignal): Promise<AgentReply | undefined> {
  try {
    return await suitingTheModel(async () =>
      isGuided(agent) ? (await guide()).guidedReply(agent, signal) : fullReply(agent, signal),
    );
  } catch (error) {
    if (errorCode(error) !== "CONTEXT_LIMIT") throw error;
    agent.emit({ type: "warning", message: messageOf(error) });
    return undefined;
  }
}

/** The model's next reply. Undefined when the conversation does not fit the model, and cannot be made to. */
export async function nextReply(agent: Agent, signal: AbortSignal): Promise<AgentReply | undefined> {
  await agent.model.prepare({ signal, onEvent: agent.emit });
  if (isNearlyFull(agent) && (isGuided(agent) || !clearOldResults(agent)))
    await compactIfWorthwhile(agent, signal);
  for (;;) {
    const reply = await tryReply(agent, signal);
    // Each compaction leaves fewer messages, so this ends, and no request is sent twice.
    if (reply || !(await makeRoom(agent, signal))) return reply;
  }
}
