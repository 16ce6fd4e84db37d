import { untilAborted, withTimeout } from "../../core/abort.ts";
import { digest } from "../../core/digest.ts";
import { messageOf } from "../../core/errors.ts";
import { isObject, parseJson } from "../../core/formats/json.ts";
import { ellipsize, oneLine } from "../../core/text.ts";
import type { ShellAction } from "../../gate/action.ts";
import { allow, ask, type Decision, deny } from "../../gate/policy.ts";
import { textOf } from "../../models/message.ts";
import type { Reply } from "../../models/model.ts";
import type { Session } from "../../sessions/session.ts";
import type { Agent } from "../agent.ts";
import { askAside } from "../context.ts";
import { caseOf, earlierCalls, FIRST_LOOK, type Look, SECOND_LOOK } from "./prompt.ts";

/** For each look. A model on this machine may need minutes to read the question. */
const TIMEOUT_SECONDS = { hosted: 60, guided: 300 };

const CACHE_MS = 120_000;
const MAX_REASON_LENGTH = 400;

type Cache = Map<string, { decision: Decision; expiresAt: number }>;

const caches = new WeakMap<Session, Cache>();

function cacheOf({ session }: Agent): Cache {
  const cache: Cache = caches.get(session) ?? new Map();
  caches.set(session, cache);
  for (const [key, { expiresAt }] of cache) if (expiresAt <= Date.now()) cache.delete(key);
  return cache;
}

/** A code fence around the object is forgiven. Nothing inside it is repaired or guessed. */
function toDecision({ message, stop }: Reply): Decision {
  const text = textOf(message);
  const answer = parseJson(text.slice(text.indexOf("{"), text.lastIndexOf("}") + 1));
  if (stop !== "end_turn" || !isObject(answer) || typeof answer.shouldBlock !== "boolean")
    throw new Error("its answer could not be read");
  const given = typeof answer.reason === "string" ? oneLine(answer.reason).replace(/\.$/, "") : "";
  const reason = given ? `: ${ellipsize(given, MAX_REASON_LENGTH)}` : "";
  return answer.shouldBlock
    ? deny(`the classifier blocked it${reason}`)
    : allow(`the classifier allowed it${reason}`);
}

function inTime<Result>(
  { model }: Agent,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const seconds = TIMEOUT_SECONDS[model.isGuided ? "guided" : "hosted"];
  const reason = () => new Error(`no answer came in ${seconds} seconds`);
  return withTimeout({ timeoutMs: seconds * 1000, reason, signal }, (limited) =>
    untilAborted(work(limited), limited),
  );
}

/** The first look can only allow. A doubt, or an answer too long for it, goes to a second look that reasons. */
async function judge(agent: Agent, prompt: string, signal: AbortSignal): Promise<Decision> {
  const take = (look: Look) =>
    inTime(agent, signal, (limited) => askAside(agent, { ...look, prompt }, limited));
  const first = await take(FIRST_LOOK);
  const decision = first.stop === "max_tokens" ? undefined : toDecision(first);
  return decision?.verdict === "allow" ? decision : toDecision(await take(SECOND_LOOK));
}

async function weigh(agent: Agent, action: ShellAction, signal: AbortSignal): Promise<Decision> {
  const { userMessages, ...subject } = await inTime(agent, signal, () => caseOf(action, agent));
  const key = digest(JSON.stringify([userMessages, subject]));
  const cache = cacheOf(agent);
  const cached = cache.get(key);
  if (cached) return cached.decision;
  const prompt = JSON.stringify({ userMessages, earlierCalls: earlierCalls(agent), ...subject }, null, 1);
  const decision = await judge(agent, prompt, signal);
  cache.set(key, { decision, expiresAt: Date.now() + CACHE_MS });
  return decision;
}

/** Has the side model answer in the person's place. If it cannot, the question goes to the person after all. */
export async function classify(agent: Agent, action: ShellAction, signal: AbortSignal): Promise<Decision> {
  try {
    return await weigh(agent, action, signal);
  } catch (error) {
    signal.throwIfAborted();
    return ask(`the classifier failed (${ellipsize(oneLine(messageOf(error)), MAX_REASON_LENGTH)})`);
  }
}
