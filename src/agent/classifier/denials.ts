import type { Session } from "../../sessions/session.ts";
import { type Agent, lineageOf } from "../agent.ts";

const MAX_IN_A_ROW = 3;
const MAX_IN_ALL = 20;

/** What the gate allows by itself counts for nothing, or a read between two tries would hide them. */
function denialsOf({ decisions }: Session): { inARow: number; inAll: number } {
  let inARow = 0;
  let inAll = 0;
  let prompt = 0;
  for (const { by, verdict, prompts } of decisions) {
    if (prompts !== prompt) inARow = 0;
    prompt = prompts;
    if (by === "classifier" && verdict === "deny") {
      inARow++;
      inAll++;
    } else if (verdict === "allow" && (by === "classifier" || by === "person")) {
      inARow = 0;
      if (by === "person" && inAll >= MAX_IN_ALL) inAll = 0;
    }
  }
  return { inARow, inAll };
}

function reasonFor({ session }: Agent): string | undefined {
  const { inARow, inAll } = denialsOf(session);
  const stopped = "auto mode is read-only until a person allows something: the classifier has denied";
  if (inAll >= MAX_IN_ALL) return `${stopped} ${MAX_IN_ALL} calls in this session`;
  const samePrompt = session.decisions.at(-1)?.prompts === session.userMessages.length;
  return samePrompt && inARow >= MAX_IN_A_ROW ? `${stopped} ${MAX_IN_A_ROW} calls in a row` : undefined;
}

/** Set once the classifier has denied too much. A subagent is no way round that. */
export function whyReadOnly(agent: Agent): string | undefined {
  return lineageOf(agent).map(reasonFor).find(Boolean);
}
