// What the loop does with hooks' replies. Every run loads this, so it runs no hook itself.

import type { Session } from "../../sessions/session.ts";
import type { Agent } from "../agent.ts";
import type { Outcome } from "../outcome.ts";
import type { EventFields, FireHooks, HookReply } from "./events.ts";

/** A hook that is never satisfied must not keep the agent going for ever. */
const MAX_SENT_BACK = 8;

/** Why a hook has stopped a session's turn, from then until the loop takes it up. */
export const halts = new WeakMap<Session, string>();

/** The agent's hooks. One that a hook itself runs on has none. */
export const hooksOf = (agent: Agent): FireHooks => agent.fire ?? (async () => ({}));

/** The fields of SessionStart. */
export function startOf({ model, policy }: Agent, source: string): EventFields["SessionStart"] {
  return { model: model.name, mode: policy.agent.mode, provider: model.provider.name, source };
}

const both = (first?: string, second?: string) =>
  first === undefined || second === undefined ? (first ?? second) : `${first}\n\n${second}`;

/** Every objection and all context are kept. Of two replacements, the later wins. */
export function combine(first: HookReply, second: HookReply): HookReply {
  return {
    block: first.block === second.block ? first.block : both(first.block, second.block),
    halt: first.halt ?? second.halt,
    ask: first.ask ?? second.ask,
    allows: first.allows || second.allows,
    input: second.input ?? first.input,
    output: second.output ?? first.output,
    context: first.context === second.context ? first.context : both(first.context, second.context),
  };
}

/** The agent's hooks, and then `own` if there are any. */
export function withOwnHooks(agent: Agent, own: FireHooks | undefined): Agent["fire"] {
  return own ? async (...given) => combine(await hooksOf(agent)(...given), await own(...given)) : agent.fire;
}

/** Why what was about to happen must not. */
export const objectionOf = ({ block, halt }: HookReply): string | undefined => block ?? halt;

export const contextNote = ({ context }: HookReply): string | undefined =>
  context && `[From one of the user's hooks]\n${context}`;

/** All that the model is told of a reply to something that has already happened. */
export function feedbackOf(reply: HookReply): string | undefined {
  return both(reply.block && `[One of the user's hooks objects]\n${reply.block}`, contextNote(reply));
}

/**
 * Works until the hooks at the end of the work are content. `work` gets the turns taken so far, and `fireStop` whether
 * a hook has already sent the agent back.
 */
export async function untilHooksAgree(
  agent: Agent,
  work: (turns: number) => Promise<Outcome>,
  fireStop: (outcome: Extract<Outcome, { status: "stopped" }>, wasSentBack: boolean) => Promise<HookReply>,
): Promise<Outcome> {
  const warn = (message: string) => agent.emit({ type: "warning", message });
  let turns = 0;
  for (let sentBack = 0; ; sentBack++) {
    const outcome = await work(turns);
    if (outcome.status === "parked") return outcome;
    const reply = await fireStop(outcome, sentBack > 0);
    const feedback = feedbackOf(reply);
    if (reply.halt) warn(`A hook ended the turn: ${reply.halt}`);
    if (!feedback || reply.halt || outcome.stop !== "end_turn") return outcome;
    if (sentBack === MAX_SENT_BACK) {
      warn(`Hooks sent the agent back ${sentBack} times, so it stops here: ${reply.block ?? reply.context}`);
      return outcome;
    }
    agent.emit({ type: "progress", message: "A hook sent the agent back to work." });
    agent.session.append({ type: "notice", text: `[You are not done.]\n${feedback}` });
    turns = outcome.turns;
  }
}
