import { decide } from "../gate/decide.ts";
import { suitingTheModel } from "../models/failover.ts";
import { type Message, type ToolCall, userMessage } from "../models/message.ts";
import type { Model, ModelRequest, Reply } from "../models/model.ts";
import type { Agent, SideRequest, ToolContext } from "./agent.ts";

const MAX_RESULT_BYTES = 100_000;
const SIDE_MAX_TOKENS = 4096;

export const redaction = () => import("./secrets/handlers.ts");

/** Sends one request, and journals what it cost, here and in every session above. */
export async function complete(agent: Agent, model: Model, request: ModelRequest): Promise<Reply> {
  const reply = await model.complete(request);
  const { usage, costUsd, isFallback, message } = reply;
  for (let payer: Agent | undefined = agent; payer; payer = payer.parent)
    payer.session.append({ type: "usage", usage, costUsd, isFallback, origin: message.origin });
  return reply;
}

export async function askAside(
  agent: Agent,
  { system, prompt, hostedSearch, schema, model: chosen, maxTokens = SIDE_MAX_TOKENS }: SideRequest,
  signal: AbortSignal,
) {
  const messages: Message[] = [userMessage(agent.secrets.redactText(prompt))];
  const model = chosen ?? (hostedSearch ? agent.model : await agent.sideModel());
  const onEvent: ModelRequest["onEvent"] = (event) => {
    // Its text is not the agent's answer, and a retry of it voids none of that answer.
    if (event.type === "retry") agent.emit({ type: "warning", message: `${event.reason} Retrying.` });
    if (event.type === "failover") agent.emit({ type: "warning", message: event.reason });
  };
  return suitingTheModel(() =>
    complete(agent, model, {
      system,
      messages,
      tools: [],
      maxTokens,
      effort: "off",
      hostedSearch,
      constraint: schema && model.isGuided ? { temperature: 0, schema } : undefined,
      signal,
      onEvent,
    }),
  );
}

/** At about four bytes a token, this lets one result fill a quarter of the window. */
export const maxResultBytes = ({ model }: Agent): number => Math.min(MAX_RESULT_BYTES, model.contextTokens());

/** Whether the gate would let Read open this file without a question. */
export const mayRead = (path: string, policy: Agent["policy"]): boolean =>
  decide({ kind: "file", tool: "Read", effect: "read", path }, policy).verdict === "allow";

export function toolContext(agent: Agent, call: ToolCall, signal: AbortSignal): ToolContext {
  const { workspace, session, env, secrets, model } = agent;
  return {
    caller: { agent, call },
    workspace,
    session,
    env,
    secrets,
    signal,
    maxResultBytes: maxResultBytes(agent),
    hasHostedSearch: model.hostedSearch,
    mayRead: (path) => mayRead(path, agent.policy),
    askAside: (request) => askAside(agent, request, signal),
    warn: (message) => agent.emit({ type: "warning", message }),
  };
}
