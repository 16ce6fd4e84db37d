import { digest } from "../core/digest.ts";
import { describeAction, filesOf } from "../gate/action.ts";
import { alwaysRules } from "../gate/always.ts";
import { decide } from "../gate/decide.ts";
import { type Allowed, ask, type Decision, type Denied } from "../gate/policy.ts";
import { parseRule } from "../gate/rules.ts";
import type { ToolCall } from "../models/message.ts";
import type { Decider } from "../sessions/entry.ts";
import type { Agent, Plan } from "./agent.ts";
import { topmostOf } from "./agent.ts";
import { hashArtifacts } from "./artifacts.ts";
import { whyReadOnly } from "./classifier/denials.ts";
import { redaction } from "./context.ts";
import type { Question } from "./outcome.ts";

export type Permit = Allowed | Denied | { verdict: "park"; question: Question };

/** The gate never runs a plan, so it needs only the description. */
type Described = Omit<Plan, "run">;

/** The agent's policy, with the rules of this turn's skills. */
function policyNow(agent: Agent): Agent["policy"] {
  const { policy } = agent;
  const started = [...topmostOf(agent).session.skillRules.values()];
  if (started.length === 0) return policy;
  const { allow, deny } = policy.agent.rules;
  const rules = {
    ...policy.agent.rules,
    allow: [...allow, ...started.flatMap(({ allows = [] }) => allows.map(parseRule))],
    deny: [...deny, ...started.flatMap(({ denies = [] }) => denies.map(parseRule))],
  };
  const listing = started.find(({ tools }) => tools);
  const skill = listing?.tools && { id: listing.id, tools: listing.tools.map(parseRule) };
  return { ...policy, agent: { ...policy.agent, rules, skill } };
}

function gateDecision(agent: Agent, call: ToolCall, plan: Described): Decision {
  const { session } = agent;
  const policy = policyNow(agent);
  const readOnly = policy.agent.mode === "auto" ? whyReadOnly(agent) : undefined;
  const decision = decide(plan.action, { ...policy, agent: { ...policy.agent, readOnly } });
  const wasAsked = session.lastParked?.callId === call.id;
  if (!wasAsked || decision.verdict === "deny") return decision;
  // A person's answer is waiting. Neither the classifier nor a rule added since may speak over it.
  if (decision.verdict === "ask") return ask(decision.reason, decision.needs);
  return session.parkedOn ? ask("a person was asked about it") : decision;
}

/** Puts a planned call to the gate and, if the gate asks, to the classifier or a person. Every answer is journalled. */
export async function permit(
  agent: Agent,
  call: ToolCall,
  plan: Described,
  signal: AbortSignal,
): Promise<Permit> {
  const action = describeAction(plan.action);
  function settle(verdict: "allow" | "deny", reason: string, by: Decider): Permit {
    agent.session.append({ type: "decision", callId: call.id, action, verdict, reason, by });
    agent.emit({ type: "decision", call, ...agent.secrets.redact({ action, reason }), verdict, by });
    return { verdict, reason };
  }

  let decision = gateDecision(agent, call, plan);
  if (decision.verdict !== "ask") return settle(decision.verdict, decision.reason, "gate");
  if (decision.classifiable && plan.action.kind === "shell") {
    const { classify } = await import("./classifier/classify.ts");
    decision = await classify(agent, plan.action, signal);
    if (decision.verdict !== "ask") return settle(decision.verdict, decision.reason, "classifier");
  }

  const { reason, needs } = decision;
  const preview = await plan.preview?.();
  const { resolve } = agent.policy.agent.places;
  const target =
    filesOf(plan.action)
      .map(({ path }) => resolve(path))
      .join("\0") || undefined;
  const artifacts = await hashArtifacts(plan.action, agent, signal);
  // A yes to a line in the sandbox is no yes to it on the host.
  const place =
    plan.action.kind === "shell" && !agent.workspace.isMounted && agent.policy.agent.isConfined?.()
      ? ["sandbox"]
      : [];
  const fingerprint = digest(
    JSON.stringify([
      call,
      agent.workspace.cwd,
      needs,
      target,
      preview,
      artifacts,
      plan.fingerprint,
      ...place,
    ]),
  );
  const always = agent.isWatched
    ? alwaysRules(plan.action, policyNow(agent), agent.programs.heads)
    : undefined;
  const agentId = agent.session.id;
  const question = agent.secrets.redact({
    agentId,
    call,
    action,
    preview: preview && (await (await redaction()).redactOutput(preview, agent, plan.action)),
    reason,
    needs,
    always,
    fingerprint,
  });
  const answer = await agent.ask(question, signal);
  if (!answer) return { verdict: "park", question };
  if (answer.allow) return settle("allow", answer.reason ?? `approved, though ${reason}`, "person");
  return settle("deny", `the user declined${answer.reason ? `: ${answer.reason}` : ""}`, "person");
}
