import { isDeepStrictEqual } from "node:util";
import { digest } from "../core/digest.ts";
import { messageOf } from "../core/errors.ts";
import { describeAction, filesOf } from "../gate/action.ts";
import { alwaysRules } from "../gate/always.ts";
import { decide } from "../gate/decide.ts";
import { type Allowed, ask, type Decision, type Denied, deny, strictest } from "../gate/policy.ts";
import { matchesParameter, namesTool, parseRule, type Rule } from "../gate/rules.ts";
import type { ToolCall } from "../models/message.ts";
import type { Decider } from "../sessions/entry.ts";
import { type Agent, type Plan, topmostOf } from "./agent.ts";
import { hashArtifacts } from "./artifacts.ts";
import { whyReadOnly } from "./classifier/denials.ts";
import { redaction } from "./context.ts";
import type { HookReply } from "./hooks/events.ts";
import { halts, hooksOf, objectionOf } from "./hooks/replies.ts";
import type { Question } from "./outcome.ts";
import { innerCall } from "./tools/deferred.ts";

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

/** A hook's yes is an allow rule for one call. So it lifts no deny or ask rule, no guarded path and no tier. */
export function withHookAllowing(policy: Agent["policy"]): Agent["policy"] {
  const { rules } = policy.agent;
  const allow = [...rules.allow, { text: "in a hook", tool: "*" }];
  return { ...policy, agent: { ...policy.agent, rules: { ...rules, allow } } };
}

/** A rule such as `Agent(model:opus)` is about the input, which the gate does not see. Where it fits, it covers the call. */
function withParameters(policy: Agent["policy"], call: ToolCall): Agent["policy"] {
  const { name, input } = innerCall(call);
  const { rules } = policy.agent;
  const widen = (rule: Rule) =>
    rule.pattern && matchesParameter(rule.pattern, input) && namesTool(rule, name)
      ? { ...rule, pattern: undefined }
      : rule;
  const widened = { ...rules, ask: rules.ask.map(widen), deny: rules.deny.map(widen) };
  return { ...policy, agent: { ...policy.agent, rules: widened } };
}

function gateDecision(agent: Agent, call: ToolCall, plan: Described, hooks: HookReply): Decision {
  const { session } = agent;
  const given = withParameters(policyNow(agent), call);
  const policy = hooks.allows ? withHookAllowing(given) : given;
  const { mode } = policy.agent;
  const readOnly = mode === "auto" ? whyReadOnly(agent) : undefined;
  const byGate = decide(plan.action, { ...policy, agent: { ...policy.agent, readOnly } });
  const hookAsks = mode === "dontAsk" ? deny : ask;
  const decision = hooks.ask ? strictest(hookAsks(`a hook asks first: ${hooks.ask}`), byGate) : byGate;
  const wasAsked = session.lastParked?.callId === call.id;
  if (!wasAsked || decision.verdict === "deny") return decision;
  // A person's answer is waiting. Neither the classifier nor a rule added since may speak over it.
  if (decision.verdict === "ask") return ask(decision.reason, decision.needs);
  return session.parkedOn ? ask("a person was asked about it") : decision;
}

interface Asked {
  agent: Agent;
  call: ToolCall;
  plan: Described;
  signal: AbortSignal;
}

/** Stands for all that a yes was given to, so that a stored answer lapses when any of it changes. */
async function fingerprintOf(
  { agent, call, plan, signal }: Asked,
  needs: Question["needs"],
  preview: string | undefined,
): Promise<string> {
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
  return digest(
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
}

async function questionFor(
  asked: Asked,
  { reason, needs }: Pick<Question, "reason" | "needs">,
  hooks: HookReply,
): Promise<Question> {
  const { agent, call, plan } = asked;
  const preview = await plan.preview?.();
  const fingerprint = await fingerprintOf(asked, needs, preview);
  const always =
    agent.isWatched && !hooks.ask
      ? alwaysRules(plan.action, policyNow(agent), agent.programs.heads)
      : undefined;
  const forecast = await plan.forecast?.().catch((error) => `Its preview failed: ${messageOf(error)}`);
  const shown = [forecast, preview].filter(Boolean).join("\n") || undefined;
  const agentId = agent.session.id;
  return agent.secrets.redact({
    agentId,
    call,
    action: describeAction(plan.action),
    preview: shown && (await (await redaction()).redactOutput(shown, agent, plan.action)),
    reason,
    needs,
    always,
    fingerprint,
  });
}

/**
 * Puts a planned call to the gate and, if the gate asks, to the classifier, the hooks or a person. `hooks` is what the
 * hooks have already said of the call. Every answer is journalled.
 */
export async function permit(
  agent: Agent,
  call: ToolCall,
  plan: Described,
  signal: AbortSignal,
  hooks: HookReply = {},
): Promise<Permit> {
  const action = describeAction(plan.action);
  function settle(verdict: "allow" | "deny", reason: string, by: Decider): Permit {
    agent.session.append({ type: "decision", callId: call.id, action, verdict, reason, by });
    agent.emit({ type: "decision", call, ...agent.secrets.redact({ action, reason }), verdict, by });
    return { verdict, reason };
  }

  const fire = hooksOf(agent);
  const { name, input } = innerCall(call);
  const use = { tool_name: name, tool_input: input, tool_use_id: call.id };
  let decision = gateDecision(agent, call, plan, hooks);
  if (decision.verdict !== "ask") return settle(decision.verdict, decision.reason, "gate");
  if (decision.classifiable && plan.action.kind === "shell") {
    const { classify } = await import("./classifier/classify.ts");
    decision = await classify(agent, plan.action, signal);
    if (decision.verdict === "deny")
      await fire("PermissionDenied", { ...use, reason: decision.reason }, signal, plan.action);
    if (decision.verdict !== "ask") return settle(decision.verdict, decision.reason, "classifier");
  }

  // A parked question comes up again only to collect its answer.
  if (!agent.session.parkedOn || agent.session.lastParked?.callId !== call.id) {
    const reply = await fire("PermissionRequest", { ...use, rule: decision.reason }, signal, plan.action);
    const objection = objectionOf(reply);
    if (reply.halt) halts.set(agent.session, reply.halt);
    if (objection) return settle("deny", `one of the user's hooks refused: ${objection}`, "hook");
    // A yes to some other input is no yes to this one.
    const isYes = reply.allows && (!reply.input || isDeepStrictEqual(reply.input, input));
    if (isYes && gateDecision(agent, call, plan, { ...hooks, allows: true }).verdict === "allow")
      return settle("allow", `a hook allowed it, though ${decision.reason}`, "hook");
  }

  const { reason } = decision;
  const question = await questionFor({ agent, call, plan, signal }, decision, hooks);
  const answer = await agent.ask(question, signal);
  if (!answer) return { verdict: "park", question };
  if (answer.allow) return settle("allow", answer.reason ?? `approved, though ${reason}`, "person");
  return settle("deny", `the user declined${answer.reason ? `: ${answer.reason}` : ""}`, "person");
}
