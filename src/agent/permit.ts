import { digest } from "../core/digest.ts";
import { describeAction } from "../gate/action.ts";
import { decide } from "../gate/decide.ts";
import type { ToolCall } from "../models/message.ts";
import type { Decider } from "../sessions/entry.ts";
import type { Agent, Question } from "./agent.ts";
import type { Plan } from "./tool.ts";

export type Permit = { verdict: "allow" | "deny"; reason: string } | { verdict: "park"; question: Question };

/** Puts a planned call to the gate and, if the gate asks, to a person. Every answer is journalled. */
export async function permit(agent: Agent, call: ToolCall, plan: Plan): Promise<Permit> {
  const action = describeAction(plan.action);
  function settle(verdict: "allow" | "deny", reason: string, by: Decider): Permit {
    agent.session.append({ type: "decision", callId: call.id, action, verdict, reason, by });
    agent.emit({ type: "decision", call, action, verdict, reason, by });
    return { verdict, reason };
  }

  const decision = decide(plan.action, agent.policy);
  if (decision.verdict !== "ask") return settle(decision.verdict, decision.reason, "gate");

  const { reason, needs } = decision;
  const preview = await plan.preview?.();
  const { resolve } = agent.policy.agent.places;
  const target = plan.action.kind === "file" ? resolve(plan.action.path) : undefined;
  const fingerprint = digest(
    JSON.stringify([call, agent.workspace.cwd, needs, target, preview, plan.fingerprint]),
  );
  const question = agent.secrets.redact({ call, action, preview, reason, needs, fingerprint });
  const answer = await agent.ask(question);
  if (!answer) return { verdict: "park", question };
  if (answer.allow) return settle("allow", answer.reason ?? `approved, though ${reason}`, "person");
  return settle("deny", `the user declined${answer.reason ? `: ${answer.reason}` : ""}`, "person");
}
