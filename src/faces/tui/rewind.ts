// One rewind for words and files: the person chooses an earlier prompt, and what to take back to before it.

import chalk from "chalk";
import type { RewindResult } from "../../checkpoints/rewind/preview.ts";
import { plural } from "../../core/text.ts";
import { typedText } from "../../models/message.ts";
import { branchOff, RETURNED } from "../../run/branches.ts";
import {
  describeRewind,
  describeRewound,
  listTurns,
  planRewind,
  type RewindPlan,
  type TurnChanges,
} from "../../run/checkpoints.ts";
import type { LiveRun } from "../../run/live.ts";
import type { Chat } from "./chat.ts";
import type { Choice } from "./input/dialogs.ts";
import { brief, linesOf, note, safe, type TranscriptLine, warning } from "./output/style.ts";
import { replay } from "./replay.ts";

const MAX_NAMED_FILES = 3;

/** Where a rewind leads: to before one of the user's messages, or to the end of a branch that was left. */
type Destination = { checkpointId?: string } & ({ message: number } | { sessionId: string });

interface Parts {
  conversation: boolean;
  files: boolean;
}

export const hasSteps = ({ created, deleted, restored }: RewindPlan): boolean =>
  created.length + deleted.length + restored.length > 0;

export const planLines = (plan: RewindPlan): TranscriptLine[] => linesOf(safe(describeRewind(plan)), "  ");

export const rewoundLines = (result: RewindResult): TranscriptLine[] =>
  linesOf(safe(describeRewound({ ...result, undo: `/rewind ${result.undoId}` })), "  ");

/** Checkpoints are numbered from 1, so a higher first number shows that earlier ones have been dropped. */
const isForgotten = (message: number, [first]: TurnChanges[]) =>
  first !== undefined && first.id !== "1" && message < first.place;

function describeChanges(message: number, turns: TurnChanges[]): string {
  if (isForgotten(message, turns)) return "its changes are no longer kept";
  const files = [...new Set(turns.filter((turn) => turn.message === message).flatMap((turn) => turn.files))];
  const more = files.length > MAX_NAMED_FILES ? ` and ${files.length - MAX_NAMED_FILES} more` : "";
  return files.length ? files.slice(0, MAX_NAMED_FILES).join(", ") + more : "no changes recorded";
}

/** Newest first, and then the branches that earlier rewinds left. */
function destinationsOf({ agent: { session } }: LiveRun, turns: TurnChanges[]): Choice<Destination>[] {
  const prompts = session.userMessages.map((prompt, index) => {
    const message = index + 1;
    const checkpointId = turns.find(({ place }) => place >= message)?.id;
    return {
      label: typedText(prompt),
      detail: describeChanges(message, turns),
      value: { message, checkpointId },
    };
  });
  const branches = session.branches.map(({ sessionId, prompt, lastCheckpoint }) => {
    const checkpointId = turns.find(({ id }) => Number(id) > lastCheckpoint)?.id;
    return {
      label: `↩ ${prompt}`,
      detail: "return to the branch that ended here",
      value: { sessionId, checkpointId },
    };
  });
  return [...prompts.toReversed(), ...branches.toReversed()];
}

function choicesOfParts({ agent }: LiveRun, hasFiles: boolean): Choice<Parts>[] {
  const jobs = agent.jobs.list().filter(({ status }) => status === "running").length;
  const detail = jobs ? `stops ${plural(jobs, "job")}` : undefined;
  const words = { key: "c", label: "The conversation", detail, value: { conversation: true, files: false } };
  if (!hasFiles) return [words];
  return [
    {
      key: "b",
      label: "Both the conversation and the files",
      detail,
      value: { conversation: true, files: true },
    },
    { ...words, label: "Only the conversation" },
    { key: "f", label: "Only the files", value: { conversation: false, files: true } },
  ];
}

/** What the person should know before they choose. */
function outlook(
  destination: Destination,
  plan: RewindPlan | undefined,
  turns: TurnChanges[],
): TranscriptLine[] {
  if (!plan) return note("No change to a file is recorded since then.");
  const isPartial = "message" in destination && isForgotten(destination.message, turns);
  return [
    // The first line names the checkpoint, which may be a later prompt's.
    ...planLines(plan).slice(1),
    ...(plan.conflicts.length
      ? note(`/rewind ${plan.checkpoint.id} --force takes those in doubt back too.`)
      : []),
    ...(isPartial
      ? warning("Earlier checkpoints have been dropped, so files go back only as far as this one.")
      : []),
  ];
}

/** What to say once the conversation has gone back. The session that was left has the checkpoint that undoes it. */
function arrivalLines(
  destination: Destination,
  left: string,
  result: RewindResult | undefined,
): TranscriptLine[] {
  const wayBack =
    "message" in destination
      ? `Esc twice lists the branch that you left, session ${left}.\nThe cost so far stays with that one.`
      : `To go back: /sessions ${left}${result ? `, and then /rewind ${result.undoId}` : ""}`;
  return [
    ...note(`The conversation is rewound${result ? ", and so are the files" : ""}.\n${wayBack}`),
    ...(result?.failed ?? []).flatMap(({ file, reason }) =>
      warning(`${file} could not be rewound: ${reason}`),
    ),
  ];
}

async function switchTo(chat: Chat, sessionId: string, isReturn: boolean): Promise<void> {
  const { agent } = await chat.openBranch(sessionId);
  chat.display.clear();
  chat.display.print(replay(agent, chat.display.columns));
  if (isReturn) agent.session.append(RETURNED);
}

/** Asks where to go back to and what to take back, and does it. */
export async function offerRewind(chat: Chat, live: LiveRun, signal: AbortSignal): Promise<void> {
  const { project } = live;
  const { session } = live.agent;
  const turns = await listTurns(project, session.id);
  const destinations = destinationsOf(live, turns);
  if (destinations.length === 0) return chat.say(note("There is nothing to rewind yet."));
  const destination = await chat.dialogs.pick("Go back to before which prompt?", destinations, { signal });
  if (!destination) return;

  const { checkpointId } = destination;
  const plan = checkpointId ? await planRewind(project, session.id, { checkpointId }, session) : undefined;
  const hasFiles = plan !== undefined && hasSteps(plan);
  const chosen = brief(destinations.find(({ value }) => value === destination)?.label ?? "", 200);
  const heading = `${"message" in destination ? "Back to before" : "Back to"}: ${chalk.bold(chosen)}`;
  chat.say([{ lead: chalk.cyan.bold("« "), text: heading }, ...outlook(destination, plan, turns)]);
  const parts = await chat.dialogs.choose("Take back what?", choicesOfParts(live, hasFiles), { signal });
  if (!parts) return chat.say(note("Nothing was changed."));

  // Files go first: they may have changed since the preview, and then nothing is taken back.
  const result = parts.files ? await plan?.apply() : undefined;
  let lines = result && rewoundLines(result);
  try {
    if (parts.conversation) {
      const point = { lastCheckpoint: Number(turns.at(-1)?.id ?? 0), keepsChanges: hasFiles && !parts.files };
      if ("sessionId" in destination) await switchTo(chat, destination.sessionId, true);
      else await switchTo(chat, await branchOff(live, { ...point, message: destination.message }), false);
      lines = arrivalLines(destination, session.id, result);
    }
  } finally {
    // What became of the files is said even if the conversation could not follow.
    if (lines) chat.say(lines);
  }
  const prompt = "message" in destination && session.userMessages[destination.message - 1];
  if (prompt) chat.putInEditor(chat.images.redraft(prompt));
}
