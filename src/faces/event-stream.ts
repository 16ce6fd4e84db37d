// `--output stream-json`: a single run's events, one JSON object a line, and then its result.

import type { AgentEvent } from "../agent/agent.ts";
import { innerCall } from "../agent/tools/deferred.ts";
import { toCLIError, toEnvelope } from "../core/errors.ts";
import { escapeSeparators, type JsonObject } from "../core/formats/json.ts";
import { type CLIInvocation, IOResult } from "../program/invocation.ts";
import type { Run } from "../run/run.ts";
import { publicCallId, type Traced, traced } from "./origin.ts";
import { usageFields } from "./result.ts";

type Line = { type: string } & JsonObject;
type Prose = { type: "text" | "reasoning"; text: string; subagent?: JsonObject };

/** An event's fields, under the names that the result uses. `idOf` makes a call's id unique in the run. */
function lineOf(event: Traced["event"], idOf: (callId: string) => string): Line {
  switch (event.type) {
    case "call": {
      const { name, input } = innerCall(event.call);
      return { type: "tool_call", id: idOf(event.call.id), tool: name, input };
    }
    case "decision": {
      const { call, ...decision } = event;
      return { ...decision, id: idOf(call.id), tool: innerCall(call).name };
    }
    case "result": {
      const { call, result } = event;
      const outcome = { text: result.text, is_error: result.isError ?? false, images: result.images?.length };
      return { type: "tool_result", id: idOf(call.id), tool: innerCall(call).name, ...outcome };
    }
    case "turn":
      return { type: "turn", usage: usageFields(event.usage) };
    case "retry":
      return { type: "retry", attempt: event.attempt, delay_ms: event.delayMs, reason: event.reason };
    case "subagent_start":
    case "subagent_end": {
      const { agentId, agentType, callId, ...rest } = event;
      return { ...rest, id: idOf(callId), agent_id: agentId, agent_type: agentType };
    }
    default:
      return event;
  }
}

/** Writes a run's events to stdout. */
export class EventStream {
  readonly #output: NodeJS.WritableStream;
  #secrets: CLIInvocation["secrets"];
  #sessionId = "";
  /** Each agent's text so far. It is held until it is whole, since a secret that is cut in two would not be found. */
  readonly #prose = new Map<string | undefined, Prose>();

  constructor({ takeStdio, secrets }: Pick<CLIInvocation, "takeStdio" | "secrets">) {
    this.#output = takeStdio().output;
    this.#secrets = secrets;
  }

  start({ agent, project }: Run): void {
    this.#secrets = agent.secrets;
    this.#sessionId = agent.session.id;
    const { name: model, provider } = agent.model;
    this.#write({
      type: "start",
      session_id: this.#sessionId,
      model,
      provider: provider.name,
      cwd: project.cwd,
    });
  }

  emit(wrapped: AgentEvent): void {
    const { event, subagent: from } = traced(wrapped);
    const agentId = from?.agentId;
    const subagent = from && { agent_id: from.agentId, agent_type: from.agentType };
    // What was streamed before either of these is void.
    if (event.type === "retry" || event.type === "failover") this.#prose.delete(agentId);
    if (event.type === "text" || event.type === "reasoning") {
      if (this.#prose.get(agentId)?.type !== event.type) this.#flush(agentId);
      const text = (this.#prose.get(agentId)?.text ?? "") + event.text;
      this.#prose.set(agentId, { type: event.type, text, subagent });
      return;
    }
    if (event.type === "turn") this.#flush(agentId);
    this.#write({ ...lineOf(event, (id) => publicCallId(id, agentId, this.#sessionId)), subagent });
  }

  /** What `--json` would print for `work`, however it ends, as the last line. */
  async finish(work: () => Promise<IOResult>): Promise<IOResult> {
    const { data, exitCode } = await work().catch((thrown) => {
      const error = toCLIError(thrown);
      return { data: toEnvelope(error), exitCode: error.exitCode };
    });
    for (const agentId of this.#prose.keys()) this.#flush(agentId);
    return new IOResult({ data: { type: "result", ...data }, exitCode });
  }

  #flush(agentId: string | undefined): void {
    const prose = this.#prose.get(agentId);
    this.#prose.delete(agentId);
    if (prose?.text) this.#write(prose);
  }

  #write(line: Line): void {
    this.#output.write(`${escapeSeparators(JSON.stringify(this.#secrets.redact(line)))}\n`);
  }
}
