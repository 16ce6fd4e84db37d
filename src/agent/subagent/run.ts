import { userMessage, withNotes } from "../../models/message.ts";
import type { BackgroundTask, JournalEntry } from "../../sessions/entry.ts";
import type { Session } from "../../sessions/session.ts";
import type { Agent } from "../agent.ts";
import { topmostOf } from "../agent.ts";
import type { FireHooks, HookReply, StopFields } from "../hooks/events.ts";
import { contextNote, hooksOf } from "../hooks/replies.ts";
import { runLoop } from "../loop.ts";
import { PLAN_MODE_NOTE } from "../prompt.ts";
import { awaitServers } from "../servers.ts";
import { depthOf, openChild } from "./child.ts";
import { endingOf, failureOf, type SubagentEnding } from "./ending.ts";
import { resolveTask, type SubagentTask } from "./task.ts";
import { SUBAGENT_NOTE } from "./types.ts";
import type { Worktree } from "./worktree.ts";
import { openWorktree } from "./worktree.ts";

const FORKED_MESSAGES = 30;

/** How long a subagent that was stopped waits for its last hooks. */
const GRACE_MS = 1500;

export interface SubagentJob extends SubagentTask {
  id: string;
  callId: string;
  /** It parked earlier, and its journal holds the call that was waiting. */
  isResumed: boolean;
}

/** The newest messages, up to the reply that is still waiting for its results. */
function inheritance(parent: Session): JournalEntry[] {
  const recent = parent.messages.slice(0, -1).slice(-FORKED_MESSAGES);
  if (recent[0]?.role === "tool") recent.shift();
  if (recent[0]?.role === "assistant") recent.unshift(userMessage("(Earlier messages are left out.)"));
  const messages = recent.flatMap((message): JournalEntry[] =>
    message.role === "tool"
      ? message.results.map((result) => ({ type: "result", result }))
      : [{ type: "message", message }],
  );
  // It has read what its parent read, so a file that changed since is stale for it too.
  return [...messages, ...parent.seen.entriesFor(recent)];
}

function promptOf({ input, type }: SubagentTask, { policy }: Agent, worktree: Worktree | undefined) {
  // A fork keeps its parent's system prompt, byte for byte, so that the provider's cache serves it.
  const notes = [!type && `[${SUBAGENT_NOTE}]`, policy.agent.mode === "plan" && PLAN_MODE_NOTE];
  return userMessage([input.prompt, ...notes, worktree?.note].filter(Boolean).join("\n\n"));
}

function childFor({ id, callId, type, typeName, model }: SubagentJob, parent: Agent, own?: FireHooks): Agent {
  const limit = type?.readOnly ? " You can only read: anything else is denied." : "";
  const role = type ? `\n\n${SUBAGENT_NOTE}\n\n${parent.secrets.redactText(type.role)}${limit}` : "";
  const prompts = {
    system: parent.system + role,
    guidedSystem: parent.guidedSystem && parent.guidedSystem + role,
  };
  return openChild(parent, {
    ...type,
    ...prompts,
    ownHooks: own,
    id,
    callId,
    type: typeName,
    model,
    maxTurns: Math.min(parent.limits.maxTurns, type?.maxTurns ?? Infinity),
  });
}

/** A subagent's question parks the topmost session. With a copy, its own gate waits for the person's answer too. */
function takeOverQuestion(child: Agent): void {
  const { session } = child;
  const parked = topmostOf(child).session.lastParked;
  if (!parked || (parked.agentId ?? session.id) !== session.id) return;
  if (session.openCalls().some(({ id }) => id === parked.callId)) session.append(parked);
}

/** The child's loop, between its two hook events. */
async function converse(job: SubagentJob, child: Agent, worktree: Worktree | undefined, signal: AbortSignal) {
  const { session } = child;
  const about = { agent_id: job.id, agent_type: job.typeName, model: job.model.name };
  if (job.isResumed && !session.openCalls().length)
    throw new Error(`The subagent cannot be continued: ${session.path} holds no waiting call.`);
  if (job.isResumed) takeOverQuestion(child);
  const fire = hooksOf(child);
  const start = job.isResumed ? {} : await fire("SubagentStart", { ...about, depth: depthOf(child) }, signal);
  const prompt = job.isResumed ? undefined : withNotes(promptOf(job, child, worktree), [contextNote(start)]);

  const repliesBefore = session.replyCount;
  function fireStop(ending: StopFields): Promise<HookReply> {
    const turns = session.replyCount - repliesBefore;
    const fields = { ...about, ...ending, turns, agent_transcript_path: session.path };
    // However its hooks fail, the work is over and its result stands.
    return fire("SubagentStop", fields, signal.aborted ? AbortSignal.timeout(GRACE_MS) : signal).catch(
      () => ({}),
    );
  }
  try {
    return endingOf(await runLoop(child, prompt, signal, undefined, fireStop));
  } catch (error) {
    const stop_reason = signal.aborted ? "interrupted" : "error";
    await fireStop({ stop_reason, stop_hook_active: false, last_assistant_message: "" });
    throw error;
  }
}

async function withWorktreeReport(
  ending: SubagentEnding,
  worktree: Worktree | undefined,
): Promise<SubagentEnding> {
  if (!worktree || ending.status === "parked") return ending;
  return { ...ending, report: `${ending.report}\n\n${await worktree.finish()}` };
}

/** Runs a subagent until it ends or parks. A failure is an ending like any other. */
export async function runSubagent(
  job: SubagentJob,
  parent: Agent,
  signal: AbortSignal,
): Promise<SubagentEnding> {
  // Taken before anything is awaited, since the parent of a background run goes on.
  const inherited = job.type || job.isResumed ? [] : inheritance(parent.session);
  let child: Agent | undefined;
  let hooks: Awaited<ReturnType<Required<Agent>["openHooks"]>> | undefined;
  let worktree: Worktree | undefined;
  let ending: SubagentEnding;
  try {
    // Its type picks its tools once, and a skill can start it before the run's first request.
    await awaitServers(parent, signal);
    if (job.input.isolation) worktree = await openWorktree(job, parent, signal);
    hooks = job.type?.hooks && (await parent.openHooks?.(job.type.hooks));
    child = childFor(job, parent, hooks?.fire);
    for (const entry of inherited) child.session.append(entry);
    ending = await converse(job, worktree?.enter(child) ?? child, worktree, signal);
  } catch (error) {
    ending = failureOf(error, signal);
  } finally {
    await child?.jobs.stopAll();
    await hooks?.close();
    child?.session.close();
  }
  return withWorktreeReport(ending, worktree);
}

/** Continues a background subagent that parked in an earlier process. */
export async function resumeSubagent(
  { id, callId, input }: BackgroundTask,
  parent: Agent,
  signal: AbortSignal,
) {
  return runSubagent({ ...(await resolveTask(input, parent)), id, callId, isResumed: true }, parent, signal);
}
